//! Passwords that some programs take after a flag of one letter: `mysql -phunter2`, or from an `echo`.

use std::ops::Range;

use super::Secrets;
use super::value::{Shape, shape};

#[derive(Clone, Copy, PartialEq)]
enum FlagForm {
    /// The form `-pSECRET`. What follows a space is something else.
    Joined,
    /// The form `-p SECRET`, with or without the space.
    Either,
    /// The form `-u user:SECRET`, with or without the space.
    AfterUser,
}

/// Programs, each with its flag for a password. The same letters mean other things to other
/// programs.
const FLAGS: [(&[&str], &str, FlagForm); 10] = [
    (&["mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump"], "-p", FlagForm::Joined),
    (&["sshpass", "mongo", "mongosh", "mongodump", "twine"], "-p", FlagForm::Either),
    (&["redis-cli", "valkey-cli"], "-a", FlagForm::Either),
    (&["sqlcmd", "mosquitto_sub", "mosquitto_pub", "ipmitool"], "-P", FlagForm::Either),
    (&["ldapsearch"], "-w", FlagForm::Either),
    (
        &["docker login", "podman login", "az login", "oc login", "registry login"],
        "-p",
        FlagForm::Either,
    ),
    (&["zip", "unzip"], "-P", FlagForm::Either),
    (&["IDENTIFIED"], "BY", FlagForm::Either),
    (&["curl"], "-u", FlagForm::AfterUser),
    (&["curl"], "--user", FlagForm::AfterUser),
];
/// How far after the program's name its flag is looked for, which keeps the search linear.
const REACH: usize = 300;

/// These flags make a program read its password from a pipe.
const FROM_STDIN: [&str; 3] = ["--password-stdin", "--with-token", "sudo -S"];

pub fn find(text: &str, found: &mut Secrets) {
    for (at, _) in FROM_STDIN.iter().flat_map(|flag| text.match_indices(flag)) {
        let start = text.ceil_char_boundary(at.saturating_sub(REACH));
        let line = text[start..at].rsplit('\n').next().unwrap_or_default();
        let echo = line.rsplit_once('|').map_or("", |(echo, _)| echo);
        let secret = value(echo, "echo -n", FlagForm::Either)
            .or_else(|| value(echo, "echo", FlagForm::Either));
        found.extend(secret.map(|it| at - line.len() + it.start..at - line.len() + it.end));
    }
    for (programs, flag, form) in FLAGS {
        for (at, program) in programs.iter().flat_map(|program| text.match_indices(program)) {
            let end = at + program.len();
            if text[end..].starts_with(' ') && !text[..at].ends_with(char::is_alphanumeric) {
                let near = &text[end..text.floor_char_boundary(end + REACH)];
                let line = near.lines().next().unwrap_or_default();
                found.extend(value(line, flag, form).map(|it| end + it.start..end + it.end));
            }
        }
    }
}

fn value(arguments: &str, flag: &str, form: FlagForm) -> Option<Range<usize>> {
    let (at, _) = arguments
        .match_indices(flag)
        .find(|(at, _)| *at == 0 || arguments[..*at].ends_with(' '))?;
    let mut rest = &arguments[at + flag.len()..];
    if form != FlagForm::Joined {
        rest = rest.trim_start_matches([' ', '=']);
    }
    let quote = rest.chars().next().filter(|first| "'\"".contains(*first));
    rest = &rest[quote.map_or(0, char::len_utf8)..];
    let start = arguments.len() - rest.len();
    let word = rest.split(quote.unwrap_or(' ')).next()?;
    let user = if form == FlagForm::AfterUser { word.find(':')? + 1 } else { 0 };
    let is_none = word.starts_with('-') || shape(&word[user..]) == Shape::StandIn;
    (!is_none).then_some(start + user..start + word.len())
}
