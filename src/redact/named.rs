//! Values that what stands before them gives away: `API_KEY=…`, `Bearer …`, `://user:…@`.

use std::ops::Range;

use super::found::Found;
use super::wrap;

#[derive(Clone, Copy, PartialEq)]
enum Secret {
    /// Chosen by a person, so it may look like any word.
    Password,
    /// Made by a machine, under a name that code uses for other things too.
    Token,
    /// Only a random value is a secret.
    Key,
    /// An HTTP header: a scheme, then the secret.
    Header,
}

/// How names end, in small letters and with no `_` or `-`. The first that fits counts.
#[rustfmt::skip]
const NAMES: [(Secret, &[&str]); 4] = [
    (Secret::Password, &["password", "passwd", "passphrase", "secret", "secretkey"]),
    (Secret::Token, &[
        "token", "apikey", "accesskey", "privatekey", "accountkey", "encryptionkey", "signingkey",
        "masterkey", "secretkeybase", "keydata", "credential", "credentials",
    ]),
    (Secret::Header, &["authorization"]),
    (Secret::Key, &["key", "auth"]),
];
/// These count only as the last word of several: `PWD` and `PASS:` are something else.
const SHORT_PASSWORDS: [&str; 3] = ["_pass", "_pwd", "_pw"];
#[rustfmt::skip]
const NOT_VALUES: [&str; 20] = [
    "true", "false", "yes", "no", "null", "none", "nil", "undefined", "str", "string", "bytes", "bool",
    "required", "optional", "missing", "invalid", "incorrect", "unset", "ok", "files",
];
const LONGEST_NAME: usize = 64;

pub fn find(text: &str, found: &mut Found) {
    let mut searched = 0;
    for (at, byte) in text.bytes().enumerate() {
        if !matches!(byte, b'=' | b':' | b'-') || at < searched {
            continue;
        }
        let value = match byte {
            b'-' => after_flag(text, at),
            _ if text[at..].starts_with("://") => {
                found.extend(in_url(text, at + 3).into_iter().flatten());
                continue;
            }
            _ => assigned(text, at, &mut searched),
        };
        let Some(mut piece) = value else { continue };
        while let Some(next) = wrap::next_line(text, piece.end) {
            let next = wrap::run(text, next, "_-+/=.");
            if !wrap::continues(text, &piece, &next) {
                break;
            }
            found.push(std::mem::replace(&mut piece, next));
        }
        searched = piece.end;
        found.push(piece);
    }
}

fn secret_named(name: &str) -> Option<Secret> {
    let letters =
        || name.bytes().rev().filter(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase());
    let ends_with = |end: &&str| letters().take(end.len()).eq(end.bytes().rev());
    let ends_with_word = |end: &&str| {
        name.get(name.len().saturating_sub(end.len())..)
            .is_some_and(|last| last.eq_ignore_ascii_case(end))
    };
    let listed =
        NAMES.iter().find(|(_, ends)| ends.iter().any(ends_with)).map(|(secret, _)| *secret);
    listed.or_else(|| SHORT_PASSWORDS.iter().any(ends_with_word).then_some(Secret::Password))
}

/// The password in `://user:password@host`, where `@host` may be on the next line.
fn in_url(text: &str, start: usize) -> Option<Found> {
    let first = bare(text, start, "/\"'");
    let from = start + text[first.clone()].find(':')? + 1;
    let up_to_host = |range: Range<usize>| Some(range.start..range.start + text[range].rfind('@')?);
    if let Some(password) = up_to_host(from..first.end) {
        return (!is_stand_in(&text[password.clone()])).then(|| vec![password]);
    }
    let is_port = text[from..first.end].parse::<u16>().is_ok();
    let next = wrap::next_line(text, first.end).filter(|_| !is_port)?;
    Some(vec![from..first.end, up_to_host(bare(text, next, "/\"'"))?])
}

/// The value in `--password hunter2`. In help text a plain word follows the flag.
fn after_flag(text: &str, at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with("--") || !text[..at].ends_with(' ') {
        return None;
    }
    let flag = wrap::run(text, at, "-");
    let secret = secret_named(&text[flag.clone()])?;
    let rest = text[flag.end..].strip_prefix(' ').filter(|rest| !rest.starts_with('-'))?;
    let value =
        quoted(text, flag.end + 1).unwrap_or_else(|| bare(text, text.len() - rest.len(), ""));
    is_unlike_code(&text[value.clone()], secret).then_some(value)
}

/// The value after the `=` or `:` at `at`. A long one that is no secret moves `searched` on.
fn assigned(text: &str, at: usize, searched: &mut usize) -> Option<Range<usize>> {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_NAME))..at];
    let to_name = near.trim_end_matches(' ').trim_end_matches(['"', '\'', ']', '\\']);
    let before = to_name.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    let name = &to_name[before.len()..];
    let secret = secret_named(name).filter(|_| !before.ends_with('/'))?;

    let sign =
        [":=", "=>", "==", "::", "=", ":"].into_iter().find(|sign| text[at..].starts_with(sign))?;
    if matches!(sign, "==" | "::") {
        return None;
    }
    let start = text.len() - text[at + sign.len()..].trim_start_matches([' ', '\t']).len();
    let tight = sign == "=" && start == at + 1;
    if sign == "=" && !tight && !near.ends_with(' ') {
        return None;
    }
    if secret == Secret::Header {
        return after_scheme(text, start);
    }

    let variable = tight && !name.contains(char::is_lowercase);
    let in_quotes = quoted(text, start);
    let range = in_quotes
        .clone()
        .unwrap_or_else(|| bare(text, start, if variable { "" } else { "&;,\"'" }));
    let (value, after) = (&text[range.clone()], &text[range.end..]);
    if value.len() > LONGEST_NAME {
        *searched = range.end;
    }
    let alone = || {
        let line = before.rsplit('\n').next().unwrap_or(before);
        let ends =
            after.trim_start_matches(wrap::is_border).chars().next().is_none_or(|c| c == '\n');
        !line.contains(char::is_alphabetic) && ends
    };
    let plain_word =
        value.chars().all(|c| c.is_alphanumeric() || c == '-') && secret_named(value).is_none();
    let is_secret = match secret {
        _ if is_stand_in(value) => false,
        Secret::Key if variable => is_unlike_code(value, Secret::Token) && value.len() >= 16,
        Secret::Key => is_unlike_code(value, secret),
        Secret::Token
            if value.len() < 8
                && value.trim_start_matches('#').bytes().all(|byte| byte.is_ascii_hexdigit()) =>
        {
            false
        }
        _ if variable || in_quotes.is_some() => true,
        _ if tight && plain_word && !after.starts_with(',') => true,
        Secret::Password if plain_word && !after.starts_with([',', ';']) && alone() => true,
        _ => is_unlike_code(value, secret),
    };
    is_secret.then_some(range)
}

fn after_scheme(text: &str, start: usize) -> Option<Range<usize>> {
    let scheme = wrap::run(text, start + usize::from(text[start..].starts_with(['"', '\''])), "");
    let known = ["bearer", "basic", "token"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(&text[scheme.clone()]));
    let value = (known && text[scheme.end..].starts_with(' '))
        .then(|| wrap::run(text, scheme.end + 1, "_-+/=.~"))?;
    (value.len() >= 8).then_some(value)
}

/// What is inside the quotes at `start`, up to the end of the line at most.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| text[start..].starts_with(quote))?;
    let start = start + quote.len();
    let mut chars = text[start..].char_indices();
    while let Some((offset, c)) = chars.next() {
        let at = start + offset;
        if text[at..].starts_with(quote) {
            return Some(start..at);
        } else if c == '\n' {
            break;
        } else if c == '\\' && !text[at..].starts_with("\\\n") {
            chars.next();
        }
    }
    // With no end, it is a value that wraps, or the end of a string such as "Password: ".
    Some(wrap::run(text, start, "_-+/=."))
}

fn bare(text: &str, start: usize, stops: &str) -> Range<usize> {
    let ends = |c: char| c.is_whitespace() || c != '|' && wrap::is_border(c) || stops.contains(c);
    start..text[start..].find(ends).map_or(text.len(), |length| start + length)
}

/// A reference, a placeholder, a path or a setting, in the place of a secret.
fn is_stand_in(value: &str) -> bool {
    let is_path = ["/", "~/", "./"].iter().any(|start| value.starts_with(start))
        && !wrap::looks_random(value);
    let is_reference = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.chars().all(|c| c.is_ascii_alphabetic() || "_\"'".contains(c))
    });
    is_path
        || is_reference
        || value.starts_with(['{', '<', ' ', ')', ','])
        || !value.contains(char::is_alphanumeric)
        || NOT_VALUES.iter().any(|word| word.eq_ignore_ascii_case(value))
}

fn is_unlike_code(value: &str, secret: Secret) -> bool {
    let is_expression =
        value.contains(['(', '[', '<']) || value.contains("::") || value.starts_with(['&', '_']);
    let is_name = |part: &str| part.len() < 24 && part.starts_with(char::is_alphabetic);
    let is_member =
        secret != Secret::Password && value.contains('.') && value.split('.').all(is_name);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let random = value.len() >= 16 && wrap::looks_random(value);
    !is_expression
        && !is_member
        && !is_stand_in(value)
        && match secret {
            Secret::Password => {
                random || value.len() >= 4 && (has_digit || value.contains(['!', '@', '#', '%']))
            }
            Secret::Token => {
                random || has_digit && value.len() >= 8 && value.contains(char::is_alphabetic)
            }
            Secret::Key | Secret::Header => random && has_digit,
        }
}
