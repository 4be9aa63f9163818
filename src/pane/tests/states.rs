//! What each pane is doing, and what its look gives out.

use super::recorded::{look, look_saying, look_with};
use crate::pane::foreground::Member;
use crate::pane::line::{Line, Probe};
use crate::pane::look::Doing::{self, *};
use crate::pane::shell::Shell;
use crate::screen::{Asks, Input};

const TOKEN: &str = concat!("ghp_", "Zx9Qw3Zx9Qw3Zx9Qw3Zx9Qw3Zx9Qw3Zx9Qw3");

#[test]
fn each_look_has_its_state() {
    let table: &[(&str, Option<Doing>)] = &[
        ("bash", Some(AtShellPrompt)),
        ("bash-half-word", Some(AtShellPrompt)),
        ("bash-question-mark", Some(AtShellPrompt)),
        ("dash", Some(AtShellPrompt)),
        ("zsh", Some(AtShellPrompt)),
        ("fish", Some(AtShellPrompt)),
        ("bash-read", Some(Asking(Asks::Choice))),
        ("bash-password", Some(Asking(Asks::Password))),
        ("repl", Some(Idle)),
        ("dash-busy", None),
        ("sleep", None),
        ("less", None),
        ("far-prompt", None),
        ("dead", Some(Dead)),
        ("claude/idle", Some(Idle)),
        ("claude/working", Some(Working)),
        ("claude/draft", Some(HoldingDraft)),
        ("claude/command", Some(Asking(Asks::Permission))),
        ("claude/shell-mode", Some(Unknown)),
    ];
    for (name, doing) in table {
        assert_eq!(look(name).state().doing, *doing, "{name}");
    }
}

#[test]
fn a_picker_in_the_shells_own_group_is_what_is_in_front() {
    let picker = Member { pid: 7, command_line: vec!["/usr/bin/fzf".into()] };
    let picking = look_with("bash", |sighting| sighting.front.members.push(picker));
    assert_eq!((picking.name(), picking.at_prompt()), ("fzf", false));
    assert_ne!(picking.identity(), look("bash").identity());
}

#[test]
fn a_shell_that_takes_single_keys_with_no_line_editor_is_not_at_its_prompt() {
    assert!(!look_with("bash", |sighting| sighting.tty.edits_lines = false).at_prompt());
}

#[test]
fn all_that_a_look_gives_out_is_masked() {
    let printed = look_saying("bash-output", "built", TOKEN);
    let draft = look_saying("claude/draft", "unfinished", TOKEN).unsent().unwrap();
    let dialog = look_saying("claude/command", "made-by-agent", TOKEN);
    for text in [printed.text(), &printed.screen(), &draft, &dialog.question().unwrap().text] {
        assert!(text.contains("[masked]") && !text.contains("Qw3"), "{text}");
    }
}

#[test]
fn questions_that_differ_only_in_a_secret_are_not_the_same() {
    let [one, other] = [TOKEN.to_owned(), TOKEN.replace('9', "8")]
        .map(|token| look_saying("claude/command", "made-by-agent", &token));
    assert_eq!(one.question(), other.question());
    assert_ne!(one.question_id, other.question_id);
}

#[test]
fn a_probe_tells_an_empty_line_by_the_cursor() {
    let probe = Probe::new(&look("bash"), Shell::Bourne);
    assert_eq!(probe.outcome(&look("bash")), None);
    assert_eq!(probe.outcome(&look("bash-space")), Some(Line::Empty));
    assert!(probe.is_undone(&look("bash")) && !probe.is_undone(&look("bash-space")));

    let probe = Probe::new(&look("bash-half-line"), Shell::Bourne);
    let pushed_on = look_with("bash-half-line", |sighting| sighting.pane.cursor.column = 5);
    assert_eq!(probe.outcome(&pushed_on), Some(Line::HalfTyped));
}

#[test]
fn with_no_line_editor_a_probe_retypes_what_it_erased() {
    let typed = look_with("bash-half-word", |sighting| sighting.tty.input = Input::Lines);
    let probe = Probe::new(&typed, Shell::Dash);
    assert_eq!(probe.keys() + &probe.keys_to_undo(Line::HalfTyped), "\x7f \x7fa");
}
