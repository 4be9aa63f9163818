//! The one place that starts tmux.
//!
//! Each operation is a script for one `tmux source-file -`. Arguments on the command line lose a
//! trailing `;` and stop at 16 KB, and control-mode clients can crash the server.

mod command;
mod keys;
mod pane;

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

pub use command::{Command, literal};
pub use keys::Key;
pub use pane::{Capture, Pane, Place, Survey};

use crate::limits::MIB;
use crate::{process, text};

const TIMEOUT: Duration = Duration::from_secs(10);
const OUTPUT_BYTES: usize = 96 * MIB;
const OLDEST: Version = Version(3, 2);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no tmux server is running")]
    NoServer,
    #[error("tmux refused: {0}")]
    Rejected(String),
    #[error("could not start {binary}: {why}. Install tmux 3.2 or newer, or name it with --tmux")]
    Missing { binary: String, why: String },
    #[error("{0} is too old. Install tmux 3.2 or newer, or name one with --tmux")]
    TooOld(String),
    #[error("there is no tmux socket at {}. Check -S, -L and TMUX_BRIDGE_SOCKET, or start that server", .0.display())]
    NoSocket(PathBuf),
    #[error("tmux did not answer within {} s. Check whether its server is stopped or held up by a hook", .0.as_secs())]
    Hung(Duration),
    #[error("tmux could not be used: {0}. Run `kimi-tmux doctor`")]
    Broken(String),
}

impl Error {
    /// Whether no other call could do better.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Self::NoServer | Self::Rejected(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    /// Reads `3.3a`, `next-3.6` and the like. A build with no number is taken to be recent.
    fn parse(text: &str) -> Self {
        let mut numbers =
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
        match (numbers.next(), numbers.next()) {
            (Some(major), Some(minor)) if !text.contains("openbsd") => Self(major, minor),
            _ => OLDEST,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Tmux {
    pub binary: PathBuf,
    /// The socket that the user named. Without one, tmux picks its own.
    pub socket: Option<PathBuf>,
}

/// What each command of a script printed; `None` for one that failed.
struct Printed {
    outputs: Vec<Option<String>>,
    errors: String,
}

impl Tmux {
    /// Finds what can be wrong without starting a process.
    pub fn check(&self) -> Result<(), Error> {
        which::which(&self.binary).map_err(|error| self.missing(&error))?;
        match &self.socket {
            Some(socket) if !socket.exists() => Err(Error::NoSocket(socket.clone())),
            _ => Ok(()),
        }
    }

    /// What `tmux -V` says, if that is new enough.
    pub async fn version(&self) -> Result<String, Error> {
        let version = self.start(&["-V"], "", TIMEOUT).await?.stdout.trim().to_owned();
        if Version::parse(&version) < OLDEST { Err(Error::TooOld(version)) } else { Ok(version) }
    }

    /// Runs the commands, and returns what they printed.
    pub async fn run(&self, commands: &[Command]) -> Result<String, Error> {
        self.run_within(commands, TIMEOUT).await
    }

    pub async fn run_within(
        &self,
        commands: &[Command],
        timeout: Duration,
    ) -> Result<String, Error> {
        self.script(&[], commands, timeout).await?.whole()
    }

    /// As `run`, on a server that is started if there is none.
    pub async fn run_starting(&self, commands: &[Command]) -> Result<String, Error> {
        // The user's configuration loads first, and plugins can make that slow.
        self.script(&["start-server", ";"], commands, 3 * TIMEOUT).await?.whole()
    }

    /// As `run_starting`, with none of the user's configuration.
    pub async fn start_private(&self, commands: &[Command]) -> Result<String, Error> {
        self.script(&["-f", "/dev/null", "start-server", ";"], commands, TIMEOUT).await?.whole()
    }

    /// Shows the server on our terminal until its client detaches.
    pub async fn attach(&self) -> Result<(), Error> {
        let mut client = self.client();
        let mut client = client
            .arg("attach")
            .env_remove("TMUX")
            .spawn()
            .map_err(|error| self.missing(&error))?;
        client.wait().await.map(drop).map_err(|error| Error::Broken(error.to_string()))
    }

    async fn script(
        &self,
        first: &[&str],
        commands: &[Command],
        timeout: Duration,
    ) -> Result<Printed, Error> {
        // Pane text can't forge a frame that it has never seen.
        let nonce = text::nonce() + &text::nonce();
        let mut script = String::new();
        for (number, command) in commands.iter().enumerate() {
            // An error ends its own line only, and so takes its number away.
            let _ = writeln!(script, "{command} ; {}", Command::say(&format!("{nonce}{number}")));
        }
        let _ = writeln!(script, "{}", Command::say(&format!("{nonce}end")));
        let output = self.start(&[first, &["source-file", "-"]].concat(), &script, timeout).await?;
        let errors = text::one_line(&output.stderr, 400);
        let (mut outputs, mut pieces) = (vec![None; commands.len()], output.stdout.split(&nonce));
        let mut printed = pieces.next().unwrap_or_default();
        for (number, rest) in pieces.filter_map(|piece| piece.split_once('\n')) {
            match number.parse().ok().and_then(|number: usize| outputs.get_mut(number)) {
                Some(output) => *output = Some(std::mem::replace(&mut printed, rest).to_owned()),
                None => return Ok(Printed { outputs, errors }),
            }
        }
        let gone = [
            "no server running",
            "server exited",
            "lost server",
            "(No such file",
            "(Connection refused",
        ];
        if errors.is_empty() || gone.iter().any(|sign| errors.contains(sign)) {
            return Err(Error::NoServer);
        }
        self.version().await?;
        Err(Error::Broken(errors))
    }

    fn client(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.binary);
        // Without -u, a locale such as C turns all that is not ASCII into `_`.
        command.arg("-u");
        if let Some(socket) = &self.socket {
            command.arg("-S").arg(socket);
        }
        command
    }

    async fn start(
        &self,
        args: &[&str],
        input: &str,
        timeout: Duration,
    ) -> Result<process::Output, Error> {
        process::run(self.client().args(args), input.as_bytes(), timeout, OUTPUT_BYTES)
            .await
            .map_err(|error| match error {
                process::Error::Start(error) => self.missing(&error),
                process::Error::Timeout(timeout) => Error::Hung(timeout),
                process::Error::TooMuch(_) => {
                    Error::Rejected(format!("{error}. Ask for fewer panes or lines"))
                }
                other => Error::Broken(other.to_string()),
            })
    }

    fn missing(&self, why: &dyn std::error::Error) -> Error {
        Error::Missing { binary: self.binary.display().to_string(), why: why.to_string() }
    }
}

impl Printed {
    fn whole(self) -> Result<String, Error> {
        self.outputs.into_iter().collect::<Option<String>>().ok_or(Error::Rejected(self.errors))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert_eq!(Version::parse("tmux 3.3a"), Version(3, 3));
        assert!(
            Version::parse("tmux 3.1c") < OLDEST && Version::parse("next-3.10") > Version(3, 7)
        );
        assert_eq!(Version::parse("tmux master"), OLDEST);
    }
}
