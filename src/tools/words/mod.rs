//! The one place where what an action did becomes words for the model.
//!
//! Nothing here gives its text out except `Answer` and the scene, which mask it. So no result can go unmasked.

mod answer;
mod board;
mod explanation;
mod facts;
mod failure;
mod preference;
mod refusal;
mod report;
mod results;
mod scene;
mod sections;
mod text;

pub use answer::{Answer, Form};
pub(super) use board::brief;
pub(super) use failure::fail;
pub use failure::{Failure, Result};
pub(super) use preference::with_preference;
pub use results::RunSettings;
pub(super) use scene::{Parts, Terms, describe};
pub(super) use sections::{Section, joined};
pub use text::Words;
