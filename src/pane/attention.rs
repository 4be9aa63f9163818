//! When to call the user to a pane that asks them something: once for each question.

use std::time::Duration;

use super::fingerprint::Fingerprint;
use super::look::Look;
use super::moment::Moment;

/// A redraw can show an old dialog, or hide the live one, for less than this.
const SIGN_STANDS: Duration = Duration::from_millis(300);

/// What a series of looks has shown of a pane's questions.
#[derive(Default)]
pub struct Attention {
    /// What the latest look asks, and since when.
    latest: Option<Fingerprint>,
    since: Moment,
    /// The last that stood.
    standing: Option<Fingerprint>,
}

#[derive(Debug, PartialEq)]
pub enum News {
    None,
    Asks,
    StillAsks,
    Answered,
}

impl Attention {
    pub fn news(&mut self, look: &Look, moment: Moment) -> News {
        let asked = subject_id(look);
        if asked != self.latest {
            self.latest = asked;
            self.since = moment;
        }
        if moment.since(self.since) < SIGN_STANDS {
            return News::None;
        }
        match (std::mem::replace(&mut self.standing, asked), asked) {
            (None, None) => News::None,
            (Some(_), None) => News::Answered,
            (before, now) if before == now => News::StillAsks,
            _ => News::Asks,
        }
    }
}

/// Names what a pane asks about. It stays the same while the user types an answer, or resizes the pane.
pub fn subject_id(look: &Look) -> Option<Fingerprint> {
    let subject = look.question()?.subject().concat();
    Some(Fingerprint::of(subject.replace(|c: char| !c.is_alphanumeric(), "")))
}
