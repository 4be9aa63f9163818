//! The ways in which models spell a call. To add one, write its file and add its line below.

mod bare;
mod definition;
mod glm;
mod json;
mod python;
mod statement;

pub use definition::{Calls, Dialect};
pub use statement::statement;

/// Declares each module, and puts its `DIALECT` in `DIALECTS`.
///
/// The name and the `if` are for rustfmt, which follows `mod` lines into no macro but `cfg_if!`.
macro_rules! cfg_if {
    (if #[cfg(true)] { $(mod $name:ident;)+ }) => {
        $(mod $name;)+
        pub const DIALECTS: &[&Dialect] = &[$(&$name::DIALECT),+];
    };
}

// The list of dialects. Where two openers fit a text, the one listed first counts.
cfg_if! {
    if #[cfg(true)] {
        mod deepseek;
        mod gemma;
        mod harmony;
        mod hermes;
        mod invoke;
        mod kimi_k2;
        mod kimi_k3;
        mod llama;
        mod minimax_m3;
        mod mistral;
        mod qwen;
        mod tag;
    }
}

/// The dialect whose block starts the text, and its opener.
pub fn opening(text: &str) -> Option<(&'static Dialect, &'static str)> {
    DIALECTS.iter().find_map(|&dialect| {
        Some((dialect, *dialect.openers.iter().find(|opener| text.starts_with(**opener))?))
    })
}
