//! Which known agent runs in a pane.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use crate::pane::judge::{judge, may_wrap_an_agent};
use crate::pane::listing::Pane;
use crate::pane::look::{Look, Sighting};
use crate::redact::Masking;
use crate::screen::{Receiver, Receivers};
use crate::sync::lock;
use crate::system;

pub type MakeReceivers = Box<dyn FnOnce() -> Receivers + Send>;

pub struct Agents {
    receivers: LazyLock<Receivers, MakeReceivers>,
    /// By each pane's key, the agent of the last look there.
    last_seen: Mutex<HashMap<String, Seen>>,
}

struct Seen {
    agent: Receiver,
    /// The process group that was in front.
    group: u32,
}

impl Agents {
    pub fn new(receivers: MakeReceivers) -> Self {
        Self { receivers: LazyLock::new(receivers), last_seen: Mutex::default() }
    }

    pub fn receivers(&self) -> &Receivers {
        &self.receivers
    }

    pub fn judge(&self, sighting: Sighting, earlier: Option<&Look>, masking: &Masking) -> Look {
        let look = judge(sighting, || self.receivers(), earlier, masking);
        let mut last_seen = lock(&self.last_seen);
        match look.agent().cloned() {
            Some(agent) => {
                last_seen.insert(look.pane.key(), Seen { agent, group: look.front.group })
            }
            None => last_seen.remove(&look.pane.key()),
        };
        look
    }

    /// The agent that is in front: by its command line, or else by the last look at its screen.
    pub fn in_pane(&self, pane: &Pane) -> Option<Receiver> {
        let front = system::foreground(pane.pid)?;
        front.agent(self.receivers()).cloned().or_else(|| {
            let last_seen = lock(&self.last_seen);
            let seen = last_seen.get(&pane.key()).filter(|seen| seen.group == front.group)?;
            Some(seen.agent.clone())
        })
    }

    /// Whether only the pane's screen can tell if an agent is there.
    pub fn may_be_wrapped_in(&self, pane: &Pane) -> bool {
        system::foreground(pane.pid).is_some_and(|front| {
            front.agent(self.receivers()).is_none()
                && may_wrap_an_agent(&front, system::tty_of(pane))
        })
    }
}
