//! Replies of the greatest size that are built to be slow.

use std::time::{Duration, Instant};

use super::{fenced, parse};
use crate::limits::{MIB, REPLY_BYTES};

#[test]
#[ignore = "slow without optimisation"]
fn time_is_linear_in_the_reply() {
    let (size, bound) = if cfg!(debug_assertions) { (MIB, 20) } else { (REPLY_BYTES, 1) };
    let wide = fenced(&format!("a([{}])", "{a:{a:{}}},".repeat(340)));
    let backticks: String = (1..120).map(|count| "`".repeat(count) + "a").collect();
    let late_call = format!("{}{}", fenced("a()"), "> - a\n".repeat(1700));
    let deep = |mark: &str, line: &str| mark.repeat(2000) + "`\n" + &line.repeat(2000);
    let deep = [
        deep("- ", "\n\n"),
        deep("- ", ""),
        deep(">", "a\n"),
        deep("1. ", "\n"),
        deep(">- ", ">\n"),
    ];
    #[rustfmt::skip]
    let units = [
        "a", "\n", "`", "` ", "`a\n", "~", "<", "<t", ">", "> ", ">\n", ">a\n\n", "- ", "- `\n", "* a\n>", "[", "[a](", "*a_`",
        "\\`", "#\n", " ", "\t>", "\x1b[", "é`", "1,", "{a:", "a()\n", "'''", "```\n", "```a\n", "```\n'''\n```\n",
        "```\na\n```\n", "a ```a\n```\n", "```tool\n", "<think>", "</think>", "<think></think>", "a <think> ",
        "a <tool_call> ", "<tool_call>", "a <tool_results> </think>", "</parameter>", "</parameter> ", "<|im_end|>",
        &wide, &backticks, &late_call,
    ];
    for start in ["", "```tool\n", "```tool\na([", "<function=a><parameter=b>", "<think>"] {
        for unit in units.into_iter().chain(deep.iter().map(String::as_str)) {
            let reply = start.to_owned() + &unit.repeat(size / unit.len());
            let began = Instant::now();
            parse(&reply);
            let (took, unit) = (began.elapsed(), &unit[..unit.len().min(30)]);
            println!("{:5} ms {start:?} {unit:?}", took.as_millis());
            assert!(took < Duration::from_secs(bound), "{took:?} for {start:?} and {unit:?}");
        }
    }
}
