//! The `[mcp]` table of a profile: how `mcp setup` registers our server with the agent.

use serde::Deserialize;
use serde_json::{Map, Value};

/// In `add`, `remove` and `entry`, `{name}` is the server's name and `{binary}` our path.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The variable that moves the folder.
    pub variable: String,
    /// Where the folder is when that is not set.
    pub folder: String,
    /// Config files in the folder, JSON or TOML. The agent uses the first that exists.
    pub files: Vec<String>,
    /// The key that holds the servers, where that is not `mcpServers`.
    pub servers: Option<String>,
    /// The arguments of the agent's own commands. With none, we edit the file.
    pub add: Vec<String>,
    pub remove: Vec<String>,
    /// The fields that we write: the whole entry, or what `add` has no flag for.
    pub entry: Map<String, Value>,
}
