//! One exchange with a running agent: text in, reply out.

use serde_json::json;

use super::launch::{Running, own_file};
use super::reply::{self, Heard};
use super::{Error, prompt};
use crate::limits::{MIB, REPLY_BYTES};
use crate::process::{self, Input, Said};
use crate::profile::{Line, Profile};
use crate::text::nonce;

pub struct Turn<'a> {
    profile: &'a Profile,
    running: Running,
    sent: String,
    said: Said,
}

impl<'a> Turn<'a> {
    pub async fn take(
        profile: &'a Profile,
        mut running: Running,
        sent: String,
    ) -> Result<Self, Error> {
        let Profile { keep, reply, .. } = profile;
        let ping = keep.as_ref().map(|keep| format!("{}{}", keep.ping, nonce()));
        let lines = keep.as_ref().zip(ping.as_ref()).map(|(keep, ping)| {
            let line = |text: &str| keep.send.replace("{prompt_json}", &json!(text).to_string());
            format!("{}\n{}\n", line(&sent), line(ping))
        });
        let input = match &lines {
            Some(lines) => Input::More(lines.as_bytes()),
            None if profile.takes_stdin() => Input::Last(sent.as_bytes()),
            None => Input::Last(profile.stdin.as_bytes()),
        };
        let is_last = |line: &[u8]| {
            let line = || String::from_utf8_lossy(line);
            let is = |end: &Line| reply::object(&line()).is_some_and(|line| end.matches(&line));
            ping.as_ref().is_some_and(|ping| line().contains(ping))
                || reply.until.as_ref().is_some_and(is)
        };
        // Besides the reply, it may echo the prompt. JSON lines may hold both twice, and escaped.
        let limit = (REPLY_BYTES + sent.len()) * if reply.text.is_some() { 4 } else { 1 };
        match running.group.talk(input, limit, is_last).await {
            Ok(said) => Ok(Self { profile, running, sent, said }),
            Err(process::Error::TooMuch(_)) => Err(too_much(profile)),
            Err(error) => Err(Error::process(profile, error)),
        }
    }

    /// It was killed, or ended without a word: the fault is not the model's.
    pub fn crashed(&self) -> bool {
        self.said.status.is_some_and(|end| end.code().is_none() || self.said.stdout.is_empty())
    }

    /// The reply, and the process if it waits for another turn.
    pub fn finish(mut self) -> Result<(String, Option<Running>), Error> {
        let profile = self.profile;
        let Heard { mut text, calls, .. } = self.hear().map_err(|mut cause| {
            if self.sent.len() > profile.budget {
                cause +=
                    &format!("\nThe prompt has {} bytes, which may be too many", self.sent.len());
            }
            Error::failed(profile, cause)
        })?;
        if !calls.is_empty() {
            let lines: String = calls.iter().map(|call| format!("{call}\n")).collect();
            text += &format!("\n\n```tool\n{lines}```");
        }
        let text = prompt::unescape(profile, text).trim_start_matches('\n').trim_end().to_owned();
        if text.len() > REPLY_BYTES {
            return Err(too_much(profile));
        }
        // After a native call, its history says that there is no such tool.
        let waits = profile.keep.is_some() && self.said.status.is_none() && calls.is_empty();
        Ok((text, waits.then_some(self.running)))
    }

    fn hear(&mut self) -> Result<Heard, String> {
        let format = &self.profile.reply;
        // Only with the instruction in it is the prompt sure not to be a part of a real reply.
        let may_echo = format.text.is_none() && !self.profile.takes_system();
        if may_echo && let Some((_, after)) = self.said.stdout.split_once(self.sent.trim()) {
            self.said.stdout = after.to_owned();
        }
        let mut heard = reply::read(format, &self.said)?;
        if let (Some(record), Some(folder)) = (&format.record, &self.running.folder)
            && let Some(stored) = own_file(folder.path(), &record.file)
        {
            if stored.len() < self.sent.trim().len() {
                return Err(
                    "it left the prompt out, as too long for its model. Shorten the task, \
                            or lower this agent's `budget` in the config file"
                        .into(),
                );
            }
            let last_attempt = reply::last_message(&record.text, &stored).unwrap_or_default();
            if !last_attempt.trim().is_empty()
                && heard.text.trim_end().ends_with(last_attempt.trim())
            {
                heard.text = last_attempt;
            }
        }
        Ok(heard)
    }
}

fn too_much(profile: &Profile) -> Error {
    let cause = format!("it printed more than {} MiB, the limit for a reply", REPLY_BYTES / MIB);
    Error::failed(profile, cause)
}
