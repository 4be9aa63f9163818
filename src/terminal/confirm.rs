//! The question of `--confirm`.

use std::time::Duration;

use super::{Loan, POLL, Terminal};
use crate::executor::Consent;
use crate::pane::judge::CONFIRM_PROMPT;
use crate::sync::lock;
use crate::text;

/// Keys that come sooner after a question were not meant for it.
const READING_TIME: Duration = Duration::from_millis(300);

pub(super) fn no_terminal() -> Consent {
    Consent::No { why: Some("--confirm is on, and there is no terminal to ask on.".into()) }
}

impl Terminal {
    /// Asks on the terminal itself, whatever stdin and stderr are.
    pub async fn confirm(&self, request: String) -> Consent {
        self.spin(None);
        let _loan = Loan::new(self);
        self.with_keyboard(|keyboard| keyboard.write(&format!("\n{}\n", text::plain(&request))));
        loop {
            let Some(answer) = self.answer().await else { return no_terminal() };
            let (word, why) =
                answer.trim().split_once([' ', ',', ':']).unwrap_or((answer.trim(), ""));
            match (word.to_lowercase().as_str(), why.trim()) {
                ("y" | "yes", "") => return Consent::Yes,
                ("a" | "always", "") => return Consent::AlwaysForPane,
                ("n" | "no", "") => return Consent::No { why: None },
                ("n" | "no", why) => return Consent::No { why: Some(why.into()) },
                _ => {}
            }
        }
    }

    async fn answer(&self) -> Option<String> {
        self.is_listening().then_some(())?;
        tokio::time::sleep(READING_TIME).await;
        self.poll()?;
        self.with_keyboard(|keyboard| {
            if !keyboard.lines.is_message() {
                keyboard.lines.end();
            }
            keyboard.write(CONFIRM_PROMPT);
        });
        let mut echoed = String::new();
        let mut messages = lock(&self.inbox).len();
        loop {
            tokio::time::sleep(POLL / 2).await;
            let line = self.poll()?.into_iter().next();
            let interrupted = std::mem::replace(&mut messages, lock(&self.inbox).len()) != messages;
            self.with_keyboard(|keyboard| {
                if interrupted {
                    keyboard.write(CONFIRM_PROMPT);
                    echoed.clear();
                }
                let open =
                    if keyboard.lines.is_message() { String::new() } else { keyboard.lines.open() };
                let now = line.clone().map_or(open, |line| line + "\n");
                let same = now.chars().zip(echoed.chars()).take_while(|(a, b)| a == b).count();
                let added: String = now.chars().skip(same).collect();
                keyboard.write(&("\x08 \x08".repeat(echoed.chars().count() - same) + &added));
                echoed = now;
            });
            if line.is_some() {
                return line;
            }
        }
    }
}
