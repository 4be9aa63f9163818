//! What a screen says of the program behind it. Pure: text in, a judgement out.

mod answer;
#[cfg(test)]
mod captures;
mod general;
mod grid;
mod known;
mod pattern;
mod question;
mod receiver;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use answer::{Answer, History, answer};
pub use pattern::Patterns;
pub use receiver::{Receiver, Receivers};

/// The visible part of a pane, and the modes of its terminal.
#[derive(Clone, Copy, Debug)]
pub struct Screen<'a> {
    /// The output of `capture-pane -p -e -N`: one line a row, wrapped lines not joined.
    pub styled: &'a str,
    /// Column and row, from 0.
    pub cursor: (usize, usize),
    pub cursor_visible: bool,
    pub alternate: bool,
    pub width: usize,
    pub input: Input,
}

/// How the terminal hands input to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Key by key.
    Raw,
    /// Line by line, echoed.
    Lines,
    /// Line by line with no echo, as for a password.
    Hidden,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activity {
    Idle,
    Working,
    /// The input box holds this text, as far as it shows.
    Draft(String),
    Asking(Question),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub kind: Asks,
    /// What is asked, with its subject. It stays the same while a spinner or the selection moves.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Asks {
    /// An agent's approval or trust dialog.
    Permission,
    /// `[y/N]`, a menu and the like.
    Choice,
    Password,
}

/// What the program is doing. With no `receiver`, no regex is compiled.
pub fn assess(screen: &Screen, receiver: Option<&Receiver>) -> Activity {
    let rows = rows(screen, receiver);
    match receiver {
        Some(receiver) => known::assess(screen, &rows, &receiver.patterns),
        None => general::assess(screen, &rows),
    }
}

/// What the input box holds, also while the program works. `None` if no box shows.
pub fn draft(screen: &Screen, receiver: Option<&Receiver>) -> Option<String> {
    let rows = rows(screen, receiver);
    let general = || Some(general::input_box(screen, &rows)?.1);
    match receiver.map(|receiver| &receiver.patterns) {
        // Its spinner under the echo would pass for the next line of a draft.
        Some(patterns) if patterns.hides_input => known::draft(screen, &rows, patterns),
        Some(patterns) => known::draft(screen, &rows, patterns).or_else(general),
        None => general(),
    }
}

fn rows(screen: &Screen, receiver: Option<&Receiver>) -> Vec<grid::Row> {
    grid::rows(screen.styled, receiver.is_some_and(|it| it.patterns.colours_are_faint))
}
