//! Messages to other agents: their headers, and who may answer where.

use std::time::Duration;

use futures_util::future::BoxFuture;

use super::guard::{Intent, check_text};
use super::look::ANCHOR_ROWS;
use super::memory::Pending;
use super::{Executor, Listening, Look, Outcome, Result, fail, lock};
use crate::system::Processes;
use crate::text;
use crate::tmux::Pane;

/// Agents that know tmux-bridge answer this by typing into the sender's pane.
pub const INVITING_HEADER: &str = "[tmux-bridge from:";
pub const PLAIN_HEADER: &str = "[kimi-tmux from:";
/// What a listening `kimi-tmux` prints before a message that it has taken.
pub const RECEIPT: &str = "received ";

pub fn has_header(text: &str) -> bool {
    [INVITING_HEADER, PLAIN_HEADER].iter().any(|header| text.trim_start().starts_with(header))
}

/// A message that has been submitted.
pub struct Sent<'a> {
    pub outcome: Outcome,
    pub reply: BoxFuture<'a, Result<Outcome>>,
}

impl Executor {
    /// Delivers the text. `timeout` bounds the wait for a busy receiver, and then that for the reply.
    pub async fn message(
        &self,
        target: &str,
        text: &str,
        will_wait: bool,
        timeout: Duration,
    ) -> Result<Sent<'_>> {
        if text.trim().is_empty() {
            fail!("There is nothing to send: give some text.");
        }
        let look = self.look(target, ANCHOR_ROWS).await?;
        let (id, own) = (format!("id:{}", text::nonce()), self.guess().await?.own.clone());
        let inviting = own.as_ref().filter(|own| self.takes_replies(own, will_wait));
        let from = own
            .as_ref()
            .map_or("outside-tmux", |own| if own.label.is_empty() { &own.id } else { &own.label });
        let from = from.replace([' ', ']'], "-");
        // The header first, since a leading `!` runs a command. A space last, to close an `@path` popup.
        let message = match inviting {
            Some(own) => format!("{INVITING_HEADER}{from} pane:{} {id}] {text} ", own.id),
            None => format!("{PLAIN_HEADER}{from} {id}; answer here, in your own pane] {text} "),
        };
        let needs =
            |look: &Look| self.check_receiver(look).and_then(|()| check_text(look, &message, true));
        let intent = Intent {
            action: format!("send the message {text:?}"),
            cancels: false,
            proves_line_empty: false,
            needs: &needs,
        };
        let mut pane = self.writable(look, &intent).await?;
        self.await_ready(&mut pane, timeout).await?;

        let mark = pane.mark(&message).mark;
        self.deliver(&mut pane, &message, &id).await?;
        let look = pane.look.clone();
        drop(pane);
        self.setup.memory.of(&look.pane, |known| {
            (known.submitted, known.typed_at) = (true, None);
            known.pending = Some(Pending::Reply {
                message: self.mask(&message).into_owned(),
                mark: mark.clone(),
            });
        });
        lock(&self.due).extend(inviting.map(|_| look.pane.to_string()));
        Ok(Sent {
            outcome: format!("Delivered to {}, and submitted.", look.pane).into(),
            reply: Box::pin(async move { self.reply(look, &message, mark, timeout).await }),
        })
    }

    /// The panes that may still type a reply into ours.
    pub fn replies_due(&self) -> Vec<String> {
        lock(&self.due).clone()
    }

    /// Takes the messages that were typed into our pane, masked.
    pub fn take_messages(&self, fits: &dyn Fn(&str) -> bool) -> Vec<String> {
        let messages = self.setup.user.take_messages(fits);
        if let Some(panes) = lock(&self.listed).as_ref() {
            let replied =
                |pane: &&Pane| messages.iter().any(|message| is_from(message, pane, &pane.command));
            panes.all.iter().filter(replied).for_each(|pane| self.not_due(pane));
        }
        messages.iter().map(|message| self.mask(message).into_owned()).collect()
    }

    pub(super) fn not_due(&self, pane: &Pane) {
        lock(&self.due).retain(|due| due.split(' ').next() != Some(&pane.id));
    }

    fn takes_replies(&self, own: &Pane, will_wait: bool) -> bool {
        match self.setup.user.listening() {
            Listening::Nobody => false,
            Listening::UntilTaskEnds => will_wait,
            Listening::BetweenTasksToo => true,
            // An agent that waits in this call is busy, and a reply to its pane would wait for it.
            Listening::Caller => {
                let front = Processes::current().foreground(own.pid).unwrap_or_default();
                !will_wait && self.agent_in(&front).is_some()
            }
        }
    }
}

/// Whether the message's header names this pane, by its id, its label or its program.
pub fn is_from(message: &str, pane: &Pane, program: &str) -> bool {
    let header = message.split(']').next().unwrap_or_default();
    let field = |key| header.split([' ', ';']).find_map(|word| word.strip_prefix(key));
    match field("pane:") {
        Some(id) => id == pane.id,
        None => field("from:").is_some_and(|from| [&pane.label, &pane.id, program].contains(&from)),
    }
}
