//! What a script may want of a result, so that it need not parse the words.

use crate::pane::listing::Pane;

#[derive(Debug, Default, Clone)]
pub struct Facts {
    /// The id of the one pane that the result is about.
    pub pane: Option<String>,
    pub state: Option<String>,
    /// Of a command that has ended.
    pub exit: Option<u8>,
}

impl Facts {
    pub(super) fn of_pane(pane: &Pane) -> Self {
        Self { pane: Some(pane.id.clone()), ..Self::default() }
    }
}
