//! Running a task, and its follow-ups.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};

use rustix::fs::FileType;

use super::args::{Choices, TaskArgs};
use super::session::{Earlier, Person, Session};
use super::settings::Settings;
use super::signals::{SIGINT, Signals, stdout_failed};
use super::{Exit, piped};
use crate::driver::Driver;
use crate::event::{Event, Reason, Sink, Stop};
use crate::executor::{Listening, lock};
use crate::limits::{MIB, TASK_BYTES};
use crate::report::{self, Progress, Verbosity};
use crate::terminal::{Editor, FollowUp, Terminal};

/// Turns in a row that other agents may start, so that two can't keep each other going.
const PEER_TURNS: u32 = 8;

pub async fn main(
    args: TaskArgs,
    load: fn(Choices) -> Result<Settings, Stop>,
    signals: &mut Signals,
) -> u8 {
    let terminal = Arc::new(Terminal::default());
    let sink = printer(&args, terminal.clone(), signals);
    let exit =
        async { start(&args, load(args.choices.clone())?, &terminal, &sink, signals).await }.await;
    terminal.close();
    let exit = exit.unwrap_or_else(|stop| {
        sink(&Event::Stop(stop.clone()));
        stop.exit_code()
    });
    // The answer itself may have found stdout closed.
    signals.or(async { exit }).await.unwrap_or_else(|stop| stop.exit_code())
}

pub async fn embedded(args: TaskArgs, sink: Sink) -> Result<Stop, Stop> {
    let mut settings = Settings::load(args.choices.clone())?;
    let earlier = Earlier::open(&args, &mut settings)?;
    let text = task_text(&args, "")?.ok_or_else(no_task)?;
    let person = Person { terminal: None, listening: Listening::Nobody, sink };
    let mut driver = Session::start(&settings, settings.toolbox()?, earlier, person).await?.driver;
    driver.log.emit(Event::Task { text });
    let stop = driver.run().await;
    driver.log.emit(Event::Stop(stop.clone()));
    Ok(stop)
}

async fn start(
    args: &TaskArgs,
    mut settings: Settings,
    terminal: &Arc<Terminal>,
    sink: &Sink,
    signals: &mut Signals,
) -> Exit {
    let earlier = Earlier::open(args, &mut settings)?;
    let toolbox = settings.toolbox()?;
    let notice = |text| sink(&Event::Notice { text });
    let piped = piped::is_piped() && !args.ignore_stdin;
    let input =
        if piped { signals.or(piped::read(TASK_BYTES, &notice)).await?? } else { String::new() };
    let task = task_text(args, &input)?;
    let interactive = args.interactive || (task.is_none() && io::stdin().is_terminal());
    if task.is_none() && !interactive {
        return Err(no_task());
    }
    let in_tmux = settings.env.contains_key("TMUX") && io::stderr().is_terminal();
    // A pager after us reads the same terminal.
    let feeds_a_pipe = rustix::fs::fstat(io::stdout())
        .is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo);
    let listening = match (interactive || (in_tmux && !feeds_a_pipe)) && terminal.listen() {
        false if interactive => {
            return Err(Stop::usage("-i needs a terminal. Give the task as an argument"));
        }
        false => Listening::Nobody,
        true if interactive => Listening::BetweenTasksToo,
        true => Listening::UntilTaskEnds,
    };
    let person = Person { terminal: Some(terminal.clone()), listening, sink: sink.clone() };
    let Session { mut driver, id } =
        signals.or(Session::start(&settings, toolbox, earlier, person)).await??;
    if in_tmux && let Ok(panes) = signals.or(driver.executor.panes()).await? {
        let hint = panes
            .in_focus()
            .map(|pane| include_str!("../../prompts/popup.md").replace("{pane}", &pane.id));
        hint.inspect(|hint| driver.log.note(hint));
    }
    let text = match task {
        Some(text) if !interactive => text,
        task => {
            let editor = Editor::new(settings.saves().then(|| settings.state().join("history")))
                .map_err(Stop::failed)?;
            return converse(&mut driver, task, editor, terminal, signals).await;
        }
    };
    driver.log.emit(Event::Task { text });
    let stop = signals.or(driver.run()).await.unwrap_or_else(|stop| stop);
    leave(&mut driver, terminal);
    driver.log.emit(Event::Stop(stop.clone()));
    if let Some(id) = id.filter(|_| stop.reason == Reason::OutOfRounds) {
        terminal.line(&format!("To go on: kimi-tmux --resume {id}"));
    }
    Ok(stop.exit_code())
}

/// Takes tasks from the user and messages from other agents, until Ctrl-D.
async fn converse(
    driver: &mut Driver,
    mut first: Option<String>,
    mut editor: Editor,
    terminal: &Terminal,
    signals: &mut Signals,
) -> Exit {
    let mut peer_turns = 0;
    let exit = loop {
        let next = match first.take() {
            Some(text) => FollowUp::Task(text),
            None => signals.or(editor.read(terminal)).await?,
        };
        match next {
            FollowUp::Leave => break 0,
            FollowUp::Task(text) => {
                peer_turns = 0;
                driver.log.emit(Event::Task { text });
            }
            FollowUp::Message if peer_turns == PEER_TURNS => {
                driver.take_messages();
                let paused = format!(
                    "other agents have started {PEER_TURNS} turns in a row, so this waits for a line from you"
                );
                driver.executor.user().notice(paused);
                continue;
            }
            FollowUp::Message => {
                peer_turns += 1;
                driver.take_messages();
                driver.log.note(include_str!("../../prompts/peer-task.md"));
            }
        }
        let stop = signals.or(driver.run()).await.unwrap_or_else(|stop| stop);
        driver.log.emit(Event::Stop(stop.clone()));
        if stop.signal.is_some_and(|signal| signal != SIGINT) {
            break stop.exit_code();
        }
    };
    leave(driver, terminal);
    Ok(exit)
}

/// Stops listening, keeps what has arrived, and warns of what still may.
fn leave(driver: &mut Driver, terminal: &Terminal) {
    terminal.close();
    driver.take_messages();
    for pane in driver.executor.replies_due() {
        driver.executor.user().notice(format!("{pane} may still type its reply into this pane, where your shell would run it. Stop it there, or listen with kimi-tmux -ci"));
    }
}

fn task_text(args: &TaskArgs, input: &str) -> Result<Option<String>, Stop> {
    let words = args.words.join(" ");
    if words.len() + input.len() > TASK_BYTES {
        return Err(Stop::usage(format!(
            "the task is over the limit of {} MiB. Shorten it",
            TASK_BYTES / MIB
        )));
    }
    let resumes = (args.continue_last || args.resume.is_some()) && !args.interactive;
    let text = Some(piped::join(words.trim(), input)).filter(|text| !text.is_empty());
    Ok(text.or(resumes.then(|| "Go on with the task.".into())))
}

fn no_task() -> Stop {
    Stop::usage("there is no task. Try: kimi-tmux \"list my panes\", or see --help")
}

/// Progress on stderr, and the answer or the events on stdout.
fn printer(args: &TaskArgs, terminal: Arc<Terminal>, signals: &Signals) -> Sink {
    let verbosity = match (args.quiet, args.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Full,
        _ => Verbosity::Normal,
    };
    let (progress, json, abort) =
        (Mutex::new(Progress::new(verbosity)), args.json, signals.abort.clone());
    Arc::new(move |event| {
        let mut progress = lock(&progress);
        let line = progress.line(event);
        if !matches!(event, Event::Notice { .. }) {
            terminal.spin(
                progress.waiting_for(event).filter(|_| !(json && io::stdout().is_terminal())),
            );
        }
        line.inspect(|line| terminal.line(line));
        let printed = match event {
            _ if json => report::print(&report::json_line(event)),
            Event::Stop(Stop { answer: Some(answer), .. }) => report::print(&format!("{answer}\n")),
            _ => Ok(()),
        };
        if let Err(error) = printed {
            let stop = stdout_failed(&error);
            // The last event has no later one to carry the news.
            if matches!(event, Event::Stop(last) if last.error != stop.error) {
                progress.line(&Event::Stop(stop.clone())).inspect(|line| terminal.line(line));
            }
            let _ = abort.send(stop);
        }
    })
}
