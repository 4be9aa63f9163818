//! Why an agent gave no reply, and what to do about it.

use crate::process;
use crate::profile::Profile;
use crate::text::one_line;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{name} was not found: {why}.{}", fix("Install it with", install))]
    Missing { name: String, why: String, install: Option<String> },
    #[error("{name} can't be used: {why}")]
    Unusable { name: String, why: String },
    #[error("{name} failed: {cause}{}", fix("Check its login and model", login))]
    Failed { name: String, cause: String, login: Option<String> },
    #[error("{name} can't keep the conversation: {why}")]
    NoTurns { name: String, why: String },
    #[error("{name} gave no reply within {seconds} s. Allow it more with --timeout SECS")]
    Timeout { name: String, seconds: f64 },
    #[error(
        "the prompt has {bytes} bytes, and {name} takes at most {limit}. Shorten the task, or use \
         an agent that takes more on stdin"
    )]
    TooLong { name: String, bytes: usize, limit: usize },
}

fn fix(lead: &str, how: &Option<String>) -> String {
    how.as_ref().map(|how| format!("\n{lead}: {how}")).unwrap_or_default()
}

const ABOUT_LOGIN: &[&str] = &[
    "401",
    "403",
    "unauthorized",
    "auth",
    "authenticate",
    "authentication",
    "api key",
    "no key",
    "login",
    "log in",
    "logged in",
    "signed in",
    "llm not set",
    "no model",
];
const PASSING: &[&str] = &[
    "429",
    "500",
    "502",
    "503",
    "504",
    "529",
    "overloaded",
    "rate limit",
    "timed out",
    "temporarily",
    "connection error",
    "connection reset",
    "connection closed",
    "econnreset",
];

impl Error {
    pub(super) fn unusable(profile: &Profile, why: impl ToString) -> Self {
        Self::Unusable { name: profile.name.clone(), why: why.to_string() }
    }

    pub(super) fn no_turns(profile: &Profile, why: &str) -> Self {
        Self::NoTurns { name: profile.name.clone(), why: one_line(why, 160) }
    }

    pub(super) fn failed(profile: &Profile, cause: String) -> Self {
        let login = profile.login.clone().filter(|_| says_any(&cause, ABOUT_LOGIN));
        Self::Failed { name: profile.name.clone(), cause, login }
    }

    pub(super) fn process(profile: &Profile, error: process::Error) -> Self {
        Self::Failed { name: profile.name.clone(), cause: error.to_string(), login: None }
    }

    /// Whether the same request may work in a moment.
    pub(super) fn is_passing(&self) -> bool {
        matches!(self, Self::Failed { cause, login: None, .. } if says_any(cause, PASSING))
    }
}

/// Whole words only: the port 15003 is no status 500.
fn says_any(text: &str, phrases: &[&str]) -> bool {
    let words = text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " ");
    let words = format!(" {words} ");
    phrases.iter().any(|phrase| words.contains(&format!(" {phrase} ")))
}
