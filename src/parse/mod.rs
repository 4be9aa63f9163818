//! Reply text in, calls and problems out. `docs/calls.md` has the rules.

mod cursor;
mod dialect;
mod fence;
mod literal;
mod markdown;
mod marker;
mod problem;
mod repeat;
mod scan;
mod string;
#[cfg(test)]
mod tests;

use crate::call::Written;
pub use problem::Problem;

/// What a tool does to the world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Changes,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Parsed {
    /// The remark that goes with the calls, or the answer if there are none.
    pub prose: String,
    /// In the order written. What follows a problem may be a piece of the broken call,
    /// so the caller must skip the later calls that change anything.
    pub calls: Vec<Result<Written, Problem>>,
    /// The reply to replay: no reasoning, and nothing from an invented result on.
    pub kept: String,
}

/// Finds the calls in a reply. `effect_of` gives `None` for a name that is no tool.
pub fn parse(reply: &str, effect_of: &dyn Fn(&str) -> Option<Effect>) -> Parsed {
    let reply =
        crate::text::without_colour(reply.trim_start_matches('\u{feff}')).replace("\r\n", "\n");
    scan::scan(&reply, effect_of)
}
