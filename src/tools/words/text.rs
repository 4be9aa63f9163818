//! A result in words, before it is masked.

/// A tool may return anything that turns into this, a `String` included.
#[derive(Debug, Default)]
pub struct Words {
    pub(super) body: String,
    /// Lines after the body. The pane's state is the last.
    pub(super) notes: Vec<String>,
    /// What `tmux-bridge` prints, where that is not the body.
    pub(super) bare: Option<String>,
    /// The status of a command that was run.
    pub(super) exit: Option<u8>,
    /// Whether the body is what a full-screen program has drawn.
    pub(super) full_screen: bool,
}

impl Words {
    pub(super) fn with_notes(self) -> String {
        let body = Some(self.body).filter(|body| !body.is_empty());
        body.into_iter().chain(self.notes).collect::<Vec<_>>().join("\n")
    }
}

impl From<String> for Words {
    fn from(body: String) -> Self {
        Self { body, ..Self::default() }
    }
}

impl From<&str> for Words {
    fn from(body: &str) -> Self {
        body.to_owned().into()
    }
}
