//! A tool's arguments as shell words.

use clap::CommandFactory;
use serde_json::Value;

use crate::call::{Kind, Signature, Written};
use crate::cli::args::{AGENT, ToolArgs};
use crate::cli::piped;
use crate::event::Stop;
use crate::text;
use crate::tools::Entry;

/// What follows the tool's name.
pub struct Words {
    pub written: Written,
    /// Those that are ours, not the tool's.
    pub options: Vec<String>,
    /// The text argument, if it was given as `-` or is missing.
    pub from_stdin: Option<String>,
}

impl Words {
    /// Only a known flag is one, so that text may start with `-`.
    pub fn split(name: &str, words: &[String], signature: &Signature) -> Result<Self, Stop> {
        let mut ours = ToolArgs::command();
        ours.build();
        let (mut written, mut options) =
            (Written { name: name.into(), ..Written::default() }, Vec::new());
        let text =
            signature.params.iter().find(|param| ["text", "command"].contains(&&*param.name));
        let required = signature.params.iter().filter(|param| param.required);
        let lacks_one = |written: &Written| {
            required
                .clone()
                .filter(|param| !written.named.iter().any(|named| named.0 == param.name))
                .count()
                > written.positional.len()
        };
        let (mut words, mut dash) = (words.iter(), false);
        while let Some(word) = words.next() {
            let (flag, value) =
                word.split_once('=').map_or((&**word, None), |(flag, value)| (flag, Some(value)));
            let long = flag
                .strip_prefix("--")
                .filter(|long| long.chars().all(|c| c.is_ascii_lowercase() || "-_".contains(c)));
            let param = signature
                .params
                .iter()
                .find(|param| long.is_some_and(|long| long.replace('-', "_") == param.name));
            let option = ours
                .get_arguments()
                .filter(|arg| arg.get_help_heading() != Some(AGENT))
                .find(|arg| {
                    (long.is_some() && arg.get_long() == long)
                        || arg.get_short().is_some_and(|short| *word == format!("-{short}"))
                });
            if word == "--" {
                written.positional.extend(words.by_ref().map(|word| Value::from(&**word)));
            } else if let Some(param) = param {
                let value = value
                    .or((param.kind == Kind::Flag).then_some("true"))
                    .or_else(|| words.next().map(|it| &**it));
                let value = value.ok_or_else(|| Stop::usage(format!("{flag} needs a value")))?;
                match written.named.iter_mut().find(|(name, _)| *name == param.name) {
                    _ if value == "-" && text.is_some_and(|text| text.name == param.name) => {
                        dash = true
                    }
                    Some((_, Value::Array(items))) => items.push(value.into()),
                    _ if param.kind == Kind::List => {
                        written.named.push((param.name.clone(), vec![value].into()))
                    }
                    _ => written.named.push((param.name.clone(), value.into())),
                }
            } else if let Some(option) = option {
                let takes_next = value.is_none()
                    && option.get_action().takes_values()
                    && !option.is_require_equals_set();
                options.extend(
                    [word].into_iter().chain(takes_next.then(|| words.next()).flatten()).cloned(),
                );
            } else if long.is_some() && !lacks_one(&written) {
                return Err(Stop::usage(format!(
                    "there is no flag {flag}. See --help, or put -- before text that looks like one"
                )));
            } else if word == "-" && text.is_some() {
                dash = true;
            } else {
                written.positional.push((&**word).into());
            }
        }
        let from_stdin =
            text.filter(|text| dash || (text.required && lacks_one(&written) && piped::is_piped()));
        Ok(Self { from_stdin: from_stdin.map(|param| param.name.clone()), written, options })
    }
}

/// `read TARGET [--lines] [--new-only]`
pub fn usage(entry: &Entry) -> String {
    let words = entry.signature.params.iter().map(|param| match (param.required, &param.kind) {
        (true, Kind::List) => format!(" {}...", param.name.to_uppercase()),
        (true, _) => format!(" {}", param.name.to_uppercase()),
        (false, _) if param.name == "target" => " [TARGET]".into(),
        (false, _) => format!(" [--{}]", param.name.replace('_', "-")),
    });
    format!("{}{}", entry.short_name(), words.collect::<String>())
}

pub fn help(entry: &Entry) -> String {
    let Signature { summary, details, params, .. } = &entry.signature;
    let rows: Vec<_> = params
        .iter()
        .map(|param| [format!("  --{}", param.name.replace('_', "-")), param.described()])
        .collect();
    let flags = text::table(rows.iter().map(|row| &row[..]));
    format!(
        "{summary} {details}\n\nUsage: kimi-tmux tool {}\n\n{flags}\n\nEach can be given by position too, in this order.",
        usage(entry)
    )
}
