//! The rest of tmux, in three tools that take an action.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Step, Tool, Toolset, number, seconds};
use crate::executor::{Error, Executor, Level, Outcome, Result, Scope, fail, valid_name};
use crate::text;
use crate::tmux::{Command, literal};

const LAYOUTS: [&str; 5] =
    ["even-horizontal", "even-vertical", "main-horizontal", "main-vertical", "tiled"];
const POSITIONS: [&str; 8] =
    ["top", "bottom", "left", "right", "top-left", "top-right", "bottom-left", "bottom-right"];

/// Describes tmux itself. `name` picks one option or variable, or for pane_at a place such as top-left.
///
/// `environment` gives names only, and a value when `name` asks for it. `settings` are those of
/// this run. Under `--pane`, only what lies within the allowed panes can be asked.
#[derive(Deserialize, JsonSchema)]
pub struct Inspect {
    /// What to describe.
    action: Subject,
    /// The session, window or pane. With none, options, hooks and environment are the global ones.
    target: Option<String>,
    /// One option, hook or variable; or top, bottom, left, right or a corner.
    name: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Sessions,
    Windows,
    Server,
    Session,
    Window,
    Pane,
    PaneAt,
    Options,
    Hooks,
    Variables,
    Environment,
    Settings,
}

impl Tool for Inspect {
    const NAME: &str = "tmux_inspect";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let scope = async |level| executor.scope(needed(&self.target, "target")?, level).await;
        let text = match self.action {
            Subject::Sessions | Subject::Windows => return self.list(executor).await,
            Subject::Server => return executor.server_scope().await.and(executor.describe().await),
            Subject::Settings => return Ok(executor.settings()),
            Subject::PaneAt => return self.pane_at(executor, &scope(Level::Window).await?).await,
            Subject::Session => {
                variables(executor, &scope(Level::Session).await?, &["session_"]).await?
            }
            Subject::Window => {
                variables(executor, &scope(Level::Window).await?, &["window_"]).await?
            }
            Subject::Pane => {
                variables(executor, &scope(Level::Pane).await?, &["pane_", "cursor_", "history_"])
                    .await?
            }
            Subject::Variables => {
                // They tell of the rest of the session too.
                executor.server_scope().await?;
                variables(executor, &scope(Level::Pane).await?, &[""]).await?
            }
            Subject::Options => {
                self.shown(
                    executor,
                    &["show-options -s", "show-options -g", "show-options -gw"],
                    &["show-options", "show-options -w", "show-options -p"],
                )
                .await?
            }
            Subject::Hooks => {
                self.shown(
                    executor,
                    &["show-hooks -g", "show-hooks -gw"],
                    &["show-hooks", "show-hooks -w"],
                )
                .await?
            }
            Subject::Environment => {
                self.shown(executor, &["show-environment -g"], &["show-environment"]).await?
            }
        };
        let name_of =
            |line: &'_ str| line.split(['=', ' ', '[']).next().unwrap_or_default().to_owned();
        let lines: Vec<String> = match (&self.name, self.action) {
            // In quotes, so that all of a secret is masked.
            (Some(name), Subject::Environment) => text
                .lines()
                .filter_map(|line| line.strip_prefix(name)?.strip_prefix('='))
                .map(|value| format!("{name}={value:?}"))
                .collect(),
            (Some(name), _) => {
                text.lines().filter(|line| name_of(line) == *name).map(Into::into).collect()
            }
            // A value can have several lines, so what is not a name is left out.
            (None, Subject::Environment) => text
                .lines()
                .filter_map(|line| line.split_once('='))
                .map(|pair| pair.0)
                .filter(|name| is_variable(name))
                .map(Into::into)
                .collect(),
            (None, Subject::Hooks) => {
                text.lines().filter(|line| line.contains(' ')).map(Into::into).collect()
            }
            (None, _) => text.lines().map(Into::into).collect(),
        };
        Ok(if lines.is_empty() { "None is set there.".into() } else { lines.join("\n") })
    }
}

impl Inspect {
    async fn list(&self, executor: &Executor) -> Result<String> {
        let panes = match &self.target {
            Some(target) => executor.scope(target, Level::Session).await?.panes,
            None => executor.panes().await?.all.clone(),
        };
        let places = panes.iter().flat_map(|pane| pane.places().map(move |place| (place, pane)));
        let windows: BTreeSet<_> = places
            .map(|(place, pane)| (&place.session, place.window, &pane.window_name, &pane.window_id))
            .collect();
        let windows = Vec::from_iter(windows);
        let lines: Vec<_> = match self.action {
            Subject::Sessions => windows
                .chunk_by(|a, b| a.0 == b.0)
                .map(|all| format!("{}: {} windows", all[0].0, all.len()))
                .collect(),
            _ => {
                let ids = |window: &str| {
                    panes
                        .iter()
                        .filter(|pane| pane.window_id == window)
                        .map(|pane| &*pane.id)
                        .collect::<Vec<_>>()
                };
                windows
                    .iter()
                    .map(|(session, index, name, id)| {
                        format!("{session}:{index} {name:?}: {}", ids(id).join(" "))
                    })
                    .collect()
            }
        };
        Ok(if lines.is_empty() { "There are none.".into() } else { lines.join("\n") })
    }

    async fn pane_at(&self, executor: &Executor, window: &Scope) -> Result<String> {
        let position = one_of(needed(&self.name, "name")?, &POSITIONS)?;
        let pane = format!("{}.{{{position}}}", window.id);
        executor.query(&[Command::on("display-message -p", &pane).arg("#{pane_id}")]).await
    }

    /// What the commands show globally, or of the target.
    async fn shown(
        &self,
        executor: &Executor,
        global: &[&'static str],
        local: &[&'static str],
    ) -> Result<String> {
        executor.server_scope().await?;
        let commands: Vec<_> = match &self.target {
            None => global.iter().map(|show| Command::new(show)).collect(),
            Some(target) => {
                let scope = match executor.scope(target, Level::Pane).await {
                    Ok(pane) => pane,
                    Err(_) => executor.scope(target, Level::Session).await?,
                };
                local.iter().map(|show| Command::on(show, &scope.id)).collect()
            }
        };
        executor.query(&commands).await
    }
}

fn is_variable(name: &str) -> bool {
    (1..=40).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

async fn variables(executor: &Executor, scope: &Scope, prefixes: &[&str]) -> Result<String> {
    let all = executor.query(&[Command::on("display-message -a", &scope.id)]).await?;
    // The paste buffer is the user's clipboard.
    let wanted = |line: &&str| {
        prefixes.iter().any(|prefix| line.starts_with(prefix))
            && !line.ends_with('=')
            && !line.starts_with("buffer_")
    };
    Ok(all.lines().filter(wanted).collect::<Vec<_>>().join("\n"))
}

/// Rearranges tmux. `value` is the new name, the other target, WIDTHxHEIGHT, a layout, a number, on or off, or a channel.
///
/// `move` joins a pane to another pane's window, or moves a window to a session. `history_limit`
/// and `mouse` are set for the target's session, `synchronize` for its window. The layouts are
/// those of tmux, such as `tiled`.
#[derive(Deserialize, JsonSchema)]
pub struct Manage {
    /// What to do.
    action: Change,
    /// What to do it to. A channel needs none.
    target: Option<String>,
    /// What the action needs. `select` needs none.
    value: Option<String>,
    /// What the target stands for in rename, move, swap, resize and select; by default the pane.
    #[serde(default)]
    kind: Level,
    /// Seconds, for `wait`.
    #[serde(default = "number::<120>")]
    timeout: f64,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Change {
    Rename,
    Move,
    Swap,
    Resize,
    Select,
    Layout,
    Title,
    HistoryLimit,
    Mouse,
    Synchronize,
    Signal,
    Wait,
}

impl Tool for Manage {
    const NAME: &str = "tmux_manage";
    const TOOLSET: Toolset = Toolset::Manage;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        use Level::{Pane, Session, Window};
        let value = || needed(&self.value, "value");
        let name = || value().and_then(|name| valid_name(name).map(|()| [literal(name)]));
        let target = || needed(&self.target, "target");
        let scope = match self.action {
            Change::Signal | Change::Wait => executor.server_scope().await?,
            Change::Layout | Change::Synchronize => executor.scope(target()?, Window).await?,
            Change::HistoryLimit | Change::Mouse => executor.scope(target()?, Session).await?,
            Change::Title => executor.scope(target()?, Pane).await?,
            _ => executor.scope(target()?, self.kind).await?,
        };
        let on = |command| Command::on(command, &scope.id);
        let towards = async |command, level| {
            let other = executor.scope(value()?, level).await?.id;
            let other = if level == Session { other + ":" } else { other };
            Ok::<_, Error>(Command::on(command, &other).flag("-s", &scope.id))
        };
        let command = match (self.action, self.kind) {
            (Change::Rename, Pane) => return executor.label(&scope.id, value()?).await,
            (Change::Rename, Window) => on("rename-window").operands(name()?),
            (Change::Rename, Session) => on("rename-session").operands(name()?),
            (Change::Move, Pane) => towards("join-pane -d", Pane).await?,
            (Change::Move, Window) => towards("move-window -d", Session).await?,
            (Change::Swap, Pane) => towards("swap-pane -d", Pane).await?,
            (Change::Swap, Window) => towards("swap-window", Window).await?,
            (Change::Resize, Pane) => sized(on("resize-pane"), value()?)?,
            (Change::Resize, Window) => sized(on("resize-window"), value()?)?,
            (Change::Select, Pane) => on("select-pane"),
            (Change::Select, Window) => on("select-window"),
            (Change::Select, Session) => on("switch-client"),
            (Change::Move | Change::Swap | Change::Resize, Session) => {
                fail!("That works on a pane or a window.")
            }
            (Change::Layout, _) => on("select-layout").arg(one_of(value()?, &LAYOUTS)?),
            (Change::Title, _) => on("select-pane").flag("-T", &name()?[0]),
            (Change::HistoryLimit, _) => on("set-option").operands(["history-limit", value()?]),
            (Change::Mouse, _) => {
                on("set-option").operands(["mouse", one_of(value()?, &["on", "off"])?])
            }
            (Change::Synchronize, _) => on("set-option -w")
                .operands(["synchronize-panes", one_of(value()?, &["on", "off"])?]),
            (Change::Signal, _) => Command::new("wait-for -S").operands([value()?]),
            (Change::Wait, _)
                if executor.wait_for_signal(&scope, value()?, seconds(self.timeout)?).await? =>
            {
                return Ok(Outcome::from("The channel was signalled.".to_owned()));
            }
            (Change::Wait, _) => fail!("No signal came within {} s.", self.timeout),
        };
        let action = format!("{:?}", self.action).to_lowercase();
        let action =
            self.value.as_ref().map_or(action.clone(), |value| format!("{action} {value:?}"));
        executor.change(&scope, &action, &[command]).await
    }
}

fn sized(command: Command, size: &str) -> Result<Command> {
    let sides = size
        .split_once('x')
        .map(|(width, height)| [width, height].map(|side| Some(side).filter(|it| !it.is_empty())));
    match sides {
        Some(sides @ [width, height])
            if sides.iter().flatten().all(|side| side.parse::<u16>().is_ok()) =>
        {
            Ok(command.flag_if("-x", width).flag_if("-y", height))
        }
        _ => fail!(
            "A size is WIDTHxHEIGHT, such as \"80x24\". Either side may be left out, as in \"x10\"."
        ),
    }
}

/// Kills anything, restarts a pane's program, or clears its scrollback.
///
/// Our own pane is never hit.
#[derive(Deserialize, JsonSchema)]
pub struct Teardown {
    /// What to do.
    action: Ending,
    /// What to do it to. The server needs none.
    target: Option<String>,
    /// What `kill` takes; by default the pane.
    #[serde(default)]
    kind: Level,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Kill,
    KillServer,
    Respawn,
    ClearHistory,
}

impl Tool for Teardown {
    const NAME: &str = "tmux_teardown";
    const TOOLSET: Toolset = Toolset::Teardown;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let target = || needed(&self.target, "target");
        let (action, command) = match self.action {
            Ending::Kill => return executor.kill(target()?, self.kind).await,
            Ending::KillServer => {
                return executor
                    .destroy(
                        &executor.server_scope().await?,
                        "kill it",
                        Command::new("kill-server"),
                    )
                    .await;
            }
            Ending::Respawn => ("restart its program", "respawn-pane -k"),
            Ending::ClearHistory => ("clear its scrollback", "clear-history"),
        };
        let pane = executor.scope(target()?, Level::Pane).await?;
        executor.destroy(&pane, action, Command::on(command, &pane.id)).await
    }
}

fn needed<'a>(value: &'a Option<String>, name: &str) -> Result<&'a str> {
    value.as_deref().ok_or_else(|| Error::Failed(format!("This action needs `{name}`.")))
}

fn one_of<'a>(value: &'a str, valid: &[&str]) -> Result<&'a str> {
    if !valid.contains(&value) {
        fail!("{:?} is not one of {}.", text::one_line(value, 40), valid.join(", "));
    }
    Ok(value)
}
