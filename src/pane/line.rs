//! Whether the line at a shell's prompt is empty.

use unicode_width::UnicodeWidthStr;

use super::look::{CursorRow, Look};
use super::script::is_end_marker;
use super::shell::{Shell, ends_like_prompt};
use crate::screen::Input;

const HOME: &str = "\x1b[H";
const END: &str = "\x1b[F";
const LEFT: &str = "\x1b[D";
const RIGHT: &str = "\x1b[C";
const ERASE: &str = "\x7f";
/// A prompt on the right ends within this many columns of the edge.
const RIGHT_MARGIN: usize = 3;
/// How zsh names what is still open in its `>` prompt, and fish its `read`.
#[rustfmt::skip]
const STILL_OPEN: [&str; 21] = [
    "quote", "dquote", "bquote", "heredoc", "heredocd", "pipe", "cmdand", "cmdor", "cmdsubst", "subsh", "cursh",
    "for", "while", "if", "then", "else", "case", "function", "array", "math", "read",
];

/// Whether the line is a prompt with nothing after it, as far as its look can tell.
pub(super) fn looks_empty(look: &Look) -> bool {
    let left = look.cursor_row().left;
    let prompt_ends = left.split_inclusive(' ').filter(|word| ends_like_prompt(word));
    ends_like_prompt(&left) && prompt_ends.count() == 1
}

/// Whether the line is plainly half typed. A line that is not may still be.
pub(super) fn shows_draft(look: &Look) -> bool {
    let CursorRow { left, right } = look.cursor_row();
    let cursor = look.pane.cursor;
    let right_edge = cursor.column + right.trim_end().width();
    let has_right_prompt = right.starts_with("  ") && right_edge + RIGHT_MARGIN >= look.pane.width;
    let has_text_after = !right.trim().is_empty() && !has_right_prompt;
    let has_text_below = look.visible_rows().len() > cursor.row + 1;
    let is_in_a_word = !left.ends_with(' ')
        && !ends_like_prompt(&left)
        && left.split_inclusive(' ').any(ends_like_prompt);
    has_text_after || has_text_below || is_in_a_word
}

/// Whether the prompt asks for the rest of a command.
pub(super) fn continues_a_command(look: &Look, shell: Shell) -> bool {
    let left = look.cursor_row().left;
    match left.trim().strip_suffix('>') {
        // A bare `>` is someone's own prompt only if no other kind of line leads up to it.
        Some("") => {
            let before = look.capture.text.lines().rfind(|line| !line.starts_with('>'));
            before.is_some_and(|line| !is_end_marker(line))
        }
        Some(words) => words.rsplit(' ').next().is_some_and(|last| STILL_OPEN.contains(&last)),
        None => shell == Shell::Zsh && left.trim().is_empty(),
    }
}

/// Whether the pane ends in the text that we typed last, so that the line is ours to finish.
pub(super) fn ends_in(look: &Look, typed: &str) -> bool {
    !typed.trim().is_empty() && look.text().ends_with(typed.trim_end())
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Line {
    Empty,
    HalfTyped,
}

/// Tells an empty line from one that only looks so: it steps back, and types a space.
/// Only on an empty line does the cursor end up further on than it was.
///
/// The line is left as it was, whatever it held. No step rings a bell on an empty line.
pub struct Probe {
    column: usize,
    width: usize,
    back: &'static str,
    /// Undoes `back`, on a line where that had an effect.
    forth: String,
}

impl Probe {
    pub fn new(look: &Look, shell: Shell) -> Self {
        let (back, forth) = match shell {
            // With no line editor, the only way back is to erase a character and retype it.
            _ if look.tty.input == Input::Lines => {
                (ERASE, look.cursor_row().left.pop().map(String::from).unwrap_or_default())
            }
            Shell::Zsh | Shell::Fish => (LEFT, RIGHT.into()),
            _ => (HOME, END.into()),
        };
        Self { column: look.pane.cursor.column, width: look.pane.width.max(1), back, forth }
    }

    pub fn keys(&self) -> String {
        format!("{} ", self.back)
    }

    /// What the line was; `None` while the look gives no sign of the keys.
    pub fn outcome(&self, look: &Look) -> Option<Line> {
        if shows_draft(look) {
            return Some(Line::HalfTyped);
        }
        let has_advanced = look.pane.cursor.column % self.width == (self.column + 1) % self.width;
        has_advanced.then_some(Line::Empty)
    }

    pub fn keys_to_undo(&self, line: Line) -> String {
        match line {
            Line::Empty => ERASE.into(),
            Line::HalfTyped => format!("{ERASE}{}", self.forth),
        }
    }

    pub fn is_undone(&self, look: &Look) -> bool {
        look.pane.cursor.column == self.column
    }
}
