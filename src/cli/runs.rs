//! `runs`: earlier runs, or one in full.

use super::args::Choices;
use super::settings::Settings;
use super::{Exit, print};
use crate::event::{Event, Reason, Stop};
use crate::report::saved::Run;
use crate::report::{Progress, Verbosity};
use crate::text;

pub fn main(id: Option<String>) -> Exit {
    let store = Settings::without_file(Choices::default())?.runs();
    if let Some(id) = id {
        return print(&in_full(&store.read(&id).map_err(Stop::usage)?));
    }
    let ids = store.ids();
    if ids.is_empty() {
        return print("No run has been saved yet.");
    }
    let row = |id: &String| match store.read(id) {
        Ok(run) => summary(&run),
        Err(error) => [id, "-", "unreadable", "-", &error.to_string()].map(str::to_owned),
    };
    let head = ["ID", "TIME", "END", "FOLDER", "TASK"].map(str::to_owned);
    let rows: Vec<_> = [head].into_iter().chain(ids.iter().rev().map(row)).collect();
    print(&text::plain(&text::table(rows.iter().map(|row| &row[..]))))
}

fn summary(run: &Run) -> [String; 5] {
    let task = run.events.iter().find_map(|event| match event {
        Event::Task { text } | Event::Message { text } => Some(text::one_line(text, 60)),
        _ => None,
    });
    let end = match run.events.last() {
        Some(Event::Stop(stop)) => match stop.reason {
            Reason::Answered => "answered",
            Reason::OutOfRounds => "out of rounds",
            Reason::Interrupted if stop.signal.is_none() => "unfinished",
            Reason::Interrupted => "interrupted",
            Reason::Failed | Reason::Usage => "failed",
        },
        _ => "-",
    };
    [&run.id, &run.start.time, end, &run.start.folder, &task.unwrap_or_default()].map(str::to_owned)
}

fn in_full(run: &Run) -> String {
    let mut progress = Progress::new(Verbosity::Full);
    let mut lines = vec![format!("run {}, {}, in {}", run.id, run.start.time, run.start.folder)];
    for event in &run.events {
        lines.extend(match event {
            Event::Task { text } => Some(format!("\ntask: {text}")),
            Event::Message { text } => Some(format!("message: {text}")),
            Event::Stop(Stop { answer: Some(answer), .. }) => Some(format!("answer: {answer}")),
            other => progress.line(other),
        });
    }
    text::plain(&lines.join("\n"))
}
