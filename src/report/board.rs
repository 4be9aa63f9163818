//! The board of `tool status`, as a person sees it.

use std::io::{self, IsTerminal};

use anstyle::Style;

use crate::terminal::{BAD, BOLD, DIM, GOOD, WARN};

/// On a terminal, it has colour and fits the width. A program gets it as it is.
pub fn board_for_stdout(board: &str) -> String {
    let stdout = io::stdout();
    if !stdout.is_terminal() {
        return board.into();
    }
    let width = rustix::termios::tcgetwinsize(&stdout).map_or(0, |size| size.ws_col.into());
    let has_colour = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
    let line = |line| {
        let line = if width > 0 { console::truncate_str(line, width, "…") } else { line.into() };
        if has_colour { painted(&line) } else { line.into_owned() }
    };
    board.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn painted(line: &str) -> String {
    let (first, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
    let (of_first, of_rest) = match first {
        "asking" => (BAD.bold(), BOLD),
        "working" => (WARN, Style::new()),
        "idle" => (GOOD, Style::new()),
        "unknown" => (DIM, Style::new()),
        _ => return line.into(),
    };
    format!("{of_first}{first}{of_first:#}{of_rest}{rest}{of_rest:#}")
}
