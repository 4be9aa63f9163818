//! Ending an agent so that it loses nothing. Killed while it refreshes its token, it would be logged out.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::files::Folder;
use crate::process::Group;
use crate::sync::lock;

/// From SIGTERM to SIGKILL.
const TIME_TO_SAVE: Duration = Duration::from_secs(3);

/// Dropping this kills the agent, and then clears its folder.
pub struct Process {
    pub group: Group,
    pub folder: Option<Folder>,
}

/// The agents that have been told to end. If the runtime goes first, they are killed at once.
#[derive(Clone, Default)]
pub struct Leaving(Arc<Mutex<Vec<JoinHandle<()>>>>);

impl Leaving {
    pub fn add(&self, mut process: Process) {
        let Some(runtime) = Handle::try_current().ok().filter(|_| !process.group.has_exited())
        else {
            return;
        };
        process.group.terminate();
        lock(&self.0).push(runtime.spawn(async move {
            let _ = tokio::time::timeout(TIME_TO_SAVE, process.group.end()).await;
            drop(process);
        }));
    }

    /// A caller may give up on this and come back, so each stays listed until it has gone.
    pub async fn have_left(&self) {
        while lock(&self.0).iter().any(|task| !task.is_finished()) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        lock(&self.0).clear();
    }
}
