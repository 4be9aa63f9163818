//! The real interface of an agent, in a tmux of its own, in front of the scripted model.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::model::{Model, program};

/// All that the model says, unless a test's turn says otherwise.
pub const ANSWER: &str = "Coverage is 87 percent.";
/// What the command of [`Agent::asks_to_run`] would make.
pub const MADE: &str = "made-by-agent";

#[derive(Clone, Copy)]
pub struct Agent {
    /// Its table in `tests/support/agents.toml`.
    pub setup: &'static str,
    /// With the options that make it ask before it runs a command.
    command: &'static str,
    shell_tool: &'static str,
    /// The keys that say yes to trusting the folder.
    trust: &'static [&'static str],
}

const fn agent(
    setup: &'static str,
    command: &'static str,
    shell_tool: &'static str,
    trust: &'static [&'static str],
) -> Agent {
    Agent { setup, command, shell_tool, trust }
}

pub const AGENTS: [Agent; 8] = [
    agent("aider", "aider --no-git --edit-format diff", "", &[]),
    agent("claude", "claude --permission-mode default", "Bash", &["Down", "Enter"]),
    agent("codex", "codex -a on-request -s read-only", "exec_command", &[]),
    agent("gemini", "gemini", "run_shell_command", &["Enter"]),
    agent("kimi-cli", "kimi-1.51.0 --work-dir .", "Shell", &[]),
    agent("kimi-code", "kimi-code --add-dir .", "Bash", &["Enter"]),
    agent("opencode", "opencode", "bash", &[]),
    agent("qwen", "qwen --approval-mode default", "run_shell_command", &[]),
];

impl Agent {
    pub fn called(setup: &str) -> Self {
        AGENTS.into_iter().find(|agent| agent.setup == setup).expect("no such agent")
    }

    /// The target that finds its pane, which has no label.
    fn name(&self) -> &str {
        self.setup.split('-').next().unwrap()
    }

    /// A turn of the model that makes the agent ask for permission.
    pub fn asks_to_run(&self, when: &str) -> Value {
        let command = format!("touch {MADE}");
        let args = match self.setup {
            "aider" => return json!({"when": when, "text": format!("```bash\n{command}\n```\n")}),
            "codex" => {
                json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"})
            }
            "opencode" => json!({"command": command, "description": "Make a file"}),
            "qwen" => json!({"command": command, "is_background": false}),
            _ => json!({"command": command}),
        };
        json!({"when": when, "needs_tools": true, "calls": [{"name": self.shell_tool, "args": args}]})
    }
}

pub struct Interface {
    pub agent: Agent,
    model: Model,
    home: TempDir,
}

impl Interface {
    /// Starts the agent, and waits until it is idle.
    pub fn start(agent: Agent, mut turns: Vec<Value>) -> Self {
        turns.push(json!({"text": ANSWER}));
        let it = Self { agent, model: Model::start(turns.into()), home: TempDir::new().unwrap() };
        fs::create_dir(it.project()).unwrap();
        let mut env = it.model.configure(it.agent.setup, it.home.path());
        env.insert("OPENCODE_PERMISSION".into(), r#"{"bash": "ask"}"#.into());
        let mut words = it.agent.command.split(' ');
        let mut start = it.command("tmux");
        start.args(["-u", "-f", "/dev/null", "-S"]).arg(it.socket()).envs(env);
        start.args(["new-session", "-d", "-x", "100", "-y", "30", "-c"]).arg(it.project());
        assert!(
            start
                .arg("env")
                .arg(program(words.next().unwrap()))
                .args(words)
                .status()
                .unwrap()
                .success()
        );
        if !it.agent.trust.is_empty() {
            it.await_state("asking for permission");
            // A dialog may ignore keys at first, so that none approves it by accident.
            for key in it.agent.trust {
                thread::sleep(Duration::from_secs(1));
                it.keys(&[key]);
            }
        }
        it.await_state("idle");
        it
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
        let turns = requests.filter(|it| {
            self.agent.shell_tool.is_empty()
                || it.tools.iter().any(|tool| tool == self.agent.shell_tool)
        });
        turns.map(|request| request.last).filter(|said| !said.contains(ANSWER)).collect()
    }

    pub fn times_heard(&self, text: &str) -> usize {
        self.heard().iter().map(|said| said.matches(text).count()).sum()
    }

    fn socket(&self) -> PathBuf {
        self.home.path().join("socket")
    }

    fn tmux(&self) -> Command {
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
