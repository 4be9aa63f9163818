//! The readers of a run's events: progress on stderr, JSON lines, and the saved run.

mod progress;
pub mod saved;

use std::io::{self, Write};

pub use progress::{Progress, Verbosity};

/// A value as one line of JSON, with nothing in it that a terminal would act on.
pub fn json_line(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    let mut line = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if c.is_control() { line += &format!("\\u{:04x}", u32::from(c)) } else { line.push(c) }
    }
    line + "\n"
}

/// Writes to stdout. Unlike `print!`, this doesn't panic when the reader has gone.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}
