//! Following a pane's output, with looks that reach back to a mark.

use std::fmt::Debug;
use std::time::Duration;

use super::looks::Observer;
use super::poll::{Pace, Seen, Watched, poll};
use crate::executor::error::Result;
use crate::pane::ending::Gone;
use crate::pane::look::Look;
use crate::pane::mark::{ANCHOR_ROWS, DEEPEST_ROWS};
use crate::pane::moment::Moment;
use crate::pane::trail::{Depth, Trail};
use crate::screen::Input;
use crate::system;

/// A capture deeper than this is taken only when the screen has changed, and moves the mark on.
const CHEAP_ROWS: usize = 200;
/// The scrollback of a look from which a trail goes on.
const NEAR_ROWS: usize = 2 * ANCHOR_ROWS;
/// Rows to capture beyond where the mark was, in each try. A pane that scrolls needs more and more.
const SPARE_ROWS: [usize; 4] = [0, 0, 2000, DEEPEST_ROWS];

/// Keeps the trail up to date until `ending` says why the wait is over. That must end it by `timeout`.
pub async fn follow<E: Debug>(
    observer: &Observer,
    waiting_for: &'static str,
    trail: &mut Trail,
    timeout: Duration,
    ending: impl FnMut(&Trail, Moment) -> Option<E>,
) -> Result<E> {
    Following { observer, trail, moves_on: true, near: None }
        .until(waiting_for, timeout, ending)
        .await
}

/// The same, but each look reaches back to the first mark. An agent may redraw all of its answer.
pub async fn follow_whole<E: Debug>(
    observer: &Observer,
    waiting_for: &'static str,
    trail: &mut Trail,
    timeout: Duration,
    ending: impl FnMut(&Trail, Moment) -> Option<E>,
) -> Result<E> {
    Following { observer, trail, moves_on: false, near: None }
        .until(waiting_for, timeout, ending)
        .await
}

/// Brings the trail up to date, once.
pub async fn catch_up(observer: &Observer, trail: &mut Trail) -> Result<Seen> {
    Following { observer, trail, moves_on: false, near: None }.catch_up().await
}

struct Following<'a> {
    observer: &'a Observer,
    trail: &'a mut Trail,
    moves_on: bool,
    /// Taken with the trail's look. The trail goes on from it once that has been examined.
    near: Option<Look>,
}

impl Following<'_> {
    async fn until<E: Debug>(
        mut self,
        waiting_for: &'static str,
        timeout: Duration,
        mut ending: impl FnMut(&Trail, Moment) -> Option<E>,
    ) -> Result<E> {
        self.catch_up().await?;
        let pace = Pace::BackingOff { timeout };
        poll(waiting_for, &mut self, pace, |following, moment| ending(following.trail, moment))
            .await
    }

    async fn catch_up(&mut self) -> Result<Seen> {
        let mut seen = Seen::NoChange;
        for spare in SPARE_ROWS {
            let last = &self.trail.look;
            let rows = DEEPEST_ROWS.min(self.trail.rows_to_mark() + spare);
            let is_deep = self.moves_on && rows.min(last.pane.history) > CHEAP_ROWS;
            let depths = if is_deep { &[rows, NEAR_ROWS][..] } else { &[rows] };
            let mut looks = self.observer.look_again_at_depths(last, depths).await?.into_iter();
            let Some(mut look) = looks.next() else {
                self.trail.gone = Some(Gone::Closed);
                return Ok(Seen::Change);
            };
            // A command that takes single keys may be waiting for one, which only its read tells.
            let takes_keys = look.tty.input == Input::Raw && !look.tty.relays;
            if takes_keys && look.agent().is_none() && look.pane.cursor.column > 0 {
                look.tty.is_being_read = system::is_being_read(&look.pane);
            }
            if look.pane.dead || !look.is_unchanged_from(last) {
                seen = Seen::Change;
            }
            if self.trail.take_in(look) == Depth::Enough {
                self.near = looks.next();
                break;
            }
        }
        Ok(seen)
    }
}

impl Watched for Following<'_> {
    async fn look_again(&mut self) -> Result<Seen> {
        if let Some(near) = self.near.take() {
            self.trail.move_on(near);
        }
        let last = &self.trail.look;
        if last.rows > CHEAP_ROWS
            && let Some(glance) = self.observer.look_again(last, 0).await?
            && glance.is_unchanged_from(last)
            && glance.state() == last.state()
            && glance
                .tty
                .is_being_read
                .is_none_or(|is_read| Some(is_read) == last.tty.is_being_read)
        {
            return Ok(Seen::NoChange);
        }
        self.catch_up().await
    }
}
