//! The rules against screens that are drawn by hand.

pub mod captures;

use proptest::prelude::*;

use super::agents::{KnownAgent, KnownAgents};
use super::reply::{History, ScreenReply, answer};
use super::{Activity, Asks, Question, Screen, assess};
use crate::common::text;
use crate::profile::ScreenPatterns;
use crate::sys::InputMode;

const DIALOG: &str = "Bash command\n  rm -rf build\nDo you want to proceed?\n❯ 1. Yes\n  \
                      2. Yes, and don't ask again\n  3. No (esc)\n";

/// Judges a screen of an unknown program, 40 columns wide, with the cursor at `‸`.
fn judge(drawn: &str, input: InputMode) -> Activity {
    let before = text::plain(drawn.split_once('‸').unwrap().0);
    let column = before.rsplit('\n').next().unwrap().chars().count();
    let screen = Screen {
        styled: &(drawn.replace('‸', "") + "\n"),
        cursor: (column, before.matches('\n').count()),
        cursor_visible: true,
        alternate: false,
        width: 40,
        input,
    };
    assess(&screen, None).activity
}

fn asks(kind: Asks, text: &str) -> Activity {
    Activity::Asking(Question { kind, text: text.into() })
}

#[test]
fn an_empty_prompt_is_idle() {
    for screen in [">>> ‸", "hi\n\n> ‸", "sqlite> ‸", "In [2]: ‸", "> ‸\x1b[2mAsk anything\x1b[0m"]
    {
        assert_eq!(judge(screen, InputMode::Raw), Activity::Idle, "{screen}");
    }
    assert_eq!(judge(&format!("{DIALOG}\n> ‸"), InputMode::Raw), Activity::Idle);
}

#[test]
fn text_after_a_prompt_is_a_draft() {
    let draft = |text: &str| Activity::Draft(text.into());
    assert_eq!(judge("> one‸", InputMode::Raw), draft("one"));
    assert_eq!(judge("> ‸one", InputMode::Raw), draft("one"));
    assert_eq!(judge("> go on? [y/N] ‸", InputMode::Raw), draft("go on? [y/N]"));
    assert_eq!(judge("> one\n  \n  > two‸", InputMode::Raw), draft("one\n\n> two"));
    assert_eq!(judge("  nine\n  ten‸", InputMode::Raw), draft("nine\nten"));
    let long = "x".repeat(38);
    assert_eq!(judge(&format!("> {long}\nyz‸"), InputMode::Raw), draft(&format!("{long}yz")));
}

#[test]
fn a_status_line_is_work() {
    assert_eq!(
        judge("> hi\n* Working… (3s · esc to interrupt)‸", InputMode::Raw),
        Activity::Working
    );
    assert_eq!(judge("* Working… (esc to interrupt)\n\n> ‸", InputMode::Raw), Activity::Working);
}

#[test]
fn a_box_is_idle_or_at_work_or_holds_a_draft() {
    let boxed = |above: &str, held: &str, below: &str| {
        judge(&format!("{above}\n╭────────╮\n│ {held} │\n╰────────╯\n{below}"), InputMode::Raw)
    };
    assert_eq!(boxed("Ready.", "> ‸", "ctrl+c quits"), Activity::Idle);
    assert_eq!(boxed("Ready.", "‸\x1b[2mAsk me\x1b[0m", "enter to send"), Activity::Idle);
    assert_eq!(boxed("It says (esc to interrupt), so wait.", "> ‸", ""), Activity::Idle);
    assert_eq!(boxed("Ready.", "> one‸", ""), Activity::Draft("one".into()));
    assert_eq!(boxed("⠹ Reading files", "> ‸", ""), Activity::Working);
    assert_eq!(boxed("> hello", "> ‸", "esc to cancel"), Activity::Working);
}

#[test]
fn menus_and_dialogs_of_every_shape_ask() {
    let table = [
        ("Run this?\n  make\n\n❯ Allow\n  Refuse\n‸", Asks::Permission),
        ("Which colour?\n→ Dark\n  Light\n‸", Asks::Choice),
        ("Allow make? [y/n/t]:\n\n> ‸", Asks::Permission),
        (
            "╭──────────────╮\n│ Trust this?  │\n│ Yes     No   │\n╰──────────────╯\n‸",
            Asks::Permission,
        ),
        ("Models\n> ‸\n  small\n  large\n↑↓ navigate · enter select", Asks::Choice),
    ];
    for (screen, kind) in table {
        let found = judge(screen, InputMode::Raw);
        assert!(matches!(&found, Activity::Asking(it) if it.kind == kind), "{screen}\n{found:?}");
    }
}

#[test]
fn a_question_stays_the_same_while_it_is_being_answered() {
    for screen in ["Overwrite? [y/N] ‸", "Overwrite? [y/N] y‸"] {
        assert_eq!(judge(screen, InputMode::Lines), asks(Asks::Choice, "Overwrite? [y/N]"));
    }
    let dialog = judge(&format!("{DIALOG}‸"), InputMode::Raw);
    let moved = DIALOG.replace("❯ 1", "  1").replace("  3", "❯ 3");
    assert_eq!(judge(&format!("{moved}‸"), InputMode::Raw), dialog);
    let Activity::Asking(question) = dialog else { panic!("{dialog:?}") };
    assert!(question.kind == Asks::Permission && question.text.contains("rm -rf build"));
}

#[test]
fn a_question_holds_its_subject() {
    assert_eq!(judge("a.txt\nDelete? ‸", InputMode::Lines), asks(Asks::Choice, "a.txt\nDelete?"));
    assert_eq!(judge("Password: ‸", InputMode::Hidden), asks(Asks::Password, "Password:"));
}

#[test]
fn output_is_not_a_question() {
    let printed = format!("{DIALOG}‸");
    for screen in ["is it up?\n‸", "Overwrite? [y/N] y\n‸", "Sure? [y/N] copying…‸", &printed]
    {
        assert_eq!(judge(screen, InputMode::Lines), Activity::Unknown, "{screen}");
    }
    assert_eq!(judge("building\n‸", InputMode::Hidden), Activity::Unknown);
}

#[test]
fn agents_are_named_by_their_command_line() {
    let known_agents = KnownAgents::new(crate::profile::Profiles::default().screens());
    let name = |line: &str| {
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        known_agents.identify(&words).map(KnownAgent::name)
    };
    assert_eq!(name("node --no-warnings /x/bin/gemini -m pro"), Some("gemini"));
    assert_eq!(name("python3.12 -m aider"), Some("aider"));
    assert_eq!(name("/opt/codex resume"), Some("codex"));
    for other in ["vim codex", "less claude", "python3 chat.py codex", "node", ""] {
        assert_eq!(name(other), None, "{other}");
    }
}

#[test]
fn the_answer_is_what_lies_between_the_echo_and_the_prompt() {
    let message = "[kimi-tmux id:0123abcd] one\ntwo";
    let transcript = "old\n> [kimi-tmux id:0123abcd] one\n  two\ntwo\n  more\n\n> \n\n";
    assert_eq!(
        answer(transcript, message, None),
        ScreenReply { text: "two\n  more".into(), whole: true, ..ScreenReply::default() }
    );
    assert_eq!(
        answer("end\n\n> ", message, None),
        ScreenReply { text: "end".into(), whole: false, ..ScreenReply::default() }
    );
}

#[test]
fn an_answer_ends_at_a_later_message_but_not_at_a_quoted_one() {
    let message = "[kimi-tmux from:a id:0123abcd] go";
    let answer_with = |line: &str| {
        let found = answer(&format!("> {message}\none\n{line}\ntwo\n> "), message, None);
        (found.text, found.is_followed)
    };
    for later in ["> [kimi-tmux from:b id:4567abcd] and?", "> [tmux-bridge from:b pane:%2] and?"] {
        assert_eq!(answer_with(later), ("one".into(), true));
    }
    for quoted in ["> a quote", "  ⎿ > [tmux-bridge from:b] hi", "[tmux-bridge from:b] hi"] {
        assert_eq!(answer_with(quoted), (format!("one\n{quoted}\ntwo"), false));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn a_draft_or_question_is_never_empty(
        styled in "(> |\n|  |İ|日|\x1b\\[2m|\x1b|\\[y/N\\]|\\? |❯ 1\\. a|2\\. b|│|──|In \\[|\\]:){0,24}",
        cursor in (0..12usize, 0..4usize),
        cursor_visible: bool,
    ) {
        let input = InputMode::Raw;
        let screen = Screen { styled: &styled, cursor, cursor_visible, alternate: false, width: 10, input };
        if let Activity::Draft(text) | Activity::Asking(Question { text, .. }) = assess(&screen, None).activity {
            prop_assert!(!text.is_empty());
        }
    }
}

#[test]
fn a_redrawn_end_of_the_echo_is_no_part_of_the_answer() {
    let lines = |from| (from..30).map(|n| format!("line {n}\n")).collect::<String>();
    let message = format!("[kimi-tmux id:0123abcd] {}", lines(0));
    let transcript = format!("> {message}{}\ndone\n> ", lines(9));
    assert_eq!(answer(&transcript, &message, None).text, "done");
}

#[test]
fn of_two_tall_messages_with_the_same_words_the_later_one_is_answered() {
    let lines = |from| (from..30).map(|n| format!("line {n}\n")).collect::<String>();
    let message = format!("[kimi-tmux id:0123abcd] {}", lines(0));
    let transcript = format!("{0}\nold\n{0}\nnew\n> ", lines(9));
    assert_eq!(answer(&transcript, &message, None).text, "new");
}

#[test]
fn rows_that_a_repaint_left_behind_are_given_once() {
    let known_agents = KnownAgents::new(crate::profile::Profiles::default().screens());
    let answer_of = |agent: &str, rows: &str| {
        let message = "[kimi-tmux id:0123abcd] go";
        let transcript = format!("> {message}\n{}\n> ", rows.replace(' ', "\n"));
        let found = answer(&transcript, message, known_agents.identify(&[agent.into()]));
        (found.text.replace('\n', " "), found.stale_rows)
    };
    let repainted = "a b c d e f b c d e f g";
    assert_eq!(answer_of("aider", repainted), ("a b c d e f g".into(), 5));
    assert_eq!(answer_of("other", repainted), (repainted.into(), 0));
    for meant in ["a b c d e a b c d e", "a b c a b c a b c a b c", "0 0 0 0 0 0 0 0 0 0 0 0"] {
        assert_eq!(answer_of("aider", meant), (meant.into(), 0));
    }
}

#[test]
fn pages_are_joined_where_they_overlap() {
    let page = |text| History::of(text, None);
    let mut history = page("\nd\ne");
    assert!(history.prepend(page("b\nc\nd")) && history.prepend(page("a")));
    assert!(!history.prepend(page("a\nb")));
    assert_eq!(history, page("a\nb\nc\nd\ne"));
}

#[test]
fn a_wrong_pattern_is_named() {
    let check = |keys: &str| toml::from_str::<ScreenPatterns>(keys).unwrap().check().unwrap_err();
    assert!(check("working = '('").starts_with("screen.working: "));
    assert!(check("input = '^> '").contains("(?<text>"));
}
