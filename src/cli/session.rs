//! One conversation and all that it needs, from its settings to the file that it is saved in.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use super::args::TaskArgs;
use super::settings::Settings;
use crate::agent::Agent;
use crate::driver::{Driver, Log};
use crate::event::{Event, Sink, Stop};
use crate::executor::{Consent, Listening, User, lock};
use crate::report::saved::{Start, Writer};
use crate::terminal::{self, Terminal};
use crate::tools::Toolbox;

/// The person at our terminal, or nobody.
pub struct Person {
    pub terminal: Option<Arc<Terminal>>,
    pub listening: Listening,
    pub sink: Sink,
}

impl User for Person {
    fn notice(&self, text: String) {
        (self.sink)(&Event::Notice { text });
    }

    fn confirm(&self, request: String) -> BoxFuture<'_, Consent> {
        match &self.terminal {
            Some(terminal) => Box::pin(terminal.confirm(request)),
            None => Box::pin(async { terminal::no_terminal() }),
        }
    }

    fn listening(&self) -> Listening {
        self.listening
    }

    fn take_messages(&self, fits: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.terminal.as_ref().map(|terminal| terminal.take_messages(fits)).unwrap_or_default()
    }
}

pub struct Session {
    pub driver: Driver,
    /// Of the saved run.
    pub id: Option<String>,
}

/// The run that `--continue` or `--resume` names, locked.
pub struct Earlier {
    events: Vec<Event>,
    writer: Writer,
}

impl Earlier {
    pub fn open(args: &TaskArgs, settings: &mut Settings) -> Result<Option<Self>, Stop> {
        let runs = settings.runs();
        let id = match &args.resume {
            Some(id) => id.clone(),
            None if args.continue_last => runs.last_in(&folder()).map_err(Stop::usage)?,
            None => return Ok(None),
        };
        let (run, writer) = runs.reopen(&id).map_err(Stop::usage)?;
        let agent_named = args.choices.agent.is_some() || args.choices.agent_cmd.is_some();
        let command = run.start.choices["agent-cmd"].as_str().filter(|_| !agent_named);
        // Its words could name other files here.
        if let Some(command) = command.filter(|_| run.start.folder != folder().to_string_lossy()) {
            let there = &run.start.folder;
            return Err(Stop::usage(format!(
                "run {id} used --agent-cmd {command:?} in {there}. Go there, or name the agent again"
            )));
        }
        settings.resume(run.start.choices)?;
        Ok(Some(Self { events: run.events, writer }))
    }
}

impl Session {
    /// Nothing is saved until tmux and the agent have been found.
    pub async fn start(
        settings: &Settings,
        toolbox: Toolbox,
        earlier: Option<Earlier>,
        person: Person,
    ) -> Result<Self, Stop> {
        let (profile, shown, person) = (settings.profile()?, person.sink.clone(), Arc::new(person));
        let executor = settings.executor(&toolbox, person.clone()).await?;
        let options = settings.agent_options(&profile, Arc::new(move |text| person.notice(text)));
        let agent = Agent::new(profile, options)
            .await
            .map_err(|error| super::doctor::with_fix(settings, &error))?;

        let (events, writer) = earlier.map(|earlier| (earlier.events, earlier.writer)).unzip();
        let warn = {
            let (shown, place) = (shown.clone(), settings.runs().0);
            move |error: std::io::Error| {
                let text = format!(
                    "this run can't be saved in {}, and goes on unsaved: {error}",
                    place.display()
                );
                shown(&Event::Notice { text });
            }
        };
        let started = settings.saves().then(|| {
            let mut writer = writer.map_or_else(|| settings.runs().create(), Ok)?;
            writer
                .append(&Start::now(&folder(), settings.kept(executor.allowed())))
                .map(|()| writer)
        });
        let writer = started.and_then(|started| started.map_err(&warn).ok());
        let (id, writer) = (writer.as_ref().map(|writer| writer.id.clone()), Mutex::new(writer));
        let sink = Arc::new(move |event: &Event| {
            let mut writer = lock(&writer);
            if let Some(Err(error)) = writer.as_mut().map(|writer| writer.append(event)) {
                *writer = None;
                warn(error);
            }
            shown(event);
        });
        let log = Log::after(&events.unwrap_or_default(), sink);
        Ok(Self { driver: Driver { agent, executor, toolbox, log, rounds: settings.rounds() }, id })
    }
}

fn folder() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}
