//! A turn is one exchange with a running agent: text goes in, and a reply comes out.
//!
//! An agent that speaks JSON-RPC has its session opened first. The turn ends when the agent exits or
//! prints the line that its profile names. The reply is then read from what it printed, or from its
//! journal if the printed output leaves out retries or failures.

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::watch;

use super::folder::read_agents_file;
use super::launch::RunningAgent;
use super::listen::Said;
use super::reply::{self, ParsedOutput, json_object, last_lines};
use super::stream::Stream;
use super::{Error, STARTUP_TIMEOUT, prompt};
use crate::common::limits::{MIB, REPLY_BYTES};
use crate::common::text::nonce;
use crate::parse::Unfinished;
use crate::profile::{Journal, Keep, Profile, Record};
use crate::sys::child::Stdin;

/// A journal is waited for this long. Its usual lag is a few hundredths of a second.
const JOURNAL_TIMEOUT: Duration = Duration::from_secs(5);
const JOURNAL_POLL: Duration = Duration::from_millis(10);

pub struct Turn<'a> {
    profile: &'a Profile,
    running: RunningAgent,
    sent: String,
    said: Said,
}

struct TurnReply {
    text: String,
    has_native_calls: bool,
}

impl<'a> Turn<'a> {
    /// Sends the text, and waits for the end of the turn.
    pub async fn take(
        profile: &'a Profile,
        mut running: RunningAgent,
        sent: String,
        unfinished: &watch::Sender<Unfinished>,
    ) -> Result<Self, Error> {
        let keep = profile.keep.as_ref().filter(|keep| keep.is_one_process());
        let end = keep.and_then(|keep| keep.end.as_ref());
        let ping = keep.filter(|_| end.is_none()).map(|keep| format!("{}{}", keep.ping, nonce()));
        let lines: Option<String> = keep.map(|keep| {
            [&sent].into_iter().chain(&ping).map(|text| running.line(&keep.send, text)).collect()
        });
        let input = match &lines {
            Some(lines) => Stdin::More(lines.as_bytes()),
            None if profile.takes_stdin() => Stdin::Last(sent.as_bytes()),
            None => Stdin::Last(profile.stdin.as_bytes()),
        };
        let is_last = |line: &str, object: Option<&Value>| {
            let ends_the_turn = |object: &Value| {
                let mut ends =
                    end.into_iter().chain(&profile.reply.until).chain(&profile.reply.cut);
                ends.any(|end| end.matches(object))
                    || end.is_some() && turn_error(profile, object).is_some()
            };
            ping.as_ref().is_some_and(|ping| line.contains(ping))
                || object.is_some_and(ends_the_turn)
        };
        // Besides the reply, it may echo the prompt. JSON lines may hold both twice, and escaped.
        let limit = (REPLY_BYTES + sent.len()) * if profile.prints_json() { 4 } else { 1 };
        let mut stream = Stream::new(profile, unfinished, &sent);
        let talk = running.talk(profile, input, limit, is_last, |bytes| stream.read(bytes));
        let mut said = talk.await.map_err(|error| Error::process(profile, error))?;
        if ping.is_none() {
            // The line that ends the turn may say that the turn failed.
            said.stdout += &said.last_line;
        }
        Ok(Self { profile, running, sent, said })
    }

    /// Returns whether the agent was killed, ended without a word, or is a server that has ended.
    /// None of these is the model's fault.
    pub fn crashed(&self) -> bool {
        self.said.status.is_some_and(|end| {
            end.code().is_none() || self.said.stdout.is_empty() || self.profile.speaks_rpc()
        })
    }

    /// Returns the reply, and also the agent if it can take another turn.
    pub async fn finish(mut self) -> Result<(String, Option<RunningAgent>), Error> {
        let reply = self.reply().await;
        // After a call through the model's API, the agent's history says that there is no such
        // tool, so that history is given up.
        if reply.as_ref().is_ok_and(|reply| !reply.has_native_calls) && self.can_go_on() {
            self.running.folder().inspect(|folder| folder.copy_back());
            return Ok((reply?.text, Some(self.running)));
        }
        if self.profile.keep.is_some() && self.said.status.is_none() {
            self.running.close(self.profile).await;
        }
        Ok((reply?.text, None))
    }

    async fn reply(&mut self) -> Result<TurnReply, Error> {
        let profile = self.profile;
        let last_line = json_object(&self.said.last_line);
        let parsed = match profile.keep.as_ref().and_then(|keep| keep.journal.as_ref()) {
            _ if let Some(why) = last_line.and_then(|line| turn_error(profile, &line)) => {
                Err(format!("it reported an error\n{}", last_lines(&why)))
            }
            _ if let Some(end) = self.said.status.filter(|_| profile.speaks_rpc()) => {
                Err(format!("it ended with {end}\n{}", last_lines(&self.said.stderr)))
            }
            _ if self.said.status.is_some_and(|end| end.success()) && marks_its_end(profile) => {
                Err(format!(
                    "it ended in the middle of its turn\n{}",
                    last_lines(&self.said.stderr)
                ))
            }
            Some(journal) => self.read_journal(journal).await?,
            None => self.read_stdout(),
        };
        let ParsedOutput { mut text, calls, .. } = parsed.map_err(|mut cause| {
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
            return Err(Error::too_much(profile));
        }
        Ok(TurnReply { text, has_native_calls: !calls.is_empty() })
    }

    fn can_go_on(&mut self) -> bool {
        let Some(keep) = &self.profile.keep else { return false };
        if keep.is_one_process() {
            return self.said.status.is_none();
        }
        for line in self.said.stdout.lines().filter_map(json_object) {
            self.running.note_session(keep, &line);
        }
        keep.session.is_none() || self.running.session.is_some()
    }

    /// Reads the reply from the journal. The outer error means that the journal holds neither a
    /// reply nor a failure, and the inner one that the turn failed.
    async fn read_journal(
        &mut self,
        journal: &Journal,
    ) -> Result<Result<ParsedOutput, String>, Error> {
        let stdout = last_turn_in(journal, &mut self.running).await.unwrap_or_default();
        if reply::is_silent(&journal.reply, &stdout) {
            return Err(Error::cannot_keep(self.profile, "its record of the turn holds no reply"));
        }
        Ok(reply::read(&journal.reply, &Said { stdout, ..Said::default() }))
    }

    fn read_stdout(&mut self) -> Result<ParsedOutput, String> {
        let format = &self.profile.reply;
        // Only with the instruction in it is the prompt sure not to be a part of a real reply.
        let may_echo = format.text.is_none() && !self.profile.takes_system();
        if may_echo && let Some((_, after)) = self.said.stdout.split_once(self.sent.trim()) {
            self.said.stdout = after.to_owned();
        }
        let mut parsed = reply::read(format, &self.said)?;
        if let Some(record) = &format.record {
            self.cut_to_last_attempt(record, &mut parsed)?;
        }
        Ok(parsed)
    }

    /// Leaves only the last attempt in the reply, as the agent's record has it. Fails if the record
    /// shows that the model never got the prompt.
    fn cut_to_last_attempt(
        &self,
        record: &Record,
        parsed: &mut ParsedOutput,
    ) -> Result<(), String> {
        let folder = self.running.folder();
        let Some(stored) = folder.and_then(|folder| read_agents_file(folder.path(), &record.file))
        else {
            return Ok(());
        };
        if stored.len() < self.sent.trim().len() {
            return Err("it left the prompt out, as too long for its model. Shorten the task, \
                        or lower this agent's `budget` in the config file"
                .into());
        }
        let last_attempt = reply::last_message(&record.text, &stored).unwrap_or_default();
        if !last_attempt.trim().is_empty() && parsed.text.trim_end().ends_with(last_attempt.trim())
        {
            parsed.text = last_attempt;
        }
        Ok(())
    }
}

/// Returns why an agent that speaks JSON-RPC refused the turn, if this line says so.
fn turn_error(profile: &Profile, line: &Value) -> Option<String> {
    rpc_error(line).filter(|_| profile.speaks_rpc())
}

fn marks_its_end(profile: &Profile) -> bool {
    profile.keep.as_ref().is_some_and(|keep| keep.is_one_process() && keep.end.is_some())
}

/// Sends the profile's opening requests, each after the response to the one before. The error says
/// why one of them failed.
pub async fn open_session(
    profile: &Profile,
    keep: &Keep,
    running: &mut RunningAgent,
) -> Result<(), String> {
    let has_model = profile.model.is_some();
    for request in keep.open.iter().filter(|line| has_model || !line.contains("{model_json}")) {
        let request = running.line(request, "");
        let is_last = |_: &str, object: Option<&Value>| object.is_some_and(is_rpc_response);
        let talk = running.talk(profile, Stdin::More(request.as_bytes()), 8 * MIB, is_last, |_| {});
        let said =
            tokio::time::timeout(STARTUP_TIMEOUT, talk).await.map_err(|_| "it did not answer")?;
        let said = said.map_err(|error| error.to_string())?;
        let response = json_object(&said.last_line)
            .ok_or_else(|| format!("it ended: {}", last_lines(&said.stderr).trim()))?;
        if let Some(why) = rpc_error(&response) {
            return Err(why);
        }
        running.note_session(keep, &response);
    }
    Ok(())
}

fn is_rpc_response(line: &Value) -> bool {
    line.get("id").is_some() && line.get("method").is_none()
}

/// Returns why a JSON-RPC request failed, if this line says that one did.
fn rpc_error(line: &Value) -> Option<String> {
    let error = line.get("id").and(line.get("error"))?;
    let words = [&error["message"], &error["data"]["details"]].map(Value::as_str);
    Some(words.into_iter().flatten().collect::<Vec<_>>().join(": "))
}

/// Returns the journal's lines for the last turn, or `None` if the journal is not as the profile
/// describes it.
async fn last_turn_in(journal: &Journal, running: &mut RunningAgent) -> Option<String> {
    let started = Instant::now();
    loop {
        let stored = read_agents_file(running.folder()?.path(), &journal.file).unwrap_or_default();
        let new = stored.get(running.journal_read..)?;
        if let Some(length) = length_to_end(journal, new).or((!journal.lags).then_some(new.len())) {
            running.journal_read += length;
            return Some(new[..length].to_owned());
        }
        if started.elapsed() > JOURNAL_TIMEOUT {
            return None;
        }
        tokio::time::sleep(JOURNAL_POLL).await;
    }
}

fn length_to_end(journal: &Journal, lines: &str) -> Option<usize> {
    let mut length = 0;
    lines.split_inclusive('\n').find_map(|line| {
        length += line.len();
        let line = json_object(line)?;
        journal.ends.iter().any(|end| end.matches(&line)).then_some(length)
    })
}
