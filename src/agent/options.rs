//! What the caller chooses about an agent, beside its profile.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub struct Options {
    pub model: Option<String>,
    /// For one reply, with its retries.
    pub timeout: Duration,
    /// Takes the place of the profile's program.
    pub program: Option<PathBuf>,
    pub home: PathBuf,
    /// Our own cache folder. It holds known versions, and the folder that agents run in.
    pub cache: Option<PathBuf>,
    /// Our environment, which the agent inherits. `PATH` is read here.
    pub env: BTreeMap<String, String>,
    /// Tells the user of something that takes time.
    pub notice: Arc<dyn Fn(String) + Send + Sync>,
}

impl Options {
    pub fn expand(&self, word: &str) -> String {
        match word.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                format!("{}{rest}", self.home.display())
            }
            _ => word.to_owned(),
        }
    }
}
