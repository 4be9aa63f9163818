//! Typing text and pressing keys.

use std::time::{Duration, SystemTime};

use tokio::time::sleep;

use super::guard::{Intent, WritablePane, check_text};
use super::look::{ANCHOR_ROWS, Program};
use super::memory::Origin;
use super::{Executor, Look, Outcome, Result, fail};
use crate::screen::Input;
use crate::tmux::Key;

/// Interfaces take an Enter that closely follows text for a new line in a paste. Codex needs 250 ms.
pub const ENTER_PAUSE: Duration = Duration::from_millis(300);
/// A key that closely follows Escape is read as Meta and that key.
const ESCAPE_PAUSE: Duration = Duration::from_millis(100);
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
        if let Some(key) =
            self.keys.iter().find(|key| look.pane.synchronized && key.character.is_none())
        {
            fail!(
                "Nothing was sent: synchronize-panes is on, so {} would reach every pane beside {}. Ask the user to turn it off.",
                key.name,
                look.pane
            );
        }
        check_text(look, &self.text, self.bracketed(look))
    }
}

impl Executor {
    pub async fn type_in(&self, target: &str, strokes: &Strokes) -> Result<Outcome> {
        let look = self.look(target, ANCHOR_ROWS).await?;
        Ok(Outcome::from(match self.strike(look, strokes).await? {
            Some((look, _)) if strokes.keys.is_empty() => {
                format!("Typed into {}, with no Enter.", look.pane)
            }
            Some((look, _)) => format!("Pressed in {}.", look.pane),
            None => NO_SECOND_ENTER.into(),
        }))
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
        match self.strike(look, strokes).await? {
            Some((look, origin)) => self.settle(look, origin, idle, timeout).await,
            None => Ok(NO_SECOND_ENTER.to_owned().into()),
        }
    }

    /// Returns the pane as it was before; `None` for the Enter that tmux-bridge teaches after a message.
    async fn strike(&self, look: Look, strokes: &Strokes) -> Result<Option<(Look, Origin)>> {
        let Strokes { text, keys, .. } = strokes;
        let memory = &self.setup.memory;
        let lone_enter = text.is_empty() && keys[..] == [Key::enter()] && look.question().is_none();
        if lone_enter && memory.of(&look.pane, |known| std::mem::take(&mut known.submitted)) {
            return Ok(None);
        }
        let cancels = text.is_empty() && keys.iter().all(Key::cancels);
        let intent =
            Intent { action: strokes.describe(), cancels, needs: &|look| strokes.check(look) };
        let mut pane = self.writable(look, &intent).await?;
        let before = pane.look.clone();
        // A password has no echo, and must not be kept.
        let origin = pane.mark(if before.input == Input::Hidden { "" } else { text });
        if before.at_prompt() {
            // What was started has ended, and its end is no answer to this.
            memory.of(&before.pane, |known| known.pending = None);
        }
        let line_goes_on = before.input != Input::Raw && !text.contains(['\n', '\r']);
        if !(keys.iter().all(Key::moves) && (text.is_empty() || line_goes_on)) {
            // The same words may be asked again, of something else.
            memory.of(&before.pane, |known| (known.shown, known.seen) = (None, None));
        }
        if !text.is_empty() {
            pane.paste(text, strokes.bracketed(&before)).await?;
            memory.of(&before.pane, |known| known.typed_at = Some(SystemTime::now()));
        }
        for run in
            keys.chunk_by(|key, next| key.name != "Escape" && !key.submits() && !next.submits())
        {
            self.pause_before(&mut pane, &before, &run[0], !std::ptr::eq(&run[0], &keys[0]))
                .await?;
            pane.press(run).await?;
            let typed = run.last().and_then(|key| key.character).is_some_and(|c| !c.is_control());
            memory.of(&before.pane, |known| known.typed_at = typed.then(SystemTime::now));
        }
        Ok(Some((before, origin)))
    }

    /// Gives the program time to tell this key from what came before, and checks that no question came up.
    async fn pause_before(
        &self,
        pane: &mut WritablePane<'_>,
        before: &Look,
        key: &Key,
        follows_key: bool,
    ) -> Result<()> {
        let typed_at = self.setup.memory.of(&before.pane, |known| known.typed_at);
        let since_text = typed_at.and_then(|at| at.elapsed().ok()).unwrap_or(Duration::MAX);
        let guesses_pastes =
            before.input != Input::Lines && before.input != Input::Hidden && !before.at_prompt();
        let pause = if key.submits() && guesses_pastes {
            ENTER_PAUSE.saturating_sub(since_text)
        } else {
            Duration::ZERO
        };
        let pause = if follows_key { pause.max(ESCAPE_PAUSE) } else { pause };
        if pause.is_zero() {
            return Ok(());
        }
        sleep(pause).await;
        // An earlier key may rightly have ended the program, and then the rest is not for its successor.
        pane.refresh().await?;
        match pane.look.question() {
            Some(question) if before.question() != Some(question) => {
                self.show_question(&pane.look);
                fail!(
                    "Stopped before {}: {} now asks something.\n{}",
                    key.name,
                    before.pane,
                    question.text
                )
            }
            _ => Ok(()),
        }
    }
}
