//! Time, as a wait's decisions get it.
//!
//! One look can mislead, so most signs must *stand*: stay on the screen, unchanged, for some time.

use std::time::Duration;

/// When a look was taken.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moment {
    /// Since the wait began.
    pub elapsed: Duration,
    /// Since the last look that showed a change. It is zero for that look, and for the first.
    pub quiet: Duration,
}

impl Moment {
    pub fn shows_change(self) -> bool {
        self.quiet.is_zero()
    }

    /// The moment of the next look.
    pub fn next(self, elapsed: Duration, shows_change: bool) -> Self {
        let quiet = self.quiet + elapsed.saturating_sub(self.elapsed);
        Self { elapsed, quiet: if shows_change { Duration::ZERO } else { quiet } }
    }

    /// How long ago an earlier moment of the same wait was.
    pub fn since(self, earlier: Self) -> Duration {
        self.elapsed.saturating_sub(earlier.elapsed)
    }
}
