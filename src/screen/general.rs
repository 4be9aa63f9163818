//! The rules for a program with no profile. They go by the cursor, and use no regex.

use unicode_width::UnicodeWidthStr;

use super::grid::{Row, inner, is_rule, right_of, shows_work};
use super::{Activity, Input, Screen, Verdict, question};

/// How far from the input box a status line may be.
const STATUS_ROWS: usize = 3;

pub fn assess(screen: &Screen, rows: &[Row]) -> Verdict {
    let (x, y) = screen.cursor;
    let Some(row) = rows.get(y) else {
        return Activity::Unknown.because("the cursor is off the screen");
    };
    let start = y - rows[..y].iter().rev().take_while(|row| row.fills(screen.width)).count();
    let mut line: String = rows[start..y].iter().map(|row| row.text.as_str()).collect();
    line.push_str(&row.up_to(x));

    let input_box = input_box(screen, rows);
    let live = !screen.alternate && rows[y + 1..].iter().all(Row::is_blank);
    let question = match &input_box {
        Some(_) => None,
        None if live && screen.cursor_visible && !line.trim().is_empty() => {
            question::on_line(&line, &rows[..start], screen.input)
        }
        None => None,
    };
    if let Some(question) = question {
        return Activity::Asking(question).because("the cursor follows a question");
    }
    // A menu takes single keys, and an editor that shows one has the cursor in its text.
    let takes_keys = matches!(screen.input, Input::Raw | Input::Unknown);
    let may_be_menu = takes_keys && (!screen.cursor_visible || !screen.alternate && row.is_blank());
    if may_be_menu
        && !holds_prompt(rows)
        && let Some(question) = question::in_menu(rows)
    {
        return Activity::Asking(question).because("the screen ends in a numbered menu");
    }
    match input_box {
        Some((top, _)) if near(&rows[..top]).chain(&rows[y + 1..]).any(is_status) => {
            Activity::Working.because("a status line is near the prompt")
        }
        Some((_, draft)) if draft.is_empty() => {
            Activity::Idle.because("the cursor is at an empty prompt")
        }
        Some((_, draft)) => Activity::Draft(draft).because("text follows the prompt"),
        None if near(rows).take(1).any(is_status) => {
            Activity::Working.because("the screen ends in a status line")
        }
        None => Activity::Unknown.because("no prompt, question or status line was found"),
    }
}

/// The last few rows that hold words, last first.
fn near(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().rev().filter(|row| !row.is_blank() && !is_rule(&row.text)).take(STATUS_ROWS)
}

/// Whether the screen ends in an empty prompt, which shows that what is above it is history.
fn holds_prompt(rows: &[Row]) -> bool {
    near(rows).any(|row| is_prompt(row.inner()))
}

fn is_status(row: &Row) -> bool {
    shows_work(&row.text)
}

/// The first row of the input that the cursor is in, and the text there.
pub fn input_box(screen: &Screen, rows: &[Row]) -> Option<(usize, String)> {
    let (x, y) = screen.cursor;
    if !screen.cursor_visible || y >= rows.len() {
        return None;
    }
    // A long text pushes its prompt off the top of the screen.
    let may_overflow =
        screen.input == Input::Raw && !screen.alternate && x > 0 && y + 1 == rows.len() && y > 0;
    let mut top = y;
    let indent = loop {
        let row = &rows[top];
        let wrapped = top > 0 && rows[top - 1].fills(screen.width);
        match prompt_width(&row.text) {
            Some(indent) if !wrapped || top < y => break indent,
            Some(indent) if x == indent => break indent,
            _ if wrapped || row.text.starts_with("  ") || row.is_blank() && (top < y || x > 0) => {
                match top.checked_sub(1) {
                    Some(above) => top = above,
                    None if may_overflow => break 0,
                    None => return None,
                }
            }
            _ => return None,
        }
    };
    if top == y && x < indent {
        return None;
    }
    // Faint text after the cursor is a placeholder or a suggestion.
    let last = rows[y].up_to(x) + right_of(&rows[y].bright, x);
    let mut draft = String::new();
    for row in &rows[top..y] {
        draft.push_str(&row.text);
        draft.extend((!row.fills(screen.width)).then_some('\n'));
    }
    draft.push_str(&last);
    let lines: Vec<_> = right_of(&draft, indent).lines().map(inner).collect();
    Some((top, lines.join("\n").trim().to_owned()))
}

/// The columns that a prompt at the start of the line takes, with the space after it.
pub fn prompt_width(line: &str) -> Option<usize> {
    let text = line.trim_start_matches(['│', '┃', ' ']);
    let margin = line.width() - text.width();
    let word = match text.split_once("]:") {
        Some((number, _)) if text.starts_with("In [") => &text[..number.len() + 2],
        _ => text.split(' ').next()?,
    };
    (is_prompt(word) && (margin < 2 || !line.starts_with(' '))).then(|| margin + word.width() + 1)
}

/// Whether the word is like `>`, `>>>`, `sqlite>`, `app=#`, `(Pdb)` or `In [1]:`.
fn is_prompt(word: &str) -> bool {
    let arrow = word.ends_with(['>', '❯', '›']) && !word.contains('<') && !word.ends_with("->");
    let named = ["(Pdb)", "(gdb)", "(lldb)"].contains(&word) || word.ends_with("=#");
    (arrow && !word.contains(' ') && !word.starts_with('='))
        || named
        || (word.starts_with("In [") && word.ends_with("]:"))
}
