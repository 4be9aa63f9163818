//! The real interface of an agent, in a tmux of its own, in front of the scripted model.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::model::{Model, program};

/// All that the model says, unless a test's turn says otherwise.
pub const ANSWER: &str = "Coverage is 87 percent.";
/// The file that an agent asks leave to make.
pub const MADE: &str = "made-by-agent";
/// A reply that no screen shows as it is.
pub const MAKEFILE: &str = "Try this:\n\n```make\ncheck:\n\tcargo test --locked --workspace --all-targets \
    --all-features --no-fail-fast -- --include-ignored --test-threads 2\n```\n\n| flag | use |\n|---|---|\n| `*` | **all** |";
/// A line for [`Interface::launch`]. The agent gets a terminal of its own, so no process in front has its name.
pub const WRAPPED: &str = if cfg!(target_os = "macos") {
    "exec script -q /dev/null {command}"
} else {
    "exec script -qc '{command}' /dev/null"
};

/// A table of `tests/support/interfaces.toml`, which describes the fields.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Agent {
    #[serde(skip)]
    pub setup: String,
    pub command: String,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub greeting: Option<Greeting>,
    pub runs: Option<Value>,
    pub writes: Option<Value>,
    pub declines: Option<Vec<String>>,
    #[serde(default)]
    pub hides_long_answers: bool,
}

#[derive(Clone, Deserialize)]
pub struct Greeting {
    pub says: String,
    keys: Vec<String>,
}

impl Agent {
    pub fn all() -> Vec<Self> {
        let tables: BTreeMap<String, Self> =
            toml::from_str(include_str!("../support/interfaces.toml")).unwrap();
        tables.into_iter().map(|(setup, agent)| Self { setup, ..agent }).collect()
    }

    pub fn called(setup: &str) -> Self {
        Self::all().into_iter().find(|agent| agent.setup == setup).expect("no such agent")
    }

    /// The target that finds its pane, which has no label.
    pub fn name(&self) -> &str {
        self.setup.split('-').next().unwrap()
    }

    /// The model's turn, played once, when the agent passes these words on and not a side request.
    pub fn on(&self, words: &str, turn: &Value) -> Value {
        let mut turn = turn.clone();
        turn["when"] = words.into();
        turn["once"] = true.into();
        turn["needs_tools"] = self.offers_tools().into();
        turn
    }

    fn offers_tools(&self) -> bool {
        self.setup != "aider"
    }
}

pub struct Interface {
    pub agent: Agent,
    model: Model,
    home: TempDir,
}

impl Interface {
    /// Starts the agent, and waits until it is idle.
    pub fn start(agent: Agent, turns: Vec<Value>) -> Self {
        let it = Self::launch(agent, turns, "exec {command}");
        if it.agent.greeting.is_some() {
            it.await_state("asking for permission");
            it.pass_greeting();
        }
        it.await_state("idle");
        it
    }

    /// `line` is for `sh`, in the project's folder, with `{command}` for the agent's.
    pub fn launch(agent: Agent, mut turns: Vec<Value>, line: &str) -> Self {
        let home = TempDir::new().unwrap();
        let project = home.path().join("project");
        fs::create_dir(&project).unwrap();
        turns.push(json!({"text": ANSWER}));
        let script = json!(turns).to_string().replace("{project}", project.to_str().unwrap());
        let it = Self { agent, model: Model::start(script.parse().unwrap()), home };
        let (name, options) = it.agent.command.split_once(' ').unwrap_or((&it.agent.command, ""));
        let line = line.replace("{command}", &format!("{} {options}", program(name).display()));
        let mut start = it.tmux();
        start.envs(it.model.configure(&it.agent.setup, it.home.path())).envs(&it.agent.env);
        start.args(["-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "30", "-c"]);
        assert!(start.arg(project).args(["sh", "-c", &line]).status().unwrap().success());
        it
    }

    pub fn pass_greeting(&self) {
        // A dialog may ignore keys at first, so that none approves it by accident.
        for key in self.agent.greeting.iter().flat_map(|greeting| &greeting.keys) {
            thread::sleep(Duration::from_secs(1));
            self.keys(&[key]);
        }
    }

    /// From now on, replies are read off the screen.
    pub fn hide_transcript(&self) {
        let folder = self.home.path().join(".config/kimi-tmux");
        let config =
            format!("agents.{}.transcript.files = []", self.agent.setup.replace("-cli", ""));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("config.toml"), config).unwrap();
    }

    pub fn project(&self) -> PathBuf {
        self.home.path().join("project")
    }

    /// Runs `kimi-tmux tool`, and returns what it printed, as an error if it failed.
    pub fn tool(&self, args: &[&str]) -> Result<String, String> {
        let mut command = self.command(env!("CARGO_BIN_EXE_kimi-tmux"));
        let output = command
            .env("TMUX_BRIDGE_SOCKET", self.socket())
            .arg("tool")
            .args(args)
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        if output.status.success() { Ok(printed) } else { Err(printed) }
    }

    /// Reads the pane, as the guard wants, and then calls the tool on it.
    pub fn write(&self, tool: &str, args: &[&str]) -> Result<String, String> {
        self.tool(&["read", self.agent.name()])?;
        self.tool(&[&[tool, self.agent.name()], args].concat())
    }

    /// Plain `send-keys`, as from a person.
    pub fn keys(&self, keys: &[&str]) {
        assert!(self.tmux().args(["send-keys", "--"]).args(keys).status().unwrap().success());
    }

    pub fn screen(&self) -> String {
        let capture = self.tmux().args(["capture-pane", "-p"]).output().unwrap();
        assert!(capture.status.success(), "the agent's pane is gone");
        String::from_utf8(capture.stdout).unwrap()
    }

    pub fn is(&self, state: &str) -> bool {
        let read = self.tool(&["read", self.agent.name(), "1"]);
        read.is_ok_and(|read| {
            read.contains(&format!("[foreground: {}] [{state}]", self.agent.name()))
        })
    }

    pub fn await_state(&self, state: &str) {
        assert!(within(90, || self.is(state)), "it never was {state}:\n{}", self.screen());
    }

    /// What the user said in each turn, as the model got it.
    pub fn heard(&self) -> Vec<String> {
        // A request for a title offers no tools, and one for a summary quotes an answer.
        let requests = self.model.requests().into_iter();
        let turns = requests.filter(|it| !self.agent.offers_tools() || it.tools.len() > 1);
        turns.map(|request| request.last).filter(|said| !said.contains(ANSWER)).collect()
    }

    pub fn times_heard(&self, text: &str) -> usize {
        self.heard().iter().map(|said| said.matches(text).count()).sum()
    }

    fn socket(&self) -> PathBuf {
        self.home.path().join("socket")
    }

    pub fn tmux(&self) -> Command {
        let mut tmux = self.command("tmux");
        tmux.args(["-u", "-S"]).arg(self.socket());
        tmux
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LANG", "C.UTF-8");
        command.env("HOME", self.home.path()).env("TMPDIR", self.home.path());
        command
    }
}

impl Drop for Interface {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").status();
        // Cline's daemon and a wrapped agent outlive their pane. Only they have this home.
        let home = format!("HOME={}", self.home.path().display());
        let all = Command::new("ps").args(["axeww", "-o", "pid=,command="]).output().unwrap();
        let all = String::from_utf8_lossy(&all.stdout);
        let left = all.lines().filter(|line| line.split(' ').any(|word| word == home));
        let pids =
            left.filter_map(|line| Pid::from_raw(line.split_whitespace().next()?.parse().ok()?));
        for pid in pids {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Whether the condition came true in time.
pub fn within(seconds: u64, condition: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed().as_secs() >= seconds {
            return false;
        }
        thread::sleep(Duration::from_millis(200));
    }
    true
}
