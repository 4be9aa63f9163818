//! A folder of links, through which an agent sees one of the user's, less some entries.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

pub struct View {
    pub real: PathBuf,
    pub seen: PathBuf,
    /// Paths inside both. What the agent stores there is its record of our run, and is not kept.
    pub without: Vec<PathBuf>,
    /// Globs inside it.
    pub refresh_locks: Vec<String>,
}

impl View {
    pub fn link(&self) -> io::Result<()> {
        self.link_inside(Path::new(""))
    }

    fn link_inside(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(self.seen.join(folder))?;
        // An agent that has never run has no folder yet.
        for entry in fs::read_dir(self.real.join(folder)).into_iter().flatten() {
            let path = folder.join(entry?.file_name());
            if !self.without.iter().any(|left_out| left_out.starts_with(&path)) {
                symlink(self.real.join(&path), self.seen.join(&path))?;
            } else if !self.without.contains(&path) {
                self.link_inside(&path)?;
            }
        }
        Ok(())
    }

    /// Whether a token is being refreshed just now.
    pub fn is_refreshing(&self) -> bool {
        let folder = glob::Pattern::escape(&self.seen.to_string_lossy());
        let locks = self.refresh_locks.iter().flat_map(|it| glob::glob(&format!("{folder}/{it}")));
        locks.flatten().flatten().any(|lock| is_held(&lock))
    }

    /// Copies what the agent has created or replaced, such as a new login, to the user's folder.
    pub fn keep_changes(&self) -> io::Result<()> {
        self.keep_inside(Path::new(""))
    }

    /// One file that fails does not cost the others.
    fn keep_inside(&self, folder: &Path) -> io::Result<()> {
        let mut outcome = Ok(());
        for entry in fs::read_dir(self.seen.join(folder))? {
            let kept = entry.and_then(|entry| self.keep(&folder.join(entry.file_name())));
            // An agent that still runs may remove a file as we come to it.
            if kept.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
                outcome = kept;
            }
        }
        outcome
    }

    fn keep(&self, path: &Path) -> io::Result<()> {
        let (seen, real) = (self.seen.join(path), self.real.join(path));
        let found = fs::symlink_metadata(&seen)?;
        // A lock of our agent's would shut the user's own out.
        let is_lock = path.extension().is_some_and(|end| end == "lock");
        if is_lock || self.without.iter().any(|left_out| left_out == path) {
            Ok(())
        } else if found.is_dir() {
            self.keep_inside(path)
        } else if found.is_file() {
            copy_unless_older(&seen, &real)
        } else if found.is_symlink() && fs::symlink_metadata(&real).is_err() {
            self.keep_link(&seen, &real)
        } else {
            Ok(())
        }
    }

    fn keep_link(&self, seen: &Path, real: &Path) -> io::Result<()> {
        let target = fs::read_link(seen)?;
        let target =
            target.strip_prefix(&self.seen).map_or(target.clone(), |it| self.real.join(it));
        // This is a link of ours, to something that the user has since removed.
        if target == real {
            return Ok(());
        }
        make_folder_for(real)?;
        symlink(target, real)
    }
}

/// A lock is a file with `flock` on it, or a folder that its holder keeps touching.
fn is_held(lock: &Path) -> bool {
    const STALE: Duration = Duration::from_secs(15);
    if lock.is_dir() {
        let touched = fs::metadata(lock).and_then(|it| it.modified());
        return touched.is_ok_and(|time| time.elapsed().unwrap_or_default() < STALE);
    }
    File::open(lock)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The copy is whole before it takes the other's place, and has the same time and permissions.
fn copy_unless_older(from: &Path, to: &Path) -> io::Result<()> {
    // The user's file may be a link into their dotfiles, which stays one.
    let to = &to.canonicalize().unwrap_or_else(|_| to.into());
    let mut source = File::open(from)?;
    let found = source.metadata()?;
    let modified = found.modified()?;
    let is_outdone =
        || fs::metadata(to).and_then(|it| it.modified()).is_ok_and(|it| it >= modified);
    if is_outdone() {
        return Ok(());
    }
    let mut copy = NamedTempFile::new_in(make_folder_for(to)?)?;
    io::copy(&mut source, &mut copy)?;
    copy.as_file().set_permissions(found.permissions())?;
    copy.as_file().set_modified(modified)?;
    if !is_outdone() {
        copy.persist(to)?;
    }
    Ok(())
}

fn make_folder_for(file: &Path) -> io::Result<&Path> {
    let folder = file.parent().unwrap_or(file);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map(|()| folder)
}
