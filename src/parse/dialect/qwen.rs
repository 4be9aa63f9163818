//! Qwen3-Coder: `<function=NAME><parameter=KEY>bare text</parameter></function>`.

use super::{Calls, Dialect};
use crate::call::Written;
use crate::limits::VALUES_PER_CALL;
use crate::parse::Problem;
use crate::parse::cursor::Cursor;
use crate::parse::string::without_margin;

const FUNCTION: &str = "<function=";
const FUNCTION_END: &str = "</function>";
const PARAMETER: &str = "<parameter=";
const PARAMETER_END: &str = "</parameter>";

/// For when the model leaves out the `<tool_call>` before it.
pub const DIALECT: Dialect = Dialect { openers: &[FUNCTION], read, closer: FUNCTION_END };

fn read(cursor: &mut Cursor, calls: &mut Calls) -> Result<(), Problem> {
    function(cursor, calls)?;
    cursor.eat("</tool_call>");
    Ok(())
}

pub fn function(cursor: &mut Cursor, calls: &mut Calls) -> Result<(), Problem> {
    let mut call = Written { name: tag(cursor, FUNCTION)?, ..Written::default() };
    while !cursor.eat(FUNCTION_END) {
        if call.named.len() == VALUES_PER_CALL {
            return Err(Problem::TooLarge);
        }
        call.named.push((tag(cursor, PARAMETER)?, value(cursor)?.into()));
    }
    // Otherwise those end tags were part of the text.
    let next = cursor.rest.trim_start_matches(' ');
    if !next.is_empty() && !next.starts_with(['\n', '<', '`']) {
        return Err(Problem::UnclearText);
    }
    calls.add(call)
}

fn tag(cursor: &mut Cursor, opener: &'static str) -> Result<String, Problem> {
    cursor.expect(opener)?;
    cursor.eat("\"");
    let name = cursor.word();
    cursor.eat("\"");
    cursor.expect(">")?;
    Ok(name.to_owned())
}

fn value(cursor: &mut Cursor) -> Result<String, Problem> {
    // Text is not escaped, so an end tag counts only where the markup goes on after it.
    let rest = cursor.rest;
    let end = rest.match_indices(PARAMETER_END).map(|(at, _)| at).find(|at| {
        let next = rest[at + PARAMETER_END.len()..].trim_start();
        next.starts_with(PARAMETER) || next.starts_with(FUNCTION_END)
    });
    let text = cursor.take(end.unwrap_or(rest.len()));
    cursor.expect(PARAMETER_END)?;
    // An end tag is missing, or a second attempt starts in the middle of the first.
    if text.contains(PARAMETER) || text.contains(FUNCTION) {
        return Err(Problem::UnclearText);
    }
    // The template puts the text on lines of its own; the end tag shows their indentation.
    let margin = match text.rsplit_once('\n') {
        Some((_, last)) if text.starts_with('\n') && last.trim().is_empty() => last.len(),
        _ => 0,
    };
    let text = without_margin(text, margin)?;
    let text = text.strip_prefix('\n').unwrap_or(&text);
    Ok(text.strip_suffix('\n').unwrap_or(text).to_owned())
}
