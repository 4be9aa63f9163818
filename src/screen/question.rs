//! Questions as any program asks them: on the cursor's line, or as a menu.

use super::grid::{Row, is_rule, shows_work};
use super::{Asks, Input, Question};

const SELECTORS: [char; 7] = ['❯', '›', '>', '●', '→', '▶', '▸'];
/// Rows of key hints that may follow a menu.
const HINT_ROWS: usize = 3;
/// The longest answer that may be typed, but not yet entered, after a question.
const TYPED_ANSWER: usize = 3;

/// The question that `line`, the text left of the cursor, asks. `above` may hold its subject.
pub fn on_line(line: &str, above: &[Row], input: Input) -> Option<Question> {
    let lower = line.trim_end_matches([' ', '*']).to_lowercase();
    let secret = ["password", "passphrase"].iter().any(|word| lower.contains(word));
    let hidden = input == Input::Hidden;
    if (secret && hidden) || (lower.ends_with(':') && (hidden || secret && input != Input::Lines)) {
        let text = line.trim_end_matches([' ', '*']).trim().to_owned();
        return Some(Question { kind: Asks::Password, text });
    }
    let end = choices_end(line).or_else(|| line.rfind("? ").map(|at| at + 1))?;
    let typed = line[end..].trim_start_matches([' ', '?', ':', '>']).trim_end();
    if typed.len() > TYPED_ANSWER || !typed.chars().all(char::is_alphanumeric) {
        return None;
    }
    let subject = above.iter().rev().take(2).take_while(|row| !row.is_blank()).count();
    let subject = wording(texts(&above[above.len() - subject..]));
    let text = format!("{subject}\n{}", line[..end].trim()).trim_start().to_owned();
    Some(Question { kind: Asks::Choice, text })
}

/// Where the last of `[y/N]`, `(yes/no)`, `[y,n,q,?]`, `(Y)es/(N)o [Yes]` and the like ends.
fn choices_end(line: &str) -> Option<usize> {
    let lower = line.to_ascii_lowercase();
    let forms = ["y/n", "yes/no", "[y,n", "y or n", "(y)es", "[y]es", "[y]/n", "y/[n]", "(y)"];
    let start = forms.iter().filter_map(|form| lower.rfind(form)).max()?;
    lower[start..].rfind([']', ')']).map(|at| start + at + 1)
}

/// The numbered menu with a selected entry that the screen ends in.
pub fn in_menu(rows: &[Row]) -> Option<Question> {
    let last = rows.iter().rposition(|row| entry(row).is_some())?;
    let hints = rows[last + 1..].iter().filter(|row| !row.is_blank() && !is_rule(row.inner()));
    let first = rows[..last].iter().rposition(|row| entry(row).is_some_and(|(n, _)| n == 1))?;
    let menu = &rows[first..=last];
    let selected = |row: &&Row| entry(row).is_some() && row.inner().starts_with(SELECTORS);
    if hints.count() > HINT_ROWS || menu.iter().filter(selected).count() != 1 {
        return None;
    }
    let text = wording(texts(&rows[dialog_top(&rows[..first])..=last]));
    let lower = text.to_lowercase();
    let grants = ["ask again", "allow", "approve", "trust", "permission", "want to proceed"];
    let grants = grants.iter().any(|words| lower.contains(words));
    Some(Question { kind: if grants { Asks::Permission } else { Asks::Choice }, text })
}

/// The number and the words of a row like `❯ 1. Yes`.
fn entry(row: &Row) -> Option<(u8, &str)> {
    let (number, words) = row.inner().trim_start_matches(SELECTORS).split_once(['.', ')'])?;
    Some((number.trim_start().parse().ok()?, words.strip_prefix(' ')?))
}

/// The first row of a dialog: below its upper edge, or else up to three paragraphs back.
fn dialog_top(rows: &[Row]) -> usize {
    let edge = rows.iter().rposition(|row| is_rule(&row.text) && !row.text.contains('╌'));
    let gaps = rows.iter().enumerate().rev().filter(|(_, row)| row.is_blank());
    edge.or(gaps.map(|(at, _)| at).nth(3)).map_or(0, |at| at + 1)
}

/// The words of a dialog, without its frame and what moves in it.
pub fn wording<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let frame = |c: char| c == ' ' || ('─'..='▟').contains(&c);
    let moves = |c: char| SELECTORS.contains(&c) || ('\u{2800}'..='\u{28ff}').contains(&c);
    let lines = lines.filter(|line| line.contains(char::is_alphanumeric) && !shows_work(line));
    let lines = lines.map(|line| line.trim_matches(frame).trim_start_matches(moves).trim());
    lines.collect::<Vec<_>>().join("\n")
}

fn texts(rows: &[Row]) -> impl Iterator<Item = &str> {
    rows.iter().map(|row| row.text.as_str())
}
