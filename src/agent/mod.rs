//! Starts an agent by its profile and gets one reply.

mod error;
mod find;
mod launch;
mod prompt;
mod reply;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

pub use error::Error;
use find::VersionCache;
pub use find::{Found, locate, probe};
use launch::{Launch, Running};
pub use prompt::Prompt;
use reply::Heard;

use crate::limits::{MIB, REPLY_BYTES};
use crate::process::{self, Input, Said};
use crate::profile::{Line, Profile};
use crate::text::{nonce, one_line};

#[derive(Clone)]
pub struct Options {
    pub model: Option<String>,
    /// For one reply, with its retries.
    pub timeout: Duration,
    /// Takes the place of the profile's program.
    pub program: Option<PathBuf>,
    pub home: PathBuf,
    /// Our own cache folder. It holds known versions, and the folder that agents run in.
    pub cache: Option<PathBuf>,
    /// Our environment, which the agent inherits. `PATH` is read here.
    pub env: BTreeMap<String, String>,
    /// Tells the user of something that takes time.
    pub notice: Arc<dyn Fn(String) + Send + Sync>,
}

impl Options {
    fn expand(&self, word: &str) -> String {
        match word.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                format!("{}{rest}", self.home.display())
            }
            _ => word.to_owned(),
        }
    }
}

pub struct Agent {
    profile: Profile,
    options: Options,
    program: PathBuf,
    version: Option<VersionCache>,
    /// A process that gave the last reply and waits for more, with the instruction that it has.
    kept: Option<(Running, String)>,
}

impl Agent {
    pub async fn new(profile: Profile, options: Options) -> Result<Self, Error> {
        let program = locate(&profile, &options)?;
        let has_versions = !profile.versions.is_empty();
        let version =
            has_versions.then(|| VersionCache::new(&profile, &program, &options)).flatten();
        let mut profile = find::fit(profile, &program, version.as_ref()).await?;
        profile.model = options.model.clone().or(profile.model);
        match (profile.model.is_some(), profile.mentions("{model}")) {
            (true, false) => profile.command.args.extend(profile.model_args.clone()),
            (false, true) => {
                return Err(Error::unusable(&profile, "it needs a model. Name one with --model"));
            }
            _ => {}
        }
        Ok(Self { profile, options, program, version, kept: None })
    }

    /// How many bytes the instruction and the conversation may have together.
    pub fn budget(&self) -> usize {
        prompt::budget(&self.profile)
    }

    /// Dropping the future ends the agent's process. The next call starts a new one.
    pub async fn reply(&mut self, prompt: &Prompt<'_>) -> Result<String, Error> {
        let timeout = self.options.timeout;
        let reply = tokio::time::timeout(timeout, self.with_retries(prompt)).await;
        let reply = reply.unwrap_or_else(|_| {
            Err(Error::Timeout { name: self.profile.name.clone(), seconds: timeout.as_secs_f64() })
        });
        if let (Err(_), Some(version)) = (&reply, &self.version) {
            // Another version may have come to stand behind the same file.
            version.forget();
        }
        reply
    }

    /// Nothing of a failed attempt is returned, so a retry can't repeat a call.
    async fn with_retries(&mut self, prompt: &Prompt<'_>) -> Result<String, Error> {
        for retry in 0..self.profile.retries {
            match self.attempt(prompt).await {
                Err(error) if error.is_passing() => {
                    let pause = 1 << retry.min(5);
                    let error = one_line(&error.to_string(), 160);
                    (self.options.notice)(format!("{error} (trying again in {pause} s)"));
                    tokio::time::sleep(Duration::from_secs(pause)).await;
                }
                result => return result,
            }
        }
        self.attempt(prompt).await
    }

    async fn attempt(&mut self, prompt: &Prompt<'_>) -> Result<String, Error> {
        let kept = self.kept.take().filter(|(_, instruction)| instruction == prompt.instruction);
        if let (Some((mut running, _)), Some(news)) = (kept, prompt.news) {
            let said = self.talk(&mut running, &prompt::escape(&self.profile, news)).await?;
            let crashed =
                said.status.is_some_and(|end| end.code().is_none() || said.stdout.is_empty());
            if !crashed {
                return self.finish(running, &said, prompt);
            }
            (self.options.notice)(format!("{} has ended; starting it again", self.profile.name));
        }

        let (system, text) = prompt::compose(&self.profile, prompt)?;
        let (profile, options, program) = (&self.profile, &self.options, &self.program);
        let launch = Launch { profile, options, program, system: &system, prompt: &text };
        let mut running = launch.start()?;
        let mut said = self.talk(&mut running, &text).await?;
        // Only with the instruction in it is the prompt sure not to be a part of a real reply.
        if system.is_empty()
            && self.profile.reply.text.is_none()
            && let Some((_, after_echo)) = said.stdout.split_once(text.trim())
        {
            said.stdout = after_echo.to_owned();
        }
        self.finish(running, &said, prompt)
    }

    async fn talk(&self, running: &mut Running, text: &str) -> Result<Said, Error> {
        let Profile { keep, reply, .. } = &self.profile;
        let ping = keep.as_ref().map(|keep| format!("{}{}", keep.ping, nonce()));
        let lines = keep.as_ref().zip(ping.as_ref()).map(|(keep, ping)| {
            let line = |text: &str| keep.send.replace("{prompt_json}", &json!(text).to_string());
            format!("{}\n{}\n", line(text), line(ping))
        });
        let input = match &lines {
            Some(lines) => Input::More(lines.as_bytes()),
            None => Input::Last(if self.profile.takes_stdin() { text.as_bytes() } else { b"" }),
        };
        let is_last = |line: &[u8]| {
            let line = || String::from_utf8_lossy(line);
            let at_end = |end: &Line| reply::object(&line()).is_some_and(|l| end.matches(&l));
            ping.as_ref().is_some_and(|ping| line().contains(ping))
                || reply.until.as_ref().is_some_and(at_end)
        };
        // Besides the reply, it may echo the prompt. JSON lines may hold both twice, and escaped.
        let limit = (REPLY_BYTES + text.len()) * if reply.text.is_some() { 4 } else { 1 };
        running.group.talk(input, limit, is_last).await.map_err(|error| match error {
            process::Error::TooMuch(_) => self.too_much(),
            error => Error::process(&self.profile, error),
        })
    }

    fn too_much(&self) -> Error {
        let cause =
            format!("it printed more than {} MiB, the limit for a reply", REPLY_BYTES / MIB);
        Error::failed(&self.profile, cause)
    }

    fn finish(
        &mut self,
        running: Running,
        said: &Said,
        prompt: &Prompt<'_>,
    ) -> Result<String, Error> {
        let format = &self.profile.reply;
        let Heard { mut text, calls, .. } =
            reply::read(format, said).map_err(|cause| Error::failed(&self.profile, cause))?;
        if let (Some(record), Some(folder)) = (&format.record, &running.folder)
            && let Some(stored) = launch::own_file(folder.path(), &record.file)
            && let Some(last_attempt) = reply::last_message(&record.text, &stored)
            && !last_attempt.trim().is_empty()
            && text.trim_end().ends_with(last_attempt.trim())
        {
            text = last_attempt;
        }
        if !calls.is_empty() {
            let lines: String = calls.iter().map(|call| format!("{call}\n")).collect();
            text += &format!("\n\n```tool\n{lines}```");
        } else if self.profile.keep.is_some() && said.status.is_none() {
            self.kept = Some((running, prompt.instruction.to_owned()));
        }
        match prompt::unescape(&self.profile, text).trim_start_matches('\n').trim_end() {
            "" => Err(Error::failed(&self.profile, "it gave no reply".into())),
            text if text.len() > REPLY_BYTES => Err(self.too_much()),
            text => Ok(text.to_owned()),
        }
    }
}
