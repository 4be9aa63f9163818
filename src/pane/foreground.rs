//! What the processes in front in a pane are: a known agent, a kimi-tmux, an editor or the like.

use super::screen::{KnownAgent, KnownAgents};
use crate::sys::{Foreground, Member};

/// Programs that a key binding runs inside the shell's own process group.
pub const PICKERS: [&str; 5] = ["fzf", "sk", "peco", "atuin", "mcfly"];
/// Programs that are driven by keys. They would take a message for commands, or put it in a file.
/// They can also show any text.
#[rustfmt::skip]
const KEYED: [&str; 20] = [
    "less", "more", "most", "man", "pager", "vi", "vim", "nvim", "view", "nano", "emacs", "hx", "micro",
    "top", "htop", "btop", "tig", "lazygit", "tmux", "screen",
];

impl Foreground {
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|member| program_name(&member.command_line))
    }

    pub fn runs(&self, programs: &[&str]) -> bool {
        self.programs().any(|program| programs.contains(&program))
    }

    /// The known agent that a member's command line names.
    pub fn agent<'a>(&self, known_agents: &'a KnownAgents) -> Option<&'a KnownAgent> {
        self.members.iter().find_map(|member| known_agents.identify(&member.command_line))
    }

    /// Whether a member is a kimi-tmux other than an MCP server, which never reads the terminal.
    pub(super) fn has_kimi_tmux(&self) -> bool {
        self.members.iter().any(|Member { command_line, .. }| {
            program_name(command_line) == env!("CARGO_PKG_NAME")
                && command_line.get(1).is_none_or(|it| it != "mcp")
        })
    }

    /// The editor, pager, picker or the like among the members.
    pub fn keyed_program(&self) -> Option<&str> {
        let members = self.members.iter().filter(|it| !is_tmux_command(&it.command_line));
        let mut programs = members.map(|member| program_name(&member.command_line));
        programs.find(|program| KEYED.contains(program) || PICKERS.contains(program))
    }

    /// Takes the member at this index for the leader, and drops those before it.
    pub(super) fn pass_to(&mut self, index: usize) {
        self.members.drain(..index);
        if let Some(leader) = self.members.first() {
            self.group = leader.pid;
            self.name = Some(program_name(&leader.command_line).into());
        }
    }
}

impl Member {
    /// The process's command line, with no folder before the program.
    pub(super) fn as_typed(&self) -> String {
        let Some((first, arguments)) = self.command_line.split_first() else {
            return String::new();
        };
        // A program that sets its own title, as npm does, has all its words in the first.
        let program = if first.contains(' ') { first } else { program_name(&self.command_line) };
        // With its quotes, a secret of several words is masked whole.
        let quoted = |argument: &String| match argument.split_once('=') {
            _ if !argument.contains(' ') => format!(" {argument}"),
            Some((flag, value)) if !flag.contains(' ') => format!(" {flag}='{value}'"),
            _ => format!(" '{argument}'"),
        };
        program.to_owned() + &arguments.iter().map(quoted).collect::<String>()
    }
}

/// The name of the program, with no folder and without the `-` of a login shell.
pub fn program_name(command_line: &[String]) -> &str {
    let path = command_line.first().map_or("", String::as_str);
    path.rsplit('/').next().unwrap_or(path).trim_start_matches('-')
}

/// Whether this is a tmux that runs commands and ends, as `tmux list-panes` does. Agents start
/// those while they work, and only a tmux that attaches takes keys.
fn is_tmux_command(command_line: &[String]) -> bool {
    if program_name(command_line) != "tmux" {
        return false;
    }
    let mut words = command_line.iter().skip(1).peekable();
    while let Some(flags) = words.next_if(|word| word.starts_with('-') && *word != "-V") {
        // These flags take a value, which is the next word unless it is joined to them.
        if flags.find(['c', 'f', 'L', 'S', 'T']) == Some(flags.len() - 1) {
            words.next();
        }
    }
    // tmux takes the start of a command's name for the whole.
    let attaches =
        |name: &str| "attach-session".starts_with(name) || "new-session".starts_with(name);
    let words: Vec<_> = words.collect();
    let mut names = words.split_inclusive(|word| word.ends_with(';')).filter_map(|it| it.first());
    !words.is_empty() && !names.any(|name| attaches(name.trim_end_matches(';')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tmux_that_attaches_takes_keys() {
        let takes_keys = |line: &str| {
            let command_line = line.split(' ').map(Into::into).collect();
            let members = vec![Member { pid: 1, command_line, is_fork: false }];
            Foreground { members, ..Foreground::default() }.keyed_program().is_some()
        };
        for line in [
            "tmux",
            "tmux -uL work",
            "tmux -Lconf a -t main",
            "tmux -S list-panes new -As main",
            "tmux set mouse on ; attach",
            "tmux start; new; split-window",
            "vim list-panes",
        ] {
            assert!(takes_keys(line), "{line}");
        }
        for line in
            ["tmux -u -V", "/bin/tmux -u -S a capture-pane -t a ; new-window", "tmux -La ls"]
        {
            assert!(!takes_keys(line), "{line}");
        }
    }
}
