//! The user, as the executor reaches them.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::Terminal;
use super::confirm::no_terminal;
use crate::event::{Event, Sink};
use crate::executor::{Consent, Listening, User};

/// The person at our terminal, or nobody.
pub struct Person {
    pub terminal: Option<Arc<Terminal>>,
    pub listening: Listening,
    pub sink: Sink,
}

impl User for Person {
    fn notice(&self, text: String) {
        (self.sink)(&Event::Notice { text });
    }

    fn confirm(&self, request: String) -> BoxFuture<'_, Consent> {
        match &self.terminal {
            Some(terminal) => Box::pin(terminal.confirm(request)),
            None => Box::pin(async { no_terminal() }),
        }
    }

    fn listening(&self) -> Listening {
        self.listening
    }

    fn take_messages(&self, fits: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.terminal.as_ref().map(|terminal| terminal.take_messages(fits)).unwrap_or_default()
    }
}
