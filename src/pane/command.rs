//! Whether a command can be run in a pane, and when it has ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ending::CommandEnding;
use super::fingerprint::Fingerprint;
use super::header::has_header;
use super::line;
use super::look::{Look, Program};
use super::moment::Moment;
use super::refusal::Refusal;
use super::script::{FOLDER_PREFIX, WRAPPER, end_marker, start_marker};
use super::shell::Shell;
use super::trail::{Output, Trail};
use crate::limits;
use crate::screen::{Activity, Input};

/// How long a prompt with no exit status, or something that may be a question, must stand.
const SIGN_STANDS: Duration = Duration::from_millis(700);
/// A run waits at least this long, since its files must last until the shell has opened them.
pub const SHORTEST_WAIT: Duration = Duration::from_millis(700);
/// How long a line that ends like a question must stand, if nothing is known to read the terminal.
const UNREAD_QUESTION_STANDS: Duration = Duration::from_millis(4200);

/// The shell that would run the command, if the pane is ready for one.
pub fn shell_for(look: &Look, command: &str) -> Result<Shell, Refusal> {
    if command.trim().is_empty() || command.len() > limits::WRITE_BYTES || command.contains('\0') {
        return Err(Refusal::UnfitCommand);
    }
    if has_header(command) {
        return Err(Refusal::CommandIsMessage);
    }
    match look.program {
        Program::Shell { shell: Shell::Other, .. } => Err(Refusal::UnknownShell),
        Program::Shell { shell, at_prompt: true } => {
            let is_in_use = line::shows_draft(look) || line::continues_a_command(look, shell);
            if is_in_use { Err(Refusal::HalfTypedLine) } else { Ok(shell) }
        }
        _ => Err(Refusal::NotAtPrompt),
    }
}

/// A command that we started, and whose end has not been reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Running {
    id: String,
    /// The prompt that it was typed at.
    prompt: Fingerprint,
}

impl Running {
    pub fn new(id: String, before: &Look) -> Self {
        Self { id, prompt: Fingerprint::of(before.cursor_row().left) }
    }

    /// Whether what passes for the shell's prompt is really this command, reading a line.
    pub(super) fn is_reading(&self, look: &Look) -> bool {
        look.at_prompt()
            && !self.shell_is_back(look)
            && !look.capture.text.contains(&end_marker(&self.id))
    }

    /// Why `tmux_run` returns, or `None` if it waits on.
    pub fn ending(
        &self,
        trail: &Trail,
        moment: Moment,
        timeout: Duration,
    ) -> Option<CommandEnding> {
        if let Some(ending) = self.finished(trail, moment) {
            Some(ending)
        } else if let Some(gone) = trail.gone {
            Some(CommandEnding::Gone(gone))
        } else if trail.look.question().is_some() && !moment.shows_change() {
            Some(CommandEnding::Asks)
        } else if moment.quiet >= SIGN_STANDS && waits_for_input(&trail.look, moment) {
            Some(CommandEnding::WaitsForInput)
        } else {
            (moment.elapsed >= timeout.max(SHORTEST_WAIT))
                .then_some(CommandEnding::TimedOut(timeout))
        }
    }

    /// How the command has ended, once the shell is ready for the next.
    pub(super) fn finished(&self, trail: &Trail, moment: Moment) -> Option<CommandEnding> {
        let look = &trail.look;
        let has_stood = moment.quiet >= SIGN_STANDS;
        if let Some(status) = self.exit_status(look) {
            return (look.shows_prompt() || has_stood).then_some(CommandEnding::Exited(status));
        }
        if !(has_stood && self.shell_is_back(look) && trail.has_moved()) {
            return None;
        }
        // Shells differ in whether the word starts with a capital.
        let is_denial =
            |line: &str| line.contains(FOLDER_PREFIX) && line.contains("ermission denied");
        let was_denied = trail.new_lines().iter().any(|line| is_denial(line.text));
        Some(if was_denied { CommandEnding::NotPermitted } else { CommandEnding::Interrupted })
    }

    /// What lies between the markers.
    pub fn output(&self, trail: &Trail) -> Output {
        let output = match trail.look.text().split_once(&start_marker(&self.id)) {
            Some((_, rest)) => Output { text: rest.into(), lost_past: None },
            // `clear` or a long output can take the first marker away.
            None => trail.output(),
        };
        let before_end = output.text.split(&end_marker(&self.id)).next().unwrap_or_default();
        Output { text: before_end.trim_end().trim_start_matches('\n').into(), ..output }
    }

    fn exit_status(&self, look: &Look) -> Option<u8> {
        let (_, rest) = look.capture.text.rsplit_once(&end_marker(&self.id))?;
        rest.lines().next()?.parse().ok()
    }

    /// Whether the shell is at its own prompt, and not in a `read` of the command's.
    fn shell_is_back(&self, look: &Look) -> bool {
        let left = look.cursor_row().left;
        let awaits_our_enter = left.ends_with(WRAPPER);
        // dash's modes are the same at its prompt and in a `read`, so only its screen tells them apart.
        let is_own_prompt = look.tty.input == Input::Raw
            || Fingerprint::of(&left) == self.prompt
            || look.capture.text.ends_with(&format!("^C\n{}", left.trim_end()));
        look.at_prompt() && !awaits_our_enter && is_own_prompt
    }
}

/// Signs of a pager, an editor, a REPL or a question in the program's own words.
fn waits_for_input(look: &Look, moment: Moment) -> bool {
    let left = look.cursor_row().left;
    let may_ask =
        left.trim_end().ends_with([':', '?', '>']) || (!left.is_empty() && look.shell().is_some());
    // "Running tests: " looks like "Your name: ", but then nothing reads the terminal.
    let is_read = look.tty.is_being_read == Some(true) || moment.quiet >= UNREAD_QUESTION_STANDS;
    look.pane.alternate
        || look.front.runs(&["less", "more", "most"])
        || look.activity == Activity::Idle
        || (may_ask && is_read)
}
