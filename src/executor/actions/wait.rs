//! Waiting for a pattern, or for a pane to be done.

use crate::executor::observer::follow;
use crate::executor::{Error, Executor, Report, Result};
use crate::pane::ending::Ending;
use crate::pane::look::Look;
use crate::pane::mark::Mark;
use crate::pane::origin::Origin;
use crate::pane::reply::Sent;
use crate::pane::trail::Trail;
use crate::pane::wait::Until;

/// What a wait on a pane is for.
pub enum Awaited {
    Output(Look),
    /// The pane has a message of ours, and is done when it has answered that.
    Reply(Look, Sent),
}

pub async fn awaited(executor: &Executor, target: &str, until: &Until) -> Result<Awaited> {
    let look = executor.observer.look(target).await?;
    Ok(match executor.ledger.unanswered(&look.pane) {
        Some(sent) if !until.has_any_pattern() => Awaited::Reply(look, sent),
        _ => Awaited::Output(look),
    })
}

pub async fn wait(executor: &Executor, look: Look, until: &Until) -> Result<Report> {
    let running = executor.ledger.running(&look.pane);
    let running = running.as_ref();
    let origin =
        executor.ledger.origin(&look.pane).unwrap_or_else(|| Origin::at(Mark::above_screen(&look)));
    let mut trail = Trail::new(look, origin);
    let ending =
        follow(&executor.observer, "a pane", &mut trail, until.timeout, |trail, moment| {
            until.ending(trail, moment, running)
        })
        .await?;
    match &ending {
        Ending::TimedOut(timeout) if !until.patterns.is_empty() => {
            let seen = executor.show(&trail.look, Report::of(trail.output()));
            Err(Error::NoPatternShowed { timeout: *timeout, seen: Box::new(seen) })
        }
        Ending::Matched(found) | Ending::Stopped(found) => {
            // The line is used up, so that the next wait finds the next one.
            let next_origin = trail.origin_after(found.index);
            let report = executor.conclude(&trail, ending, running);
            executor.ledger.start_waits_at(&trail.look.pane, next_origin);
            Ok(report)
        }
        _ => Ok(executor.conclude(&trail, ending, running)),
    }
}
