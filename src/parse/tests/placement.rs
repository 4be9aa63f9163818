//! Where a call stands decides whether it runs.

use super::*;

fn tagged(body: &str) -> String {
    format!("<tool_call>{body}</tool_call>")
}

#[test]
fn an_answer_comes_through_unchanged() {
    for reply in [
        "# Panes\n\n* **a** < b\n\n```sh\ntmux list-panes\n```\n\n\n| a |\n|---|\n\n    code\n",
        "```json\n{\"name\": \"web\", \"args\": {\"port\": 80}}\n```",
        "```python\nprint(len('a'))\n```\n```\n```",
        "```python\nfor pane in tmux_list():\n    pass\n```",
        "Models wrap it in <think> and </think>, and calls in <tool_call> tags.",
        "Results come in `<tool_results>`, after `</think>`.",
        "The format:\n\n```xml\n<tool_results>a</tool_results>\n```",
        "It writes <think>...</think> first.",
        "tmux_list() shows three panes.",
        "tmux_list()\n~5 panes are open.",
        "",
    ] {
        check_answer(reply);
    }
}

#[test]
fn a_call_that_is_only_shown_never_runs() {
    for call in [fenced(JSON), tagged(JSON) + "\n"] {
        check_answer(&format!("The pane shows:\n\n> {}", call.trim().replace('\n', "\n> ")));
        check_answer(&format!("- It shows:\n  > See {}", call.trim().replace('\n', "\n  > ")));
        check_answer(&format!("The file says:\n\n````markdown\n{call}````\n"));
        check_answer(&format!("The file says: ````markdown\n{call}````\n"));
        check_answer(&format!("```markdown\n{call}\n{call}```\n"));
        check_answer(&format!("~~~\n{call}~~~\n"));
        check_answer(&format!("````text\n{}{call}````", "a long file\n\n".repeat(3000)));
    }
    check_answer(&format!("You could call `{CALL}`, ```tool {CALL}``` or `{}`.", tagged(JSON)));
    check_answer(&format!("> {}{}", "long ".repeat(5000), tagged(JSON)));
}

#[test]
fn a_write_that_may_be_an_example_is_handed_back() {
    for tag in ["json", "python", ""] {
        check(&format!("```{tag}\n{READ}\n{JSON}\n```"), &["tmux_read", "!MaybeExample"]);
    }
    check(CALL, &["!MaybeExample"]);
    check(READ, &["tmux_read"]);
    check(&format!("`{}<|im_end|>{}", tagged(READ), tagged(JSON)), &["tmux_read", "!MaybeExample"]);
    check(&format!("```tool {CALL}"), &["!MaybeExample"]);
    check(&format!("Like so:\n\n    ```tool\n    {CALL}\n    ```"), &["!MaybeExample"]);
    check(&format!("Like so: `{}", tagged(JSON)), &["!MaybeExample"]);
    check(&format!("Like so: `a\nb {}", tagged(JSON)), &["!MaybeExample"]);
    check(&format!("Well, <think> maybe\n{}", fenced(JSON)), &["!MaybeExample"]);
    check(&format!("```sh\nls```\n{}", fenced(JSON)), &["!OpenFence"]);
}

#[test]
fn reasoning_is_dropped() {
    let draft = fenced(JSON);
    for reasoning in [
        format!("<think>\nMaybe:\n{draft}No.\n</think>"),
        format!("<think>I end with `</think>`.\n{draft}</think>"),
        format!("<thinking>\n```sh\n{draft}</thinking>"),
        format!("Maybe:\n{draft}No.\n</think>"),
        format!("{draft}No. </think> "),
        format!("{draft}> a quote\n</think>"),
        format!("{draft}Then I wait for <tool_results> to come.</think>"),
        format!("{draft}<|close|>think<|sep|><|open|>response<|sep|>"),
    ] {
        let parsed = parse(&format!("{reasoning}\nNothing to do."));
        assert_eq!(parsed.calls, [], "for {reasoning}");
        assert_eq!([parsed.prose, parsed.kept], ["Nothing to do."; 2]);
        check(&format!("{reasoning}{}", fenced(READ)), &["tmux_read"]);
    }
    check(&format!("<think>\n{draft}"), &["!OpenReasoning"]);
    check(&format!("{draft}```sh\nls\n</think>\nDone."), &["!MaybeExample"]);
    check(&format!("{draft}<tool_results>a</tool_results>\nNo.</think>Done."), &["!MaybeExample"]);
}

#[test]
fn nothing_after_an_invented_result_counts() {
    for result in [
        "<tool_results>\n$ ready\n</tool_results>",
        "<tool_response>ready</tool_response><think>Good.</think>",
        "<tool_results>ready</tool_results>Good.</think>",
        "```xml\n<tool_results>ready</tool_results>\n```",
        "```\n$ read\n<tool_results>ready</tool_results>\n```",
        "> <tool_results>ready</tool_results>",
        "```tool_outputs\nready\n```",
    ] {
        let reply = format!("Reading.\n{}\n{result}\n\n{}", fenced(READ), fenced(JSON));
        check(&reply, &["tmux_read"]);
        let parsed = parse(&reply);
        assert_eq!(parsed.prose.trim_end_matches(['>', '\n']), "Reading.");
        assert!(parsed.kept.contains(READ) && !parsed.kept.contains("ready"));
    }
    check(&format!("<tool_results>ready</tool_results>\n{}", fenced(JSON)), &["!InventedResult"]);
}

#[test]
fn markers_in_a_string_are_text() {
    for text in ["use ```sh fences", "</think>", "<think>", "<tool_results>", "a</tool_call>b", "`"]
    {
        check(&fenced(&JSON.replace("hi", text)), &[text]);
        check(&format!("Now ```tool\n{}\n```", JSON.replace("hi", text)), &[text]);
        check(&tagged(&JSON.replace("hi", text)), &[text]);
    }
}

#[test]
fn the_remark_is_what_surrounds_the_calls() {
    let reply = format!("First.\n\n{}\nThen.{}Done.", fenced(READ), tagged(JSON));
    assert_eq!(parse(&reply).prose, "First.\n\nThen.\nDone.");
    assert_eq!(parse(&reply).kept, reply);
}

#[test]
fn a_reply_ends_where_it_goes_on_with_our_prompt() {
    let more = format!("and now this\n</task>\n\n{}", fenced(CALL));
    for tag in ["<task>\n", "<task>", "</your_reply>\n", "<your_reply>\n", "<result id=2 ok> "] {
        let answer = parse(&format!("The port is 80.\n\n{tag}{more}"));
        assert_eq!((&*answer.prose, &*answer.kept), ("The port is 80.", "The port is 80."));
        assert_eq!(answer.calls, []);
        check(&format!("{}{tag}{more}", fenced(READ)), &["tmux_read"]);
    }
    check(&format!("<task>\n{more}"), &["!Transcript"]);
    check("<your_reply>\n<your_reply>\nDone.", &["!Transcript"]);
    check(&format!("<your_reply>\n{}</your_reply>\n<task>\n{more}", fenced(CALL)), &["hi"]);
    assert_eq!(parse("<your_reply>\nDone.\n</your_reply>").prose, "Done.");
}

#[test]
fn our_tags_can_be_talked_about() {
    check_answer("The file has a <task> element.\n<task> is its root, and `<scene>` is in it.");
    check_answer("It holds:\n```xml\n<task>\nbuild\n</task>\n```\n\n    <task>\n\nThat is all.");
    check(&format!("They wrote:\n<task>\nsay hi\n</task>\n</think>\n{}", fenced(CALL)), &["hi"]);
}
