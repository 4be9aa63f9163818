//! From a target to the one pane that it means. tmux matches by prefix and glob, so it is never asked.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Error, Executor, Result, fail, lock};
use crate::system::Processes;
use crate::text;
use crate::tmux::{self, Capture, Pane, Place, Survey};

const CANDIDATES_LISTED: usize = 20;

/// What `$TMUX` and `$TMUX_PANE` say of where we were started.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub server_pid: Option<u32>,
    pub session_id: Option<String>,
    pub pane: Option<String>,
}

#[derive(Debug, Default)]
pub struct Panes {
    /// Those that may be seen.
    pub all: Vec<Pane>,
    pub(super) hidden: Vec<Pane>,
    pub own: Option<Pane>,
    /// The id of the session that we were started from.
    pub(super) session: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Pane,
    Window,
    Session,
}

/// A pane, a window, a session or the server, with all the panes in it.
#[derive(Debug)]
pub struct Scope {
    /// Empty for the server.
    pub id: String,
    pub name: String,
    pub panes: Vec<Pane>,
}

impl Panes {
    pub fn is_own(&self, pane: &Pane) -> bool {
        self.own.as_ref().is_some_and(|own| own.id == pane.id)
    }

    /// The pane under the popup, or the key binding, that started us.
    pub fn in_focus(&self) -> Option<&Pane> {
        let shown =
            |place: &Place| place.window_active && Some(&place.session_id) == self.session.as_ref();
        self.all.iter().find(|pane| self.own.is_none() && pane.active && pane.places().any(shown))
    }

    fn matching(&self, fits: impl Fn(&Pane) -> bool) -> Vec<&Pane> {
        self.all.iter().filter(|pane| fits(pane)).collect()
    }

    /// The panes at `session`, `session:window`, `session:window.pane` or a window's index.
    fn at(&self, target: &str) -> Vec<&Pane> {
        let (session, rest) = target.split_once(':').unwrap_or((target, ""));
        let in_window = |pane: &Pane, place: &Place, wanted: &str| {
            [&place.window.to_string(), &pane.window_name].into_iter().any(|window| {
                wanted
                    .strip_prefix(window.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest == format!(".{}", pane.index))
            })
        };
        let is_index = target.starts_with(|c: char| c.is_ascii_digit());
        self.matching(|pane| {
            pane.window_id == target
                || pane.places().any(|place| {
                    let here = self.session.as_ref().is_none_or(|id| *id == place.session_id);
                    let named = place.session == session || place.session_id == session;
                    (named && (rest.is_empty() || in_window(pane, place, rest)))
                        || (is_index && here && in_window(pane, place, target))
                })
        })
    }
}

impl Executor {
    /// Every pane that may be seen, now. With no server there are none.
    pub async fn panes(&self) -> Result<Arc<Panes>> {
        let guess = self.guess().await?;
        Ok(self.survey(&guess, Vec::new()).await?.0)
    }

    pub(super) async fn guess(&self) -> Result<Arc<Panes>> {
        let listed = lock(&self.listed).clone();
        match listed {
            Some(panes) => Ok(panes),
            None => self.relist().await,
        }
    }

    /// A new guess: which panes there are, but not what runs in them or whose their labels are.
    pub(super) async fn relist(&self) -> Result<Arc<Panes>> {
        Ok(self.ask(&Survey { brief: true, ..Survey::default() }).await?.0)
    }

    pub(super) async fn survey(
        &self,
        guess: &Panes,
        captures: Vec<(&Pane, usize)>,
    ) -> Result<(Arc<Panes>, Vec<Option<Capture>>)> {
        let labelled =
            guess.all.iter().filter(|pane| !pane.label.is_empty() || pane.inherits_label);
        self.ask(&Survey {
            captures,
            labelled: labelled.map(|pane| &*pane.id).collect(),
            ..Survey::default()
        })
        .await
    }

    async fn ask(&self, survey: &Survey<'_>) -> Result<(Arc<Panes>, Vec<Option<Capture>>)> {
        let (all, captures) = match self.setup.tmux.survey(survey).await {
            Err(tmux::Error::NoServer) => Default::default(),
            other => other?,
        };
        let (own, caller) = (self.own_pane(&all).cloned(), &self.setup.caller);
        let same_server =
            all.first().is_some_and(|pane| Some(pane.server_pid) == caller.server_pid);
        let session = own.as_ref().map(|own| own.place.session_id.clone());
        let session = session.or_else(|| caller.session_id.clone().filter(|_| same_server));
        let allowed =
            |pane: &Pane| self.allowed.as_ref().is_none_or(|keys| keys.contains(&pane.key()));
        let (all, hidden) = all.into_iter().partition(allowed);
        let panes = Arc::new(Panes { all, hidden, own, session });
        *lock(&self.listed) = Some(panes.clone());
        Ok((panes, captures))
    }

    fn own_pane<'a>(&self, panes: &'a [Pane]) -> Option<&'a Pane> {
        let processes = Processes::current();
        let (caller, ancestors) = (&self.setup.caller, processes.ancestors());
        let server = panes.first()?.server_pid;
        let above_us = panes.iter().find(|pane| ancestors.contains(&pane.pid));
        // A popup is the server's child, and its variables may be left over from another pane.
        let in_popup = above_us.is_none() && ancestors.contains(&server);
        let trusted = !in_popup && caller.server_pid.is_none_or(|pid| pid == server);
        let named = panes.iter().find(|pane| trusted && Some(&pane.id) == caller.pane.as_ref());
        let own =
            if caller.server_pid.is_some() { named.or(above_us) } else { above_us.or(named) }?;
        // A daemon that runs the tools of several panes passes for the one that started it.
        let mut callers = ancestors.iter().skip(1).filter_map(|&pid| processes.command_line(pid));
        let Some(agent) = callers.find_map(|words| self.receivers().daemon_of(&words)) else {
            return Some(own);
        };
        let may_be_caller = |pane: &Pane| {
            let front = processes.foreground(pane.pid).unwrap_or_default();
            pane.id != own.id
                && self.agent_in(&front).is_some_and(|other| other.name() == agent.name())
        };
        (!panes.iter().any(may_be_caller)).then_some(own)
    }

    fn fitting<'a>(&self, panes: &'a Panes, target: &str) -> Vec<&'a Pane> {
        if target.is_empty() {
            return Vec::new();
        }
        if is_pane_id(target) {
            return panes.matching(|pane| pane.id == target);
        }
        let labelled = panes.matching(|pane| pane.label == target);
        if !labelled.is_empty() {
            return labelled;
        }
        let (placed, processes) = (panes.at(target), Processes::current());
        let runs_it = |pane: &Pane| {
            let front = processes.foreground(pane.pid).unwrap_or_default();
            !panes.is_own(pane) && self.agent_in(&front).is_some_and(|agent| agent.name() == target)
        };
        panes.matching(|pane| placed.iter().any(|placed| placed.id == pane.id) || runs_it(pane))
    }

    pub fn resolve<'a>(&self, panes: &'a Panes, target: &str) -> Result<&'a Pane> {
        let shown = || text::one_line(target, 60);
        match self.fitting(panes, target)[..] {
            [pane] => Ok(pane),
            [] if panes.all.is_empty() && panes.hidden.is_empty() => {
                Err(Error::Tmux(tmux::Error::NoServer))
            }
            [] => fail!(
                "No pane is {:?}. Use the id or label of one of these: {}",
                shown(),
                listed(&panes.all)
            ),
            ref several => fail!(
                "{:?} fits several panes. Use an id: {}",
                shown(),
                listed(several.iter().copied())
            ),
        }
    }

    /// The id of the pane that the target meant at the last look.
    pub async fn id_of(&self, target: &str) -> Option<String> {
        Some(self.resolve(&*self.guess().await.ok()?, target).ok()?.id.clone())
    }

    /// The pane that the target means, or the window or session that it names or is in.
    pub async fn scope(&self, target: &str, level: Level) -> Result<Scope> {
        let panes = self.panes().await?;
        let named = target.strip_suffix(':').unwrap_or(target);
        let session = panes
            .all
            .iter()
            .flat_map(Pane::places)
            .find(|place| place.session == named || place.session_id == named);
        let in_session = |place: &Place| {
            let fits =
                |pane: &Pane| pane.places().any(|other| other.session_id == place.session_id);
            self.whole(&panes, &place.session_id, format!("session {}", place.session), fits)
        };
        let inside = match (level, session) {
            (Level::Pane, _) => return Ok(self.resolve(&panes, target)?.into()),
            (Level::Session, Some(place)) => return in_session(place),
            _ => self.fitting(&panes, target),
        };
        let inside = if inside.is_empty() {
            panes.matching(|pane| pane.window_name == target)
        } else {
            inside
        };
        let pane = match inside[..] {
            [first, ..] if inside.iter().all(|pane| pane.window_id == first.window_id) => first,
            _ => self.resolve(&panes, target)?,
        };
        if level == Level::Session {
            let written =
                pane.places().find(|place| target.starts_with(&format!("{}:", place.session)));
            return in_session(written.unwrap_or(&pane.place));
        }
        let name = format!("window {}:{}", pane.place.session, pane.place.window);
        self.whole(&panes, &pane.window_id, name, |other| other.window_id == pane.window_id)
    }

    pub async fn server_scope(&self) -> Result<Scope> {
        if self.allowed.is_some() {
            fail!(
                "The user limited this run to some panes (--pane), and this reaches beyond them."
            );
        }
        self.whole(&*self.panes().await?, "", "the tmux server".into(), |_| true)
    }

    fn whole(
        &self,
        panes: &Panes,
        id: &str,
        name: String,
        fits: impl Fn(&Pane) -> bool,
    ) -> Result<Scope> {
        if panes.hidden.iter().any(&fits) {
            fail!("The user limited this run to some panes (--pane), and {name} holds others.");
        }
        Ok(Scope {
            id: id.into(),
            name,
            panes: panes.matching(fits).into_iter().cloned().collect(),
        })
    }
}

impl From<&Pane> for Scope {
    fn from(pane: &Pane) -> Self {
        Self { id: pane.id.clone(), name: format!("pane {pane}"), panes: vec![pane.clone()] }
    }
}

pub fn is_pane_id(target: &str) -> bool {
    target.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok())
}

fn listed<'a>(panes: impl IntoIterator<Item = &'a Pane>) -> String {
    let mut panes = panes.into_iter().map(|pane| format!("{pane} running {}", pane.command));
    let first: Vec<_> = panes.by_ref().take(CANDIDATES_LISTED).collect();
    match panes.count() {
        0 if first.is_empty() => "none is left".into(),
        0 => first.join(", "),
        more => format!("{}, and {more} more", first.join(", ")),
    }
}
