//! Writing to a shell's line only if it is empty, and leaving it as it was if not.

use std::time::Duration;

use super::held::HeldPane;
use crate::executor::error::{Error, Result};
use crate::pane::knock::{KNOCK, Knock, Line, Probe, Step};
use crate::pane::look::Look;
use crate::pane::moment::Moment;
use crate::pane::refusal::Refusal;
use crate::pane::shell::Shell;
use crate::pane::strokes::{Manner, Piece};
use crate::stopping;
use crate::tmux::{Provided, Written};

/// How long a shell may take to show a key. It may still be working its prompt out.
const ECHO_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a cursor that has come back to a wrong place is given to move on.
const WRONG_PLACE_STANDS: Duration = Duration::from_millis(500);
/// How long an editor that has left a gap after the knock is given to draw it again.
const GAP_STANDS: Duration = Duration::from_secs(3);
/// How often the knock is taken back while the user types on.
const WITHDRAWALS: usize = 5;

/// Sends the pieces if the line at the shell's prompt is empty. It needs a `stopping::hold`.
pub async fn send_on_empty_line(
    pane: &mut HeldPane<'_>,
    shell: Shell,
    pieces: &[Piece<'_>],
) -> Result<()> {
    let earlier = pane.look.clone();
    type_keys(pane, KNOCK).await?;
    pane.may_have_a_helper = true;
    let is_drawn = |look: &Look, moment: Moment| {
        Knock::find(&earlier, look)
            .filter(|it| !it.is_before_a_gap() || moment.elapsed >= GAP_STANDS)
    };
    let Some(knock) = await_sign(pane, "a knock", is_drawn).await? else {
        type_keys(pane, &Knock::unseen().keys_to_withdraw()).await?;
        return Err(Error::refused(&earlier, Refusal::NoEcho));
    };
    let line = match knock.line() {
        Some(line) => line,
        None => probe(pane, &knock, shell).await?,
    };
    // Unless the cursor is where it was, what follows the knock on the screen was not typed.
    let is_screen_true =
        knock.line().is_some() || Knock::find(&earlier, &pane.look).as_ref() == Some(&knock);
    let why = if line == Line::InUse {
        Refusal::HalfTypedLine
    } else if stopping::is_due() {
        Refusal::Cancelled
    } else {
        let erase = knock.keys_to_erase();
        let all = [&[Piece::Text(&erase, Manner::Typed)], pieces].concat();
        // In one write, and only if no key of the user's has shown since the look.
        if pane.try_send(&all, Provided::CursorIsSame).await? == Written::Yes {
            pane.look = earlier;
            return Ok(());
        }
        pane.refresh().await?;
        Refusal::HalfTypedLine
    };
    if is_screen_true {
        withdraw(pane, &earlier, &knock).await?;
    } else {
        type_keys(pane, &knock.keys_to_withdraw()).await?;
    }
    await_sign(pane, "a knock to go", |look, _| {
        Knock::find(&earlier, look).is_none().then_some(())
    })
    .await?;
    Err(Error::refused(&earlier, why))
}

async fn probe(pane: &mut HeldPane<'_>, knock: &Knock, shell: Shell) -> Result<Line> {
    let mut next = Some(Probe::new(knock.clone(), &pane.look, shell));
    while let Some(probe) = next {
        let step = go_back(pane, &probe).await?;
        let turned_at = pane.look.pane.cursor;
        type_keys(pane, &probe.keys_forth(step)).await?;
        let is_back = |look: &Look, moment: Moment| {
            let is_on_its_way = look.pane.cursor == turned_at
                || probe.is_within_knock(look)
                || probe.is_after_echo(look);
            let is_astray = !is_on_its_way && moment.quiet >= WRONG_PLACE_STANDS;
            (probe.is_in_place(look) || is_astray).then_some(())
        };
        await_sign(pane, "the end of a probe", is_back).await?;
        match step {
            _ if !probe.is_in_place(&pane.look) => break,
            Step::Found(line) => return Ok(line),
            Step::WereTyped => next = probe.next(),
        }
    }
    Ok(Line::InUse)
}

async fn go_back(pane: &mut HeldPane<'_>, probe: &Probe) -> Result<Step> {
    type_keys(pane, &probe.keys_back()).await?;
    // The cursor may pass the knock on its way.
    let has_stopped =
        |look: &Look, moment: Moment| probe.step(look).filter(|_| !moment.shows_change());
    let step = await_sign(pane, "a probe", has_stopped).await?.unwrap_or(Step::Found(Line::InUse));
    let (Step::Found(Line::Empty), Some(key)) = (step, probe.key_to_make_sure()) else {
        return Ok(step);
    };
    let at_knock = pane.look.pane.cursor;
    type_keys(pane, key).await?;
    let has_moved = |look: &Look, moment: Moment| {
        (look.pane.cursor != at_knock && !moment.shows_change()).then_some(())
    };
    await_sign(pane, "a step forward", has_moved).await?;
    let is_empty = pane.look.pane.cursor.row == at_knock.row && probe.is_within_knock(&pane.look);
    Ok(Step::Found(if is_empty { Line::Empty } else { Line::InUse }))
}

/// Takes the knock out from before whatever the user has typed after it.
async fn withdraw(pane: &mut HeldPane<'_>, earlier: &Look, first: &Knock) -> Result<()> {
    let keys =
        |look: &Look| Knock::find(earlier, look).as_ref().unwrap_or(first).keys_to_withdraw();
    for _ in 0..WITHDRAWALS {
        let keys = keys(&pane.look);
        if pane.try_send(&[Piece::Text(&keys, Manner::Typed)], Provided::CursorIsSame).await?
            == Written::Yes
        {
            return Ok(());
        }
        pane.refresh().await?;
    }
    type_keys(pane, &keys(&pane.look)).await
}

async fn type_keys(pane: &mut HeldPane<'_>, keys: &str) -> Result<()> {
    pane.send(&[Piece::Text(keys, Manner::Typed)]).await
}

async fn await_sign<T: std::fmt::Debug>(
    pane: &mut HeldPane<'_>,
    waiting_for: &'static str,
    sign: impl Fn(&Look, Moment) -> Option<T>,
) -> Result<Option<T>> {
    pane.await_sign(waiting_for, ECHO_TIMEOUT, sign).await
}
