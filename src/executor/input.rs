//! Typing text and pressing keys.

use std::time::{Duration, SystemTime};

use tokio::time::sleep;

use super::guard::{Intent, WritablePane, check_text};
use super::look::{ANCHOR_ROWS, Program};
use super::memory::Origin;
use super::shell::Shell;
use super::{Executor, Look, Outcome, Result, fail, has_header, line};
use crate::screen::{Asks, Input, Question};
use crate::tmux::Key;

/// Interfaces take an Enter that closely follows text for a new line in a paste. Codex needs 250 ms.
pub const ENTER_PAUSE: Duration = Duration::from_millis(300);
/// A key that closely follows Escape is read as Meta and that key.
const ESCAPE_PAUSE: Duration = Duration::from_millis(100);
const HELD_BACK: &str = "[the last Enter was left out: the program had taken the input without it]";
const NO_SECOND_ENTER: &str = "Enter was not sent: the message has been submitted already.";

/// Text, and then keys.
#[derive(Debug, Default)]
pub struct Strokes {
    pub text: String,
    /// Whether the text goes as a paste, in which a new line submits nothing.
    pub paste: bool,
    pub keys: Vec<Key>,
}

impl Strokes {
    fn describe(&self) -> String {
        let keys = self.keys.iter().map(|key| &*key.name).collect::<Vec<_>>().join(" ");
        match (self.text.is_empty(), keys.is_empty()) {
            (true, _) => format!("press {keys}"),
            (_, true) => format!("type {:?}", self.text),
            _ => format!("type {:?}, then press {keys}", self.text),
        }
    }

    fn bracketed(&self, look: &Look) -> bool {
        // Typed, a `!` puts some agents in shell mode. Their dialogs, though, take only keys.
        self.paste || (matches!(look.program, Program::Agent(_)) && look.question().is_none())
    }

    fn check(&self, look: &Look) -> Result<()> {
        if self.text.is_empty() && self.keys.is_empty() {
            fail!("There is nothing to send: give some text or keys.");
        }
        // Its own Enter, and then ours.
        if look.question().is_some() && self.text.ends_with(['\n', '\r']) && !self.keys.is_empty() {
            fail!(
                "Nothing was sent: the text ends its line, so the keys would go to what comes next. Leave one out."
            );
        }
        if let Some(key) =
            self.keys.iter().find(|key| look.pane.synchronized && key.character.is_none())
        {
            fail!(
                "Nothing was sent: synchronize-panes is on, so {} would reach every pane beside {}. Ask the user to turn it off.",
                key.name,
                look.pane
            );
        }
        if look.question().is_some()
            && self.text.trim_end_matches(['\n', '\r']).contains(['\n', '\r'])
        {
            fail!(
                "Nothing was sent: further lines would answer questions that you have not seen. Send one line."
            );
        }
        check_text(look, &self.text, self.bracketed(look))
    }
}

/// A write that was made.
struct Struck {
    before: Look,
    origin: Origin,
    /// Whether the last Enter was left out.
    held_back: bool,
}

impl Executor {
    pub async fn type_in(&self, target: &str, strokes: &Strokes) -> Result<Outcome> {
        let look = self.look(target, ANCHOR_ROWS).await?;
        let Some(Struck { before, held_back, .. }) = self.strike(look, strokes).await? else {
            return Ok(NO_SECOND_ENTER.to_owned().into());
        };
        let done = if strokes.keys.is_empty() {
            format!("Typed into {}, with no Enter.", before.pane)
        } else {
            format!("Pressed in {}.", before.pane)
        };
        Ok(Outcome {
            notes: held_back.then(|| HELD_BACK.into()).into_iter().collect(),
            ..done.into()
        })
    }

    /// Types, then waits for the program to be done with it.
    pub async fn send(
        &self,
        target: &str,
        strokes: &Strokes,
        idle: Duration,
        timeout: Duration,
    ) -> Result<Outcome> {
        let look = self.look(target, ANCHOR_ROWS).await?;
        let Some(Struck { before, origin, held_back }) = self.strike(look, strokes).await? else {
            return Ok(NO_SECOND_ENTER.to_owned().into());
        };
        let mut outcome = self.settle(before, origin, idle, timeout).await?;
        outcome.notes.splice(..0, held_back.then(|| HELD_BACK.into()));
        Ok(outcome)
    }

    /// `None` for the Enter that tmux-bridge teaches after a message.
    async fn strike(&self, look: Look, strokes: &Strokes) -> Result<Option<Struck>> {
        let (Strokes { text, keys, .. }, memory) = (strokes, &self.setup.memory);
        let lone_enter = text.is_empty() && keys[..] == [Key::enter()] && look.question().is_none();
        if lone_enter && memory.of(&look.pane, |known| std::mem::take(&mut known.submitted)) {
            return Ok(None);
        }
        // Text that is submitted at a shell's prompt must not be added to a line that someone else began.
        let last_typed =
            memory.of(&look.pane, |known| known.typed_at.and(known.origin.clone())?.echo);
        let ours = last_typed.is_some_and(|typed| {
            !typed.trim().is_empty() && self.mask(&look.text).ends_with(typed.trim_end())
        });
        let needs_empty_line = !text.is_empty() && keys.iter().any(Key::submits) && !ours;
        let shell = |look: &Look| match look.program {
            Program::Shell { shell, at_prompt: true }
                if needs_empty_line && shell != Shell::Other =>
            {
                Some(shell)
            }
            _ => None,
        };
        let needs = |look: &Look| {
            strokes.check(look)?;
            shell(look).map_or(Ok(()), |_| line::check_no_draft(look))?;
            if has_header(text) { self.check_receiver(look) } else { Ok(()) }
        };
        let cancels = text.is_empty() && keys.iter().all(Key::cancels);
        let intent = Intent {
            action: strokes.describe(),
            cancels,
            proves_line_empty: shell(&look).is_some(),
            needs: &needs,
        };
        let mut pane = self.writable(look, &intent).await?;
        if let Some(shell) = shell(&pane.look) {
            line::prove_empty(&mut pane, shell).await?;
        }
        let before = pane.look.clone();
        // A password has no echo, and must not be kept.
        let is_secret = before.input == Input::Hidden
            || before.question().is_some_and(|it| it.kind == Asks::Password);
        let origin = pane.mark(if is_secret { "" } else { text });
        let line_goes_on = text.is_empty() || before.input != Input::Raw;
        memory.of(&before.pane, |known| {
            if before.at_prompt() && before.input == Input::Raw {
                // What was started has ended, and its end is no answer to this.
                known.pending = None;
            }
            if !(line_goes_on && keys.iter().all(Key::moves)) {
                // The same words may be asked again, of something else.
                (known.shown, known.seen) = (None, None);
            }
        });
        if !text.is_empty() {
            pane.paste(text, strokes.bracketed(&before)).await?;
            memory.of(&before.pane, |known| known.typed_at = Some(SystemTime::now()));
        }
        let held_back = !self.press_in_turn(&mut pane, strokes).await?;
        Ok(Some(Struck { before, origin, held_back }))
    }

    /// Gives the program time to tell each key from what came before, and stops if it has moved on.
    /// Returns false if that left only a last Enter out.
    async fn press_in_turn(&self, pane: &mut WritablePane<'_>, strokes: &Strokes) -> Result<bool> {
        let (before, memory) = (pane.look.clone(), &self.setup.memory);
        let guesses_pastes =
            matches!(before.input, Input::Raw | Input::Unknown) && !before.at_prompt();
        let together =
            |key: &Key, next: &Key| key.name != "Escape" && !key.submits() && !next.submits();
        let (mut open, mut typed, mut pressed) = (before.question(), strokes.text.clone(), 0);
        for run in strokes.keys.chunk_by(together) {
            let since_text =
                memory.of(&before.pane, |known| known.typed_at).and_then(|at| at.elapsed().ok());
            let for_text = since_text
                .filter(|_| run[0].submits() && guesses_pastes)
                .map(|since| ENTER_PAUSE.saturating_sub(since));
            if let Some(pause) =
                for_text.max((pressed > 0).then_some(ESCAPE_PAUSE)).filter(|pause| !pause.is_zero())
            {
                sleep(pause).await;
                let same = pane.refresh().await.is_ok();
                let look = &pane.look;
                let answered =
                    guesses_pastes && open.is_some_and(|it| took_as_keys(it, &typed, look));
                let asks_anew = look.question().is_some() && look.question() != open;
                let last_enter =
                    strokes.keys[pressed..] == [Key::enter()] && (pressed > 0 || !typed.is_empty());
                if last_enter && (!same || answered) {
                    return Ok(false);
                }
                if !same || answered || asks_anew {
                    self.show_question(look);
                    let now = look.question().map_or("has moved on. Read it again.".into(), |it| {
                        format!("now asks something.\n{}", it.text)
                    });
                    fail!(
                        "Stopped before {}, with all before it sent: {} {now}",
                        run[0].name,
                        before.pane
                    );
                }
            }
            pane.press(run).await?;
            pressed += run.len();
            typed =
                run.iter().filter_map(|key| key.character).filter(|c| !c.is_control()).collect();
            open = open.filter(|_| !run[0].submits());
            memory.of(&before.pane, |known| {
                known.typed_at = (!typed.is_empty()).then(SystemTime::now)
            });
        }
        Ok(true)
    }
}

/// A question that takes single keys has had its answer, unless that shows as typed.
fn took_as_keys(question: &Question, typed: &str, now: &Look) -> bool {
    // An agent's dialog may have a box for longer text, away from the cursor.
    let in_a_box = typed.len() > 1 && matches!(now.program, Program::Agent(_));
    question.kind != Asks::Password && !in_a_box && !now.around_cursor().0.ends_with(typed)
}
