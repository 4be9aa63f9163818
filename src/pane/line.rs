//! Whether someone's text is on a pane's line, as far as a look can tell. `knock` finds out the rest.

use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use super::look::{CursorRow, Look};
use super::prompt::{ends_in_only_sign, ends_like_prompt, holds_prompt};
use super::strokes::Strokes;
use super::unfinished;
use crate::screen::Activity;
use crate::text;

/// A prompt on the right ends within this many columns of the edge.
const RIGHT_MARGIN: usize = 3;

/// Whether the line is a prompt with nothing after it, as far as its look can tell.
pub(super) fn looks_empty(look: &Look) -> bool {
    ends_in_only_sign(&look.cursor_row().left)
}

/// Whether a new pane shows its prompt, and not a question of a start-up file's.
pub fn is_first_prompt(look: &Look) -> bool {
    let left = look.cursor_row().left;
    // `read -e` and its kin use the line editor, as the prompt does.
    let asks = left.trim_end().ends_with([':', '?']) && !holds_prompt(&left);
    (look.at_prompt() && !asks) || look.activity == Activity::Idle
}

/// Whether the line is plainly half typed. A line that is not may still be.
pub(super) fn shows_draft(look: &Look) -> bool {
    let CursorRow { left, right } = look.cursor_row();
    let cursor = look.pane.cursor;
    let right_edge = cursor.column + right.trim_end().width();
    let has_right_prompt = right.starts_with("  ") && right_edge + RIGHT_MARGIN >= look.pane.width;
    let has_text_after = !right.trim().is_empty() && !has_right_prompt;
    let has_text_below = look.visible_rows().len() > cursor.row + 1;
    let is_in_a_word = !left.ends_with(' ') && !ends_like_prompt(&left) && holds_prompt(&left);
    let searches_history = left.contains("i-search)`");
    has_text_after || has_text_below || is_in_a_word || searches_history
}

/// The command of which the prompt asks for the rest, masked.
pub(super) fn unfinished_command(look: &Look) -> Option<String> {
    unfinished::command(look.text(), &look.cursor_row().left)
}

/// Whether the pane ends in the text that we typed last, so that the line is ours to finish.
pub(super) fn ends_in(look: &Look, typed: &str) -> bool {
    !typed.trim().is_empty() && look.text().ends_with(typed.trim_end())
}

/// The screen as far as the cursor. A full row runs on into the next.
pub(super) fn up_to_cursor(look: &Look) -> String {
    let mut so_far = String::new();
    for row in text::plain(&look.capture.styled).lines().take(look.pane.cursor.row) {
        so_far.push_str(row);
        if row.width() < look.pane.width {
            so_far.push('\n');
        }
    }
    so_far + &look.cursor_row().left
}

/// How we began what the input box of an agent or a REPL holds. Not every Enter empties one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Begun {
    /// Masked, and with no spaces. It is empty after a key that may have recalled an old line.
    start: String,
    /// Whether the box may show it as `[Pasted text]` or the like.
    may_be_folded: bool,
}

impl Begun {
    /// For strokes into an empty box; `None` if they can put nothing there.
    pub fn by(strokes: &Strokes, look: &Look) -> Option<Self> {
        const KEPT_CHARACTERS: usize = 20;
        let text = look
            .masked(&strokes.echo(look)?.chars().chain(strokes.characters()).collect::<String>());
        let start: String = squeezed(&text).chars().take(KEPT_CHARACTERS).collect();
        let may_recall = strokes.keys.iter().any(|key| key.moves());
        let may_be_folded = !strokes.keys.iter().any(|key| key.submits());
        (!start.is_empty() || may_recall).then_some(Self { start, may_be_folded })
    }

    /// Whether this text holds what we began with.
    pub(super) fn is_in(&self, text: &str) -> bool {
        !self.start.is_empty() && squeezed(text).contains(&self.start)
    }

    /// `typed` is the text that we typed last, if no key has followed. Nothing may stand after it.
    pub(super) fn is_all_of(&self, draft: &str, typed: Option<&str>) -> bool {
        let draft = squeezed(draft);
        let is_folded = self.may_be_folded && draft.starts_with('[') && draft.ends_with(']');
        let ends_as_typed = typed.is_none_or(|typed| draft.ends_with(&squeezed(typed)));
        is_folded || (draft.starts_with(&self.start) && ends_as_typed)
    }
}

/// A box wraps and indents text as it likes.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
