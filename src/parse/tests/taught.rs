//! The `tool` fence and what it holds.

use serde_json::json;

use super::*;

#[test]
fn json_runs_in_every_layout() {
    check(&fenced(JSON), &["hi"]);
    check(&fenced(&format!("[{JSON}, {READ}, {JSON}]")), &["hi", "tmux_read", "hi"]);
    check(&fenced(&format!("{JSON}\n{READ}\n{JSON}")), &["hi", "tmux_read", "hi"]);
    check(&fenced(&format!("{READ},\n{}", JSON.replace(", ", ",\n  "))), &["tmux_read", "hi"]);
    check(&fenced(r#"{"name": "tmux_list"}"#), &["tmux_list"]);
    check(&fenced(r#"{"name": "tmux_type", "args": {"text": "hi",},}"#), &["hi"]);
    check(&fenced("{'tool': 'tmux_type', 'text': 'hi'} // flat"), &["hi"]);
}

#[test]
fn function_calls_keep_their_arguments() {
    let parsed =
        parse(&fenced("# keys\ntmux_keys(\n 'rec', keys=['Tab'], a=True, a=None, n=-2,\n);"));
    let call = parsed.calls[0].as_ref().unwrap();
    assert_eq!(call.positional, [json!("rec")]);
    assert_eq!(json!(call.named), json!([["keys", ["Tab"]], ["a", true], ["a", null], ["n", -2]]));
    check(&fenced(r#"tmux_type({"target": "rec", "text": "hi"})"#), &["hi"]);
}

#[test]
fn no_key_beside_the_name_is_lost() {
    let parsed = parse(&fenced(r#"{"tool": "tmux_new", "name": "a", "type": "window"}"#));
    let call = parsed.calls[0].as_ref().unwrap();
    assert_eq!(json!(call.named), json!([["name", "a"], ["type", "window"]]));
}

#[test]
fn a_number_keeps_its_spelling() {
    for number in ["007", "1.10", "1e3", "123456789012345678901234567890"] {
        check(&fenced(&format!("tmux_type('rec', {number})")), &[number]);
    }
}

#[test]
fn strings_mean_what_they_mean_in_python() {
    for (literal, text) in [
        (r"'it\'s (fine)'", "it's (fine)"),
        (r#""A=1 echo \"b=2\" # c""#, "A=1 echo \"b=2\" # c"),
        (r#""sed 's/a\/b\.c//'""#, r"sed 's/a\/b\.c//'"),
        (r"r'\bword\n'", r"\bword\n"),
        (r"'\x41\033\u00e9\U0001F600\ud83d\ude00'", "A\x1bé😀😀"),
        ("'a\\\nb'", "ab"),
        ("'''a\n```\nb'''", "a\n```\nb"),
        ("'a\x03b'", "a\x03b"),
    ] {
        check(&fenced(&format!("tmux_type('rec', {literal})")), &[text]);
    }
    check(&fenced(&JSON.replace("hi", r"a\/b")), &["a/b"]);
}

#[test]
fn colour_elsewhere_does_not_change_a_string() {
    check(&(fenced("tmux_type('rec', 'a\x03\rb')") + "\x1b[0m\x1b[?25h"), &["a\x03\rb"]);
}

#[test]
fn an_escape_with_two_readings_is_handed_back() {
    for literal in [r"C:\dir\new", r"\bword\s", r"s/(a)/\1/", r"\N{DASH}", r"\ud83d", r"\xZ1"] {
        check(&fenced(&CALL.replace("hi", literal)), &["!Escape"]);
    }
    check(&fenced(&JSON.replace("hi", r"printf '\033[0m'")), &["!Escape"]);
}

#[test]
fn what_is_not_a_literal_call_is_handed_back() {
    for body in [
        "type hi into rec",
        "",
        "tmux_type('rec', 'a' + 'b')",
        "tmux_type('rec', 'a' 'b')",
        "tmux_type('rec', f'{a}')",
        "tmux_type('rec', name)",
        "tmux_type('rec', 'a') if ready else None",
        "tmux_type('rec', 'a'), enter=False)",
        "tmux_type('rec', 'a')\n, enter=False)",
        "tmux_type('rec', 'echo ')done')",
        r#"{"name": "tmux_type", "args": {"text": "a"}}, "enter": false}"#,
    ] {
        check(&fenced(body), &["!Syntax"]);
    }
    check(&fenced("tmux_type(text='a', 'rec')"), &["!Shape"]);
    check(&fenced(r#"{"args": {}}"#), &["!Shape"]);
    check(&fenced(&JSON.replace("target", "text")), &["!DuplicateKey"]);
}

#[test]
fn a_cut_off_call_is_handed_back_and_those_around_it_stay() {
    check("```tool\n{\"name\": \"tmux_type\", \"args\": {\"text\": \"rm -rf ./", &["!CutOff"]);
    check("```tool\ntmux_read('rec', 2", &["!CutOff"]);
    check("Typing.\n```tool", &["!CutOff"]);
    check("```json\n{\"name\": \"tmux_read\", \"args\": {\"tar", &["!CutOff"]);
    let reply = fenced(&format!("{READ}\ntmux_type('rec', 'rm -rf ./")) + &fenced("tmux_list()");
    check(&reply, &["tmux_read", "!OpenString", "tmux_list"]);
}

#[test]
fn a_fence_is_found_wherever_models_put_it() {
    for reply in [
        fenced(JSON).replace('\n', "\r\n"),
        format!("~~~tool\n{JSON}\n~~~\n"),
        format!("``` Tool \n{JSON}\n```"),
        format!("```tool {JSON}\n```"),
        format!("1. Type it:\n\n   ```tool\n   {JSON}\n   ```\n"),
        format!("Step one:\n    ```tool\n    {JSON}\n    ```\n"),
        format!("I will use `rec`. ```tool\n{JSON}\n```\n"),
        format!("Now:```tool\n{JSON}``` and wait."),
        format!("```tool\n{JSON}\n"),
        format!("```tool\n{JSON}\n``` [end of text]"),
        format!("<details>\n```tool\n{JSON}\n```\n</details>"),
        format!("> quoted\n```tool\n{JSON}\n```"),
        format!("Run: ```sh\nls\n```\n\n```tool\n{JSON}\n```"),
        format!("\u{feff}\x1b[32m```tool\x1b[0m\r\n\x1b[1m{JSON}\x1b[0m\n```\n"),
    ] {
        check(&reply, &["hi"]);
    }
}

#[test]
fn a_list_stays_open_after_a_call() {
    let item = |body| format!("      ```tool\n      {body}\n      ```\n\n");
    check(&format!("1. a\n   1. b\n\n{}{}", item(READ), item(CALL)), &["tmux_read", "hi"]);
}

#[test]
fn a_list_does_not_indent_the_text() {
    let reply =
        |rest| format!("1. Go:\n   ```tool\n   tmux_type('rec', '''if a:\n{rest}''')\n   ```");
    check(&reply("       b\n\n   c"), &["if a:\n    b\n\nc"]);
    check(&reply("    b\nc"), &["!UnclearText"]);
    check(&fenced("tmux_type(\n    'rec',\n    '''a\n    b''')"), &["a\n    b"]);
    check(&fenced("tmux_type('rec', '''a\nb''')").replace('\n', "\r\n"), &["a\nb"]);
}

#[test]
fn a_retried_reply_does_not_write_twice() {
    let reply = format!("Typing.\n{}", fenced(&format!("{READ}\n{CALL}")));
    check(&reply.repeat(2), &["tmux_read", "hi", "tmux_read", "!Repeated"]);
    check(&fenced(JSON).trim_end().repeat(2), &["hi", "!Repeated"]);
    let longer = fenced(&format!("tmux_read('rec', 9)\n{JSON}\ntmux_keys()"));
    let expected = ["tmux_read", "hi", "tmux_read", "!Repeated", "tmux_keys"];
    check(&format!("```tool\n{READ}\n{CALL}\n{longer}"), &expected);
    check(
        &(fenced(JSON) + "Again.\n" + &fenced(&format!("{READ}\n{CALL}"))),
        &["hi", "tmux_read", "hi"],
    );
}

#[test]
fn limits_are_refusals() {
    check(&fenced(&"tmux_list()\n".repeat(256)), &["tmux_list"; 256]);
    check(&fenced(&"tmux_list()\n".repeat(257)), &["!TooMany"]);
    check(&fenced("tmux_list()").repeat(257), &["!TooMany"]);
    let nested = |depth| fenced(&format!("tmux_keys({}{})", "[".repeat(depth), "]".repeat(depth)));
    check(&nested(32), &["tmux_keys"]);
    check(&nested(33), &["!TooLarge"]);
    check(&fenced(&format!("tmux_keys([{}])", "1,".repeat(2000))), &["!TooLarge"]);
}
