//! One tool from a shell: `kimi-tmux tool`, and the same under the name `tmux-bridge`.

mod words;

use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::IsTerminal;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;

use super::args::{Choices, ToolArgs};
use super::session::Person;
use super::settings::{Settings, stacked};
use super::signals::Signals;
use super::{Exit, notify, piped, print};
use crate::call::Written;
use crate::event::{Event, Reason, Stop};
use crate::executor::{Executor, Listening};
use crate::limits;
use crate::report::json_line;
use crate::tools::{Answer, Toolbox};
use words::Words;

const BRIDGE_USAGE: &str = indoc::indoc! {"
    usage: tmux-bridge list | read TARGET [LINES] | type TARGET TEXT | message TARGET TEXT
                     | keys TARGET KEY... | name TARGET LABEL | resolve LABEL | id | doctor | version
    Read a pane before each write to it. `kimi-tmux tool` has more."
};

pub async fn main(args: ToolArgs, signals: &mut Signals) -> Exit {
    // A guess, for a mistake that comes before the words are understood.
    let mut json =
        args.json || args.words.iter().take_while(|it| *it != "--").any(|it| it == "--json");
    let response = signals.or(respond(args, &mut json)).await.flatten();
    if json {
        let answered = |(text, _): &(String, u8)| Stop {
            answer: Some(text.clone()),
            ..Stop::new(Reason::Answered)
        };
        print(&json_line(&Event::Stop(response.as_ref().map_or_else(Stop::clone, answered))))?;
    }
    let (text, exit) = response?;
    print(if json { "" } else { &text }).map(|_| exit)
}

/// Returns what to print, and the exit status.
async fn respond(args: ToolArgs, json: &mut bool) -> Result<(String, u8), Stop> {
    let toolbox = Settings::load(args.choices.clone())?.toolbox()?;
    let Some((name, words)) = args.words.split_first() else {
        return Ok((if args.instruction { instruction(&toolbox) } else { list(&toolbox) }, 0));
    };
    let entry = toolbox.find(name).ok_or_else(|| Stop::usage(toolbox.no_such(name)))?;
    let Words { mut written, options, from_stdin } = Words::split(name, words, &entry.signature)?;
    let later = match ToolArgs::try_parse_from([String::new()].into_iter().chain(options)) {
        Ok(later) => later,
        Err(error) if error.use_stderr() => {
            return Err(Stop::usage(error.to_string().trim_start_matches("error: ").trim_end()));
        }
        Err(_) => return Ok((words::help(entry), 0)),
    };
    *json = args.json || later.json;
    let settings = Settings::load(stacked(&[later.choices, args.choices]))?;
    if let Some(name) = from_stdin {
        let text =
            piped::read(limits::WRITE_BYTES + 1, &|text| notify(&Event::Notice { text })).await?;
        written.named.push((name, text.strip_suffix('\n').unwrap_or(&text).into()));
    }
    call(&settings, written, *json).await.map(|(answer, exit)| (answer.text, exit))
}

fn list(toolbox: &Toolbox) -> String {
    let line = |entry| format!("- {}: {}\n", words::usage(entry), entry.signature.summary);
    toolbox.granted.iter().copied().map(line).collect()
}

/// Less the lines that teach a tool which is withheld.
fn instruction(toolbox: &Toolbox) -> String {
    let allowed = |line: &&str| {
        !toolbox
            .withheld
            .iter()
            .any(|entry| line.contains(&format!("tool {} ", entry.short_name())))
    };
    let lines = include_str!("../../../prompts/shell.md").split_inclusive('\n');
    lines.filter(allowed).collect::<String>().replace("{tools}\n", &list(toolbox))
}

pub async fn bridge(words: &[OsString]) -> Exit {
    let words: Option<Vec<_>> = words.iter().map(|word| word.to_str()).collect();
    let words = words.ok_or_else(|| Stop::failed("an argument is not UTF-8 text"))?;
    let (name, writes) = match words.first().copied().unwrap_or("help") {
        "help" | "-h" | "--help" => return print(BRIDGE_USAGE),
        "version" | "--version" => {
            return print(concat!("tmux-bridge ", env!("CARGO_PKG_VERSION"), " (kimi-tmux)"));
        }
        "msg" => ("message", true),
        name @ ("type" | "message" | "keys" | "name") => (name, true),
        name @ ("list" | "read" | "resolve" | "id" | "doctor") => (name, false),
        other => {
            return Err(Stop::failed(format!("there is no command {other:?}\n{BRIDGE_USAGE}")));
        }
    };
    let positional = match &words[1..] {
        // Unquoted words are one text.
        [target, text @ ..] if ["type", "message"].contains(&name) && text.len() > 1 => {
            vec![(*target).into(), text.join(" ").into()]
        }
        rest => rest.iter().map(|&word| word.into()).collect(),
    };
    let written = Written { name: name.into(), positional, named: Vec::new() };
    let called = async { call(&Settings::load(Choices::default())?, written, false).await };
    let (answer, _) = called.await.map_err(|stop| Stop { reason: Reason::Failed, ..stop })?;
    print(if writes { "" } else { &answer.bare })
}

/// Returns the result of a call that worked, and the exit status.
async fn call(settings: &Settings, written: Written, json: bool) -> Result<(Answer, u8), Stop> {
    let toolbox = settings.toolbox()?;
    let ready = toolbox.prepare(written).map_err(Stop::failed)?;
    let mut executor = door(settings, &toolbox).await?;
    let folder = marks_folder(settings).map_err(|error| {
        Stop::failed(format!("read marks can't be kept: {error}. Check XDG_RUNTIME_DIR and TMPDIR"))
    })?;
    executor.remember_in(&folder).await.map_err(Stop::failed)?;
    executor.next_turn();
    let name = ready.call.name.clone();
    if json {
        print(&json_line(&Event::Call {
            id: 1,
            name: name.clone(),
            args: ready.call.args.clone(),
        }))?;
    }
    let result = ready.run(&executor).await;
    let answer = Answer::of(&executor, &result);
    if json {
        print(&json_line(&Event::Result {
            id: 1,
            name,
            ok: answer.ok,
            text: answer.text.clone(),
        }))?;
    }
    match result {
        Ok(outcome) => Ok((answer, outcome.exit.unwrap_or(0))),
        Err(_) => Err(Stop::failed(answer.text)),
    }
}

/// An executor for another agent's calls.
pub async fn door(settings: &Settings, toolbox: &Toolbox) -> Result<Executor, Stop> {
    // Under an agent, the terminal is that agent's, and no place for our questions.
    let terminal =
        (std::io::stderr().is_terminal() && std::io::stdout().is_terminal()).then(Arc::default);
    settings
        .executor(
            toolbox,
            Arc::new(Person { terminal, listening: Listening::Caller, sink: Arc::new(notify) }),
        )
        .await
}

fn marks_folder(settings: &Settings) -> std::io::Result<PathBuf> {
    let user = rustix::process::getuid().as_raw();
    let private = |base: PathBuf| {
        let folder = base.join(format!("kimi-tmux-{user}"));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        // In a shared /tmp, someone else may have made it first.
        let found = fs::symlink_metadata(&folder)?;
        if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(std::io::Error::other(format!(
                "{} is not a private folder of yours",
                folder.display()
            )));
        }
        Ok(folder)
    };
    let runtime = settings.env.get("XDG_RUNTIME_DIR").and_then(|base| private(base.into()).ok());
    runtime.map_or_else(|| private(std::env::temp_dir()), Ok)
}
