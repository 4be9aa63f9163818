//! Whether what looks like a shell's prompt asks for the rest of a command, or for an answer to one.
//!
//! A shell's terminal is the same there as at its own prompt, so only the screen can tell.

use super::prompt::{ends_like_prompt, holds_prompt};
use super::script::is_end_marker;

/// How zsh names what is still open.
#[rustfmt::skip]
const STILL_OPEN: [&str; 20] = [
    "quote", "dquote", "bquote", "heredoc", "heredocd", "pipe", "cmdand", "cmdor", "cmdsubst", "subsh", "cursh",
    "for", "while", "if", "then", "else", "case", "function", "array", "math",
];
/// What shells and starship ask for the rest with, unless they are told otherwise.
const USUAL: [&str; 2] = [">", "∙"];
const BLOCKS: [(&[&str], &str); 3] =
    [(&["for", "while", "until", "select"], "done"), (&["if"], "fi"), (&["case"], "esac")];

/// The command that is not finished, as the screen shows it. `text` ends in the row of `prompt`.
pub fn command(text: &str, prompt: &str) -> Option<String> {
    let prompt = prompt.trim();
    let lines: Vec<_> = text.lines().rev().take_while(|line| !is_end_marker(line)).collect();
    let is_other = |line: &&str| !line.trim_start().starts_with(prompt);
    // Rows under this same prompt are further lines of the command, or else earlier commands.
    let nearest = lines.iter().position(is_other);
    let at_a_prompt = lines.iter().position(|line| is_other(line) && holds_prompt(line));
    let may_be_second = !prompt.is_empty()
        && !prompt.contains(char::is_alphanumeric)
        && (!ends_like_prompt(prompt) || prompt.ends_with('>') || prompt.starts_with('…'));
    let is_open = names_what_is_open(prompt)
        || (may_be_second && nearest.is_some_and(|at| is_unfinished(lines[at])))
        || (USUAL.contains(&prompt) && at_a_prompt.is_some());
    let shown = lines.iter().take(at_a_prompt.or(nearest).unwrap_or(0) + 1).rev();
    is_open.then(|| shown.copied().collect::<Vec<_>>().join("\n"))
}

/// As `cmdand>` or `… dquote ❯`.
fn names_what_is_open(prompt: &str) -> bool {
    let mut words = prompt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    prompt.contains(char::is_alphabetic)
        && !prompt.contains(['/', '~'])
        && words.all(|word| STILL_OPEN.contains(&word))
}

/// Whether the prompt is that of fish's `read`, or of a `read` or a `vared` on the line above.
pub fn is_reading(text: &str, prompt: &str) -> bool {
    let (question, line) = (prompt.trim(), text.lines().nth_back(1).unwrap_or_default());
    let mut arguments = [" read ", " vared "].into_iter().filter_map(|name| line.split_once(name));
    question == "read>"
        || (question.contains(char::is_alphabetic)
            && arguments.any(|(_, rest)| rest.contains(question)))
}

fn is_unfinished(line: &str) -> bool {
    let count = |sign: char| line.matches(sign).count();
    let words: Vec<_> = line.split([' ', ';']).collect();
    let is_in_a_block = |(starts, end): &(&[&str], &str)| {
        starts.iter().any(|start| words.contains(start)) && !words.contains(end)
    };
    ["&&", "|", "\\", "()"].iter().any(|operator| line.ends_with(operator))
        || line.contains("<<")
        || ['\'', '"', '`'].into_iter().any(|quote| count(quote) % 2 == 1)
        || count('(') > count(')')
        || count('{') > count('}')
        || (holds_prompt(line) && BLOCKS.iter().any(is_in_a_block))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unfinished(screen: &str) -> Option<String> {
        command(screen, screen.lines().last().unwrap())
    }

    #[test]
    fn the_rest_of_a_command_is_asked_for_under_any_prompt() {
        #[rustfmt::skip]
        let screens = [
            "❯ touch a &&\n∙", "❯ cat <<E\none\n∙", "$ cat <<E\n... one\n...", "$ echo \"a\n→", "app: ls |\n>",
            "% ls \\\n… ❯", "% ls &&\ncmdand ❯", "% for a in b\nfor dquote>", "$ for a in b; do\n>>",
        ];
        for screen in screens {
            assert_eq!(
                unfinished(&format!("old\n{screen}")).unwrap().lines().count(),
                screen.lines().count(),
                "{screen}"
            );
        }
    }

    #[test]
    fn a_read_with_a_line_editor_is_told_by_its_command() {
        assert!(is_reading("> read -P 'Name> ' n\nName>", "Name> "));
        assert!(is_reading("% vared -p 'Name: ' n\nName:", "Name: "));
        assert!(!is_reading("me$ read -p 'Name: ' n\nName: x\nme$", "me$ "));
    }

    #[test]
    fn a_prompt_of_ones_own_may_look_the_same() {
        #[rustfmt::skip]
        let screens = [
            ">", "~/app\n>", "> ls\na b\n>", "50% done\n# 123abc: exit 0\n>", "~/app on main\n→", "it's done\n$",
            "Bob's\n╰─❯", "a &&\n~/math ❯", "$ ls 'a\n# 123abc: exit 2\n→",
        ];
        for screen in screens {
            assert_eq!(unfinished(screen), None, "{screen}");
        }
    }
}
