//! The tools. Each is declared once; the instruction, the shell command, MCP and the docs derive from that.

mod admin;
mod alias;
mod arrange;
mod input;
mod observe;
#[cfg(test)]
mod tests;

use std::time::Duration;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::{Call, Signature, Written};
use crate::executor::{Error, Executor, Outcome, Result, fail};
use crate::{limits, text, tmux};

const REGISTRY: [fn() -> Entry; 18] = [
    entry::<observe::List>,
    entry::<observe::Read>,
    entry::<observe::Wait>,
    entry::<observe::Search>,
    entry::<observe::Resolve>,
    entry::<observe::Id>,
    entry::<observe::Doctor>,
    entry::<admin::Inspect>,
    entry::<input::Run>,
    entry::<input::Send>,
    entry::<input::Message>,
    entry::<input::Type>,
    entry::<input::Keys>,
    entry::<arrange::Name>,
    entry::<arrange::New>,
    entry::<arrange::Kill>,
    entry::<admin::Manage>,
    entry::<admin::Teardown>,
];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Toolset {
    Inspect,
    Execute,
    Manage,
    Teardown,
}

impl std::fmt::Display for Toolset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A tool is its argument struct. The first paragraph of its doc comment goes to the model.
trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const TOOLSET: Toolset;
    /// Whether it only adds or renames, and so can't end or start anything of the user's.
    #[cfg(feature = "mcp")]
    const HARMLESS: bool = false;

    fn run(self, executor: &Executor) -> impl Future<Output = Result<impl Into<Step<'_>>>> + Send;

    fn batching(&self) -> Batching {
        Batching::Alone
    }
}

/// What a tool has done so far.
pub enum Step<'a> {
    Done(Outcome),
    /// It has acted, and the rest is waiting, which can run beside other calls.
    Waiting(BoxFuture<'a, Result<Outcome>>),
}

impl<T: Into<Outcome>> From<T> for Step<'_> {
    fn from(outcome: T) -> Self {
        Self::Done(outcome.into())
    }
}

/// What a call can share with its neighbours in one reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Batching {
    Alone,
    /// Reads in a row share one tmux process.
    Read {
        target: String,
        lines: usize,
    },
    /// Messages in a row are all sent before any is waited for.
    Message {
        target: String,
    },
}

type Start = Box<dyn for<'a> FnOnce(&'a Executor) -> BoxFuture<'a, Result<Step<'a>>> + Send>;

pub struct Entry {
    pub signature: Signature,
    pub toolset: Toolset,
    #[cfg(feature = "mcp")]
    pub harmless: bool,
    prepare: fn(Value) -> serde_json::Result<(Batching, Start)>,
}

fn entry<T: Tool>() -> Entry {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    Entry {
        signature: Signature::new(T::NAME, schema.as_value()),
        toolset: T::TOOLSET,
        #[cfg(feature = "mcp")]
        harmless: T::HARMLESS || T::TOOLSET == Toolset::Inspect,
        prepare: |args| {
            let tool: T = serde_json::from_value(args)?;
            let batching = tool.batching();
            let start: Start =
                Box::new(|executor| Box::pin(async { Ok(tool.run(executor).await?.into()) }));
            Ok((batching, start))
        },
    }
}

/// A call that has been checked, and is granted.
pub struct Ready {
    pub call: Call,
    pub changes: bool,
    pub batching: Batching,
    start: Start,
}

impl Ready {
    pub async fn start(self, executor: &Executor) -> Result<Step<'_>> {
        (self.start)(executor).await
    }

    /// Runs the call to its end.
    pub async fn run(self, executor: &Executor) -> Result<Outcome> {
        match self.start(executor).await? {
            Step::Done(outcome) => Ok(outcome),
            Step::Waiting(rest) => rest.await,
        }
    }
}

/// A result as its reader gets it.
pub struct Answer {
    pub ok: bool,
    pub text: String,
    /// With no notes, as `tmux-bridge` prints it.
    pub bare: String,
}

impl Answer {
    /// A failed call is a result. Only a tmux that can't be used is an error.
    pub fn of(executor: &Executor, result: &Result<Outcome>) -> Self {
        let text = match result {
            Ok(outcome) => outcome.text(),
            Err(Error::Tmux(tmux::Error::NoServer)) => {
                "No tmux server is running, so there are no panes.".into()
            }
            Err(error) => error.to_string(),
        };
        let safe = |text: &str| text::plain(&executor.mask(text));
        let bare =
            result.as_ref().map(|outcome| safe(outcome.bare.as_ref().unwrap_or(&outcome.body)));
        Self {
            ok: result.is_ok(),
            text: text::newest(&safe(&text), limits::RESULT_BYTES),
            bare: bare.unwrap_or_default(),
        }
    }
}

/// Which tools the user allows.
#[derive(Debug, Default)]
pub struct Grant {
    pub toolsets: Vec<Toolset>,
    pub tools: Vec<String>,
    pub exclude_tools: Vec<String>,
    pub read_only: bool,
}

/// The tools on offer.
pub struct Toolbox {
    pub granted: Vec<Entry>,
    pub withheld: Vec<Entry>,
}

impl Toolbox {
    pub fn new(grant: &Grant) -> std::result::Result<Self, String> {
        let all =
            Self { granted: REGISTRY.iter().map(|entry| entry()).collect(), withheld: Vec::new() };
        let names = |names: &[String]| -> std::result::Result<Vec<_>, String> {
            names
                .iter()
                .map(|name| Ok(all.find(name).ok_or_else(|| all.no_such(name))?.signature.name))
                .collect()
        };
        let (added, removed) = (names(&grant.tools)?, names(&grant.exclude_tools)?);
        let (granted, withheld) = all.granted.into_iter().partition(|entry| {
            (grant.toolsets.contains(&entry.toolset) || added.contains(&entry.signature.name))
                && !removed.contains(&entry.signature.name)
                && (!grant.read_only || entry.toolset == Toolset::Inspect)
        });
        Ok(Self { granted, withheld })
    }

    /// The tool of this name or alias, with or without `tmux_`, granted or not.
    pub fn find(&self, name: &str) -> Option<&Entry> {
        let name = alias::tool(name);
        self.granted.iter().chain(&self.withheld).find(|entry| entry.short_name() == name)
    }

    pub fn grants(&self, toolset: Toolset) -> bool {
        self.granted.iter().any(|entry| entry.toolset == toolset)
    }

    /// An error is written for the model.
    pub fn prepare(&self, written: Written) -> std::result::Result<Ready, String> {
        let entry = self.find(&written.name).ok_or_else(|| self.no_such(&written.name))?;
        let name = entry.signature.name;
        if self.withheld.iter().any(|withheld| withheld.signature.name == name) {
            return Err(format!("The user has not allowed {name} in this run."));
        }
        let call = entry.signature.check(alias::arguments(written, &entry.signature))?;
        let (batching, start) = (entry.prepare)(call.args.clone().into())
            .map_err(|error| format!("{name}: {error}"))?;
        Ok(Ready { call, changes: entry.toolset != Toolset::Inspect, batching, start })
    }

    /// What the model is told before the task.
    pub fn instruction(&self) -> String {
        let line = |entry: &Entry| format!("- {}: {}", entry.signature, entry.signature.summary);
        let tools: Vec<_> = self.granted.iter().map(line).collect();
        self.relevant(include_str!("../../prompts/instruction.md"))
            .replace("{tools}", &tools.join("\n"))
    }

    /// The lines of a text that name no tool which is withheld.
    pub fn relevant(&self, text: &str) -> String {
        let fits =
            |line: &&str| !self.withheld.iter().any(|entry| line.contains(entry.signature.name));
        text.split_inclusive('\n').filter(fits).collect()
    }

    pub fn no_such(&self, name: &str) -> String {
        let nearest = text::nearest(alias::tool(name), self.granted.iter().map(Entry::short_name));
        let hint =
            nearest.map(|nearest| format!(" Did you mean tmux_{nearest}?")).unwrap_or_default();
        format!("There is no tool `{}`.{hint}", text::one_line(name, 40))
    }
}

impl Entry {
    pub fn short_name(&self) -> &'static str {
        self.signature.name.trim_start_matches("tmux_")
    }
}

fn seconds(seconds: f64) -> Result<Duration> {
    match Duration::try_from_secs_f64(seconds) {
        Ok(duration) if duration <= limits::WAIT => Ok(duration),
        _ => fail!(
            "Nothing was done: a wait is in seconds, and lasts at most {}.",
            limits::WAIT.as_secs()
        ),
    }
}

/// A default for `#[serde(default)]`.
fn number<const N: u16>() -> f64 {
    N.into()
}
