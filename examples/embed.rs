// Asks about the panes, and logs each call. Arguments are passed on, such as `--agent claude`.

use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use kimi_tmux::Event;

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let options: Vec<_> = arguments.iter().map(String::as_str).chain(["--read-only"]).collect();
    let log = |event: &Event| {
        if let Event::Call { name, .. } = event {
            let _ = writeln!(stderr(), "calling {name}");
        }
    };
    let stop = kimi_tmux::run("What is each pane doing?", &options, log).await;
    writeln!(stdout(), "{}", stop.answer.as_ref().or(stop.error.as_ref()).map_or("", |text| text))?;
    Ok(stop.exit_code().into())
}
