//! The `screen` table of a profile, with the profiles `boxed` and `hiding` of `config.toml`.
//! `pages` is only known to be accepted, since its effect needs a full-screen program that scrolls.

use super::{assert_has, assert_lacks, configure};
use crate::rig::{BINARY, Rig, Run, until};

/// No general rule takes this for a dialog: only the profile does.
pub const DIALOG: &str = "earlier words\nthe request\nremove the folder\nyour call\n";

/// Opens a pane in which a program of this name shows the screen and takes keys.
pub fn show_as(rig: &Rig, program: &str, screen: &str) -> String {
    let file = rig.path();
    std::fs::write(&file, screen).unwrap();
    let script =
        format!("cat {}; stty raw -echo; exec -a {program} cat >/dev/null", file.display());
    open_as(rig, program, &script)
}

fn open_as(rig: &Rig, program: &str, script: &str) -> String {
    let pane = rig.pane("", &shell_words::join(["exec", "bash", "-c", script]));
    let is_running = || rig.format(&pane, "#{pane_current_command}") == program;
    until(program, || is_running() && !rig.screen(&pane).is_empty());
    pane
}

fn configured() -> Rig {
    let rig = Rig::new();
    configure(&rig, toml::Table::new());
    rig
}

#[track_caller]
fn tool(rig: &Rig, words: &[&str]) -> String {
    Run::of(rig.binary(&["tool"]).args(words)).exits(0).stdout
}

#[test]
fn programs_and_called_find_the_pane() {
    let rig = configured();
    let pane = show_as(&rig, "boxed-cli", "say:");
    assert_has(&tool(&rig, &["resolve", "box"]), &pane);
}

#[test]
fn the_patterns_tell_the_state() {
    let rig = configured();
    let state = |program, screen| {
        let read = tool(&rig, &["read", &show_as(&rig, program, screen)]);
        read.lines().last().unwrap().to_owned()
    };
    assert_has(&state("boxed", "say:"), "idle");
    assert_has(&state("boxed", "pondering\nsay:"), "working");
    assert_has(&state("boxed", DIALOG), "asking");
    assert_has(&state("hiding", "no box here\n"), "working");
    assert_lacks(&state("boxed", "no box here\n"), "working");
    assert_has(&state("boxed", "main side |a\npondering |sidebar\nsay:"), "working");

    // The cursor is put at the start of the box, where it is when nothing was typed.
    assert_has(&state("boxed", "say:half a thought\x1b[5G"), "draft");
    assert_has(&state("boxed", "say:anything at all\x1b[5G"), "idle");
    assert_has(&state("boxed", "say:\x1b[36ma suggestion\x1b[m\x1b[5G"), "idle");
    assert_has(&state("hiding", "say:\x1b[36mtyped in colour\x1b[m\x1b[5G"), "draft");
}

#[test]
fn a_call_from_a_shared_daemon_is_from_no_pane() {
    let rig = configured();
    let first = show_as(&rig, "boxed", "say:");
    show_as(&rig, "boxed", "say:");
    let own_pane_under = |parent| {
        let words = ["-c", r#""$0" tool id; exit"#, BINARY, parent];
        Run::of(rig.command("sh").args(words).envs(rig.inside(&first)))
    };
    assert_has(&own_pane_under("a-shell").exits(0).stdout, &first);
    own_pane_under("boxed-daemon").exits(1);
}

#[test]
fn an_answer_is_cut_out_by_echo_and_noise_and_a_question_by_dialog_top() {
    let rig = configured();
    let script = r#"
        stty raw -echo; printf 'say:'
        while IFS= read -rn1 key && [ -n "$key" ]; do printf %s "$key"; done
        printf '\r\033[Kold talk\r\n(sent)\r\nForty-two. (7 tokens)\r\n'
        printf 'the request\r\nremove the folder\r\nyour call\r\n'
        sleep 999
    "#;
    let script = rig.write("interface", script);
    open_as(&rig, "boxed", &format!("exec -a boxed bash {}", script.display()));
    tool(&rig, &["read", "box"]);
    let answer = tool(&rig, &["message", "box", "what is it", "--wait", "--timeout=20"]);
    assert_has(&answer, "Forty-two.");
    let question = answer.lines().find(|line| line.contains("remove the folder your call"));
    assert_lacks(question.expect("the question is not given"), "Forty-two.");
    assert_lacks(&answer, "old talk");
    assert_lacks(&answer, "7 tokens");
}
