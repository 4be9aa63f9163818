//! A tool's name in markup that no dialect reads.

use super::*;

const MARKUP: [&str; 18] = [
    "[[call tmux_type text=hi]]",
    r#"<ACT>{"name": "tmux_type", "arguments": {"text": "hi"}}</ACT>"#,
    r#"I'll type it now: {"tool": "functions.tmux_type", "text": "hi"}"#,
    "Now.\n{\n  'tmux_type': {'text': 'hi'}\n}",
    "{tool: tmux_type, text: hi}",
    r#"<use_tool name="tmux_type"><text>hi</text></use_tool>"#,
    "<tmux_type>\n<text>hi</text>\n</tmux_type>",
    r#"<tmux_type text="hi"/>"#,
    "<tool_use>\n  <name>tmux_type</name>\n</tool_use>",
    "<action>\nplease call tmux_type with hi\n</action>",
    r#"<|tool_call_start|>[tmux_type(text="hi")]<|tool_call_end|>"#,
    "<start_function_call>call:tmux_type{text:<escape>hi<escape>}<end_function_call>",
    "<|action_start|><|plugin|> tmux_type",
    r#"[CALL]tmux_type(text="hi")"#,
    r#"Sure. [tmux_type(text="hi")]"#,
    "Action: tmux_type\nAction Input: {\"text\": \"hi\"}",
    r#"assistantcommentary to=functions.tmux_type json{"text": "hi"}"#,
    r#"<call>{"name": "tmux_type", "argu"#,
];

#[test]
fn it_is_handed_back_with_the_taught_form() {
    for markup in MARKUP {
        check(&format!("Let me see.\n\n{markup}"), &["!UnknownMarkup"]);
        check(
            &format!("{}{markup}\n{}", fenced(READ), fenced(CALL)),
            &["tmux_read", "!UnknownMarkup", "hi"],
        );
    }
    let problem = parse(MARKUP[0]).calls.remove(0).unwrap_err().to_string();
    assert!(problem.starts_with("tmux_type was not run") && problem.contains("```tool"));
}

#[test]
fn it_is_an_answer_where_it_is_only_shown_or_names_no_granted_tool() {
    for markup in MARKUP {
        check_answer(&format!("It shows:\n\n> {}", markup.replace('\n', "\n> ")));
        check_answer(&format!("It shows:\n\n```text\n{markup}\n```"));
        check_answer(&format!("It shows `{}` there.", markup.replace('\n', " ")));
        for other in ["tmux_kill", "tmux_typewriter", "my_tmux_type", "type"] {
            check_answer(&format!("Let me see.\n\n{}", markup.replace("tmux_type", other)));
        }
        check(&format!("<think>{markup}</think>Done."), &[]);
    }
}

#[test]
fn bare_calls_after_a_remark_are_handed_back_if_they_end_the_reply() {
    check(&format!("I will type it.\n\n{READ}\n{CALL}\n"), &["!UnknownMarkup"]);
    check(
        &format!("I will type it.\n{}", CALL.replace("hi", &"long ".repeat(200))),
        &["!UnknownMarkup"],
    );
    check_answer(&format!("I ran:\n{READ}\n\nIt is recording. The other tool is\ntmux_list"));
}

#[test]
fn prose_that_names_a_tool_is_an_answer() {
    for prose in [
        r#"I used tmux_read(target="rec") and saw that it is recording."#,
        r#"I called "tmux_read" with {"target": "rec"}, and then tmux_list."#,
        "Give <pane> to tmux_read, or run tmux_list > file if a < b.",
        "It returns a Vec<String>; tmux_list does too, as <code>tmux_read</code> says.",
        "- **tmux_read**: reads {a pane}\n- [tmux_list](docs/tools.md): lists\n- [x] tmux_keys",
        "| tool | use |\n|---|---|\n| tmux_read | a<br>tmux_list(all) |",
        "[ERROR] tmux_read failed. See <https://example.invalid/tmux_read>.",
        "<answer>I used tmux_read, and all is well.</answer>",
        "`<call>` tmux_read(target) is how it starts, and `</call>` ends it.",
        "The set is {tmux_read and friends}. If x<y then tmux_list, else y>x.",
    ] {
        check_answer(prose);
    }
}
