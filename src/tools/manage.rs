//! `tmux_manage`: rearranging tmux.

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Step, Tool, Toolset, needed, number, one_of, seconds};
use super::words::{Result, Words, fail};
use crate::executor::actions::arrange;
use crate::executor::{Directory, Executor};
use crate::pane::scope::Level;
use crate::pane::target::check_name;
use crate::tmux::{Change, Size};

const LAYOUTS: [&str; 5] =
    ["even-horizontal", "even-vertical", "main-horizontal", "main-vertical", "tiled"];
const SWITCH: [&str; 2] = ["on", "off"];

/// Rearranges tmux. `value` is the new name, the other target, WIDTHxHEIGHT, a layout, a number, on or off, or a channel.
///
/// `move` joins a pane to another pane's window, or moves a window to a session. `history_limit`
/// and `mouse` are set for the target's session, `synchronize` for its window. The layouts are
/// those of tmux, such as `tiled`.
#[derive(Deserialize, JsonSchema)]
pub struct Manage {
    /// What to do.
    action: Action,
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
enum Action {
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
        let level = match self.action {
            Action::Signal => {
                return Ok(Words::from(arrange::signal(executor, self.value()?).await?));
            }
            Action::Wait => {
                arrange::await_signal(executor, self.value()?, seconds(self.timeout)?).await?;
                return Ok("The channel was signalled.".into());
            }
            Action::Title => Level::Pane,
            Action::Layout | Action::Synchronize => Level::Window,
            Action::HistoryLimit | Action::Mouse => Level::Session,
            Action::Rename | Action::Move | Action::Swap | Action::Resize | Action::Select => {
                self.kind
            }
        };
        let scope = executor.directory().scope(needed(&self.target, "target")?, level).await?;
        if let (Action::Rename, Level::Pane) = (self.action, level) {
            return Ok(arrange::label(
                executor,
                &scope.id,
                self.value()?,
                arrange::IfTaken::Refuse,
            )
            .await?
            .into());
        }
        let change = self.change(executor.directory(), level).await?;
        Ok(arrange::change(executor, &scope, change, &self.deed()).await?.into())
    }
}

impl Manage {
    async fn change(&self, directory: &Directory, level: Level) -> Result<Change<'_>> {
        use Level::{Pane, Session, Window};
        Ok(match (self.action, level) {
            (Action::Rename, Window) => Change::RenameWindow(self.name()?),
            (Action::Rename, Session) => Change::RenameSession(self.name()?),
            (Action::Move, Pane) => Change::JoinPane { to: self.other(directory, Pane).await? },
            (Action::Move, Window) => {
                Change::MoveWindow { to: self.other(directory, Session).await? }
            }
            (Action::Swap, Pane) => Change::SwapPane { with: self.other(directory, Pane).await? },
            (Action::Swap, Window) => {
                Change::SwapWindow { with: self.other(directory, Window).await? }
            }
            (Action::Resize, Pane) => Change::ResizePane(size(self.value()?)?),
            (Action::Resize, Window) => Change::ResizeWindow(size(self.value()?)?),
            (Action::Select, _) => Change::Select,
            (Action::Layout, _) => Change::Layout(one_of(self.value()?, &LAYOUTS)?),
            (Action::Title, _) => Change::Title(self.name()?),
            (Action::HistoryLimit, _) => Change::HistoryLimit(self.value()?),
            (Action::Mouse, _) => Change::Mouse(one_of(self.value()?, &SWITCH)?),
            (Action::Synchronize, _) => Change::Synchronize(one_of(self.value()?, &SWITCH)?),
            _ => fail!("That works on a pane or a window."),
        })
    }

    fn value(&self) -> Result<&str> {
        needed(&self.value, "value")
    }

    /// The value as a name.
    fn name(&self) -> Result<&str> {
        check_name(self.value()?)?;
        self.value()
    }

    /// The id of what the value means as a target.
    async fn other(&self, directory: &Directory, level: Level) -> Result<String> {
        Ok(directory.scope(self.value()?, level).await?.id)
    }

    /// `rename "build"`
    fn deed(&self) -> String {
        let action = format!("{:?}", self.action).to_lowercase();
        match &self.value {
            Some(value) => format!("{action} {value:?}"),
            None => action,
        }
    }
}

fn size(written: &str) -> Result<Size<'_>> {
    let is_side = |side: &str| side.is_empty() || side.parse::<u16>().is_ok();
    match written.split_once('x') {
        Some((width, height)) if is_side(width) && is_side(height) => Ok(Size {
            width: Some(width).filter(|width| !width.is_empty()),
            height: Some(height).filter(|height| !height.is_empty()),
        }),
        _ => fail!(
            "A size is WIDTHxHEIGHT, such as \"80x24\". Either side may be left out, as in \"x10\"."
        ),
    }
}
