//! A call, and the signature that it is checked against.

use serde_json::Value;

/// A call as its author wrote it. Nothing has been checked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Written {
    pub name: String,
    pub positional: Vec<Value>,
    /// In the order written, repeats included.
    pub named: Vec<(String, Value)>,
}
