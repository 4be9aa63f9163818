//! Masks secrets in pane text.
