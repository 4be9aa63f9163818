//! The events of `--json`, and the exit codes.

use std::mem::discriminant;

use serde_json::Value;

use super::{Recorded, fixture, install_agent, json_lines, of_kind, open_recorded_panes};
use crate::rig::{BINARY, Rig, Run, calls, signal, until};

/// The events that a released run printed.
pub fn released_events(name: &str) -> Vec<Value> {
    json_lines(&fixture(&format!("events/{name}.jsonl")))
}

/// Runs the task again, with an agent that gives the recorded replies.
pub fn replay(rig: &Rig, released: &[Value], options: &[&str]) -> Run {
    let replies = of_kind(released, "reply");
    rig.run_with(&rig.agent(replies.iter().map(|reply| reply["text"].as_str().unwrap())), options)
}

/// Each released event must be there, in order and with its fields. There may be more of both.
#[track_caller]
pub fn assert_events_kept(released: &[Value], current: &[Value]) {
    // The answer of `tool` is a result, so it may be reworded like one.
    let answer_is_ours = of_kind(released, "task").is_empty();
    let may_be_reworded = |event: &Value, field: &str| match (event["event"].as_str(), field) {
        (Some("result" | "notice"), "text") | (Some("stop"), "error") => true,
        (Some("stop"), "answer") => answer_is_ours,
        _ => false,
    };
    let mut rest = current.iter();
    for old in released {
        let new = rest.find(|new| new["event"] == old["event"]);
        let new = new.unwrap_or_else(|| panic!("{old} is missing from {current:#?}"));
        for (field, value) in old.as_object().unwrap() {
            let is_kept = new.get(field).is_some_and(|now| {
                discriminant(now) == discriminant(value)
                    && (now == value || may_be_reworded(old, field))
            });
            assert!(is_kept, "`{field}` has changed.\nreleased: {old}\n     now: {new}");
        }
        assert!(old["event"] != "stop" || rest.len() == 0, "the stop is not last: {current:#?}");
    }
    for kind in ["task", "call", "result", "stop"] {
        let count = of_kind(released, kind).len();
        assert!(count == 0 || of_kind(current, kind).len() == count, "{kind}: {current:#?}");
    }
}

/// Runs each recorded `tool --json` command again.
pub fn assert_tool_commands_kept(rig: &Rig, name: &str) {
    for recorded in json_lines::<Recorded>(&fixture(name)) {
        eprintln!("{:?}", recorded.words);
        let run = Run::of(rig.binary(&[]).args(&recorded.words)).exits(recorded.exit);
        assert_events_kept(&json_lines(&recorded.stdout), &run.events());
    }
}

#[test]
fn an_answer_exits_0() {
    let rig = Rig::new();
    open_recorded_panes(&rig);
    let released = released_events("answered");
    assert_events_kept(&released, &replay(&rig, &released, &[]).exits(0).events());
}

#[test]
fn an_agent_or_a_tmux_that_fails_exits_1() {
    let rig = Rig::new();
    let run = rig.exec(&["--json", "--agent-cmd", "false", "the task"]).exits(1);
    assert_events_kept(&released_events("failed"), &run.events());
    rig.run_with(&rig.agent([calls(["list()"])]), &["--tmux", "no-such-tmux"]).exits(1);
}

#[test]
fn wrong_usage_or_configuration_exits_2() {
    let rig = Rig::new();
    let run = rig.exec(&["--json", "--agent", "no-such-agent", "the task"]).exits(2);
    assert_events_kept(&released_events("usage"), &run.events());
    rig.write(super::CONFIG_FILE, "rounds = 'many'");
    rig.run_with(&rig.agent(["Done."]), &[]).exits(2);
}

#[test]
fn running_out_of_rounds_exits_3() {
    let rig = Rig::new();
    let released = released_events("out-of-rounds");
    assert_events_kept(&released, &replay(&rig, &released, &["--rounds", "1"]).exits(3).events());
}

#[test]
fn a_signal_exits_128_plus_its_number() {
    let rig = Rig::new();
    for (name, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        let agent = install_agent(&rig, [""]).before(0, "sleep 999");
        let child = rig.binary(&["--json", "--agent-cmd", "sh agent", "the task"]).spawn().unwrap();
        until("the prompt", || agent.prompts().len() == 1);
        signal(name, child.id());
        let mut released = released_events("interrupted");
        if name != "INT" {
            released.last_mut().unwrap()["signal"] = number.into();
        }
        assert_events_kept(&released, &Run::end_of(child).exits(128 + number).events());
    }
}

#[test]
fn a_run_that_cannot_be_saved_gives_a_notice() {
    let rig = Rig::new();
    rig.write(".local", "a file where the folder should be");
    let released = released_events("notice");
    assert_events_kept(&released, &replay(&rig, &released, &[]).exits(0).events());
}

#[test]
fn a_line_from_another_agent_is_a_message() {
    let rig = Rig::new();
    open_recorded_panes(&rig);
    let released = of_kind(&released_events("message"), "message");
    // The agent goes on calling until the message has reached it.
    rig.write("call", &calls(["list()"]));
    rig.write(
        "agent",
        "touch asked; if grep -q 'build is mine'; then echo Done.; else cat call; fi",
    );
    let task =
        format!("{BINARY} --json --rounds 999 --agent-cmd 'sh agent' go >events; touch ended");
    let pane = rig.pane("", &task);
    until("the first round", || rig.home.join("asked").exists());
    rig.enter(&pane, released[0]["text"].as_str().unwrap());
    until("the end", || rig.home.join("ended").exists());
    assert_events_kept(&released, &json_lines(&super::read_in_home(&rig, "events")));
}

#[test]
fn tool_keeps_its_events_and_passes_on_a_commands_exit_status() {
    let rig = Rig::new();
    open_recorded_panes(&rig);
    assert_tool_commands_kept(&rig, "tool-json.jsonl");
}
