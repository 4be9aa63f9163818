//! The one place where what an action did becomes words for the model.
//!
//! Nothing here gives its text out except `Answer`, which masks it. So no result can go unmasked.

mod answer;
mod failure;
mod refusal;
mod report;
mod results;
mod text;

pub use answer::{Answer, Form};
pub(super) use failure::fail;
pub use failure::{Failure, Result};
pub use results::RunSettings;
pub use text::Words;
