//! An agent's private folder: what we put there, and what it stores there.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

use super::options::Notice;
use super::view::View;

/// Dropping this keeps what is the user's, and removes the rest.
pub struct Folder {
    dir: TempDir,
    view: Option<View>,
    notice: Notice,
}

impl Folder {
    pub fn create(notice: Notice) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let dir =
            builder.prefix("kimi-tmux-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        Ok(Self { dir, view: None, notice })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn add_view(&mut self, view: View) -> io::Result<()> {
        view.link()?;
        self.view = Some(view);
        Ok(())
    }

    pub fn is_refreshing(&self) -> bool {
        self.view.as_ref().is_some_and(View::is_refreshing)
    }

    /// A token may work only once, so the user's own agent needs a new one at once. A failure is
    /// reported at the end, if it lasts.
    pub fn keep_changes(&self) {
        self.view.iter().for_each(|view| _ = view.keep_changes());
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let Some(view) = &self.view else { return };
        if let Err(why) = view.keep_changes() {
            self.dir.disable_cleanup(true);
            (self.notice)(format!(
                "what the agent saved could not be put in {}: {why}. If that was a new login, copy it from {}",
                view.real.display(),
                view.seen.display()
            ));
        }
    }
}

pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)?
        .write_all(text.as_bytes())
}

/// The text of the longest file whose name starts so, that the agent wrote under `folder`. Links
/// lead to the user's files, and are not followed.
pub fn own_file(folder: &Path, name: &str) -> Option<String> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    let texts = entries.filter_map(|entry| match entry.file_type().ok()? {
        kind if kind.is_dir() => own_file(&entry.path(), name),
        kind if kind.is_file() && entry.file_name().to_string_lossy().starts_with(name) => {
            fs::read_to_string(entry.path()).ok()
        }
        _ => None,
    });
    texts.max_by_key(String::len)
}
