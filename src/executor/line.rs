//! Whether the line at a shell's prompt is empty. No prompt's look tells that, but the cursor does.

use std::time::Duration;

use super::guard::WritablePane;
use super::shell::{Shell, ends_like_prompt};
use super::{Error, Look, Result};
use crate::screen::Input;

const ECHO_TIMEOUT: Duration = Duration::from_secs(3);
const HOME: &str = "\x1b[H";
const END: &str = "\x1b[F";
const LEFT: &str = "\x1b[D";
const RIGHT: &str = "\x1b[C";
const ERASE: &str = "\x7f";

/// Whether the line is a prompt with nothing after it, as far as its look can tell.
pub fn looks_empty(look: &Look) -> bool {
    let (left, _) = look.around_cursor();
    ends_like_prompt(&left)
        && left.split_inclusive(' ').filter(|word| ends_like_prompt(word)).count() == 1
}

/// Refuses what is plainly a half-typed line, with no key pressed.
pub fn check_no_draft(look: &Look) -> Result<()> {
    let ((left, right), (x, y)) = (look.around_cursor(), look.pane.cursor);
    // A prompt on the right stands clear of the cursor, and ends at the edge.
    let reach = x + unicode_width::UnicodeWidthStr::width(right.trim_end());
    let right_prompt = right.starts_with("  ") && reach + 3 >= look.pane.width;
    let after = !right.trim().is_empty() && !right_prompt;
    let below = look.screen().lines().count() > y + 1;
    let mid_word = !left.ends_with(' ')
        && !ends_like_prompt(&left)
        && left.split_inclusive(' ').any(ends_like_prompt);
    if after || below || mid_word { Err(holds_draft(look)) } else { Ok(()) }
}

/// Refuses a prompt that asks for the rest of a command.
pub fn check_no_continuation(look: &Look, shell: Shell) -> Result<()> {
    // zsh names what is still open, and fish its `read`.
    const OPEN: &str = "quote dquote bquote heredoc heredocd pipe cmdand cmdor cmdsubst subsh cursh for while if then else case function array math read";
    let (left, _) = look.around_cursor();
    let continues = match left.trim().strip_suffix('>').and_then(|words| words.rsplit(' ').next()) {
        // A bare `>` is someone's own prompt only if no other kind of line leads up to it.
        Some("") if left.trim() == ">" => {
            let other = look.text.lines().rfind(|line| !line.starts_with('>'));
            other.is_some_and(|line| !super::run::is_marker(line))
        }
        Some(last) => OPEN.split(' ').any(|word| word == last),
        None => shell == Shell::Zsh && left.trim().is_empty(),
    };
    if continues { Err(holds_draft(look)) } else { Ok(()) }
}

/// Steps back, and types a space. Only on an empty line does the cursor end up further on.
///
/// The line is left as it was, whatever it held. Each step is one that rings no bell on an empty line.
pub async fn prove_empty(pane: &mut WritablePane<'_>, shell: Shell) -> Result<()> {
    let before = pane.look.clone();
    let (x, width) = (before.pane.cursor.0, before.pane.width.max(1));
    let (left, _) = before.around_cursor();
    let (back, forth) = match shell {
        _ if before.input == Input::Lines => {
            (ERASE, &left[left.floor_char_boundary(left.len().saturating_sub(1))..])
        }
        Shell::Zsh | Shell::Fish => (LEFT, RIGHT),
        _ => (HOME, END),
    };
    pane.paste(&format!("{back} "), false).await?;
    let advanced =
        |look: &Look| look.pane.cursor.0 % width == (x + 1) % width && check_no_draft(look).is_ok();
    let pushed_text = |look: &Look| check_no_draft(look).is_err();
    pane.until(ECHO_TIMEOUT, |look| advanced(look) || pushed_text(look)).await?;
    let empty = advanced(&pane.look);
    pane.paste(&format!("{ERASE}{}", if empty { "" } else { forth }), false).await?;
    pane.until(ECHO_TIMEOUT, |look| look.pane.cursor.0 == x).await?;
    if empty { Ok(()) } else { Err(holds_draft(&before)) }
}

fn holds_draft(look: &Look) -> Error {
    Error::Failed(format!(
        "Nothing was run: {} seems to have a half-typed command at its prompt, which was left as it is. Use another pane, or ask the user. If old text only lies below the prompt, the key C-l clears it.",
        look.pane
    ))
}
