//! Starts an agent by its profile and gets one reply.

mod error;
mod find;
mod launch;
mod options;
mod prompt;
mod reply;
#[cfg(test)]
mod tests;
mod turn;

use std::path::PathBuf;
use std::time::Duration;

pub use error::Error;
use find::VersionCache;
pub use find::{Found, fit, locate, probe};
use launch::{Launch, Running};
pub use options::Options;
pub use prompt::Prompt;
use turn::Turn;

use crate::profile::Profile;
use crate::text::one_line;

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
        let mut profile = fit(profile, &program, version.as_ref()).await?;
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
        let (profile, options, program) = (&self.profile, &self.options, &self.program);
        let kept = self.kept.take().filter(|(_, instruction)| instruction == prompt.instruction);
        let mut continued = None;
        if let (Some((running, _)), Some(news)) = (kept, prompt.news) {
            let turn = Turn::take(profile, running, prompt::escape(profile, news)).await?;
            continued = Some(turn).filter(|turn| !turn.crashed());
            if continued.is_none() {
                (options.notice)(format!("{} has ended; starting it again", profile.name));
            }
        }
        let turn = match continued {
            Some(turn) => turn,
            None => {
                let (system, text) = prompt::compose(profile, prompt)?;
                let launch = Launch { profile, options, program, system: &system, prompt: &text };
                Turn::take(profile, launch.start()?, text).await?
            }
        };
        let (reply, waiting) = turn.finish()?;
        self.kept = waiting.map(|running| (running, prompt.instruction.to_owned()));
        Ok(reply)
    }
}
