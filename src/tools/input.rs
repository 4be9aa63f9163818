//! Tools that send input to a pane. Each needs a read first.

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Batching, Step, Tool, Toolset, number, seconds};
use crate::executor::{Error, Executor, Result, Strokes};
use crate::tmux::Key;

/// Runs a command at a shell prompt; returns its output and exit status.
///
/// It runs in the pane's own bash, zsh, dash or fish, so `cd` and variables last. Pagers are off.
/// It returns early when the command asks something, and on timeout leaves it running. It refuses a
/// half-typed line. A command with `exit`, `exec` or `set -e` runs in a subshell.
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// The pane. With none, the session named by `--session`, which is opened if needed.
    target: Option<String>,
    /// In the language of that shell. It may have several lines.
    command: String,
    /// Seconds.
    #[serde(default = "number::<120>")]
    timeout: f64,
}

impl Tool for Run {
    const NAME: &str = "tmux_run";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let timeout = seconds(self.timeout)?;
        executor.run(&executor.target_or_session(self.target).await?, &self.command, timeout).await
    }
}

/// For a REPL, ssh, an editor or a question: types text, then keys, then Enter; returns the new output.
///
/// It returns when the shell's prompt or the program's previous one is back, when the screen has
/// been quiet, or on timeout, and says which.
#[derive(Deserialize, JsonSchema)]
pub struct Send {
    /// The pane. With none, the session named by `--session`, which is opened if needed.
    target: Option<String>,
    /// Typed as it is.
    text: Option<String>,
    /// Key names, pressed after the text.
    #[serde(default)]
    keys: Vec<String>,
    /// End with Enter, unless the keys do.
    #[serde(default = "yes")]
    enter: bool,
    /// Send the text as one paste, as a block of code needs.
    #[serde(default)]
    paste: bool,
    /// Seconds of quiet that end the wait.
    #[serde(default = "number::<2>")]
    idle: f64,
    /// Seconds.
    #[serde(default = "number::<30>")]
    timeout: f64,
}

fn yes() -> bool {
    true
}

impl Tool for Send {
    const NAME: &str = "tmux_send";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let (mut keys, idle, timeout) =
            (keys(&self.keys)?, seconds(self.idle)?, seconds(self.timeout)?);
        if self.enter && !keys.last().is_some_and(Key::submits) {
            keys.push(Key::enter());
        }
        let strokes = Strokes { text: self.text.unwrap_or_default(), paste: self.paste, keys };
        executor
            .send(&executor.target_or_session(self.target).await?, &strokes, idle, timeout)
            .await
    }
}

/// Submits a message to another agent, and checks that it arrived. With wait=true, returns its reply.
///
/// The text goes behind a header that names the sender. It waits for a busy receiver, and refuses
/// a shell, a pane that is asking something, and one that holds a draft.
#[derive(Deserialize, JsonSchema)]
pub struct Message {
    /// The agent's pane.
    target: String,
    /// The message.
    text: String,
    /// Wait until it has answered, asks something or exits.
    #[serde(default)]
    wait: bool,
    /// Seconds to wait for a busy receiver, and again for the reply.
    #[serde(default = "number::<600>")]
    timeout: f64,
}

impl Tool for Message {
    const NAME: &str = "tmux_message";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let sent =
            executor.message(&self.target, &self.text, self.wait, seconds(self.timeout)?).await?;
        Ok(if self.wait { Step::Waiting(sent.reply) } else { Step::Done(sent.outcome) })
    }

    fn batching(&self) -> Batching {
        Batching::Message { target: self.target.clone() }
    }
}

/// Types the exact text, with no Enter.
///
/// Text with a new line or a tab goes as a paste, if the program takes pastes.
#[derive(Deserialize, JsonSchema)]
pub struct Type {
    /// The pane.
    target: String,
    /// At most 1 MiB.
    text: String,
}

impl Tool for Type {
    const NAME: &str = "tmux_type";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let paste = self.text.contains(['\n', '\r', '\t']);
        executor.type_in(&self.target, &Strokes { text: self.text, paste, keys: Vec::new() }).await
    }
}

/// Presses keys, such as ["Enter"], ["Escape"], ["Up"] or ["C-c"].
///
/// If one name is unknown, no key is sent.
#[derive(Deserialize, JsonSchema)]
pub struct Keys {
    /// The pane.
    target: String,
    /// Key names or single characters.
    keys: Vec<String>,
}

impl Tool for Keys {
    const NAME: &str = "tmux_keys";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        executor
            .type_in(&self.target, &Strokes { keys: keys(&self.keys)?, ..Strokes::default() })
            .await
    }
}

fn keys(names: &[String]) -> Result<Vec<Key>> {
    if names.len() > crate::limits::KEYS {
        return Err(Error::Failed(format!(
            "No key was sent: one call presses at most {}.",
            crate::limits::KEYS
        )));
    }
    names.iter().map(|name| Key::parse(name).map_err(Error::Failed)).collect()
}
