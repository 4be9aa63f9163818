//! The ways in which models spell a call.

mod hermes;
mod json;
mod kimi_k2;
mod kimi_k3;
mod python;
mod qwen;
mod tag;

use super::Problem;
use super::cursor::Cursor;
use super::literal::separated;
use crate::call::Written;
use crate::limits::CALLS_PER_REPLY;

/// Markup that holds calls.
pub struct Dialect {
    pub openers: &'static [&'static str],
    /// Reads a block from its opener on, and adds each call once it is known to be whole.
    pub read: fn(&mut Cursor, &mut Calls) -> Result<(), Problem>,
    /// Where the reply goes on after a block that could not be read.
    pub closer: &'static str,
}

const DIALECTS: [&Dialect; 5] =
    [&hermes::DIALECT, &qwen::DIALECT, &kimi_k2::DIALECT, &kimi_k3::DIALECT, &tag::DIALECT];

/// The dialect whose block starts the text, and its opener.
pub fn opening(text: &str) -> Option<(&'static Dialect, &'static str)> {
    DIALECTS.into_iter().find_map(|dialect| {
        Some((dialect, *dialect.openers.iter().find(|opener| text.starts_with(**opener))?))
    })
}

/// The calls of one block.
#[derive(Default)]
pub struct Calls(pub Vec<Written>);

impl Calls {
    fn add(&mut self, mut call: Written) -> Result<(), Problem> {
        if self.0.len() == CALLS_PER_REPLY {
            return Err(Problem::TooMany);
        }
        for namespace in ["functions.", "default_api."] {
            if let Some(name) = call.name.strip_prefix(namespace) {
                call.name = name.to_owned();
            }
        }
        self.0.push(call);
        Ok(())
    }
}

/// Reads one call in JSON or Python, or a list of them, with the separator after it.
pub fn statement(cursor: &mut Cursor, calls: &mut Calls) -> Result<(), Problem> {
    let before = calls.0.len();
    let read = if cursor.eat("[") {
        separated(cursor, "]", |cursor| call(cursor, calls))
    } else {
        call(cursor, calls)
    };
    read.and_then(|()| statement_end(cursor)).inspect_err(|_| calls.0.truncate(before))
}

fn call(cursor: &mut Cursor, calls: &mut Calls) -> Result<(), Problem> {
    cursor.skip_blank();
    if cursor.rest.starts_with('{') {
        json::read(cursor, calls)
    } else {
        calls.add(python::read(cursor)?)
    }
}

/// After a bracket that closed too early come arguments that the call was meant to have.
fn statement_end(cursor: &mut Cursor) -> Result<(), Problem> {
    let _ = cursor.eat(",") || cursor.eat(";");
    let mut ahead = *cursor;
    let new_line = ahead.take_while(char::is_whitespace).contains('\n');
    let word = ahead.word();
    let goes_on = match (word, ahead.rest.chars().next()) {
        (_, None) | ("", Some('{' | '[' | '<' | '`' | '~')) => false,
        ("", Some('"' | '\'' | '}' | ')' | ']')) | (_, Some('=')) => true,
        ("", Some(_)) => !new_line,
        (_, Some(next)) => next != '(' && !new_line,
    };
    if goes_on { Err(cursor.expected("the end of the call")) } else { Ok(()) }
}
