//! Following a pane's output, with looks that reach back to a mark.

use std::fmt::Debug;
use std::time::Duration;

use super::looks::Observer;
use super::poll::{Pace, Seen, Watched, poll};
use crate::executor::error::Result;
use crate::pane::ending::Gone;
use crate::pane::mark::DEEPEST_ROWS;
use crate::pane::moment::Moment;
use crate::pane::trail::{Depth, Trail};
use crate::screen::Input;
use crate::system;

/// A capture deeper than this is taken only when the screen has changed.
const CHEAP_ROWS: usize = 200;
/// Rows to capture beyond where the mark was, in each try. A pane that scrolls needs more and more.
const SPARE_ROWS: [usize; 4] = [0, 0, 2000, DEEPEST_ROWS];

/// Keeps the trail up to date until `ending` says why the wait is over. That must end it by `timeout`.
pub async fn follow<E: Debug>(
    observer: &Observer,
    waiting_for: &'static str,
    trail: &mut Trail,
    timeout: Duration,
    mut ending: impl FnMut(&Trail, Moment) -> Option<E>,
) -> Result<E> {
    catch_up(observer, trail).await?;
    let mut following = Following { observer, trail };
    let pace = Pace::BackingOff { timeout };
    poll(waiting_for, &mut following, pace, |following, moment| ending(following.trail, moment))
        .await
}

struct Following<'a> {
    observer: &'a Observer,
    trail: &'a mut Trail,
}

impl Watched for Following<'_> {
    async fn look_again(&mut self) -> Result<Seen> {
        let last = &self.trail.look;
        if last.rows > CHEAP_ROWS
            && let Some(glance) = self.observer.look_again(last, 0).await?
            && glance.is_unchanged_from(last)
            && glance.state() == last.state()
        {
            return Ok(Seen::NoChange);
        }
        catch_up(self.observer, self.trail).await
    }
}

/// Brings the trail up to date, once.
pub async fn catch_up(observer: &Observer, trail: &mut Trail) -> Result<Seen> {
    let mut seen = Seen::NoChange;
    for spare in SPARE_ROWS {
        let rows = DEEPEST_ROWS.min(trail.rows_to_mark() + spare);
        let Some(mut look) = observer.look_again(&trail.look, rows).await? else {
            trail.gone = Some(Gone::Closed);
            return Ok(Seen::Change);
        };
        // A command that takes single keys may be waiting for one, which only its read tells.
        let takes_keys = look.tty.input == Input::Raw && !look.tty.relays;
        if takes_keys && look.agent().is_none() && look.pane.cursor.column > 0 {
            look.tty.is_being_read = system::is_being_read(&look.pane);
        }
        if look.pane.dead || !look.is_unchanged_from(&trail.look) {
            seen = Seen::Change;
        }
        if trail.take_in(look) == Depth::Enough {
            break;
        }
    }
    Ok(seen)
}
