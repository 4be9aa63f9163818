//! Screens that are built to be slow, for the tests and for `benches/growth.rs`.

/// What a screen repeats.
#[rustfmt::skip]
pub const UNITS: [&str; 29] = [
    "sk-", "sk-a\n", "key=", "key=\"", "key='a ", "token:", "token=a(", "://", "://a:", " --", " --key a", " ", "s ", "|", "=", "a\n",
    "token ", "token value:", "cookie:a=b;", "login(a,", "<key>", "key", "@tcp(", "token=$a{",
    "curl -u a ", "aB3\n", "secret=aB3dE\n", "authorization:basic ", "src/main.rs:12: let key = keys.next(); // a line of code\n",
];
