//! `mcp setup`: registers the server with each agent, by the recipe in its profile.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;
use tokio::process::Command;

use super::config_file::ConfigFile;
use crate::cli::args::Choices;
use crate::cli::settings::Settings;
use crate::cli::{Exit, notify, print};
use crate::event::{Event, Stop};
use crate::profile::{Profile, Recipe};
use crate::{agent, limits, process, text};

/// The server's name in an agent's config.
pub const NAME: &str = env!("CARGO_PKG_NAME");
/// A cold start on a busy machine takes many seconds.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
pub struct SetupArgs {
    /// Such as claude, codex or gemini [default: all that are installed]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the server out again
    #[arg(long)]
    remove: bool,
}

pub async fn main(args: SetupArgs) -> Exit {
    let settings = Settings::load(Choices::default())?;
    let profiles = settings.profiles.with_recipes().map_err(Stop::usage)?;
    let names: Vec<_> = profiles.iter().map(|profile| &*profile.name).collect();
    let known = names.join(", ");
    if let Some(unknown) = args.agents.iter().find(|agent| !names.contains(&agent.as_str())) {
        return Err(Stop::usage(format!("there is no recipe for {unknown:?}, only for {known}")));
    }
    let binary = own_path(&settings).map_err(Stop::failed)?;
    let (mut found, mut failed) = (false, Vec::new());
    for profile in profiles {
        let options = settings.agent_options(&profile, Arc::new(drop));
        let (name, program) = (profile.name.clone(), agent::locate(&profile, &options));
        if !(args.agents.contains(&name) || args.agents.is_empty() && program.is_ok()) {
            continue;
        }
        found = true;
        let done = async {
            let program = program.map_err(|error| error.to_string())?;
            let profile = agent::fit(Profile { turn_off: None, ..profile }, &program, None).await;
            let recipe = profile.map_err(|error| error.to_string())?.mcp;
            let recipe = recipe.ok_or("this version has no recipe. Upgrade it")?;
            Client { recipe, program, options, binary: &binary, args: &args }.set_up().await
        };
        match done.await {
            Ok(done) => drop(print(&text::plain(&format!("{name}: {done}")))?),
            Err(why) => {
                notify(&Event::Notice { text: format!("{name}: {why}") });
                failed.push(name);
            }
        }
    }
    match (found, failed.is_empty()) {
        (false, _) => Err(Stop::failed(format!(
            "none of {known} is in PATH. Give any other MCP client the command `{} mcp`",
            shell_words::quote(&binary)
        ))),
        (_, false) => Err(Stop::failed(format!("it failed for {}", failed.join(", ")))),
        _ => Ok(0),
    }
}

/// By its name in `PATH` if it has one, since a package manager's link outlasts an upgrade.
fn own_path(settings: &Settings) -> Result<String, String> {
    let real = env::current_exe()
        .and_then(fs::canonicalize)
        .map_err(|error| format!("our own path could not be found: {error}"))?;
    let linked = env::split_paths(settings.env.get("PATH").map_or("", String::as_str))
        .map(|folder| folder.join(NAME))
        .find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|path| path == real));
    let path = linked.unwrap_or(real).into_os_string().into_string();
    path.map_err(|path| format!("our own path {path:?} is not UTF-8. Move the program"))
}

/// An installed agent.
struct Client<'a> {
    recipe: Recipe,
    program: PathBuf,
    options: agent::Options,
    binary: &'a str,
    args: &'a SetupArgs,
}

impl Client<'_> {
    /// Returns what was done.
    async fn set_up(&self) -> Result<String, String> {
        let (file, remove) = (self.config()?, self.args.remove);
        let path = file.path.display();
        match (&file.entry, remove) {
            (None, true) => return Ok(format!("not in {path}")),
            (Some(entry), false) => return self.judge(entry, &file.path),
            _ if file.is_read_only() => {
                return Err(format!("{path} is read-only. Make it writable, or edit its source"));
            }
            _ => {}
        }
        let (command, would, did) = match remove {
            true => (&self.recipe.remove, "would remove it from", "removed from"),
            false => (&self.recipe.add, "would add it to", "added to"),
        };
        let command: Vec<_> = command.iter().map(|word| self.fill(word)).collect();
        let by = if command.is_empty() {
            String::new()
        } else {
            format!(", by `{}`", self.shown(&command))
        };
        if self.args.dry_run {
            return Ok(format!("{would} {path}{by}"));
        }
        let mut backup = file.back_up()?;
        let changed = self.change(&file, &command).await;
        backup.take_if(|_| file.is_unchanged()).map(fs::remove_file);
        let backup =
            backup.map(|path| format!("\n  backup: {}", path.display())).unwrap_or_default();
        changed
            .map(|path| format!("{did} {}{by}{backup}", path.display()))
            .map_err(|why| why + &backup)
    }

    /// The file that has our entry, or else the one that the agent would put it in.
    fn config(&self) -> Result<ConfigFile, String> {
        let Recipe { variable, folder, files, servers, .. } = &self.recipe;
        let folder =
            self.options.env.get(variable).cloned().unwrap_or_else(|| self.options.expand(folder));
        if !Path::new(&folder).is_absolute() {
            return Err(format!("its config folder {folder:?} must be a full path"));
        }
        let servers = servers.as_deref().unwrap_or("mcpServers");
        let read = |name| ConfigFile::read(&Path::new(&folder).join(name), servers);
        let files = files.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let best = files.into_iter().min_by_key(|file| (file.entry.is_none(), !file.path.exists()));
        best.ok_or_else(|| "its recipe names no `files`".into())
    }

    /// An entry that is there is never replaced, since the user may have put limits in it.
    fn judge(&self, entry: &Value, file: &Path) -> Result<String, String> {
        let (command, file) = (&entry["command"], file.display());
        let anew = "To replace it, run this with --remove, then without";
        match command.as_str().or(command[0].as_str()).unwrap_or_default() {
            program if program == self.binary => Ok(format!("already in {file}")),
            program if program.starts_with('/') && !Path::new(program).exists() => {
                Err(format!("its entry in {file} starts {program}, which is gone. {anew}"))
            }
            _ => Ok(format!("its entry in {file} starts another program, and was kept. {anew}")),
        }
    }

    /// Returns the file that was changed.
    async fn change(&self, before: &ConfigFile, command: &[String]) -> Result<PathBuf, String> {
        let remove = self.args.remove;
        let check = || match self.config()? {
            file if file.entry.is_none() == remove => Ok(file),
            file => Err(format!(
                "its recipe had no effect on {}. Upgrade the agent",
                file.path.display()
            )),
        };
        if !command.is_empty() {
            self.run(command).await.and(before.mend())?;
        }
        let file = if command.is_empty() { self.config()? } else { check()? };
        if remove && command.is_empty() {
            file.edit(None)?;
        } else if !remove && !self.recipe.entry.is_empty() {
            file.edit(self.filled(&self.recipe.entry.clone().into()).as_object())?;
        }
        check().map(|_| file.path)
    }

    async fn run(&self, args: &[String]) -> Result<(), String> {
        let mut command = Command::new(&self.program);
        // Away from any project, whose config is not meant.
        command.args(args).current_dir("/").env("PWD", "/");
        let why = match process::run(&mut command, b"", PATIENCE, limits::MIB).await {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => format!("{}: {} {}", output.status, output.stderr, output.stdout),
            Err(error) => error.to_string(),
        };
        Err(format!("`{}` failed: {}", self.shown(args), text::one_line(&text::plain(&why), 600)))
    }

    fn shown(&self, args: &[String]) -> String {
        format!(
            "{} {}",
            self.program.file_name().unwrap_or_default().display(),
            shell_words::join(args)
        )
    }

    fn fill(&self, text: &str) -> String {
        text.replace("{name}", NAME).replace("{binary}", self.binary)
    }

    fn filled(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.fill(text).into(),
            Value::Array(items) => items.iter().map(|item| self.filled(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (key, self.filled(value))).collect()
            }
            other => other.clone(),
        }
    }
}
