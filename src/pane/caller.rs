//! Which pane and session we were started from.

use super::listing::Pane;

/// What `$TMUX` and `$TMUX_PANE` say. They may be stale, or from another server.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub server_pid: Option<u32>,
    pub session_id: Option<String>,
    pub pane: Option<String>,
}

impl Caller {
    /// The pane that we run in. `ancestors` are our own pid, our parent's, and so on.
    pub fn own_pane<'a>(&self, panes: &'a [Pane], ancestors: &[u32]) -> Option<&'a Pane> {
        let server = panes.first()?.server_pid;
        let above_us = panes.iter().find(|pane| ancestors.contains(&pane.pid));
        let named = panes.iter().find(|pane| Some(&pane.id) == self.pane.as_ref());
        // A popup is the server's child, and its variables may be left over from another pane.
        if above_us.is_none() && ancestors.contains(&server) {
            return None;
        }
        match self.server_pid {
            Some(pid) if pid == server => named.or(above_us),
            Some(_) => above_us,
            None => above_us.or(named),
        }
    }

    /// The id of the session that `$TMUX` names, if that is on the server of these panes.
    pub fn session_among(&self, panes: &[Pane]) -> Option<String> {
        let is_same_server =
            panes.first().is_some_and(|pane| Some(pane.server_pid) == self.server_pid);
        self.session_id.clone().filter(|_| is_same_server)
    }
}
