//! A result says what really happened, however long, odd or hidden the output is.

use std::fs;

use crate::rig::{BASH, Rig, Run, TELLS_READS, quoted};

#[test]
fn no_start_up_file_takes_the_command_of_a_new_pane_for_an_answer() {
    let rig = Rig::new();
    let asks = rig.line_that_starts("bash", "read -p 'Workspace to open: ' name");
    rig.tmux(&["set", "-g", "default-command", &asks]);
    let results =
        rig.call(&["new('window', 'main', command='expr 40 + 2')", "new('window', 'main')"]);
    results[0].gave("42");
    results[1].gave("Workspace to open:");
}

#[test]
fn a_command_that_reads_stdin_is_said_to_wait() {
    let rig = Rig::new();
    rig.shell("sh", BASH);
    let results = rig.steps(&[
        "read('sh')",
        "run('sh', 'tr a b', 8)",
        "send('sh', 'aaa\\n', ['C-d'], false, idle=20)",
    ]);
    results[1].gave(if TELLS_READS { "wait for input" } else { "still going" });
    results[2].gave("bbb\nexit status 0");
}

#[test]
fn binary_output_hides_no_exit_status_and_spoils_no_later_run() {
    let rig = Rig::new();
    let pane = rig.shell("", BASH);
    let sequences = [
        r"\033P",
        r"\033]0;",
        r"\033k",
        r"\033)0\016",
        r"\033(0",
        r"\033[?1049h",
        r"\033[2;3r",
        r"\033[H",
        r"\033c",
        r"\377\300",
    ];
    for sequence in sequences {
        rig.run_in(&pane, &format!("printf 'a{sequence}b'; (exit 3)"))
            .gave("exit status 3\n[at shell prompt]");
        assert_eq!(
            rig.run_in(&pane, "echo next").text,
            "next\nexit status 0\n[at shell prompt]",
            "{sequence}"
        );
    }
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn a_clear_that_was_typed_ahead_is_not_taken_for_ctrl_c() {
    let rig = Rig::new();
    // With the slow tmux, no snapshot falls between the command's start and the clearing.
    let (quick, slow) = (&rig.env["PATH"], &rig.path_with_tmux_after("sleep 0.7"));
    for (shell, path, keeps_result) in [
        (BASH, quick, true),
        ("zsh -f", quick, true),
        ("dash", quick, false),
        ("dash", slow, false),
    ] {
        let (pane, go) = (rig.shell("", shell), rig.path());
        rig.exec(&["tool", "read", &pane]).exits(0);
        let command = format!(
            "sh -c 'expr 1 + 110; until [ -e {} ]; do sleep 0.05; done; expr 2 + 220; exit 3'",
            go.display()
        );
        let child =
            rig.binary(&["tool", "run", &pane, &command]).env("PATH", path).spawn().unwrap();
        rig.await_text(&pane, "\n111");
        rig.enter(&pane, "clear");
        fs::write(go, "").unwrap();
        let said = Run::end_of(child).stdout;
        let has_result = said.contains("222\n") && said.contains("exit status 3");
        assert!(
            has_result || (!keeps_result && said.contains("screen was cleared")),
            "{shell}: {said}"
        );
    }
}

#[test]
fn a_long_output_keeps_its_start_and_its_end_and_the_rest_can_be_had() {
    let rig = Rig::new();
    rig.shell("sh", BASH);
    let build =
        format!("run('sh', {})", quoted(&format!("seq -f 'crate-%04g {}' 1500", ".".repeat(69))));
    let results =
        rig.call(&["read('sh')", &build, "search('crate-0600')", "read('sh', 20, skip=455)"]);
    assert!(results[1].text.starts_with("crate-0001"));
    results[1]
        .gave("crate-0303 ")
        .gave("[lines 304 to 1045 of 1500 were cut")
        .gave("skip=455")
        .gave("crate-1046");
    results[1].gave("crate-1500").gave("exit status 0").lacks("crate-0304");
    results[2].gave("crate-0600");
    results[3].gave("crate-1030").gave("crate-1045").lacks("crate-1500");
}

#[test]
fn search_covers_all_of_a_deep_scrollback() {
    let rig = Rig::new();
    rig.tmux(&["set", "-g", "history-limit", "200000"]);
    let pane = rig.pane("log", "seq 150000; exec sleep 999");
    rig.await_text(&pane, "150000");
    rig.call(&["search('^7$')"])[0].gave("(log): 7");
}

#[test]
fn a_wait_that_outlasts_the_scrollback_loses_and_repeats_no_line() {
    let mut rig = Rig::new();
    rig.tmux(&["set", "-g", "history-limit", "600"]);
    rig.shell("sh", BASH);
    let log = rig.path();
    rig.env.insert("KIMI_TMUX_LOG_FILE".into(), log.display().to_string());
    // Each batch waits until the log shows further snapshots, so that none scrolls by unseen.
    let batches = format!(
        "for n in $(seq 0 11); do seq $((n * 100 + 1)) $((n * 100 + 100)); printf '%0200d\\n' $n; \
         snapshots() {{ grep -c capture-pane {log}; }}; seen=$(($(snapshots) + 3)); \
         until [ $(snapshots) -ge $seen ]; do sleep 0.02; done; done",
        log = log.display()
    );
    let run = format!("run('sh', {})", quoted(&batches));
    let results = rig.call(&["read('sh')", &run]);
    let batch = |n: usize| {
        (1..=100).map(|line| format!("{}\n", n * 100 + line)).collect::<String>()
            + &format!("{n:0200}\n")
    };
    assert_eq!(
        results[1].text,
        (0..12).map(batch).collect::<String>() + "exit status 0\n[at shell prompt]"
    );
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn an_error_of_zshs_own_has_the_status_that_it_has_at_the_prompt() {
    let rig = Rig::new();
    rig.run_in(&rig.shell("", "zsh -f"), "echo *.none").gave("no matches").gave("exit status 1\n");
}
