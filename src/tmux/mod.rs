//! The one place that starts tmux.
//!
//! A server is reached through two handles. A `Reader` can only ask, and anything may have one.
//! A `Writer` can send input and change things, and only the executor's guard has one.

mod change;
mod client;
mod command;
mod error;
mod input;
mod private;
mod reader;
mod rows;
mod survey;
mod version;
mod writer;

pub use change::{Change, Direction, NewPane, Size, Spot};
pub use client::Tmux;
pub use command::{Command, literal};
pub use error::Error;
pub use input::Provided;
pub use private::PrivateServer;
pub use reader::{Query, Reader};
pub use rows::Detail;
pub use survey::{Survey, Surveyed, Wanted};
pub use writer::{Signal, Writer, Written};
