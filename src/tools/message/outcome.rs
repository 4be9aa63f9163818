//! When a receiver has answered a message, and what it said.

use std::time::Duration;

use crate::common::text::whole_words;
use crate::pane::screen::{Activity, KnownAgent, ScreenReply};
use crate::pane::{Gone, Moment, NewOutput, Sent, Snapshot, end_of_page, is_resting, screen};
use crate::tools::wait::{Until, gone, timed_out};
use crate::transcript::{RecordedTurn, TurnProgress};

/// How long an idle receiver's answer must stay unchanged, after it was seen to work.
const DONE_AFTER_WORK: Duration = Duration::from_millis(800);
/// The answer must stay unchanged for longer if no work was seen, since that may not have begun.
const DONE_WITHOUT_WORK: Duration = Duration::from_secs(2);
/// If the receiver's state can't be told, only this much quiet after an answer ends the wait.
const DONE_UNKNOWN: Duration = Duration::from_secs(15);
/// This much quiet is enough if a transcript that marks no ends has the model's words last.
const DONE_AFTER_LAST_WORD: Duration = Duration::from_millis(250);
/// This much quiet is needed if the transcript should mark the end of the turn, and has not.
const DONE_WITHOUT_END: Duration = Duration::from_secs(3);
/// After the end of a turn, the screen has so long to follow, so that the result has the right state.
const SCREEN_FOLLOWS: Duration = Duration::from_secs(1);
/// What an idle agent has left running may be a server, which never ends.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(60);
/// A redraw may show the message in the box again, and a transcript may be written late.
const TAKEN_BACK_STABLE_FOR: Duration = Duration::from_secs(2);
const QUESTION_STABLE_FOR: Duration = Duration::from_millis(50);

pub struct Replying {
    pub sent: Sent,
    timeout: Duration,
    for_user: bool,
    receiver: Option<KnownAgent>,
    has_worked: bool,
    activity: Activity,
    pub answer: ScreenReply,
    /// When the activity or the answer last changed. The rest of a screen may never hold still.
    changed: Moment,
    /// The answer as it was while the receiver rested with somebody's draft in its box.
    before_draft: Option<ScreenReply>,
    /// What its transcript says of the turn, and since when.
    progress: Option<TurnProgress>,
    progressed: Moment,
}

impl Replying {
    pub fn new(snapshot: &Snapshot, sent: Sent, until: &Until) -> Self {
        Self {
            sent,
            timeout: until.timeout,
            for_user: until.for_user,
            receiver: snapshot.agent().cloned(),
            has_worked: snapshot.activity == Activity::Working,
            activity: Activity::Unknown,
            answer: ScreenReply::default(),
            changed: Moment::default(),
            before_draft: None,
            progress: None,
            progressed: Moment::default(),
        }
    }

    /// Says why the wait is over, once it is. `turn` is what the transcript has after our message.
    pub fn outcome(
        &mut self,
        new_output: &NewOutput,
        turn: Option<&RecordedTurn>,
        moment: Moment,
    ) -> Option<ReplyOutcome> {
        let snapshot = &new_output.snapshot;
        // A dead pane shows tmux's notice, maybe in place of the answer.
        if moment.shows_change() && new_output.gone.is_none() {
            self.take_in(snapshot, moment);
        }
        self.has_worked |= snapshot.activity == Activity::Working;
        let progress = turn.map(RecordedTurn::progress);
        if progress != self.progress {
            (self.progress, self.progressed) = (progress, moment);
        }
        let before_next_turn = self.answer_before_next_turn(snapshot);
        let stable_for = moment.since(self.changed);
        let has_answer = !self.answer.text.is_empty();
        let is_idle = is_resting(snapshot);
        let is_taken_back = self.is_taken_back(turn);
        match (&snapshot.activity, progress) {
            _ if let Some(how) = new_output.gone => Some(ReplyOutcome::Gone(how)),
            _ if self.sent.receiver_has_left(snapshot) => Some(ReplyOutcome::Exited),
            (_, None) if let Some(answer) = before_next_turn => {
                self.answer = ScreenReply { is_followed: true, ..answer };
                Some(self.ending(turn))
            }
            (_, Some(TurnProgress::CutShort)) if self.has_reply(turn) => {
                Some(ReplyOutcome::CutShort)
            }
            _ if is_taken_back && stable_for >= TAKEN_BACK_STABLE_FOR => {
                self.answer = ScreenReply { whole: true, ..ScreenReply::default() };
                Some(ReplyOutcome::CutShort)
            }
            _ if !is_taken_back && self.is_done(turn, is_idle, moment) => Some(self.ending(turn)),
            (Activity::Asking(_), _) if stable_for >= QUESTION_STABLE_FOR && !self.for_user => {
                Some(ReplyOutcome::Asks)
            }
            (_, Some(TurnProgress::AwaitsBackground))
                if is_idle && stable_for >= BACKGROUND_PATIENCE =>
            {
                Some(ReplyOutcome::LeftRunning)
            }
            (Activity::Unknown, None | Some(TurnProgress::MayBeOver | TurnProgress::Over))
                if has_answer && stable_for >= DONE_UNKNOWN =>
            {
                Some(ReplyOutcome::Quiet)
            }
            _ => (moment.elapsed >= self.timeout).then_some(ReplyOutcome::TimedOut(self.timeout)),
        }
    }

    fn is_done(&self, turn: Option<&RecordedTurn>, is_idle: bool, moment: Moment) -> bool {
        let stable_for = moment.since(self.changed);
        let since_progress = moment.since(self.progressed);
        let is_done_by_screen = (self.has_worked && stable_for >= DONE_AFTER_WORK)
            || (!self.answer.text.is_empty() && stable_for >= DONE_WITHOUT_WORK);
        match self.progress {
            Some(TurnProgress::Over) if self.has_reply(turn) => {
                is_idle || since_progress >= SCREEN_FOLLOWS
            }
            Some(TurnProgress::MayBeOver) if self.has_reply(turn) => {
                is_idle && stable_for.min(since_progress) >= DONE_AFTER_LAST_WORD
            }
            Some(TurnProgress::AwaitsBackground) => false,
            Some(TurnProgress::UnderWay) => {
                is_idle && is_done_by_screen && stable_for.min(since_progress) >= DONE_WITHOUT_END
            }
            _ => is_idle && is_done_by_screen,
        }
    }

    /// Follows the input box. If the receiver sets to work on a draft, it has ended our turn,
    /// however short its rest was.
    fn answer_before_next_turn(&mut self, snapshot: &Snapshot) -> Option<ScreenReply> {
        match snapshot.activity {
            Activity::Idle => {}
            Activity::Draft(_) if self.answer.whole && !self.answer.text.is_empty() => {
                self.before_draft = Some(self.answer.clone());
            }
            Activity::Working => {
                return self.before_draft.take().filter(|_| snapshot.unsent().is_none());
            }
            _ => self.before_draft = None,
        }
        None
    }

    /// Returns whether the turn ended in an answer or in an error. The screen counts only if the
    /// transcript has no answer, since a model may quote an error.
    fn ending(&self, turn: Option<&RecordedTurn>) -> ReplyOutcome {
        let on_screen = || self.receiver.as_ref()?.failure_in(&self.answer.text);
        let cause = turn.and_then(RecordedTurn::failure);
        let cause = cause.or_else(|| on_screen().filter(|_| !self.has_reply(turn)));
        cause.map_or(ReplyOutcome::Answered, |cause| ReplyOutcome::Failed(whole_words(cause, 300)))
    }

    /// Interrupted before it has said anything, an agent may move the message back into its input box.
    fn is_taken_back(&self, turn: Option<&RecordedTurn>) -> bool {
        let Activity::Draft(draft) = &self.activity else { return false };
        let is_ours = screen::id_in(self.sent.message()).is_some_and(|id| draft.contains(id));
        !self.answer.whole
            && (is_ours || (self.has_worked && turn.is_some_and(RecordedTurn::is_only_asked)))
    }

    fn has_reply(&self, turn: Option<&RecordedTurn>) -> bool {
        turn.is_some_and(|turn| turn.reply(&self.answer.text).is_some())
    }

    /// Whether the start of the answer lies in a history that only the agent itself can show.
    pub fn needs_paging(&self, snapshot: &Snapshot) -> bool {
        !self.answer.whole
            && snapshot.pane.alternate
            && self.receiver.as_ref().is_some_and(KnownAgent::pages)
    }

    fn take_in(&mut self, snapshot: &Snapshot, moment: Moment) {
        let mut answer =
            screen::answer(snapshot.text(), self.sent.message(), self.receiver.as_ref());
        // An agent can take seconds to show that it has got the message.
        if !answer.whole
            && !self.has_worked
            && self.sent.earlier_page == Some(end_of_page(snapshot))
        {
            answer.text.clear();
        }
        let is_same = snapshot.activity == self.activity
            && (snapshot.question().is_some() || answer == self.answer);
        if !is_same {
            self.changed = moment;
        }
        self.activity = snapshot.activity.clone();
        self.answer = answer;
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReplyOutcome {
    Answered,
    /// Its turn ended in this error.
    Failed(String),
    /// It was interrupted, or another message reached it, before it had answered ours.
    CutShort,
    /// It has long been idle, but work that it started for us is still running.
    LeftRunning,
    /// The receiver typed these messages into our own pane.
    TypedToUs(Vec<String>),
    Asks,
    /// Its state can't be told, and it has added nothing for long.
    Quiet,
    TimedOut(Duration),
    Exited,
    Gone(Gone),
}

impl ReplyOutcome {
    /// Whether no more of the reply can come.
    pub fn is_final(&self) -> bool {
        matches!(
            self,
            Self::Answered
                | Self::Failed(_)
                | Self::CutShort
                | Self::TypedToUs(_)
                | Self::Exited
                | Self::Gone(_)
        )
    }

    /// Tells the model this outcome.
    pub fn note(&self) -> String {
        match self {
        Self::Answered => "[it has answered]".into(),
        Self::Failed(cause) => format!("[its turn failed, so this is no whole answer: {cause}]"),
        Self::CutShort => {
            "[it was interrupted, or given another message, before it had answered. tmux_read shows what followed]".into()
        }
        Self::LeftRunning => {
            "[it is idle, but work that it started is still running in the background] [tmux_wait gets the rest]".into()
        }
        Self::TypedToUs(_) => "[it typed this reply into our pane]".into(),
        Self::Asks => "[it asks something before it can go on] [tmux_wait with for_user=true lets the user answer, and gets the rest]".into(),
        Self::Quiet => "[it has gone quiet, and may not be done]".into(),
        Self::TimedOut(timeout) => timed_out(*timeout) + " [tmux_wait gets the rest]",
        Self::Exited => "[it exited]".into(),
        Self::Gone(how @ Gone::Respawned) => gone(*how).into(),
        Self::Gone(_) => "[it exited, and its pane closed]".into(),
    }
    }
}
