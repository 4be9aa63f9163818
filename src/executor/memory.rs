//! What a caller has seen of each pane and done to it: for one run, or in a file between calls.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::guard::Identity;
use super::watch::Mark;
use super::{Executor, Look, Outcome, lock};
use crate::screen::Question;
use crate::tmux::Pane;

/// A caller that keeps its marks in a file has no end of run, so they end with time.
const READ_LASTS: Duration = Duration::from_secs(15 * 60);
const FILE_LASTS: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Known {
    /// What was in the pane at a read that no write has used up.
    pub read: Option<Identity>,
    /// The question in the latest result, and the one in a result that the model has had.
    pub shown: Option<Question>,
    pub seen: Option<Question>,
    pub looked: Option<Mark>,
    /// Where a wait starts.
    pub origin: Option<Origin>,
    pub typed_at: Option<SystemTime>,
    /// Whether the last write was a message, which needs no Enter.
    pub submitted: bool,
    pub pending: Option<Pending>,
    pub opened: bool,
    looked_at: Option<SystemTime>,
    touched: Option<SystemTime>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    pub mark: Mark,
    /// The text that we wrote there. `None` if we have only looked.
    pub echo: Option<String>,
}

/// Something that was started, and whose end a later wait reports.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Pending {
    Run { id: String, prompt: String },
    Reply { message: String, mark: Mark },
}

type ByPane = HashMap<String, Known>;

#[derive(Default)]
pub struct Memory {
    panes: Mutex<ByPane>,
    file: Option<PathBuf>,
}

impl Memory {
    /// Memory that all processes of one caller share. The folder must be private.
    pub fn in_file(folder: &Path, caller: &str) -> io::Result<Self> {
        for entry in fs::read_dir(folder)?.flatten() {
            if older(entry.metadata().and_then(|file| file.modified()).ok(), FILE_LASTS) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let file = folder.join(caller);
        open_locked(&file)?;
        Ok(Self { file: Some(file), ..Self::default() })
    }

    pub(super) fn of<T>(&self, pane: &Pane, change: impl FnOnce(&mut Known) -> T) -> T {
        self.with(|panes| {
            let known = panes.entry(pane.key()).or_default();
            known.touched = Some(SystemTime::now());
            change(known)
        })
    }

    pub(super) fn next_turn(&self) {
        self.with(|panes| panes.values_mut().for_each(|known| known.seen.clone_from(&known.shown)));
    }

    fn with<T>(&self, change: impl FnOnce(&mut ByPane) -> T) -> T {
        let mut panes = lock(&self.panes);
        // Marks that can't be kept are lost, which only means that a pane must be read again.
        let Some(Ok(mut file)) = self.file.as_deref().map(open_locked) else {
            return change(&mut panes);
        };
        let mut json = Vec::new();
        let _ = file.read_to_end(&mut json);
        *panes = serde_json::from_slice(&json).unwrap_or_default();
        panes.retain(|_, known| !older(known.touched, FILE_LASTS));
        for known in panes.values_mut().filter(|known| older(known.looked_at, READ_LASTS)) {
            (known.read, known.shown, known.seen) = (None, None, None);
        }
        let result = change(&mut panes);
        let json = serde_json::to_vec(&*panes).unwrap_or_default();
        let _ = file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(&json));
        result
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)?;
    file.lock()?;
    Ok(file)
}

fn older(time: Option<SystemTime>, age: Duration) -> bool {
    time.is_some_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

impl Executor {
    /// Ends a result that shows the pane's screen, and so counts as a read.
    pub(super) fn show(&self, look: &Look, mut outcome: Outcome) -> Outcome {
        let mark = Mark::at(look);
        let is_news = self.setup.memory.of(&look.pane, |known| {
            (known.read, known.looked_at) = (Some(Identity::of(look)), Some(SystemTime::now()));
            if known.origin.as_ref().is_none_or(|origin| origin.echo.is_none()) {
                known.origin = Some(Origin { mark: mark.clone(), echo: None });
            }
            known.looked = Some(mark);
            std::mem::replace(&mut known.shown, look.question().cloned()).as_ref()
                != look.question()
        });
        if is_news {
            self.report_dialog(look);
        }
        outcome.notes.push(look.state().to_string());
        outcome
    }

    /// Says that a question has been put before the model in some other way.
    pub(super) fn show_question(&self, look: &Look) {
        let question = look.question().cloned();
        if self
            .setup
            .memory
            .of(&look.pane, |known| std::mem::replace(&mut known.shown, question.clone()))
            != question
        {
            self.report_dialog(look);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_read_expires_before_what_was_opened() {
        let folder = tempfile::tempdir().unwrap();
        let ago = |minutes: u64| Some(SystemTime::now() - Duration::from_secs(60 * minutes));
        let known = |minutes| Known {
            read: Some(Identity::default()),
            opened: true,
            looked_at: ago(minutes),
            touched: ago(minutes),
            ..Known::default()
        };
        let memory = || Memory::in_file(folder.path(), "caller").unwrap();
        memory().with(|panes| {
            panes.extend([1, 20, 2000].map(|minutes| (minutes.to_string(), known(minutes))))
        });
        let kept = memory().with(|panes| panes.clone());
        assert!(kept["1"].read.is_some());
        assert!(kept["20"].read.is_none() && kept["20"].opened);
        assert!(!kept.contains_key("2000"));
    }
}
