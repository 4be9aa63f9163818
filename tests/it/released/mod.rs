//! What release 0.1.0 offered, and every later release must still offer.
//!
//! The fixtures are that release's own output: see `tests/fixtures/released/README.md`. These tests
//! allow additions and new wording. When one fails, mend the program and leave the fixture alone.
#![allow(clippy::print_stderr, reason = "a test that loops says which case it failed in")]

mod bridge;
mod choices;
mod events;
mod flags;
mod library;
#[cfg(feature = "mcp")]
mod mcp;
mod profiles;
mod runs;
mod screens;
mod tools;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::rig::{Agent, Recorder, Rig, until};

const CONFIG_FILE: &str = ".config/kimi-tmux/config.toml";
const RUNS_FOLDER: &str = ".local/state/kimi-tmux/runs";
const ALL_TOOLSETS: &str = "--toolsets=inspect,execute,manage,teardown";

fn fixture(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released").join(name);
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The fixture as if it had been recorded in this rig's folder.
fn fixture_in(rig: &Rig, name: &str) -> String {
    fixture(name).replace("/tmp/recording", rig.home.parent().unwrap().to_str().unwrap())
}

#[track_caller]
fn json_lines<T: DeserializeOwned>(text: &str) -> Vec<T> {
    assert!(!text.is_empty(), "there are no lines");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn of_kind(events: &[Value], kind: &str) -> Vec<Value> {
    events.iter().filter(|event| event["event"] == kind).cloned().collect()
}

/// One command line, and what the release did with it.
#[derive(Deserialize)]
struct Recorded {
    words: Vec<String>,
    exit: i32,
    stdout: String,
}

/// Opens the panes that the fixtures were recorded on: `log` (%1), `rec` (%2) and `chat` (%3).
fn open_recorded_panes(rig: &Rig) -> Recorder<'_> {
    rig.showing("log", "compiling größe.c\nlinking\nlinker not found");
    let recorder = rig.recorder("rec");
    let chat = rig.pane("chat", "exec cat");
    until("cat", || rig.format(&chat, "#{pane_current_command}") == "cat");
    recorder
}

/// Writes a config file with the profiles of `config.toml` and these keys.
fn configure(rig: &Rig, mut keys: toml::Table) {
    let released: toml::Table = fixture("config.toml").parse().unwrap();
    keys.insert("agents".into(), released["agents"].clone());
    rig.write(CONFIG_FILE, &keys.to_string());
}

/// Puts a scripted agent at `~/agent`, where the fixtures look for one.
fn install_agent<S: AsRef<str>>(rig: &Rig, replies: impl IntoIterator<Item = S>) -> Agent {
    let agent = rig.agent(replies);
    let keep_arguments = r#"printf '%s\n' "$@" >~/arguments"#;
    rig.write("agent", &format!("{keep_arguments}\nexec {}\n", agent.command()));
    agent
}

/// What the agent from [`install_agent`] was last started with.
fn agent_arguments(rig: &Rig) -> Vec<String> {
    read_in_home(rig, "arguments").lines().map(String::from).collect()
}

fn install_program(rig: &Rig, name: &str, script: &str) -> PathBuf {
    let path = rig.write(name, &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[track_caller]
fn read_in_home(rig: &Rig, name: &str) -> String {
    fs::read_to_string(rig.home.join(name)).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
