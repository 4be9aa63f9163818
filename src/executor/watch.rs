//! Following a pane's output from a mark.
//!
//! tmux numbers rows from the top of a scrollback that it trims, clears and rewraps. So a mark
//! is a row to try first, and the lines that prove it or find the place again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::look::{ANCHOR_ROWS, DEEPEST_ROWS};
use super::memory::Origin;
use super::{Executor, Look, Outcome, Result};

pub const PROMPT_STANDS: Duration = Duration::from_millis(40);
const FASTEST_POLL: Duration = Duration::from_millis(5);
const SLOWEST_POLL: Duration = Duration::from_millis(220);
/// A capture deeper than this is taken only when the screen has changed.
const CHEAP_ROWS: usize = 200;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    /// The row of scrollback where `lines` start.
    top: usize,
    /// Hashes, so that a mark in a file holds no secret.
    lines: Vec<u64>,
    /// How many of them had left the screen, and so can't change.
    settled: usize,
    alternate: bool,
}

impl Mark {
    /// After all that the look shows.
    pub fn at(look: &Look) -> Self {
        let hash = |line: &str| {
            let mut hasher = DefaultHasher::new();
            line.hash(&mut hasher);
            hasher.finish()
        };
        let lines: Vec<_> = look.text.lines().map(hash).collect();
        let settled = lines.len().saturating_sub(look.screen().lines().count());
        Self { top: look.pane.history - look.rows, lines, settled, alternate: look.pane.alternate }
    }

    pub fn above_screen(look: &Look) -> Self {
        let mark = Self::at(look);
        mark.first(mark.settled)
    }

    fn first(&self, lines: usize) -> Self {
        Self {
            lines: self.lines.iter().copied().take(lines).collect(),
            settled: self.settled.min(lines),
            ..*self
        }
    }

    /// How many lines of `now` come before what is new; `None` if this mark is not in it.
    ///
    /// `trim` is how many rows tmux drops at a time, if it may have dropped any.
    fn find(&self, now: &Self, trim: Option<usize>) -> Option<usize> {
        let common = |a: &[u64], b: &[u64]| a.iter().zip(b).take_while(|(a, b)| a == b).count();
        if self.alternate != now.alternate {
            return Some(now.settled);
        }
        let in_place = common(&self.lines, &now.lines);
        if now.alternate || (self.top == now.top && in_place >= self.settled) {
            return Some(in_place);
        }
        // The very first line may be the tail of a wrapped one.
        let skipped = self.settled.saturating_sub(ANCHOR_ROWS).max(1);
        let (anchor, needed) =
            (self.lines.get(skipped..)?, self.settled.saturating_sub(skipped).max(1));
        // Lines only ever move up, so a match further down is the same output printed again.
        let latest = self.top.checked_sub(now.top)? + skipped;
        let fits =
            (0..now.lines.len().min(latest + 1)).map(|at| (common(anchor, &now.lines[at..]), at));
        // When in doubt, it is better to repeat old output than to drop new.
        let rank = |&(_, at): &(usize, usize)| match trim {
            Some(trim) if !(latest - at).is_multiple_of(trim) => (false, latest - at),
            _ => (true, at),
        };
        fits.filter(|&(length, _)| length >= needed)
            .max_by_key(rank)
            .map(|(length, at)| at + length)
    }
}

#[derive(Debug, PartialEq)]
pub enum Tick {
    Changed,
    Same,
    Closed,
    TimedOut,
}

pub struct Watch<'a> {
    executor: &'a Executor,
    /// The latest look; the last one, once the pane has closed.
    pub look: Look,
    pub origin: Origin,
    /// How many lines of the look are old.
    old: usize,
    /// Whether output may have left the scrollback unseen.
    pub lost: bool,
    /// The line that the cursor was on when our text was typed.
    prompt: String,
    cursor: (usize, usize),
    started: Option<Instant>,
    changed: Instant,
    deadline: Instant,
}

impl<'a> Watch<'a> {
    pub fn new(executor: &'a Executor, look: Look, origin: Origin, timeout: Duration) -> Self {
        let (now, old, prompt) =
            (Instant::now(), look.text.lines().count(), look.around_cursor().0);
        Self {
            executor,
            cursor: look.pane.cursor,
            look,
            origin,
            old,
            lost: false,
            prompt,
            started: None,
            changed: now,
            deadline: now + timeout,
        }
    }

    pub fn quiet(&self) -> Duration {
        self.changed.elapsed()
    }

    /// Whether the screen has shown anything new.
    pub fn has_moved(&self) -> bool {
        self.old < self.look.text.lines().count() || self.look.pane.cursor != self.cursor
    }

    /// Whether a shell's prompt has stood, and is not one between two typed-ahead lines.
    pub fn prompt_stands(&self) -> bool {
        let time = if self.look.shows_prompt() { PROMPT_STANDS } else { 20 * PROMPT_STANDS };
        self.look.at_prompt() && self.quiet() >= time
    }

    /// Looks again: at once the first time, then ever less often.
    pub async fn tick(&mut self) -> Result<Tick> {
        let first = self.started.is_none();
        let started = *self.started.get_or_insert_with(Instant::now);
        if !first {
            let left = self.deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Ok(Tick::TimedOut);
            }
            sleep((started.elapsed() / 4).clamp(FASTEST_POLL, SLOWEST_POLL).min(left)).await;
        }
        let view = |look: &Look| {
            (look.styled.clone(), look.pane.cursor, look.pane.history, look.front.group, look.input)
        };
        let before = view(&self.look);
        if !first && self.look.rows > CHEAP_ROWS {
            let Some(glance) = self.executor.look_again(&self.look, 0).await? else {
                return Ok(Tick::Closed);
            };
            if view(&glance) == before && glance.program == self.look.program {
                return Ok(Tick::Same);
            }
        }
        if !self.follow().await? || self.look.pane.dead {
            return Ok(Tick::Closed);
        }
        if !first && view(&self.look) == before {
            return Ok(Tick::Same);
        }
        self.changed = Instant::now();
        Ok(Tick::Changed)
    }

    /// Captures back to the mark: exactly if the pane holds still, else with more and more to spare.
    async fn follow(&mut self) -> Result<bool> {
        for spare in [0, 0, 2000, DEEPEST_ROWS] {
            let mark = &self.origin.mark;
            let back = if mark.top == 0 {
                DEEPEST_ROWS
            } else {
                self.look.pane.history.saturating_sub(mark.top)
            };
            let Some(look) =
                self.executor.look_again(&self.look, DEEPEST_ROWS.min(back + spare)).await?
            else {
                return Ok(false);
            };
            let (now, pane) = (Mark::at(&look), &look.pane);
            // tmux drops a tenth of a full scrollback at a time.
            let tenth = (pane.history_limit / 10).max(1);
            let full =
                pane.history + tenth >= pane.history_limit.min(DEEPEST_ROWS) && pane.history > 0;
            let whole = now.top == 0 || look.rows == DEEPEST_ROWS;
            let found = mark
                .find(&now, full.then_some(tenth))
                .filter(|_| whole || !full || now.top == mark.top || now.alternate);
            self.look = look;
            if found.is_some() || whole {
                self.old = found.unwrap_or(0);
                self.lost |= self.old == 0 && full && !now.alternate;
                if mark.top != now.top && !mark.alternate && !now.alternate {
                    self.origin.mark = now.first(self.old);
                }
                break;
            }
        }
        Ok(true)
    }

    /// The lines since the mark, masked and without the echo of our write, each with its place in the look.
    pub fn fresh(&self) -> Vec<(usize, String)> {
        let masked = self.executor.mask(&self.look.text);
        let mut echo = self
            .origin
            .echo
            .iter()
            .flat_map(|echo| echo.lines())
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .peekable();
        let is_echo = |line: &str, typed: &str| {
            // Where echo is off, a short text must not take an answer that holds it for its echo.
            let after_prompt =
                line.strip_prefix(self.prompt.trim_end()).unwrap_or(line).trim_start();
            line.ends_with(&format!(" {typed}"))
                && super::shell::ends_like_prompt(&line[..line.len() - typed.len()])
                || after_prompt.starts_with(typed)
                    && (after_prompt == typed || after_prompt[typed.len()..].starts_with("  "))
                || typed.len() > 3 && line.contains(typed)
        };
        let lines = masked.lines().enumerate().skip(self.old);
        let lines = lines.filter(|(_, line)| echo.next_if(|typed| is_echo(line, typed)).is_none());
        lines.map(|(at, line)| (at, line.to_owned())).collect()
    }

    /// The origin for a later wait, which starts after this line of the look.
    pub fn after(&self, line: usize) -> Origin {
        Origin {
            mark: Mark::at(&self.look).first(line + 1),
            echo: self.origin.echo.as_ref().map(|_| String::new()),
        }
    }

    /// What is new; on a full-screen program, all of the screen.
    pub fn output(&self) -> Outcome {
        if self.look.pane.alternate {
            return self.executor.mask(&self.look.text).into_owned().into();
        }
        let lines: Vec<_> = self.fresh().into_iter().map(|(_, line)| line).collect();
        self.with_loss(lines.join("\n").trim_matches('\n').to_owned().into())
    }

    pub fn with_loss(&self, outcome: Outcome) -> Outcome {
        let kept = self.look.pane.history_limit.min(DEEPEST_ROWS);
        let note = format!(
            "[the start of the output was cut: only about {kept} rows of scrollback are kept]"
        );
        if self.lost { outcome.note(note) } else { outcome }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(top: usize, lines: impl IntoIterator<Item = u64>, settled: usize) -> Mark {
        Mark { top, lines: lines.into_iter().collect(), settled, alternate: false }
    }

    #[test]
    fn repeated_output_is_new_where_the_row_is_known() {
        assert_eq!(mark(5, [1, 2, 1, 2], 2).find(&mark(5, [1, 2, 1, 2, 1, 2], 4), None), Some(4));
    }

    #[test]
    fn a_later_copy_of_the_output_is_not_taken_for_the_mark() {
        let before = mark(50, 50..90, 30);
        assert_eq!(before.find(&mark(70, 50..90, 30), None), None);
        assert_eq!(before.find(&mark(0, (0..90).chain(50..90), 120), None), Some(90));
        assert_eq!(before.find(&mark(0, (45..90).chain(50..90), 75), Some(45)), Some(45));
    }

    #[test]
    fn the_place_is_found_again_after_a_trim() {
        assert_eq!(
            mark(50, 50..90, 30).find(&mark(0, (20..89).chain(500..600), 100), Some(20)),
            Some(69)
        );
        assert_eq!(mark(50, 50..90, 30).find(&mark(0, 200..300, 90), Some(20)), None);
    }
}
