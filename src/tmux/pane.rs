//! Panes and their screens, as tmux reports them at one moment.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Command, Error, OLDEST, TIMEOUT, Tmux, Version};
use crate::text;

const LABELS_AT_ONCE: usize = 200;
/// In the order that `Pane::parse` takes them.
const FIELDS: &str = "pane_id pid start_time version socket_path pane_pid pane_tty @name pane_current_command \
    pane_current_path pane_width pane_height pane_dead pane_input_off pane_synchronized window_zoomed_flag alternate_on cursor_x \
    cursor_y cursor_flag history_size history_limit window_id window_name pane_index pane_active session_id \
    session_name window_index window_active";

#[derive(Debug, Clone)]
pub struct Pane {
    pub id: String,
    pub server_pid: u32,
    pub server_started: u64,
    pub version: String,
    pub socket: PathBuf,
    pub pid: u32,
    pub tty: PathBuf,
    pub label: String,
    /// Whether `@name` came from the window or the session, and so is not in `label`.
    pub inherits_label: bool,
    pub command: String,
    pub folder: String,
    pub width: usize,
    pub height: usize,
    pub dead: bool,
    pub input_off: bool,
    pub synchronized: bool,
    /// Whether a pane of its window is.
    pub zoomed: bool,
    pub alternate: bool,
    pub cursor: (usize, usize),
    pub cursor_visible: bool,
    /// Rows of scrollback.
    pub history: usize,
    pub history_limit: usize,
    pub window_id: String,
    pub window_name: String,
    pub index: usize,
    pub active: bool,
    pub place: Place,
    /// Grouped sessions and linked windows show one pane in several places.
    pub other_places: Vec<Place>,
}

#[derive(Debug, Clone)]
pub struct Place {
    pub session_id: String,
    pub session: String,
    pub window: usize,
    pub window_active: bool,
}

#[derive(Debug, Clone)]
pub struct Capture {
    /// The visible rows, with their attributes.
    pub styled: String,
    /// Scrollback and screen, with wrapped lines joined.
    pub text: String,
}

type Surveyed = (Vec<Pane>, Vec<Option<Capture>>);

/// What to ask of tmux in one process.
#[derive(Default)]
pub struct Survey<'a> {
    /// Leave out each pane's command and folder, which tmux must look up.
    pub brief: bool,
    /// List this pane alone.
    pub only: Option<&'a str>,
    /// Panes to capture, as they were last seen, each with how many rows of scrollback.
    pub captures: Vec<(&'a Pane, usize)>,
    /// Panes whose label may be inherited.
    pub labelled: Vec<&'a str>,
}

impl Pane {
    fn parse<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut next = || {
            fields.next().map(|field| {
                if field.contains(char::is_control) {
                    text::plain(field).replace(['\n', '\t'], " ")
                } else {
                    field.to_owned()
                }
            })
        };
        Some(Self {
            id: next()?,
            server_pid: next()?.parse().ok()?,
            server_started: next()?.parse().ok()?,
            version: next()?,
            socket: next()?.into(),
            pid: next()?.parse().unwrap_or(0),
            tty: next()?.into(),
            label: next()?,
            inherits_label: false,
            command: next()?,
            folder: next()?,
            width: next()?.parse().ok()?,
            height: next()?.parse().ok()?,
            dead: next()? == "1",
            input_off: next()? == "1",
            synchronized: next()? == "1",
            zoomed: next()? == "1",
            alternate: next()? == "1",
            cursor: (next()?.parse().ok()?, next()?.parse().ok()?),
            cursor_visible: next()? == "1",
            history: next()?.parse().ok()?,
            history_limit: next()?.parse().ok()?,
            window_id: next()?,
            window_name: next()?,
            index: next()?.parse().ok()?,
            active: next()? == "1",
            place: Place {
                session_id: next()?,
                session: next()?,
                window: next()?.parse().ok()?,
                window_active: next()? == "1",
            },
            other_places: Vec::new(),
        })
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        std::iter::once(&self.place).chain(&self.other_places)
    }

    pub fn address(&self) -> String {
        format!("{}:{}.{}", self.place.session, self.place.window, self.index)
    }

    /// Names the pane among those of all servers, past and present.
    pub fn key(&self) -> String {
        format!("{}-{}-{}", self.server_pid, self.server_started, self.id)
    }

    /// Pastes a buffer byte for byte, and deletes it.
    pub fn paste(&self, buffer: &str, bracketed: bool) -> Command {
        let mut paste = Command::on("paste-buffer -d -r", &self.id).flag("-b", buffer);
        if bracketed {
            paste = paste.arg("-p");
        }
        // From 3.7, tmux rewrites control bytes unless told not to.
        if Version::parse(&self.version) >= Version(3, 7) { paste.arg("-S") } else { paste }
    }
}

/// `%3 (codex)`
impl std::fmt::Display for Pane {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = if self.label.is_empty() { &self.address() } else { &self.label };
        write!(f, "{} ({name})", self.id)
    }
}

impl Tmux {
    /// Each pane once, and the captures that were asked for; `None` where the pane is gone.
    pub async fn survey(&self, survey: &Survey<'_>) -> Result<Surveyed, Error> {
        // Each command costs tmux a walk over all panes, so the usual case is asked with few.
        match self.try_survey(survey, false).await? {
            (_, false) => Ok(self.try_survey(survey, true).await?.0),
            (surveyed, true) => Ok(surveyed),
        }
    }

    /// Unless `careful`, this takes it that no pane has just switched screens, and that no label is
    /// inherited. It returns whether that held.
    async fn try_survey(
        &self,
        survey: &Survey<'_>,
        careful: bool,
    ) -> Result<(Surveyed, bool), Error> {
        // Any character can be in a name, so none is a safe separator.
        let nonce = text::nonce();
        let (row, field) = (format!("{nonce}r"), format!("{nonce}f"));
        let wanted = |name: &str| {
            if survey.brief && name.starts_with("pane_current") {
                field.clone()
            } else {
                format!("#{{{name}}}{field}")
            }
        };
        let format: String = FIELDS.split_whitespace().map(wanted).collect();
        let list = survey
            .only
            .map_or(Command::new("list-panes -a"), |pane| Command::on("list-panes", pane));
        let mut commands = vec![list.flag("-F", &format!("{row}{format}"))];
        commands.extend(
            survey
                .captures
                .iter()
                .map(|&(pane, rows)| capture(&pane.id, rows, careful || pane.alternate)),
        );
        let labels: Vec<_> = survey
            .labelled
            .iter()
            .map(|pane| Command::on("show-options -pq", pane).arg("@name"))
            .collect();
        let per_answer = if careful { 1 } else { LABELS_AT_ONCE };
        commands.extend(labels.chunks(per_answer).map(Command::all));
        // One row, and whatever a user's `after-capture-pane` hook prints after each capture.
        let probed = survey
            .captures
            .iter()
            .take(2)
            .map(|(pane, _)| Command::on("capture-pane -p -E 0", &pane.id));
        commands.extend(probed);

        let outputs = self.script(&[], &commands, TIMEOUT).await?.outputs;
        let (listing, rest) = outputs.split_at(1);
        let (captures, rest) = rest.split_at(survey.captures.len());
        let (labels, probes) = rest.split_at(labels.len().div_ceil(per_answer));
        let rows = listing.iter().flatten().flat_map(|listing| listing.split(&row).skip(1));
        let mut panes = merged(rows.filter_map(|row| Pane::parse(row.split(&field))));
        if let Some(pane) = panes.first().filter(|pane| Version::parse(&pane.version) < OLDEST) {
            return Err(Error::TooOld(format!("the running server, tmux {},", pane.version)));
        }
        let places: HashMap<String, usize> =
            panes.iter().map(|pane| pane.id.clone()).zip(0..).collect();
        let mut held = true;
        for (ids, options) in survey.labelled.chunks(per_answer).zip(labels) {
            let own = options
                .iter()
                .flat_map(|options| options.lines())
                .filter(|line| line.starts_with("@name "));
            let all_own = own.count() == ids.len();
            held &= all_own;
            if let (false, true, Some(&at)) = (all_own, careful, places.get(ids[0])) {
                panes[at].inherits_label = !std::mem::take(&mut panes[at].label).is_empty();
            }
        }
        let from_hook = probes
            .iter()
            .flatten()
            .next()
            .map_or(0, |probe| probe.lines().count().saturating_sub(1));
        let captures = survey.captures.iter().zip(captures).map(|((was, _), printed)| {
            let pane = &panes[*places.get(&was.id)?];
            held &= was.alternate || !pane.alternate;
            Some(Capture::parse(printed.as_ref()?, pane.height, from_hook))
        });
        let captures = captures.collect();
        Ok(((panes, captures), held))
    }
}

fn capture(pane: &str, rows: usize, maybe_alternate: bool) -> Command {
    let screen = Command::on("capture-pane -p -J", pane);
    let with_history = screen.clone().flag("-S", &format!("-{rows}"));
    // What lies above the alternate screen is stale.
    let text = if maybe_alternate {
        Command::when(pane, "#{alternate_on}", &[screen], &[with_history])
    } else {
        with_history
    };
    Command::all(&[Command::on("capture-pane -p -e -N", pane), text])
}

impl Capture {
    /// From the styled rows and then the text, each followed by a hook's lines.
    fn parse(printed: &str, height: usize, from_hook: usize) -> Self {
        let mut lines: Vec<_> =
            printed.lines().skip(height + from_hook).map(str::trim_end).collect();
        lines.truncate(lines.len().saturating_sub(from_hook));
        while lines.pop_if(|line| line.is_empty()).is_some() {}
        Self {
            styled: printed.split_inclusive('\n').take(height).collect(),
            text: lines.join("\n"),
        }
    }
}

fn merged(rows: impl Iterator<Item = Pane>) -> Vec<Pane> {
    let (mut panes, mut seen) = (Vec::<Pane>::new(), HashMap::new());
    for pane in rows {
        let at = *seen.entry(pane.id.clone()).or_insert(panes.len());
        match panes.get_mut(at) {
            Some(first) => first.other_places.push(pane.place),
            None => panes.push(pane),
        }
    }
    panes
}
