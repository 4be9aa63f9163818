//! A result as its reader gets it.

use crate::executor::{Error, Executor, Outcome, Result};
use crate::{limits, text, tmux};

/// A result as its reader gets it.
pub struct Answer {
    pub ok: bool,
    pub text: String,
    /// With no notes, as `tmux-bridge` prints it.
    pub bare: String,
}

impl Answer {
    /// A failed call is a result. Only a tmux that can't be used is an error.
    pub fn of(executor: &Executor, result: &Result<Outcome>) -> Self {
        let text = match result {
            Ok(outcome) => outcome.text(),
            Err(Error::Tmux(tmux::Error::NoServer)) => {
                "No tmux server is running, so there are no panes.".into()
            }
            Err(error) => error.to_string(),
        };
        let safe = |text: &str| text::plain(&executor.mask(text));
        let bare =
            result.as_ref().map(|outcome| safe(outcome.bare.as_ref().unwrap_or(&outcome.body)));
        Self {
            ok: result.is_ok(),
            text: text::newest(&safe(&text), limits::RESULT_BYTES),
            bare: bare.unwrap_or_default(),
        }
    }
}
