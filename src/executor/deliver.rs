//! Getting a message into a receiver's input box, and seeing it leave.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::guard::WritablePane;
use super::input::ENTER_PAUSE;
use super::look::Program;
use super::message::RECEIPT;
use super::shell::ends_like_prompt;
use super::{Executor, Look, Result, fail};
use crate::screen::{self, Activity, Input};
use crate::text;
use crate::tmux::Key;

pub const POLL: Duration = Duration::from_millis(50);
/// How long an agent that is starting may take to show its input box.
const START_TIMEOUT: Duration = Duration::from_secs(20);
/// An agent looks idle for a moment as its turn starts and ends, and Kimi drops a paste then.
const IDLE_STANDS: Duration = Duration::from_millis(400);
/// How long a paste may take to show: while the screen holds still, and in all.
const PASTE_SILENCE: Duration = Duration::from_secs(10);
const PASTE_TIMEOUT: Duration = Duration::from_secs(50);
/// How long each Enter is given to take effect.
const ENTER_SECONDS: [u64; 3] = [2, 2, 5];
/// These would take a message for commands, or put it in a file.
const NO_RECEIVERS: &str = "less more most man pager vi vim nvim view nano emacs hx micro top htop btop tig lazygit tmux screen";

impl Executor {
    /// Refuses a pane where the message would run, or be taken for an answer.
    pub(super) fn check_receiver(&self, look: &Look) -> Result<()> {
        let (pane, other) = (&look.pane, look.program == Program::Other);
        let unknown = other && look.activity == Activity::Unknown;
        if let Some(question) = look.question() {
            self.show_question(look);
            fail!(
                "Nothing was sent: {pane} is asking something, and a message never answers that.\n{}",
                question.text
            );
        }
        // Over ssh or in a container, a shell shows only by its prompt.
        if matches!(look.program, Program::Shell { .. })
            || (unknown && ends_like_prompt(&look.around_cursor().0))
        {
            fail!(
                "Nothing was sent: {pane} is at a shell, which would run the message. No agent is listening there."
            );
        }
        let names = look.front.commands.iter().filter_map(|command| command[0].rsplit('/').next());
        if let Some(name) =
            names.filter(|_| other).find(|name| NO_RECEIVERS.split(' ').any(|it| it == *name))
        {
            fail!(
                "Nothing was sent: {pane} runs {name}, which would take the message for keys. No agent is listening there."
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

    /// Waits for a receiver that is working, or starting.
    pub(super) async fn await_ready(
        &self,
        pane: &mut WritablePane<'_>,
        timeout: Duration,
    ) -> Result<()> {
        let (started, mut known_at) = (Instant::now(), Instant::now());
        // Only with the turn in hand is text in the box not another sender's.
        pane.refresh().await?;
        loop {
            let (look, late) = (&pane.look, started.elapsed() >= timeout);
            self.check_receiver(look)?;
            if let Some(draft) = self.unsent(look) {
                let draft = text::one_line(&self.mask(&draft), 100);
                fail!(
                    "Nothing was sent: {} holds a draft that someone is writing, which would be sent along: {draft:?}. Tell the user.",
                    look.pane
                );
            }
            match (&look.activity, &look.program) {
                (_, Program::Peer) => return Ok(()),
                (Activity::Working, _) if late => {
                    fail!(
                        "Nothing was sent: {} was still working after {} s. Try later.",
                        look.pane,
                        timeout.as_secs_f64()
                    )
                }
                (Activity::Working, _) => known_at = Instant::now(),
                (Activity::Unknown, Program::Agent(name))
                    if late || known_at.elapsed() >= START_TIMEOUT =>
                {
                    fail!(
                        "Nothing was sent: {name} in {} shows no input box for messages. It may be in a menu, or in its shell mode.\n{}",
                        look.pane,
                        self.screen_of(look)
                    )
                }
                (Activity::Unknown, Program::Agent(_)) => {}
                (_, Program::Agent(_)) => {
                    if stays_idle(pane).await? {
                        return Ok(());
                    } else if late {
                        fail!("Nothing was sent: {} did not stay idle. Try later.", pane.look.pane);
                    }
                }
                _ => return Ok(()),
            }
            pane.stand_back(4 * POLL).await?;
        }
    }

    /// Pastes once, and presses Enter until the text has left the input box.
    pub(super) async fn deliver(
        &self,
        pane: &mut WritablePane<'_>,
        message: &str,
        id: &str,
    ) -> Result<()> {
        let was_in_box = self.paste_and_pause(pane, message).await?;
        let is_agent = matches!(pane.look.program, Program::Agent(_));
        if is_agent && !was_in_box && pane.look.question().is_none() {
            return self.undelivered(
                &pane.look,
                "it never showed in the input box, so Enter was not pressed",
            );
        }
        for seconds in ENTER_SECONDS {
            if pane.look.question().is_some() {
                return self.undelivered(
                    &pane.look,
                    "a question came up before the Enter, which was not pressed",
                );
            }
            let (typed, pressed, mut signs) = (pane.look.clone(), Instant::now(), 0);
            pane.press(&[Key::enter()]).await?;
            // An agent may show no input box while it builds the view of a new conversation.
            let redraws = |look: &Look| {
                is_agent && look.activity == Activity::Unknown && pressed.elapsed() < START_TIMEOUT
            };
            while pressed.elapsed().as_secs() < seconds || signs == 1 || redraws(&pane.look) {
                sleep(POLL).await;
                if pane.refresh().await.is_err() {
                    let last = self.look_again(&typed, 0).await?.unwrap_or(typed);
                    return self.undelivered(
                        &last,
                        "its program ended after the Enter, and may have read it",
                    );
                }
                let look = &pane.look;
                let taken = match look.program {
                    Program::Peer => {
                        look.text.lines().any(|line| line.starts_with(RECEIPT) && line.contains(id))
                    }
                    _ if self.unsent(look).is_some() => false,
                    _ if was_in_box => !is_agent || look.activity != Activity::Unknown,
                    _ => {
                        (&look.styled, look.pane.cursor) != (&typed.styled, typed.pane.cursor)
                            && look.text.contains(id)
                    }
                };
                // One look may fall in the middle of a redraw.
                signs = if taken { signs + 1 } else { 0 };
                if signs == 2 {
                    return Ok(());
                }
            }
            if self.unsent(&pane.look).is_none() {
                return self.undelivered(
                    &pane.look,
                    "its screen gives no sign that it took the message, though it may have",
                );
            }
        }
        self.undelivered(&pane.look, "the text is still in its input box after several Enters")
    }

    /// Pastes, and waits until the input box has stopped filling. Returns whether the text shows there.
    async fn paste_and_pause(&self, pane: &mut WritablePane<'_>, message: &str) -> Result<bool> {
        let has_box = pane.look.activity == Activity::Idle && pane.look.program != Program::Peer;
        pane.paste(message, true).await?;
        let pasted = Instant::now();
        let (mut held, mut held_at, mut drawn_at) = (None, pasted, pasted);
        while held_at.elapsed() < ENTER_PAUSE || (has_box && held.is_none()) {
            let gave_up = drawn_at.elapsed() >= PASTE_SILENCE || pasted.elapsed() >= PASTE_TIMEOUT;
            if gave_up || pane.look.question().is_some() {
                break;
            }
            let drawn = pane.look.styled.clone();
            sleep(POLL).await;
            pane.refresh().await?;
            if pane.look.styled != drawn {
                drawn_at = Instant::now();
            }
            let now = self.unsent(&pane.look);
            if now != held {
                (held, held_at) = (now, Instant::now());
            }
        }
        Ok(held.is_some())
    }

    /// What the input box holds, also while the receiver works.
    fn unsent(&self, look: &Look) -> Option<String> {
        match &look.activity {
            Activity::Draft(draft) => Some(draft.clone()),
            Activity::Working if look.program != Program::Peer => {
                screen::draft(&look.as_screen(), self.agent_in(&look.front))
                    .filter(|draft| !draft.is_empty())
            }
            _ => None,
        }
    }

    fn undelivered(&self, look: &Look, why: &str) -> Result<()> {
        fail!(
            "The message was pasted into {}, but is not known to be submitted: {why}. Don't send it again.\n{}",
            look.pane,
            self.screen_of(look)
        )
    }

    fn screen_of(&self, look: &Look) -> String {
        self.show(look, self.mask(&look.screen()).into_owned().into()).text()
    }
}

async fn stays_idle(pane: &mut WritablePane<'_>) -> Result<bool> {
    let (started, cursor) = (Instant::now(), pane.look.pane.cursor);
    while pane.look.activity == Activity::Idle && pane.look.pane.cursor == cursor {
        if started.elapsed() >= IDLE_STANDS {
            return Ok(true);
        }
        sleep(POLL).await;
        pane.refresh().await?;
    }
    Ok(false)
}
