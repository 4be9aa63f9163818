//! The rules against screens of real programs.
//!
//! Each screen in `tests/fixtures/screens` is the bottom of a `capture-pane -e`, under a line
//! `=== STATE WIDTH CURSOR_X CURSOR_Y shown|hidden main|alternate INPUT`.

use crate::common::text;
use crate::pane::screen::agents::{KnownAgent, KnownAgents};
use crate::pane::screen::reply::{ScreenReply, answer};
use crate::pane::screen::{Activity, Asks, Question, Screen, assess, draft};
use crate::sys::InputMode;

const PROGRAMS: [&str; 9] =
    ["aider", "claude", "codex", "gemini", "kimi", "kimi-code", "opencode", "qwen", "other"];

/// One screen of a fixture file.
pub struct Captured {
    pub state: String,
    title: String,
    styled: String,
}

impl Captured {
    pub fn all_of(program: &str) -> Vec<Self> {
        let path = format!("{}/tests/fixtures/screens/{program}.txt", env!("CARGO_MANIFEST_DIR"));
        let file = format!("\n{}", std::fs::read_to_string(path).unwrap());
        let parse = |capture: &str| {
            let (title, styled) = capture.split_once('\n').unwrap();
            let state = title.split(' ').next().unwrap().into();
            Self { state, title: title.into(), styled: format!("{styled}\n") }
        };
        file.split("\n=== ").skip(1).map(parse).collect()
    }

    pub fn screen(&self) -> Screen<'_> {
        let words: Vec<_> = self.title.split(' ').collect();
        let number = |at: usize| words[at].parse().unwrap();
        Screen {
            styled: &self.styled,
            width: number(1),
            cursor: (number(2), number(3)),
            cursor_visible: words[4] == "shown",
            alternate: words[5] == "alternate",
            input: match words[6] {
                "Raw" => InputMode::Raw,
                "Hidden" => InputMode::Hidden,
                _ => InputMode::Lines,
            },
        }
    }
}

/// Checks every capture of these states, and reports all that fail.
fn check<T: std::fmt::Debug>(
    states: &[&str],
    judge: impl Fn(&Screen, Option<&KnownAgent>) -> T,
    is_right: impl Fn(&T) -> bool,
) {
    let known_agents = KnownAgents::new(crate::profile::Profiles::default().screens());
    let mut checked = 0;
    let mut wrong = Vec::new();
    for program in PROGRAMS {
        let agent = known_agents.identify(&[program.into()]);
        assert_eq!(agent.map(|it| it.patterns.check()), (program != "other").then_some(Ok(())));
        for captured in Captured::all_of(program).iter().filter(|it| states.contains(&&*it.state)) {
            checked += 1;
            let found = judge(&captured.screen(), agent);
            wrong.extend(
                (!is_right(&found)).then(|| format!("{program} {}: {found:?}", captured.title)),
            );
        }
    }
    assert!(checked > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

fn activity(screen: &Screen, agent: Option<&KnownAgent>) -> Activity {
    assess(screen, agent).activity
}

fn asks_leave_for(activity: &Activity, subject: &str) -> bool {
    matches!(activity, Activity::Asking(Question { kind: Asks::Permission, text })
        if text.contains(subject) && !text.contains("kimi-tmux"))
}

fn answer_on(screen: &Screen, message: &str, agent: Option<&KnownAgent>) -> ScreenReply {
    answer(&text::plain(screen.styled), message, agent)
}

#[test]
fn placeholders_and_quoted_dialogs_are_idle() {
    check(&["placeholder", "idle", "quote", "long"], activity, |found| *found == Activity::Idle);
}

#[test]
fn drafts_are_read() {
    let draft = |text: &str| Activity::Draft(text.into());
    check(&["draft"], activity, |found| *found == draft("my unfinished thought"));
    let lines = draft("my unfinished thought\n\n> second line");
    check(&["draft-lines"], activity, |found| *found == lines);
    check(&["paste", "popup"], activity, |found| matches!(found, Activity::Draft(_)));
}

#[test]
fn thinking_streaming_and_running_a_tool_are_work() {
    check(&["working", "streaming", "running"], activity, |found| *found == Activity::Working);
}

#[test]
fn the_echo_of_a_line_editor_is_no_draft() {
    let known_agents = KnownAgents::new(crate::profile::Profiles::default().screens());
    let aider = known_agents.identify(&["aider".into()]);
    for (styled, cursor, cursor_visible, input) in [
        ("> hello\n\nHi.\n\nTokens: 2 sent\n────\n\n", (0, 6), false, InputMode::Raw),
        ("> hello\n\n    \n", (4, 2), true, InputMode::Lines),
    ] {
        let screen = Screen { styled, cursor, cursor_visible, alternate: false, width: 40, input };
        assert_eq!((activity(&screen, aider), draft(&screen, aider)), (Activity::Working, None));
    }
}

#[test]
fn a_suggestion_in_sixteen_colours_is_no_draft() {
    let judge = |row: &str| {
        let (styled, input) = (&format!("────\n{row}\n────\n  project\n"), InputMode::Raw);
        let screen = Screen {
            styled,
            cursor: (2, 1),
            cursor_visible: true,
            alternate: true,
            width: 40,
            input,
        };
        activity(
            &screen,
            KnownAgents::new(crate::profile::Profiles::default().screens())
                .identify(&["qwen".into()]),
        )
    };
    assert_eq!(judge("> \x1b[4mR\x1b[0m\x1b[34mun the tests"), Activity::Idle);
    assert_eq!(judge("> \x1b[4mR\x1b[0mun the tests"), Activity::Draft("Run the tests".into()));
}

#[test]
fn an_input_box_that_runs_commands_takes_no_message() {
    check(&["shell-mode"], activity, |found| *found == Activity::Unknown);
}

#[test]
fn dialogs_ask_for_permission_and_name_their_subject() {
    check(&["command"], activity, |found| asks_leave_for(found, "touch made-by-agent"));
    check(&["edit"], activity, |found| asks_leave_for(found, "notes.txt"));
    check(&["trust"], activity, |found| asks_leave_for(found, "Trust"));
}

#[test]
fn an_answer_comes_without_the_interface() {
    let header = "[kimi-tmux from:lead id:00000002; answer here, in your own pane]";
    let text = "Coverage is 87 percent.\n\nTwo files have no tests.".into();
    let expected = ScreenReply { text, whole: true, ..ScreenReply::default() };
    let short = format!("{header} coverage?\nplease");
    check(&["idle"], |screen, agent| answer_on(screen, &short, agent), |found| *found == expected);

    let line = |n| format!("line {n} of the über-long 日本語 text and so on and so forth\n");
    let long = format!("{header} big\n{}last line", (0..200).map(line).collect::<String>());
    check(
        &["answer-to-big"],
        |screen, agent| answer_on(screen, &long, agent),
        |found| *found == expected,
    );
}

#[test]
fn an_answer_whose_start_is_hidden_is_not_whole() {
    let message = "[kimi-tmux from:lead id:00000004; answer here, in your own pane] list all";
    let is_the_end = |found: &ScreenReply| !found.whole && found.text.ends_with("finding 060");
    check(&["long"], |screen, agent| answer_on(screen, message, agent), is_the_end);
}

#[test]
fn programs_with_no_profile_go_by_the_general_rules() {
    let asks =
        |kind| move |found: &Activity| matches!(found, Activity::Asking(it) if it.kind == kind);
    check(&["idle-python", "idle-node", "idle-pdb"], activity, |found| *found == Activity::Idle);
    check(&["choice-git", "choice-rm"], activity, asks(Asks::Choice));
    check(&["password-getpass", "password-keygen"], activity, asks(Asks::Password));
    // These show a file that holds a dialog.
    check(&["unknown-less", "unknown-vim", "unknown-tail"], activity, |found| {
        *found == Activity::Unknown
    });
}
