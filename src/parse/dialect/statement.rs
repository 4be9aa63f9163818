//! A call as it stands in the taught fence, which several dialects wrap in their own tags.

use super::{Calls, json, python};
use crate::parse::Problem;
use crate::parse::cursor::Cursor;
use crate::parse::literal::separated;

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
pub fn statement_end(cursor: &mut Cursor) -> Result<(), Problem> {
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
