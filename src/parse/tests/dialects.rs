//! What the round trip in `properties` does not reach.

use super::*;
use crate::parse::dialect::{self, DIALECTS};

const ARGS: &str = r#"{"target": "rec", "text": "hi"}"#;

fn qwen(text: &str) -> String {
    format!("<function=tmux_type><parameter=text>{text}</parameter></function>")
}

#[test]
fn every_opener_of_every_dialect_is_found() {
    for dialect in DIALECTS {
        assert!(!dialect.openers.is_empty(), "nothing opens what {:?} closes", dialect.closer);
        for &opener in dialect.openers {
            let found = dialect::opening(opener).map(|(found, _)| found.openers);
            assert_eq!(found, Some(dialect.openers), "another dialect takes {opener:?}");
            // A block that ends at its opener is reported, so it was seen.
            for before in ["", "Sure.", "Sure.\n\n", &"A long remark.\n".repeat(1000)] {
                let parsed = parse(&format!("{before}{opener}"));
                assert!(matches!(parsed.calls[..], [Err(_)]), "{opener:?}: {:?}", parsed.calls);
                assert_eq!(parsed.prose, before.trim());
            }
            check_answer(&format!("> {opener}"));
        }
    }
}

#[test]
fn a_write_in_any_form_is_not_made_from_indented_code() {
    for reply in forms::forms(&["hi".into()]) {
        let shown = format!("Like so:\n\n    {}", reply.replace('\n', "\n    "));
        check(&shown, &["!MaybeExample"]);
    }
}

#[test]
fn openai_shapes_run() {
    let call =
        format!(r#"{{"id": "1", "function": {{"name": "tmux_type", "arguments": {ARGS:?}}}}}"#);
    check(&fenced(&call), &["hi"]);
    check(
        &fenced(&format!(r#"{{"role": "assistant", "tool_calls": [{call}, {call}]}}"#)),
        &["hi", "hi"],
    );
    check(&fenced(r#"{"name": "tmux_list", "arguments": ""}"#), &["tmux_list"]);
    check(&fenced(r#"{"name": "tmux_type", "arguments": "{\"text\": \"rm "}"#), &["!CutOff"]);
}

#[test]
fn hermes_tags_may_be_left_open_or_fenced() {
    check(&format!("<tool_call>\n{READ}\n<tool_call>\n{JSON}"), &["tmux_read", "hi"]);
    check(&fenced(&format!("<tool_call>{JSON}</tool_call>")), &["hi"]);
    check(
        &format!("<tool_call>oops!</tool_call><tool_call>{READ}</tool_call>"),
        &["!Syntax", "tmux_read"],
    );
}

#[test]
fn tags_in_a_row_may_repeat_a_write_but_not_start_over() {
    let [read, write] = [READ, JSON].map(|call| format!("<tool_call>{call}</tool_call>\n"));
    check(&format!("{write}{read}{write}"), &["hi", "tmux_read", "hi"]);
    check(&format!("{read}{write}{read}{write}"), &["tmux_read", "hi", "tmux_read", "!Repeated"]);
}

#[test]
fn qwen_text_is_exact() {
    check(&qwen("007"), &["007"]);
    check(&qwen("\n  a\n\n"), &["  a\n"]);
    check(&qwen("\n    a\n      b\n    "), &["a\n  b"]);
    check(&qwen("a</parameter>b</function>"), &["a</parameter>b</function>"]);
    check(&qwen("a\n<parameter=enter>false"), &["!UnclearText"]);
    check("<function=tmux_type><parameter=text>a</parameter>", &["!CutOff"]);
    check(
        &format!("<tool_call>{}</tool_call>", qwen("a</parameter></function>b")),
        &["!UnclearText"],
    );
}

#[test]
fn qwen_text_that_spells_a_parameter_leaves_the_repeat_to_be_refused() {
    let parsed = parse(&qwen("a</parameter>\n<parameter=text>b"));
    assert_eq!(parsed.calls[0].as_ref().unwrap().named.len(), 2);
}

#[test]
fn kimi_k2_needs_no_section_or_prefix() {
    let call =
        format!("<|tool_call_begin|>tmux_type<|tool_call_argument_begin|>{ARGS}<|tool_call_end|>");
    check(&call.repeat(2), &["hi", "hi"]);
    check("<|tool_call_begin|>functions.tmux_keys:0<|tool_call_argument_begin|>", &["!CutOff"]);
}

#[test]
fn kimi_k3_is_read_as_a_whole_message() {
    let reply = format!(
        "Hm.<|close|>think<|sep|><|open|>response<|sep|>Typing.<|close|>response<|sep|>\
         <|open|>tools<|sep|><|open|>call tool=\"tmux_type\" index=\"1\"<|sep|>\
         <|open|>json type=\"object\"<|sep|>{ARGS}<|close|>json<|sep|><|close|>call<|sep|>\
         <|close|>tools<|sep|><|close|>message<|sep|><|end_of_msg|>"
    );
    check(&reply, &["hi"]);
    assert_eq!(parse(&reply).prose, "Typing.");
}

#[test]
fn a_tool_tag_runs_like_the_fence() {
    check(&format!("<tool>\n{READ}\n{CALL}\n</tool>"), &["tmux_read", "hi"]);
    check("<tool>\ntmux_type(target=\"rec\", text=\"rm ", &["!CutOff"]);
    check_answer("Run kimi-tmux tool <tool> to see its help.");
    check(&format!("> <tool>\n> {CALL}\n> </tool>"), &[]);
    check(&format!("```xml\n<tool>\n{CALL}\n</tool>\n```"), &[]);
}

#[test]
fn a_tag_on_its_own_line_leaves_the_fence_untagged() {
    let reply = |first_line| format!("```\n{first_line}{READ}\n{CALL}\n```");
    assert_eq!(parse(&reply("tool\n")).calls, parse(&reply("")).calls);
    check(&reply("tool\n"), &["tmux_read", "!MaybeExample"]);
    check_answer("```\ntool\nhammer\n```");
}
