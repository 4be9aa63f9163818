//! Labelling, changing and killing panes, windows and sessions.

use std::time::Duration;

use crate::executor::{Changed, Error, Executor, Result};
use crate::pane::scope::Scope;
use crate::pane::target::BadName;
use crate::tmux::{Change, Signal};

/// `deed` says what the change is, for the user to confirm and for the result.
pub async fn change(
    executor: &Executor,
    scope: &Scope,
    change: Change<'_>,
    deed: &str,
) -> Result<Changed> {
    executor.guard.change(scope, change, deed.into()).await
}

/// What to do if another pane has the label.
pub enum IfTaken {
    Refuse,
    Share,
}

pub async fn label(
    executor: &Executor,
    target: &str,
    label: &str,
    if_taken: IfTaken,
) -> Result<Changed> {
    executor.directory().find_wrapped(vec![target]).await?;
    let panes = executor.directory().panes().await?;
    let pane = executor.directory().resolve(&panes, target)?;
    match (panes.check_label(label, Some(pane)), if_taken) {
        (Err(BadName::Taken { .. }), IfTaken::Share) => {}
        (checked, _) => checked?,
    }
    executor
        .guard
        .change(&Scope::of_pane(pane), Change::Label(label), format!("set the label {label:?}"))
        .await
}

pub async fn kill_server(executor: &Executor) -> Result<Changed> {
    executor.guard.kill_server().await
}

/// Wakes whoever waits on the channel with `tmux wait-for`.
pub async fn signal(executor: &Executor, channel: &str) -> Result<Changed> {
    executor.guard.signal(channel).await
}

/// Waits for another client's `tmux wait-for -S`.
pub async fn await_signal(executor: &Executor, channel: &str, timeout: Duration) -> Result<()> {
    match executor.guard.wait_for_signal(channel, timeout).await? {
        Signal::Came => Ok(()),
        Signal::TimedOut => Err(Error::NoSignal { timeout }),
    }
}
