//! Starts an agent's process: fills in its profile's placeholders and makes its private files.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use super::{Error, Options};
use crate::process::Group;
use crate::profile::{Profile, View};

/// A running agent. Dropping this ends it, and then removes its files.
pub struct Running {
    pub group: Group,
    pub folder: Option<TempDir>,
}

pub struct Launch<'a> {
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub program: &'a Path,
    pub system: &'a str,
    pub prompt: &'a str,
}

impl Launch<'_> {
    pub fn start(&self) -> Result<Running, Error> {
        let (mut command, folder) = self.prepare().map_err(|error| {
            let why = format!("its temporary files could not be made: {error}. Check TMPDIR");
            Error::unusable(self.profile, why)
        })?;
        let group = Group::start(&mut command).map_err(|e| Error::process(self.profile, e))?;
        Ok(Running { group, folder })
    }

    fn prepare(&self) -> io::Result<(Command, Option<TempDir>)> {
        let Self { profile, options, .. } = self;
        let needs_folder = !profile.run_here
            || !profile.files.is_empty()
            || profile.view.is_some()
            || ["{dir}", "{prompt_file}", "{system_file}"].iter().any(|p| profile.mentions(p));
        let folder = needs_folder.then(private_folder).transpose()?;
        let dir = folder.as_ref().map_or(Path::new(""), TempDir::path);

        let fill = |template: &str| fill(template, |name| self.value(name, dir));
        for (name, text) in [("prompt", self.prompt), ("system", self.system)] {
            if profile.mentions(&format!("{{{name}_file}}")) {
                write_private(&dir.join(format!("{name}.md")), text)?;
            }
        }
        for (name, template) in &profile.files {
            write_private(&dir.join(name), &fill(template))?;
        }

        let mut command = Command::new(self.program);
        let word = |template: &String| fill(&options.expand(template));
        command.args(profile.command.args.iter().map(word));
        command.envs(profile.env.iter().map(|(name, value)| (name, word(value))));
        if let Some(view) = &profile.view {
            let seen = dir.join("view");
            link_all(&self.real_folder(view), &seen, view.without.iter().map(Path::new).collect())?;
            command.env(&view.variable, seen);
        }
        if !profile.run_here {
            let work = self.work_folder(dir)?;
            command.current_dir(&work).env("PWD", work);
        }
        Ok((command, folder))
    }

    fn value(&self, placeholder: &str, dir: &Path) -> Option<String> {
        Some(match placeholder {
            "prompt" => self.prompt.to_owned(),
            "system" => self.system.to_owned(),
            "system_json" => json!(self.system).to_string(),
            "prompt_file" => format!("{}/prompt.md", dir.display()),
            "system_file" => format!("{}/system.md", dir.display()),
            "dir" => dir.display().to_string(),
            "model" => self.options.expand(self.profile.model.as_ref()?),
            _ => return None,
        })
    }

    fn real_folder(&self, view: &View) -> PathBuf {
        let set = self.profile.env.get(&view.variable).or(self.options.env.get(&view.variable));
        let folder = self.options.expand(set.filter(|set| !set.is_empty()).unwrap_or(&view.folder));
        std::path::absolute(&folder).unwrap_or_else(|_| folder.into())
    }

    /// Agents look for config in the folders above theirs, so it is best not in the shared `/tmp`.
    /// With one path for all runs, they also register one project, and their prompts start alike.
    fn work_folder(&self, dir: &Path) -> io::Result<PathBuf> {
        let make = |parent: &Path| {
            let work = std::path::absolute(parent.join("work"))?;
            DirBuilder::new().recursive(true).mode(0o700).create(&work).map(|()| work)
        };
        self.options
            .cache
            .as_deref()
            .and_then(|cache| make(cache).ok())
            .map_or_else(|| make(dir), Ok)
    }
}

/// Replaces each known `{name}`, in one pass: a value is never searched for placeholders.
fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut parts = template.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').and_then(|(name, rest)| Some((value(name)?, rest))) {
            Some((value, rest)) => filled.extend([&value, rest]),
            None => filled.extend(["{", part]),
        }
    }
    filled
}

fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("kimi-tmux-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
}

fn write_private(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?
        .write_all(text.as_bytes())
}

/// Fills `seen` with links to all that `real` holds, but for the paths in `without`.
fn link_all(real: &Path, seen: &Path, without: Vec<&Path>) -> io::Result<()> {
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

/// The text of a file whose name starts so, that the agent wrote under `folder`. Links lead to the
/// user's files, and are not followed.
pub fn own_file(folder: &Path, name: &str) -> Option<String> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| match entry.file_type().ok()? {
        kind if kind.is_dir() => own_file(&entry.path(), name),
        kind if kind.is_file() && entry.file_name().to_string_lossy().starts_with(name) => {
            fs::read_to_string(entry.path()).ok()
        }
        _ => None,
    })
}
