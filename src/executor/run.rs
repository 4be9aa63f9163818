//! Running a command in a pane's own shell.
//!
//! The shell sources a private file, so no quoting, length or syntax error can garble the line.
//! The file paints the command over the line that was typed, and prints the exit status after it.

use std::fs;
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::guard::Intent;
use super::look::{ANCHOR_ROWS, Program};
use super::memory::Pending;
use super::shell::Shell;
use super::wait::{closed, timed_out};
use super::watch::{Tick, Watch};
use super::{Error, Executor, Look, Outcome, Result, fail, line};
use crate::screen::{Activity, Input};
use crate::{limits, system, text};

/// How long a prompt with no exit status, or something that may be a question, must stand.
const STANDS: Duration = Duration::from_millis(700);
const SCRIPT: &str = "run";
const SHOWN_LINES: usize = 20;
/// As `timeout` and an interrupted shell exit.
const STILL_RUNNING: u8 = 124;
const INTERRUPTED: u8 = 130;

impl Executor {
    pub async fn run(&self, target: &str, command: &str, timeout: Duration) -> Result<Outcome> {
        let look = self.look(target, ANCHOR_ROWS).await?;
        let earlier = self.setup.memory.of(&look.pane, |known| known.pending.clone());
        let needs = |look: &Look| match &earlier {
            Some(Pending::Run { id, prompt })
                if look.at_prompt()
                    && !is_back(look, prompt)
                    && !look.text.contains(&end_marker(id)) =>
            {
                fail!(
                    "Nothing was run: the last command in {} still waits for input. Answer it with tmux_send.",
                    look.pane
                )
            }
            _ => shell_for(look, command).map(drop),
        };
        let intent = Intent {
            action: format!("run {command:?}"),
            cancels: false,
            proves_line_empty: true,
            needs: &needs,
        };
        let mut pane = self.writable(look, &intent).await?;
        let shell = shell_for(&pane.look, command)?;
        let no_file = |error| {
            Error::Failed(format!(
                "Nothing was run: no temporary file could be written ({error}). Check TMPDIR."
            ))
        };
        let folder = tempfile::Builder::new()
            .prefix("kimi-tmux-")
            .permissions(private())
            .tempdir()
            .map_err(no_file)?;
        let [script, body] = [SCRIPT, "command"].map(|name| folder.path().join(name));
        let [script_word, body_word] =
            [&script, &body].map(|path| shell.quote(&path.to_string_lossy()));

        line::prove_empty(&mut pane, shell).await?;
        let before = pane.look.clone();
        let (id, shown) = (text::nonce()[..6].to_owned(), shown(command));
        let origin = pane.mark(&format!("{shown}  {}", start_marker(&id)));
        // The space keeps it out of the shell's history.
        let typed = format!(" {} {script_word}", shell.source());
        let source = shell.source_unpaged(&body_word);
        let contained = shell.may_exit(command);
        let source = if contained { format!("( {source} )") } else { source };
        let (start, end) =
            (print_start(&before, &typed, &shell.quote(&shown), &id), print_end(shell, &id));
        fs::write(&body, format!("{command}\n")).map_err(no_file)?;
        fs::write(&script, format!("{start}\n{source}\n{end}\n")).map_err(no_file)?;
        // With its Enter in the same write, no key of the user's can come between.
        pane.paste(&format!("{typed}\r"), false).await?;
        drop(pane);

        let pending = Pending::Run { id, prompt: before.around_cursor().0 };
        self.setup.memory.of(&before.pane, |known| known.pending = Some(pending.clone()));
        // The files must last until the shell has opened them.
        let mut outcome = self
            .finish(Watch::new(self, before, origin, timeout.max(STANDS)), &pending, timeout)
            .await?;
        let subshell = "[it could have ended the shell, so it ran in a subshell: cd and variables did not last]";
        outcome.notes.splice(..0, contained.then(|| subshell.into()));
        Ok(outcome)
    }

    async fn finish(
        &self,
        mut watch: Watch<'_>,
        pending: &Pending,
        timeout: Duration,
    ) -> Result<Outcome> {
        loop {
            let tick = watch.tick().await?;
            if let Some(outcome) = self.run_ended(&watch, pending) {
                return Ok(self.show(&watch.look, outcome));
            }
            let look = &watch.look;
            let why = match tick {
                Tick::Closed => return Ok(Outcome { exit: Some(1), ..closed(&watch) }),
                Tick::TimedOut => timed_out(timeout) + " [tmux_wait gets its exit status]",
                Tick::Same if look.question().is_some() => {
                    "[still running: it asks something]".into()
                }
                _ if watch.quiet() >= STANDS && waits_for_input(look, watch.quiet()) => {
                    "[still running: it seems to wait for input]".into()
                }
                _ => continue,
            };
            let Pending::Run { id, .. } = pending else { continue };
            let outcome = Outcome { exit: Some(STILL_RUNNING), ..self.printed(&watch, id) };
            return Ok(self.show(look, outcome.note(why)));
        }
    }

    /// The result of a command that has ended, once the shell is ready for the next.
    pub(super) fn run_ended(&self, watch: &Watch, pending: &Pending) -> Option<Outcome> {
        let (Pending::Run { id, prompt }, look) = (pending, &watch.look) else { return None };
        let stood = watch.quiet() >= STANDS;
        let after_marker = look.text.rsplit_once(&end_marker(id)).map(|(_, rest)| rest);
        let exit = after_marker.and_then(|rest| rest.lines().next()?.parse::<u8>().ok());
        let ended = match exit {
            Some(_) => look.shows_prompt() || stood,
            None => stood && is_back(look, prompt) && watch.has_moved(),
        };
        if !ended {
            return None;
        }
        self.setup.memory.of(&look.pane, |known| known.pending = None);
        let refused = |(_, line): &(usize, String)| {
            line.contains("kimi-tmux-") && line.contains("ermission denied")
        };
        let note = match exit {
            Some(exit) => format!("exit status {exit}"),
            None if watch.fresh().iter().any(refused) => {
                "[not run: the shell is another user's. Use tmux_send]".into()
            }
            None => "[back at the prompt with no exit status: it was interrupted]".into(),
        };
        Some(Outcome { exit: exit.or(Some(INTERRUPTED)), ..self.printed(watch, id) }.note(note))
    }

    /// What lies between the markers. `clear` or a long output can take the first one away.
    fn printed(&self, watch: &Watch, id: &str) -> Outcome {
        let between = |text: &str| {
            text.split(&end_marker(id))
                .next()
                .unwrap_or_default()
                .trim_end()
                .trim_start_matches('\n')
                .to_owned()
        };
        match self.mask(&watch.look.text).split_once(&start_marker(id)) {
            Some((_, rest)) => between(rest).into(),
            None => {
                let outcome = watch.output();
                Outcome { body: between(&outcome.body), ..outcome }
            }
        }
    }
}

/// The shell's command that paints the user's over the line that was typed.
fn print_start(before: &Look, typed: &str, quoted: &str, id: &str) -> String {
    let column = before.pane.cursor.0;
    // Where the line wraps, each shell lays it out in its own way, so it is left to stand.
    let fits = column + typed.width() < before.pane.width;
    let erase = if fits { format!(r"\033[A\033[{}G\033[J", column + 1) } else { String::new() };
    format!(r"printf '{erase}%s  \033[2m%s\033[0m\n' {quoted} '{}'", start_marker(id))
}

fn print_end(shell: Shell, id: &str) -> String {
    format!(r"printf '\n\033[2m%s%s\033[0m\n' '{}' {}", end_marker(id), shell.status())
}

fn start_marker(id: &str) -> String {
    format!("# run {id}")
}

fn end_marker(id: &str) -> String {
    format!("# {id}: exit ")
}

/// Whether the line is one that says how a command ended.
pub fn is_marker(line: &str) -> bool {
    line.get(2..8).is_some_and(|id| line.starts_with(&end_marker(id)))
}

fn private() -> fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

fn shell_for(look: &Look, command: &str) -> Result<Shell> {
    let pane = &look.pane;
    if command.trim().is_empty() || command.len() > limits::WRITE_BYTES || command.contains('\0') {
        fail!("Nothing was run: a command has from 1 byte to 1 MiB, and no NUL.");
    }
    if super::message::has_header(command) {
        fail!("Nothing was run: this is a message, not a command.");
    }
    match look.program {
        Program::Shell { shell: Shell::Other, .. } => {
            fail!(
                "Nothing was run: {pane} runs {}, not bash, zsh, dash or fish. Use tmux_send.",
                pane.command
            )
        }
        Program::Shell { shell, at_prompt: true } => {
            line::check_no_draft(look).and(line::check_no_continuation(look, shell)).map(|()| shell)
        }
        _ => fail!(
            "Nothing was run: {pane} is not at a shell prompt. {} Use tmux_send to talk to that program, or tmux_wait until it ends.",
            look.state()
        ),
    }
}

/// Signs of a pager, an editor, a REPL or a question in the program's own words.
fn waits_for_input(look: &Look, quiet: Duration) -> bool {
    let (left, _) = look.around_cursor();
    // "Running tests: " looks like "Your name: ", but then nothing reads the terminal.
    let is_read = || system::is_being_read(&look.pane.tty) == Some(true) || quiet >= 6 * STANDS;
    look.pane.alternate
        || look.front.runs(&["less", "more", "most"])
        || look.activity == Activity::Idle
        || (left.trim_end().ends_with([':', '?', '>']) && is_read())
        || (!left.is_empty() && matches!(look.program, Program::Shell { .. }) && is_read())
}

/// Whether the shell is back at its prompt, and not in a `read` of the command's.
fn is_back(look: &Look, prompt: &str) -> bool {
    let (left, _) = look.around_cursor();
    // A slow shell may not have taken its Enter yet. Only the look of dash's prompt tells it from a `read`.
    look.at_prompt()
        && !left.ends_with(SCRIPT)
        && (look.input == Input::Raw
            || left == prompt
            || look.text.ends_with(&format!("^C\n{}", left.trim_end())))
}

/// The command as the user sees it in the pane.
fn shown(command: &str) -> String {
    let command = text::plain(command.trim()).replace('\t', "    ");
    let mut lines: Vec<_> =
        command.lines().map(|line| line[..line.floor_char_boundary(1000)].to_owned()).collect();
    lines.truncate(SHOWN_LINES);
    let shown = lines.join("\n");
    if shown.len() < command.len() { shown + " …" } else { shown }
}
