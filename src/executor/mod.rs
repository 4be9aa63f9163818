//! Does things to panes, within the user's limits and behind the read guard.

mod arrange;
mod deliver;
mod guard;
mod input;
mod judge;
mod line;
mod look;
mod memory;
mod message;
mod reply;
mod run;
mod shell;
mod target;
mod wait;
mod watch;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

pub use arrange::{Opening, valid_name};
pub use input::Strokes;
pub use judge::{CONFIRM_PROMPT, FOLLOW_UP_PROMPT};
pub use look::Look;
pub use memory::Memory;
pub use message::{RECEIPT, has_header};
pub use target::{Caller, Level, Panes, Scope};
pub use wait::Until;

use crate::redact::Redactor;
use crate::screen::Receivers;
use crate::sync::lock;
use crate::tmux::{self, Tmux};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Written for the model: what was tried, why it failed, what to call next.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Tmux(#[from] tmux::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns `Error::Failed` with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::executor::Error::Failed(format!($($message)*)))
    };
}
pub(crate) use fail;

/// What a call gives back.
#[derive(Debug, Default)]
pub struct Outcome {
    pub body: String,
    /// Lines after the body. The pane's state is the last.
    pub notes: Vec<String>,
    /// What `tmux-bridge` prints, where that is not the body.
    pub bare: Option<String>,
    /// The status of a command that was run.
    pub exit: Option<u8>,
}

impl Outcome {
    pub fn text(&self) -> String {
        let body = Some(&self.body).filter(|body| !body.is_empty());
        body.into_iter().chain(&self.notes).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

impl From<String> for Outcome {
    fn from(body: String) -> Self {
        Self { body, ..Self::default() }
    }
}

/// How the executor reaches the person, or the agent, that it works for.
pub trait User: Send + Sync {
    fn notice(&self, text: String);
    fn confirm(&self, request: String) -> BoxFuture<'_, Consent>;
    fn listening(&self) -> Listening;
    /// Takes the messages that were typed into our pane and fit the test.
    fn take_messages(&self, fits: &dyn Fn(&str) -> bool) -> Vec<String>;
}

#[derive(Debug, PartialEq)]
pub enum Consent {
    Yes,
    AlwaysForPane,
    No(String),
}

/// Who would take a reply that is typed into our pane, so that no shell runs it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Listening {
    Nobody,
    UntilTaskEnds,
    BetweenTasksToo,
    /// Whatever called us, if that is an agent.
    Caller,
}

/// What the user allows.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub read_only: bool,
    pub confirm: bool,
    pub approve: bool,
    /// Whether what others opened may be killed.
    pub teardown: bool,
    /// Where commands with no target run.
    pub session: String,
}

pub struct Setup {
    pub tmux: Tmux,
    pub policy: Policy,
    pub caller: Caller,
    pub home: PathBuf,
    pub user: Arc<dyn User>,
    pub receivers: Box<dyn Fn() -> Receivers + Send + Sync>,
    pub redactor: Option<Redactor>,
    pub memory: Memory,
}

pub struct Executor {
    setup: Setup,
    /// Made when first needed, since most runs meet no agent.
    receivers: std::sync::OnceLock<Receivers>,
    /// The keys of the only panes that may be seen.
    allowed: Option<Vec<String>>,
    /// The last listing: a guess at what a target means, which the next one checks.
    listed: Mutex<Option<Arc<Panes>>>,
    /// Looks that were taken together, for the reads that come next.
    ahead: Mutex<Vec<(String, Look)>>,
    /// Panes that were invited to type a reply into ours, and have not.
    due: Mutex<Vec<String>>,
    /// The keys of the panes for which the user has said "always".
    trusted: Mutex<Vec<String>>,
}

impl Executor {
    pub fn new(setup: Setup) -> Self {
        let (receivers, listed, ahead, due, trusted) = Default::default();
        Self { setup, receivers, allowed: None, listed, ahead, due, trusted }
    }

    /// Hides all other panes. Targets are resolved once, so no later label can widen them.
    pub async fn restrict(&mut self, targets: &[String]) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        let panes = self.panes().await?;
        let keys = targets.iter().map(|target| {
            match panes.all.iter().find(|pane| pane.key() == *target) {
                Some(pane) => Ok(pane.key()),
                None => Ok(self.resolve(&panes, target)?.key()),
            }
        });
        self.allowed = Some(keys.collect::<Result<_>>()?);
        *lock(&self.listed) = None;
        Ok(())
    }

    /// Targets for `restrict` that will never mean any other panes.
    pub fn allowed(&self) -> Option<Vec<String>> {
        self.allowed.clone()
    }

    /// Keeps read marks in a file of this private folder, one for each calling pane.
    pub async fn remember_in(&mut self, folder: &std::path::Path) -> Result<()> {
        let caller = self.guess().await?.own.as_ref().map_or("outside".into(), |own| own.key());
        match Memory::in_file(folder, &caller) {
            Ok(memory) => self.setup.memory = memory,
            Err(error) => fail!("read marks can't be kept in {}: {error}", folder.display()),
        }
        Ok(())
    }

    /// What was shown so far has now been seen by the model.
    pub fn next_turn(&self) {
        self.setup.memory.next_turn();
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.setup.redactor.as_ref().map_or(Cow::Borrowed(text), |redactor| redactor.mask(text))
    }

    pub fn user(&self) -> &dyn User {
        &*self.setup.user
    }

    /// Where we are, in a few lines.
    pub async fn describe(&self) -> Result<String> {
        let tmux = &self.setup.tmux;
        let path = which::which(&tmux.binary).unwrap_or_else(|_| tmux.binary.clone());
        let client =
            format!("{} ({})", tmux.version().await?.trim_start_matches("tmux "), path.display());
        let panes = self.panes().await?;
        let server = panes.all.first().map_or("none is running".into(), |pane| {
            format!("{} at {}, with {} panes", pane.version, pane.socket.display(), panes.all.len())
        });
        let own =
            panes.own.as_ref().map_or("none, we run outside its panes".into(), ToString::to_string);
        Ok(format!("tmux: {client}\nserver: {server}\nown pane: {own}"))
    }

    pub fn settings(&self) -> String {
        let Policy { read_only, confirm, approve, teardown, session } = &self.setup.policy;
        let (masked, restricted) = (self.setup.redactor.is_some(), self.allowed.is_some());
        indoc::formatdoc! {"
            session for commands with no target: {session}
            read-only: {read_only}
            the user confirms each change: {confirm}
            may approve another agent's dialog: {approve}
            may kill what others opened: {teardown}
            limited to some panes: {restricted}
            secrets are masked: {masked}"
        }
    }

    fn receivers(&self) -> &Receivers {
        self.receivers.get_or_init(&self.setup.receivers)
    }
}
