//! Flags, a continued run, the environment and the config file become one `Settings`.
//!
//! Nothing else reads the environment, and nothing else sees an option before it has been checked.

mod agents;
mod environment;
mod instructions;
mod options;
mod seconds;
mod settings;
mod sources;

pub use agents::Agents;
pub use environment::Environment;
#[cfg(feature = "mcp")]
pub use environment::lost_variables;
pub use options::{AGENT, Choices, without_switch_value};
pub use settings::Settings;
pub use sources::{Earlier, Resume, Sources};
