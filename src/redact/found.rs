//! What each finder of secrets adds to.

use std::ops::Range;

/// Where the secrets are, in any order.
pub type Found = Vec<Range<usize>>;
