//! `tmux_run`: runs a command in a pane's own shell, and returns its output and exit status.
//!
//! 1. With no target, `our_shell` finds or opens a pane. `environment` makes its shell the caller's.
//! 2. The guard allows the write, at a prompt whose line is empty.
//! 3. `script` wraps the command so that a start marker is printed before it, and an end marker with
//!    the exit status after it. `exits` says whether it needs a subshell.
//! 4. `transport` gets that script to the shell.
//! 5. `pane/command.rs` finds the markers on the screen, and so the exit status. `outcome` decides
//!    when to return.
//! 6. `pipe` has taken the pane's bytes meanwhile, and `lines` turns them into the output. Where that
//!    can't be had, `output` reads it off the screen.
//!
//! If the task is stopped meanwhile, `interrupt` ends the command.

mod environment;
mod exits;
mod interrupt;
mod lines;
pub mod our_shell;
mod outcome;
mod output;
mod pipe;
mod script;
mod transport;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{number, seconds};
use super::wait::Outcome;
use super::{Error, Executor, Result, Step, Tool, ToolResult, Toolset, fail};
use crate::common::text;
use crate::guard::{Refusal, Write};
use crate::pane::{
    ID_LENGTH, Mark, NewOutput, OutputStart, RunningCommand, Shell, Snapshot, follow, is_pane_id,
};
use crate::sys::{self, cancel};
use crate::tmux::Piece;
use exits::may_exit;
use outcome::{PROMPT_DELAY, is_between_prompts, next_prompt};

pub use environment::{CallerEnvironment, bash};
pub use interrupt::interrupt_commands;

use crate::sys::Scratch;
pub use outcome::CommandOutcome;
use pipe::Pipe;
pub use transport::Files;
use transport::Listened;
#[cfg(test)]
pub use transport::Listener;

/// While a pipe takes the output, the screen is needed only for the end marker.
const ROWS_BESIDE_A_PIPE: usize = 200;

/// Runs a command at a shell prompt; returns its output and exit status.
///
/// It runs in the pane's own shell, also over ssh, so `cd` and variables last. Pagers are off.
/// It returns early when the command asks something, and on timeout leaves it running. It refuses a
/// half-typed line. A command with `exit`, `exec` or `set -e` runs in a subshell.
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// The pane. With none, a shell of ours with the caller's folder and variables; another if that one is busy.
    target: Option<String>,
    /// In the language of that shell, which with no target is bash. It may have several lines.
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
        match self.target {
            None if is_pane_id(&self.command) => {
                fail!("Nothing was run: {} is a pane. Give a command too.", self.command)
            }
            None => our_shell::run_anywhere(executor, &self.command, timeout).await,
            Some(target) if our_shell::means_used_last(executor, &target).await? => {
                let pane = our_shell::last_or_new(executor).await?;
                let result = run(executor, &pane.id, &self.command, timeout).await?;
                Ok(result.with_notes([our_shell::typed_in(&pane)]))
            }
            Some(target) => run(executor, &target, &self.command, timeout).await,
        }
    }
}

pub async fn run(
    executor: &Executor,
    target: &str,
    command: &str,
    timeout: Duration,
) -> Result<ToolResult> {
    let mut started = start(executor, target, command).await?;
    let mut new_output = started.new_output();
    if started.pipe.is_some() {
        new_output.deepest = ROWS_BESIDE_A_PIPE;
    }
    let longest = timeout.max(outcome::SHORTEST_WAIT);
    let outcome =
        follow(&executor.observer, "a command", &mut new_output, longest, |new_output, moment| {
            executor.preview(moment, || started.running.on_screen(&new_output.snapshot));
            let outcome = started.running.outcome(new_output, moment, timeout);
            // The pipe is newer than this snapshot, so what it tells holds only for the next.
            if !started.running.has_reached_pane(new_output)
                && started.pipe.as_ref().is_some_and(|pipe| pipe.shows_start(&started.id))
            {
                started.running.note_start();
            }
            outcome.or_else(|| executor.gives_way(moment).then_some(CommandOutcome::UserTyped))
        })
        .await?;
    let snapshot = &new_output.snapshot;
    let result = match (outcome, started.pipe.take()) {
        (CommandOutcome::NotStarted, _) => {
            executor.ledger.end_pending(&snapshot.pane);
            return Err(executor.guard.refuse(snapshot, Refusal::NotStarted).into());
        }
        (CommandOutcome::Gone(_), _) | (_, None) => {
            executor.conclude(&new_output, &Outcome::Command(outcome), Some(&started.running))
        }
        (_, Some(pipe)) => {
            let output = output::of(executor, &started, pipe, &new_output, outcome).await?;
            executor.conclude_command(snapshot, outcome, output)
        }
    };
    let note =
        "[it could have ended the shell, so it ran in a subshell: cd and variables did not last]";
    Ok(result.with_notes(may_exit(command, started.shell).then(|| note.into())))
}

/// A command whose start line has been submitted.
struct Started {
    id: String,
    shell: Shell,
    running: RunningCommand,
    /// The pane just before the start line, and where its output starts.
    before: Snapshot,
    output_start: OutputStart,
    pipe: Option<Pipe>,
    /// The script's folder is removed when the run returns, by when the shell has opened its files.
    _folder: Scratch,
}

impl Started {
    fn new_output(&self) -> NewOutput {
        NewOutput::new(self.before.clone(), self.output_start.clone())
    }
}

async fn start(executor: &Executor, target: &str, command: &str) -> Result<Started> {
    let snapshot = await_prompt(executor, executor.observer.snapshot(target).await?).await?;
    let mut writable = executor.guard.writable(snapshot, Write::Command(command)).await?;
    let before = writable.snapshot().clone();
    let shell =
        before.shell().ok_or_else(|| executor.guard.refuse(&before, Refusal::NotAtPrompt))?;

    let id: String = text::nonce().chars().take(ID_LENGTH).collect();
    let folder = transport::private_folder(&id)?;
    let reads_our_files = match shell {
        Shell::Remote => false,
        // fish can't run the listener's loop, so files are the only way to it.
        Shell::Fish => true,
        _ => sys::shares_folder(before.front.group, folder.path()),
    };
    // A shell that was started inside ours, such as nix-shell, has an environment of its own.
    let is_ours =
        executor.directory().owner().holds(&before.pane) && before.front.group == before.pane.pid;
    let update = (is_ours && matches!(shell, Shell::Bash | Shell::Dash))
        .then(|| folder.path().join("update"));
    update.iter().try_for_each(|file| executor.environment.write_update(file))?;
    // A second pipe would end the user's own.
    let pipe = (!before.pane.piped).then(|| Pipe::new(folder.path()).ok()).flatten();
    let piping: Vec<_> = pipe.iter().map(|pipe| Piece::Pipe(&pipe.command)).collect();
    let output_start = OutputStart::of_write(&before, Some(&script::echo(command, &id)));
    let running = RunningCommand::new(id.clone(), &before);
    // No signal may come between starting the command and noting that it must be interrupted.
    cancel::hold(async {
        if reads_our_files {
            let files =
                Files::new(command, &id, shell, &before.pane, folder.path(), update.as_deref());
            transport::by_files(&mut writable, files, &piping).await?;
        } else if transport::by_listener(&mut writable, command, &id, &piping).await?
            == Listened::No
        {
            return Err(executor.guard.refuse(writable.snapshot(), Refusal::NotStarted).into());
        }
        executor.ledger.start_waits_at(&before.pane, output_start.clone());
        executor.ledger.command_started(&before.pane, running.clone());
        executor.ledger.await_command(&before.pane);
        Ok::<_, Error>(())
    })
    .await?;
    Ok(Started { id, shell, running, before, output_start, pipe, _folder: folder })
}

/// Waits for a shell that is still working its prompt out.
async fn await_prompt(executor: &Executor, snapshot: Snapshot) -> Result<Snapshot> {
    if !is_between_prompts(&snapshot) {
        return Ok(snapshot);
    }
    let start = OutputStart::at(Mark::at(&snapshot));
    let mut new_output = NewOutput::new(snapshot, start);
    follow(&executor.observer, "a prompt", &mut new_output, PROMPT_DELAY, next_prompt).await?;
    Ok(new_output.snapshot)
}
