//! Subcommands and flags. Those that are also config keys have their effects tested in `choices`.

use super::{
    agent_arguments, assert_has, assert_lacks, configure, fixture, install_agent, install_program,
    open_recorded_panes,
};
use crate::rig::{BASH, BINARY, Rig, Run, calls, until};

pub struct Flag {
    /// The long one comes last.
    pub spellings: Vec<String>,
    takes: Takes,
}

enum Takes {
    Nothing,
    /// As in `--read-only=false`.
    OptionalSwitch,
    Number,
    Text,
}

/// The flags in one of the released help pages.
pub fn flags_of(page: &str) -> Vec<Flag> {
    let help = fixture(&format!("help/{page}.txt"));
    let flag = |line: &str| {
        let usage = line.split("  ").next().unwrap();
        let takes = match usage.split_once('<').map(|(_, value)| value) {
            None => Takes::Nothing,
            Some("false>]") => Takes::OptionalSwitch,
            Some("N>" | "SECS>") => Takes::Number,
            Some(_) => Takes::Text,
        };
        let spellings = usage.split([' ', ',', '[']).filter(|word| word.starts_with('-'));
        Flag { spellings: spellings.map(String::from).collect(), takes }
    };
    help.lines().map(str::trim_start).filter(|line| line.starts_with('-')).map(flag).collect()
}

#[test]
fn each_flag_is_known_and_takes_a_value_if_it_did() {
    let rig = Rig::without_server();
    let mut pages = vec!["task", "doctor", "demo", "agents", "runs", "tool", "completions"];
    if cfg!(feature = "mcp") {
        pages.extend(["mcp", "mcp-setup"]);
    }
    for page in pages {
        let subcommand: Vec<_> = page.split('-').filter(|&word| word != "task").collect();
        // With `--help` last nothing is started, and a flag that lacks its value is still refused.
        let exits = |words: &[&str], code| {
            let run = Run::of(rig.binary(&subcommand).args(words).arg("--help"));
            assert_eq!(run.code, Some(code), "{page} {words:?}: {}", run.stderr);
        };
        exits(&["--no-such-flag"], 2);
        for flag in flags_of(page) {
            for spelling in &flag.spellings {
                match flag.takes {
                    Takes::Nothing => exits(&[spelling], 0),
                    Takes::OptionalSwitch => {
                        exits(&[spelling], 0);
                        exits(&[&format!("{spelling}=false")], 0);
                    }
                    Takes::Number => {
                        exits(&[spelling, "3"], 0);
                        exits(&[spelling], 2);
                    }
                    Takes::Text => {
                        exits(&[spelling, "inspect"], 0);
                        exits(&[spelling], 2);
                    }
                }
            }
        }
    }
}

#[test]
fn words_and_piped_input_are_the_task_and_stdout_is_the_answer() {
    let rig = Rig::new();
    let agent = rig.agent([calls(["list()"]), "The answer.".into()]);
    let mut command = rig.binary(&["--agent-cmd", &agent.command(), "--", "doctor", "-v", "this"]);
    assert_eq!(Run::fed(&mut command, b"piped words").exits(0).stdout, "The answer.\n");
    assert_has(&agent.prompts()[0], "doctor -v this");
    assert_has(&agent.prompts()[0], "piped words");
}

#[test]
fn quiet_shows_less_and_verbose_shows_more() {
    let rig = Rig::new();
    open_recorded_panes(&rig);
    let progress =
        |flags: &[&str]| rig.run_with(&rig.agent([calls(["read('log')"])]), flags).exits(0).stderr;
    let normal = progress(&[]);
    assert!(!normal.is_empty());
    assert_lacks(&normal, "linking");
    for quiet in ["-q", "--quiet"] {
        assert_eq!(progress(&[quiet]), "");
    }
    for verbose in ["-v", "--verbose"] {
        assert_has(&progress(&[verbose]), "linking");
    }
}

#[test]
fn interactive_takes_a_follow_up() {
    let rig = Rig::new();
    for flag in ["-i", "--interactive"] {
        let agent = rig.agent(["First answer.", "Second answer."]);
        let pane = rig.shell("", BASH);
        rig.enter(&pane, &format!("{BINARY} {flag} --agent-cmd '{}' begin", agent.command()));
        rig.await_text(&pane, "First answer.");
        until("the prompt", || rig.format(&pane, "#{cursor_x}") != "0");
        rig.enter(&pane, "one more thing");
        rig.await_text(&pane, "Second answer.");
        assert_has(&agent.prompts()[1], "one more thing");
    }
}

#[test]
fn demo_uses_the_agent_model_and_tmux_that_it_is_given() {
    for [agent_flag, model_flag] in [["-a", "-m"], ["--agent", "--model"]] {
        let rig = Rig::without_server();
        configure(&rig, toml::Table::new());
        install_agent(&rig, ["The real agent."]);
        let tmux = install_program(&rig, "own-tmux", r#"touch ~/used; exec tmux "$@""#);
        let mut demo = rig.binary(&["demo", agent_flag, "plain", model_flag, "small", "--tmux"]);
        assert_has(&Run::of(demo.arg(tmux)).exits(0).stdout, "The real agent.");
        assert_eq!(agent_arguments(&rig), ["--model", "small"]);
        assert!(rig.home.join("used").exists());
    }
}

#[test]
fn what_only_prints_still_prints() {
    let rig = Rig::without_server();
    let prints = |words: &[&str]| rig.exec(words).exits(0).stdout;
    for flag in ["-V", "--version"] {
        assert_eq!(prints(&[flag]), concat!("kimi-tmux ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    assert_has(&prints(&["-h"]), "--rounds");
    assert_has(&prints(&["tool", "--instruction"]), "kimi-tmux tool");
    assert_has(&prints(&["completions", "bash"]), "complete -F");
    assert_has(&prints(&["completions", "zsh"]), "#compdef kimi-tmux");
    assert_has(&prints(&["completions", "fish"]), "complete -c kimi-tmux");
    assert_has(&prints(&["completions", "man"]), ".TH");
}
