//! An agent's reply, cut out of all that its pane shows.

use std::iter::successors;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::agents::KnownAgent;
use super::grid::{inner, is_rule};
use super::hints::shows_work;
use super::input_box::prompt_width;
use super::known::main_text;
use crate::common::text::letters;
use crate::pane::has_header;
use crate::profile::ScreenPatterns;

/// How many lines from the end an unknown program's prompt may be.
const FOOTER_LINES: usize = 4;
/// This many letters tell the end of a message from a chance likeness.
const TELLING_LETTERS: usize = 96;

/// A reply as it was read from the screen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScreenReply {
    pub text: String,
    /// Whether the start of the reply was found in the pane's text.
    pub whole: bool,
    /// How many rows were left out, because the program had drawn them twice.
    pub stale_rows: usize,
    /// Whether the program has been given another message since.
    pub is_followed: bool,
}

/// What follows the echo of `message` in `transcript`, up to the next message or the input box.
pub fn answer(transcript: &str, message: &str, agent: Option<&KnownAgent>) -> ScreenReply {
    History::of(transcript, agent).answer_to(message, agent)
}

/// The lines of a conversation, without the interface around them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History(Vec<String>);

impl History {
    pub fn of(transcript: &str, agent: Option<&KnownAgent>) -> Self {
        let text = match agent {
            Some(agent) => without_interface(transcript, &agent.patterns),
            None => without_prompt(transcript),
        };
        Self(text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect())
    }

    pub fn letters(&self) -> String {
        letters(&self.0.concat())
    }

    /// The last line that has words.
    pub fn last_line(&self) -> Option<&str> {
        self.0.iter().rfind(|line| line.contains(char::is_alphanumeric)).map(|line| inner(line))
    }

    /// Adds the page that shows after scrolling up, and says whether it had anything new.
    pub fn prepend(&mut self, Self(mut page): Self) -> bool {
        let margin = |lines: &[String]| lines.iter().take_while(|line| line.is_empty()).count();
        let known = &self.0[margin(&self.0)..];
        let shared = (1..=page.len().min(known.len())).rev().find(|&n| page.ends_with(&known[..n]));
        page.truncate(page.len() - shared.unwrap_or(0));
        let grew = margin(&page) < page.len();
        let from = if shared.is_some() { margin(&self.0) } else { 0 };
        self.0.splice(..from, page);
        grew
    }

    /// What follows the echo of `message`, up to the next message.
    pub fn answer_to(&self, message: &str, agent: Option<&KnownAgent>) -> ScreenReply {
        let stand_in =
            || self.0.iter().rposition(|line| agent.is_some_and(|it| it.patterns.echo.is_in(line)));
        let start = after_echo(&self.0, message).or_else(|| Some(stand_in()? + 1));
        let mut lines = self.0[start.unwrap_or(0)..].to_vec();
        let next = start.and_then(|start| next_message(&self.0[..start], message, &lines));
        lines.truncate(next.unwrap_or(lines.len()));
        let height = agent.and_then(|agent| agent.patterns.stale_rows);
        let stale = height.and_then(|height| stale_copy(&lines, height.get()));
        let stale_rows = stale.map_or(0, |rows| lines.drain(rows).count());
        ScreenReply {
            text: tidy(&lines),
            whole: start.is_some(),
            stale_rows,
            is_followed: next.is_some(),
        }
    }
}

/// The rows that a repaint failed to erase: the repaint drew them again below, with one row more.
fn stale_copy(lines: &[String], height: usize) -> Option<Range<usize>> {
    let start = lines.windows(height.saturating_mul(2).saturating_add(1)).position(|rows| {
        let (first, rest) = rows.split_at(height);
        // In a run of equal rows, a copy can't be told from more of the same.
        rest.starts_with(first) && first.iter().any(|row| *row != first[0])
    })?;
    Some(start..start + height)
}

fn without_interface(transcript: &str, patterns: &ScreenPatterns) -> String {
    let mut text = main_text(transcript.lines(), patterns);
    // Under a dialog there is no box, and the last match may be an old one in the history.
    let input = patterns.input.last_in(&text);
    let input = input.filter(|input| !patterns.dialog.is_in(&text[input.end()..]));
    text.truncate(input.map_or(text.len(), |input| input.start()));
    // A part of a row leaves spaces, so that the rest keeps its columns.
    let blank = |found: &regex::Captures| match found[0].ends_with('\n') {
        true => String::new(),
        false => " ".repeat(found[0].width()),
    };
    let noise = patterns.noise.regex();
    noise.map_or(text.clone(), |noise| noise.replace_all(text.trim_end(), blank).into_owned())
}

fn without_prompt(transcript: &str) -> String {
    let mut lines: Vec<&str> = transcript.trim_end().lines().collect();
    let prompt = lines.iter().rposition(|line| prompt_width(line).is_some());
    lines.truncate(prompt.filter(|at| lines.len() - at <= FOOTER_LINES).unwrap_or(lines.len()));
    while lines
        .last()
        .is_some_and(|line| line.trim().is_empty() || is_rule(line) || shows_work(line))
    {
        lines.pop();
    }
    lines.join("\n")
}

/// The id in a message's header.
pub fn id_in(message: &str) -> Option<&str> {
    message.find("id:").and_then(|at| message.get(at..at + "id:12345678".len()))
}

/// The first line after the echo. Only letters and digits count, as programs wrap and frame it.
fn after_echo(lines: &[String], message: &str) -> Option<usize> {
    let from_id = |text: &str, id| text.split_once(id).map(|(_, rest)| letters(rest));
    let id = id_in(message)?;
    let sent = from_id(message, id)?;
    let headers = lines.iter().enumerate().filter_map(|(at, line)| Some((at, from_id(line, id)?)));
    let headers: Vec<_> = headers.collect();
    // A program that redraws leaves several echoes. The last is the one that the answer follows.
    let exact = headers.iter().rev().find_map(|(at, start)| {
        Some(at + 1 + lines_spelling(&lines[at + 1..], sent.strip_prefix(start)?)?)
    });
    let first = headers.first().map(|(at, _)| at + 1);
    let tails = |from| successors(Some(from), |&at| after_tail(lines, at, &sent)).skip(1);
    let end = match (exact, first) {
        (Some(end), _) => end,
        (None, Some(first)) => tails(first).next().unwrap_or(first),
        // An earlier message may have had the same words.
        (None, None) => tails(0).last()?,
    };
    // A line editor draws the end of a text that is taller than the screen a second time.
    let is_redrawn = |&again: &usize| {
        !lines[end].is_empty() && sent.ends_with(&letters(&lines[end..again].concat()))
    };
    after_tail(lines, end, &sent).filter(is_redrawn).or(Some(end))
}

/// Where a later message starts in `answer`. Its header has the same prompt before it as ours has
/// in `above`, which tells it from a header that the answer quotes.
fn next_message(above: &[String], message: &str, answer: &[String]) -> Option<usize> {
    let id = id_in(message)?;
    let (prompt, _) =
        above.iter().rev().find_map(|line| line.split_once(id)?.0.rsplit_once('['))?;
    let is_header = |text: &str| text.starts_with('[') && has_header(text) && !text.contains(id);
    answer.iter().position(|line| line.strip_prefix(prompt).is_some_and(is_header))
}

/// How many of the lines it takes to spell exactly these letters.
fn lines_spelling(lines: &[String], mut rest: &str) -> Option<usize> {
    let mut count = 0;
    while !rest.is_empty() {
        rest = rest.strip_prefix(&letters(lines.get(count)?))?;
        count += 1;
    }
    Some(count)
}

/// The line after the end of an echo whose start or middle does not show.
fn after_tail(lines: &[String], from: usize, sent: &str) -> Option<usize> {
    let tail = &sent[sent.floor_char_boundary(sent.len().checked_sub(TELLING_LETTERS)?)..];
    let mut seen = String::new();
    let at = lines[from..].iter().position(|line| {
        seen.push_str(&letters(line));
        seen.ends_with(tail)
    })?;
    Some(from + at + 1)
}

/// The lines without their common indent, and with no two empty lines in a row.
fn tidy(lines: &[String]) -> String {
    let indent = |line: &String| line.len() - line.trim_start_matches(' ').len();
    let common = lines.iter().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    let mut lines: Vec<_> = lines.iter().map(|line| line.get(common..).unwrap_or("")).collect();
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n").trim_matches('\n').to_owned()
}
