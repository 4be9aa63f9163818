//! An agent's private folder: what we put there, and what it stores there.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use tempfile::TempDir;

pub fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("kimi-tmux-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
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

/// Fills `seen` with links to all that `real` holds, but for the paths in `without`.
pub fn link_all(real: &Path, seen: &Path, without: Vec<&Path>) -> io::Result<()> {
    fs::create_dir(seen)?;
    // An agent that has never run has no folder yet.
    for entry in fs::read_dir(real).into_iter().flatten() {
        let name = entry?.file_name();
        let inside: Vec<&Path> =
            without.iter().filter_map(|p| p.strip_prefix(&name).ok()).collect();
        if inside.is_empty() {
            symlink(real.join(&name), seen.join(&name))?;
        } else if !inside.contains(&Path::new("")) {
            link_all(&real.join(&name), &seen.join(&name), inside)?;
        }
    }
    Ok(())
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
