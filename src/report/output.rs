//! Printing outside a task.

use std::io;

use super::progress::Progress;
use crate::event::{Event, Stop};
use crate::signals::{self, write_unless_stopped};
use crate::terminal::Terminal;

/// How a subcommand ends: with an exit status, or with a stop that has not been reported yet.
pub type Exit = Result<u8, Stop>;
pub const SUCCESS: u8 = 0;
const SIGPIPE: u8 = 13;

/// Prints the text on stdout, as whole lines.
pub fn print(text: &str) -> Result<(), Stop> {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    write(&format!("{text}{end}"))
}

/// Unlike `print!`, this doesn't panic when the reader has gone, or outlast a signal when it has stalled.
pub(super) fn write(text: &str) -> Result<(), Stop> {
    write_unless_stopped(io::stdout().lock(), text.as_bytes()).map_err(|error| {
        let stop = Stop::failed(format!("stdout could not be written: {error}"));
        match error.kind() {
            io::ErrorKind::BrokenPipe => Stop { error: stop.error, ..Stop::interrupted(SIGPIPE) },
            io::ErrorKind::Interrupted => signals::latest().map_or(stop, Stop::interrupted),
            _ => stop,
        }
    })
}

/// Shows an event on stderr.
pub fn show(event: &Event) {
    if let Some(line) = Progress::default().line(event) {
        Terminal::default().line(&line);
    }
}

pub fn notice(text: String) {
    show(&Event::Notice { text });
}
