//! Opening, labelling, changing and killing panes, windows and sessions.

use std::path::Path;
use std::time::Duration;

use super::look::ANCHOR_ROWS;
use super::memory::Origin;
use super::target::is_pane_id;
use super::watch::{Mark, Tick, Watch};
use super::{Executor, Level, Look, Outcome, Panes, Result, Scope, Strokes, fail};
use crate::tmux::{self, Command, Key, Pane, literal};

const SHELL_START: Duration = Duration::from_secs(10);
/// A session with no client has no size of its own, and tmux's 80 by 24 wraps most output.
const DETACHED_SIZE: [&str; 2] = ["160", "48"];

#[derive(Debug, Default)]
pub struct Opening {
    pub level: Level,
    /// The pane to split, or the session for a window.
    pub target: Option<String>,
    pub name: Option<String>,
    pub cwd: Option<String>,
    /// Flags of `split-window`.
    pub direction: &'static str,
    pub size: Option<String>,
    pub command: Option<String>,
}

impl Executor {
    /// Asks tmux something.
    pub async fn query(&self, commands: &[Command]) -> Result<String> {
        Ok(self.setup.tmux.run(commands).await?.trim_end().to_owned())
    }

    /// Changes something, with the user's consent where that is wanted.
    pub async fn change(
        &self,
        scope: &Scope,
        action: &str,
        commands: &[Command],
    ) -> Result<Outcome> {
        self.consent(scope, action, false).await?;
        self.query(commands).await?;
        Ok(format!("Done in {}: {action}.", scope.name).into())
    }

    /// As `change`, for what ends programs or loses text.
    pub async fn destroy(&self, scope: &Scope, action: &str, command: Command) -> Result<Outcome> {
        let panes = self.guess().await?;
        if let Some(own) = scope.panes.iter().find(|pane| panes.is_own(pane)) {
            fail!("Nothing was done: that would hit {own}, the pane that you run in.");
        }
        let opened = |pane: &&Pane| self.setup.memory.of(pane, |known| known.opened);
        if let Some(theirs) =
            scope.panes.iter().find(|pane| !self.setup.policy.teardown && !opened(pane))
        {
            fail!(
                "Nothing was done: you did not open {theirs}. The user can allow this with --toolsets inspect,execute,teardown."
            );
        }
        match self.change(scope, action, &[command]).await {
            // The server leaves with its last pane, maybe before it has answered.
            Err(super::Error::Tmux(tmux::Error::NoServer)) => {
                Ok("Done. The tmux server has ended.".to_owned().into())
            }
            other => other,
        }
    }

    pub async fn kill(&self, target: &str, level: Level) -> Result<Outcome> {
        let scope = self.scope(target, level).await?;
        let kill = match level {
            Level::Pane => "kill-pane",
            Level::Window => "kill-window",
            Level::Session => "kill-session",
        };
        self.destroy(&scope, "kill it", Command::on(kill, &scope.id)).await
    }

    pub async fn label(&self, target: &str, label: &str) -> Result<Outcome> {
        let panes = self.panes().await?;
        let pane = self.resolve(&panes, target)?;
        free_label(&panes, label, &pane.id)?;
        self.change(
            &pane.into(),
            &format!("set the label {label:?}"),
            &[set_label(&pane.id, label)],
        )
        .await
    }

    /// Waits for another client's `wait-for -S`; false if none came in time.
    pub async fn wait_for_signal(
        &self,
        scope: &Scope,
        channel: &str,
        timeout: Duration,
    ) -> Result<bool> {
        self.consent(scope, &format!("wait on the channel {channel:?}"), false).await?;
        match self
            .setup
            .tmux
            .run_within(&[Command::new("wait-for").operands([channel])], timeout)
            .await
        {
            Err(tmux::Error::Hung(_)) => Ok(false),
            other => Ok(other.map(|_| true)?),
        }
    }

    /// The target, or else the first pane of the session for commands, which is opened if need be.
    pub async fn target_or_session(&self, target: Option<String>) -> Result<String> {
        if let Some(target) = target {
            return Ok(target);
        }
        let panes = self.panes().await?;
        if let Some(pane) = self.our_session(&panes).find(|pane| !panes.is_own(pane) && !pane.dead)
        {
            return Ok(pane.id.clone());
        }
        let beside = self.our_session(&panes).next().map(|pane| &*pane.id);
        Ok(self
            .open_pane(&Opening { level: Level::Window, ..Opening::default() }, beside)
            .await?
            .pane
            .id)
    }

    fn our_session<'a>(&self, panes: &'a Panes) -> impl Iterator<Item = &'a Pane> {
        panes
            .all
            .iter()
            .filter(|pane| pane.places().any(|place| place.session == self.setup.policy.session))
    }

    pub async fn open(&self, opening: &Opening) -> Result<Outcome> {
        let panes = self.panes().await?;
        let nearby =
            panes.own.as_ref().or(panes.in_focus()).or_else(|| self.our_session(&panes).next());
        let look = self
            .open_pane(opening, opening.target.as_deref().or(nearby.map(|pane| &*pane.id)))
            .await?;
        let opened = format!("[opened {} at {}]", look.pane, look.pane.address());
        let mut outcome = self.show(&look, self.mask(&look.text).into_owned().into());
        // Typed into the shell, so that the pane and its output outlast the command.
        if let Some(command) = &opening.command {
            let strokes = Strokes { text: command.clone(), paste: true, keys: vec![Key::enter()] };
            let sent = self
                .send(&look.pane.id, &strokes, Duration::from_secs(1), Duration::from_secs(5))
                .await;
            outcome = match sent {
                Err(super::Error::Failed(why)) => {
                    fail!("{opened} The command was not started. {why}")
                }
                other => other?,
            };
        }
        outcome.notes.insert(0, opened);
        Ok(outcome)
    }

    /// With nothing to open it beside, this opens the session for commands.
    async fn open_pane(&self, opening: &Opening, beside: Option<&str>) -> Result<Look> {
        let server = self.server_scope().await?;
        let panes = self.guess().await?;
        let name = opening.name.as_deref();
        name.map_or(Ok(()), |name| free_label(&panes, name, ""))?;
        let folder = opening.cwd.as_deref().map(|cwd| self.folder(cwd)).transpose()?;
        let ours = &self.setup.policy.session;
        let new_session = |name: Option<&str>| {
            let command = Command::new("new-session -d")
                .flag("-x", DETACHED_SIZE[0])
                .flag("-y", DETACHED_SIZE[1]);
            command.flag_if("-s", name.map(literal).as_deref())
        };
        let (scope, what, command) = match (opening.level, beside) {
            (Level::Session, _) => (server, "session", new_session(name)),
            (_, None) => (
                server,
                "session",
                new_session(Some(ours)).flag_if("-n", name.map(literal).as_deref()),
            ),
            (Level::Window, Some(target)) => {
                let session = self.scope(target, Level::Session).await?;
                let command = Command::on("new-window -d", &format!("{}:", session.id));
                (session, "window", command.flag_if("-n", name.map(literal).as_deref()))
            }
            (Level::Pane, Some(target)) => {
                let pane = self.scope(target, Level::Pane).await?;
                let command = Command::on("split-window -d", &pane.id).arg(opening.direction);
                let zoomed = pane.panes.iter().any(|pane| pane.zoomed);
                let command = if zoomed { command.arg("-Z") } else { command };
                (pane, "pane", command.flag_if("-l", opening.size.as_deref()))
            }
        };
        self.consent(&scope, &format!("open a {what}"), true).await?;
        let tag = crate::text::nonce();
        let command = command.flag_if("-c", folder.as_deref().map(literal).as_deref());
        let printed = self
            .setup
            .tmux
            .run_starting(&[command.arg("-P").flag("-F", &format!("{tag}#{{pane_id}}"))])
            .await?;
        let id = printed.lines().find_map(|line| line.strip_prefix(&tag)).unwrap_or_default();
        if let Some(name) = name {
            self.query(&[set_label(id, name)]).await?;
        }
        let look = self.look(id, ANCHOR_ROWS).await?;
        self.setup.memory.of(&look.pane, |known| known.opened = true);
        if what == "session" {
            let (socket, session) =
                (look.pane.socket.to_string_lossy(), format!("={}", look.pane.place.session));
            let socket = self.setup.tmux.socket.iter().flat_map(|_| ["-S", &socket]);
            let attach = shell_words::join(
                ["tmux"].into_iter().chain(socket).chain(["attach", "-t", &session]),
            );
            self.setup.user.notice(format!("Opened a tmux session. To watch it: {attach}"));
        }
        self.await_shell(look).await
    }

    async fn await_shell(&self, look: Look) -> Result<Look> {
        let origin = Origin { mark: Mark::above_screen(&look), echo: None };
        let mut watch = Watch::new(self, look, origin, SHELL_START);
        loop {
            let tick = watch.tick().await?;
            let look = &watch.look;
            let ready = look.shows_prompt() || look.question().is_some();
            match tick {
                Tick::Closed => {
                    fail!("{} was opened, but its shell ended at once.\n{}", look.pane, look.text)
                }
                Tick::TimedOut => return Ok(watch.look),
                Tick::Same if ready => return Ok(watch.look),
                _ => {}
            }
        }
    }

    /// tmux would quietly start somewhere else.
    fn folder(&self, written: &str) -> Result<String> {
        let path = Path::new(written);
        let path =
            path.strip_prefix("~").map_or(path.to_owned(), |rest| self.setup.home.join(rest));
        match std::path::absolute(&path) {
            // Only a folder that can be entered has a `.` that can be reached.
            Ok(path) if path.join(".").is_dir() => Ok(path.to_string_lossy().into_owned()),
            _ => fail!("Nothing was opened: there is no folder {written:?} that can be entered."),
        }
    }
}

pub fn valid_name(name: &str) -> Result<()> {
    if name.trim() != name
        || !(1..=100).contains(&name.chars().count())
        || name.contains(char::is_control)
        || is_pane_id(name)
    {
        fail!(
            "A name has 1 to 100 characters on one line, no space at its ends, and is not a pane's id."
        );
    }
    Ok(())
}

fn free_label(panes: &Panes, label: &str, for_pane: &str) -> Result<()> {
    valid_name(label)?;
    match panes.all.iter().find(|pane| pane.label == label && pane.id != for_pane) {
        Some(other) => fail!(
            "Nothing was done: {other} has that label already. Use that pane, or pick another name."
        ),
        None => Ok(()),
    }
}

fn set_label(pane: &str, label: &str) -> Command {
    Command::on("set-option -p", pane).operands(["@name", label])
}
