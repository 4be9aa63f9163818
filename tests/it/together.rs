//! Agents, scripts and a person use the same panes at once, on a machine that has bad days.

use std::fs;
use std::path::Path;
use std::process::Child;

use crate::chat::Receiver;
use crate::rig::{BASH, BINARY, Rig, Run, assert_has, calls, files_in, signal, until};

/// Opens agents that each, in their first turn, send a message to the next one. The last sends to
/// the first. `ready` is a shell command that each runs before that.
fn ring(rig: &Rig, names: &[&str], ready: &str, option: &str) -> Vec<Receiver> {
    let open = |(name, next): (&&str, &&str)| {
        let send =
            format!("{BINARY} tool read {next}; {BINARY} tool message {next} question {option}");
        let work =
            format!("[ -e asked ] || {{ touch asked; {ready}; ({send}) >r 2>&1; mv r result; }}");
        Receiver::new(rig, name, &format!("{work}; echo answer"))
    };
    names.iter().zip(names.iter().cycle().skip(1)).map(open).collect()
}

fn submit(rig: &Rig, pane: &str, text: &str) {
    rig.exec(&["tool", "read", pane]).exits(0);
    rig.exec(&["tool", "message", pane, text]).exits(0);
}

fn results(agents: &[Receiver]) -> Vec<String> {
    let result = |agent: &Receiver| fs::read_to_string(agent.folder.join("result"));
    until("all calls to return", || agents.iter().all(|agent| result(agent).is_ok()));
    agents.iter().map(|agent| result(agent).unwrap()).collect()
}

#[test]
fn of_agents_that_write_to_each_other_one_gives_way() {
    for names in [&["a", "b"][..], &["a", "b", "c"]] {
        let rig = Rig::new();
        let agents = ring(&rig, names, "until [ -e ~/go ]; do sleep 0.02; done", "");
        agents.iter().for_each(|agent| submit(&rig, &agent.id, "go"));
        rig.write("go", "");
        let results = results(&agents);
        let count = |words| results.iter().filter(|result| result.contains(words)).count();
        assert!(count("end your turn") >= 1, "{results:?}");
        assert_eq!(count("end your turn") + count("Delivered"), names.len(), "{results:?}");
    }
}

#[test]
fn an_agent_that_runs_a_tmux_command_is_at_work() {
    let rig = Rig::new();
    let agent = Receiver::new(&rig, "a", "tmux run-shell 'touch ~/begun' ';' wait-for never");
    submit(&rig, &agent.id, "go");
    until("its tmux command to run", || rig.home.join("begun").exists());
    rig.exec(&["tool", "read", "a"]).exits(0);
    rig.exec(&["tool", "message", "a", "more", "--timeout", "1"]).exits(1).says("still working");
}

#[test]
fn a_question_back_to_the_one_who_waits_is_refused() {
    let rig = Rig::new();
    let agents = ring(&rig, &["a", "b"], "true", "--wait");
    submit(&rig, "a", "go");
    let results = results(&agents);
    assert!(results.iter().any(|it| it.contains("Answer in your own pane")), "{results:?}");
    assert!(results.iter().any(|it| it.contains("[it has answered]")), "{results:?}");
}

/// Starts to send a message, and returns once that is in the box.
fn half_sent(rig: &Rig, pane: &str) -> Child {
    rig.exec(&["tool", "read", pane]).exits(0);
    let sender = rig.binary(&["tool", "message", pane, "first"]).spawn().unwrap();
    rig.await_text(pane, "first");
    sender
}

#[test]
fn a_message_that_is_called_off_is_still_submitted() {
    let rig = Rig::new();
    let agent = Receiver::new(&rig, "agent", "echo answer");
    let mut sender = half_sent(&rig, &agent.id);
    signal("INT", sender.id());
    sender.wait().unwrap();
    assert!(matches!(&agent.logged("message")[..], [only] if only.ends_with("] first ")));
}

#[test]
fn the_message_of_a_killed_sender_is_taken_out_unless_a_person_has_added_to_it() {
    for added in ["", "and mine"] {
        let rig = Rig::new();
        let agent = Receiver::new(&rig, "agent", "echo answer");
        agent.switch_on("deaf");
        let mut sender = half_sent(&rig, &agent.id);
        sender.kill().unwrap();
        sender.wait().unwrap();
        rig.tmux(&["send-keys", "-t", &agent.id, "-l", added]);
        rig.await_text(&agent.id, added);
        fs::remove_file(agent.folder.join("deaf")).unwrap();
        let second = &rig.call(&["read('agent')", "message('agent', 'second')"])[1];
        let taken = agent.logged("message");
        if added.is_empty() {
            assert!(
                matches!(&taken[..], [only] if !only.contains("first")),
                "{second:?} {taken:?}"
            );
        } else {
            assert!(second.failed("and mine").text.contains("draft") && taken.is_empty());
        }
    }
}

#[test]
fn the_letters_of_a_killed_line_check_are_taken_out() {
    let rig = Rig::new();
    let pane = rig.shell("sh", BASH);
    rig.press(&pane, &["iqz"]);
    rig.run_in(&pane, "echo $((6 * 7))").gave("42");
    rig.press(&pane, &["ls iqz"]);
    rig.run_in(&pane, "true").failed("half-typed");
    assert!(rig.line(&pane).ends_with(" ls"), "{}", rig.screen(&pane));
}

#[test]
fn a_half_typed_follow_up_outlasts_a_message() {
    let rig = Rig::new();
    let (pane, agent) = (rig.shell("", BASH), rig.agent(["first answer", "second answer"]));
    rig.enter(&pane, &shell_words::join([BINARY, "-i", "--agent-cmd", &agent.command(), "go"]));
    rig.await_text(&pane, "kimi-tmux>");
    rig.tmux(&["send-keys", "-t", &pane, "fix the tax", "Left"]);
    rig.await_text(&pane, "fix the tax");
    rig.enter(&pane, "[tmux-bridge from:codex pane:%0] two bugs");
    rig.await_text(&pane, "second answer");
    until("the user's words", || rig.screen(&pane).trim_end().ends_with("kimi-tmux> fix the tax"));
    let told = agent.prompts().remove(1);
    assert!(told.contains("two bugs") && !told.contains("bugsx") && !told.contains("fix the ta"));
}

#[test]
fn the_start_of_a_long_text_is_in_sight_when_the_user_is_asked() {
    let rig = Rig::new();
    let command = format!("echo the-start\\n{}", "echo more\\n".repeat(100));
    let pane = rig.shell("", BASH);
    rig.shell("other", BASH);
    let command = format!("type('other', \"{command}\")");
    let agent = rig.agent([calls(["read('other')", &command])]);
    rig.enter(
        &pane,
        &shell_words::join([BINARY, "--confirm", "--agent-cmd", &agent.command(), "go"]),
    );
    rig.await_text(&pane, "[y]es");
    assert_has(&rig.screen(&pane), "the-start");
}

#[test]
fn a_wait_ends_when_its_pane_is_respawned_or_closed() {
    let script = "touch ~/began; sleep 999";
    for (how, words, said) in [
        ("respawn-pane", &["run", "sh", script][..], "respawned"),
        ("respawn-pane", &["send", "sh", script, "--idle", "99"], "respawned"),
        ("kill-pane", &["wait", "sh", "--patterns", "never"], "error: "),
    ] {
        let rig = Rig::new();
        let pane = rig.shell("sh", BASH);
        rig.exec(&["tool", "read", "sh"]).exits(0);
        let log = rig.home.join("log");
        let mut tool = rig.binary(&["tool"]);
        tool.args(words).env("KIMI_TMUX_LOG", "debug").stderr(fs::File::create(&log).unwrap());
        let child = tool.spawn().unwrap();
        let has_looked = || words[0] == "wait" && rig.read("log").matches("because").count() > 1;
        until("the wait", || rig.home.join("began").exists() || has_looked());
        rig.tmux(&[how, if how == "kill-pane" { "-t" } else { "-kt" }, &pane]);
        assert_has(&(Run::end_of(child).exits(1).stdout + &rig.read("log")), said);
    }
}

fn temporary_files(rig: &Rig) -> Vec<std::path::PathBuf> {
    files_in(Path::new(&rig.env["TMPDIR"]))
}

#[test]
fn a_later_run_clears_what_a_killed_one_left_but_keeps_its_login() {
    let rig = Rig::new();
    let saves = "[ -e ~/saved ] || { echo new >$VIEW/token; echo run >$VIEW/sessions; echo $$ >~/saved; exec sleep 999; }";
    let script = rig.write_program("it", &format!("{saves}; echo done"));
    rig.configure(&format!(
        "agent = 'it'\n[agents.it]\ncommand = '{}'
         view = {{ variable = 'VIEW', folder = '~/.it', without = ['sessions'] }}",
        script.display()
    ));
    let mut task = rig.binary(&["go"]).spawn().unwrap();
    let mut command = rig.binary(&["tool", "run", "touch ~/began; sleep 999"]).spawn().unwrap();
    until("both", || ["saved", "began"].iter().all(|file| rig.home.join(file).exists()));
    // What a living run has is left alone.
    rig.exec(&["go"]).exits(0);
    assert!(temporary_files(&rig).iter().any(|file| file.ends_with("token")));
    for child in [&mut task, &mut command] {
        child.kill().unwrap();
        child.wait().unwrap();
    }
    signal("KILL", rig.read("saved").trim());
    rig.exec(&["go"]).exits(0);
    rig.exec(&["tool", "run", "true"]).exits(0);
    assert_eq!(files_in(&rig.home.join(".it")), [rig.home.join(".it/token")]);
    let left = temporary_files(&rig);
    assert!(matches!(&left[..], [only] if only.ends_with("outside")), "{left:?}");
}

#[test]
fn the_notes_of_a_closed_pane_are_dropped() {
    let rig = Rig::new();
    let pane = rig.pane("", "exec sleep 999");
    rig.exec(&["tool", "read", &pane]).exits(0);
    let notes = || fs::read_to_string(&temporary_files(&rig)[0]).unwrap();
    assert!(notes().contains(&pane));
    rig.tmux(&["kill-pane", "-t", &pane]);
    rig.exec(&["tool", "read", "%0"]).exits(0);
    assert!(notes().contains("%0") && !notes().contains(&pane));
}

#[test]
fn notes_that_cannot_be_saved_are_named_as_the_cause() {
    let rig = Rig::new();
    rig.recorder("rec");
    // With this limit, a file can be made and can't grow, as on a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 0; "$0" tool read rec && "$0" tool type rec hi"#;
    let run = Run::of(rig.command("sh").args(["-c", script, BINARY]));
    run.exits(1).says("reads can't be noted in").says("File too large");
}

#[test]
#[cfg(target_os = "linux")]
fn commands_run_in_a_folder_whose_name_is_not_text() {
    let rig = Rig::new();
    let folder = rig
        .home
        .join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"gr\xf6\xdfe #(x)"));
    fs::create_dir(&folder).unwrap();
    Run::of(rig.binary(&["tool", "run", "name=here"]).current_dir(&folder)).exits(0);
    Run::of(rig.binary(&["tool", "run", "touch $name"]).current_dir(&folder)).exits(0);
    assert!(folder.join("here").exists());
}

#[test]
fn a_read_says_when_the_scrollback_goes_further_than_it_can() {
    let rig = Rig::new();
    rig.tmux(&["set", "-g", "history-limit", "200000"]);
    let pane = rig.pane("", "seq 101000; exec sleep 999");
    rig.await_text(&pane, "101000");
    assert_has(
        &rig.exec(&["tool", "read", &pane, "--skip", "100500"]).exits(0).stdout,
        "further back",
    );
}
