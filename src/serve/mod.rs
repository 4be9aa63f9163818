//! The tools for other agents: `kimi-tmux tool`, `tmux-bridge` and MCP.

mod bridge;
mod help;
#[cfg(feature = "mcp")]
mod mcp;
mod one_call;
mod tool;
mod words;

pub use bridge::main as bridge;
#[cfg(feature = "mcp")]
pub use mcp::main as mcp;
pub use tool::main as tool;
pub use words::ToolArgs;
