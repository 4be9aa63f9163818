//! Following the output of panes, with looks that reach back to a mark in each.

use std::fmt::Debug;
use std::time::Duration;

use super::looks::{Again, Observer};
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
    mut ending: impl FnMut(&Trail, Moment) -> Option<E>,
) -> Result<E> {
    catch_up(observer, &mut [trail]).await?;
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
        Ok(Seen::in_any(&keep_up(self.observer, &mut [self.trail]).await?))
    }
}

/// Brings new trails up to date.
pub async fn catch_up(observer: &Observer, trails: &mut [&mut Trail]) -> Result<()> {
    let updates = trails.iter_mut().map(|trail| Update::new(trail, Step::Reach { tries: 0 }));
    update(observer, updates.collect()).await.map(drop)
}

/// Brings trails up to date once more, and says of each whether its pane has changed.
pub async fn keep_up(observer: &Observer, trails: &mut [&mut Trail]) -> Result<Vec<Seen>> {
    let updates = trails.iter_mut().map(|trail| {
        trail.move_on();
        let is_deep = trail.look.rows > CHEAP_ROWS;
        Update::new(trail, if is_deep { Step::Glance } else { Step::Reach { tries: 0 } })
    });
    update(observer, updates.collect()).await
}

/// One tmux process serves the next step of all. Most take a single step.
async fn update(observer: &Observer, mut updates: Vec<Update<'_>>) -> Result<Vec<Seen>> {
    loop {
        let mut open: Vec<_> = updates.iter_mut().filter(|it| it.step != Step::Done).collect();
        if open.is_empty() {
            return Ok(updates.into_iter().map(|update| update.seen).collect());
        }
        let requests: Vec<_> = open.iter().map(|update| update.request()).collect();
        let looks = observer.look_again_at_all(&requests).await?;
        for (update, looks) in open.iter_mut().zip(looks) {
            update.step = update.take_in(looks);
        }
    }
}

/// A trail on its way to being up to date.
struct Update<'a> {
    trail: &'a mut Trail,
    step: Step,
    seen: Seen,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// The screen alone, to see whether a deep capture is needed.
    Glance,
    /// Back to the mark, after so many looks that fell short of it.
    Reach {
        tries: usize,
    },
    Done,
}

impl<'a> Update<'a> {
    fn new(trail: &'a mut Trail, step: Step) -> Self {
        Self { trail, step, seen: Seen::NoChange }
    }

    fn request(&self) -> Again<'_> {
        let earlier = &self.trail.look;
        let Step::Reach { tries } = self.step else { return Again { earlier, depths: vec![0] } };
        let rows = DEEPEST_ROWS.min(self.trail.rows_to_mark() + SPARE_ROWS[tries]);
        let moves_on = self.trail.moves_on && rows.min(earlier.pane.history) > CHEAP_ROWS;
        Again { earlier, depths: if moves_on { vec![rows, NEAR_ROWS] } else { vec![rows] } }
    }

    /// Takes the looks of its request, and returns the next step.
    fn take_in(&mut self, looks: Vec<Look>) -> Step {
        let mut looks = looks.into_iter();
        let Some(mut look) = looks.next() else {
            self.trail.gone = Some(Gone::Closed);
            self.seen = Seen::Change;
            return Step::Done;
        };
        let last = &self.trail.look;
        let Step::Reach { tries } = self.step else {
            return if shows_no_news(&look, last) { Step::Done } else { Step::Reach { tries: 0 } };
        };
        // A command that takes single keys may be waiting for one, which only its read tells.
        let takes_keys = look.tty.input == Input::Raw && !look.tty.relays;
        if takes_keys && look.agent().is_none() && look.pane.cursor.column > 0 {
            look.tty.is_being_read = system::is_being_read(&look.pane);
        }
        if look.pane.dead || !look.is_unchanged_from(last) {
            self.seen = Seen::Change;
        }
        match self.trail.take_in(look) {
            Depth::TooShallow if tries + 1 < SPARE_ROWS.len() => Step::Reach { tries: tries + 1 },
            Depth::TooShallow => Step::Done,
            Depth::Enough => {
                self.trail.near = looks.next();
                Step::Done
            }
        }
    }
}

fn shows_no_news(glance: &Look, last: &Look) -> bool {
    glance.is_unchanged_from(last)
        && glance.state() == last.state()
        && glance.tty.is_being_read.is_none_or(|is_read| Some(is_read) == last.tty.is_being_read)
}
