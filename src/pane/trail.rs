//! A pane's output since a mark.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ending::Gone;
use super::listing::Cursor;
use super::look::Look;
use super::mark::{DEEPEST_ROWS, Mark};
use super::moment::Moment;
use super::prompt::ends_like_prompt;

/// A prompt that stands for less may be one between two lines that were typed ahead.
pub(super) const PROMPT_STANDS: Duration = Duration::from_millis(40);
/// The same, for a shell that takes input but has drawn no new prompt.
const UNSURE_PROMPT_STANDS: Duration = Duration::from_millis(800);
/// A typed line longer than this is its own echo wherever it shows. A shorter one may be chance.
const CHANCE_BYTES: usize = 3;

/// Where a wait starts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    mark: Mark,
    cause: Cause,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Cause {
    Look,
    /// `echo` is the text that the pane will show of it, masked.
    Write {
        echo: Option<String>,
    },
}

impl Origin {
    pub fn at(mark: Mark) -> Self {
        Self { mark, cause: Cause::Look }
    }

    /// Just before a write. `echo` is what the pane will show of that, which is no output.
    pub fn of_write(look: &Look, echo: Option<&str>) -> Self {
        let echo = echo.map(|echo| look.masked(echo));
        Self { mark: Mark::at(look), cause: Cause::Write { echo } }
    }

    pub fn is_a_write(&self) -> bool {
        matches!(self.cause, Cause::Write { .. })
    }

    pub fn echo(&self) -> Option<&str> {
        match &self.cause {
            Cause::Write { echo } => echo.as_deref(),
            Cause::Look => None,
        }
    }
}

/// What a pane has printed.
#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    pub text: String,
    /// If the start may have left the scrollback unseen: about how many rows that keeps.
    pub lost_past: Option<usize>,
}

/// A line that is new, with its place in the look's text.
pub(super) struct NewLine<'a> {
    pub index: usize,
    pub text: &'a str,
}

/// Whether a look reached far enough back.
#[derive(Debug, PartialEq)]
pub enum Depth {
    Enough,
    TooShallow,
}

pub struct Trail {
    /// The latest look; the last one, once the pane has closed.
    pub look: Look,
    pub gone: Option<Gone>,
    pub(super) origin: Origin,
    /// How many lines of the look are old.
    old_lines: usize,
    /// Whether output may have left the scrollback unseen.
    lost: bool,
    /// What stood left of the cursor at the first look.
    first_prompt: String,
    first_cursor: Cursor,
}

impl Trail {
    /// Nothing is new until it has taken in a further look.
    pub fn new(look: Look, origin: Origin) -> Self {
        Self {
            gone: None,
            origin,
            old_lines: look.line_count(),
            lost: false,
            first_prompt: look.cursor_row().left,
            first_cursor: look.pane.cursor,
            look,
        }
    }

    /// How much scrollback a look needs to reach the mark, if the pane has not scrolled since the last.
    pub fn rows_to_mark(&self) -> usize {
        match self.origin.mark.top {
            0 => DEEPEST_ROWS,
            top => self.look.pane.history.saturating_sub(top),
        }
    }

    /// Makes this the latest look, and finds the mark in it.
    pub fn take_in(&mut self, look: Look) -> Depth {
        let mark = &self.origin.mark;
        let now = Mark::at(&look);
        // tmux drops a tenth of a full scrollback at a time.
        let trim = (look.pane.history_limit / 10).max(1);
        let is_full = look.pane.history > 0 && look.pane.history + trim >= rows_kept(&look);
        let is_all = now.top == 0 || look.rows == DEEPEST_ROWS;
        // After a trim the mark may be anywhere above, so a match in a part proves nothing.
        let can_tell = is_all || !is_full || now.top == mark.top || now.alternate;
        let found = mark.find(&now, is_full.then_some(trim)).filter(|_| can_tell);
        self.gone = look.pane.dead.then_some(Gone::Dead);
        self.look = look;
        if found.is_none() && !is_all {
            return Depth::TooShallow;
        }
        self.old_lines = found.unwrap_or(0);
        self.lost |= self.old_lines == 0 && is_full && !now.alternate;
        if mark.top != now.top && !mark.alternate && !now.alternate {
            self.origin.mark = now.after_lines(self.old_lines);
        }
        Depth::Enough
    }

    /// Whether the pane has shown anything new.
    pub(super) fn has_moved(&self) -> bool {
        self.old_lines < self.look.line_count() || self.look.pane.cursor != self.first_cursor
    }

    pub fn has_new_lines(&self) -> bool {
        !self.new_lines().is_empty()
    }

    /// Whether a shell is at its prompt, and has been for long enough to be done.
    pub(super) fn prompt_stands(&self, moment: Moment) -> bool {
        // A far shell shows its old prompt until our Enter has made the round trip.
        let may_be_old = self.look.is_far()
            && self.origin.is_a_write()
            && (!self.has_moved() || self.ends_in_our_text());
        let is_sure = self.look.shows_prompt() && !may_be_old;
        self.look.at_prompt()
            && moment.quiet >= if is_sure { PROMPT_STANDS } else { UNSURE_PROMPT_STANDS }
    }

    /// Whether what we typed still stands on the line, so that the shell has not taken it.
    pub(super) fn ends_in_our_text(&self) -> bool {
        let last_typed = self.origin.echo().and_then(|echo| echo.trim().lines().next_back());
        last_typed.is_some_and(|typed| self.look.text().ends_with(typed))
    }

    /// The lines since the mark, without the echo of our write.
    pub(super) fn new_lines(&self) -> Vec<NewLine<'_>> {
        let typed = self.origin.echo().unwrap_or_default().lines().map(str::trim);
        let mut typed = typed.filter(|line| !line.is_empty()).peekable();
        let lines = self.look.text().lines().enumerate().skip(self.old_lines);
        lines
            .filter(|(_, line)| typed.next_if(|typed| self.is_echo(line, typed)).is_none())
            .map(|(index, text)| NewLine { index, text })
            .collect()
    }

    /// With echo off, an answer that merely holds a short typed text must not pass for its echo.
    fn is_echo(&self, line: &str, typed: &str) -> bool {
        let follows_a_prompt = line
            .strip_suffix(typed)
            .is_some_and(|prompt| prompt.ends_with(' ') && ends_like_prompt(prompt));
        let after_prompt =
            line.strip_prefix(self.first_prompt.trim_end()).unwrap_or(line).trim_start();
        // Two spaces set a prompt on the right apart.
        let follows_the_first_prompt = after_prompt
            .strip_prefix(typed)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with("  "));
        follows_a_prompt
            || follows_the_first_prompt
            || (typed.len() > CHANCE_BYTES && line.contains(typed))
    }

    /// The origin for a later wait, which starts after this line of the look.
    pub fn origin_after(&self, index: usize) -> Origin {
        let cause =
            if self.origin.is_a_write() { Cause::Write { echo: None } } else { Cause::Look };
        Origin { mark: Mark::at(&self.look).after_lines(index + 1), cause }
    }

    pub(super) fn text(&self) -> &str {
        self.look.text()
    }

    /// What follows a marker, or else all that is new: `clear` or a long output can take it away.
    pub(super) fn output_after(&self, marker: &str) -> Output {
        match self.text().split_once(marker) {
            Some((_, rest)) => Output { text: rest.into(), lost_past: None },
            None => self.output(),
        }
    }

    /// What is new; on a full-screen program, all of the screen.
    pub fn output(&self) -> Output {
        if self.look.pane.alternate {
            return Output { text: self.look.text().into(), lost_past: None };
        }
        let lines: Vec<_> = self.new_lines().iter().map(|line| line.text).collect();
        Output {
            text: lines.join("\n").trim_matches('\n').into(),
            lost_past: self.lost.then(|| rows_kept(&self.look)),
        }
    }
}

fn rows_kept(look: &Look) -> usize {
    look.pane.history_limit.min(DEEPEST_ROWS)
}
