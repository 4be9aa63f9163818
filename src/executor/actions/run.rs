//! Running a command in a pane's own shell.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use tempfile::TempDir;

use crate::executor::observer::follow;
use crate::executor::{Error, Executor, Remark, Report, Result};
use crate::pane::command::{self, Running};
use crate::pane::ending::Ending;
use crate::pane::refusal::Refusal;
use crate::pane::rules::Write;
use crate::pane::script::{FOLDER_PREFIX, ID_LENGTH, Script};
use crate::pane::strokes::Manner;
use crate::pane::trail::{Origin, Trail};
use crate::text;

pub async fn run(
    executor: &Executor,
    target: &str,
    command: &str,
    timeout: Duration,
) -> Result<Report> {
    let look = executor.observer.look(target).await?;
    // The folder is removed when this returns, by when the shell has opened its files.
    let folder = private_folder().map_err(Error::NoTemporaryFile)?;
    let writable = executor.guard.writable(look, Write::Command(command)).await?;
    let before = writable.look();
    let shell =
        before.shell().ok_or_else(|| executor.guard.refuse(before, Refusal::NotAtPrompt))?;

    let id: String = text::nonce().chars().take(ID_LENGTH).collect();
    let script = Script::new(command, &id, shell, &before.pane, folder.path());
    for file in &script.files {
        fs::write(&file.path, &file.text).map_err(Error::NoTemporaryFile)?;
    }

    let origin = Origin::of_write(before, Some(&script.echo));
    executor.ledger.start_waits_at(&before.pane, origin.clone());
    // With its Enter in the same write, no key of the user's can come between.
    writable.send_text(&format!("{}\r", script.line), Manner::Typed).await?;
    let before = writable.release();
    let running = Running::new(id, &before);
    executor.ledger.command_started(&before.pane, running.clone());

    let mut trail = Trail::new(before, origin);
    let longest = timeout.max(command::SHORTEST_WAIT);
    let ending = follow(&executor.observer, "a command", &mut trail, longest, |trail, moment| {
        running.ending(trail, moment, timeout)
    })
    .await?;
    let report = executor.conclude(&trail, Ending::Command(ending), Some(&running));
    Ok(report.after(script.in_subshell.then_some(Remark::RanInSubshell)))
}

fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix(FOLDER_PREFIX)
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
}
