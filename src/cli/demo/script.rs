//! The demo's agent. It is a script, but it knows only what the tools return.

use indoc::formatdoc;

pub fn reply(prompt: &str) -> String {
    let rounds: Vec<_> = prompt.split("<tool_results>\n").skip(1).collect();
    let line = |start: &str| {
        let mut lines = rounds
            .iter()
            .flat_map(|results| results.split("</tool_results>").next())
            .flat_map(str::lines);
        lines.find(|line| line.starts_with(start)).unwrap_or("(nothing)")
    };
    match rounds.len() {
        0 => formatdoc! {r#"
            I'll run the checks, then look at the log.
            ```tool
            tmux_read(target="tests")
            tmux_run(target="tests", command="./check")
            tmux_wait(target="server", patterns=["ERROR"], timeout=10)
            ```"#
        },
        1 => formatdoc! {r#"
            The checks say "{}". I'll ask the reviewer.
            ```tool
            tmux_read(target="reviewer")
            tmux_message(target="reviewer", text={:?}, wait=true, timeout=20)
            ```"#, line("FAIL"), format!("Why? {}", line("ERROR"))
        },
        _ => formatdoc! {"
            The checks: {} ({})
            The server: {}
            The reviewer: {}", line("FAIL"), line("exit status"), line("ERROR"), line("Allow")
        },
    }
}
