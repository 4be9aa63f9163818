//! The results of one wait on several panes, each under its pane's name.

use super::failure::{Result, named};
use super::text::Words;
use crate::limits::RESULT_BYTES;
use crate::pane::listing::Pane;
use crate::text;

/// So many of the panes that are still going are named.
const PANES_NAMED: usize = 20;

pub struct Section {
    pub target: String,
    pane: Pane,
    ok: bool,
    text: String,
}

impl Section {
    pub fn new(target: String, pane: Pane, result: Result<Words>) -> Self {
        let ok = result.is_ok();
        let text = result.map_or_else(|failure| failure.words, Words::with_notes);
        Self { target, pane, ok, text }
    }

    pub fn alone(&self) -> Result<Words> {
        let text = self.heading() + &self.text;
        if self.ok { Ok(text.into()) } else { Err(text.into()) }
    }

    fn heading(&self) -> String {
        format!("== {} ==\n", self.pane)
    }
}

/// Each pane gets its share of one result's room, so that none that counts as read is cut away.
pub fn joined(mut sections: Vec<Section>, still_going: &[Pane]) -> Result<Words> {
    let failed = sections.iter().filter(|section| !section.ok).count();
    let all: Vec<_> = sections.iter().map(|section| section.pane.clone()).collect();
    let head = match (failed, still_going) {
        (0, []) => String::new(),
        (0, _) => {
            format!("[{} came first. Still going: {}]\n", some_of(&all), some_of(still_going))
        }
        _ => format!("No pattern showed in {failed} of {} panes.\n", all.len()),
    };
    let headings: usize = sections.iter().map(|section| section.heading().len() + 1).sum();
    let room = RESULT_BYTES.saturating_sub(head.len() + headings);
    text::share_room(sections.iter_mut().map(|section| &mut section.text).collect(), room);
    let texts: Vec<_> = sections.iter().map(|it| it.heading() + &it.text).collect();
    let text = head + &texts.join("\n");
    if failed == 0 { Ok(text.into()) } else { Err(text.into()) }
}

fn some_of(panes: &[Pane]) -> String {
    match panes.split_at_checked(PANES_NAMED) {
        Some((first, more @ [_, ..])) => format!("{}, and {} more", named(first), more.len()),
        _ => named(panes),
    }
}
