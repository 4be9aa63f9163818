//! The handle that sends input and makes changes. Only the guard has one.

use std::time::Duration;

use super::change::{Change, NewPane, set_label};
use super::client::{IfNoServer, Tmux};
use super::command::Command;
use super::error::Error;
use super::version::Version;
use crate::pane::key::Key;
use crate::pane::listing::Pane;
use crate::pane::scope::Scope;
use crate::pane::strokes::Manner;
use crate::text;

/// A new server loads the user's configuration first, and plugins can make that slow.
const START_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Writer(Tmux);

#[derive(Debug, PartialEq)]
#[must_use]
pub enum Written {
    Yes,
    /// The pane is no longer as it was listed, so nothing was sent.
    PaneChanged,
}

/// How a wait on a channel ended.
#[derive(Debug, PartialEq)]
pub enum Signal {
    Came,
    TimedOut,
}

impl Writer {
    pub fn new(tmux: Tmux) -> Self {
        Self(tmux)
    }

    /// Sends the text byte for byte.
    pub async fn send_text(
        &self,
        pane: &Pane,
        text: &str,
        manner: Manner,
    ) -> Result<Written, Error> {
        let buffer = format!("kimi-tmux-{}", text::nonce());
        let mut paste = Command::on("paste-buffer -d -r", &pane.id).flag("-b", &buffer);
        if manner == Manner::Pasted {
            paste = paste.arg("-p");
        }
        // From 3.7, tmux rewrites control bytes unless told not to.
        if Version::parse(&pane.version) >= Version(3, 7) {
            paste = paste.arg("-S");
        }
        let input = Input {
            prepare: Some(Command::new("set-buffer").flag("-b", &buffer).operands([text])),
            condition: is_unchanged(pane),
            send: paste,
            clean_up: Some(Command::new("delete-buffer").flag("-b", &buffer)),
        };
        self.send(pane, input).await
    }

    /// In a synchronized window, this leaves out keys that are not one character.
    pub async fn press(&self, pane: &Pane, keys: &[Key]) -> Result<Written, Error> {
        if pane.synchronized {
            // Keys would go to the whole window. A paste goes to one pane.
            let typed: String = keys.iter().filter_map(|key| key.character).collect();
            return self.send_text(pane, &typed, Manner::Typed).await;
        }
        let input = Input {
            prepare: None,
            condition: both(&is_unchanged(pane), "#{==:#{pane_synchronized},0}"),
            send: Command::on("send-keys", &pane.id).operands(keys.iter().map(|key| &key.name)),
            clean_up: None,
        };
        self.send(pane, input).await
    }

    pub async fn change(&self, scope: &Scope, change: &Change<'_>) -> Result<(), Error> {
        self.0.run(&[change.command(scope)]).await.map(drop)
    }

    /// Returns the new pane's id. This starts a server if there is none.
    pub async fn open(&self, new: &NewPane<'_>) -> Result<String, Error> {
        // The user's hooks may print too.
        let tag = text::nonce();
        let open = new.command().arg("-P").flag("-F", &format!("{tag}#{{pane_id}}"));
        let printed = self.0.script(&[open], IfNoServer::Start, START_TIMEOUT).await?.whole()?;
        let id = printed.lines().find_map(|line| line.strip_prefix(&tag));
        let id = id.ok_or_else(|| Error::Rejected("it named no new pane".into()))?;
        if let Some(label) = new.label {
            self.0.run(&[set_label(id, label)]).await?;
        }
        Ok(id.into())
    }

    pub async fn kill_server(&self) -> Result<(), Error> {
        self.0.run(&[Command::new("kill-server")]).await.map(drop)
    }

    pub async fn signal(&self, channel: &str) -> Result<(), Error> {
        self.0.run(&[Command::new("wait-for -S").operands([channel])]).await.map(drop)
    }

    /// This uses a signal up, so it is a change too.
    pub async fn wait_for_signal(&self, channel: &str, timeout: Duration) -> Result<Signal, Error> {
        let wait = [Command::new("wait-for").operands([channel])];
        match self.0.script(&wait, IfNoServer::Fail, timeout).await {
            Err(Error::Hung(_)) => Ok(Signal::TimedOut),
            printed => printed?.whole().map(|_| Signal::Came),
        }
    }

    /// Tests the pane in the same script as the write: a paste into a dead one crashes the server.
    async fn send(&self, pane: &Pane, input: Input) -> Result<Written, Error> {
        let receipt = format!("written-{}", text::nonce());
        // Copy mode would swallow the input.
        let leave_copy_mode = [Command::on("copy-mode -q", &pane.id)];
        let mut script = vec![Command::when(&pane.id, "#{pane_in_mode}", &leave_copy_mode, &[])];
        script.extend(input.prepare);
        let send = [input.send, Command::say(&receipt)];
        script.push(Command::when(&pane.id, &input.condition, &send, input.clean_up.as_slice()));
        let printed = self.0.run(&script).await?;
        Ok(if printed.contains(&receipt) { Written::Yes } else { Written::PaneChanged })
    }
}

/// The commands of one write.
struct Input {
    prepare: Option<Command>,
    /// A format that must be true of the pane.
    condition: String,
    send: Command,
    /// For when the condition is false.
    clean_up: Option<Command>,
}

/// A format that is true while the pane is alive, takes input, and runs what it ran.
fn is_unchanged(pane: &Pane) -> String {
    let Pane { id, pid, command, .. } = pane;
    let facts = "#{pane_id} #{pane_pid} #{pane_dead} #{pane_input_off}";
    let is_same_pane = format!("#{{==:{facts},{id} {pid} 0 0}}");
    // A name with other characters could be read as a format.
    if !command.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return is_same_pane;
    }
    both(&is_same_pane, &format!("#{{==:#{{pane_current_command}},{command}}}"))
}

fn both(this: &str, that: &str) -> String {
    format!("#{{&&:{this},{that}}}")
}
