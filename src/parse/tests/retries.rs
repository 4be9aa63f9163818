//! A retry that starts in what a cut left open, and the replies that only resemble one.

use super::*;

const HIDDEN: &str = "<tool_call>tmux_keys()</tool_call>";

#[test]
fn a_string_of_the_retry_does_not_end_reasoning() {
    let text = format!("</tool_call>\n```\n</think>\n{HIDDEN}");
    let retry = format!("<tool_call>tmux_type('rec', '''{text}''')</tool_call>");
    for cut in ["<tool_call>", "<tool_call>tmux_ty", "```tool\ntmux_ty"] {
        assert_eq!(outline(&format!("{cut}{retry}"))[0], "!Syntax", "for {cut}");
    }
}

#[test]
fn a_broken_draft_in_reasoning_does_not_stop_the_call_after_it() {
    let forms = forms::forms(&["a".into(), "b".into()]);
    // A broken K3 block with spaces in its closing tag has no known end, so it takes all the rest.
    let forms = forms.iter().filter(|form| !form.contains("<|close|> tools"));
    // Nothing ends one of Mistral's calls either, so the next looks like a retry that starts inside it.
    let forms = forms.filter(|form| !form.contains("[ARGS]"));
    for draft in forms.map(|form| form.replace("tmux_type", "tmux \"type")) {
        assert!(outline(&draft)[0].starts_with('!'), "for {draft}");
        for opener in ["", "<think>\n"] {
            check(&format!("{opener}{draft}\nNo.\n</think>\n{}", fenced(CALL)), &["hi"]);
        }
    }
}

#[test]
fn a_draft_that_starts_over_needs_the_start_of_its_reasoning() {
    let reply = format!("<tool_call>oops {HIDDEN}\n</think>\n{}", fenced(CALL));
    check(&reply, &["!Syntax", "!MaybeExample"]);
    check(&format!("<think>{reply}"), &["hi"]);
}

#[test]
fn no_kind_of_quote_is_closed_by_the_retry() {
    for quote in ["'", "\"", "'''", "\"\"\""] {
        let cut = format!("<tool_call>tmux_type('rec', {quote}rm ");
        let retry = format!("<tool_call>tmux_type(text={quote})</tool_call>{quote})</tool_call>");
        assert_eq!(outline(&(cut + &retry))[0], "!UnclearText", "for {quote}");
    }
}

#[test]
fn an_opener_in_a_string_does_not_hide_the_retry() {
    for (in_cut, in_retry) in [("<tool_call>", ""), ("", "<tool_call>")] {
        let cut = format!("```tool\ntmux_type('rec', '''{in_cut}");
        let calls = format!("tmux_type('rec', '{in_retry}')\ntmux_type('rec', ''')<b>''')");
        check(&(cut + &fenced(&calls)), &["!UnclearText"]);
    }
}

#[test]
fn a_string_may_hold_a_call_or_the_start_of_one() {
    for (first, second) in [("```tool\ntmux_type(text=", "b"), (HIDDEN, ")"), ("f(text=", ")")] {
        let calls = format!("tmux_type('rec', '''{first}''')\ntmux_type('rec', '''{second}''')");
        check(&fenced(&calls), &[first, second]);
    }
}

#[test]
fn a_string_of_the_retry_does_not_close_the_fence_of_the_cut() {
    for text in ["", "</think>", "```tool\ntmux_list()\n```"] {
        let retry = fenced(&format!("tmux_type('rec', '''\n{text}\n```\n```\n{HIDDEN}''')"));
        for cut in ["```to", "```sh\nls"] {
            check(&format!("{cut}Typing.\n{retry}"), &["!MaybeExample"]);
        }
    }
}

#[test]
fn a_call_runs_after_a_fence_that_shows_calls() {
    for shown in [fenced(JSON), fenced("NAME(…)"), "```tool\n".into(), "<tool_call>\n".into()] {
        check(&format!("````markdown\n{shown}````\n{}", fenced(CALL)), &["hi"]);
    }
}
