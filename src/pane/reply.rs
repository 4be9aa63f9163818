//! When a receiver has answered a message, and what it said.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ending::ReplyEnding;
use super::fingerprint::Fingerprint;
use super::look::Look;
use super::moment::Moment;
use super::origin::Origin;
use super::trail::Trail;
use super::wait::Until;
use crate::screen::{self, Activity, Answer, History, Receiver};
use crate::transcript::{Bookmark, Progress, Turn};

/// How long an idle receiver's answer must stand, after it was seen to work.
const DONE_AFTER_WORK: Duration = Duration::from_millis(800);
/// The same if no work was seen, since the work may not have begun.
const DONE_WITHOUT_WORK: Duration = Duration::from_secs(2);
/// With no way to tell its state, only long quiet after an answer ends the wait.
const DONE_UNKNOWN: Duration = Duration::from_secs(15);
/// The same if its transcript has the model's words last, and marks no ends.
const DONE_AFTER_LAST_WORD: Duration = Duration::from_millis(250);
/// The same if its transcript should mark the end, and has not.
const DONE_WITHOUT_END: Duration = Duration::from_secs(3);
/// After the end of a turn, the screen has so long to follow, so that the result has the right state.
const SCREEN_FOLLOWS: Duration = Duration::from_secs(1);
/// What an idle agent has left running may be a server, which never ends.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(60);
/// A redraw may show the message in the box again, and a transcript may be written late.
const TAKEN_BACK_STANDS: Duration = Duration::from_secs(2);
const QUESTION_STANDS: Duration = Duration::from_millis(50);
const SCROLL_TIMEOUT: Duration = Duration::from_secs(2);

/// A message that we have submitted, and whose reply has not been reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sent {
    /// Just before the message, which is its echo.
    pub origin: Origin,
    /// Set if the receiver keeps a transcript.
    pub bookmark: Option<Bookmark>,
    /// Of the conversation on the screen before the message. That is no answer to it.
    earlier_page: Option<Fingerprint>,
    /// The process group that got the message.
    group: Option<u32>,
    /// Of the screen on which some other result has shown how it ended.
    ending_shown: Option<Fingerprint>,
}

impl Sent {
    pub fn new(before: &Look, message: &str, bookmark: Option<Bookmark>) -> Self {
        let origin = Origin::of_write(before, Some(message));
        let (earlier_page, group) = (Some(end_of_page(before)), Some(before.front.group));
        Self { origin, bookmark, earlier_page, group, ending_shown: None }
    }

    /// Says that a result shows this look.
    pub fn note_shown(&mut self, look: &Look) {
        if self.ending_shown.is_some() {
            return;
        }
        let has_answered = || {
            let answer = screen::answer(look.text(), self.message(), look.agent());
            !answer.text.is_empty() && self.earlier_page != Some(end_of_page(look))
        };
        if self.receiver_has_left(look) || (is_resting(look) && has_answered()) {
            self.ending_shown = Some(end_of_page(look));
        }
    }

    /// Whether the pane has gone on to something else, so that a wait there is not for this reply.
    pub fn is_bygone(&self, look: &Look) -> bool {
        match (self.receiver_has_left(look), self.ending_shown) {
            // That it has exited is news, until another program has taken its place.
            (true, None) => !look.at_prompt() && !look.pane.dead,
            (true, Some(_)) => true,
            (false, None) => false,
            (false, Some(shown)) => !is_resting(look) || shown != end_of_page(look),
        }
    }

    fn receiver_has_left(&self, look: &Look) -> bool {
        look.at_prompt() || self.group.is_some_and(|group| group != look.front.group)
    }

    /// The message as the pane's looks give it.
    pub fn message(&self) -> &str {
        self.origin.echo().unwrap_or_default()
    }
}

pub struct Replying {
    pub sent: Sent,
    timeout: Duration,
    for_user: bool,
    receiver: Option<Receiver>,
    has_worked: bool,
    activity: Activity,
    pub answer: Answer,
    /// When the activity or the answer last changed. The rest of a screen may never hold still.
    changed: Moment,
    /// What its transcript says of the turn, and since when.
    progress: Option<Progress>,
    progressed: Moment,
}

impl Replying {
    pub fn new(look: &Look, sent: Sent, until: &Until) -> Self {
        Self {
            sent,
            timeout: until.timeout,
            for_user: until.for_user,
            receiver: look.agent().cloned(),
            has_worked: look.activity == Activity::Working,
            activity: Activity::Unknown,
            answer: Answer::default(),
            changed: Moment::default(),
            progress: None,
            progressed: Moment::default(),
        }
    }

    /// `turn` is what the receiver's transcript has, if the message was found there.
    pub fn ending(
        &mut self,
        trail: &Trail,
        turn: Option<&Turn>,
        moment: Moment,
    ) -> Option<ReplyEnding> {
        let look = &trail.look;
        // A dead pane shows tmux's notice, maybe in place of the answer.
        if moment.shows_change() && trail.gone.is_none() {
            self.take_in(look, moment);
        }
        self.has_worked |= look.activity == Activity::Working;
        let progress = turn.map(Turn::progress);
        if progress != self.progress {
            (self.progress, self.progressed) = (progress, moment);
        }
        let stood = moment.since(self.changed);
        let has_answer = !self.answer.text.is_empty();
        let is_idle = is_resting(look);
        let is_taken_back = self.is_taken_back(turn);
        match (&look.activity, progress) {
            _ if trail.gone.is_some() => Some(ReplyEnding::Gone),
            _ if self.sent.receiver_has_left(look) => Some(ReplyEnding::Exited),
            (_, Some(Progress::CutShort)) if self.has_reply(turn) => Some(ReplyEnding::CutShort),
            _ if is_taken_back && stood >= TAKEN_BACK_STANDS => {
                self.answer = Answer { whole: true, ..Answer::default() };
                Some(ReplyEnding::CutShort)
            }
            _ if !is_taken_back && self.is_done(turn, is_idle, moment) => {
                Some(ReplyEnding::Answered)
            }
            (Activity::Asking(_), _) if stood >= QUESTION_STANDS && !self.for_user => {
                Some(ReplyEnding::Asks)
            }
            (_, Some(Progress::AwaitsBackground)) if is_idle && stood >= BACKGROUND_PATIENCE => {
                Some(ReplyEnding::LeftRunning)
            }
            (Activity::Unknown, None | Some(Progress::MayBeOver | Progress::Over))
                if has_answer && stood >= DONE_UNKNOWN =>
            {
                Some(ReplyEnding::Quiet)
            }
            _ => (moment.elapsed >= self.timeout).then_some(ReplyEnding::TimedOut(self.timeout)),
        }
    }

    fn is_done(&self, turn: Option<&Turn>, is_idle: bool, moment: Moment) -> bool {
        let stood = moment.since(self.changed);
        let since_progress = moment.since(self.progressed);
        let is_done_by_screen = (self.has_worked && stood >= DONE_AFTER_WORK)
            || (!self.answer.text.is_empty() && stood >= DONE_WITHOUT_WORK);
        match self.progress {
            Some(Progress::Over) if self.has_reply(turn) => {
                is_idle || since_progress >= SCREEN_FOLLOWS
            }
            Some(Progress::MayBeOver) if self.has_reply(turn) => {
                is_idle && stood.min(since_progress) >= DONE_AFTER_LAST_WORD
            }
            Some(Progress::AwaitsBackground) => false,
            Some(Progress::UnderWay) => {
                is_idle && is_done_by_screen && stood.min(since_progress) >= DONE_WITHOUT_END
            }
            _ => is_idle && is_done_by_screen,
        }
    }

    /// Interrupted before it has said anything, an agent may move the message back into its input box.
    fn is_taken_back(&self, turn: Option<&Turn>) -> bool {
        let Activity::Draft(draft) = &self.activity else { return false };
        let is_ours = screen::id_in(self.sent.message()).is_some_and(|id| draft.contains(id));
        !self.answer.whole
            && (is_ours || (self.has_worked && turn.is_some_and(Turn::is_only_asked)))
    }

    fn has_reply(&self, turn: Option<&Turn>) -> bool {
        turn.is_some_and(|turn| turn.reply(&self.answer.text).is_some())
    }

    /// Whether the start of the answer lies in a history that only the agent itself can show.
    pub fn needs_paging(&self, look: &Look) -> bool {
        !self.answer.whole
            && look.pane.alternate
            && self.receiver.as_ref().is_some_and(Receiver::pages)
    }

    fn take_in(&mut self, look: &Look, moment: Moment) {
        let mut answer = screen::answer(look.text(), self.sent.message(), self.receiver.as_ref());
        // An agent can take seconds to show that it has got the message.
        if !answer.whole && !self.has_worked && self.sent.earlier_page == Some(end_of_page(look)) {
            answer.text.clear();
        }
        let is_same =
            look.activity == self.activity && (look.question().is_some() || answer == self.answer);
        if !is_same {
            self.changed = moment;
        }
        self.activity = look.activity.clone();
        self.answer = answer;
    }
}

fn is_resting(look: &Look) -> bool {
    matches!(look.activity, Activity::Idle | Activity::Draft(_))
}

/// The part of an agent's conversation that its screen shows.
pub fn page_of(look: &Look) -> History {
    History::of(look.text(), look.agent())
}

/// Set for a known agent that is idle: what its conversation says, without signs and drawings.
pub fn words_at_rest(look: &Look) -> Option<Fingerprint> {
    let is_idle = look.agent().is_some() && look.activity == Activity::Idle;
    is_idle.then(|| Fingerprint::of(History::of(&look.screen(), look.agent()).letters()))
}

/// Of the visible rows alone, since looks differ in how much scrollback they have.
fn end_of_page(look: &Look) -> Fingerprint {
    Fingerprint::of(History::of(&look.screen(), look.agent()))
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
