//! A receiver's answer, cut out of all that its pane shows.

use super::Receiver;
use super::general::{prompt_width, shows_work};
use super::grid::is_rule;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub text: String,
    /// False when the start of the answer is not in the transcript.
    pub whole: bool,
}

/// What follows the echo of `message` in `transcript`, up to the input box.
pub fn answer(transcript: &str, message: &str, _receiver: Option<&Receiver>) -> Answer {
    let lines: Vec<&str> = transcript.trim_end().lines().collect();
    let start = after_echo(&lines, message);
    let mut lines = &lines[start.unwrap_or(0)..];
    if let Some(at) = lines.iter().rposition(|line| prompt_width(line).is_some())
        && lines.len() - at <= 4
    {
        lines = &lines[..at];
    }
    let lines = lines.iter().filter(|line| !shows_work(line) && !is_rule(line));
    let text = lines.map(|line| line.trim_end()).collect::<Vec<_>>().join("\n");
    Answer { text: text.trim_matches('\n').to_owned(), whole: start.is_some() }
}

/// The first line after the echo. Only letters and digits count, as programs wrap and frame it.
fn after_echo(lines: &[&str], message: &str) -> Option<usize> {
    let id = message.find("id:").and_then(|at| message.get(at..at + "id:12345678".len()))?;
    let header = lines.iter().position(|line| line.contains(id))?;
    let from_id = |text: &str| letters(text.split_once(id).map_or("", |(_, rest)| rest));
    let sent = from_id(message);
    let mut rest = sent.strip_prefix(&from_id(lines[header])).unwrap_or_default();
    let echoed = lines[header + 1..].iter().take_while(|line| {
        let next = rest.strip_prefix(&letters(line)).filter(|_| !rest.is_empty());
        rest = next.unwrap_or_default();
        next.is_some()
    });
    Some(header + 1 + echoed.count())
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}
