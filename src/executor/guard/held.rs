//! A pane on which it is our turn. It never leaves the guard, since it writes whatever it is told.

use std::fmt::Debug;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::turn::Turn;
use crate::executor::error::{Error, Result};
use crate::executor::observer::{Observer, Pace, Seen, Watched, poll};
use crate::pane::delivery::REDRAW_TIMEOUT;
use crate::pane::look::Look;
use crate::pane::mark::ANCHOR_ROWS;
use crate::pane::moment::Moment;
use crate::pane::refusal::Refusal;
use crate::pane::strokes::Piece;
use crate::tmux::{Provided, Writer, Written};

/// How long a program that a shell's plug-in has started may stay in front.
const SLOWEST_HELPER: Duration = Duration::from_secs(2);
const HELPER_PAUSE: Duration = Duration::from_millis(20);

pub struct HeldPane<'a> {
    writer: &'a Writer,
    observer: &'a Observer,
    /// The latest look.
    pub look: Look,
    pub turn: Turn,
    /// Set once a shell has been typed to. Its plug-ins may run a program at each key.
    pub may_have_a_helper: bool,
    /// Set while a wrapped agent may draw its screen again, and so get its name back.
    may_be_renamed: bool,
}

impl<'a> HeldPane<'a> {
    /// Waits for our turn on the pane.
    pub async fn take(writer: &'a Writer, observer: &'a Observer, look: Look) -> Result<Self> {
        let mut pane = Self {
            writer,
            observer,
            turn: Turn::take(&look).await?,
            look,
            may_have_a_helper: false,
            may_be_renamed: false,
        };
        if pane.turn.was_waited_for {
            pane.refresh().await?;
        }
        Ok(pane)
    }

    pub async fn send(&mut self, pieces: &[Piece<'_>]) -> Result<()> {
        match self.try_send(pieces, Provided::PaneIsSame).await? {
            Written::Yes => Ok(()),
            Written::PaneChanged => Err(Error::refused(&self.look, Refusal::Changed)),
        }
    }

    pub async fn try_send(&mut self, pieces: &[Piece<'_>], provided: Provided) -> Result<Written> {
        let written = self.writer.send(&self.look.pane, pieces, provided).await?;
        if written == Written::Yes || !self.may_have_a_helper {
            return Ok(written);
        }
        let cursor = self.look.pane.cursor;
        self.refresh().await?;
        if provided == Provided::CursorIsSame && self.look.pane.cursor != cursor {
            return Ok(Written::PaneChanged);
        }
        Ok(self.writer.send(&self.look.pane, pieces, provided).await?)
    }

    /// Looks again, and fails if the pane no longer runs the same program.
    pub async fn refresh(&mut self) -> Result<Seen> {
        let started = Instant::now();
        let look = loop {
            let look = self.observer.look_again(&self.look, ANCHOR_ROWS).await?;
            match look.filter(|look| !look.pane.dead) {
                Some(look) if look.identity() == self.look.identity() => break look,
                Some(look)
                    if self.may_be_renamed && look.identity().is_renamed(&self.look.identity()) =>
                {
                    break look;
                }
                Some(_) if self.may_have_a_helper && started.elapsed() < SLOWEST_HELPER => {
                    sleep(HELPER_PAUSE).await
                }
                _ => return Err(Error::refused(&self.look, Refusal::Changed)),
            }
        };
        let is_same = look.is_drawn_like(&self.look) && look.pane.cursor == self.look.pane.cursor;
        self.look = look;
        Ok(if is_same { Seen::NoChange } else { Seen::Change })
    }

    /// Looks again, for a moment at most, while the screen may be only half drawn.
    pub async fn outwait_redraw(&mut self, may_be_redrawing: impl Fn(&Look) -> bool) -> Result<()> {
        if may_be_redrawing(&self.look) {
            let is_drawn = |look: &Look, _| (!may_be_redrawing(look)).then_some(());
            self.may_be_renamed = self.look.agent().is_none();
            self.await_sign("a redraw", REDRAW_TIMEOUT, is_drawn).await?;
            self.may_be_renamed = false;
        }
        Ok(())
    }

    /// Looks, at once and then ever less often, for a sign of what was just sent.
    pub async fn await_sign<T: Debug>(
        &mut self,
        waiting_for: &'static str,
        timeout: Duration,
        sign: impl Fn(&Look, Moment) -> Option<T>,
    ) -> Result<Option<T>> {
        self.refresh().await?;
        let ending = |pane: &mut Self, moment: Moment| {
            let found = sign(&pane.look, moment);
            (found.is_some() || moment.elapsed >= timeout).then_some(found)
        };
        poll(waiting_for, self, Pace::BackingOff { timeout }, ending).await
    }
}

impl Watched for HeldPane<'_> {
    async fn look_again(&mut self) -> Result<Seen> {
        self.refresh().await
    }
}
