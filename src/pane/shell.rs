//! Telling an interactive shell from other programs, and speaking its language.

use super::foreground::program_name;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shell {
    /// bash, ksh and the like, which edit their own line.
    Bourne,
    /// Leaves line editing to the terminal, so its modes don't tell when it is at its prompt.
    Dash,
    Zsh,
    Fish,
    /// A shell whose language is not spoken here.
    Other,
}

impl Shell {
    /// The shell that this command line starts, unless it runs a script.
    pub fn interactive(command_line: &[String]) -> Option<Self> {
        let shell = match program_name(command_line) {
            "bash" | "ksh" | "mksh" | "oksh" | "yash" => Self::Bourne,
            "sh" | "dash" | "ash" => Self::Dash,
            "zsh" => Self::Zsh,
            "fish" => Self::Fish,
            "csh" | "tcsh" | "nu" | "elvish" | "xonsh" | "pwsh" | "ion" | "osh" => Self::Other,
            _ => return None,
        };
        let mut arguments = command_line.iter().skip(1).map(String::as_str);
        while let Some(argument) = arguments.next() {
            match argument {
                "--rcfile" | "--init-file" | "--init-command" | "--config" | "-o" | "+o" | "-O"
                | "+O" => {
                    arguments.next();
                }
                "-C" if shell == Self::Fish => {
                    arguments.next();
                }
                // A script's name, or the text after -c.
                _ if !argument.starts_with(['-', '+']) => return None,
                _ => {}
            }
        }
        Some(shell)
    }

    pub fn quote(self, text: &str) -> String {
        match self {
            Self::Fish => format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'")),
            _ => shell_words::quote(text).into_owned(),
        }
    }

    /// Runs a file in this very shell, and survives a syntax error in it.
    pub fn source(self) -> &'static str {
        match self {
            Self::Fish => "source",
            Self::Dash => "command .",
            _ => ".",
        }
    }

    /// Sources a file with no pagers, and leaves the variables as they were, also on Ctrl-C.
    pub fn source_unpaged(self, file: &str) -> String {
        const PAGERS: [&str; 4] = ["PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER"];
        let names = PAGERS.join(" ");
        let set = PAGERS.map(|name| format!("{name}=cat")).join(" ");
        match self {
            // zsh doesn't export what is assigned before a builtin.
            Self::Zsh => format!(
                r#"{{ _kimi_tmux=$(typeset -p {names} 2>/dev/null); export {set}; . {file} }} always {{ unset {names}; eval "$_kimi_tmux"; unset _kimi_tmux }}"#
            ),
            // Without job control, a REPL in the file would pass for fish itself.
            Self::Fish => indoc::formatdoc! {"
                if status is-interactive-job-control
                    function _kimi_tmux --on-event fish_prompt; status job-control interactive; functions -e _kimi_tmux; end
                    status job-control full
                end
                {set} source {file}"
            },
            _ => format!("{set} {} {file}", self.source()),
        }
    }

    pub fn status(self) -> &'static str {
        if self == Self::Fish { "$status" } else { "$?" }
    }

    /// Whether the command could end the shell, now or at the user's next failing command.
    pub fn may_exit(self, command: &str) -> bool {
        // Each line is also read alone, since a quote in a heredoc can seem to open a string that
        // hides the lines after it.
        let code = [command]
            .into_iter()
            .chain(command.lines())
            .map(unquoted)
            .collect::<Vec<_>>()
            .join("\n");
        let mut commands = code.split([';', '&', '|', '\n', '(', ')', '{', '}']).map(|command| {
            let keyword = |word: &&str| ["then", "else", "do", "builtin", "command"].contains(word);
            command.split_whitespace().skip_while(keyword).collect::<Vec<_>>()
        });
        // In fish, `exit` ends only the file that it is in.
        self != Self::Fish
            && commands.any(|words| match words[..] {
                ["exit" | "logout" | "exec", ..] => true,
                ["eval", ..] => command.contains("exit"),
                ["set", ref options @ ..] => options.iter().any(|option| {
                    *option == "errexit" || (option.starts_with('-') && option.contains('e'))
                }),
                _ => false,
            })
    }
}

/// The command without its comments and what stands in quotes.
fn unquoted(command: &str) -> String {
    let mut code = String::new();
    let mut chars = command.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '#' if code.is_empty() || code.ends_with(char::is_whitespace) => {
                code.extend(chars.find(|&next| next == '\n'));
            }
            // A lone quote, as in a heredoc, hides nothing.
            '\'' | '"' if chars.as_str().contains(c) => drop(chars.find(|&next| next == c)),
            _ => code.push(c),
        }
    }
    code
}

/// Whether the text left of the cursor ends as the prompt of a shell does.
pub fn ends_like_prompt(line: &str) -> bool {
    line.trim_end().ends_with(['$', '#', '%', '>', '❯', '»', 'λ', '➜'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_that_runs_a_script_is_not_interactive() {
        let shell = |line: &str| Shell::interactive(&shell_words::split(line).unwrap());
        assert_eq!(shell("-zsh"), Some(Shell::Zsh));
        assert_eq!(shell("/bin/bash --rcfile x -i"), Some(Shell::Bourne));
        for line in ["bash deploy.sh", "sh -c 'read x'", "zsh -lc top", "vim bash"] {
            assert_eq!(shell(line), None, "{line}");
        }
    }

    #[test]
    fn exit_counts_only_as_a_command() {
        for command in [
            "exit 3",
            "eval 'exit 1'",
            "cat <<E\nit's\nE\nexit 1\necho 'x'",
            "cd x || exit",
            "set -euo pipefail; ls",
            "if x; then exit; fi",
            "# it's\nexit # 's",
        ] {
            assert!(Shell::Bourne.may_exit(command), "{command}");
        }
        for command in
            ["sh -c 'exit 41'", "echo exit", "docker exec x ls", "set +e", "echo \"a; exit\""]
        {
            assert!(!Shell::Bourne.may_exit(command), "{command}");
        }
    }
}
