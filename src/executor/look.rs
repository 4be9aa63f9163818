//! One look at a pane: its text, what is in front, and what that is doing.

use std::fmt;

use unicode_width::UnicodeWidthChar;

use super::shell::Shell;
use super::{Executor, Outcome, Result, fail, lock};
use crate::screen::{Activity, Asks, Input, Question, Screen};
use crate::system::{Foreground, Processes};
use crate::tmux::{self, Pane, Survey};
use crate::{limits, text};

/// Scrollback in every look, by which its place is found again later.
pub const ANCHOR_ROWS: usize = 30;
/// The most scrollback that is ever read.
pub const DEEPEST_ROWS: usize = 100_000;

#[derive(Debug, Clone)]
pub struct Look {
    pub pane: Pane,
    pub own: bool,
    /// The screen and `rows` rows of scrollback, with wrapped lines joined. Not masked.
    pub text: String,
    pub rows: usize,
    /// The visible rows, with their attributes.
    pub styled: String,
    pub front: Foreground,
    pub input: Input,
    pub program: Program,
    pub activity: Activity,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Program {
    Dead,
    Shell {
        shell: Shell,
        at_prompt: bool,
    },
    Agent(String),
    /// Another `kimi-tmux`, which takes messages even while it works.
    Peer,
    Other,
}

impl Look {
    pub fn at_prompt(&self) -> bool {
        matches!(self.program, Program::Shell { at_prompt: true, .. })
    }

    /// A shell takes input a moment before its prompt shows, and until a moment after an Enter.
    pub fn shows_prompt(&self) -> bool {
        self.at_prompt() && self.pane.cursor.0 > 0
    }

    pub fn question(&self) -> Option<&Question> {
        match &self.activity {
            Activity::Asking(question) => Some(question),
            _ => None,
        }
    }

    pub fn name(&self) -> &str {
        match &self.program {
            Program::Agent(name) => name,
            _ => self.front.name.as_ref().unwrap_or(&self.pane.command),
        }
    }

    /// The cursor's row, split at the cursor.
    pub fn around_cursor(&self) -> (String, String) {
        around_cursor(&self.styled, self.pane.cursor)
    }

    pub fn as_screen(&self) -> Screen<'_> {
        let Pane { cursor, cursor_visible, alternate, width, .. } = self.pane;
        Screen { styled: &self.styled, cursor, cursor_visible, alternate, width, input: self.input }
    }

    /// The visible rows as plain text.
    pub fn screen(&self) -> String {
        let rows = text::plain(&self.styled);
        rows.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    /// What the program is doing, where that says anything.
    pub fn doing(&self) -> Option<&'static str> {
        Some(match (&self.activity, &self.program) {
            (_, Program::Dead) => "dead",
            (Activity::Asking(question), _) => match question.kind {
                Asks::Permission => "asking for permission",
                Asks::Choice => "asking a question",
                Asks::Password => "asking for a password",
            },
            _ if self.at_prompt() => "at shell prompt",
            (Activity::Draft(_), _) => "holding a draft",
            (_, Program::Peer) => "ready for messages",
            (Activity::Idle, _) => "idle",
            (Activity::Working, _) => "working",
            (Activity::Unknown, Program::Agent(_)) => "state unknown",
            (Activity::Unknown, _) => return None,
        })
    }

    /// The last line of a result.
    pub fn state(&self) -> impl fmt::Display {
        match self.doing() {
            Some(doing) if self.at_prompt() || self.pane.dead => format!("[{doing}]"),
            Some(doing) => format!("[foreground: {}] [{doing}]", self.name()),
            None => format!("[foreground: {}]", self.name()),
        }
    }
}

pub(super) fn around_cursor(styled: &str, (x, y): (usize, usize)) -> (String, String) {
    let row = text::plain(styled.lines().nth(y).unwrap_or_default());
    let (mut left, mut right, mut column) = (String::new(), String::new(), 0);
    for c in row.chars() {
        if column < x { &mut left } else { &mut right }.push(c);
        column += c.width().unwrap_or(1);
    }
    (left + &" ".repeat(x.saturating_sub(column)), right)
}

impl Executor {
    pub async fn look(&self, target: &str, rows: usize) -> Result<Look> {
        let taken = lock(&self.ahead).pop_if(|(ahead, _)| ahead == target);
        match taken {
            Some((_, look)) => Ok(look),
            None => self.look_all(&[(target, rows)]).await?.remove(0),
        }
    }

    /// Takes the looks for these reads in one tmux process. The reads must follow, in order.
    pub async fn read_ahead(&self, reads: &[(String, usize)]) {
        let wanted: Vec<_> =
            reads.iter().map(|(target, lines)| (&**target, rows_for(*lines))).collect();
        // A read that finds no look here takes its own, and reports what is wrong.
        let looks = if reads.is_empty() {
            Vec::new()
        } else {
            self.look_all(&wanted).await.unwrap_or_default()
        };
        let found = reads
            .iter()
            .zip(looks)
            .filter_map(|((target, _), look)| Some((target.clone(), look.ok()?)));
        *lock(&self.ahead) = found.rev().collect();
    }

    /// Captures the panes that the targets meant last time, and checks that they still do.
    async fn look_all(&self, wanted: &[(&str, usize)]) -> Result<Vec<Result<Look>>> {
        let mut guess = self.guess().await?;
        for _ in 0..4 {
            let guessed: Vec<_> =
                wanted.iter().map(|(target, _)| self.resolve(&guess, target).ok()).collect();
            let captures =
                guessed.iter().zip(wanted).filter_map(|(pane, wanted)| Some(((*pane)?, wanted.1)));
            let (panes, captures) = self.survey(&guess, captures.collect()).await?;
            let (mut captures, processes) = (captures.into_iter(), Processes::current());
            let looks = guessed.iter().zip(wanted).map(|(guessed, &(target, rows))| {
                let capture = guessed.and_then(|_| captures.next().flatten());
                match self.resolve(&panes, target) {
                    Ok(pane) if guessed.is_none_or(|guessed| guessed.id != pane.id) => None,
                    Ok(pane) => Some(Ok(self.judge(
                        pane.clone(),
                        panes.is_own(pane),
                        capture?,
                        rows,
                        &processes,
                    ))),
                    Err(error) => Some(Err(error)),
                }
            });
            if let Some(looks) = looks.collect() {
                return Ok(looks);
            }
            guess = panes;
        }
        fail!("The panes keep changing, so the target could not be told for sure. Try again.")
    }

    /// Every pane that may be seen.
    pub async fn look_everywhere(&self, rows: usize) -> Result<Vec<Look>> {
        let guess = self.relist().await?;
        let (panes, captures) =
            self.survey(&guess, guess.all.iter().map(|pane| (pane, rows)).collect()).await?;
        let ids = guess.all.iter().map(|pane| &pane.id);
        let (mut captures, processes) =
            (ids.zip(captures).collect::<std::collections::HashMap<_, _>>(), Processes::current());
        let looks = panes.all.iter().filter_map(|pane| {
            Some(self.judge(
                pane.clone(),
                panes.is_own(pane),
                captures.remove(&pane.id)??,
                rows,
                &processes,
            ))
        });
        Ok(looks.collect())
    }

    /// The same pane, now; `None` once it has closed.
    pub(super) async fn look_again(&self, earlier: &Look, rows: usize) -> Result<Option<Look>> {
        let id = &*earlier.pane.id;
        let survey =
            Survey { only: Some(id), captures: vec![(&earlier.pane, rows)], ..Survey::default() };
        let (panes, mut captures) = match self.setup.tmux.survey(&survey).await {
            Err(tmux::Error::NoServer) => return Ok(None),
            other => other?,
        };
        let pane = panes.into_iter().find(|pane| pane.key() == earlier.pane.key());
        Ok(pane.zip(captures.pop().flatten()).map(|(pane, capture)| {
            let pane = Pane { label: earlier.pane.label.clone(), ..pane };
            self.judge(pane, earlier.own, capture, rows, &Processes::current())
        }))
    }

    /// The last `lines` lines.
    pub async fn read(&self, target: &str, lines: usize) -> Result<Outcome> {
        let mut look = self.look(target, rows_for(lines)).await?;
        let wanted = lines.min(limits::READ_LINES);
        // Wrapped lines take several rows each, and the first one that is captured may be a part.
        while look.text.lines().count() <= wanted
            && look.rows < look.pane.history.min(DEEPEST_ROWS)
            && !look.pane.alternate
        {
            let Some(deeper) = self.look_again(&look, DEEPEST_ROWS.min(4 * look.rows)).await?
            else {
                break;
            };
            look = deeper;
        }
        let masked = self.mask(&look.text);
        let all: Vec<_> = masked.lines().collect();
        let mut outcome = Outcome::from(all[all.len().saturating_sub(wanted)..].join("\n"));
        if lines > wanted && all.len() > wanted {
            outcome = outcome
                .note(format!("[cut to the last {wanted} lines, the most that one read gives]"));
        }
        Ok(self.show(&look, outcome))
    }
}

fn rows_for(lines: usize) -> usize {
    lines.min(limits::READ_LINES) + ANCHOR_ROWS
}
