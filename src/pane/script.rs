//! What a shell is given to run a command.
//!
//! The shell sources a private file, so no quoting, length or syntax error can garble the line.
//! The file paints the command over the line that was typed, and prints the exit status after it.

use std::path::{Path, PathBuf};

use unicode_width::UnicodeWidthStr;

use super::listing::Pane;
use super::shell::Shell;
use crate::text;

/// How the folder of the files is named, as it shows in a shell's complaints.
pub const FOLDER_PREFIX: &str = "kimi-tmux-";
/// The file that the typed line names, and so ends in.
pub(super) const WRAPPER: &str = "run";
/// A run's id has this many hex digits.
pub const ID_LENGTH: usize = 6;
/// How much of a command is painted in the pane.
const SHOWN_LINES: usize = 20;
const SHOWN_LINE_BYTES: usize = 1000;

pub struct Script {
    /// What to type at the prompt.
    pub line: String,
    /// What the pane shows in place of that line.
    pub echo: String,
    pub files: [File; 2],
    /// Set if the command could have ended the shell.
    pub in_subshell: bool,
}

pub struct File {
    pub path: PathBuf,
    pub text: String,
}

impl Script {
    /// For the shell of a pane at its prompt. The files go in `folder`.
    pub fn new(command: &str, id: &str, shell: Shell, pane: &Pane, folder: &Path) -> Self {
        let wrapper = folder.join(WRAPPER);
        let body = folder.join("command");
        // The space keeps it out of the shell's history.
        let line = format!(" {} {}", shell.source(), shell.quote(&wrapper.to_string_lossy()));
        let shown = shortened(command);
        let erase = erase_typed(&line, pane);
        let start = format!(
            r"printf '{erase}%s  \033[2m%s\033[0m\n' {} '{}'",
            shell.quote(&shown),
            start_marker(id)
        );
        let in_subshell = shell.may_exit(command);
        let source = shell.source_unpaged(&shell.quote(&body.to_string_lossy()));
        let source = if in_subshell { format!("( {source} )") } else { source };
        let end =
            format!(r"printf '\n\033[2m%s%s\033[0m\n' '{}' {}", end_marker(id), shell.status());
        let files = [
            File { path: body, text: format!("{command}\n") },
            File { path: wrapper, text: format!("{start}\n{source}\n{end}\n") },
        ];
        Self { line, echo: format!("{shown}  {}", start_marker(id)), files, in_subshell }
    }
}

/// The `printf` escapes that go back up to the prompt, and erase from there.
fn erase_typed(line: &str, pane: &Pane) -> String {
    let column = pane.cursor.column;
    // Where the line wraps, each shell lays it out in its own way, so it is left to stand.
    let fits = column + line.width() < pane.width;
    if fits { format!(r"\033[A\033[{}G\033[J", column + 1) } else { String::new() }
}

/// The command as the user sees it in the pane.
fn shortened(command: &str) -> String {
    let command = text::plain(command.trim()).replace('\t', "    ");
    let lines = command.lines().map(|line| &line[..line.floor_char_boundary(SHOWN_LINE_BYTES)]);
    let shown = lines.take(SHOWN_LINES).collect::<Vec<_>>().join("\n");
    if shown.len() < command.len() { shown + " …" } else { shown }
}

pub(super) fn start_marker(id: &str) -> String {
    format!("# run {id}")
}

/// The exit status follows it.
pub(super) fn end_marker(id: &str) -> String {
    format!("# {id}: exit ")
}

/// Whether the line says how some command ended.
pub(super) fn is_end_marker(line: &str) -> bool {
    let id = line.strip_prefix("# ").and_then(|rest| rest.get(..ID_LENGTH));
    id.is_some_and(|id| line.starts_with(&end_marker(id)))
}
