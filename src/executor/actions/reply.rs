//! Waiting for the reply to a message, and reading all of it.

use std::time::Duration;

use crate::executor::guard::{Page, ScrollablePane};
use crate::executor::observer::follow_whole;
use crate::executor::{Executor, Remark, Report, Result};
use crate::pane::ending::{Ending, ReplyEnding};
use crate::pane::header::is_from;
use crate::pane::look::Look;
use crate::pane::reply::{Replying, Scrolled, Sent, page_of};
use crate::pane::trail::Trail;
use crate::screen::Answer;
use crate::stopping;
use crate::transcript::Reader;

const MOST_PAGES: usize = 100;

/// Waits until the receiver is done with the message, asks something, exits, or replies in our pane.
pub async fn await_reply(
    executor: &Executor,
    look: Look,
    sent: Sent,
    timeout: Duration,
) -> Result<Report> {
    let pane = look.pane.clone();
    let program = look.name().to_owned();
    let mut replying = Replying::new(&look, &sent, timeout);
    let mut transcript = executor.transcripts.reader(&sent);
    let mut trail = Trail::new(look, sent.origin.clone());
    let ending =
        follow_whole(&executor.observer, "a reply", &mut trail, timeout, |trail, moment| {
            let typed = executor.take_messages(&|message| is_from(message, &pane, &program));
            if typed.is_empty() {
                replying.ending(trail, transcript.as_mut().and_then(Reader::lately), moment)
            } else {
                Some(ReplyEnding::TypedToUs(typed))
            }
        })
        .await?;

    let look = &trail.look;
    let is_final = ending.is_final();
    let exact = transcript.as_mut().and_then(|it| it.now()?.reply(&replying.answer.text));
    let report = if let ReplyEnding::TypedToUs(messages) = &ending {
        Report::with_text(messages.join("\n"))
    } else if let Some(text) = exact {
        executor.show(look, Report::with_text(text).after(question_in(look)))
    } else if is_final && replying.needs_paging(look) {
        // What shows is still worth having if the pane can't be scrolled.
        show_answer(
            executor,
            look,
            read_pages(executor, look, &sent).await.unwrap_or(replying.answer),
        )
    } else {
        show_answer(executor, look, replying.answer)
    };
    if is_final {
        executor.ledger.end_pending(&pane);
        executor.ledger.reply_came(&pane);
    }
    Ok(report.ended_by(Ending::Reply(ending)))
}

fn show_answer(executor: &Executor, look: &Look, answer: Answer) -> Report {
    let remarks = [
        (!answer.text.is_empty()).then_some(Remark::ReadOffScreen),
        question_in(look),
        (answer.stale_rows > 0).then_some(Remark::StaleRowsLeftOut { rows: answer.stale_rows }),
        (!answer.whole).then_some(Remark::AnswerStartHidden),
    ];
    executor.show(look, Report::with_text(answer.text).after(remarks.into_iter().flatten()))
}

fn question_in(look: &Look) -> Option<Remark> {
    look.question().map(|question| Remark::Asks { question: question.text.clone() })
}

/// A full-screen agent keeps its history to itself: scrolls up to the message, and back down.
async fn read_pages(executor: &Executor, look: &Look, sent: &Sent) -> Result<Answer> {
    let pane = executor.guard.scrollable(look.clone()).await?;
    // A signal must not leave the agent scrolled up.
    stopping::hold(scroll_and_read(pane, sent)).await
}

async fn scroll_and_read(mut pane: ScrollablePane<'_>, sent: &Sent) -> Result<Answer> {
    let agent = pane.look().agent().cloned();
    let mut history = page_of(pane.look());
    let mut pages = 0;
    while pages < MOST_PAGES
        && !stopping::is_due()
        && !history.answer_to(sent.message(), agent.as_ref()).whole
    {
        pages += 1;
        let showed_more = pane.scroll(Page::Up).await? == Scrolled::Moved
            && history.prepend(page_of(pane.look()));
        if !showed_more {
            break;
        }
    }
    for _ in 0..pages {
        pane.scroll(Page::Down).await?;
    }
    Ok(history.answer_to(sent.message(), agent.as_ref()))
}
