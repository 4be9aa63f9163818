//! How a command of ours shows in a pane.
//!
//! Its script prints `# run ID` before it, and `# ID: exit STATUS` after it. The output is what
//! lies between those two markers.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::new_output::{NewOutput, PaneOutput};
use super::snapshot::Snapshot;
use crate::common::fingerprint::Fingerprint;
use crate::sys::InputMode;

/// A command's id has this many hex digits.
pub const ID_LENGTH: usize = 6;
/// The name of the script's file, which lies in a folder named after the id.
pub const SCRIPT: &str = "run";
/// The ends of the lines that we type, in fish and in the other shells.
const LINE_ENDS: [&str; 2] = ["; end", "2>/dev/null"];

/// A command that we started, and whose end has not been reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunningCommand {
    id: String,
    /// The prompt that it was typed at.
    prompt: Fingerprint,
    /// The process group of its shell, or of what relays to that.
    group: u32,
    pane_pid: u32,
    /// The exit status and the output as they were first seen, since the screen may be cleared
    /// before the prompt is back.
    #[serde(skip)]
    result: OnceLock<(u8, PaneOutput)>,
    /// Whether it is known to have started, though no snapshot may have shown that.
    #[serde(skip)]
    start: OnceLock<()>,
}

impl RunningCommand {
    pub fn new(id: String, before: &Snapshot) -> Self {
        let prompt = Fingerprint::of(before.cursor_row().left);
        Self {
            id,
            prompt,
            group: before.front.group,
            pane_pid: before.pane.pid,
            result: OnceLock::new(),
            start: OnceLock::new(),
        }
    }

    /// Whether what passes for the shell's prompt is really this command, reading a line.
    pub fn is_reading(&self, snapshot: &Snapshot) -> bool {
        let is_same_shell = snapshot.at_prompt() && snapshot.front.group == self.group;
        is_same_shell && snapshot.tty.input != InputMode::Raw && !self.has_ended(snapshot)
    }

    pub fn has_ended(&self, snapshot: &Snapshot) -> bool {
        self.exit_status(snapshot).is_some() || self.shell_is_back(snapshot)
    }

    /// Whether the command has ended, or its pane has died or been given another shell.
    pub fn is_over(&self, snapshot: &Snapshot) -> bool {
        self.has_ended(snapshot) || snapshot.pane.dead || snapshot.pane.pid != self.pane_pid
    }

    /// Returns the exit status, if it shows or has shown. The output is kept along with it.
    pub fn note_end(&self, new_output: &NewOutput) -> Option<u8> {
        if let Some(status) = self.exit_status(&new_output.snapshot) {
            self.result.get_or_init(|| (status, self.output_so_far(new_output)));
        }
        self.result.get().map(|(status, _)| *status)
    }

    /// The part of the command's output that the snapshot has, masked.
    pub fn on_screen(&self, snapshot: &Snapshot) -> String {
        let screen = if self.is_unstarted(snapshot) { "" } else { snapshot.text() };
        let after_start = screen.rsplit(&start_marker(&self.id)).next().unwrap_or_default();
        let is_ours = screen.contains(&self.id) || !snapshot.at_prompt();
        after_start
            .split(&end_marker(&self.id))
            .next()
            .filter(|_| is_ours)
            .unwrap_or_default()
            .into()
    }

    /// Notes that the command started before the next snapshot is taken.
    pub fn note_start(&self) {
        self.start.get_or_init(|| ());
    }

    /// Whether the pane has taken our line. `clear` can make the screen as it was before that.
    pub fn has_reached_pane(&self, new_output: &NewOutput) -> bool {
        new_output.has_moved || self.start.get().is_some()
    }

    /// Whether the output holds the start marker.
    pub fn has_started(&self, new_output: &NewOutput) -> bool {
        new_output.text().contains(&start_marker(&self.id))
    }

    /// What the command has printed, which lies between the markers.
    pub fn output(&self, new_output: &NewOutput) -> PaneOutput {
        self.result.get().map_or_else(|| self.output_so_far(new_output), |(_, it)| it.clone())
    }

    pub fn output_so_far(&self, new_output: &NewOutput) -> PaneOutput {
        let output = new_output.output_after(&start_marker(&self.id));
        let before_end = output.text.split(&end_marker(&self.id)).next().unwrap_or_default();
        PaneOutput { text: before_end.trim_end().trim_start_matches('\n').into(), ..output }
    }

    fn exit_status(&self, snapshot: &Snapshot) -> Option<u8> {
        let (_, rest) = snapshot.capture.text.rsplit_once(&end_marker(&self.id))?;
        rest.lines().next()?.parse().ok()
    }

    /// Whether the pane's last line holds the end marker, so that no prompt has been drawn yet.
    pub fn ends_in_status(&self, snapshot: &Snapshot) -> bool {
        snapshot
            .capture
            .text
            .lines()
            .next_back()
            .is_some_and(|line| line.contains(&end_marker(&self.id)))
    }

    /// Whether the line that we typed shows, and no sign that it ran.
    pub fn is_unstarted(&self, snapshot: &Snapshot) -> bool {
        let text = &snapshot.capture.text;
        text.contains(&script_file(&self.id)) && !text.contains(&start_marker(&self.id))
    }

    /// Whether the shell is at its own prompt, and not in a `read` or a shell of the command's.
    pub fn shell_is_back(&self, snapshot: &Snapshot) -> bool {
        let left = snapshot.cursor_row().left;
        let is_first_prompt = Fingerprint::of(&left) == self.prompt;
        let is_own_prompt = match snapshot.capture.text.split_once(&start_marker(&self.id)) {
            // No process can be seen there, so a new prompt may be that of a further shell.
            Some((_, output)) if snapshot.is_remote() => {
                output.lines().any(|line| line.ends_with("^C"))
            }
            None if snapshot.is_remote() => is_first_prompt,
            _ if snapshot.tty.input == InputMode::Raw => true,
            // dash's modes are the same at its prompt and in a `read`.
            _ => {
                is_first_prompt
                    || snapshot.capture.text.ends_with(&format!("^C\n{}", left.trim_end()))
            }
        };
        snapshot.shows_prompt()
            && snapshot.front.group == self.group
            && !ends_in_our_line(&left)
            && is_own_prompt
    }
}

pub fn start_marker(id: &str) -> String {
    format!("# run {id}")
}

/// The text that the script prints right before the exit status.
pub fn end_marker(id: &str) -> String {
    format!("# {id}: exit ")
}

pub fn ends_in_start_marker(line: &str) -> bool {
    line.rsplit_once(&start_marker("")).is_some_and(|(_, id)| id.len() == ID_LENGTH)
}

/// Whether the line says how some command ended.
pub fn is_end_marker(line: &str) -> bool {
    let id = line.strip_prefix("# ").and_then(|rest| rest.get(..ID_LENGTH));
    id.is_some_and(|id| line.starts_with(&end_marker(id)))
}

/// The end of the path that the typed line names.
pub fn script_file(id: &str) -> String {
    format!("{id}/{SCRIPT}")
}

/// Whether the text ends as a line that we type to run a script does.
pub fn ends_in_our_line(text: &str) -> bool {
    LINE_ENDS.iter().any(|end| text.ends_with(end))
}
