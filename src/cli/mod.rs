//! The command line: the only layer that reads the environment.

mod args;
mod demo;
mod doctor;
#[cfg(feature = "mcp")]
mod mcp;
mod piped;
mod runs;
mod session;
mod settings;
mod signals;
mod task;
mod tool;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::event::{Event, Reason, Stop};
use crate::report::{self, Progress};
use crate::terminal::Terminal;
use args::{Cli, Command, Completions, TaskArgs};
use signals::Signals;

/// An exit status, or a stop that has not been reported yet.
type Exit = Result<u8, Stop>;

/// The whole of the `kimi-tmux` binary.
pub fn main() -> ExitCode {
    let exit = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Stop::failed)
        .and_then(|runtime| {
            let exit = runtime.block_on(dispatch(std::env::args_os().collect()));
            // A thread may still be blocked on stdin.
            runtime.shutdown_background();
            exit
        });
    ExitCode::from(exit.unwrap_or_else(|stop| {
        notify(&Event::Stop(stop.clone()));
        stop.exit_code()
    }))
}

/// Runs a task as the binary would, and hands each event to `on_event` in place of printing it.
///
/// `options` are the binary's, such as `["--agent", "claude", "--read-only"]`; the environment and
/// the config file apply too. Stdin, the terminal and signals are left alone, so `--confirm`
/// allows nothing. Dropping the future stops the task. It needs a tokio runtime with all drivers on.
pub async fn run(
    task: &str,
    options: &[&str],
    on_event: impl Fn(&Event) + Send + Sync + 'static,
) -> Stop {
    let sink = Arc::new(on_event);
    let stop =
        match TaskArgs::try_parse_from(["kimi-tmux"].iter().chain(options).chain(&["--", task])) {
            Ok(args) => task::embedded(args, sink.clone()).await,
            Err(error) => Err(Stop::usage(error)),
        };
    stop.unwrap_or_else(|stop| {
        sink(&Event::Stop(stop.clone()));
        stop
    })
}

async fn dispatch(words: Vec<OsString>) -> Exit {
    let mut signals = Signals::new().map_err(Stop::failed)?;
    if words.first().is_some_and(|program| Path::new(program).ends_with("tmux-bridge")) {
        return signals.or(tool::bridge(&words[1..])).await?;
    }
    // Only a first word can be a subcommand: `kimi-tmux -q demo the login` is a task.
    let first = words.get(1).and_then(|word| word.to_str());
    if !first.is_some_and(<Command as clap::Subcommand>::has_subcommand) {
        return match TaskArgs::try_parse_from(&words) {
            Ok(args) => Ok(task::main(args, settings::Settings::load, &mut signals).await),
            Err(error) if error.kind() == clap::error::ErrorKind::DisplayHelp => {
                Ok(command().print_help().map_or(1, |()| 0))
            }
            Err(error) => Ok(explain(&error)),
        };
    }
    let command = match command()
        .try_get_matches_from(words)
        .and_then(|matches| Cli::from_arg_matches(&matches))
    {
        Ok(Cli { command, .. }) => {
            command.ok_or_else(|| Stop::usage("no command was given. See --help"))?
        }
        Err(error) => return Ok(explain(&error)),
    };
    match command {
        Command::Demo(args) => demo::main(args, &mut signals).await,
        Command::Doctor(choices) => signals.or(doctor::doctor(choices)).await?,
        Command::Agents => signals.or(doctor::agents()).await?,
        Command::Runs { id } => runs::main(id),
        Command::Tool(args) => tool::main(args, &mut signals).await,
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => signals.or(mcp::main(args)).await?,
        Command::Completions { shell } => completions(shell),
    }
}

/// The whole command line, where `tool` and `mcp` don't show the options for an agent.
fn command() -> clap::Command {
    let hide = |arg: clap::Arg| {
        if arg.get_help_heading() == Some(args::AGENT) { arg.hide(true) } else { arg }
    };
    Cli::command().mut_subcommands(|sub| {
        if ["tool", "mcp"].contains(&sub.get_name()) { sub.mut_args(hide) } else { sub }
    })
}

/// Prints clap's help, version or complaint.
fn explain(error: &clap::Error) -> u8 {
    let _ = error.print();
    if error.use_stderr() { Stop::new(Reason::Usage).exit_code() } else { 0 }
}

fn completions(kind: Completions) -> Exit {
    use clap_complete::Shell;
    let mut text = Vec::new();
    let mut generate =
        |shell| clap_complete::generate(shell, &mut command(), "kimi-tmux", &mut text);
    match kind {
        Completions::Bash => generate(Shell::Bash),
        Completions::Zsh => generate(Shell::Zsh),
        Completions::Fish => generate(Shell::Fish),
        Completions::Man => {
            let about = command().get_about().cloned().unwrap_or_default();
            let page = command().long_about(about).about(env!("CARGO_PKG_DESCRIPTION"));
            clap_mangen::Man::new(page).render(&mut text).map_err(Stop::failed)?;
        }
    }
    print(&String::from_utf8_lossy(&text))
}

/// Prints the text, as whole lines.
fn print(text: &str) -> Exit {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    report::print(&format!("{text}{end}"))
        .map(|()| 0)
        .map_err(|error| signals::stdout_failed(&error))
}

/// Shows an event on stderr, outside a task.
fn notify(event: &Event) {
    Progress::default().line(event).inspect(|line| Terminal::default().line(line));
}
