//! When a receiver has answered a message, and what it said.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ending::ReplyEnding;
use super::look::Look;
use super::moment::Moment;
use super::origin::Origin;
use super::trail::Trail;
use crate::screen::{self, Activity, Answer, History, Receiver};

/// How long an idle receiver's answer must stand, after it was seen to work.
const DONE_AFTER_WORK: Duration = Duration::from_millis(800);
/// The same if no work was seen, since the work may not have begun.
const DONE_WITHOUT_WORK: Duration = Duration::from_secs(2);
/// With no way to tell its state, only long quiet after an answer ends the wait.
const DONE_UNKNOWN: Duration = Duration::from_secs(15);
const QUESTION_STANDS: Duration = Duration::from_millis(50);
const SCROLL_TIMEOUT: Duration = Duration::from_secs(2);

/// A message that we have submitted, and whose reply has not been reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sent {
    /// Just before the message, which is its echo.
    pub origin: Origin,
}

impl Sent {
    /// The message as the pane's looks give it.
    pub fn message(&self) -> &str {
        self.origin.echo().unwrap_or_default()
    }
}

pub struct Replying<'a> {
    message: &'a str,
    timeout: Duration,
    receiver: Option<Receiver>,
    /// The process group that got the message.
    group: u32,
    has_worked: bool,
    activity: Activity,
    pub answer: Answer,
    /// When the activity or the answer last changed. The rest of a screen may never hold still.
    changed: Moment,
}

impl<'a> Replying<'a> {
    pub fn new(look: &Look, sent: &'a Sent, timeout: Duration) -> Self {
        Self {
            message: sent.message(),
            timeout,
            receiver: look.agent().cloned(),
            group: look.front.group,
            has_worked: look.activity == Activity::Working,
            activity: Activity::Unknown,
            answer: Answer::default(),
            changed: Moment::default(),
        }
    }

    pub fn ending(&mut self, trail: &Trail, moment: Moment) -> Option<ReplyEnding> {
        let look = &trail.look;
        // A dead pane shows tmux's notice, maybe in place of the answer.
        if moment.shows_change() && trail.gone.is_none() {
            self.take_in(look, moment);
        }
        self.has_worked |= look.activity == Activity::Working;
        let stood = moment.since(self.changed);
        let has_answer = !self.answer.text.is_empty();
        let is_done = (self.has_worked && stood >= DONE_AFTER_WORK)
            || (has_answer && stood >= DONE_WITHOUT_WORK);
        match look.activity {
            _ if trail.gone.is_some() => Some(ReplyEnding::Gone),
            _ if look.front.group != self.group || look.at_prompt() => Some(ReplyEnding::Exited),
            Activity::Asking(_) if stood >= QUESTION_STANDS => Some(ReplyEnding::Asks),
            Activity::Idle | Activity::Draft(_) if is_done => Some(ReplyEnding::Answered),
            Activity::Unknown if has_answer && stood >= DONE_UNKNOWN => Some(ReplyEnding::Quiet),
            _ => (moment.elapsed >= self.timeout).then_some(ReplyEnding::TimedOut(self.timeout)),
        }
    }

    /// Whether the start of the answer lies in a history that only the agent itself can show.
    pub fn needs_paging(&self, look: &Look) -> bool {
        !self.answer.whole
            && look.pane.alternate
            && self.receiver.as_ref().is_some_and(Receiver::pages)
    }

    fn take_in(&mut self, look: &Look, moment: Moment) {
        let answer = screen::answer(look.text(), self.message, self.receiver.as_ref());
        let is_same =
            look.activity == self.activity && (look.question().is_some() || answer == self.answer);
        if !is_same {
            self.changed = moment;
        }
        self.activity = look.activity.clone();
        self.answer = answer;
    }
}

/// The part of an agent's conversation that its screen shows.
pub fn page_of(look: &Look) -> History {
    History::of(look.text(), look.agent())
}

/// After PageUp or PageDown: waits for the other page to be drawn.
pub struct Scrolling {
    before: History,
    latest: History,
}

#[derive(Debug, PartialEq)]
pub enum Scrolled {
    Moved,
    Stayed,
}

impl Scrolling {
    pub fn new(before: &Look) -> Self {
        Self { before: page_of(before), latest: page_of(before) }
    }

    pub fn ending(&mut self, look: &Look, moment: Moment) -> Option<Scrolled> {
        let previous = std::mem::replace(&mut self.latest, page_of(look));
        let is_drawn = self.latest == previous && look.activity == Activity::Idle;
        if is_drawn && self.latest != self.before {
            return Some(Scrolled::Moved);
        }
        (moment.elapsed >= SCROLL_TIMEOUT).then_some(Scrolled::Stayed)
    }
}
