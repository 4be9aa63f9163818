//! An agent as data.
