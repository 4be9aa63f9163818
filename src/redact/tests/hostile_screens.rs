//! Screens that are built to be slow, for the tests and for `benches/growth.rs`.

/// What a screen repeats.
#[rustfmt::skip]
pub const UNITS: [&str; 21] = [
    "sk-", "sk-a\n", "key=", "key=\"", "key='a ", "token:", "token=a(", "://", "://a:", " --", " --key a", " ", "s ", "|", "=", "a\n",
    "curl -u a ", "aB3\n", "secret=aB3dE\n", "authorization:basic ", "src/main.rs:12: let key = keys.next(); // a line of code\n",
];
