//! Pressing the keys for an answer that the user gave to a dialog.

use std::slice;
use std::time::Duration;

use super::held::HeldPane;
use crate::executor::error::Result;
use crate::pane::key::Key;
use crate::pane::look::Look;
use crate::pane::offer::{Decision, Offer};
use crate::pane::strokes::{ENTER_PAUSE, Piece};

/// Until the dialog has gone, it would be offered again.
const DIALOG_GOES: Duration = Duration::from_secs(2);

pub async fn press_answer(
    pane: &mut HeldPane<'_>,
    offer: &Offer,
    decision: Decision,
) -> Result<()> {
    let key = offer.key(decision);
    pane.send(&[Piece::Keys(slice::from_ref(&key))]).await?;
    let is_taken = |look: &Look, _| (!offer.holds_for(look)).then_some(());
    // A program may well end on its answer.
    if pane.await_sign("a dialog to go", DIALOG_GOES, is_taken).await.is_err() {
        return Ok(());
    }
    if offer.awaits_enter(&pane.look, &key) {
        tokio::time::sleep(ENTER_PAUSE).await;
        pane.refresh().await?;
        if offer.awaits_enter(&pane.look, &key) {
            pane.send(&[Piece::Keys(&[Key::enter()])]).await?;
        }
    }
    Ok(())
}
