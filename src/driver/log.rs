//! The one way into a conversation.

use super::conversation::{Conversation, Rendered};
use crate::event::{Event, Sink};

/// All that the model is told passes here as an event, so a saved run holds the same conversation.
pub struct Log {
    conversation: Conversation,
    sink: Sink,
}

impl Log {
    /// Goes on from the events of an earlier run, if any. Those don't reach the sink again.
    pub fn after(earlier: &[Event], sink: Sink) -> Self {
        Self { conversation: Conversation::replayed(earlier), sink }
    }

    pub fn emit(&mut self, event: Event) {
        self.conversation.record(&event);
        (self.sink)(&event);
    }

    /// Tells the model something of our own.
    pub fn note(&mut self, text: &str) {
        self.emit(Event::Note { text: text.trim_end().into() });
    }

    pub fn next_call_id(&self) -> u32 {
        self.conversation.last_id.saturating_add(1)
    }

    /// The conversation as a prompt of at most `budget` bytes.
    pub fn render(&mut self, budget: usize) -> Rendered {
        self.conversation.render(budget)
    }
}
