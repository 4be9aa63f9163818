//! How tmux can fail.

use std::path::PathBuf;
use std::time::Duration;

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
    #[error(
        "a tmux server is running, but it hangs up on {client} ({}), as a newer one does. Put the \
         tmux that started it first in PATH, or name that with --tmux; `which -a tmux` lists them",
        binary.display()
    )]
    OlderThanServer { client: String, binary: PathBuf },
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
