//! Gives any command-line agent hands in tmux.
//!
//! [`run`] runs one task as the `kimi-tmux` binary would, and hands over its [`Event`]s.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod agent;
mod call;
mod cli;
mod driver;
mod event;
mod executor;
mod limits;
mod parse;
mod process;
mod profile;
mod redact;
mod report;
mod screen;
mod system;
mod terminal;
mod text;
mod tmux;
mod tools;

#[doc(hidden)]
pub use cli::main;
pub use cli::run;
pub use event::{Event, Reason, Stop};
