//! What is particular to each family of models, beyond the forms that `properties` tries.

use serde_json::json;

use super::*;

const ARGS: &str = r#"{"target": "rec", "text": "hi"}"#;

fn arguments(reply: &str) -> Value {
    let calls = parse(reply).calls;
    let [Ok(call)] = &calls[..] else { panic!("{calls:?} for {reply}") };
    call.named.iter().cloned().collect::<serde_json::Map<_, _>>().into()
}

#[test]
fn lists_and_numbers_keep_their_types_where_the_markup_has_any() {
    let typed = json!({"keys": ["y", "Enter"], "lines": 20});
    let dsml = |key, value| {
        format!("<｜DSML｜parameter name=\"{key}\" string=\"false\">{value}</｜DSML｜parameter>")
    };
    let (keys, lines) = (dsml("keys", r#"["y", "Enter"]"#), dsml("lines", "20"));
    assert_eq!(
        arguments(&format!("<｜DSML｜invoke name=\"tmux_keys\">{keys}{lines}</｜DSML｜invoke>")),
        typed
    );
    let gemma =
        "<|tool_call>call:tmux_keys{keys:[§y§,§Enter§],lines:20}<tool_call|><|tool_response>";
    assert_eq!(arguments(&gemma.replace('§', "<|\"|>")), typed);
    let m3 = "§<invoke name=\"tmux_keys\">§<keys>\n§<item>y§</item>§<item>Enter§</item>\n§</keys>§</invoke>";
    assert_eq!(arguments(&m3.replace('§', "]<]minimax[>[")), json!({"keys": ["y", "Enter"]}));
}

#[test]
fn a_call_may_have_no_arguments() {
    for reply in [
        "<tool_call>tmux_list</tool_call><|observation|>",
        "<tool_call>tmux_list\n</tool_call>",
        "<function_calls><invoke name='tmux_list'></invoke></function_calls>",
        "<invoke name=tmux_list/>",
        "<|tool_call>call:tmux_list{}<tool_call|>",
        "<｜tool▁call▁begin｜>tmux_list<｜tool▁sep｜><｜tool▁call▁end｜>",
        "[TOOL_CALLS]tmux_list[ARGS]{}",
    ] {
        assert_eq!(arguments(reply), json!({}));
        assert_eq!(parse(&format!("Looking.{reply}")).prose, "Looking.");
    }
}

#[test]
fn variants_of_each_family_run() {
    let prefixed =
        forms::forms(&["hi".into()]).into_iter().find(|it| it.starts_with("<function_calls"));
    let prefixed = prefixed.unwrap().replace('<', "<antml:").replace("<antml:/", "</antml:");
    for reply in [
        prefixed,
        format!("[TOOL_CALLS]tmux_type[CALL_ID]a1b2c3d4e[ARGS]{ARGS}"),
        format!("[TOOL_CALLS]tmux_type{ARGS}"),
        format!(r#"[TOOL_CALLS][{{"name": "tmux_type", "arguments": {ARGS}, "id": "a1"}}]"#),
        format!(
            r#"<|python_tag|>{{"type": "function", "name": "tmux_type", "parameters": {ARGS}}}"#
        ),
        format!("<|python_start|>[{CALL}]<|python_end|>"),
        format!("<function=tmux_type>{ARGS}</function>"),
        format!("<|channel|>commentary to=functions.tmux_type json<|message|>{ARGS}"),
    ] {
        check(&reply, &["hi"]);
        assert_eq!(parse(&reply).prose, "", "for {reply}");
    }
}

#[test]
fn harmony_is_read_as_a_whole_exchange() {
    let start = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>";
    assert_eq!(parse(&format!("{start}final<|message|>Done.<|return|>")).prose, "Done.");
    let reply = format!(
        "{start}commentary<|message|>Typing.<|end|><|start|>assistant\
         <|channel|>commentary to=functions.tmux_type<|message|>{ARGS}<|call|>"
    );
    check(&reply, &["hi"]);
    assert_eq!(parse(&reply).prose, "Typing.");
}

#[test]
fn text_with_no_escapes_is_exact_or_handed_back() {
    let glm = |text: &str| {
        format!(
            "<tool_call>tmux_type<arg_key>text</arg_key><arg_value>{text}</arg_value></tool_call>"
        )
    };
    for text in [" 007 ", "a &lt; b\n", "a</arg_value>b", "C:\\new"] {
        check(&glm(text), &[text]);
    }
    check(&glm("a<arg_key>enter</arg_key><arg_value>false"), &["!UnclearText"]);
    check(&format!("- Go:\n  {}", glm("a\n  b")), &["!UnclearText"]);
}

#[test]
fn no_form_runs_in_a_quote_in_code_or_in_any_reasoning() {
    let tags = [
        ("<think>", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<mm:think>", "</mm:think>"),
        ("<analysis>", "</analysis>"),
        ("<seed:think>", "</seed:think>"),
        ("<REASONING>", "</REASONING>"),
        ("<|channel>thought\n", "<channel|>"),
        ("◁think▷", "◁/think▷"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|channel|>analysis<|message|>", "<|end|>"),
    ];
    for form in forms::forms(&["hi".into()]).iter().map(|form| form.replace('\r', "")) {
        check_answer(&format!("It shows:\n\n> {}", form.trim().replace('\n', "\n> ")));
        check_answer(&format!("It shows:\n\n`````text\n{form}\n`````"));
        if !form.contains(['\n', '`']) {
            check_answer(&format!("It shows `{form}` there."));
        }
        for (opener, closer) in tags {
            let reasoning = format!("{opener}Maybe:\n{form}\nNo.{closer}");
            let parsed = parse(&format!("{reasoning}Nothing to do."));
            assert_eq!(
                (parsed.calls, &*parsed.prose),
                (vec![], "Nothing to do."),
                "for {reasoning}"
            );
            check(&format!("{reasoning}{form}"), &["hi"]);
            check(&reasoning, &["!OnlyReasoning"]);
            check(&format!("{opener}Maybe:\n{form}"), &["!OpenReasoning"]);
            // A template may have opened it. Harmony's never does.
            if closer != "<|end|>" {
                check(&format!("Maybe:\n{form}\nNo.\n{closer}Nothing to do."), &[]);
            }
        }
    }
}

#[test]
fn a_result_that_any_family_makes_up_ends_the_reply() {
    for result in [
        "<function_results>",
        "[TOOL_RESULTS]",
        "<|tool_response>",
        "<｜tool▁output▁begin｜>",
        "<|start|>functions.a",
    ] {
        check(&format!("{}{result}ok\n{}", fenced(READ), fenced(CALL)), &["tmux_read"]);
    }
}

#[test]
fn tags_that_are_talked_about_leave_an_answer() {
    check_answer("Mistral writes [TOOL_CALLS] first, and [THINK] or [/THINK] around thoughts.");
    check_answer("It takes a Vec<Thought>.\n<Thinking>\nis its spinner, and <rethink> a typo.");
}
