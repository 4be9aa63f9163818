//! Targets that tmux fills in from where the user's focus is: `0`, `session:0` and `session:`.
//!
//! Only `tmux-bridge` takes them so, as smux does. What they mean changes with a click.

use super::listing::{Pane, Place};
use super::target::Panes;

impl Panes {
    /// The pane that tmux would take for such a target. `None` for any other, and for a label.
    pub fn current_for(&self, target: &str) -> Option<&Pane> {
        if self.visible.iter().any(|pane| pane.is_labelled(target)) {
            return None;
        }
        if let Ok(number) = target.parse() {
            return self.numbered(number).or_else(|| self.current_for(&format!("{target}:")));
        }
        self.find(|pane, place| {
            let fits = |window: &str| match window {
                "" => place.window_active,
                _ => window == place.window.to_string() || window == pane.window_name,
            };
            pane.active && place.after_session(target).is_some_and(fits)
        })
    }

    /// A pane of the current window comes before a window of the current session.
    fn numbered(&self, number: usize) -> Option<&Pane> {
        let is_ours =
            |place: &Place| self.session_id.as_ref().is_none_or(|id| *id == place.session_id);
        self.find(|pane, place| is_ours(place) && place.window_active && pane.index == number)
            .or_else(|| {
                self.find(|pane, place| is_ours(place) && place.window == number && pane.active)
            })
    }

    /// The one pane that fits in any of its places.
    fn find(&self, fits: impl Fn(&Pane, &Place) -> bool) -> Option<&Pane> {
        match self.matching(|pane| pane.places().any(|place| fits(pane, place)))[..] {
            [pane] => Some(pane),
            _ => None,
        }
    }
}
