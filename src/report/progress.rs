//! Events as lines for a person.

use std::collections::BTreeMap;

use crate::call::Call;
use crate::event::{Event, Reason, Stop};
use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN};
use crate::text::{one_line, plain};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    /// Every call and result in full.
    Full,
}

#[derive(Default)]
pub struct Progress {
    verbosity: Verbosity,
    /// Calls that have no result yet.
    open: BTreeMap<u32, String>,
}

impl Progress {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, ..Self::default() }
    }

    /// What to print for the event, with colour codes of ours and no others.
    pub fn line(&mut self, event: &Event) -> Option<String> {
        let full = self.verbosity == Verbosity::Full;
        match event {
            Event::Stop(stop) => {
                let cut_off = std::mem::take(&mut self.open)
                    .into_values()
                    .map(|call| format!("  ? {call}  its outcome is unknown"));
                Some(cut_off.chain(ending(stop)).collect::<Vec<_>>().join("\n"))
                    .filter(|lines| !lines.is_empty())
            }
            Event::Notice { text } => Some(format!("{WARN}note:{WARN:#} {}", plain(text))),
            _ if self.verbosity == Verbosity::Quiet => None,
            Event::Round { number, rounds } if number > rounds => {
                Some(format!("{DIM}closing turn{DIM:#}"))
            }
            Event::Round { number, rounds } => {
                Some(format!("{DIM}round {number} of {rounds}{DIM:#}"))
            }
            Event::Reply { remark, .. } if remark.is_empty() => None,
            Event::Reply { remark, .. } => {
                Some(indented(&if full { remark.clone() } else { one_line(remark, 600) }, "  "))
            }
            Event::Call { id, name, args } => {
                let call = plain(&Call { name: name.clone(), args: args.clone() }.to_string());
                let call = if name.is_empty() {
                    "a call that was not understood"
                } else {
                    call.trim_start_matches("tmux_")
                };
                self.open.insert(*id, if full { call.into() } else { one_line(call, 80) });
                None
            }
            Event::Result { id, ok, text, .. } => {
                let (style, sign) = if *ok { (GOOD, '✓') } else { (BAD, '✗') };
                let call = self.open.remove(id).unwrap_or_default();
                let outcome = if full {
                    format!("\n{}", indented(text, "      "))
                } else {
                    format!("  {}", plain(&if *ok { summary(text) } else { failure(text) }))
                };
                Some(format!("  {style}{sign}{style:#} {BOLD}{call}{BOLD:#}{DIM}{outcome}{DIM:#}"))
            }
            Event::Scene { text } if full => Some(format!("{DIM}{}{DIM:#}", indented(text, ""))),
            Event::Task { .. }
            | Event::Scene { .. }
            | Event::Message { .. }
            | Event::Note { .. } => None,
        }
    }

    /// What we wait for after this event.
    pub fn waiting_for(&self, event: &Event) -> Option<&str> {
        let call = self.open.values().next_back().map(String::as_str);
        let label =
            if matches!(event, Event::Round { .. }) { Some("the agent is thinking") } else { call };
        label.filter(|_| self.verbosity != Verbosity::Quiet)
    }
}

fn ending(stop: &Stop) -> Option<String> {
    let why = match (&stop.error, stop.reason) {
        (Some(error), _) => plain(error),
        (None, Reason::OutOfRounds) => {
            "the rounds ran out while the model still asked for tools".into()
        }
        (None, Reason::Interrupted) => return Some(format!("{WARN}interrupted{WARN:#}")),
        (None, _) => return None,
    };
    Some(format!("{BAD}error:{BAD:#} {why}"))
}

/// A failure's first line.
fn failure(text: &str) -> String {
    one_line(text.lines().next().unwrap_or_default(), 240)
}

/// How much a result shows, and the last two of its notes.
fn summary(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let is_note = |line: &str| {
        (line.starts_with('[') && line.ends_with(']')) || line.starts_with("exit status ")
    };
    let note_count = lines.iter().rev().take(2).take_while(|line| is_note(line)).count();
    let (body, notes) = lines.split_at(lines.len() - note_count);
    let mut parts = match body {
        [] => Vec::new(),
        [line] if notes.is_empty() => vec![one_line(line, 100)],
        [_] => vec!["1 line".into()],
        _ => vec![format!("{} lines", body.len())],
    };
    parts.extend(notes.iter().map(|note| note.trim_matches(['[', ']']).replace("] [", ", ")));
    parts.retain(|part| !part.is_empty());
    one_line(&parts.join(", "), 140)
}

fn indented(text: &str, indent: &str) -> String {
    plain(text).lines().map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join("\n")
}
