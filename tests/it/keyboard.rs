//! Nothing of the user's is harmed: their line, their history and their shell.

use crate::dotfiles::plugin;
use crate::dotfiles::starship;
use crate::rig::{BASH, Rig, signal, until};

/// Puts a `tmux` first on the rig's path that runs `meanwhile` just before our write number `nth`.
fn before_write(rig: &mut Rig, nth: usize, meanwhile: &str) {
    let path = rig.path_with_tmux_after(&format!(
        r#"case "$*" in *source-file*)
            cat >"$0.$$"
            if grep -q paste-buffer "$0.$$"; then
                echo >>"$0.writes"
                if [ $(wc -l <"$0.writes") = {nth} ]; then {meanwhile}; fi
            fi
            exec <"$0.$$"
        esac"#
    ));
    rig.env.insert("PATH".into(), path);
}

#[test]
fn keys_that_come_as_a_call_begins_stay_on_the_line() {
    for call in ["run('sh', 'touch ran')", "send('sh', 'touch ran')"] {
        for nth in [1, 2] {
            let mut rig = Rig::new();
            let pane = rig.shell("sh", BASH);
            let types = rig.tmux_line(&["send-keys", "-t", &pane, "expr"]);
            let shows = rig.tmux_line(&["capture-pane", "-p", "-t", &pane]);
            before_write(
                &mut rig,
                nth,
                &format!("{types}; until {shows} | grep -q expr; do sleep 0.02; done"),
            );
            rig.call(&["read('sh')", call])[1].failed("half-typed");
            rig.enter(&pane, " 40 + 2");
            rig.await_text(&pane, "\n42");
            assert!(!rig.home.join("ran").exists());
        }
    }
}

#[test]
fn a_signal_leaves_the_line_as_it_was_and_runs_nothing() {
    for (draft, nth) in [("git commit ", 1), ("git commit ", 2), ("git commit ", 3), ("", 1)] {
        let mut rig = Rig::new();
        let pane = rig.shell("sh", BASH);
        rig.press(&pane, &[draft]);
        let before = (rig.screen(&pane).trim_end().to_owned(), rig.format(&pane, "#{cursor_x}"));
        let [reached, signalled] = [rig.path(), rig.path()];
        let pause = format!(
            "touch {}; until [ -e {} ]; do sleep 0.02; done",
            reached.display(),
            signalled.display()
        );
        before_write(&mut rig, nth, &pause);
        rig.exec(&["tool", "read", "sh"]).exits(0);
        let mut child = rig.binary(&["tool", "run", "sh", "touch ran"]).spawn().unwrap();
        until("the write", || reached.exists());
        signal("INT", child.id());
        std::fs::write(signalled, "").unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(
            (rig.screen(&pane).trim_end().to_owned(), rig.format(&pane, "#{cursor_x}")),
            before
        );
    }
}

#[test]
fn a_signal_leaves_no_agent_scrolled_up() {
    const FULL_SCREEN_AGENT: &str = r#"
        printf '\033[?1049h'; read -e -p say: message; stty -echo; end=900
        until printf '\033[2J\033[H%s\nsay:' "$(seq -f line-%g $((end - 19)) $end)"; ! read -n4 key; do
            case $key in *5~) end=$((end - 10)); echo >>~/pages ;; *6~) end=$((end + 10)) ;; esac
        done"#;
    let rig = Rig::new();
    let profile = "[agents.pager.screen]\ninput = '^say:(?<text>.*)'\npages = true";
    rig.configure(profile);
    let script = rig.write("pager", FULL_SCREEN_AGENT);
    let pane = rig.shell("", &format!("bash -c 'exec -a pager bash {}'", script.display()));
    rig.exec(&["tool", "read", &pane]).exits(0);
    let mut child = rig.binary(&["tool", "message", &pane, "hi", "--wait"]).spawn().unwrap();
    let pages = || std::fs::read(rig.home.join("pages")).unwrap_or_default().len();
    until("some pages", || pages() >= 3);
    signal("INT", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(pages() < 88 && rig.screen(&pane).contains("line-900"), "{}", rig.screen(&pane));
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn up_recalls_their_command_or_ours_as_it_was_asked() {
    let rig = Rig::new();
    let suggesting = format!("setopt hist_ignore_space; {}", plugin("zsh-autosuggestions"));
    let setups = [
        ("bash", "", "echo mine"),
        ("bash", "HISTCONTROL=ignoreboth HISTTIMEFORMAT='%F %T '", "echo mine"),
        ("zsh", "", "echo ours"),
        ("zsh", &suggesting, "echo ours"),
        ("fish", "", "echo mine"),
    ];
    for (shell, startup, recalled) in setups {
        let pane = rig.shell_with(shell, startup);
        rig.press(&pane, &["echo mine", "Enter"]);
        rig.run_in(&pane, "echo ours").gave("exit status 0");
        rig.press(&pane, &["Up"]);
        assert!(rig.line(&pane).ends_with(recalled), "{shell} {startup}: {}", rig.screen(&pane));
    }
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn no_form_of_exit_or_exec_closes_the_pane() {
    let rig = Rig::new();
    let forms = [
        "X=1 exec true",
        "! exec true",
        r"\exec true",
        "2>&1 exec true",
        "f() { exit 0; }; f",
        "c=exit; $c 0",
    ];
    for shell in [BASH, "zsh -f", "dash"] {
        let pane = rig.shell("", shell);
        for form in forms.into_iter().chain((shell != "dash").then_some("time exec true")) {
            rig.run_in(&pane, form).gave("subshell").gave("exit status").gave("[at shell prompt]");
        }
    }
    let pane = rig.shell_with("fish", "");
    rig.run_in(&pane, "true; and exec expr 40 + 2").gave("42\n").gave("[at shell prompt]");
}

#[test]
fn send_spares_a_draft_in_an_input_box_but_finishes_its_own() {
    let rig = Rig::new();
    let pane = rig.shell("py", "python3 -q");
    rig.press(&pane, &["1000 +"]);
    rig.call(&["read('py')", "send('py', '1')"])[1].failed("holds a draft");
    rig.press(&pane, &["2", "Enter"]);
    rig.await_text(&pane, "\n1002");
    rig.call(&["read('py')", "type('py', '40 +')", "wait('py', idle=0.3)", "send('py', '2')"])[3]
        .gave("42");
}

#[test]
#[ignore = "needs starship and more shells: scripts/test"]
fn an_unfinished_command_is_not_finished_under_any_prompt() {
    let rig = Rig::new();
    let setups = [
        ("bash", starship("bash")),
        ("zsh", starship("zsh")),
        ("bash", "PS1='$ ' PS2='... '".into()),
        ("zsh", "PS2='%_ ❯ '".into()),
        ("dash", String::new()),
    ];
    for (shell, startup) in setups {
        let pane = rig.shell_with(shell, &startup);
        rig.press(&pane, &["expr 40 + 2 &&", "Enter"]);
        rig.run_in(&pane, "true").failed("half-typed");
        rig.call(&[&format!("read('{pane}')"), &format!("send('{pane}', 'true')")])[1]
            .failed("half-typed");
        assert!(!rig.screen(&pane).contains("42\n"), "{}", rig.screen(&pane));
    }
}

#[test]
fn send_may_finish_a_command_that_it_began() {
    let rig = Rig::new();
    rig.shell("sh", BASH);
    let lines = ["for n in 2; do", "expr 40 + $n", "done"].map(|it| format!("send('sh', '{it}')"));
    rig.call(&["read('sh')", &lines[0], &lines[1], &lines[2]])[3].gave("42");
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn a_search_of_the_history_and_a_read_with_an_editor_get_no_command() {
    let rig = Rig::new();
    let scenes: [(&str, &[&str]); 3] = [
        ("bash", &["echo list", "Enter", "C-r"]),
        ("fish", &["read -P 'Name> ' n", "Enter"]),
        ("zsh", &["vared -c -p 'Name: ' n", "Enter"]),
    ];
    for (shell, keys) in scenes {
        let pane = rig.shell_with(shell, "");
        rig.press(&pane, keys);
        let before = rig.screen(&pane);
        rig.run_in(&pane, "true").failed("Nothing was");
        assert_eq!(rig.screen(&pane), before);
    }
}

#[test]
#[ignore = "needs more shells: scripts/test"]
fn a_sourced_set_e_does_not_outlast_its_run() {
    let rig = Rig::new();
    rig.write("strict", "set -e\n");
    for shell in ["bash", "zsh", "dash"] {
        let pane = rig.shell_with(shell, "");
        rig.run_in(&pane, ". ~/strict").gave("exit status 0");
        rig.run_in(&pane, "false").gave("exit status 1");
    }
}
