//! Replies that are built to be slow, for the tests and for `benches/growth.rs`.

/// What a reply starts with, so that each reader meets each unit.
pub const STARTS: [&str; 5] =
    ["", "```tool\n", "```tool\na([", "<function=a><parameter=b>", "<think>"];

/// What the rest of a reply repeats.
pub fn units() -> Vec<String> {
    #[rustfmt::skip]
    let short = [
        "a", "\n", "`", "` ", "`a\n", "~", "<", "<t", ">", "> ", ">\n", ">a\n\n", "- ", "- `\n", "* a\n>", "[", "[a](", "*a_`",
        "\\`", "#\n", " ", "\t>", "\x1b[", "é`", "1,", "{a:", "a()\n", "'''", "```\n", "```a\n", "```\n'''\n```\n",
        "```\na\n```\n", "a ```a\n```\n", "```tool\n", "<think>", "</think>", "<think></think>", "a <think> ",
        "a <tool_call> ", "<tool_call>", "a <tool_results> </think>", "</parameter>", "</parameter> ", "<|im_end|>",
        "<your_reply>\n", "<task>\n</think>\n", "] tmux_type ", "tmux_", "<a_a_a_a_",
        // Its length divides a page's, so no page starts at its `>` and skips the rest as a quote.
        "a b c d <think> ",
    ];
    let wide_call = format!("```tool\na([{}])\n```\n", "{a:{a:{}}},".repeat(340));
    let backticks = (1..120).map(|count| "`".repeat(count) + "a").collect();
    let late_call = format!("```tool\na()\n```\n{}", "> - a\n".repeat(1700));
    let deep = |mark: &str, line: &str| mark.repeat(2000) + "`\n" + &line.repeat(2000);
    let long = [
        wide_call,
        backticks,
        late_call,
        deep("- ", "\n\n"),
        deep("- ", ""),
        deep(">", "a\n"),
        deep("1. ", "\n"),
        deep(">- ", ">\n"),
    ];
    short.into_iter().map(String::from).chain(long).collect()
}
