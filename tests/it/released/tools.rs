//! The tools: names, aliases, arguments, defaults and toolsets.

use super::events::{assert_events_kept, assert_tool_commands_kept, released_events, replay};
use super::{ALL_TOOLSETS, Recorded, fixture, json_lines, of_kind, open_recorded_panes};
use crate::rig::{BASH, Rig, Run};

/// The recorded reply calls each tool by position, by name, with only the required arguments, with
/// each word of a choice, and by each alias. A `call` event shows how its arguments were understood.
/// Nothing is changed: the first write names no pane, so the later ones are skipped.
#[test]
fn a_models_call_is_understood_as_it_was() {
    let rig = Rig::new();
    open_recorded_panes(&rig);
    let released = released_events("every-call");
    let current = replay(&rig, &released, &[ALL_TOOLSETS]).exits(0).events();
    assert_events_kept(&of_kind(&released, "call"), &current);
    assert_events_kept(&of_kind(&released, "result"), &current);
}

#[test]
fn a_shell_command_is_understood_as_it_was() {
    let rig = Rig::new();
    open_recorded_panes(&rig);
    assert_tool_commands_kept(&rig, "tool-arguments.jsonl");
}

#[test]
fn each_tool_is_in_its_toolset_and_in_no_other() {
    const TOOLSETS: [&str; 4] = ["inspect", "execute", "manage", "teardown"];
    let names_in = |list: &str| -> Vec<String> {
        let lines = list.lines().map(|line| line.trim_start_matches(['-', ' ']));
        lines.map(|line| line.split([' ', ':']).next().unwrap().into()).collect()
    };
    let rig = Rig::without_server();
    for granted in TOOLSETS {
        let offered = names_in(&rig.exec(&["tool", "--toolsets", granted]).exits(0).stdout);
        for toolset in TOOLSETS {
            for name in names_in(&fixture(&format!("toolsets/{toolset}.txt"))) {
                assert_eq!(offered.contains(&name), toolset == granted, "{name} in {granted}");
            }
        }
    }
}

/// Most defaults are too long to wait for, so the help has to vouch for them.
#[test]
fn the_help_gives_each_argument_its_released_default() {
    let default_of = |help: &str, flag: &str| {
        let row = help.lines().find(|row| row.split_whitespace().next() == Some(flag));
        let row = row.unwrap_or_else(|| panic!("{flag} is not in:\n{help}")).to_lowercase();
        let value = row.rsplit_once("default: ")?.1.split_whitespace().next()?;
        Some(value.trim_end_matches(['.', ']', ')']).to_owned())
    };
    let rig = Rig::without_server();
    for recorded in json_lines::<Recorded>(&fixture("tool-help.jsonl")) {
        let help = Run::of(rig.binary(&[]).args(&recorded.words)).exits(0).stdout;
        let first_words = recorded.stdout.lines().filter_map(|row| row.split_whitespace().next());
        for flag in first_words.filter(|word| word.starts_with("--")) {
            let current = default_of(&help, flag);
            if let Some(released) = default_of(&recorded.stdout, flag) {
                assert_eq!(current, Some(released), "{flag} of {:?}", recorded.words);
            }
        }
    }
}

#[test]
fn the_tools_that_look_use_their_arguments() {
    let rig = Rig::new();
    let lines: Vec<_> = (1..=60).map(|number| format!("line-{number:02}")).collect();
    let pane = rig.showing("log", &lines.join("\n"));
    let results = rig.call(&[
        "wait('log', ['never'], ['line-60'], timeout=20)",
        "read('log')",
        "read('log', 2)",
        "read('log', new_only=true)",
        "search('line-4[2]')",
        "resolve('log')",
        "list()",
        "inspect('variables', 'log', 'pane_id')",
    ]);
    results[0].gave("line-60");
    results[1].gave("line-11").lacks("line-10");
    results[2].gave("line-59\nline-60").lacks("line-58");
    assert!(results[3].lacks("line-60").ok);
    results[4].gave("line-42").lacks("line-43");
    for result in &results[5..] {
        result.gave(&pane);
    }
}

#[test]
fn the_tools_that_write_use_their_arguments() {
    let rig = Rig::new();
    let recorder = rig.recorder("rec");
    rig.shell("shell", BASH);
    let writes = [
        "type('rec', 'a')",
        "keys('rec', ['Tab', 'b'])",
        "send('rec', 'c', ['d'], idle=0.05)",
        "send('rec', 'e', enter=false, paste=true, idle=0.05)",
    ];
    let reads_and_writes: Vec<_> = writes.iter().flat_map(|write| ["read('rec')", write]).collect();
    rig.call(&reads_and_writes);
    assert_eq!(recorder.text(), "a\tbcd\re");
    assert!(recorder.raw().ends_with("\x1b[200~e\x1b[201~"));
    rig.call(&["read('shell')", "run('shell', 'echo $((6 * 7))')"])[1].gave("42");
}

#[test]
fn the_tools_that_arrange_use_their_arguments() {
    let rig = Rig::new();
    let folder = rig.write("project/file", "").with_file_name("");
    let call = |call: &str| {
        let results = rig.call_with(&[ALL_TOOLSETS], &[&[call]]);
        assert!(results[0].ok, "{call}: {results:?}");
    };
    call("new(target='%0', name='side', cwd='project', direction='right', size='30')");
    assert_eq!(rig.format("%1", "#{@name} #{pane_at_right} #{pane_width}"), "side 1 30");
    assert_eq!(folder, std::path::Path::new(&rig.format("%1", "#{pane_current_path}")));
    call("name('side', 'other')");
    assert_eq!(rig.format("%1", "#{@name}"), "other");
    call("manage('rename', 'other', 'renamed', 'window')");
    assert_eq!(rig.format("%1", "#{window_name}"), "renamed");
    call("teardown('kill', 'other')");
    let results = rig.call(&["new('session', name='mine')", "kill('mine', 'session')"]);
    assert!(results.iter().all(|result| result.ok), "{results:?}");
    assert_eq!(rig.tmux(&["list-panes", "-a", "-F", "#{pane_id}"]), "%0");
}
