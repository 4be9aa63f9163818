//! Waiting for the reply to a message, and reading all of it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::deliver::POLL;
use super::guard::WritablePane;
use super::memory::Origin;
use super::message::is_from;
use super::wait::timed_out;
use super::watch::{Mark, Tick, Watch};
use super::{Executor, Look, Outcome, Result};
use crate::screen::{self, Activity, Answer, History, Receiver};
use crate::tmux::{Key, Pane};

/// How long an idle receiver's answer must stand to be done: after work was seen, and when none was.
const DONE_AFTER_WORK: Duration = Duration::from_millis(800);
const DONE_WITHOUT_WORK: Duration = Duration::from_secs(2);
/// With no way to tell its state, only long quiet after an answer ends the wait.
const DONE_UNKNOWN: Duration = Duration::from_secs(15);
const SCROLL_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_PAGES: usize = 100;

impl Executor {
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
        let mut worked = look.activity == Activity::Working;
        let mut watch = Watch::new(self, look, Origin { mark, echo: None }, timeout);
        let (mut state, mut since) = ((Activity::Unknown, Answer::default()), Instant::now());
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
            // The answer is watched, not the screen, where a clock or a tip may never hold still.
            if tick == Tick::Changed {
                let answer = screen::answer(&self.mask(&look.text), message, receiver);
                let same_question = look.question().is_some() && look.activity == state.0;
                let same_answer = look.activity == state.0 && answer == state.1;
                since = if same_question || same_answer { since } else { Instant::now() };
                state = (look.activity.clone(), answer);
            }
            worked |= look.activity == Activity::Working;
            let (stood, answered) = (since.elapsed(), !state.1.text.is_empty());
            let done =
                (worked && stood >= DONE_AFTER_WORK) || (answered && stood >= DONE_WITHOUT_WORK);
            break match (tick, &look.activity) {
                (Tick::Closed, _) => ("[it exited, and its pane closed]".into(), true),
                _ if look.front.group != group || look.at_prompt() => ("[it exited]".into(), true),
                (Tick::TimedOut, _) => (timed_out(timeout) + " [tmux_wait gets the rest]", false),
                (_, Activity::Asking(_)) if stood >= POLL => {
                    ("[it asks something before it can go on]".into(), false)
                }
                (_, Activity::Idle | Activity::Draft(_)) if done => {
                    ("[it has answered]".into(), true)
                }
                (_, Activity::Unknown) if answered && stood >= DONE_UNKNOWN => {
                    ("[it has gone quiet, and may not be done]".into(), false)
                }
                _ => continue,
            };
        };
        let (look, mut answer) = (&watch.look, state.1);
        if over {
            self.end_reply(&pane);
        }
        if let Some(receiver) =
            receiver.filter(|it| over && !answer.whole && it.pages() && look.pane.alternate)
        {
            // What shows is still worth having if the pane can't be scrolled.
            answer = self.read_pages(look, message, receiver).await.unwrap_or(answer);
        }
        let mut outcome = Outcome::from(answer.text);
        if let Some(question) = look.question().map(|question| self.mask(&question.text)) {
            outcome = outcome.note(format!("[it asks: {}]", crate::text::one_line(&question, 400)));
        }
        if let rows @ 1.. = answer.stale_rows {
            outcome =
                outcome.note(format!("[{rows} lines that its screen shows twice are given once]"));
        }
        if !answer.whole {
            outcome = outcome.note("[the start of the answer is no longer on its screen]");
        }
        Ok(self.show(look, outcome.note(why)))
    }

    /// A full-screen agent keeps its history to itself: scrolls up to the message, and back down.
    async fn read_pages(&self, look: &Look, message: &str, receiver: &Receiver) -> Result<Answer> {
        let page = |look: &Look| History::of(&self.mask(&look.text), Some(receiver));
        let mut pane = self.scrollable(look.clone()).await?;
        let (mut history, mut pages) = (page(&pane.look), 0);
        while pages < MOST_PAGES && !history.answer_to(message, Some(receiver)).whole {
            pages += 1;
            if !scroll(&mut pane, "PageUp", &page).await? || !history.prepend(page(&pane.look)) {
                break;
            }
        }
        let answer = history.answer_to(message, Some(receiver));
        for _ in 0..pages {
            scroll(&mut pane, "PageDown", &page).await?;
        }
        Ok(answer)
    }

    fn end_reply(&self, pane: &Pane) {
        self.setup.memory.of(pane, |known| known.pending = None);
        self.not_due(pane);
    }
}

/// Presses the key if the agent is idle, and waits for the page to be drawn. Returns whether it moved.
async fn scroll(
    pane: &mut WritablePane<'_>,
    key: &str,
    page: &(impl Fn(&Look) -> History + Sync),
) -> Result<bool> {
    if pane.look.activity != Activity::Idle {
        return Ok(false);
    }
    let (before, pressed) = (page(&pane.look), Instant::now());
    pane.press(&[Key { name: key.into(), character: None }]).await?;
    let mut last = before.clone();
    while pressed.elapsed() < SCROLL_TIMEOUT {
        sleep(POLL).await;
        pane.refresh().await?;
        let now = page(&pane.look);
        if now != before && now == last && pane.look.activity == Activity::Idle {
            return Ok(true);
        }
        last = now;
    }
    Ok(false)
}
