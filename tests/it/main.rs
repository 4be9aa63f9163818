//! The built binary, on real tmux with a private socket and a scratch home.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod agents;
mod interface;
mod model;
mod receivers;
mod rig;
mod run;
