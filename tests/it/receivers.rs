//! Messages are sent to the real interfaces of agents, and to programs that are not agents.

use std::{fs, thread};

use serde_json::json;

use crate::interface::{ANSWER, Agent, Interface, MADE, MAKEFILE};
use crate::rig::{BASH, BINARY, Rig, calls, until, within};

macro_rules! test_each {
    ($($test:ident)*) => {$(
        #[test]
        #[ignore = "needs a real agent: scripts/test --all"]
        fn $test() {
            takes_messages_in_every_state(Agent::called(&stringify!($test).replace('_', "-")));
        }
    )*};
}
test_each!(aider claude cline codex copilot crush droid gemini kilo kimi_cli kimi_code opencode opencode_2 pi pi_1 qwen vibe);

/// One test covers all states, since an agent takes seconds to start.
fn takes_messages_in_every_state(agent: Agent) {
    let signals = tempfile::tempdir().unwrap();
    let go_on = signals.path().join("go-on");
    let findings: Vec<_> = (1..=90).map(|n| format!("finding {n:03}")).collect();
    let mut turns = vec![
        json!({"when": "] a makefile", "text": MAKEFILE}),
        json!({"when": "] review it all", "text": format!("- {}", findings.join("\n- "))}),
        json!({"when": "] think hard", "hold": go_on, "text": "Thought it over."}),
    ];
    turns.extend(agent.runs.iter().map(|turn| agent.on("] make the file", turn)));
    // What failed stays unanswered, so later requests hold its words too. This rule is the last.
    turns.push(json!({"when": "] fail now", "status": 400}));
    turns.insert(0, json!({"when": "Check the tax", "text": "Noted."}));
    let it = Interface::start(agent, turns);
    let reply = ask(&it, "a makefile");
    // Cline writes its whole record anew each time, so it has no transcript that can be followed.
    if it.agent.setup != "cline" {
        assert!(reply.starts_with(&format!("{MAKEFILE}\n[it has answered]")), "{reply}");
    }
    idle(&it);
    busy(&it, || fs::write(&go_on, "").unwrap());
    it.hide_transcript();
    idle(&it);
    given_a_later_message(&it);
    long_answer(&it, &findings);
    type_then_enter(&it);
    holding_a_draft(&it);
    if it.agent.runs.is_some() {
        at_a_dialog(&it);
        it.await_state("idle");
    }
    it.rig.configure("");
    failing(&it);
    in_a_small_pane(&it);
}

fn failing(it: &Interface) {
    let failure = it.write("message", &["fail now", "--wait", "--timeout", "60"]).unwrap_err();
    assert!(failure.contains("its turn failed") && failure.contains("refusal"), "{failure}");
}

fn in_a_small_pane(it: &Interface) {
    // At 40 columns, opencode 2 hides the name of its mode, which may be the one for shell commands.
    let width = if it.agent.setup == "opencode-2" { "60" } else { "40" };
    it.rig.tmux(&["resize-window", "-t", "%0", "-x", width, "-y", "12"]);
    it.await_state("idle");
    let reply = ask(it, &"Check the tax on shipping, and the refund path. ".repeat(6));
    assert!(reply.contains("Noted."), "{reply}\n{}", it.screen());
}

fn ask(it: &Interface, text: &str) -> String {
    it.write("message", &[text, "--wait", "--timeout", "60"]).unwrap()
}

/// Returns the reply without the notes after it.
fn body(reply: &str) -> &str {
    reply.split("\n[").next().unwrap()
}

fn idle(it: &Interface) {
    let lines = (1..=40).map(|n| format!("line {n}: größer, 日本語\n")).collect::<String>();
    for text in ["!coverage?\nplease".to_owned(), format!("{lines}and that is all")] {
        let before = it.times_heard(&text);
        let reply = ask(it, &text);
        assert!(body(&reply) == ANSWER && !reply.contains("no longer"), "{reply}\n{}", it.screen());
        assert_eq!(it.times_heard(&text), before + 1, "{:?}", it.heard());
    }
}

fn given_a_later_message(it: &Interface) {
    it.write("message", &["our question"]).unwrap();
    until("the model to be asked", || it.times_heard("our question") > 0);
    it.rig.call(&["read('%0')", "message('%0', 'theirs', true, 60)"])[1].gave("it has answered");
    let reply = it.tool(&["wait", it.agent.name()]).unwrap();
    assert!(
        body(&reply) == ANSWER && reply.contains("another message"),
        "{reply}\n{}",
        it.screen()
    );
}

fn long_answer(it: &Interface, findings: &[String]) {
    let reply = ask(it, "review it all");
    let lines: Vec<_> =
        body(&reply).lines().map(|line| line.trim_start_matches([' ', '-', '•'])).collect();
    if it.agent.hides_long_answers {
        assert!(lines.last() == Some(&"finding 090") && reply.contains("no longer"), "{reply}");
    } else if ["aider", "qwen"].contains(&&*it.agent.setup) {
        // On a busy machine, these two can seem idle before the end of the answer is drawn.
        assert!(findings.join(" ").starts_with(&lines.join(" ")) && !lines.is_empty(), "{reply}");
        it.rig.await_text("%0", "finding 090");
    } else {
        assert!(lines == findings && !reply.contains("no longer"), "{reply}\n{}", it.screen());
    }
    assert!(reply.contains("may not be exact or whole"), "{reply}");
    assert!(it.screen().contains("finding 090"), "it was left scrolled up:\n{}", it.screen());
}

fn busy(it: &Interface, finish: impl Fn()) {
    it.write("message", &["think hard"]).unwrap();
    it.await_state("working");
    let refusal = it.write("message", &["too early", "--timeout", "1"]).unwrap_err();
    assert!(refusal.contains("still working"), "{refusal}");
    thread::scope(|scope| {
        let waiting = scope.spawn(|| ask(it, "when you are free"));
        assert!(!within(2, || it.screen().contains("you are free")), "it was interrupted");
        finish();
        assert_eq!(body(&waiting.join().unwrap()), ANSWER);
    });
    assert_eq!((it.times_heard("too early"), it.times_heard("when you are free")), (0, 1));
}

/// Sends a message in the two steps that tmux-bridge teaches.
fn type_then_enter(it: &Interface) {
    it.write("type", &["typed in steps"]).unwrap();
    it.write("keys", &["Enter"]).unwrap();
    assert!(within(20, || it.times_heard("typed in steps") > 0), "{}", it.screen());
    it.await_state("idle");
    assert_eq!(it.times_heard("typed in steps"), 1);
}

fn holding_a_draft(it: &Interface) {
    it.keys(&["my unfinished thought"]);
    assert!(within(20, || it.screen().contains("my unfinished thought")));
    let refusal = it.write("message", &["status?"]).unwrap_err();
    assert!(refusal.contains("my unfinished thought"), "{refusal}");
    it.await_state("holding a draft");
    assert_eq!(it.times_heard("unfinished"), 0);
    it.keys(&["C-u"]);
    it.await_state("idle");
}

fn at_a_dialog(it: &Interface) {
    let reply = ask(it, "make the file");
    assert!(reply.contains(MADE) && reply.contains("[asking for permission]"), "{reply}");
    let refusal = it.write("message", &["are you done?"]).unwrap_err();
    assert!(refusal.contains("never answers"), "{refusal}");
    let refusal = it.write("keys", &["Enter"]).unwrap_err();
    assert!(refusal.contains("--approve"), "{refusal}");
    assert!(!within(1, || it.project().join(MADE).exists() || !it.is("asking for permission")));
    let board = it.tool(&["status"]).unwrap();
    assert!(board.starts_with("asking") && board.contains(MADE), "{board}");
    approved_from_our_pane(it);
}

/// One wait offers the dialog under `-i`. Another, which sent the message, gets its reply.
fn approved_from_our_pane(it: &Interface) {
    let model = it.project().with_file_name("model");
    let script = "grep -q '^<tool_results>' && exec echo over; echo \"$1\"";
    fs::write(&model, script).unwrap();
    let call = calls([format!("wait('{}', for_user=true)", it.agent.name())]);
    let model = shell_words::join(["sh", model.to_str().unwrap(), &call]);
    it.rig.tmux(&["new-window", "-d", "-n", "ours", BINARY, "-i", "--agent-cmd", &model, "go"]);
    let ours = || it.rig.screen("ours");
    thread::scope(|scope| {
        let reply =
            scope.spawn(|| it.tool(&["wait", it.agent.name(), "--for-user", "--timeout=60"]));
        assert!(within(30, || ours().contains("Approve? [y]es")), "{}\n{}", ours(), it.screen());
        it.rig.enter("ours", "y");
        assert!(within(30, || it.project().join(MADE).exists()), "{}\n{}", ours(), it.screen());
        let reply = reply.join().unwrap().unwrap();
        // aider runs the command itself, after its model has spoken.
        assert!(reply.contains(ANSWER) || it.agent.setup == "aider", "{reply}");
    });
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn a_summary_of_the_conversation_is_no_part_of_a_reply() {
    let history = (0..400).map(|n| (n * 7919 % 10007).to_string()).collect::<Vec<_>>().join(" ");
    for (name, call, summary_is_asked_by) in [
        ("codex", json!({"name": "exec_command", "args": {"cmd": "true"}}), "CHECKPOINT"),
        ("gemini", json!({"name": "list_directory", "args": {"dir_path": "."}}), "state_snapshot"),
    ] {
        let mut agent = Agent::called(name);
        if name == "codex" {
            agent.command += " -c model_auto_compact_token_limit=1";
        }
        let turns = vec![
            json!({"when": summary_is_asked_by, "text": "<state_snapshot>S</state_snapshot>"}),
            agent.on("] hello", &json!({"text": history})),
            agent.on("] work", &json!({"text": "First.", "calls": [call], "tokens": 700_000})),
        ];
        let it = Interface::start(agent, turns);
        ask(&it, "hello");
        let reply = ask(&it, "work");
        assert!(reply.starts_with(&format!("First.\n\n{ANSWER}\n[it has answered]")), "{reply}");
        assert!(it.was_asked(summary_is_asked_by), "{name} made no summary");
    }
}

#[test]
#[ignore = "needs less: scripts/test"]
fn a_pager_takes_no_message() {
    let rig = Rig::new();
    let pane = rig.pane("notes", "seq 500 | less");
    rig.await_text(&pane, "39");
    rig.call(&[r#"read("notes")"#, r#"message("notes", "hello")"#])[1].failed("runs less");
}

#[test]
fn an_agent_with_no_input_box_takes_no_message() {
    let rig = Rig::new();
    let script = "stty raw; echo starting; read -r line; echo got it";
    let pane = rig.pane("", &format!("exec bash -c \"exec -a codex bash -c '{script}'\""));
    rig.await_text(&pane, "starting");
    rig.call(&[r#"read("codex")"#, r#"message("codex", "hello", timeout=0.5)"#])[1]
        .failed("shows no input box")
        .lacks("hello");
}

#[test]
fn a_receiver_that_ends_at_once_leaves_its_last_words() {
    let rig = Rig::new();
    let pane = rig.shell("once", BASH);
    rig.enter(&pane, "sh -c 'printf \"ask> \"; read -r line; echo bye-$((6 * 7))'");
    until("its prompt", || rig.screen(&pane).ends_with("\nask>"));
    let result = &rig.call(&[r#"read("once")"#, r#"message("once", "hello", wait=true)"#])[1];
    // The call succeeds only if a snapshot was taken between the program's read and its end.
    let why = if result.ok { "[it exited]" } else { "its program ended after the Enter" };
    assert!(result.text.contains("bye-42") && result.text.contains(why), "{result:?}");
}

#[test]
fn a_message_is_delivered_to_an_agent_whose_screen_is_blank_for_a_while() {
    let rig = Rig::new();
    let script =
        r"printf 'say: '; read -e -r line; clear; sleep 4; printf 'say: '; read -e -r more";
    let script = rig.write("slow", script);
    let pane = rig.pane("", &format!("exec bash -c 'exec -a slow bash {}'", script.display()));
    rig.await_text(&pane, "say:");
    let table = "[agents.slow.screen]\ninput = '^say: ?(?<text>.*)'\n";
    rig.configure(table);
    rig.call(&[r#"read("slow")"#, r#"message("slow", "hello")"#])[1].gave("Delivered");
    assert_eq!(rig.screen(&pane), "say:");
}

#[test]
fn a_screen_table_teaches_a_new_interface() {
    let rig = Rig::new();
    let script = r"stty raw; printf 'busy\r\nsay: '; exec sleep 9999";
    rig.await_text(&rig.pane("", script), "say:");
    let table = "[agents.mine.screen]\nprograms = ['sleep']\ninput = '^say: ?(?<text>.*)'\n";
    rig.configure(&format!("{table}working = '^busy'"));
    rig.call(&[r#"read("%1")"#])[0].gave("[foreground: mine] [working]");
    rig.configure(&format!("{table}working = '('"));
    rig.exec(&["tool", "list"]).exits(2).says("line 1: screen.working");
    rig.configure(&format!("{table}wroking = 'x'"));
    rig.exec(&["tool", "list"]).exits(2).says("line 4").says("`working`");
}

#[test]
fn a_write_waits_for_a_wrapped_agent_to_draw_its_screen_again() {
    let rig = Rig::new();
    // The script draws again when the write has taken its first snapshot, which the debug log shows.
    let script = r"mkfifo log; stty raw; draw() { printf 'Mine\r\nsay: '; }; draw
        until [ -e clear ]; do sleep 0.02; done; clear
        exec <log; while read -r line; do case $line in *'no prompt'*) break; esac; done
        draw; cat >/dev/null; exec sleep 9999";
    let script = rig.write("wrapper", script);
    let pane = rig.pane("", &format!("cd {}; exec sh {}", rig.home.display(), script.display()));
    rig.await_text(&pane, "say:");
    let table = "[agents.mine.screen]\nsigns = ['Mine']\ninput = '^Mine\\nsay: ?(?<text>.*)'\n";
    rig.configure(table);
    assert!(rig.exec(&["tool", "read", &pane]).exits(0).stdout.contains("[foreground: mine]"));
    rig.write("clear", "");
    until("a blank screen", || !rig.screen(&pane).contains("say:"));
    let mut write = rig.binary(&["tool", "type", &pane, "hello"]);
    write.env("KIMI_TMUX_LOG", "debug").stderr(fs::File::create(rig.home.join("log")).unwrap());
    assert!(write.output().unwrap().status.success());
    rig.await_text(&pane, "say: hello");
}
