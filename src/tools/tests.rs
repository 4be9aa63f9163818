//! The registry and the check of a call.
