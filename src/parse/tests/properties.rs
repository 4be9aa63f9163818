//! What holds for any call in any form.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::forms::{call, forms};
use super::parse;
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

fn texts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(text(6), 1..3)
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
    #![proptest_config(seeded(10))]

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
