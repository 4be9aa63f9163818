//! `kimi-tmux tool`: one tool from a shell.

use clap::Parser;

use super::help;
use super::one_call::OneCall;
use super::words::{SplitWords, ToolArgs};
use crate::call::Written;
use crate::config::{Settings, Sources};
use crate::event::{Event, Reason, Stop};
use crate::report::{self, Exit, SUCCESS, Stdout, json_line, print};
use crate::signals::Signals;
use crate::tools::{Answer, Form};
use crate::{limits, piped};

/// There is one call, so its events need no more than one id.
const CALL_ID: u32 = 1;

struct Response {
    text: String,
    status: u8,
}

pub async fn main(args: ToolArgs, signals: &mut Signals) -> Exit {
    // A mistake can come before the words are understood, so at first this is a guess.
    let mut flags = args.words.iter().take_while(|word| *word != "--");
    let mut stdout = if args.json || flags.any(|word| word == "--json") {
        Stdout::Events
    } else {
        Stdout::Answer
    };
    let response = signals.or(respond(args, &mut stdout)).await.flatten();
    match (stdout, &response) {
        (Stdout::Answer, Ok(response)) => print(&response.text)?,
        (Stdout::Answer, Err(_)) => {}
        (Stdout::Events, Ok(response)) => {
            let stop = Stop { answer: Some(response.text.clone()), ..Stop::new(Reason::Answered) };
            print(&json_line(&Event::Stop(stop)))?;
        }
        (Stdout::Events, Err(stop)) => print(&json_line(&Event::Stop(stop.clone())))?,
    }
    Ok(response?.status)
}

async fn respond(args: ToolArgs, stdout: &mut Stdout) -> Result<Response, Stop> {
    let sources = Sources::read(args.choices)?;
    let toolbox = sources.toolbox()?;
    let Some((name, words)) = args.words.split_first() else {
        let text =
            if args.instruction { help::instruction(&toolbox) } else { help::list(&toolbox) };
        return Ok(Response { text, status: SUCCESS });
    };
    let entry = toolbox.find(name).ok_or_else(|| Stop::usage(toolbox.no_such(name)))?;
    let SplitWords { mut written, options, from_stdin } =
        SplitWords::split(name, words, &entry.signature)?;
    let program_name = String::new();
    let later = match ToolArgs::try_parse_from([program_name].into_iter().chain(options)) {
        Ok(later) => later,
        Err(error) if error.use_stderr() => {
            return Err(Stop::usage(error.to_string().trim_start_matches("error: ").trim_end()));
        }
        // clap reports `--help` as an error for stdout.
        Err(_) => return Ok(Response { text: help::of(entry), status: SUCCESS }),
    };
    *stdout = if args.json || later.json { Stdout::Events } else { Stdout::Answer };
    let settings = sources.with_later_flags(later.choices).settings()?;
    if let Some(name) = from_stdin {
        // One byte more, for the new line that ends most input.
        let text = piped::read(limits::WRITE_BYTES + 1, &report::notice).await?;
        written.named.push((name, text.strip_suffix('\n').unwrap_or(&text).into()));
    }
    call(&settings, written, *stdout).await
}

async fn call(settings: &Settings, written: Written, stdout: Stdout) -> Result<Response, Stop> {
    let emit =
        |event: Event| if stdout == Stdout::Events { print(&json_line(&event)) } else { Ok(()) };
    let OneCall { ready, executor } = OneCall::prepare(settings, written).await?;
    let name = ready.call.name.clone();
    emit(Event::Call { id: CALL_ID, name: name.clone(), args: ready.call.args.clone() })?;
    let Answer { ok, text, exit, full_screen, .. } = ready.answer(&executor, Form::WithNotes).await;
    emit(Event::Result { id: CALL_ID, name, ok, text: text.clone(), full_screen })?;
    if ok {
        Ok(Response { text, status: exit.unwrap_or(SUCCESS) })
    } else {
        Err(Stop::failed(text))
    }
}
