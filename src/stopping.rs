//! Stopping work by dropping it, but never while it has something of the user's to put back.

use std::pin::pin;

use tokio::sync::{RwLock, RwLockReadGuard};

/// Each `Hold` reads it, and a stop writes it. It is fair, so no new hold gets ahead of a stop.
static GATE: RwLock<()> = RwLock::const_new(());

/// While this lives, `unless` drops no work. So its holder must end soon, and take no second one.
pub struct Hold {
    _reading: RwLockReadGuard<'static, ()>,
}

impl Hold {
    pub async fn take() -> Self {
        Self { _reading: GATE.read().await }
    }

    /// If so, the holder should only put things back.
    pub fn delays_a_stop(&self) -> bool {
        GATE.try_read().is_err()
    }
}

/// The work's result, unless a reason to stop comes first.
pub async fn unless<T, Reason>(
    stop: impl Future<Output = Reason>,
    work: impl Future<Output = T>,
) -> Result<T, Reason> {
    let mut work = pin!(work);
    let reason = tokio::select! {
        biased;
        reason = stop => reason,
        result = &mut work => return Ok(result),
    };
    tokio::select! {
        biased;
        _no_hold_is_left = GATE.write() => {}
        _ = work => {}
    }
    Err(reason)
}

#[cfg(test)]
mod tests {
    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn work_is_dropped_only_after_its_hold() {
        let mut steps = Vec::new();
        let work = async {
            let hold = Hold::take().await;
            while !hold.delays_a_stop() {
                yield_now().await;
            }
            steps.push("put back");
            drop(hold);
            yield_now().await;
            steps.push("went on");
        };
        assert!(unless(yield_now(), work).await.is_err());
        assert_eq!(steps, ["put back"]);
    }
}
