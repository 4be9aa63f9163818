//! Tools that only look.

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Batching, Step, Tool, Toolset, number, seconds};
use crate::executor::{Error, Executor, Look, Outcome, Result, Until, fail};
use crate::{limits, text};

const SEARCHED_ROWS: usize = 500;
const MATCHES_PER_PANE: usize = 10;
const MATCHES: usize = 200;

/// Lists every pane with its label, program, state and folder.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

impl Tool for List {
    const NAME: &str = "tmux_list";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let looks = executor.look_everywhere(0).await?;
        let row = |look: &Look| {
            let pane = &look.pane;
            let label = if pane.label.is_empty() { "-" } else { &pane.label };
            let state = if look.own { "ours" } else { look.doing().unwrap_or("-") };
            let size = format!("{}x{}", pane.width, pane.height);
            [&pane.id, &pane.address(), &size, look.name(), label, &pane.folder, state]
                .map(str::to_owned)
        };
        let head = ["TARGET", "SESSION:WIN", "SIZE", "PROCESS", "LABEL", "CWD", "STATE"]
            .map(str::to_owned);
        let rows: Vec<_> = [head].into_iter().chain(looks.iter().map(row)).collect();
        let table = |columns: usize| text::table(rows.iter().map(|row| &row[..columns]));
        let body = if looks.is_empty() {
            "No tmux server is running, or it has no pane to show.".into()
        } else {
            table(7)
        };
        Ok(Outcome { body, bare: Some(table(6)), ..Outcome::default() })
    }
}

/// Returns a pane's last lines and its state.
///
/// Wrapped lines are joined. The last line is the state, such as `[at shell prompt]` or
/// `[foreground: codex] [working]`.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// The pane.
    target: String,
    /// How many lines, at most 5,000.
    #[serde(default = "fifty")]
    lines: usize,
    /// Only what came since the last result that showed this pane.
    #[serde(default)]
    new_only: bool,
    /// First wait, for up to 120 seconds, until the pane is done.
    #[serde(default)]
    wait_done: bool,
}

fn fifty() -> usize {
    50
}

impl Tool for Read {
    const NAME: &str = "tmux_read";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        if self.wait_done {
            let mut waited = executor
                .wait(&self.target, &Until { timeout: seconds(120.0)?, ..Until::default() })
                .await?;
            if self.new_only {
                return Ok(waited);
            }
            // A pane that has closed has nothing more to read.
            let Ok(mut read) = executor.read(&self.target, self.lines).await else {
                return Ok(waited);
            };
            waited.notes.pop();
            read.notes.splice(..0, waited.notes);
            Ok(read)
        } else if self.new_only {
            executor.read_new(&self.target, self.lines).await
        } else {
            executor.read(&self.target, self.lines).await
        }
    }

    fn batching(&self) -> Batching {
        if self.new_only || self.wait_done {
            return Batching::Alone;
        }
        Batching::Read { target: self.target.clone(), lines: self.lines.min(limits::READ_LINES) }
    }
}

/// Waits until new output fits one of the regular expressions; with none, until the pane is done.
///
/// It looks at all output since the last write to the pane, less the echo of that write and what
/// an earlier wait matched. With no write, it starts at the last look or with the current screen.
/// Done means that a command has ended, a message is answered, or a prompt is back. It also ends
/// when the pane asks something or closes. It fails if no pattern shows in time.
#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    /// The pane.
    target: String,
    /// Regular expressions, tried on each line.
    #[serde(default)]
    patterns: Vec<String>,
    /// Regular expressions that mean it went wrong.
    #[serde(default)]
    stop: Vec<String>,
    /// Also end after this many seconds with no output.
    idle: Option<f64>,
    /// Seconds.
    #[serde(default = "number::<120>")]
    timeout: f64,
}

impl Tool for Wait {
    const NAME: &str = "tmux_wait";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let compiled =
            |patterns: &[String]| patterns.iter().map(|it| regex(it)).collect::<Result<_>>();
        let (patterns, stop) = (compiled(&self.patterns)?, compiled(&self.stop)?);
        let (idle, timeout) = (self.idle.map(seconds).transpose()?, seconds(self.timeout)?);
        executor.wait(&self.target, &Until { patterns, stop, idle, timeout }).await
    }
}

/// Finds the lines in all panes that fit a regular expression.
///
/// It covers each screen and 500 rows above it, and gives the last 10 matches of each pane, 200 in
/// all. It is not a read.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// A regular expression. Start it with `(?i)` to ignore case.
    pattern: String,
}

impl Tool for Search {
    const NAME: &str = "tmux_search";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        let pattern = regex(&self.pattern)?;
        let (mut found, mut left_out) = (Vec::new(), 0);
        // Our own pane shows this very call.
        for look in executor.look_everywhere(SEARCHED_ROWS).await?.iter().filter(|look| !look.own) {
            // Masked first, or a pattern could spell a secret out.
            let text = executor.mask(&look.text);
            let lines: Vec<_> = text.lines().filter(|line| pattern.is_match(line)).collect();
            let skipped = lines.len().saturating_sub(MATCHES_PER_PANE.min(MATCHES - found.len()));
            found.extend(
                lines[skipped..]
                    .iter()
                    .map(|line| format!("{}: {}", look.pane, text::one_line(line, 300))),
            );
            left_out += skipped;
        }
        found.extend(
            (left_out > 0).then(|| format!("[{left_out} more lines fit; narrow the pattern]")),
        );
        Ok(if found.is_empty() { "No pane shows that.".into() } else { found.join("\n") })
    }
}

fn regex(pattern: &str) -> Result<Regex> {
    let wrong = |error| {
        Error::Failed(format!(
            "That is no regular expression. Put \\ before ( ) [ ] * + ? and the like.\n{error}"
        ))
    };
    RegexBuilder::new(pattern).size_limit(limits::MIB).build().map_err(wrong)
}

/// Gives the id of the pane with this label.
#[derive(Deserialize, JsonSchema)]
pub struct Resolve {
    /// A label, or any other target.
    label: String,
}

impl Tool for Resolve {
    const NAME: &str = "tmux_resolve";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        Ok(executor.resolve(&*executor.panes().await?, &self.label)?.id.clone())
    }
}

/// Gives the id of your own pane.
#[derive(Deserialize, JsonSchema)]
pub struct Id {}

impl Tool for Id {
    const NAME: &str = "tmux_id";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        match &executor.panes().await?.own {
            Some(own) => Ok(own.id.clone()),
            None => fail!("You run outside this server's panes, so you have none of your own."),
        }
    }
}

/// Checks the connection to tmux.
#[derive(Deserialize, JsonSchema)]
pub struct Doctor {}

impl Tool for Doctor {
    const NAME: &str = "tmux_doctor";
    const TOOLSET: Toolset = Toolset::Inspect;

    async fn run(self, executor: &Executor) -> Result<impl Into<Step<'_>>> {
        executor.describe().await
    }
}
