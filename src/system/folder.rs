//! The working folder of a pane's shell.

use std::path::Path;

use super::platform;
use crate::pane::listing::Pane;

/// The folder of the pane's own shell. tmux tells that of the program in front, which may have left it.
pub fn shell_folder(pane: &Pane) -> String {
    let folder = platform::working_folder(pane.pid);
    let folder = folder.map_or(pane.folder.clone(), |folder| folder.to_string_lossy().into_owned());
    made_anew(&folder).unwrap_or(&folder).into()
}

/// The path of a process's folder, if that was removed and another has its place. Only Linux tells.
pub fn made_anew(folder: &str) -> Option<&str> {
    folder.strip_suffix(" (deleted)").filter(|path| Path::new(path).is_dir())
}
