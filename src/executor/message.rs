//! Messages to other agents: delivered, checked, and answered.

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep};

use super::guard::{Intent, WritablePane, check_text};
use super::input::ENTER_PAUSE;
use super::look::{ANCHOR_ROWS, Program};
use super::memory::{Origin, Pending};
use super::wait::timed_out;
use super::watch::{Mark, Tick, Watch};
use super::{Executor, Listening, Look, Outcome, Result, fail, lock};
use crate::screen::{self, Activity, Input};
use crate::system::Processes;
use crate::text;
use crate::tmux::{Key, Pane};

/// Agents that know tmux-bridge answer this by typing into the sender's pane.
pub const INVITING_HEADER: &str = "[tmux-bridge from:";
pub const PLAIN_HEADER: &str = "[kimi-tmux from:";
/// What a listening `kimi-tmux` prints before a message that it has taken.
pub const RECEIPT: &str = "received ";

const POLL: Duration = Duration::from_millis(50);
/// How long a receiver may take to show a paste, and to act on an Enter.
const PASTE_TIMEOUT: Duration = Duration::from_secs(5);
const ENTER_TIMEOUT: Duration = Duration::from_millis(1500);
const ENTERS: usize = 3;
/// How long a receiver must have been idle to be done: after work was seen, and when none was.
const DONE_AFTER_WORK: Duration = Duration::from_millis(800);
const DONE_WITHOUT_WORK: Duration = Duration::from_secs(2);
/// With no way to tell its state, only long quiet after an answer ends the wait.
const DONE_UNKNOWN: Duration = Duration::from_secs(15);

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
        let intent =
            Intent { action: format!("send the message {text:?}"), cancels: false, needs: &needs };
        let mut pane = self.writable(look, &intent).await?;
        self.await_ready(&mut pane, timeout).await?;

        let (before, mark) = (pane.look.clone(), pane.mark(&message).mark);
        let unconfirmed = self.deliver(&mut pane, &message, &id).await?;
        drop(pane);
        self.setup.memory.of(&before.pane, |known| {
            (known.submitted, known.typed_at) = (true, None);
            known.pending = Some(Pending::Reply {
                message: self.mask(&message).into_owned(),
                mark: mark.clone(),
            });
        });
        lock(&self.due).extend(inviting.map(|_| before.pane.to_string()));
        Ok(Sent {
            outcome: format!("Delivered to {}, and submitted.{unconfirmed}", before.pane).into(),
            reply: Box::pin(async move { self.reply(before, &message, mark, timeout).await }),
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

    fn not_due(&self, pane: &Pane) {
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

    /// Refuses a pane where the message would run, or be taken for an answer.
    fn check_receiver(&self, look: &Look) -> Result<()> {
        let (pane, line) = (&look.pane, look.around_cursor().0);
        let unknown = look.program == Program::Other && look.activity == Activity::Unknown;
        if let Some(question) = look.question() {
            self.show_question(look);
            fail!(
                "Nothing was sent: {pane} is asking something, and a message never answers that.\n{}",
                question.text
            );
        }
        // Over ssh or in a container, a shell shows only by its prompt.
        if matches!(look.program, Program::Shell { .. })
            || (unknown && super::shell::ends_like_prompt(&line))
        {
            fail!(
                "Nothing was sent: {pane} is at a shell, which would run the message. No agent is listening there."
            );
        }
        // What a program leaves unread goes to the shell that started it.
        if unknown && look.input != Input::Raw && look.front.group != pane.pid {
            fail!(
                "Nothing was sent: {} in {pane} shows no prompt, and the shell behind it could run the message.",
                pane.command
            );
        }
        Ok(())
    }

    async fn await_ready(&self, pane: &mut WritablePane<'_>, timeout: Duration) -> Result<()> {
        let started = Instant::now();
        // Only with the turn in hand is text in the box not another sender's.
        pane.refresh().await?;
        loop {
            let look = &pane.look;
            self.check_receiver(look)?;
            match &look.activity {
                Activity::Draft(draft) => fail!(
                    "Nothing was sent: {} holds a draft that someone is writing, which would be sent along: {:?}. Tell the user.",
                    look.pane,
                    text::one_line(&self.mask(draft), 100)
                ),
                Activity::Working if look.program == Program::Peer => return Ok(()),
                Activity::Working if started.elapsed() >= timeout => {
                    fail!(
                        "Nothing was sent: {} was still working after {} s. Try later.",
                        look.pane,
                        timeout.as_secs_f64()
                    )
                }
                Activity::Working => pane.stand_back(4 * POLL).await?,
                _ => return Ok(()),
            }
        }
    }

    /// Pastes once, and presses Enter until the text has left the input box. Returns any doubt.
    async fn deliver(
        &self,
        pane: &mut WritablePane<'_>,
        message: &str,
        id: &str,
    ) -> Result<&'static str> {
        let before = pane.look.clone();
        let has_box = before.activity == Activity::Idle && before.program != Program::Peer;
        let in_box = |look: &Look| matches!(look.activity, Activity::Draft(_));
        pane.paste(message, true).await?;
        let pasted = Instant::now();
        while has_box
            && !in_box(&pane.look)
            && pane.look.question().is_none()
            && pasted.elapsed() < PASTE_TIMEOUT
        {
            sleep(POLL).await;
            pane.refresh().await?;
        }
        sleep(ENTER_PAUSE).await;
        pane.refresh().await?;
        let was_in_box = in_box(&pane.look);
        let receipt = |line: &str| line.starts_with(RECEIPT) && line.contains(id);
        for _ in 0..ENTERS {
            if pane.look.question().is_some() {
                return self.undelivered(
                    &pane.look,
                    "a question came up before the Enter, which was not pressed",
                );
            }
            let (typed, pressed) = (pane.look.clone(), Instant::now());
            pane.press(&[Key::enter()]).await?;
            while pressed.elapsed() < ENTER_TIMEOUT {
                sleep(POLL).await;
                pane.refresh().await?;
                let look = &pane.look;
                let taken = match before.program {
                    Program::Peer => look.text.lines().any(receipt),
                    _ if was_in_box => !in_box(look) && look.activity != Activity::Unknown,
                    _ => {
                        (&look.styled, look.pane.cursor) != (&typed.styled, typed.pane.cursor)
                            && look.text.contains(id)
                    }
                };
                if taken {
                    return Ok("");
                }
            }
            if was_in_box && !in_box(&pane.look) {
                return Ok("");
            }
            if !in_box(&pane.look) {
                return self.undelivered(
                    &pane.look,
                    "its screen gives no sign that it took the message. It may have",
                );
            }
        }
        self.undelivered(&pane.look, "the text is still in its input box after several Enters")
    }

    fn undelivered<T>(&self, look: &Look, why: &str) -> Result<T> {
        let screen = self.show(look, self.mask(&look.screen()).into_owned().into()).text();
        fail!(
            "The message was pasted into {}, but is not known to be submitted: {why}. Don't send it again.\n{screen}",
            look.pane
        )
    }

    /// Waits until the receiver is done with the message, asks something, exits, or replies in our pane.
    pub(super) async fn reply(
        &self,
        look: Look,
        message: &str,
        mark: Mark,
        timeout: Duration,
    ) -> Result<Outcome> {
        let (pane, name, group) = (look.pane.clone(), look.name().to_owned(), look.front.group);
        let receiver = self.agent_in(&look.front);
        let answer = |look: &Look| screen::answer(&self.mask(&look.text), message, receiver);
        let mut watch = Watch::new(self, look, Origin { mark, echo: None }, timeout);
        let (mut worked, mut busy_at) = (false, Instant::now());
        let (why, over) = loop {
            let tick = watch.tick().await?;
            let look = &watch.look;
            let replies = self.take_messages(&|message| is_from(message, &pane, &name));
            if !replies.is_empty() {
                self.end_reply(&pane);
                return Ok(
                    Outcome::from(replies.join("\n")).note("[it typed this reply into our pane]")
                );
            }
            let idle = matches!(look.activity, Activity::Idle | Activity::Draft(_));
            worked |= look.activity == Activity::Working;
            if !idle {
                busy_at = Instant::now();
            }
            let answered = || !answer(look).text.trim().is_empty();
            break match tick {
                Tick::Closed => ("[it exited, and its pane closed]".into(), true),
                _ if look.front.group != group || look.at_prompt() => ("[it exited]".into(), true),
                Tick::TimedOut => (timed_out(timeout) + " [tmux_wait gets the rest]", false),
                _ if look.question().is_some() => {
                    ("[it asks something before it can go on]".into(), false)
                }
                _ if idle && worked && busy_at.elapsed() >= DONE_AFTER_WORK => {
                    ("[it has answered]".into(), true)
                }
                _ if idle && watch.quiet() >= DONE_WITHOUT_WORK && answered() => {
                    ("[it has answered]".into(), true)
                }
                _ if look.activity == Activity::Unknown
                    && watch.quiet() >= DONE_UNKNOWN
                    && answered() =>
                {
                    ("[it has gone quiet, and may not be done]".into(), false)
                }
                _ => continue,
            };
        };
        if over {
            self.end_reply(&pane);
        }
        let (look, answer) = (&watch.look, answer(&watch.look));
        let mut outcome = Outcome::from(answer.text);
        if let Some(question) =
            look.question().filter(|question| !outcome.body.contains(&question.text))
        {
            outcome = outcome.note(&question.text);
        }
        if !answer.whole {
            outcome = outcome.note("[the start of the answer is no longer on its screen]");
        }
        Ok(self.show(look, outcome.note(why)))
    }

    fn end_reply(&self, pane: &Pane) {
        self.setup.memory.of(pane, |known| known.pending = None);
        self.not_due(pane);
    }
}

/// Whether the message's header names this pane, by its id, its label or its program.
fn is_from(message: &str, pane: &Pane, program: &str) -> bool {
    let header = message.split(']').next().unwrap_or_default();
    let field = |key| header.split([' ', ';']).find_map(|word| word.strip_prefix(key));
    match field("pane:") {
        Some(id) => id == pane.id,
        None => field("from:").is_some_and(|from| [&pane.label, &pane.id, program].contains(&from)),
    }
}
