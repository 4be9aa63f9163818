//! The `[mcp]` table of a profile: how `mcp setup` registers our server with the agent.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{BUILT_IN, Error, NOT_RUN, Profile, Profiles};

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

impl Profiles {
    /// The profiles that have a recipe, for some version at least.
    pub fn with_recipes(&self) -> Result<Vec<Profile>, Error> {
        let built_in = BUILT_IN.iter().chain(NOT_RUN).map(|(name, _)| *name);
        let names: BTreeSet<_> = built_in.chain(self.user.keys().map(String::as_str)).collect();
        let mut profiles = Vec::new();
        for name in names {
            let mut profile = self.layered(name).map_err(|error| Error::Profile {
                name: name.to_owned(),
                why: error.message().to_owned(),
            })?;
            if profile.command.program.is_empty() {
                profile.command.program = name.to_owned();
            }
            if profile.versions.iter().chain([&profile]).any(|version| version.mcp.is_some()) {
                profiles.push(profile);
            }
        }
        Ok(profiles)
    }
}
