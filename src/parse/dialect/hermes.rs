//! Hermes and Qwen 2.5: `<tool_call>{"name": …, "arguments": {…}}</tool_call>`.

use super::{Calls, Dialect, glm, qwen, statement};
use crate::parse::Problem;
use crate::parse::cursor::Cursor;

const OPEN: &str = "<tool_call>";
const CLOSE: &str = "</tool_call>";

pub const DIALECT: Dialect = Dialect { openers: &[OPEN], read, closer: CLOSE };

fn read(cursor: &mut Cursor, calls: &mut Calls) -> Result<(), Problem> {
    cursor.expect(OPEN)?;
    if glm::starts(*cursor) {
        return glm::call(cursor, calls);
    }
    loop {
        // Qwen3-Coder puts its own markup in the same tags.
        if cursor.rest.trim_start().starts_with('<') {
            qwen::function(cursor, calls)?;
        } else {
            statement(cursor, calls)?;
        }
        if cursor.expect_or_end(CLOSE).is_ok() || cursor.rest.trim_start().starts_with(OPEN) {
            return Ok(());
        }
    }
}
