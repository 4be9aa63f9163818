//! A name that may tell of a secret, with what stands around it.

use std::ops::Range;

use super::name::Holds;
use super::value::{Shape, is_wordy, shape};
use super::wrap;

/// How far around the name its context is looked for, which keeps the search linear.
const REACH: usize = 240;

pub struct Site<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub holds: Holds,
    /// On its line.
    pub before: &'a str,
    /// Over any number of lines.
    pub after: &'a str,
    end: usize,
}

impl<'a> Site<'a> {
    pub fn new(text: &'a str, name: Range<usize>, holds: Holds) -> Self {
        let before = &text[text.ceil_char_boundary(name.start.saturating_sub(REACH))..name.start];
        let end = text.floor_char_boundary(name.end + REACH);
        let before = before.rsplit('\n').next().unwrap_or(before);
        Self { text, holds, before, after: &text[name.end..end], name: &text[name], end }
    }

    /// Where in the text this end of `after` starts.
    pub fn place(&self, rest: &str) -> usize {
        self.end - rest.len()
    }

    /// `after`, past the quotes or brackets that close the name.
    pub fn after_quotes(&self) -> &'a str {
        self.after.trim_start_matches(['"', '\'', ']', '\\'])
    }

    /// Whether it is spelled as a variable of the environment is.
    pub fn is_in_capitals(&self) -> bool {
        !self.name.contains(char::is_lowercase)
    }

    /// Whether only line numbers, bullets and borders come before it.
    pub fn starts_line(&self) -> bool {
        !self.before.contains(char::is_alphabetic)
    }

    pub fn ends_line(&self, at: usize) -> bool {
        self.text[at..].trim_start_matches(wrap::is_border).chars().next().is_none_or(|c| c == '\n')
    }

    /// Whether the value is a secret under this name, if a plain word there would not be one.
    pub fn is_unlike_code(&self, value: &Range<usize>) -> bool {
        let value = &self.text[value.clone()];
        match (shape(value), self.holds) {
            (Shape::Random, Holds::Key) => value.contains(|c: char| c.is_ascii_digit()),
            (Shape::Random, _) | (Shape::Hex, Holds::Password | Holds::Token) => true,
            (Shape::Mixed, Holds::Password) => value.len() >= 6,
            (Shape::Mixed, Holds::Token) => {
                value.len() >= 8 && !is_wordy(value) && !value.contains(['.', '\\'])
            }
            _ => false,
        }
    }
}
