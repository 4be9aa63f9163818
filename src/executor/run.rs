//! Running a command in a pane's own shell.
//!
//! The shell sources a private file, so no quoting, length or syntax error can garble the line.
//! The file paints the command over the line that was typed, and prints the exit status after it.

use std::fs;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::guard::{Intent, WritablePane};
use super::look::{ANCHOR_ROWS, Program};
use super::memory::Pending;
use super::shell::Shell;
use super::wait::{closed, timed_out};
use super::watch::{Tick, Watch};
use super::{Error, Executor, Look, Outcome, Result, fail};
use crate::screen::Activity;
use crate::tmux::Key;
use crate::{limits, text};

const ECHO_TIMEOUT: Duration = Duration::from_secs(5);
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
        let needs = |look: &Look| shell_for(look, command).map(drop);
        let intent = Intent { action: format!("run {command:?}"), cancels: false, needs: &needs };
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

        let cancelled = leave_continuation(&mut pane).await?;
        let before = pane.look.clone();
        let (id, shown) = (text::nonce()[..6].to_owned(), shown(command));
        let origin = pane.mark(&format!("{shown}  {}", start_marker(&id)));
        let rows =
            type_on_empty_line(&mut pane, &format!(" {} {script_word}", shell.source())).await?;
        let contained = shell.may_exit(command);
        let source = shell.source_unpaged(&body_word);
        let lines = [
            format!(
                r"printf '\033[{rows}A\033[{}G\033[J%s  \033[2m%s\033[0m\n' {} '{}'",
                before.pane.cursor.0 + 1,
                shell.quote(&shown),
                start_marker(&id)
            ),
            if contained { format!("( {source} )") } else { source },
            // A row of spaces wraps only if the output left its last line open.
            format!(
                r"printf '%{}s\r\033[K\033[2m%s%s\033[0m\n' '' '{}' {}",
                before.pane.width,
                end_marker(&id),
                shell.status()
            ),
        ];
        if let Err(error) = fs::write(&body, format!("{command}\n"))
            .and_then(|()| fs::write(&script, lines.join("\n") + "\n"))
        {
            pane.press(&[Key::control('u')]).await?;
            return Err(no_file(error));
        }
        pane.press(&[Key::enter()]).await?;
        drop(pane);

        let pending = Pending::Run { id };
        self.setup.memory.of(&before.pane, |known| known.pending = Some(pending.clone()));
        // The files must last until the shell has opened them.
        let mut outcome = self
            .finish(Watch::new(self, before, origin, timeout.max(STANDS)), &pending, timeout)
            .await?;
        let notes = [
            (
                contained,
                "[it could have ended the shell, so it ran in a subshell: cd and variables did not last]",
            ),
            (
                cancelled,
                "[the prompt could have been that of an unfinished command, so C-c was pressed first]",
            ),
        ];
        outcome
            .notes
            .splice(..0, notes.into_iter().filter(|note| note.0).map(|note| note.1.into()));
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
                _ if watch.quiet() >= STANDS && waits_for_input(look) => {
                    "[still running: it seems to wait for input]".into()
                }
                _ => continue,
            };
            let Pending::Run { id } = pending else { continue };
            let outcome = Outcome { exit: Some(STILL_RUNNING), ..self.printed(&watch, id) };
            return Ok(self.show(look, outcome.note(why)));
        }
    }

    /// The result of a command that has ended, once the shell is ready for the next.
    pub(super) fn run_ended(&self, watch: &Watch, pending: &Pending) -> Option<Outcome> {
        let (Pending::Run { id }, look) = (pending, &watch.look) else { return None };
        let stood = watch.quiet() >= STANDS;
        let after_marker = look.text.rsplit_once(&end_marker(id)).map(|(_, rest)| rest);
        let exit = after_marker.and_then(|rest| rest.lines().next()?.parse::<u8>().ok());
        // A slow shell may not have taken its Enter yet.
        let prompt_drawn = look.shows_prompt() && !look.around_cursor().0.ends_with(SCRIPT);
        if !(if exit.is_some() { prompt_drawn || stood } else { prompt_drawn && stood }) {
            return None;
        }
        self.setup.memory.of(&look.pane, |known| known.pending = None);
        let note = exit.map_or(
            "[back at the prompt with no exit status: it was interrupted]".into(),
            |exit| format!("exit status {exit}"),
        );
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

fn start_marker(id: &str) -> String {
    format!("# run {id}")
}

fn end_marker(id: &str) -> String {
    format!("# {id}: exit ")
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
    // A prompt on the right stands well clear of the cursor.
    let (left, right) = look.around_cursor();
    let half_typed = !right.chars().take(3).all(char::is_whitespace);
    match look.program {
        Program::Shell { shell: Shell::Other, .. } => {
            fail!(
                "Nothing was run: {pane} runs {}, not bash, zsh, dash or fish. Use tmux_send.",
                pane.command
            )
        }
        Program::Shell { at_prompt: true, .. } if half_typed || continues(&left) => {
            Err(holds_draft(look))
        }
        Program::Shell { shell, at_prompt: true } => Ok(shell),
        _ => fail!(
            "Nothing was run: {pane} is not at a shell prompt. {} Use tmux_send to talk to that program, or tmux_wait until it ends.",
            look.state()
        ),
    }
}

fn holds_draft(look: &Look) -> Error {
    Error::Failed(format!(
        "Nothing was run: {} has a half-typed command at its prompt, which was left as it is. Use another pane, or ask the user.",
        look.pane
    ))
}

/// zsh names what is still open, and fish its `read`.
fn continues(prompt: &str) -> bool {
    let open = "quote dquote bquote heredoc heredocd pipe cmdand cmdor cmdsubst subsh cursh for while if then else case function array math read";
    let last = prompt.trim_end().strip_suffix('>').and_then(|words| words.rsplit(' ').next());
    last.is_some_and(|last| open.split(' ').any(|word| word == last))
}

/// A bare `>` or an indent may be someone's prompt, or ask for the rest of a command. Only C-c tells.
async fn leave_continuation(pane: &mut WritablePane<'_>) -> Result<bool> {
    let row = |look: &Look| (look.pane.history, look.pane.cursor.1, look.text.clone());
    let before = row(&pane.look);
    if !matches!(pane.look.around_cursor().0.trim(), ">" | "") {
        return Ok(false);
    }
    pane.press(&[Key::control('c')]).await?;
    until(pane, STANDS, |look| row(look) != before && look.shows_prompt()).await?;
    Ok(true)
}

/// Types the line in place of any that was there, and returns the rows that it takes.
///
/// With any prompt, this is the one way to tell what is prompt and what was half typed: C-u takes
/// only the latter. If it took something, that is put back.
async fn type_on_empty_line(pane: &mut WritablePane<'_>, line: &str) -> Result<usize> {
    let before = pane.look.clone();
    pane.press(&[Key::control('u')]).await?;
    pane.paste(line, true).await?;
    // A line editor may wrap the line by itself, with an indent.
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let typed = squeezed(line);
    if !until(pane, ECHO_TIMEOUT, |look| squeezed(&look.screen()).contains(&typed)).await? {
        pane.press(&[Key::control('u')]).await?;
        fail!(
            "Nothing was run: the shell in {} did not take the line. Read the pane.",
            before.pane
        );
    }
    let up_to_cursor = |look: &Look| {
        let rows = look.screen().lines().take(look.pane.cursor.1).collect::<String>();
        rows + &look.around_cursor().0
    };
    let (old, new) = (squeezed(&up_to_cursor(&before)), squeezed(&pane.look.screen()));
    let (kept, _) = new.rsplit_once(&typed).unwrap_or_default();
    let draft = taken_away(&old, kept);
    if draft > 0 {
        let trailing = before.around_cursor().0.chars().rev().take_while(|&c| c == ' ').count();
        let line = before.text.trim_end();
        let start = line
            .char_indices()
            .rev()
            .filter(|(_, c)| !c.is_whitespace())
            .nth(draft - 1)
            .map_or(0, |(at, _)| at);
        pane.press(&[Key::control('u')]).await?;
        pane.paste(&format!("{}{}", &line[start..], " ".repeat(trailing)), true).await?;
        return Err(holds_draft(&before));
    }
    let row = |look: &Look| look.pane.history + look.pane.cursor.1;
    Ok(row(&pane.look).saturating_sub(row(&before)) + 1)
}

/// How many characters `old` has at its end that `kept` has lost. Rows may have scrolled off either.
fn taken_away(old: &str, kept: &str) -> usize {
    let tail = &kept[kept.floor_char_boundary(kept.len().saturating_sub(200))..];
    if old.ends_with(kept) || kept.ends_with(old) {
        return 0;
    }
    let rest = old.strip_prefix(kept).or_else(|| old.rsplit_once(tail).map(|(_, rest)| rest));
    // A prompt that has redrawn itself, with a clock for one, is no part of the old text.
    rest.map_or(0, |rest| rest.chars().count())
}

async fn until(
    pane: &mut WritablePane<'_>,
    timeout: Duration,
    done: impl Fn(&Look) -> bool,
) -> Result<bool> {
    let started = Instant::now();
    while started.elapsed() < timeout {
        pane.refresh().await?;
        if done(&pane.look) {
            return Ok(true);
        }
        sleep(started.elapsed() / 4).await;
    }
    Ok(false)
}

/// Signs of a pager, an editor, a REPL or a question in the program's own words.
fn waits_for_input(look: &Look) -> bool {
    look.pane.alternate
        || look.front.runs(&["less", "more", "most"])
        || look.activity == Activity::Idle
        || look.around_cursor().0.trim_end().ends_with([':', '?'])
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
