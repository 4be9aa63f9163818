//! Llama 3: `<|python_tag|>`, and then calls as in the taught fence. Llama 4 puts them between two tokens.

use super::{Calls, Dialect, statement};
use crate::parse::Problem;
use crate::parse::cursor::Cursor;

const TAG: &str = "<|python_tag|>";
const START: &str = "<|python_start|>";

pub const DIALECT: Dialect = Dialect { openers: &[TAG, START], read, closer: "<|eom_id|>" };

fn read(cursor: &mut Cursor, calls: &mut Calls) -> Result<(), Problem> {
    if !cursor.eat(START) {
        cursor.expect(TAG)?;
    }
    loop {
        statement(cursor, calls)?;
        // No tag ends the calls, as servers stop at it.
        let mut ahead = *cursor;
        let goes_on = ahead.eat("{") || (!ahead.word().is_empty() && ahead.rest.starts_with('('));
        if !goes_on {
            cursor.eat("<|python_end|>");
            return Ok(());
        }
    }
}
