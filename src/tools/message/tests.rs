//! The steps of a message, each tested on snapshots that follow one another.

use std::fmt::Debug;
use std::time::Duration;

use super::delivery::*;
use super::outcome::{ReplyOutcome, Replying};
use crate::guard::{Doubt, Refusal};
use crate::pane::screen::Activity;
use crate::pane::tests::recorded::{
    changed_at, new_output, snapshot, snapshot_saying, snapshot_with,
};
use crate::pane::{Moment, NewOutput, Sent, Snapshot};
use crate::tools::wait::Until;
use crate::transcript::TurnProgress;
use crate::transcript::tests::turn_that_is;

const TIMEOUT: Duration = Duration::from_secs(60);

/// The names of recorded snapshots, each with its time in milliseconds.
type Snapshots = &'static [(u64, &'static str)];

/// Checks that the wait goes on until the last snapshot, and then has this outcome.
#[track_caller]
fn check<E: Debug + PartialEq>(
    snapshots: Snapshots,
    expected: E,
    mut outcome: impl FnMut(&str, Moment) -> Option<E>,
) {
    let outcomes: Vec<_> =
        snapshots.iter().map(|&(millis, name)| outcome(name, changed_at(millis))).collect();
    let (last, earlier) = outcomes.split_last().unwrap();
    assert!(
        earlier.iter().all(Option::is_none) && *last == Some(expected),
        "{snapshots:?} gave {outcomes:?}"
    );
}

#[test]
fn a_receiver_is_ready_once_it_has_stayed_idle() {
    use Readiness::{Ready, Refused};
    let draft = "my unfinished thought".into();
    let table: [(Snapshots, _); 7] = [
        (&[(0, "repl")], Ready),
        (&[(0, "claude/idle"), (350, "claude/idle"), (400, "claude/idle")], Ready),
        (
            &[
                (0, "claude/idle"),
                (300, "claude/working"),
                (500, "claude/idle"),
                (850, "claude/idle"),
                (900, "claude/idle"),
            ],
            Ready,
        ),
        (&[(0, "claude/draft")], Refused(Refusal::ReceiverHoldsDraft { draft })),
        (&[(0, "claude/working"), (200, "claude/command")], Refused(Refusal::ReceiverAsks)),
        (
            &[(0, "claude/working"), (60_000, "claude/working")],
            Refused(Refusal::StillWorking { after: TIMEOUT }),
        ),
        (
            &[
                (9000, "claude/working"),
                (28_000, "claude/shell-mode"),
                (29_000, "claude/shell-mode"),
            ],
            Refused(Refusal::NoInputBox),
        ),
    ];
    for (snapshots, expected) in table {
        let mut readying = Readying::new(TIMEOUT);
        check(snapshots, expected, |name, moment| readying.outcome(&snapshot(name), moment));
    }
}

#[test]
fn a_paste_is_over_when_the_box_has_stopped_filling() {
    let table: [(Snapshots, _); 4] = [
        (
            &[
                (1000, "claude/idle"),
                (1100, "claude/draft"),
                (1300, "claude/draft-lines"),
                (1550, "claude/draft-lines"),
                (1600, "claude/draft-lines"),
            ],
            Pasted::InBox,
        ),
        (&[(49_000, "claude/idle"), (50_000, "claude/idle")], Pasted::NotSeen),
        (
            &[(50, "claude/command"), (2000, "claude/command"), (2050, "claude/command")],
            Pasted::NotSeen,
        ),
        (&[(50, "claude/command"), (900, "claude/draft"), (1200, "claude/draft")], Pasted::InBox),
    ];
    for (snapshots, expected) in table {
        let mut pasting = Pasting::new(&snapshot("claude/idle"), "hello");
        check(snapshots, expected, |name, moment| pasting.outcome(&snapshot(name), moment));
    }
}

#[test]
fn enter_is_not_pressed_on_a_question_or_an_empty_box() {
    let table = [
        ("claude/draft", Pasted::InBox, None),
        ("claude/idle", Pasted::NotSeen, Some(Doubt::NeverInBox)),
        ("claude/command", Pasted::InBox, Some(Doubt::QuestionCameUp)),
        ("sleep", Pasted::Unwatched, None),
    ];
    for (name, pasted, doubt) in table {
        assert_eq!(doubt_before_enter(&snapshot(name), "hello", pasted), doubt, "{name}");
    }
}

#[test]
fn a_message_is_taken_when_two_snapshots_in_a_row_say_so() {
    let table: [(Snapshots, _); 5] = [
        (&[(50, "claude/working"), (100, "claude/idle")], Submission::Taken),
        (
            &[(50, "claude/idle"), (100, "claude/draft"), (2000, "claude/draft")],
            Submission::StillInBox,
        ),
        (
            &[(1950, "claude/draft"), (2000, "claude/idle"), (2050, "claude/idle")],
            Submission::Taken,
        ),
        (
            &[(2000, "claude/shell-mode"), (6000, "claude/idle"), (6050, "claude/idle")],
            Submission::Taken,
        ),
        (&[(19_000, "claude/shell-mode"), (20_000, "claude/shell-mode")], Submission::NoSign),
    ];
    let before = snapshot("claude/draft");
    for (snapshots, expected) in table {
        let mut submitting =
            Submitting::new(&before, "id:0123abcd", Pasted::InBox, Duration::from_secs(2));
        check(snapshots, expected, |name, moment| submitting.outcome(&snapshot(name), moment));
    }
}

#[test]
fn a_reply_is_done_when_the_answer_is_stable() {
    let table: [(Snapshots, _); 5] = [
        (
            &[
                (0, "claude/working"),
                (100, "claude/idle"),
                (850, "claude/idle"),
                (900, "claude/idle"),
            ],
            ReplyOutcome::Answered,
        ),
        (
            &[(0, "claude/idle"), (1900, "claude/idle"), (2000, "claude/idle")],
            ReplyOutcome::Answered,
        ),
        (
            &[(0, "claude/working"), (100, "claude/command"), (150, "claude/command")],
            ReplyOutcome::Asks,
        ),
        (&[(0, "claude/working"), (100, "bash")], ReplyOutcome::Exited),
        (&[(0, "claude/working"), (60_000, "claude/working")], ReplyOutcome::TimedOut(TIMEOUT)),
    ];
    let message =
        "[kimi-tmux from:lead id:00000002; answer here, in your own pane] coverage?\nplease";
    let before = snapshot("claude/placeholder");
    let sent = Sent::new(&before, message, None);
    for (snapshots, expected) in table {
        let mut replying = replying(&before, &sent);
        check(snapshots, expected, |name, moment| {
            replying.outcome(&new_output("claude/placeholder", message, name), None, moment)
        });
    }
}

#[test]
fn a_reply_off_the_screen_is_done_once_the_receiver_takes_up_a_draft() {
    let message =
        "[kimi-tmux from:lead id:00000002; answer here, in your own pane] coverage?\nplease";
    let before = snapshot("claude/placeholder");
    let sent = Sent::new(&before, message, None);
    let judged = |name, activity| {
        let mut snapshot = snapshot(name);
        snapshot.activity = activity;
        snapshot
    };
    let outcomes = |snapshots: Vec<Snapshot>| {
        let mut replying = replying(&before, &sent);
        let outcome = |snapshot| {
            replying.outcome(&NewOutput::new(snapshot, sent.start.clone()), None, changed_at(0))
        };
        let outcomes: Vec<_> = snapshots.into_iter().map(outcome).collect();
        (outcomes, replying.answer)
    };
    let drafted = || judged("claude/idle", Activity::Draft("and now?".into()));
    let echoed = snapshot_saying("claude/idle", "no tests.", "no tests. And now?");
    let working = || snapshot("claude/working");

    let (found, answer) = outcomes(vec![drafted(), echoed, working()]);
    assert_eq!(found, [None, None, Some(ReplyOutcome::Answered)]);
    assert!(answer.text.ends_with("Two files have no tests."), "{answer:?}");

    // It only seemed to rest if it works on with the draft in its box, or prints on.
    let unsure =
        [judged("claude/draft", Activity::Working), judged("claude/idle", Activity::Unknown)];
    for between in unsure {
        assert_eq!(outcomes(vec![drafted(), between, working()]).0, [None, None, None]);
    }
}

#[test]
fn a_transcript_knows_better_than_the_screen_when_a_reply_is_done() {
    use ReplyOutcome::{Answered, LeftRunning};
    use TurnProgress::*;
    #[rustfmt::skip]
    let table: [(_, Snapshots, _); 7] = [
        (Over, &[(0, "claude/idle")], Answered),
        (Over, &[(0, "claude/working"), (950, "claude/working"), (1000, "claude/working")], Answered),
        (MayBeOver, &[(0, "claude/working"), (900, "claude/idle"), (1150, "claude/idle")], Answered),
        (UnderWay, &[(0, "claude/idle"), (2900, "claude/idle"), (3000, "claude/idle")], Answered),
        (AwaitsBackground, &[(0, "claude/idle"), (59_000, "claude/idle"), (60_000, "claude/idle")], LeftRunning),
        (AwaitsBackground, &[(0, "claude/working"), (60_000, "claude/working")], ReplyOutcome::TimedOut(TIMEOUT)),
        (CutShort, &[(0, "claude/working")], ReplyOutcome::CutShort),
    ];
    let message = "[kimi-tmux from:lead id:00000002; answer here, in your own pane] coverage?";
    let before = snapshot("claude/placeholder");
    let sent = Sent::new(&before, message, None);
    for (progress, snapshots, expected) in table {
        let (mut replying, turn) = (replying(&before, &sent), turn_that_is(progress));
        check(snapshots, expected, |name, moment| {
            replying.outcome(&new_output("claude/placeholder", message, name), Some(&turn), moment)
        });
    }
}

#[test]
fn what_was_on_the_screen_before_a_message_is_not_its_answer() {
    let (before, message) = (snapshot("claude/idle"), "[kimi-tmux id:0123abcd] and now?");
    let sent = Sent::new(&before, message, None);
    let mut replying = replying(&before, &sent);
    let snapshots = &[(0, "claude/idle"), (9000, "claude/idle"), (60_000, "claude/idle")];
    check(snapshots, ReplyOutcome::TimedOut(TIMEOUT), |name, moment| {
        replying.outcome(&new_output("claude/idle", message, name), None, moment)
    });
    assert_eq!(replying.answer.text, "");
}

#[test]
fn a_message_that_is_back_in_the_input_box_was_cut_short() {
    let (before, message) = (snapshot("claude/placeholder"), "[kimi-tmux id:0123abcd] and now?");
    let sent = Sent::new(&before, message, None);
    let mut replying = replying(&before, &sent);
    let back = NewOutput::new(
        snapshot_saying("claude/draft", "unfinished", "id:0123abcd"),
        sent.start.clone(),
    );
    check(&[(0, ""), (1900, ""), (2000, "")], ReplyOutcome::CutShort, |_, moment| {
        replying.outcome(&back, None, moment)
    });
    assert_eq!(replying.answer.text, "");
}

#[test]
fn an_answer_outlasts_the_death_of_its_pane() {
    let message =
        "[kimi-tmux from:lead id:00000002; answer here, in your own pane] coverage?\nplease";
    let before = snapshot("claude/placeholder");
    let sent = Sent::new(&before, message, None);
    let mut replying = replying(&before, &sent);
    check(
        &[(0, "claude/idle"), (100, "dead")],
        ReplyOutcome::Gone(crate::pane::Gone::Dead),
        |name, moment| {
            replying.outcome(&new_output("claude/placeholder", message, name), None, moment)
        },
    );
    assert!(replying.answer.text.starts_with("Coverage is 87 percent."), "{:?}", replying.answer);
}

#[test]
fn an_agent_whose_cursor_moves_is_left_to_other_senders() {
    let mut readying = Readying::new(TIMEOUT);
    let moved = snapshot_with("claude/idle", |raw| raw.pane.cursor.column -= 1);
    for (snapshot, is_held) in
        [(snapshot("claude/idle"), true), (moved, false), (snapshot("claude/working"), false)]
    {
        assert_eq!(readying.outcome(&snapshot, changed_at(0)), None);
        assert_eq!(readying.is_staying_idle(), is_held, "{snapshot:?}");
    }
}

fn replying(before: &Snapshot, sent: &Sent) -> Replying {
    Replying::new(before, sent.clone(), &Until { timeout: TIMEOUT, ..Until::default() })
}
