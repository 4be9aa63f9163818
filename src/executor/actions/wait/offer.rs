//! Lets a user who sits at our terminal answer another agent's dialog from there.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::Receiver;

use crate::executor::observer::follow;
use crate::executor::{Error, Executor, Listening, Result};
use crate::limits;
use crate::pane::look::Look;
use crate::pane::mark::Mark;
use crate::pane::offer::{Decision, Offer};
use crate::pane::origin::Origin;
use crate::pane::refusal::Refusal;
use crate::pane::trail::Trail;
use crate::sync::lock;

/// The ids of the panes to which the user has said no.
pub type Declined = Arc<Mutex<Vec<String>>>;

/// Offers one dialog at a time. The looks only say which panes ask; they may be old by their turn.
pub async fn each(
    executor: &Executor,
    mut dialogs: Receiver<Look>,
    declined: Declined,
) -> Infallible {
    let may_offer =
        executor.user.listening() == Listening::BetweenTasksToo && !executor.policy().read_only;
    let mut given_up = Vec::new();
    while may_offer && let Some(look) = dialogs.recv().await {
        if given_up.contains(&look.pane.id) {
            continue;
        }
        match offer(executor, &look, &declined).await {
            Ok(()) => {}
            Err(Error::Refused { why: Refusal::Changed, .. }) => {
                let pane = &look.pane;
                executor
                    .user
                    .notice(format!("nothing was pressed: {pane} no longer shows that dialog"));
            }
            Err(_) => {
                let pane = &look.pane;
                executor
                    .user
                    .notice(format!("{pane} takes no keys from here. Answer it in its pane"));
                given_up.push(look.pane.id);
            }
        }
        // A dialog that has come since is offered only once the user has been told of it.
        while dialogs.try_recv().is_ok() {}
    }
    std::future::pending().await
}

async fn offer(executor: &Executor, earlier: &Look, declined: &Declined) -> Result<()> {
    let Some(look) = executor.observer.look_again(earlier, 0).await? else { return Ok(()) };
    let Some(offer) = Offer::of(&look) else { return Ok(()) };
    let mut trail = Trail::new(look.clone(), Origin::at(Mark::at(&look)));
    let is_withdrawn =
        |trail: &Trail, _| (trail.gone.is_some() || !offer.holds_for(&trail.look)).then_some(());
    let withdrawn =
        follow(&executor.observer, "a dialog to go", &mut trail, 2 * limits::WAIT, is_withdrawn);
    let decision = tokio::select! {
        decision = executor.user.decide(offer.to_string()) => decision,
        withdrawn = withdrawn => return withdrawn,
    };
    match decision {
        Some(decision) => {
            lock(declined).extend((decision == Decision::No).then(|| look.pane.id.clone()));
            executor.guard.pass_on(look, &offer, decision).await
        }
        // The terminal is not ours just now, and may not be again.
        None => std::future::pending().await,
    }
}
