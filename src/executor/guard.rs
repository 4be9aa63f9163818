//! The read guard. Only it makes a `WritablePane`, and only that sends input.

use std::fs::File;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::look::{ANCHOR_ROWS, Program};
use super::memory::Origin;
use super::watch::Mark;
use super::{Consent, Executor, Look, Result, Scope, fail, line, lock};
use crate::screen::Asks;
use crate::tmux::{Command, Key, Pane};
use crate::{limits, system, text};

/// How long to wait for other senders to be done with a pane.
const TURN_TIMEOUT: Duration = Duration::from_secs(60);

/// What must not change between a read and a write.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pid: u32,
    group: u32,
    command: String,
}

impl Identity {
    pub fn of(look: &Look) -> Self {
        Self { pid: look.pane.pid, group: look.front.group, command: look.name().into() }
    }
}

/// A write that is about to be made.
pub struct Intent<'a> {
    /// For the user to confirm, with the exact text or keys.
    pub action: String,
    /// Whether it is nothing but Escape or C-c.
    pub cancels: bool,
    /// Whether it makes sure by itself that a shell's line is empty.
    pub proves_line_empty: bool,
    /// What the tool itself needs of the pane.
    pub needs: &'a (dyn Fn(&Look) -> Result<()> + Sync),
}

pub struct WritablePane<'a> {
    executor: &'a Executor,
    pub look: Look,
    /// A lock that the system drops when we end, however we end.
    turn: Option<File>,
}

impl Executor {
    /// Applies the guard's rules, asks the user if that is wanted, and uses the read up.
    pub(super) async fn writable(
        &self,
        look: Look,
        intent: &Intent<'_>,
    ) -> Result<WritablePane<'_>> {
        let mut pane = WritablePane { executor: self, look, turn: None };
        if self.setup.policy.confirm || self.setup.policy.read_only {
            self.check(&pane.look, intent)?;
            let question = pane.look.question().filter(|_| !intent.cancels);
            let action = match question {
                Some(question) => {
                    format!("{}\nThis answers:\n{}", intent.action, self.mask(&question.text))
                }
                None => intent.action.clone(),
            };
            // "Always" was not said of another agent's dialog.
            let anew = question.is_some_and(|question| question.kind == Asks::Permission);
            self.consent(
                &Scope::from(&pane.look.pane),
                &action,
                anew && !self.setup.policy.approve,
            )
            .await?;
        }
        if pane.take_turn().await? || self.setup.policy.confirm {
            pane.refresh().await?;
        }
        self.check(&pane.look, intent)?;
        self.setup
            .memory
            .of(&pane.look.pane, |known| (known.read, known.submitted) = (None, false));
        Ok(pane)
    }

    /// For paging through the answer to a message, which passed the guard when it was sent.
    pub(super) async fn scrollable(&self, look: Look) -> Result<WritablePane<'_>> {
        if self.setup.policy.read_only {
            fail!("The user made this run read-only.");
        }
        let mut pane = WritablePane { executor: self, look, turn: None };
        pane.take_turn().await?;
        pane.refresh().await?;
        Ok(pane)
    }

    fn check(&self, look: &Look, intent: &Intent<'_>) -> Result<()> {
        let (pane, policy) = (&look.pane, &self.setup.policy);
        let read_again = format!("Call tmux_read(target={:?}) first.", pane.id);
        if look.own {
            fail!("{pane} is the pane that you run in, which is never written to. Pick another.");
        }
        if pane.dead {
            fail!("{pane} is dead: its program has ended, so nothing was sent.");
        }
        if pane.input_off {
            fail!("The user has turned input to {pane} off, so nothing was sent. Tell them.");
        }
        (intent.needs)(look)?;
        let (read, seen) =
            self.setup.memory.of(pane, |known| (known.read.clone(), known.seen.clone()));
        let ours = pane.places().any(|place| place.session == policy.session);
        match read {
            Some(read) if read == Identity::of(look) => {}
            _ if ours
                && look.at_prompt()
                && (intent.proves_line_empty || line::looks_empty(look)) => {}
            Some(read) => fail!(
                "Nothing was sent: {pane} is no longer what you read. It ran {}, and now runs {} as another process. {read_again}",
                read.command,
                look.name()
            ),
            None => fail!(
                "Nothing was sent: each write needs a new read of {pane} before it. {read_again}"
            ),
        }
        let Some(question) = look.question() else { return Ok(()) };
        self.show_question(look);
        if seen.as_ref() != Some(question) {
            fail!(
                "Nothing was sent: {pane} asks something that you had not seen when you wrote this call.\n{}\nDecide now that you have.",
                question.text
            );
        }
        if question.kind == Asks::Permission
            && !(intent.cancels || policy.approve || policy.confirm)
        {
            fail!(
                "Nothing was sent: {pane} shows a permission dialog, which only the user may approve (or let you, with --approve).\n{}\nTell the user that it is waiting, or cancel it with the Escape key.",
                question.text
            );
        }
        Ok(())
    }

    /// Every change passes here. Under `--confirm`, it asks the user.
    pub(super) async fn consent(&self, scope: &Scope, action: &str, anew: bool) -> Result<()> {
        if self.setup.policy.read_only {
            fail!("Nothing was done: the user made this run read-only.");
        }
        let single = Some(&scope.panes[..])
            .and_then(|panes| panes.first().filter(|pane| pane.id == scope.id));
        let always = |pane: &Pane| lock(&self.trusted).contains(&pane.key());
        if !self.setup.policy.confirm || (!anew && single.is_some_and(always)) {
            return Ok(());
        }
        let running = single.map(|pane| format!(", running {}", pane.command)).unwrap_or_default();
        match self.setup.user.confirm(format!("In {}{running}: {action}", scope.name)).await {
            Consent::No(why) if why.is_empty() => fail!("The user said no, so nothing was done."),
            Consent::No(why) => fail!("The user said no, so nothing was done: {why}"),
            Consent::AlwaysForPane => lock(&self.trusted).extend(single.map(Pane::key)),
            Consent::Yes => {}
        }
        Ok(())
    }

    /// Tells the user of a dialog that only they can answer.
    pub(super) fn report_dialog(&self, look: &Look) {
        let dialog = look.question().filter(|question| question.kind == Asks::Permission);
        if let Some(dialog) = dialog.filter(|_| !self.setup.policy.approve) {
            let asks = text::one_line(&self.mask(&dialog.text), 200);
            self.setup.user.notice(format!("{} is waiting for your approval: {asks}", look.pane));
        }
    }
}

impl WritablePane<'_> {
    /// Returns whether it had to wait.
    async fn take_turn(&mut self) -> Result<bool> {
        let (pane, deadline, mut waited) = (&self.look.pane, Instant::now() + TURN_TIMEOUT, false);
        self.turn = system::lockable(&pane.tty, &pane.socket).filter(|_| !pane.dead);
        while let Some(Err(std::fs::TryLockError::WouldBlock)) =
            self.turn.as_ref().map(File::try_lock)
        {
            if Instant::now() > deadline {
                fail!(
                    "Nothing was sent: another sender has been writing to {pane} for a minute. Try again later."
                );
            }
            waited = true;
            sleep(Duration::from_millis(10)).await;
        }
        Ok(waited)
    }

    /// Lets other senders have the pane for a while, then looks again.
    pub async fn stand_back(&mut self, pause: Duration) -> Result<()> {
        self.turn = None;
        sleep(pause).await;
        self.take_turn().await?;
        self.refresh().await
    }

    /// Looks again, and fails if the pane is no longer the same.
    pub async fn refresh(&mut self) -> Result<()> {
        match self.executor.look_again(&self.look, ANCHOR_ROWS).await? {
            Some(look) if Identity::of(&look) == Identity::of(&self.look) && !look.pane.dead => {
                self.look = look
            }
            _ => return self.changed(),
        }
        Ok(())
    }

    /// Looks again until `done`, or for at most `timeout`.
    pub async fn until(&mut self, timeout: Duration, done: impl Fn(&Look) -> bool) -> Result<()> {
        let started = Instant::now();
        loop {
            self.refresh().await?;
            if done(&self.look) || started.elapsed() >= timeout {
                return Ok(());
            }
            sleep(started.elapsed() / 4).await;
        }
    }

    fn changed(&self) -> Result<()> {
        fail!(
            "Stopped: {} closed, changed or got another program in front. Read it again.",
            self.look.pane
        )
    }

    /// Makes this the place where waits start, with `echo` to be left out.
    pub fn mark(&self, echo: &str) -> Origin {
        let echo = Some(self.executor.mask(echo).into_owned());
        let origin = Origin { mark: Mark::at(&self.look), echo };
        self.executor.setup.memory.of(&self.look.pane, |known| known.origin = Some(origin.clone()));
        origin
    }

    /// Sends the text byte for byte; as a paste if `bracketed` and the program has asked for that.
    pub async fn paste(&self, text: &str, bracketed: bool) -> Result<()> {
        let buffer = format!("kimi-tmux-{}", text::nonce());
        let fill = Command::new("set-buffer").flag("-b", &buffer).operands([text]);
        let discard = Command::new("delete-buffer").flag("-b", &buffer);
        self.write(&[fill], self.look.pane.paste(&buffer, bracketed), &[discard], "1").await
    }

    pub async fn press(&self, keys: &[Key]) -> Result<()> {
        let pane = &self.look.pane;
        if !pane.synchronized {
            let press =
                Command::on("send-keys", &pane.id).operands(keys.iter().map(|key| &key.name));
            return self.write(&[], press, &[], "#{==:#{pane_synchronized},0}").await;
        }
        // Keys would go to the whole window. A paste goes to one pane.
        let typed: String = keys.iter().filter_map(|key| key.character).collect();
        self.paste(&typed, false).await
    }

    /// Tests the pane in the same script as the write: a paste into a dead one crashes the server.
    async fn write(
        &self,
        first: &[Command],
        write: Command,
        undo: &[Command],
        also: &str,
    ) -> Result<()> {
        let Pane { id, pid, command, .. } = &self.look.pane;
        let mut same = format!(
            "#{{==:#{{pane_id}} #{{pane_pid}} #{{pane_dead}} #{{pane_input_off}},{id} {pid} 0 0}}"
        );
        if command.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            same = format!("#{{&&:{same},#{{==:#{{pane_current_command}},{command}}}}}");
        }
        let done = format!("written-{}", text::nonce());
        let leave_copy_mode =
            Command::when(id, "#{pane_in_mode}", &[Command::on("copy-mode -q", id)], &[]);
        let write = Command::when(
            id,
            &format!("#{{&&:{same},{also}}}"),
            &[write, Command::say(&done)],
            undo,
        );
        let printed =
            self.executor.setup.tmux.run(&[&[leave_copy_mode], first, &[write]].concat()).await?;
        if printed.contains(&done) { Ok(()) } else { self.changed() }
    }
}

/// Whether this text can reach the pane as it is.
pub fn check_text(look: &Look, text: &str, bracketed: bool) -> Result<()> {
    use crate::screen::Input::{Hidden, Lines};
    let pane = &look.pane;
    if text.len() > limits::WRITE_BYTES {
        fail!(
            "Nothing was sent: the text has {} bytes, and one write takes 1 MiB. Split it.",
            text.len()
        );
    }
    if text.contains('\0')
        || (bracketed && (text.contains("\x1b[201~") || text.contains("\u{9b}201~")))
    {
        fail!(
            "Nothing was sent: the text holds a NUL or the sequence that ends a paste. Take it out."
        );
    }
    if matches!(look.input, Lines | Hidden)
        && text.lines().any(|line| line.len() > system::LINE_BYTES)
    {
        fail!(
            "Nothing was sent: {pane} drops what a line holds past {} bytes. Use shorter lines.",
            system::LINE_BYTES
        );
    }
    if super::message::has_header(text) && matches!(look.program, Program::Shell { .. }) {
        fail!("Nothing was sent: {pane} is a shell, which would run this message as a command.");
    }
    Ok(())
}
