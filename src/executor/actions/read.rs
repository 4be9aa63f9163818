//! Reading a pane.

use crate::executor::observer::catch_up;
use crate::executor::{Executor, LookRequest, Remark, Report, Result};
use crate::limits::READ_LINES;
use crate::pane::ending::Ending;
use crate::pane::look::Look;
use crate::pane::mark::{ANCHOR_ROWS, DEEPEST_ROWS};
use crate::pane::origin::Origin;
use crate::pane::trail::Trail;
use crate::text::last_lines;

/// The last `lines` lines.
pub async fn read(executor: &Executor, target: &str, lines: usize) -> Result<Report> {
    let given = lines.min(READ_LINES);
    let look = look_with_lines(executor, request(target, lines), given).await?;
    let mut report = Report::with_text(last_lines(look.text(), given));
    if lines > given && look.line_count() > given {
        report.remarks.push(Remark::CutToLimit { lines: given });
    }
    Ok(executor.show(&look, report))
}

/// The `lines` lines before the last `skip`. This shows no screen, and so is no read.
pub async fn read_earlier(
    executor: &Executor,
    target: &str,
    lines: usize,
    skip: usize,
) -> Result<Report> {
    let given = lines.min(READ_LINES);
    let wanted = given.saturating_add(skip);
    let request = LookRequest { target: target.into(), rows: wanted.min(DEEPEST_ROWS) };
    let look = look_with_lines(executor, request, wanted).await?;
    let all: Vec<_> = look.text().lines().collect();
    let end = all.len().saturating_sub(skip);
    let text = all[end.saturating_sub(given)..end].join("\n");
    let skipped = Remark::Skipped { lines: all.len() - end };
    Ok(Report::with_text(text).about(&look.pane).after([skipped]))
}

/// What has come since the last result that showed the pane, up to `lines` lines.
pub async fn read_new(executor: &Executor, target: &str, lines: usize) -> Result<Report> {
    let look = executor.observer.look(target).await?;
    let Some(mark) = executor.ledger.shown_up_to(&look.pane) else {
        return read(executor, &look.pane.id, lines).await;
    };
    let mut trail = Trail::whole(look, Origin::at(mark));
    catch_up(&executor.observer, &mut [&mut trail]).await?;
    if let Some(gone) = trail.gone {
        return Ok(executor.conclude(&trail, Ending::Gone(gone), None));
    }
    if !trail.has_new_lines() {
        return Ok(executor.show(&trail.look, Report::default().after([Remark::NothingNew])));
    }
    let mut report = Report::of(trail.output());
    let given = lines.min(READ_LINES);
    if let cut @ 1.. = report.text.lines().count().saturating_sub(given) {
        report.text = last_lines(&report.text, given);
        report.remarks.push(Remark::EarlierNewLinesCut { lines: cut });
    }
    Ok(executor.show(&trail.look, report))
}

/// The look that a read of so many lines starts with.
pub fn request(target: &str, lines: usize) -> LookRequest {
    LookRequest { target: target.into(), rows: lines.min(READ_LINES) + ANCHOR_ROWS }
}

/// Takes the looks of several reads in one tmux process. The reads must follow, in this order.
pub async fn read_ahead(executor: &Executor, requests: Vec<LookRequest>) {
    executor.observer.look_ahead(requests).await;
}

async fn look_with_lines(executor: &Executor, request: LookRequest, wanted: usize) -> Result<Look> {
    let mut look = executor.observer.look_back(request).await?;
    while may_lack_lines(&look, wanted) {
        match executor.observer.look_again(&look, DEEPEST_ROWS.min(4 * look.rows)).await? {
            Some(deeper) => look = deeper,
            None => break,
        }
    }
    Ok(look)
}

/// Wrapped lines take several rows each, and the first line of a capture may be only a part of one.
fn may_lack_lines(look: &Look, wanted: usize) -> bool {
    let has_more_above = look.rows < look.pane.history.min(DEEPEST_ROWS) && !look.pane.alternate;
    has_more_above && look.line_count() <= wanted
}
