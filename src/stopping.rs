//! Stopping work by dropping it, but never while it has something of the user's to put back.

use std::pin::pin;

use tokio::sync::RwLock;

/// Held work reads it, and a stop writes it. It is fair, so no new hold gets ahead of a stop.
static GATE: RwLock<()> = RwLock::const_new(());

/// Keeps `unless` from dropping this work. So it must end soon, and hold nothing itself.
pub async fn hold<T>(work: impl Future<Output = T>) -> T {
    let reading = GATE.read().await;
    let result = work.await;
    drop(reading);
    // A stop that has waited comes now, before the caller takes a further step.
    drop(GATE.read().await);
    result
}

/// If so, held work should only put things back.
pub fn is_due() -> bool {
    GATE.try_read().is_err()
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
            hold(async {
                while !is_due() {
                    yield_now().await;
                }
                steps.push("put back");
            })
            .await;
            steps.push("went on");
        };
        assert!(unless(yield_now(), work).await.is_err());
        assert_eq!(steps, ["put back"]);
    }
}
