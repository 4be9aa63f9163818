//! Gives any command-line agent hands in tmux.

mod agent;
mod call;
mod limits;
mod parse;
mod process;
mod profile;
mod redact;
mod screen;
mod text;
