//! Waiting for the reply to a message, and reading all of it.

use super::outcome::{ReplyOutcome, Replying};
use crate::common::text;
use crate::guard::{Page, ScrollablePane, Scrolled};
use crate::pane::screen::ScreenReply;
use crate::pane::{Moment, NewOutput, Sent, Snapshot, is_from, page_of};
use crate::sys::{self, cancel};
use crate::tools::wait::{Outcome, Until};
use crate::tools::{Executor, Result, ToolResult};
use crate::transcript::{Bookmark, Surroundings, TranscriptFormat, TranscriptReader};

const MOST_PAGES: usize = 100;

/// The reply that a pane owes us.
pub struct AwaitedReply {
    replying: Replying,
    transcript: Option<TranscriptReader>,
    /// The name that the pane's own messages to us would bear.
    program: String,
}

impl AwaitedReply {
    pub fn new(executor: &Executor, snapshot: &Snapshot, sent: Sent, until: &Until) -> Self {
        Self {
            transcript: executor.transcripts.reader(&sent),
            replying: Replying::new(snapshot, sent, until),
            program: snapshot.name().into(),
        }
    }

    /// Ends the wait once the receiver is done, asks something, exits, or replies in our pane.
    pub fn outcome(
        &mut self,
        executor: &Executor,
        new_output: &NewOutput,
        moment: Moment,
    ) -> Option<ReplyOutcome> {
        let typed = executor
            .take_messages(&|message| is_from(message, &new_output.snapshot.pane, &self.program));
        if !typed.is_empty() {
            return Some(ReplyOutcome::TypedToUs(typed));
        }
        self.replying.outcome(
            new_output,
            self.transcript.as_mut().and_then(TranscriptReader::lately),
            moment,
        )
    }

    /// The reply as far as the screen shows it.
    pub fn so_far(&self) -> &str {
        &self.replying.answer.text
    }

    pub async fn conclude(
        self,
        executor: &Executor,
        snapshot: &Snapshot,
        outcome: ReplyOutcome,
    ) -> ToolResult {
        let Self { replying, mut transcript, .. } = self;
        let is_final = outcome.is_final();
        let exact = transcript.as_mut().and_then(|it| it.now()?.reply(&replying.answer.text));
        let result = if let ReplyOutcome::TypedToUs(messages) = &outcome {
            messages.join("\n").into()
        } else if let Some(text) = exact {
            ToolResult::from(executor.masking().clean(&text)).with_notes(question_in(snapshot))
        } else if is_final && replying.needs_paging(snapshot) {
            let paged = read_pages(executor, snapshot, &replying.sent).await;
            // What shows is still worth having if the pane can't be scrolled.
            off_the_screen(snapshot, paged.unwrap_or(replying.answer))
        } else {
            off_the_screen(snapshot, replying.answer)
        };
        let was_typed_to_us = matches!(outcome, ReplyOutcome::TypedToUs(_));
        let failed = matches!(outcome, ReplyOutcome::Failed(_));
        let mut result = ToolResult { failed, ..result }
            .about(&snapshot.pane)
            .ended_by(&Outcome::Reply(outcome));
        if !was_typed_to_us {
            // The reply has been taken out of what is drawn around it.
            result = ToolResult { full_screen: false, ..executor.show(snapshot, result) };
        }
        if is_final {
            executor.ledger.end_pending(&snapshot.pane);
            executor.ledger.reply_came(&snapshot.pane);
        } else {
            executor.ledger.await_the_rest(&snapshot.pane, replying.sent);
        }
        result
    }
}

fn off_the_screen(snapshot: &Snapshot, reply: ScreenReply) -> ToolResult {
    let ScreenReply { text, stale_rows, whole, is_followed } = reply;
    let notes = [
        (!text.is_empty()).then(|| "[read off its screen, so it may not be exact or whole]".into()),
        question_in(snapshot),
        (stale_rows > 0)
            .then(|| format!("[{stale_rows} lines that its screen shows twice are given once]")),
        (!whole).then(|| "[the start of the answer is no longer on its screen]".into()),
        is_followed
            .then(|| "[it has got another message since. tmux_read shows what followed]".into()),
    ];
    ToolResult::from(text).with_notes(notes.into_iter().flatten())
}

fn question_in(snapshot: &Snapshot) -> Option<String> {
    snapshot
        .question()
        .map(|question| format!("[it asks: {}]", text::one_line(&question.text, 400)))
}

/// Scrolls a full-screen agent, which keeps its history to itself, up to the message and back down.
async fn read_pages(executor: &Executor, snapshot: &Snapshot, sent: &Sent) -> Result<ScreenReply> {
    let pane = executor.guard.scrollable(snapshot.clone()).await?;
    // A signal must not leave the agent scrolled up.
    cancel::hold(scroll_and_read(pane, sent)).await
}

async fn scroll_and_read(mut pane: ScrollablePane<'_>, sent: &Sent) -> Result<ScreenReply> {
    let agent = pane.snapshot().agent().cloned();
    let mut history = page_of(pane.snapshot());
    let mut pages = 0;
    while pages < MOST_PAGES
        && !cancel::is_due()
        && !history.answer_to(sent.message(), agent.as_ref()).whole
    {
        pages += 1;
        let showed_more = pane.scroll(Page::Up).await? == Scrolled::Moved
            && history.prepend(page_of(pane.snapshot()));
        if !showed_more {
            break;
        }
    }
    for _ in 0..pages {
        pane.scroll(Page::Down).await?;
    }
    Ok(history.answer_to(sent.message(), agent.as_ref()))
}

/// Gives the transcript format of the profile with this name.
pub type FormatOf = Box<dyn Fn(&str) -> Option<TranscriptFormat> + Send + Sync>;

pub struct Transcripts {
    pub format_of: FormatOf,
    /// Our own folder and variables, which stand in where the agent's can't be read.
    pub surroundings: Surroundings,
}

impl Transcripts {
    /// Notes where the pane's transcripts end, before a message with this id is sent there.
    pub fn bookmark(&self, snapshot: &Snapshot, id: &str) -> Option<Bookmark> {
        let profile = snapshot.agent()?.profile();
        let format = (self.format_of)(profile)?;
        // Behind a wrapper, the agent is some descendant of what is in front.
        let family = sys::family(snapshot.pane.pid);
        let mut processes: Vec<_> = family.into_iter().filter_map(sys::surroundings).collect();
        let folder = snapshot.pane.folder.clone().into();
        processes.push(Surroundings { folder, ..self.surroundings.clone() });
        Some(Bookmark::new(id, profile, &format, &processes))
    }

    pub fn reader(&self, sent: &Sent) -> Option<TranscriptReader> {
        let bookmark = sent.bookmark.clone()?;
        Some(TranscriptReader::new((self.format_of)(&bookmark.profile)?, bookmark))
    }
}
