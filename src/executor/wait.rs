//! Waiting: for a pattern, for a pane to be done, or for it to settle after input.

use std::time::Duration;

use regex::Regex;

use super::look::{ANCHOR_ROWS, Program};
use super::memory::{Origin, Pending};
use super::watch::{Mark, PROMPT_STANDS, Tick, Watch};
use super::{Executor, Look, Outcome, Result, fail};
use crate::screen::Activity;
use crate::text;

/// An agent shows its input box before it starts to work, and between steps.
const IDLE_STANDS: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct Until {
    /// With none, the wait is for the pane to be done.
    pub patterns: Vec<Regex>,
    pub stop: Vec<Regex>,
    pub idle: Option<Duration>,
    pub timeout: Duration,
}

impl Executor {
    pub async fn wait(&self, target: &str, until: &Until) -> Result<Outcome> {
        let look = self.look(target, ANCHOR_ROWS).await?;
        let (origin, pending) =
            self.setup.memory.of(&look.pane, |known| (known.origin.clone(), known.pending.clone()));
        let for_the_end = until.patterns.is_empty();
        if let (Some(Pending::Reply { message, mark }), true) =
            (&pending, for_the_end && until.stop.is_empty())
        {
            return self.reply(look, message, mark.clone(), until.timeout).await;
        }
        let origin =
            origin.unwrap_or_else(|| Origin { mark: Mark::above_screen(&look), echo: None });
        let mut watch = Watch::new(self, look, origin, until.timeout);
        loop {
            let tick = watch.tick().await?;
            if let Some(outcome) =
                (tick != Tick::Same).then(|| self.matched(&watch, until)).flatten()
            {
                return Ok(outcome);
            }
            if let Some(outcome) =
                pending.as_ref().and_then(|pending| self.run_ended(&watch, pending))
            {
                return Ok(self.show(&watch.look, outcome));
            }
            let look = &watch.look;
            let running = matches!(pending, Some(Pending::Run { .. }));
            let why = match tick {
                Tick::Closed => return Ok(closed(&watch)),
                Tick::TimedOut if for_the_end => timed_out(until.timeout),
                Tick::TimedOut => {
                    let shown = self.show(look, watch.output()).text();
                    fail!("No pattern showed within {} s.\n{shown}", until.timeout.as_secs_f64())
                }
                _ if look.question().is_some() => "[it asks something]".into(),
                _ if until.idle.is_some_and(|idle| watch.quiet() >= idle) => {
                    quiet_for(watch.quiet())
                }
                _ if !for_the_end || running => continue,
                _ if watch.prompt_stands() => "[done]".into(),
                _ if look.activity == Activity::Idle && watch.quiet() >= IDLE_STANDS => {
                    "[done]".into()
                }
                _ => continue,
            };
            return Ok(self.show(look, watch.output().note(why)));
        }
    }

    /// The first new line that fits a pattern ends the wait, and is used up.
    fn matched(&self, watch: &Watch, until: &Until) -> Option<Outcome> {
        let (at, note) =
            watch.fresh().into_iter().filter(|(_, line)| !super::run::is_marker(line)).find_map(
                |(at, line)| {
                    let fits = |patterns: &[Regex]| {
                        patterns.iter().find(|pattern| pattern.is_match(&line)).cloned()
                    };
                    let (kind, pattern) = fits(&until.stop)
                        .map(|it| ("stopped by", it))
                        .or(fits(&until.patterns).map(|it| ("matched", it)))?;
                    Some((at, format!("[{kind} /{pattern}/: {}]", text::one_line(&line, 200))))
                },
            )?;
        let outcome = self.show(&watch.look, watch.output().note(note));
        self.setup.memory.of(&watch.look.pane, |known| known.origin = Some(watch.after(at)));
        Some(outcome)
    }

    /// What has come since the last result that showed the pane.
    pub async fn read_new(&self, target: &str, lines: usize) -> Result<Outcome> {
        let look = self.look(target, ANCHOR_ROWS).await?;
        let Some(mark) = self.setup.memory.of(&look.pane, |known| known.looked.clone()) else {
            return self.read(&look.pane.id, lines).await;
        };
        let mut watch = Watch::new(self, look, Origin { mark, echo: None }, Duration::ZERO);
        if watch.tick().await? == Tick::Closed {
            return Ok(closed(&watch));
        }
        let mut outcome = watch.output();
        let all: Vec<_> = outcome.body.lines().map(str::to_owned).collect();
        if watch.fresh().is_empty() {
            outcome = Outcome::default().note("[nothing new]");
        } else if let Some(cut @ 1..) = all.len().checked_sub(lines.min(crate::limits::READ_LINES))
        {
            outcome.body = all[cut..].join("\n");
            outcome = outcome.note(format!("[{cut} new lines before these were cut]"));
        }
        Ok(self.show(&watch.look, outcome))
    }

    /// Waits for the prompt that `before` showed to come back, or for quiet.
    pub(super) async fn settle(
        &self,
        before: Look,
        origin: Origin,
        idle: Duration,
        timeout: Duration,
    ) -> Result<Outcome> {
        // `In [1]:` comes back as `In [2]:`.
        let prompt = |look: &Look| look.around_cursor().0.replace(|c: char| c.is_ascii_digit(), "");
        let pending = self.setup.memory.of(&before.pane, |known| known.pending.clone());
        let mut watch = Watch::new(self, before.clone(), origin, timeout);
        loop {
            let tick = watch.tick().await?;
            if let Some(outcome) =
                pending.as_ref().and_then(|pending| self.run_ended(&watch, pending))
            {
                return Ok(self.show(&watch.look, outcome));
            }
            let (look, quiet) = (&watch.look, watch.quiet());
            let moved = look.styled != before.styled || look.pane.history != before.pane.history;
            let stands = moved && tick == Tick::Same && quiet >= PROMPT_STANDS;
            let keeps_prompt =
                look.pane.alternate || matches!(look.program, Program::Agent(_) | Program::Peer);
            let same_prompt = !prompt(look).trim().is_empty() && prompt(look) == prompt(&before);
            let last_typed =
                watch.origin.echo.as_deref().and_then(|echo| echo.trim().lines().next_back());
            let holds_our_text = last_typed.is_some_and(|typed| look.text.ends_with(typed));
            let why = match tick {
                Tick::Closed => return Ok(closed(&watch)),
                Tick::TimedOut => timed_out(timeout),
                _ if stands && look.question().is_some() => "[it asks something]".into(),
                _ if stands && watch.prompt_stands() && !holds_our_text => {
                    "[the shell prompt is back]".into()
                }
                _ if look.activity == Activity::Working => continue,
                _ if stands && same_prompt && !keeps_prompt => "[its prompt is back]".into(),
                _ if quiet >= idle => quiet_for(idle),
                _ => continue,
            };
            return Ok(self.show(look, watch.output().note(why)));
        }
    }
}

pub fn closed(watch: &Watch) -> Outcome {
    watch.output().note(if watch.look.pane.dead { "[dead]" } else { "[the pane has closed]" })
}

pub fn timed_out(timeout: Duration) -> String {
    format!("[still going after the timeout of {} s]", timeout.as_secs_f64())
}

fn quiet_for(time: Duration) -> String {
    format!("[quiet for {:.1} s]", time.as_secs_f64())
}
