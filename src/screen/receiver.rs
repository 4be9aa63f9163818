//! The agents whose screens are known, and how to tell one by its command line.

use std::sync::Arc;

use super::Patterns;

/// Clones share their patterns, so that each is compiled once.
#[derive(Clone, Debug)]
pub struct Receiver {
    name: String,
    pub(super) patterns: Arc<Patterns>,
}

impl Receiver {
    pub fn name(&self) -> &str {
        self.patterns.called.as_ref().unwrap_or(&self.name)
    }

    /// Whether PageUp and PageDown scroll its history when it fills the screen.
    pub fn pages(&self) -> bool {
        self.patterns.pages
    }
}

#[derive(Debug)]
pub struct Receivers(Vec<Receiver>);

impl Receivers {
    pub fn new(screens: Vec<(String, Patterns)>) -> Self {
        let receiver = |(name, patterns)| Receiver { name, patterns: Arc::new(patterns) };
        Self(screens.into_iter().map(receiver).collect())
    }

    /// The agent that a process with these arguments is.
    pub fn identify(&self, command_line: &[String]) -> Option<&Receiver> {
        let program = program(command_line)?;
        self.0.iter().find(|receiver| {
            receiver.name == program || receiver.patterns.programs.iter().any(|p| p == program)
        })
    }

    /// The agent whose shared daemon a process with these arguments is.
    pub fn daemon_of(&self, command_line: &[String]) -> Option<&Receiver> {
        self.0.iter().find(|receiver| {
            receiver.patterns.daemon.as_ref().is_some_and(|word| command_line.contains(word))
        })
    }
}

/// The name of what runs: the first word, or the script or module given to an interpreter.
fn program(command_line: &[String]) -> Option<&str> {
    let (first, arguments) = command_line.split_first()?;
    let first = file_name(first);
    let family = first.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !["node", "nodejs", "bun", "python", "Python", "pypy"].contains(&family) {
        return Some(first);
    }
    arguments.iter().find(|word| !word.starts_with('-')).map(|script| file_name(script))
}

fn file_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path).trim();
    [".js", ".mjs", ".exe"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}
