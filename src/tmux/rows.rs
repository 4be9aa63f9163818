//! The format of `list-panes`, and reading its rows.

use std::collections::HashMap;

use crate::pane::claim::Claim;
use crate::pane::listing::{Cursor, Pane, Place};
use crate::text;

/// In the order that `parse_pane` takes them.
const FIELDS: &str = "pane_id pid start_time version socket_path pane_pid pane_tty @name @kimi-tmux pane_current_command \
    pane_current_path pane_width pane_height pane_dead pane_input_off pane_synchronized window_zoomed_flag alternate_on cursor_x \
    cursor_y cursor_flag history_size history_limit window_id window_name automatic-rename pane_index pane_active session_id \
    session_name window_index window_active pane_title";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Detail {
    #[default]
    Full,
    /// Without each pane's command and folder, which tmux must look up.
    Brief,
}

/// Any character can be in a name, so rows and fields are separated by random words.
pub(super) struct RowFormat {
    row_start: String,
    field_end: String,
}

impl RowFormat {
    pub fn new() -> Self {
        let nonce = text::nonce();
        Self { row_start: format!("{nonce}r"), field_end: format!("{nonce}f") }
    }

    /// The argument of `-F`.
    pub fn text(&self, detail: Detail) -> String {
        let mut format = self.row_start.clone();
        for name in FIELDS.split_whitespace() {
            if detail == Detail::Full || !name.starts_with("pane_current") {
                format.push_str(&format!("#{{{name}}}"));
            }
            format.push_str(&self.field_end);
        }
        format
    }

    /// Each pane once, though tmux lists it in every place where it shows.
    pub fn parse(&self, listing: &str) -> Vec<Pane> {
        let mut panes: Vec<Pane> = Vec::new();
        let mut indices = HashMap::new();
        let rows = listing.split(&self.row_start).skip(1);
        for pane in rows.filter_map(|row| parse_pane(row.split(&self.field_end))) {
            let index = *indices.entry(pane.id.clone()).or_insert(panes.len());
            match panes.get_mut(index) {
                Some(first) => first.other_places.push(pane.place),
                None => panes.push(pane),
            }
        }
        panes
    }
}

fn parse_pane<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Pane> {
    let mut next = || {
        fields.next().map(|field| {
            if field.contains(char::is_control) {
                text::plain(field).replace(['\n', '\t'], " ")
            } else {
                field.to_owned()
            }
        })
    };
    Some(Pane {
        id: next()?,
        server_pid: next()?.parse().ok()?,
        server_started: next()?.parse().ok()?,
        version: next()?,
        socket: next()?.into(),
        pid: next()?.parse().unwrap_or(0),
        tty: next()?.into(),
        label: Some(next()?).filter(|label| !label.is_empty()),
        inherits_label: false,
        claim: Claim::parse(&next()?),
        command: next()?,
        folder: next()?,
        width: next()?.parse().ok()?,
        height: next()?.parse().ok()?,
        dead: next()? == "1",
        input_off: next()? == "1",
        synchronized: next()? == "1",
        zoomed: next()? == "1",
        alternate: next()? == "1",
        cursor: Cursor { column: next()?.parse().ok()?, row: next()?.parse().ok()? },
        cursor_visible: next()? == "1",
        history: next()?.parse().ok()?,
        history_limit: next()?.parse().ok()?,
        window_id: next()?,
        window_name: next()?,
        renames_itself: next()? == "1",
        index: next()?.parse().ok()?,
        active: next()? == "1",
        place: Place {
            session_id: next()?,
            session: next()?,
            window: next()?.parse().ok()?,
            window_active: next()? == "1",
        },
        title: next()?,
        other_places: Vec::new(),
    })
}
