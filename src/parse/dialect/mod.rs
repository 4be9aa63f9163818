//! The ways in which models spell a call.

mod definition;
mod hermes;
mod json;
mod kimi_k2;
mod kimi_k3;
mod python;
mod qwen;
mod statement;
mod tag;

pub use definition::{Calls, Dialect};
pub use statement::statement;

const DIALECTS: [&Dialect; 5] =
    [&hermes::DIALECT, &qwen::DIALECT, &kimi_k2::DIALECT, &kimi_k3::DIALECT, &tag::DIALECT];

/// The dialect whose block starts the text, and its opener.
pub fn opening(text: &str) -> Option<(&'static Dialect, &'static str)> {
    DIALECTS.into_iter().find_map(|dialect| {
        Some((dialect, *dialect.openers.iter().find(|opener| text.starts_with(**opener))?))
    })
}
