//! When to call the user to a pane that asks them something: once for each question.

use std::time::Duration;

use super::fingerprint::Fingerprint;
use super::look::Look;
use super::moment::Moment;
use crate::screen::{Activity, Input};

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
    has_asked: bool,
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
        self.has_asked |= asked.is_some();
        match (std::mem::replace(&mut self.standing, asked), asked) {
            (None, None) => News::None,
            (Some(_), None) => News::Answered,
            (before, now) if before == now => News::StillAsks,
            _ => News::Asks,
        }
    }

    /// Whether the pane has asked something, and no longer does.
    pub fn was_answered(&self, look: &Look) -> bool {
        self.has_asked && subject(look).is_none()
    }
}

/// What the pane asks of the user, without the answers that it offers.
pub fn subject(look: &Look) -> Option<Vec<String>> {
    match look.question() {
        Some(question) => Some(question.subject().into_iter().map(Into::into).collect()),
        None => Some(vec![prompt_for_a_line(look)?]),
    }
}

/// Such as `Username for 'https://…':`. Only that a program is reading tells it from `Compiling:`.
fn prompt_for_a_line(look: &Look) -> Option<String> {
    let is_reading = look.tty.input != Input::Raw && look.tty.is_being_read == Some(true);
    if !is_reading || look.at_prompt() || look.activity != Activity::Unknown {
        return None;
    }
    let left = look.cursor_row().left;
    let asks = left.trim_end().ends_with([':', '?']) || left.to_lowercase().contains("press ");
    asks.then(|| look.text().lines().next_back().unwrap_or_default().trim().into())
}

/// It stays the same while the user types an answer into a dialog, or resizes the pane.
pub fn subject_id(look: &Look) -> Option<Fingerprint> {
    Some(Fingerprint::of(subject(look)?.concat().replace(|c: char| !c.is_alphanumeric(), "")))
}
