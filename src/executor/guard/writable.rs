//! A pane that has passed the guard. These are the only types that can send input.

use std::fmt::Debug;
use std::time::Duration;

use tokio::time::sleep;

use super::turn::Turn;
use crate::executor::error::{Error, Result};
use crate::executor::observer::{Observer, Pace, Seen, Watched, poll};
use crate::pane::delivery::{Readiness, Readying};
use crate::pane::key::Key;
use crate::pane::line::{Line, Probe};
use crate::pane::look::Look;
use crate::pane::mark::ANCHOR_ROWS;
use crate::pane::moment::Moment;
use crate::pane::refusal::Refusal;
use crate::pane::reply::{Scrolled, Scrolling};
use crate::pane::shell::Shell;
use crate::pane::strokes::Manner;
use crate::screen::Activity;
use crate::tmux::{Writer, Written};

/// For watching what our input does.
const PACE: Pace = Pace::Every(Duration::from_millis(50));
/// How long other senders get a busy pane between two of our looks.
const STAND_BACK: Duration = Duration::from_millis(150);
/// How long a shell may take to show a key.
const ECHO_TIMEOUT: Duration = Duration::from_secs(3);

/// While this lives, other senders wait.
pub struct WritablePane<'a> {
    writer: &'a Writer,
    observer: &'a Observer,
    look: Look,
    turn: Turn,
}

impl<'a> WritablePane<'a> {
    /// Waits for our turn on the pane. The guard must still check it.
    pub(super) async fn take(
        writer: &'a Writer,
        observer: &'a Observer,
        look: Look,
    ) -> Result<Self> {
        let mut pane = Self { writer, observer, turn: Turn::take(&look).await?, look };
        if pane.turn.was_waited_for {
            pane.refresh().await?;
        }
        Ok(pane)
    }

    /// The latest look.
    pub fn look(&self) -> &Look {
        &self.look
    }

    /// Ends our turn, and returns the latest look.
    pub fn release(self) -> Look {
        self.look
    }

    /// Sends the text byte for byte.
    pub async fn send_text(&self, text: &str, manner: Manner) -> Result<()> {
        self.check_written(self.writer.send_text(&self.look.pane, text, manner).await?)
    }

    pub async fn press(&self, keys: &[Key]) -> Result<()> {
        self.check_written(self.writer.press(&self.look.pane, keys).await?)
    }

    /// Looks again, and fails if the pane no longer runs the same program.
    pub async fn refresh(&mut self) -> Result<Seen> {
        let look = self.observer.look_again(&self.look, ANCHOR_ROWS).await?;
        let look = look.filter(|look| look.identity() == self.look.identity() && !look.pane.dead);
        let look = look.ok_or_else(|| Error::refused(&self.look, Refusal::Changed))?;
        let seen = if look.is_drawn_like(&self.look) { Seen::NoChange } else { Seen::Change };
        self.look = look;
        Ok(seen)
    }

    /// Refreshes until `ending` says why the wait is over.
    pub async fn watch<E: Debug>(
        &mut self,
        waiting_for: &'static str,
        mut ending: impl FnMut(&Look, Moment) -> Option<E>,
    ) -> Result<E> {
        poll(waiting_for, self, PACE, |pane, moment| ending(&pane.look, moment)).await
    }

    /// Waits until the pane can take a message. That may be long, so other senders get turns meanwhile.
    pub async fn await_receiver(&mut self, timeout: Duration) -> Result<Readiness> {
        // In a look from before our turn, text in the box may have been another sender's.
        self.refresh().await?;
        let mut queued = Queued { pane: self, readying: Readying::new(timeout) };
        poll("a receiver", &mut queued, PACE, |queued, moment| {
            queued.readying.ending(&queued.pane.look, moment)
        })
        .await
    }

    /// Fails unless the line at the shell's prompt is empty. It is left as it was.
    pub(super) async fn prove_line_empty(&mut self, shell: Shell) -> Result<()> {
        let probe = Probe::new(&self.look, shell);
        self.send_text(&probe.keys(), Manner::Typed).await?;
        self.await_echo("the probe of the line", |look| probe.outcome(look).is_some()).await?;
        // With no sign of the keys, the line is not known to be empty.
        let line = probe.outcome(&self.look).unwrap_or(Line::HalfTyped);
        self.send_text(&probe.keys_to_undo(line), Manner::Typed).await?;
        self.await_echo("the undoing of the probe", |look| probe.is_undone(look)).await?;
        match line {
            Line::Empty => Ok(()),
            Line::HalfTyped => Err(Error::refused(&self.look, Refusal::HalfTypedLine)),
        }
    }

    async fn await_echo(
        &mut self,
        waiting_for: &'static str,
        shows: impl Fn(&Look) -> bool,
    ) -> Result<Echo> {
        self.refresh().await?;
        let pace = Pace::BackingOff { timeout: ECHO_TIMEOUT };
        let ending = |pane: &mut Self, moment: Moment| {
            let timed_out = (moment.elapsed >= ECHO_TIMEOUT).then_some(Echo::TimedOut);
            if shows(&pane.look) { Some(Echo::Showed) } else { timed_out }
        };
        poll(waiting_for, self, pace, ending).await
    }

    fn check_written(&self, written: Written) -> Result<()> {
        match written {
            Written::Yes => Ok(()),
            Written::PaneChanged => Err(Error::refused(&self.look, Refusal::Changed)),
        }
    }
}

#[derive(Debug)]
enum Echo {
    Showed,
    TimedOut,
}

impl Watched for WritablePane<'_> {
    async fn look_again(&mut self) -> Result<Seen> {
        self.refresh().await
    }
}

/// A receiver that we share with other senders until it is idle. Each look is taken in our turn.
struct Queued<'a, 'b> {
    pane: &'a mut WritablePane<'b>,
    readying: Readying,
}

impl Watched for Queued<'_, '_> {
    async fn look_again(&mut self) -> Result<Seen> {
        if !self.readying.is_staying_idle() {
            self.pane.turn.give_up();
            sleep(STAND_BACK).await;
            self.pane.turn = Turn::take(&self.pane.look).await?;
        }
        self.pane.refresh().await
    }
}

/// A pane that takes only PageUp and PageDown.
pub struct ScrollablePane<'a>(WritablePane<'a>);

pub enum Page {
    Up,
    Down,
}

impl<'a> ScrollablePane<'a> {
    pub(super) fn new(pane: WritablePane<'a>) -> Self {
        Self(pane)
    }

    pub fn look(&self) -> &Look {
        self.0.look()
    }

    /// Presses the key if the agent is idle, and waits for the page to be drawn.
    pub async fn scroll(&mut self, page: Page) -> Result<Scrolled> {
        if self.look().activity != Activity::Idle {
            return Ok(Scrolled::Stayed);
        }
        let key = match page {
            Page::Up => Key::page_up(),
            Page::Down => Key::page_down(),
        };
        let mut scrolling = Scrolling::new(self.look());
        self.0.press(&[key]).await?;
        self.0.watch("a page", |look, moment| scrolling.ending(look, moment)).await
    }
}
