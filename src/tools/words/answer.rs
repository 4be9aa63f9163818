//! A result as its reader gets it: masked, with no control characters, and within its bound.

use super::failure::Result;
use super::text::Words;
use crate::redact::Masking;
use crate::{limits, text};

pub struct Answer {
    pub ok: bool,
    pub text: String,
    /// The status of a command that was run.
    pub exit: Option<u8>,
    /// Why tmux can't be used, if no other call could do better.
    pub fatal: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Form {
    WithNotes,
    /// With no notes and no bound, as `tmux-bridge` prints a result that is ok.
    Bare,
}

impl Answer {
    pub fn of(result: Result<Words>, form: Form, masking: &Masking) -> Self {
        let ok = result.is_ok();
        let exit = result.as_ref().ok().and_then(|words| words.exit);
        let fatal = result.as_ref().err().and_then(|failure| failure.fatal.clone());
        let (words, bound) = match (result, form) {
            (Ok(words), Form::Bare) => (words.bare.unwrap_or(words.body), None),
            (Ok(words), Form::WithNotes) => (words.with_notes(), Some(limits::RESULT_BYTES)),
            (Err(failure), _) => (failure.words, Some(limits::RESULT_BYTES)),
        };
        let safe = text::plain(&masking.mask(&words));
        let text = match bound {
            Some(bytes) => text::newest(&safe, bytes),
            None => safe,
        };
        Self { ok, text, exit, fatal }
    }
}
