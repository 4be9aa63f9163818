//! Tools that open, label and close.

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Step, Tool, Toolset};
use crate::executor::{Executor, Level, Opening, Result, fail};

/// Labels a pane.
///
/// The label is the pane option `@name`, which tmux-bridge and smux use too. It needs no read.
#[derive(Deserialize, JsonSchema)]
pub struct Name {
    /// The pane.
    target: String,
    /// One that no other pane has.
    label: String,
}

impl Tool for Name {
    const NAME: &str = "tmux_name";
    const TOOLSET: Toolset = Toolset::Execute;
    #[cfg(feature = "mcp")]
    const HARMLESS: bool = true;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        executor.label(&self.target, &self.label).await
    }
}

/// Opens a shell that is ready for input, and needs no read. `name` is also its label.
///
/// The user's focus stays where it is.
#[derive(Deserialize, JsonSchema)]
pub struct New {
    /// What to open; by default a pane.
    #[serde(default)]
    kind: Level,
    /// The pane to split, or the session for a window; by default ours.
    target: Option<String>,
    /// Its name and label.
    name: Option<String>,
    /// A folder that exists.
    cwd: Option<String>,
    /// Typed into the new shell, and left running.
    command: Option<String>,
    /// Where a new pane goes; by default below.
    #[serde(default)]
    direction: Direction,
    /// Of a new pane: rows or columns, or a share such as `30%`.
    size: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    #[default]
    Below,
    Above,
    Right,
    Left,
}

impl Tool for New {
    const NAME: &str = "tmux_new";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let Self { kind: level, target, name, cwd, command, direction, size } = self;
        if size
            .as_ref()
            .is_some_and(|size| size.strip_suffix('%').unwrap_or(size).parse::<u16>().is_err())
        {
            fail!(
                "Nothing was opened: `size` is a number of rows or columns, or a share such as \"30%\"."
            );
        }
        let direction = match direction {
            Direction::Below => "-v",
            Direction::Above => "-vb",
            Direction::Right => "-h",
            Direction::Left => "-hb",
        };
        executor.open(&Opening { level, target, name, cwd, direction, size, command }).await
    }
}

/// Kills what you opened.
///
/// Anything else needs the `teardown` toolset. Our own pane is never killed.
#[derive(Deserialize, JsonSchema)]
pub struct Kill {
    /// What to kill, or a pane in it.
    target: String,
    /// By default the pane.
    #[serde(default)]
    kind: Level,
}

impl Tool for Kill {
    const NAME: &str = "tmux_kill";
    const TOOLSET: Toolset = Toolset::Execute;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        executor.kill(&self.target, self.kind).await
    }
}
