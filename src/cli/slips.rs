//! Slips in typing a task: words that pass for flags, and commands that pass for tasks.

use std::ffi::OsString;

use clap::{Arg, CommandFactory};

use super::args::{self, TaskArgs};
use crate::text;
use crate::tools::REGISTRY;

/// From this length on, a command's name is known even with two slips in it.
const LONG_NAME: usize = 7;

/// A task with short flags in its middle, as in `run grep -v error app.log`.
pub struct Unquoted {
    /// The task's words, with those flags as they were typed.
    pub words: Vec<String>,
    first_flag: String,
}

enum Piece {
    Word(String),
    /// With its value, where that is an argument of its own.
    ShortFlag(Vec<String>),
}

impl Unquoted {
    /// `arguments` are those after the program's name.
    pub fn among(arguments: &[OsString]) -> Option<Self> {
        let pieces = pieces(arguments);
        let is_word = Piece::is_word;
        let task = &pieces[pieces.iter().position(is_word)?..=pieces.iter().rposition(is_word)?];
        let first_flag = task.iter().find(|piece| !is_word(piece))?.typed().first()?.clone();
        Some(Self { words: task.iter().flat_map(Piece::typed).cloned().collect(), first_flag })
    }

    pub fn advice(&self) -> String {
        format!(
            "`{}` in the middle of the task also counts as a flag of kimi-tmux. \
             Quote the task to prevent that: kimi-tmux {}",
            text::one_line(&self.first_flag, 40),
            shell_words::quote(&text::one_line(&self.words.join(" "), 200))
        )
    }
}

/// For `run git commit -m fix` and `run git log --oneline`, whose flags are taken for ours.
pub fn advice_on_later_flags(arguments: &[OsString]) -> Option<String> {
    let pieces = pieces(arguments);
    let mut words = pieces.iter().filter(|piece| piece.is_word());
    let (first_word, _second_word) = (words.next()?.typed().first()?, words.next()?);
    let typed = arguments.iter().map(|argument| argument.to_string_lossy());
    let task: Vec<_> = typed.skip_while(|argument| argument != first_word).collect();
    let flag = task.iter().find(|argument| argument.len() > 1 && argument.starts_with('-'))?;
    (!arguments.contains(&"--".into())).then(|| {
        format!(
            "`{}` was read as a flag of kimi-tmux. If it belongs to the task, quote that: kimi-tmux {}",
            text::one_line(flag, 40),
            shell_words::quote(&text::one_line(&task.join(" "), 200))
        )
    })
}

/// For `-L work tool status`, which has tmux's own order of words, and is a task here.
pub fn advice_on_options_before_tool(arguments: &[OsString]) -> Option<String> {
    let typed: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let (options, rest) = typed.split_at(typed.iter().position(|word| word == "tool")?);
    let only_options = pieces(&arguments[..options.len()]).iter().all(|it| !it.is_word());
    let name = rest.get(1)?;
    let names_a_tool = REGISTRY.iter().any(|entry| entry.short_name() == name);
    (only_options && names_a_tool && !options.contains(&"--".into())).then(|| {
        let meant = shell_words::join(rest[..1].iter().chain(options).chain(&rest[1..]));
        format!(
            "did you mean `kimi-tmux {}`? After an option, `tool` is a word of a task for the model. \
             If it is meant as one, quote the task",
            text::one_line(&meant, 200)
        )
    })
}

pub fn ends_in_short_flag(arguments: &[OsString]) -> bool {
    matches!(pieces(arguments).last(), Some(Piece::ShortFlag(_)))
}

impl Piece {
    fn is_word(&self) -> bool {
        matches!(self, Self::Word(_))
    }

    fn typed(&self) -> &[String] {
        match self {
            Self::Word(word) => std::slice::from_ref(word),
            Self::ShortFlag(words) => words,
        }
    }
}

/// The arguments in their order, which clap does not keep, less the long flags.
fn pieces(arguments: &[OsString]) -> Vec<Piece> {
    let command = TaskArgs::command();
    let takes_value =
        |flag: &&Arg| flag.get_action().takes_values() && !flag.is_require_equals_set();
    let with_values: Vec<_> = command.get_arguments().filter(takes_value).collect();
    let mut arguments = arguments.iter().map(|argument| argument.to_string_lossy().into_owned());
    let mut pieces = Vec::new();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            pieces.extend(arguments.by_ref().map(Piece::Word));
        } else if let Some(name) = argument.strip_prefix("--") {
            if with_values.iter().any(|flag| flag.get_long() == Some(name)) {
                arguments.next();
            }
        } else if argument.len() > 1 && argument.starts_with('-') {
            // In `-qr3` the value is in the same argument, and in `-qr 3` it is the next.
            let wants_value = |letter| with_values.iter().any(|it| it.get_short() == Some(letter));
            let is_next = argument.split_once(wants_value).is_some_and(|(_, rest)| rest.is_empty());
            let value = is_next.then(|| arguments.next()).flatten();
            pieces.push(Piece::ShortFlag([argument].into_iter().chain(value).collect()));
        } else {
            pieces.push(Piece::Word(argument));
        }
    }
    pieces
}

/// What was probably meant by a task of this one word, such as `doctor` or `--help`.
pub fn command_like(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let command = args::command();
    let subcommands = command.get_subcommands().map(|subcommand| subcommand.get_name());
    let is_near = |meant: &&str| {
        let name = meant.trim_start_matches('-');
        let slips = if name.len() < LONG_NAME { 1 } else { 2 };
        word.len() <= name.len() + slips && strsim::damerau_levenshtein(&word, name) <= slips
    };
    subcommands.chain(["--help", "--version"]).find(is_near).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_short_flag_between_words_stays_in_the_task() {
        let table = [
            ("run grep -v error app.log", Some("run grep -v error app.log")),
            ("-q run grep -m 3 x -v", Some("run grep -m 3 x")),
            ("a -qr 3 b -r3 c --model m --read-only d", Some("a -qr 3 b -r3 c d")),
            ("run ls -l -- -x", Some("run ls -l -x")),
            ("-r 3 list panes -m big", None),
            ("--agent claude -v list - panes", None),
            ("-- run grep -v x", None),
        ];
        for (typed, task) in table {
            let arguments: Vec<_> = typed.split(' ').map(OsString::from).collect();
            let found = Unquoted::among(&arguments).map(|it| it.words.join(" "));
            assert_eq!(found.as_deref(), task, "{typed}");
        }
    }

    #[test]
    fn a_flag_after_several_words_gets_the_advice_to_quote() {
        let advice = |typed: &str| {
            advice_on_later_flags(&typed.split(' ').map(OsString::from).collect::<Vec<_>>())
        };
        assert!(advice("-q run git commit -m fix").unwrap().ends_with("'run git commit -m fix'"));
        assert!(advice("run git log --oneline").unwrap().starts_with("`--oneline`"));
        for typed in ["-r 3 list the panes", "task -q", "-- run ls -l"] {
            assert_eq!(advice(typed), None, "{typed}");
        }
    }

    #[test]
    fn options_before_a_tool_get_the_advice_to_move_them() {
        let advice = |typed: &str| {
            advice_on_options_before_tool(&typed.split(' ').map(OsString::from).collect::<Vec<_>>())
        };
        let given = advice("-L work --json tool read %3 --lines 5").unwrap();
        assert!(given.contains("`kimi-tmux tool -L work --json read '%3' --lines 5`"), "{given}");
        for task in
            ["-q tool tips are wrong", "-q which tool read it", "-q -- tool list", "-q tool"]
        {
            assert_eq!(advice(task), None, "{task}");
        }
    }

    #[test]
    fn a_near_miss_names_its_command_and_a_plain_word_none() {
        let misses = [("doctr", "doctor"), ("Demo", "demo"), ("tools", "tool"), ("hlep", "--help")];
        for (word, meant) in misses {
            assert_eq!(command_like(word).as_deref(), Some(meant));
        }
        for word in ["hello", "status", "go", "top", "docker", "deploy", "why"] {
            assert_eq!(command_like(word), None, "{word}");
        }
    }
}
