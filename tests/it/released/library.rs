//! The library's public items. Most of this is tested by being compiled.

use std::fmt::Debug;
use std::process::ExitCode;
use std::sync::mpsc::channel;

use kimi_tmux::{Event, Reason, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::events::{assert_events_kept, released_events};
use super::{assert_has, install_agent, of_kind, open_recorded_panes};
use crate::rig::{Rig, Run};

/// Set in the copy of the test program that runs a task in a rig's environment.
const EMBEDDED: &str = "KIMI_TMUX_TEST_EMBEDDED";

const fn is_data<T>()
where
    T: Debug + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
{
}

const fn is_a_plain_value<T: Copy + Eq>() {}

const _: () = {
    is_data::<Event>();
    is_data::<Stop>();
    is_data::<Reason>();
    is_a_plain_value::<Reason>();
};
const _: fn() -> ExitCode = kimi_tmux::main;
const _: fn(&Stop) -> u8 = Stop::exit_code;

/// A field's value. The caller names the type that the field must have.
fn field<T: Serialize>(value: &T) -> Value {
    json!(value)
}

/// The event as a program sees it through the public fields.
fn through_fields(event: &Event) -> Value {
    match event {
        Event::Task { text, .. } => json!({"event": "task", "text": field::<String>(text)}),
        Event::Round { number, rounds, .. } => json!({
            "event": "round",
            "number": field::<u32>(number),
            "rounds": field::<u32>(rounds),
        }),
        Event::Reply { text, remark, .. } => json!({
            "event": "reply",
            "text": field::<String>(text),
            "remark": field::<String>(remark),
        }),
        Event::Call { id, name, args, .. } => json!({
            "event": "call",
            "id": field::<u32>(id),
            "name": field::<String>(name),
            "args": field::<Map<String, Value>>(args),
        }),
        Event::Result { id, name, ok, text, .. } => json!({
            "event": "result",
            "id": field::<u32>(id),
            "name": field::<String>(name),
            "ok": field::<bool>(ok),
            "text": field::<String>(text),
        }),
        Event::Message { text, .. } => json!({"event": "message", "text": field::<String>(text)}),
        Event::Notice { text, .. } => json!({"event": "notice", "text": field::<String>(text)}),
        Event::Stop(Stop { reason, answer, error, signal, .. }) => json!({
            "event": "stop",
            "reason": field::<Reason>(reason),
            "answer": field::<Option<String>>(answer),
            "error": field::<Option<String>>(error),
            "signal": field::<Option<u8>>(signal),
        }),
        _ => json!({"event": "added later"}),
    }
}

#[test]
fn released_events_are_read_into_the_public_types_and_written_again() {
    for (name, reason, exit_code) in [
        ("answered", Reason::Answered, 0),
        ("message", Reason::Answered, 0),
        ("notice", Reason::Answered, 0),
        ("failed", Reason::Failed, 1),
        ("usage", Reason::Usage, 2),
        ("out-of-rounds", Reason::OutOfRounds, 3),
        ("interrupted", Reason::Interrupted, 130),
    ] {
        let released = released_events(name);
        let events: Vec<Event> = serde_json::from_value(json!(released)).unwrap();
        assert_events_kept(&released, &events.iter().map(through_fields).collect::<Vec<_>>());
        assert_events_kept(&released, &events.iter().map(field).collect::<Vec<_>>());
        let Some(Event::Stop(stop)) = events.last() else { panic!("{name} has no stop") };
        assert_eq!(stop.reason, reason);
        assert_eq!(stop.exit_code(), exit_code);
    }
}

/// `run` reads the environment, so this test starts itself again with that of a rig.
#[test]
fn run_hands_over_the_events_and_returns_the_stop() {
    let released = released_events("answered");
    if std::env::var_os(EMBEDDED).is_some() {
        return run_embedded(&released);
    }
    let rig = Rig::new();
    open_recorded_panes(&rig);
    let replies = of_kind(&released, "reply");
    install_agent(&rig, replies.iter().map(|reply| reply["text"].as_str().unwrap()));
    let mut again = rig.command(std::env::current_exe().unwrap());
    again.env(EMBEDDED, "1").arg("run_hands_over_the_events_and_returns_the_stop");
    assert_has(&Run::of(&mut again).stdout, "ok. 1 passed");
}

fn run_embedded(released: &[Value]) {
    let (sender, received) = channel();
    let on_event = move |event: &Event| sender.send(through_fields(event)).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let task = kimi_tmux::run("the task", &["--agent-cmd", "sh agent"], on_event);
    let stop: Stop = runtime.block_on(task);
    assert_eq!(stop.answer.as_deref(), Some("The linker is missing."));
    assert_events_kept(released, &received.try_iter().collect::<Vec<_>>());
}
