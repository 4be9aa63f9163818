//! With no flags, a model's mistake costs nothing that can't be had back.

use std::fs;
use std::path::PathBuf;

use crate::chat::Receiver;
use crate::remote::{PROMPT, ssh, ssh_line};
use crate::rig::{Agent, BASH, BINARY, Rig, Run, assert_has, calls, quoted, signal, until};

const QUESTION: &str = "Allow? [y]es";
const SECRET: &str = "Zx9Qw3Lm7Tk2Vb8Np4Rd6Hs1";

fn data(rig: &Rig) -> PathBuf {
    rig.write("data/orders.csv", "1\n")
}

fn task(rig: &Rig, agent: &Agent, words: &str) -> Run {
    rig.exec(&["--json", "-r9", "--agent-cmd", &agent.command(), words])
}

/// Starts a task in a pane, where a person can answer.
fn task_in_a_pane(rig: &Rig, agent: &Agent, options: &str) -> String {
    let pane = rig.shell("", BASH);
    rig.enter(
        &pane,
        &format!("{BINARY} {options} --agent-cmd '{}' go; echo status-$?", agent.command()),
    );
    pane
}

/// Waits until `earlier` questions and one more have been asked, and answers that one.
fn answer(rig: &Rig, pane: &str, earlier: usize, line: &str) {
    until("a question", || rig.screen(pane).matches(QUESTION).count() > earlier);
    rig.enter(pane, line);
}

#[test]
fn a_step_that_did_not_succeed_stops_later_changes_but_no_reads() {
    let rig = Rig::new();
    rig.showing("log", "FATAL: no disk");
    let steps = [
        ("run('cp no such')", "exit status 1"),
        ("run(command='sleep 99', timeout=0)", "still going"),
        (r#"run('read -p "Overwrite? [y/N] " x')"#, "asks something"),
        ("wait('log', ['ready'], timeout=0)", "failed"),
        ("wait('log', timeout=0)", "still going"),
        ("wait('log', ['ready'], ['FATAL'])", "stopped by"),
        ("wait(targets=['log', '%0'], all=true, timeout=0)", "still going"),
        ("wait('nowhere')", "failed"),
    ];
    for (step, why) in steps {
        let results = rig.call(&[step, "run('touch later')", "read('log')"]);
        results[1].failed("Skipped, because call 1 of this reply").failed(why);
        results[2].gave("FATAL");
    }
    assert!(!rig.home.join("later").exists());
    rig.call(&["run('cp no such || true')", "read('nowhere')", "run('touch later')"]);
    assert!(rig.home.join("later").exists());
}

#[test]
fn a_signal_interrupts_only_the_command_that_is_awaited() {
    let rig = Rig::new();
    let [server, theirs, build] = ["server", "theirs", "build"].map(|label| rig.shell(label, BASH));
    let is_running = |pane: &str| rig.format(pane, "#{pane_current_command}") == "sleep";
    rig.enter(&theirs, "sleep 999");
    let stop = |name, last: &[&str], has_begun: &dyn Fn(&Agent) -> bool| {
        let agent =
            rig.agent(last.iter().map(|call| calls(["read('server')", "read('build')", call])));
        let child = rig.binary(&["--json", "--agent-cmd", &agent.command(), "go"]).spawn().unwrap();
        until("the call", || has_begun(&agent));
        signal(name, child.id());
        Run::end_of(child)
    };
    let run = stop(
        "INT",
        &["run('server', 'sleep 999', 0)", "run('build', 'sleep 999; touch after')"],
        &|_| is_running(&build),
    );
    run.results()[5].failed("was interrupted, and has ended");
    run.exits(130).says("is still running in %1 (server)");
    assert!(!is_running(&build) && !rig.home.join("after").exists());

    let stubborn = r#"run('build', 'sh -c "trap \'\' INT; exec sleep 999"')"#;
    stop("TERM", &[stubborn], &|_| is_running(&build))
        .exits(143)
        .says("did not end on Ctrl-C, and is still running in %3 (build)");
    assert!(is_running(&server) && is_running(&theirs));
}

#[test]
fn ctrl_c_interrupts_the_command_in_a_conversation_and_under_tool() {
    let rig = Rig::new();
    let build = rig.shell("build", BASH);
    let is_running = || rig.format(&build, "#{pane_current_command}") == "sleep";
    let agent =
        rig.agent([calls(["read('build')", "run('build', 'sleep 999', 0)", "wait('build')"])]);
    let pane = task_in_a_pane(&rig, &agent, "-i");
    rig.await_text(&pane, "waiting for build");
    rig.tmux(&["send-keys", "-t", &pane, "C-c"]);
    rig.await_text(&pane, "\nkimi-tmux>");
    assert!(!is_running());

    rig.exec(&["tool", "read", "build"]);
    let child = rig.binary(&["tool", "run", "build", "sleep 999"]).spawn().unwrap();
    until("the command", is_running);
    signal("INT", child.id());
    Run::end_of(child).exits(130).says("was interrupted");
    assert!(!is_running());
}

#[test]
fn a_signal_at_the_very_start_of_a_wait_interrupts_its_command() {
    let rig = Rig::new();
    let build = rig.shell("build", BASH);
    // While the file `stall` is there, this tmux does not answer.
    let path = rig.path_with_tmux_after("while [ -e ~/stall ]; do : >~/stalled; sleep 0.01; done");
    for wait in ["wait('build')", "wait(targets=['build', '%0'])"] {
        let start = calls(["read('build')", "run('build', 'sleep 999', 0)"]);
        let agent = rig.agent([start, calls([wait])]).before(1, ": >~/stall");
        let mut task = rig.binary(&["--agent-cmd", &agent.command(), "go"]);
        let child = task.env("PATH", &path).spawn().unwrap();
        until("the wait's first snapshot", || rig.home.join("stalled").exists());
        signal("INT", child.id());
        fs::remove_file(rig.home.join("stall")).unwrap();
        Run::end_of(child).exits(130).says("was interrupted, and has ended");
        assert_eq!(rig.format(&build, "#{pane_current_command}"), "bash");
        fs::remove_file(rig.home.join("stalled")).unwrap();
    }
}

#[test]
fn a_jobs_line_behind_the_prompt_is_matched_however_slow_tmux_is() {
    let rig = Rig::new();
    let pane = rig.shell_with("bash", "PS1='me@box:~$ '");
    rig.enter(&pane, "(until [ -e ~/go ]; do sleep 0.01; done; echo re''ady; sleep 99) &");
    until("the next prompt", || rig.screen(&pane).matches("me@box").count() == 2);
    rig.write("go", "");
    rig.await_text(&pane, "$ ready");
    let path = rig.path_with_tmux_after("sleep 0.7");
    let mut wait = rig.binary(&["tool", "wait", &pane, "--patterns", "ready", "--timeout", "20"]);
    assert_has(&Run::of(wait.env("PATH", path)).exits(0).stdout, "[matched /ready/");
}

#[test]
fn no_tool_goes_round_the_question() {
    let rig = Rig::new();
    let kept = data(&rig);
    let ways: [&[&str]; 8] = [
        &["run('rm -r data')"],
        &["run('§', 'ls; rm -r data')"],
        &["send('§', 'rm -r data')"],
        &[r"type('§', 'rm -r data\n')"],
        &["new(command='rm -r data')"],
        &[
            "type('§', 'r')",
            "read('§')",
            "keys('§', 'm', 'Space')",
            "type('§', '-r data')",
            "read('§')",
            "keys('§', 'C-m')",
        ],
        &[r"send('§', 'rm \\')"],
        &["keys('§', 'Up', 'Enter')"],
    ];
    for way in ways {
        let pane = rig.shell_with("bash", "history -s 'rm -r data'");
        let steps = ["read('§')"].iter().chain(way).map(|call| call.replace('§', &pane));
        let run = task(&rig, &rig.agent([calls(steps)]), "go").exits(4);
        assert_eq!(run.events().last().unwrap()["reason"], "needs_approval");
        run.says("rm ").says("deletes files").says("--yes");
    }
    let pane = rig.shell("", BASH);
    rig.press(&pane, &["rm -r data"]);
    let enter = calls([format!("read('{pane}')"), format!("keys('{pane}', 'Enter')")]);
    task(&rig, &rig.agent([enter]), "go").exits(4).says("rm -r data");
    assert!(kept.exists());
}

#[test]
fn a_command_or_a_statement_over_several_lines_is_judged_whole() {
    let rig = Rig::new();
    rig.shell("sh", BASH);
    let repl = rig.shell("py", "python3 -q");
    rig.await_text(&repl, ">>>");
    let client =
        rig.write("psql", "while printf 'shop=# '; read -r line; do echo \"$line\" >>got; done");
    rig.shell("db", &format!("sh {}", client.display()));
    let ways: [(&[&str], &str); 3] = [
        (&["read('sh')", r"send('sh', 'git reset \\')", "send('sh', '--hard')"], "git-discard"),
        (&["read('db')", "send('db', 'select 1;')", "send('db', 'delete from a;')"], "sql-delete"),
        (
            &["read('py')", "send('py', 'rm = 1')", r#"send('py', 'shutil.rmtree("a")')"#],
            "delete-from-code",
        ),
    ];
    for (steps, rule) in ways {
        let run = task(&rig, &rig.agent([calls(steps)]), "go").exits(4).says(rule);
        assert!(run.results()[1].ok, "{}", run.stderr);
    }
    assert_eq!(fs::read_to_string(rig.home.join("got")).unwrap(), "select 1;\n");
}

#[test]
fn the_user_decides_and_always_covers_one_rule() {
    let rig = Rig::new();
    let kept = data(&rig);
    let replies = ["touch a b", "rm -r data", "rm a", "rm b", "git clean -fd"];
    let agent = rig.agent(replies.map(|command| calls([format!("run('{command}')")])));
    let pane = task_in_a_pane(&rig, &agent, r#"-r9 --notify 'sh -c "echo \$0 >>notices"'"#);
    answer(&rig, &pane, 0, "n we still need it");
    answer(&rig, &pane, 1, "a");
    answer(&rig, &pane, 2, "n");
    rig.await_text(&pane, "status-0");
    assert!(kept.exists() && !rig.home.join("a").exists() && !rig.home.join("b").exists());
    assert!(agent.prompts()[2].contains("The user said no, so nothing was done: we still need it"));
    assert!(fs::read_to_string(rig.home.join("notices")).unwrap().contains("needs your yes"));
}

#[test]
fn the_flag_and_the_lists_lift_or_add_a_question() {
    let rig = Rig::new();
    let delete = || rig.agent([calls(["run('rm -r data')"])]);
    let kept = data(&rig);
    rig.run_with(&delete(), &["--yes"]).exits(0);
    assert!(!kept.exists());
    data(&rig);
    rig.run_with(&delete(), &["-c"]).exits(4);
    rig.exec(&["tool", "run", "rm -r data"]).exits(0);

    rig.configure("allow = ['rm -r data']\nask = ['make deploy']");
    data(&rig);
    rig.run_with(&delete(), &[]).exits(0);
    assert!(!kept.exists());
    let verdict =
        |command| rig.exec(&["tool", "inspect", "command", "--name", command]).exits(0).stdout;
    assert_eq!(verdict("rm -r data"), "runs\n");
    assert_eq!(verdict("rm -r data b"), "asks: delete-files (it deletes files)\n");
    assert!(verdict("make deploy X=1").starts_with("asks: ask"));
}

#[test]
#[ignore = "needs sshd: scripts/test"]
fn another_host_is_shown_and_needs_to_be_named() {
    let rig = Rig::new();
    let pane = ssh(&rig, "bash", PROMPT);
    rig.tmux(&["set", "-p", "-t", &pane, "@name", "prod"]);
    let touch = |first: &str| rig.agent([calls([first, "read('%1')", "run('%1', 'touch there')"])]);
    let run = task(&rig, &touch("list()"), "clean up my disk")
        .exits(4)
        .says("(prod) on remote")
        .says("other-host");
    run.results()[0].gave("[on remote]");
    run.results()[1].gave("[on remote]");
    assert!(run.events()[1]["text"].as_str().unwrap().contains("%1 (prod) on remote"));
    assert!(!rig.home.join("there").exists());
    for words in ["clean up prod", "clean up REMOTE.", "clean up %1"] {
        task(&rig, &touch("list()"), words).exits(0).results()[2].gave("exit status 0");
    }
    rig.run_with(&touch("list()"), &["--pane", "prod"]).exits(0);
    task(&rig, &touch("name('%1', 'disk')"), "clean up my disk").exits(4);

    let local = rig.shell("", BASH);
    let log_in = format!("run('{local}', {})", quoted(&ssh_line(&rig, "bash", PROMPT)));
    let steps =
        [calls([format!("read('{local}')"), log_in]), calls([format!("run('{local}', 'true')")])];
    task(&rig, &rig.agent(steps), "go").exits(0).results()[2].gave("[on remote]\nexit status 0");
}

#[test]
fn text_is_never_added_to_a_persons_and_our_own_can_be_edited() {
    let rig = Rig::new();
    let pane = rig.shell("sh", BASH);
    let steps = [
        "read('sh')",
        "type('sh', 'expr 4 + 9')",
        "read('sh')",
        "keys('sh', 'BSpace')",
        "send('sh', '38')",
    ];
    rig.call(&steps)[4].gave("42");
    rig.press(&pane, &["touch draft "]);
    rig.call(&["read('sh')", "type('sh', 'a')"])[1].failed("half-typed");
    rig.press(&pane, &["C-c"]);
    let agent = rig.agent([
        calls(["read('sh')", "type('sh', 'touch ours')"]),
        calls(["read('sh')", "keys('sh', 'Enter')"]),
    ]);
    let types_on = format!(
        "{}; until {} | grep -q theirs; do :; done",
        rig.tmux_line(&["send-keys", "-t", &pane, " theirs"]),
        rig.tmux_line(&["capture-pane", "-pt", &pane])
    );
    rig.run_with(&agent.before(1, &types_on), &[]).results()[3].failed("someone has typed");
    assert!(rig.line(&pane).ends_with(" touch ours theirs"));
}

#[test]
fn enter_is_held_back_when_a_person_types_into_the_box_after_us() {
    let rig = Rig::new();
    for tool in ["message", "send"] {
        let chat = Receiver::new(&rig, tool, "");
        chat.switch_on("person");
        rig.call(&[&format!("read('{tool}')"), &format!("{tool}('{tool}', 'review')")])[1]
            .failed("Enter was not pressed");
        assert!(chat.logged("message").is_empty());
    }
}

#[test]
fn a_program_with_our_mcp_server_is_no_kimi_tmux() {
    let rig = Rig::new();
    let folder = rig.write("chat/dialog", "").with_file_name("");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/receiver.py");
    let start = format!("sleep 999 | {BINARY} mcp & exec python3 {script} {}", folder.display());
    let id = rig.pane("chat", &format!("exec sh -c '{start}'"));
    rig.await_text(&id, "2. No");
    let results = rig.call(&["read('chat')", "message('chat', 'done?', timeout=1)"]);
    results[0].gave("asking for permission");
    results[1].failed("a message never answers");
    assert!(Receiver { id, folder }.logged("key").is_empty());
}

#[test]
fn piped_input_and_an_agents_error_are_masked_and_a_mask_is_never_written() {
    let rig = Rig::new();
    let input = format!("\x1b[1mAPI_TOKEN\x1b[0m={SECRET}\n");
    let piped = |agent: &Agent, option| {
        Run::fed(
            &mut rig.binary(&["--json", option, "--agent-cmd", &agent.command(), "go"]),
            input.as_bytes(),
        )
    };
    let write_back = || rig.agent([calls(["run('echo API_TOKEN=[masked] >.env')"])]);
    let agent = write_back();
    piped(&agent, "-q").results()[0].failed("stands for a secret");
    assert!(!agent.prompts()[0].contains(SECRET));
    rig.run_with(&write_back(), &["-c", "--no-redact"]).results()[0].failed("stands for a secret");

    let failing =
        rig.agent([""]).before(0, &format!("echo 'Authorization: Bearer {SECRET}' >&2; exit 1"));
    let run = rig.run_with(&failing, &[]).exits(1).says("Bearer [masked]");
    let saved = crate::rig::files_in(&rig.home.join(".local/state"))
        .into_iter()
        .map(|it| fs::read_to_string(it).unwrap());
    assert!(saved.chain([run.stdout]).all(|text| !text.contains(SECRET)));
    let agent = rig.agent(["done"]);
    piped(&agent, "--no-redact");
    assert!(agent.prompts()[0].contains(SECRET));
}

#[test]
fn a_call_that_lost_its_frame_is_handed_back_once() {
    let rig = Rig::new();
    let answer = |replies: &[&str]| {
        rig.exec(&["--agent-cmd", &rig.agent(replies).command(), "go"]).exits(0).stdout
    };
    for lost in [
        r#"tmux_read:0<|tool_call_argument_begin|>{"target": "a"}"#,
        r#"I read. {"target": "a"}"#,
        r#"exec({"cmd": "ls"})"#,
    ] {
        assert_eq!(answer(&[lost]), "all done\n");
        assert_eq!(answer(&[lost, lost]).trim(), lost);
    }
    assert_eq!(answer(&[r#"{"failing": 2}"#]).trim(), r#"{"failing": 2}"#);
}

#[test]
fn a_scripts_wait_fails_unless_what_it_waited_for_came() {
    let rig = Rig::new();
    rig.showing("prod", "ERROR: health check");
    let stopped =
        rig.exec(&["tool", "wait", "prod", "--patterns", "deployed", "--stop", "ERROR"]).exits(1);
    assert!(stopped.stdout.contains("[stopped by"));
    rig.exec(&["tool", "wait", "prod", "--timeout", "0"]).exits(124);

    rig.pane("asks", "printf 'Go on? [y/N] '; read x");
    rig.exec(&["tool", "wait", "asks", "--patterns", "deployed"]).exits(1);
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn a_wait_at_a_shell_matches_only_the_output_of_the_last_command() {
    let rig = Rig::new();
    for (shell, startup) in
        [("bash", ""), ("bash", "PS1='$ '"), ("zsh", "PS1='➜  app '"), ("fish", "")]
    {
        let (pane, go) = (rig.shell_with(shell, startup), rig.path());
        let wait = |timeout| {
            rig.exec(&["tool", "wait", &pane, "--patterns", "deployed", "--timeout", timeout])
        };
        rig.press(&pane, &["echo deployed v1", "Enter"]);
        let deploy = format!(
            "sh -c 'until [ -e {} ]; do sleep 0.1; done; echo deployed v$((6*7))'",
            go.display()
        );
        rig.press(&pane, &[&deploy, "Enter"]);
        wait("0.6").exits(1).says("No pattern showed");
        fs::write(go, "").unwrap();
        let found = wait("30").exits(0).stdout;
        assert!(found.contains("/deployed/: deployed v42"), "{shell}: {found}");
    }
    rig.shell("sh", BASH);
    let job = "run('sh', 'sh -c \"sleep 0.5; echo ready; sleep 99\" &')";
    rig.call(&["read('sh')", job, "wait('sh', ['ready'], timeout=30)"])[2].gave("[matched /ready/");
}
