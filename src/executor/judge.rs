//! What is in front in a pane, and what it is doing: from its processes, its terminal and its screen.

use super::look::{Program, around_cursor};
use super::shell::{Shell, ends_like_prompt};
use super::{Executor, Look};
use crate::screen::{self, Activity, Asks, Input, Question, Receiver, Screen};
use crate::system::{self, Foreground, Processes, program_name};
use crate::tmux::{Capture, Pane};

/// How another `kimi-tmux` shows that it waits for a task, or for its user's yes.
pub const FOLLOW_UP_PROMPT: &str = "kimi-tmux> ";
pub const CONFIRM_PROMPT: &str = "Allow? [y]es, [n]o and why, [a]lways for this pane: ";
/// Programs that a key binding runs inside the shell's own process group.
const PICKERS: [&str; 5] = ["fzf", "sk", "peco", "atuin", "mcfly"];

impl Executor {
    pub(super) fn agent_in(&self, front: &Foreground) -> Option<&Receiver> {
        front.commands.iter().find_map(|command| self.receivers().identify(command))
    }

    pub(super) fn judge(
        &self,
        pane: Pane,
        own: bool,
        capture: Capture,
        rows: usize,
        processes: &Processes,
    ) -> Look {
        let Capture { styled, text } = capture;
        // A dead pane's terminal may be another pane's by now.
        let mut front = processes.foreground(pane.pid).filter(|_| !pane.dead).unwrap_or_default();
        let input = if pane.dead { Input::Unknown } else { system::input_mode(&pane.tty) };
        let Pane { cursor, cursor_visible, alternate, width, .. } = pane;
        let screen = Screen { styled: &styled, cursor, cursor_visible, alternate, width, input };
        let (left, _) = around_cursor(&styled, cursor);
        let (program, activity) = if pane.dead {
            (Program::Dead, Activity::Unknown)
        } else if let Some(shell) = shell_in_front(&mut front, &pane) {
            shell_state(shell, &pane, &front, &screen, &left)
        } else if let Some(agent) = self.agent_in(&front) {
            (Program::Agent(agent.name().into()), screen::assess(&screen, Some(agent)).activity)
        } else if input == Input::Raw && front.runs(&[env!("CARGO_PKG_NAME")]) {
            (Program::Peer, peer_activity(&left, &text))
        } else {
            (Program::Other, screen::assess(&screen, None).activity)
        };
        let rows = if alternate { 0 } else { rows.min(pane.history) };
        Look { pane, own, text, rows, styled, front, input, program, activity }
    }
}

/// A shell that has lent its terminal to a child of its own group is not in front; the child is.
fn shell_in_front(front: &mut Foreground, pane: &Pane) -> Option<Shell> {
    // Where processes can't be seen, as in a sandbox, tmux's word is all there is.
    let by_name = [pane.command.clone()];
    let shell = Shell::interactive(front.commands.first().map_or(&by_name, Vec::as_slice))?;

    match front.commands.iter().position(|command| PICKERS.contains(&program_name(command))) {
        Some(child) => front.pass_to(child),
        None => return Some(shell),
    }
    shell_in_front(front, pane)
}

fn shell_state(
    shell: Shell,
    pane: &Pane,
    front: &Foreground,
    screen: &Screen,
    left_of_cursor: &str,
) -> (Program, Activity) {
    let takes_a_line = match screen.input {
        Input::Unknown => !screen.alternate,
        Input::Raw => !screen.alternate && system::edits_lines(&pane.tty),
        _ => {
            shell == Shell::Dash
                && front.commands.len() == 1
                && !left_of_cursor.is_empty()
                && !left_of_cursor.trim_end().ends_with(':')
                && system::is_being_read(&pane.tty) != Some(false)
        }
    };
    let shows_prompt = left_of_cursor.split_inclusive(' ').any(ends_like_prompt);
    // The shell's own `read` can ask a question, but a half-typed `ls file? ` is none.
    match screen::assess(screen, None).activity {
        asking @ Activity::Asking(_) if !(takes_a_line && shows_prompt) => {
            (Program::Shell { shell, at_prompt: false }, asking)
        }
        _ => (Program::Shell { shell, at_prompt: takes_a_line }, Activity::Unknown),
    }
}

fn peer_activity(left_of_cursor: &str, text: &str) -> Activity {
    let line = text.lines().next_back().filter(|_| !left_of_cursor.is_empty()).unwrap_or_default();
    match line.strip_prefix(FOLLOW_UP_PROMPT.trim_end()).map(str::trim) {
        Some("") => Activity::Idle,
        Some(draft) => Activity::Draft(draft.into()),
        None if line.starts_with(CONFIRM_PROMPT.trim_end()) => {
            let request = text.rsplit("\n\n").next().unwrap_or(line);
            Activity::Asking(Question { kind: Asks::Permission, text: request.into() })
        }
        None => Activity::Working,
    }
}
