//! Which panes ask something, work, or wait for their next task.

use super::attention::subject;
use super::judge::DECIDE_PROMPT;
use super::look::{Look, Program};
use super::reply::page_of;
use crate::screen::Activity;

/// The most urgent first, and else in tmux's order.
pub struct Board(pub Vec<Row>);

pub struct Row {
    pub standing: Standing,
    pub look: Look,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Asking,
    Working,
    /// A known agent on a screen that no rule can read, which may be a dialog.
    Unknown,
    Idle,
}

impl Board {
    pub fn of(looks: impl IntoIterator<Item = Look>) -> Self {
        let row = |look: Look| Some(Row { standing: standing(&look)?, look });
        let mut rows: Vec<_> = looks.into_iter().filter_map(row).collect();
        rows.sort_by_key(|row| row.standing);
        Self(rows)
    }
}

/// Shells, servers and editors are on the board only while they ask something.
fn standing(look: &Look) -> Option<Standing> {
    match (&look.activity, &look.program) {
        // It only repeats another pane's dialog, which has a row of its own.
        (Activity::Asking(question), Program::Peer)
            if question.text.contains(DECIDE_PROMPT.trim_end()) =>
        {
            None
        }
        _ if subject(look).is_some() => Some(Standing::Asking),
        // Another kimi-tmux mostly waits for one of the agents.
        (_, Program::Dead | Program::Shell { .. } | Program::Peer) => None,
        (_, Program::Other) if look.front.keyed_program().is_some() => None,
        (Activity::Working, _) => Some(Standing::Working),
        (Activity::Idle | Activity::Draft(_), _) => Some(Standing::Idle),
        (Activity::Unknown, Program::Agent(..)) => Some(Standing::Unknown),
        _ => None,
    }
}

impl Row {
    /// What it asks, or the last line of its answer.
    pub fn says(&self) -> Vec<String> {
        match self.standing {
            Standing::Asking => subject(&self.look).unwrap_or_default(),
            Standing::Idle => page_of(&self.look).last_line().map(Into::into).into_iter().collect(),
            Standing::Working | Standing::Unknown => Vec::new(),
        }
    }
}
