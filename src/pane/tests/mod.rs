//! Tables of decisions, on looks that were recorded from real programs.

mod attention;
mod messages;
pub mod recorded;
mod rules;
mod states;
mod targets;
mod waits;
