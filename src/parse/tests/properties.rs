//! What holds for any call in any form.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{fenced, parse};
use crate::call::Written;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "rm -rf ./", " ", "  ", "\n", "\n\n", "\t", "é", "😀", "\"", "'", "'''", "\\", "\\n", "`", "```",
    "\n```\n", "```tool\n", "~~~", "> ", "- ", "# ", ")", "}", "}}", "]", ",", "=", "007", "<think>", "</think>",
    "<tool_results>", "<tool_call>", "</tool_call>", "</parameter>", "<|tool_call_end|>", "<|sep|>",
    "tmux_keys()", "<tool_call>tmux_keys()</tool_call>", "```tool\ntmux_keys()\n```",
];

fn text(pieces: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..pieces).prop_map(|pieces| pieces.concat())
}

/// Writes that differ from each other, as texts to type.
fn texts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(text(6), 1..3)
}

fn call((index, text): (usize, &String)) -> Written {
    let named = vec![("text".into(), json!(text)), ("target".into(), json!(format!("p{index}")))];
    Written { name: "tmux_type".into(), positional: Vec::new(), named }
}

/// The same calls in every form.
fn forms(texts: &[String]) -> Vec<String> {
    let each = |between: &str, write: &dyn Fn(&str, &str) -> String| {
        let calls = texts.iter().enumerate().map(|(index, text)| write(text, &format!("p{index}")));
        calls.collect::<Vec<_>>().join(between)
    };
    let args = |text: &str, target: &str| json!({"text": text, "target": target});
    let object =
        |text: &str, target: &str| json!({"name": "tmux_type", "args": args(text, target)});
    let line = |text: &str, target: &str| object(text, target).to_string();
    let python = |text: &str, target: &str| format!("tmux_type(text={text:?}, target='{target}')");
    let long = |text: &str, target: &str| {
        let text = text.replace('\\', "\\\\").replace('\'', "\\'");
        format!("tmux_type(\n  text='''{text}''',\n  target='{target}',\n)")
    };
    let k2 = |gap: &str| {
        let calls = each(gap, &|text, target| {
            let args = args(text, target).to_string();
            let [begin, middle, end] =
                ["begin", "argument_begin", "end"].map(|part| format!("<|tool_call_{part}|>"));
            [&begin, "functions.tmux_type:0", &middle, &args, &end].join(gap)
        });
        ["<|tool_calls_section_begin|>", &calls, "<|tool_calls_section_end|>"].join(gap)
    };
    let k3 = |gap: &str| {
        let element = |tag: &str, attributes: &str, body: &str| {
            format!(
                "<|open|>{tag}{attributes}{gap}<|sep|>{body}<|close|>{gap}{tag}{gap}<|sep|>{gap}"
            )
        };
        let argument =
            |key, text: &str| element("argument", &format!(" key=\"{key}\" type=\"string\""), text);
        let calls = each("", &|text, target| {
            let arguments = argument("text", text) + &argument("target", target);
            element("call", " tool=\"tmux_type\" index=\"1\"", &arguments)
        });
        element("tools", "", &calls)
    };
    vec![
        fenced(&each("\n", &line)),
        fenced(&format!("[{}]", each(", ", &line))),
        each("Next.\n", &|text, target| fenced(&format!("{:#}", object(text, target)))),
        fenced(&each("\n", &python)),
        fenced(&each("\n", &long)).replace('\n', "\r\n"),
        format!("1. Go:\n{}", fenced(&each("\n", &long))).replace('\n', "\n   "),
        format!("Go: ```tool\n{}```", each("\n", &line)),
        fenced(&each("\n", &|text, target| {
            let function =
                json!({"name": "tmux_type", "arguments": args(text, target).to_string()});
            json!({"type": "function", "function": function}).to_string()
        })),
        format!(
            "```tool_code\n{}\n```",
            each("\n", &|text, target| format!("print(default_api.{})", python(text, target)))
        ),
        each("\n", &|text, target| format!("<tool_call>\n{}\n</tool_call>", line(text, target))),
        each("\n", &|text, target| {
            format!(
                "<tool_call>\n<function=tmux_type>\n<parameter=text>\n{text}\n</parameter>\n\
                 <parameter=target>\n{target}\n</parameter>\n</function>\n</tool_call>"
            )
        }),
        k2(""),
        k2("\n"),
        k3(""),
        k3(" "),
    ]
}

/// The writes that are made: those before the first problem.
fn made(reply: &str) -> Vec<Written> {
    parse(reply).calls.into_iter().map_while(Result::ok).collect()
}

fn cuts(reply: &str) -> impl Iterator<Item = &str> {
    reply.char_indices().map(|(at, _)| &reply[..at])
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_call_parses_back_to_itself(texts in texts()) {
        let calls: Vec<_> = texts.iter().enumerate().map(call).map(Ok).collect();
        for reply in forms(&texts) {
            prop_assert_eq!(&parse(&reply).calls, &calls, "for {}", reply);
        }
    }

    #[test]
    fn no_input_panics_and_a_problem_has_words(reply in text(60), noise in any::<Vec<char>>()) {
        for reply in [reply.clone(), reply + &String::from_iter(noise)] {
            for problem in parse(&reply).calls.into_iter().filter_map(Result::err) {
                prop_assert!(problem.to_string().len() < 500);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_cut_never_changes_a_write(texts in texts()) {
        let calls: Vec<_> = texts.iter().enumerate().map(call).collect();
        for reply in forms(&texts) {
            for cut in cuts(&reply) {
                let found: Vec<_> = parse(cut).calls.into_iter().flatten().collect();
                prop_assert!(calls.starts_with(&found), "{:?} for {}", found, cut);
            }
        }
    }

    #[test]
    fn a_cut_and_a_retry_never_change_or_repeat_a_write(texts in texts()) {
        let calls: Vec<_> = texts.iter().enumerate().map(call).collect();
        for reply in forms(&texts) {
            for cut in cuts(&reply) {
                let joined = format!("{cut}{reply}");
                prop_assert!(calls.starts_with(&made(&joined)), "{:?} for {}", made(&joined), joined);
            }
        }
    }
}
