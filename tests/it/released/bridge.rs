//! The binary under the name `tmux-bridge`, whose output scripts take as it is.

use std::os::unix::fs::symlink;

use super::{Recorded, assert_has, fixture_in, json_lines, open_recorded_panes};
use crate::rig::{BINARY, Rig, Run};

#[test]
fn each_command_prints_and_exits_as_it_did() {
    let rig = Rig::new();
    let recorder = open_recorded_panes(&rig);
    let bridge = rig.home.join("tmux-bridge");
    symlink(BINARY, &bridge).unwrap();
    let inside = rig.inside("%0");
    for recorded in json_lines::<Recorded>(&fixture_in(&rig, "tmux-bridge.jsonl")) {
        let words: Vec<_> = recorded.words.iter().map(String::as_str).collect();
        eprintln!("{words:?}");
        let run = Run::of(rig.command(&bridge).args(&words).envs(inside.clone()));
        let run = run.exits(recorded.exit);
        match words[..] {
            [] | ["help" | "--help" | "-h"] => assert_has(&run.stdout, "tmux-bridge"),
            ["version" | "--version"] => {
                assert!(run.stdout.starts_with(concat!("tmux-bridge ", env!("CARGO_PKG_VERSION"))));
            }
            ["doctor"] => assert_has(&run.stdout, rig.socket.to_str().unwrap()),
            // The header of a message has a new id each time.
            ["read", "chat", "1"] => assert!(run.stdout.ends_with("] first words\n"), "{run:?}"),
            _ => assert_eq!(run.stdout, recorded.stdout),
        }
        assert_eq!(run.stderr.starts_with("error: "), recorded.exit != 0, "{run:?}");
    }
    assert_eq!(recorder.text(), "-n two words\t\r");
    rig.await_text("%3", "] second words");
}
