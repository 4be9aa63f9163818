//! The tools. Each is declared once; the instruction, the shell command, MCP and the docs derive from that.

mod admin;
mod alias;
mod answer;
mod arrange;
mod input;
mod observe;
mod registry;
#[cfg(test)]
mod tests;
mod tool;
mod toolbox;

pub use answer::Answer;
pub use registry::Entry;
pub use tool::{Batching, Step, Toolset};
pub use toolbox::{Grant, Ready, Toolbox};
