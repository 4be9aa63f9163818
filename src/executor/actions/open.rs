//! Opening a pane, a window or a session, with a shell that is ready for input.

use std::path::Path;

use crate::executor::observer::follow;
use crate::executor::{Error, Executor, Report, Result};
use crate::pane::ending::Ending;
use crate::pane::line;
use crate::pane::listing::Pane;
use crate::pane::look::Look;
use crate::pane::mark::Mark;
use crate::pane::origin::Origin;
use crate::pane::refusal::Refusal;
use crate::pane::scope::Level;
use crate::pane::target::Panes;
use crate::pane::trail::Trail;
use crate::pane::wait::{SHELL_START, shell_start};
use crate::tmux::{Direction, NewPane, Spot};

#[derive(Debug, Default)]
pub struct Opening {
    pub level: Level,
    /// The pane to split, or the session for a window.
    pub target: Option<String>,
    /// Its name and label.
    pub name: Option<String>,
    pub folder: Option<String>,
    pub direction: Direction,
    pub size: Option<String>,
}

pub struct Opened {
    pub pane: Pane,
    /// Its first screen, which counts as a read.
    pub report: Report,
    /// Fails if its shell has not come to its prompt.
    pub takes_a_command: Result<()>,
}

pub async fn open(executor: &Executor, opening: &Opening) -> Result<Opened> {
    let panes = executor.directory().whole_server().await?;
    let nearby =
        panes.own.as_ref().or(panes.in_focus()).or_else(|| in_our_session(executor, &panes).next());
    let beside = opening.target.as_deref().or(nearby.map(|pane| &*pane.id));
    let look = open_beside(executor, &panes, opening, beside).await?;
    let report = executor.show(&look, Report::with_text(look.text().into()));
    let is_ready = line::is_first_prompt(&look);
    let takes_a_command =
        if is_ready { Ok(()) } else { Err(Error::refused(&look, Refusal::StillStarting)) };
    Ok(Opened { pane: look.pane, report, takes_a_command })
}

/// The target, or else the first pane of the session for commands, which is opened if need be.
pub async fn target_or_our_pane(executor: &Executor, target: Option<String>) -> Result<String> {
    if let Some(target) = target {
        return Ok(target);
    }
    let panes = executor.directory().panes().await?;
    if let Some(pane) =
        in_our_session(executor, &panes).find(|pane| !panes.is_own(pane) && !pane.dead)
    {
        return Ok(pane.id.clone());
    }
    let panes = executor.directory().whole_server().await?;
    let beside = in_our_session(executor, &panes).next().map(|pane| &*pane.id);
    let window = Opening { level: Level::Window, ..Opening::default() };
    Ok(open_beside(executor, &panes, &window, beside).await?.pane.id)
}

fn in_our_session<'a>(executor: &'a Executor, panes: &'a Panes) -> impl Iterator<Item = &'a Pane> {
    panes.visible.iter().filter(|pane| pane.is_in_session(&executor.policy().session))
}

/// With nothing to open it beside, this opens the session for commands.
async fn open_beside(
    executor: &Executor,
    panes: &Panes,
    opening: &Opening,
    beside: Option<&str>,
) -> Result<Look> {
    let name = opening.name.as_deref();
    if let Some(name) = name {
        panes.check_label(name, None)?;
    }
    let folder =
        opening.folder.as_deref().map(|folder| whole_path(folder, &executor.home)).transpose()?;
    let directory = executor.directory();
    let spot = match (opening.level, beside) {
        (Level::Session, _) => Spot::Session { name, window_name: None },
        (_, None) => Spot::Session { name: Some(&executor.policy().session), window_name: name },
        (Level::Window, Some(target)) => {
            Spot::Window { session: directory.scope(target, Level::Session).await?, name }
        }
        (Level::Pane, Some(target)) => Spot::Split {
            pane: Box::new(directory.pane(target).await?),
            direction: opening.direction,
            size: opening.size.as_deref(),
        },
    };
    let new = NewPane { spot, folder, label: name };
    let look = executor.guard.open(&new).await?;
    if let Spot::Session { .. } = new.spot {
        let attach = attach_command(executor, &look.pane);
        executor.user.notice(format!("Opened a tmux session. To watch it: {attach}"));
    }
    await_shell(executor, look).await
}

/// Fails for a folder that can't be entered, where tmux would quietly start somewhere else.
fn whole_path(written: &str, home: &Path) -> Result<String> {
    let path = Path::new(written);
    let path = path.strip_prefix("~").map_or(path.to_owned(), |rest| home.join(rest));
    match std::path::absolute(&path) {
        // Only a folder that can be entered has a `.` that can be reached.
        Ok(path) if path.join(".").is_dir() => Ok(path.to_string_lossy().into_owned()),
        _ => Err(Error::NoSuchFolder(written.into())),
    }
}

fn attach_command(executor: &Executor, pane: &Pane) -> String {
    let mut words = vec!["tmux".to_owned()];
    if executor.directory().reader.has_named_socket() {
        words.extend(["-S".into(), pane.socket.to_string_lossy().into_owned()]);
    }
    // The `=` stops tmux from matching by prefix.
    words.extend(["attach".into(), "-t".into(), format!("={}", pane.place.session)]);
    shell_words::join(words)
}

async fn await_shell(executor: &Executor, look: Look) -> Result<Look> {
    let origin = Origin::at(Mark::above_screen(&look));
    let mut trail = Trail::new(look, origin);
    match follow(&executor.observer, "a new shell", &mut trail, SHELL_START, shell_start).await? {
        Ending::Gone(_) => Err(Error::ShellEnded(Box::new(trail.look))),
        _ => Ok(trail.look),
    }
}
