//! The command line. Each option is declared once, for flags, the config file, help and completions.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args, Parser, Subcommand};
use serde::{Deserialize, Serialize};

use crate::tools::Toolset;

pub const AGENT: &str = "Agent";
const TMUX: &str = "Which tmux";
const LIMITS: &str = "Limits";
const SWITCH: &str = "false";

const EXAMPLES: &str = indoc::indoc! {r#"
    Gives any command-line agent hands in tmux.

      kimi-tmux "ask the agent in codex pane to review src/auth.ts"
      kimi-tmux --rounds 3 "send a message to gemini and wait for the result"
      git diff | kimi-tmux --agent claude "ask codex to review this"
      kimi-tmux --read-only what is failing in the build pane
      kimi-tmux demo"#
};
const MORE: &str = indoc::indoc! {"
    Exit: 0 answered, 1 agent or tmux failed, 2 wrong usage, 3 out of rounds, 128+N signal N.
    Defaults for the options go in ~/.config/kimi-tmux/config.toml."
};

#[derive(Debug, Parser)]
#[command(name = "kimi-tmux", version, about = EXAMPLES, long_about = None, after_help = MORE, max_term_width = 110)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub task: TaskArgs,
}

#[derive(Debug, Default, Parser)]
#[command(name = "kimi-tmux", version)]
pub struct TaskArgs {
    /// The task. With none, on a terminal, as with -i
    #[arg(value_name = "PROMPT")]
    pub words: Vec<String>,
    /// After the answer, take a follow-up
    #[arg(short, long)]
    pub interactive: bool,
    /// Go on with the last run from this folder
    #[arg(short = 'c', long = "continue", conflicts_with = "resume")]
    pub continue_last: bool,
    /// Go on with this run
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
    /// Print events as JSON lines on stdout
    #[arg(long)]
    pub json: bool,
    /// Show no progress
    #[arg(short, long, overrides_with = "verbose")]
    pub quiet: bool,
    /// Show each result in full
    #[arg(short, long)]
    pub verbose: bool,
    #[arg(skip)]
    pub ignore_stdin: bool,
    #[command(flatten)]
    pub choices: Choices,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check tmux and the agent, and say how to fix what is wrong
    Doctor(Choices),
    /// Watch a run on a private tmux, with no key or agent needed
    Demo(DemoArgs),
    /// List the known agents, and which are installed
    Agents,
    /// List earlier runs, or show one
    Runs { id: Option<String> },
    /// Call one tool, for agents that have a shell; alone, list them
    Tool(ToolArgs),
    /// Serve the tools over MCP on stdio
    #[cfg(feature = "mcp")]
    Mcp(super::mcp::McpArgs),
    /// Print completions for a shell, or the man page
    Completions { shell: Completions },
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Completions {
    Bash,
    Zsh,
    Fish,
    Man,
}

#[derive(Debug, Args)]
pub struct DemoArgs {
    /// Use this real agent in place of the script
    #[arg(short, long, value_name = "NAME")]
    pub agent: Option<String>,
    /// The real agent's model
    #[arg(short, long, value_name = "NAME", requires = "agent")]
    pub model: Option<String>,
    /// The tmux to run
    #[arg(long, value_name = "BIN")]
    pub tmux: Option<PathBuf>,
    // The demo's own processes: the scripted agent, and the run inside its tmux.
    #[arg(long, hide = true)]
    pub be_agent: bool,
    #[arg(long, hide = true)]
    pub inside: Option<PathBuf>,
}

#[derive(Debug, Default, Parser)]
#[command(name = "kimi-tmux tool")]
pub struct ToolArgs {
    /// The tool's name without tmux_, then its arguments by position or as flags
    #[arg(value_name = "NAME ARGS", trailing_var_arg = true)]
    pub words: Vec<String>,
    /// Print a text that teaches an agent to use this command
    #[arg(long)]
    pub instruction: bool,
    /// Print events as JSON lines on stdout
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub choices: Choices,
}

// What a flag, a saved run, the environment or the config file chooses.
#[derive(Debug, Clone, Default, Args, Serialize, Deserialize)]
#[command(mut_args = as_switch)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Choices {
    /// A known agent [default: kimi] [env: KIMI_TMUX_AGENT]
    #[arg(short, long, value_name = "NAME", help_heading = AGENT, conflicts_with = "agent_cmd")]
    pub agent: Option<String>,
    /// Any command: the prompt goes on stdin, or in {prompt} or {prompt_file}
    #[arg(long, value_name = "CMD", help_heading = AGENT)]
    pub agent_cmd: Option<String>,
    /// The agent's model
    #[arg(short, long, value_name = "NAME", help_heading = AGENT)]
    pub model: Option<String>,
    /// Replies whose tool calls are run [default: 5]
    #[arg(short, long, value_name = "N", help_heading = AGENT, value_parser = rounds)]
    pub rounds: Option<NonZeroU32>,
    /// For one reply of the agent [default: 600]
    #[arg(long, value_name = "SECS", help_heading = AGENT)]
    pub timeout: Option<Seconds>,
    /// Keep no record of the run
    #[arg(long, value_name = SWITCH, help_heading = AGENT)]
    pub no_save: Option<bool>,

    /// The server's socket [env: TMUX_BRIDGE_SOCKET]
    #[arg(short = 'S', long, value_name = "PATH", help_heading = TMUX, conflicts_with = "socket_name")]
    pub socket: Option<PathBuf>,
    /// The server's socket, by name
    #[arg(short = 'L', long, value_name = "NAME", help_heading = TMUX)]
    pub socket_name: Option<String>,
    /// The tmux to run
    #[arg(long, value_name = "BIN", help_heading = TMUX)]
    pub tmux: Option<PathBuf>,
    /// Where commands with no target run [default: agent]
    #[arg(long, value_name = "NAME", help_heading = TMUX)]
    pub session: Option<String>,

    /// Only look: the inspect tools alone
    #[arg(long, value_name = SWITCH, help_heading = LIMITS)]
    pub read_only: Option<bool>,
    /// See and write only this pane, and open none; repeatable
    #[arg(long, value_name = "TARGET", help_heading = LIMITS)]
    pub pane: Option<Vec<String>>,
    /// Ask before each call that changes anything
    #[arg(long, value_name = SWITCH, help_heading = LIMITS)]
    pub confirm: Option<bool>,
    /// Let the model approve another agent's permission dialog
    #[arg(long, value_name = SWITCH, help_heading = LIMITS)]
    pub approve: Option<bool>,
    /// Of inspect, execute, manage, teardown [default: inspect,execute]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = LIMITS, hide_possible_values = true)]
    pub toolsets: Option<Vec<Toolset>>,
    /// Tools to add
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = LIMITS)]
    pub tools: Option<Vec<String>>,
    /// Tools to remove
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = LIMITS)]
    pub exclude_tools: Option<Vec<String>>,
    /// Send secrets on screen to the model as they are
    #[arg(long, value_name = SWITCH, help_heading = LIMITS)]
    pub no_redact: Option<bool>,
    /// More secrets to mask, as regular expressions.
    #[arg(skip)]
    pub redact_patterns: Option<Vec<String>>,
}

/// A switch that the config file or a saved run has on can be turned off, as in `--read-only=false`.
fn as_switch(arg: Arg) -> Arg {
    if arg.get_value_names().is_none_or(|names| names != [SWITCH]) {
        return arg;
    }
    arg.num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .hide_possible_values(true)
}

fn rounds(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "give a whole number from 1")
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(f64);

impl Seconds {
    const WRONG: &str = "give a number of seconds, above 0 and up to 1000000";

    pub fn duration(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        if seconds > 0.0 && seconds <= 1e6 { Ok(Self(seconds)) } else { Err(Self::WRONG) }
    }
}

impl std::str::FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<f64>().map_err(|_| Self::WRONG)?.try_into()
    }
}
