//! Flags, a saved run, the environment and the config file become one `Settings`, in that order.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use serde_json::Value;

use super::args::{Choices, Seconds};
use crate::agent;
use crate::event::Stop;
use crate::executor::{self, Caller, Executor, Memory, Policy, Setup, User};
use crate::profile::{self, Profile, Profiles};
use crate::redact::Redactor;
use crate::report::saved::Store;
use crate::screen::Receivers;
use crate::tmux::Tmux;
use crate::tools::{Grant, Toolbox, Toolset};

const NAME: &str = env!("CARGO_PKG_NAME");

pub struct Settings {
    pub choices: Choices,
    pub profiles: Profiles,
    pub env: BTreeMap<String, String>,
    folders: Xdg,
    /// Highest first.
    layers: Vec<Choices>,
}

impl Settings {
    pub fn load(flags: Choices) -> Result<Self, Stop> {
        let mut settings = Self::without_file(flags)?;
        let (file, profiles) =
            profile::read_config(&settings.config_file(), &settings.home()).map_err(Stop::usage)?;
        settings.layers.push(file);
        Ok(Self { choices: stacked(&settings.layers), profiles, ..settings })
    }

    pub fn without_file(flags: Choices) -> Result<Self, Stop> {
        let text = |(name, value): (OsString, OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let env: BTreeMap<_, _> =
            std::env::vars_os().filter_map(text).filter(|(_, value)| !value.is_empty()).collect();
        let from_env = Choices {
            agent: env.get("KIMI_TMUX_AGENT").cloned(),
            socket: env.get("TMUX_BRIDGE_SOCKET").map(Into::into),
            ..Choices::default()
        };
        // A relative home would let the working folder supply the config file.
        let folders = Xdg::new().ok().filter(|folders| folders.home_dir().is_absolute());
        let folders = folders
            .ok_or_else(|| Stop::usage("there is no home folder. Set HOME to an absolute path"))?;
        let layers = vec![flags, from_env];
        Ok(Self { choices: stacked(&layers), profiles: Profiles::default(), env, folders, layers })
    }

    /// Takes on what an earlier run chose, where no flag says otherwise.
    pub fn resume(&mut self, kept: Value) -> Result<(), Stop> {
        let kept = serde_json::from_value(kept).map_err(|error| {
            Stop::failed(format!("the run's limits could not be read: {error}"))
        })?;
        self.layers.insert(1, kept);
        self.choices = stacked(&self.layers);
        Ok(())
    }

    /// What a run keeps when it is continued: who gets its text, where it acts, and its limits.
    pub fn kept(&self, pane: Option<Vec<String>>) -> Value {
        let Choices { agent_cmd, model, session, read_only, confirm, tools, exclude_tools, .. } =
            self.choices.clone();
        // Those panes are on this server.
        let inside =
            self.env.get("TMUX").filter(|_| pane.is_some()).and_then(|tmux| socket_in(tmux));
        let kept = Choices {
            agent: agent_cmd.is_none().then(|| self.agent_name().into()),
            socket: self.tmux().socket.or(inside).and_then(|path| std::path::absolute(path).ok()),
            toolsets: Some(self.toolsets()),
            agent_cmd,
            model,
            session,
            read_only,
            pane,
            confirm,
            tools,
            exclude_tools,
            ..Choices::default()
        };
        let Ok(Value::Object(fields)) = serde_json::to_value(kept) else { return Value::Null };
        fields.into_iter().filter(|(_, value)| !value.is_null() && *value != false).collect()
    }

    pub fn home(&self) -> PathBuf {
        self.folders.home_dir().into()
    }

    pub fn config_file(&self) -> PathBuf {
        self.folders.config_dir().join(NAME).join("config.toml")
    }

    pub fn state(&self) -> PathBuf {
        self.folders.state_dir().unwrap_or_else(|| self.folders.data_dir()).join(NAME)
    }

    pub fn runs(&self) -> Store {
        Store(self.state().join("runs"))
    }

    pub fn saves(&self) -> bool {
        self.choices.no_save != Some(true)
    }

    pub fn rounds(&self) -> u32 {
        self.choices.rounds.map_or(5, |rounds| rounds.get().min(u32::MAX - 1))
    }

    pub fn tmux(&self) -> Tmux {
        let by_name = self.choices.socket_name.as_ref().map(|name| {
            let folder = PathBuf::from(self.env.get("TMUX_TMPDIR").map_or("/tmp", String::as_str));
            folder.join(format!("tmux-{}", rustix::process::getuid().as_raw())).join(name)
        });
        Tmux {
            binary: self.choices.tmux.clone().unwrap_or("tmux".into()),
            socket: self.choices.socket.clone().or(by_name),
        }
    }

    fn toolsets(&self) -> Vec<Toolset> {
        self.choices.toolsets.clone().unwrap_or(vec![Toolset::Inspect, Toolset::Execute])
    }

    pub fn toolbox(&self) -> Result<Toolbox, Stop> {
        let Choices { tools, exclude_tools, read_only, .. } = self.choices.clone();
        let (tools, exclude_tools) = (tools.unwrap_or_default(), exclude_tools.unwrap_or_default());
        Toolbox::new(&Grant {
            toolsets: self.toolsets(),
            tools,
            exclude_tools,
            read_only: read_only == Some(true),
        })
        .map_err(Stop::usage)
    }

    pub async fn executor(&self, toolbox: &Toolbox, user: Arc<dyn User>) -> Result<Executor, Stop> {
        let choices = &self.choices;
        let session = choices.session.clone().unwrap_or("agent".into());
        if executor::valid_name(&session).is_err() || session.contains([':', '.']) {
            return Err(Stop::usage(format!(
                "--session {session:?} is no name for a session. Use a few words with no : or ."
            )));
        }
        if choices.pane.as_ref().is_some_and(Vec::is_empty) {
            return Err(Stop::usage(
                "`pane` is an empty list, which would allow nothing. Name a pane, or take it out",
            ));
        }
        let redactor = Redactor::new(choices.redact_patterns.as_deref().unwrap_or_default());
        let redactor = redactor
            .map_err(|error| Stop::usage(format!("{}: {error}", self.config_file().display())))?;
        let profiles = self.profiles.clone();
        let tmux = self.tmux();
        tmux.check().map_err(Stop::failed)?;
        let on = |switch: Option<bool>| switch == Some(true);
        let mut executor = Executor::new(Setup {
            tmux,
            policy: Policy {
                read_only: on(choices.read_only),
                confirm: on(choices.confirm),
                approve: on(choices.approve),
                teardown: toolbox.grants(Toolset::Teardown),
                session,
            },
            caller: self.caller(),
            home: self.home(),
            user,
            receivers: Box::new(move || Receivers::new(profiles.screens())),
            redactor: Some(redactor).filter(|_| !on(choices.no_redact)),
            memory: Memory::default(),
        });
        match executor.restrict(choices.pane.as_deref().unwrap_or_default()).await {
            Ok(()) => Ok(executor),
            Err(executor::Error::Failed(why)) => Err(Stop::usage(format!("--pane: {why}"))),
            Err(error) => Err(Stop::failed(error)),
        }
    }

    fn caller(&self) -> Caller {
        let mut tmux = self.env.get("TMUX").into_iter().flat_map(|tmux| tmux.rsplitn(3, ','));
        Caller {
            session_id: tmux.next().map(|number| format!("${number}")),
            server_pid: tmux.next().and_then(|pid| pid.parse().ok()),
            pane: self.env.get("TMUX_PANE").cloned(),
        }
    }

    fn agent_name(&self) -> &str {
        self.choices.agent.as_deref().unwrap_or("kimi")
    }

    pub fn profile(&self) -> Result<Profile, Stop> {
        match &self.choices.agent_cmd {
            Some(command) => Profile::from_command(command),
            None => self.profiles.get(self.agent_name()),
        }
        .map_err(Stop::usage)
    }

    pub fn agent_options(
        &self,
        profile: &Profile,
        notice: Arc<dyn Fn(String) + Send + Sync>,
    ) -> agent::Options {
        let is_kimi = profile.name == "kimi" && self.choices.agent_cmd.is_none();
        agent::Options {
            model: self.choices.model.clone(),
            timeout: self.choices.timeout.map_or(Duration::from_secs(600), Seconds::duration),
            program: self.env.get("KIMI_PATH").filter(|_| is_kimi).map(Into::into),
            home: self.home(),
            cache: self.saves().then(|| self.folders.cache_dir().join(NAME)),
            env: self.env.clone(),
            notice,
        }
    }
}

/// `$TMUX` is `socket,server's pid,session's number`.
pub fn socket_in(tmux: &str) -> Option<PathBuf> {
    tmux.rsplitn(3, ',').last().map(Into::into)
}

/// Each choice from the highest layer that makes it.
pub fn stacked(layers: &[Choices]) -> Choices {
    layers.iter().rev().fold(Choices::default(), |mut lower, higher| {
        if higher.socket.is_some() || higher.socket_name.is_some() {
            (lower.socket, lower.socket_name) = (None, None);
        }
        if higher.agent.is_some() || higher.agent_cmd.is_some() {
            // A model belongs to the agent that it was chosen for.
            let same = higher.agent.as_deref() == lower.agent.as_deref().or(lower.agent_cmd.is_none().then_some("kimi"));
            (lower.agent, lower.agent_cmd, lower.model) = (None, None, lower.model.filter(|_| same));
        }
        macro_rules! higher_or_lower {
            ($($field:ident)*) => { Choices { $($field: higher.$field.clone().or(lower.$field)),* } };
        }
        higher_or_lower!(
            agent agent_cmd model rounds timeout no_save socket socket_name tmux session read_only pane confirm
            approve toolsets tools exclude_tools no_redact redact_patterns
        )
    })
}
