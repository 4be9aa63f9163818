//! Says which pane was taken for an agent's name, when several run that agent.

use super::failure::{Failure, Result, named};
use super::text::Words;
use crate::pane::target::Preference;

pub fn with_preference(result: Result<Words>, preference: Option<&Preference>) -> Result<Words> {
    let Some(Preference { taken, passed_over }) = preference else { return result };
    let note = format!(
        "[took {taken}, the nearest to the user. The same agent also runs in {}]",
        named(passed_over)
    );
    match result {
        Ok(mut words) => {
            words.notes.insert(0, note);
            Ok(words)
        }
        Err(failure) => Err(Failure { words: format!("{}\n{note}", failure.words), ..failure }),
    }
}
