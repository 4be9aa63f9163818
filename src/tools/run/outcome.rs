//! When `tmux_run` returns: at the end of its command, at a question, or on timeout.

use std::time::Duration;

use crate::pane::screen::Activity;
use crate::pane::{Gone, Moment, NewOutput, RunningCommand, Snapshot};
use crate::sys::InputMode;
use crate::tools::wait::{Outcome, gone, timed_out};

/// How long a prompt with no exit status, or what may be a question, must stay unchanged.
pub const SIGN_STABLE_FOR: Duration = Duration::from_millis(700);
/// A run waits at least this long, since its files must last until the shell has opened them.
pub const SHORTEST_WAIT: Duration = Duration::from_millis(700);
/// How long a shell's own hooks may take, before a command starts and before the next prompt.
pub const SLOWEST_HOOK: Duration = Duration::from_secs(10);
/// How long a command that reads the terminal and asks nothing must be quiet. It may only be
/// watching for a key while it works.
const SILENT_READ_STABLE_FOR: Duration = Duration::from_secs(2);
/// How long a line that ends like a question must stay, if nothing is known to read the terminal.
const UNREAD_QUESTION_STABLE_FOR: Duration = Duration::from_millis(4200);
/// How long a shell that has no prompt gets to show one, before a command is refused.
pub const PROMPT_DELAY: Duration = Duration::from_secs(3);

impl RunningCommand {
    /// Why `tmux_run` returns, or `None` if it waits on.
    pub fn outcome(
        &self,
        new_output: &NewOutput,
        moment: Moment,
        timeout: Duration,
    ) -> Option<CommandOutcome> {
        let snapshot = &new_output.snapshot;
        let is_late = moment.elapsed >= timeout.max(SHORTEST_WAIT);
        if let Some(outcome) = self.finished(new_output, moment) {
            Some(outcome)
        } else if let Some(gone) = new_output.gone {
            Some(CommandOutcome::Gone(gone))
        } else if let Some(status) = self.note_end(new_output) {
            is_late.then_some(CommandOutcome::Exited(status))
        } else if self.is_unstarted(snapshot) {
            (moment.elapsed >= SLOWEST_HOOK).then_some(CommandOutcome::NotStarted)
        } else if asks(snapshot, moment) {
            Some(CommandOutcome::Asks)
        } else if moment.quiet >= SIGN_STABLE_FOR
            && new_output.has_moved
            && waits_for_input(snapshot, moment)
        {
            Some(CommandOutcome::WaitsForInput)
        } else {
            is_late.then_some(CommandOutcome::TimedOut(timeout))
        }
    }

    /// How the command has ended, once the shell is ready for the next.
    pub fn finished(&self, new_output: &NewOutput, moment: Moment) -> Option<CommandOutcome> {
        let snapshot = &new_output.snapshot;
        let is_stable = moment.quiet >= SIGN_STABLE_FOR;
        if let Some(status) = self.note_end(new_output) {
            // A job that prints all the time keeps the cursor off the prompt.
            let has_drawn = snapshot.at_prompt() && !self.ends_in_status(snapshot);
            let may_be_in_a_hook = !snapshot.at_prompt() && snapshot.question().is_none();
            let gives_up = if may_be_in_a_hook { moment.quiet >= SLOWEST_HOOK } else { is_stable };
            return (snapshot.shows_prompt() || has_drawn || gives_up)
                .then_some(CommandOutcome::Exited(status));
        }
        if !(is_stable && self.shell_is_back(snapshot) && self.has_reached_pane(new_output)) {
            None
        } else if self.is_unstarted(snapshot) {
            Some(CommandOutcome::NotStarted)
        } else if snapshot.capture.text.contains("^C") || self.has_started(new_output) {
            Some(CommandOutcome::Interrupted)
        } else {
            Some(CommandOutcome::Cleared)
        }
    }
}

/// Why the wait for a command of ours ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CommandOutcome {
    Exited(u8),
    /// The prompt is back, with no exit status.
    Interrupted,
    /// The prompt is back, on a screen that has lost all trace of the command.
    Cleared,
    NotStarted,
    Asks,
    WaitsForInput,
    TimedOut(Duration),
    /// The user has typed a line for the model.
    UserTyped,
    Gone(Gone),
}

impl CommandOutcome {
    pub fn is_still_running(self) -> bool {
        matches!(self, Self::Asks | Self::WaitsForInput | Self::TimedOut(_) | Self::UserTyped)
    }

    /// The status as a shell would give it. 124 is that of `timeout`, and 130 that of Ctrl-C.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Exited(status) => status,
            Self::Gone(_) => 1,
            Self::Asks | Self::WaitsForInput | Self::TimedOut(_) | Self::UserTyped => 124,
            Self::Interrupted | Self::Cleared | Self::NotStarted => 130,
        }
    }

    /// Tells the model this outcome.
    pub fn note(self) -> String {
        match self {
        Self::Exited(status) => format!("exit status {status}"),
        Self::Interrupted => {
            "[back at the prompt with no exit status: it was interrupted]".into()
        }
        Self::Cleared => {
            "[it has ended, but the screen was cleared before its output and exit status were seen]"
                .into()
        }
        Self::NotStarted => {
            "[not run: the shell did not take the line that starts it]".into()
        }
        Self::Asks => "[still running: it asks something]".into(),
        Self::WaitsForInput => "[still running: it seems to wait for input]".into(),
        Self::TimedOut(timeout) => {
            timed_out(timeout) + " [tmux_wait gets its exit status]"
        }
        Self::UserTyped => Outcome::UserTyped.note(),
        Self::Gone(how) => gone(how).into(),
    }
    }
}

/// Whether the command asks something. Text that merely ends in `?` must be read for, or stay long.
fn asks(snapshot: &Snapshot, moment: Moment) -> bool {
    let is_unread =
        (snapshot.tty.input, snapshot.tty.is_being_read) == (InputMode::Lines, Some(false));
    snapshot.question().is_some_and(|question| match is_unread && question.text.ends_with('?') {
        true => moment.quiet >= UNREAD_QUESTION_STABLE_FOR,
        false => !moment.shows_change(),
    })
}

/// Whether a pager, an editor, a REPL, a further shell or the program's own question seems to wait.
pub fn waits_for_input(snapshot: &Snapshot, moment: Moment) -> bool {
    let left = snapshot.cursor_row().left;
    let may_ask = left.trim_end().ends_with([':', '?', '>'])
        || (!left.is_empty() && snapshot.shell().is_some());
    // "Running tests: " looks like "Your name: ", but then nothing reads the terminal.
    let is_read = snapshot.tty.is_being_read == Some(true);
    snapshot.pane.alternate
        || snapshot.front.runs(&["less", "more", "most"])
        || snapshot.activity == Activity::Idle
        || snapshot.shows_prompt()
        || (may_ask
            && (is_read
                || (moment.quiet >= UNREAD_QUESTION_STABLE_FOR && !snapshot.tty.is_ignored)))
        || (is_read && moment.quiet >= SILENT_READ_STABLE_FOR)
}

/// Whether a shell is in front that neither takes a command nor asks anything.
pub fn is_between_prompts(snapshot: &Snapshot) -> bool {
    let is_idle = snapshot.question().is_none() && snapshot.tty.is_being_read != Some(true);
    snapshot.shell().is_some() && !snapshot.at_prompt() && is_idle
}

/// Ends the wait for a shell that is between prompts.
pub fn next_prompt(new_output: &NewOutput, moment: Moment) -> Option<Outcome> {
    if let Some(gone) = new_output.gone {
        Some(Outcome::Gone(gone))
    } else if !is_between_prompts(&new_output.snapshot) && !moment.shows_change() {
        Some(Outcome::Done)
    } else {
        (moment.elapsed >= PROMPT_DELAY).then_some(Outcome::TimedOut(PROMPT_DELAY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pane::tests::recorded::{RUN_ID, changed_at, new_output, quiet_for, snapshot};

    const TIMEOUT: Duration = Duration::from_secs(60);
    const TIMED_OUT: u64 = 60_000;

    #[test]
    fn a_command_ends_by_its_marker_or_waits_for_input() {
        use CommandOutcome::*;
        let running = || RunningCommand::new(RUN_ID.into(), &snapshot("bash"));
        let table = [
            ("run-exited", changed_at(10), Some(Exited(1))),
            ("run-interrupted", quiet_for(100), None),
            ("run-interrupted", quiet_for(800), Some(Interrupted)),
            // The shell has shown nothing yet, so it is only slow.
            ("bash", quiet_for(800), None),
            ("run-asking", quiet_for(100), None),
            ("run-asking", quiet_for(800), Some(WaitsForInput)),
            ("run-reading", quiet_for(800), None),
            ("run-reading", quiet_for(2000), Some(WaitsForInput)),
            ("relayed-prompt", quiet_for(800), Some(WaitsForInput)),
            ("run-working", quiet_for(800), None),
            ("run-working", changed_at(TIMED_OUT), Some(TimedOut(TIMEOUT))),
            ("less", quiet_for(800), Some(WaitsForInput)),
            ("bash-read", changed_at(10), None),
            ("bash-read", quiet_for(10), Some(Asks)),
            ("dead", changed_at(10), Some(Gone(crate::pane::Gone::Dead))),
        ];
        for (now, moment, outcome) in table {
            assert_eq!(
                running().outcome(&new_output("bash", "", now), moment, TIMEOUT),
                outcome,
                "{now} {moment:?}"
            );
        }
        assert_eq!(running().output(&new_output("bash", "", "run-exited")).text, "failing");
    }
}
