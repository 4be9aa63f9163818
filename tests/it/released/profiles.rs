//! The fields of a profile that say how an agent is run, with the profiles of `config.toml`.

use serde_json::{Value, json};

use super::{
    agent_arguments, assert_has, assert_lacks, configure, install_agent, install_program, of_kind,
    read_in_home,
};
use crate::rig::{Rig, Run, calls};

fn configured() -> Rig {
    let rig = Rig::new();
    configure(&rig, toml::Table::new());
    rig
}

fn ask(rig: &Rig, agent: &str) -> Run {
    rig.exec(&["--agent", agent, "the task"])
}

fn as_lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

#[test]
fn the_built_in_agents_keep_their_names_and_take_a_users_fields() {
    let rig = configured();
    install_program(&rig, "own-ollama", r#"echo "started with $*""#);
    assert_has(&ask(&rig, "ollama").exits(0).stdout, "tiny");

    // With an empty PATH, no real agent is started to ask for its version.
    let listed = Run::of(rig.binary(&["agents"]).env("PATH", "")).exits(0).stdout;
    for name in "kimi aider claude codex gemini llama-cpp llm ollama opencode qwen".split(' ') {
        assert!(listed.split_whitespace().any(|word| word == name), "{name}:\n{listed}");
    }
    assert_has(&listed, "only a calculator");
}

#[test]
fn a_users_own_agent_is_not_changed_by_a_later_built_in_one_of_its_name() {
    let rig = Rig::new();
    let script = rig.write("own", r#"echo "plain text$*$COPILOT_HOME$KILO_CONFIG_CONTENT""#);
    for name in ["copilot", "droid", "kilo", "pi"] {
        let config = format!("agents.{name}.command = 'sh {}'", script.display());
        rig.write(".config/kimi-tmux/config.toml", &config);
        assert_eq!(ask(&rig, name).exits(0).stdout, "plain text\n");
    }
}

#[test]
fn an_agent_gets_its_arguments_files_variables_input_and_folder() {
    let rig = configured();
    let script = r#"
        cp "$1/settings.json" ~/settings; cp "$2" ~/prompt; cp "$3" ~/system; shift 3
        echo "$*, $GREETING, $(cat), $(pwd)"
    "#;
    rig.write("agent", script);
    let home = rig.home.display();
    assert_eq!(
        ask(&rig, "launched").exits(0).stdout,
        format!("--use small, hello, fixed input, {home}\n")
    );
    assert_has(&read_in_home(&rig, "prompt"), "the task");
    assert_has(&read_in_home(&rig, "system"), "tmux_read");
    let settings: Value = serde_json::from_str(&read_in_home(&rig, "settings")).unwrap();
    assert_eq!(settings["system"], read_in_home(&rig, "system"));

    rig.write("agent", r#"printf %s "$1" >~/prompt; printf %s "$2" >~/system; pwd"#);
    assert_ne!(ask(&rig, "by-argument").exits(0).stdout, format!("{home}\n"));
    assert_has(&read_in_home(&rig, "prompt"), "the task");
    assert_has(&read_in_home(&rig, "system"), "tmux_read");
}

#[test]
fn budget_cuts_results_and_limit_refuses_a_task() {
    let rig = configured();
    let lines: Vec<_> = (0..400).map(|number| format!("{number} {}", "word ".repeat(25))).collect();
    rig.showing("long", &format!("{}\nthe end", lines.join("\n")));
    let agent = install_agent(&rig, [calls(["read('long', 500)"])]);
    ask(&rig, "bounded").exits(0);
    assert_has(&agent.prompts()[1], "the end");
    assert!(agent.prompts()[1].len() < 31_000);

    let with_a_task_of = |bytes| Run::fed(&mut rig.binary(&["-a", "bounded"]), &vec![b'x'; bytes]);
    with_a_task_of(50_000).exits(0);
    with_a_task_of(100_001).exits(1);
}

#[test]
fn escape_is_applied_to_the_prompt_and_undone_in_the_reply() {
    let rig = configured();
    let agent = install_agent(&rig, ["Ask ﹫ben."]);
    assert_eq!(rig.exec(&["-a", "escaped", "mail @ann"]).exits(0).stdout, "Ask @ben.\n");
    assert_has(&agent.prompts()[0], "mail ﹫ann");
}

#[test]
fn a_failure_follows_retries_login_and_install() {
    let rig = configured();
    rig.write("agent", "echo tried >>~/attempts; echo 503 overloaded >&2; exit 1");
    ask(&rig, "fragile").exits(1);
    assert_eq!(read_in_home(&rig, "attempts"), "tried\n");
    rig.write("agent", "echo 401 unauthorized >&2; exit 1");
    ask(&rig, "fragile").exits(1).says("run fragile-login");
    ask(&rig, "absent").exits(1).says("get it from the shop");
}

#[test]
fn a_plain_reply_follows_success_failure_and_strip() {
    let rig = configured();
    install_agent(&rig, ["banner\nThe answer. DONE", "No mark.", "BROKEN DONE"]);
    assert_eq!(ask(&rig, "marked").exits(0).stdout, "The answer.\n");
    ask(&rig, "marked").exits(1).says("No mark.");
    ask(&rig, "marked").exits(1).says("BROKEN");
}

#[test]
fn a_reply_in_json_lines_is_read_from_its_places() {
    let rig = configured();
    let text = |words| json!({"type": "text", "delta": {"words": words}});
    let native_call = json!({"type": "calls", "list": [{"name": "tmux_list", "arguments": {}}]});
    let answer = [
        text("A void attempt."),
        json!({"type": "retry"}),
        text("The ans"),
        json!({"type": "thought", "delta": {"words": "Hmm."}}),
        text("wer."),
        json!({"type": "status", "outcome": {"ok": true}}),
        json!({"type": "end"}),
    ];
    let failure =
        [text("Half"), json!({"type": "status", "outcome": {"ok": false}, "why": "no credit"})];
    let agent = install_agent(&rig, [as_lines(&[native_call]), String::new(), as_lines(&failure)]);
    // Only `until` can end this turn before the timeout.
    rig.write("answer", &as_lines(&answer));
    agent.before(1, "cat ~/answer; sleep 999");
    let events = rig.exec(&["--json", "-a", "streaming", "--timeout=20", "go"]).exits(0).events();
    assert_eq!(of_kind(&events, "call")[0]["name"], "tmux_list");
    assert_eq!(of_kind(&events, "stop")[0]["answer"], "The answer.");
    ask(&rig, "streaming").exits(1).says("no credit");
}

#[test]
fn record_holds_the_last_attempt() {
    let rig = configured();
    let script = r#"
        { cat; echo; echo '{"role": "assistant", "content": "Second try."}'; } >"$1/transcript-1"
        echo First try. Second try.
    "#;
    rig.write("agent", script);
    assert_eq!(ask(&rig, "recording").exits(0).stdout, "Second try.\n");
}

#[test]
fn keep_has_one_process_serve_all_rounds() {
    let rig = configured();
    rig.write("first", &as_lines(&[json!({"answer": calls(["list()"])})]));
    rig.write("second", &as_lines(&[json!({"answer": "Same process."})]));
    let script = r#"
        for reply in first second; do
            read -r prompt; read -r ping
            printf '%s\n' "$prompt" >~/prompt-$reply; printf '%s\n' "$ping" >~/ping
            cat ~/$reply ~/ping
        done
        cat
    "#;
    rig.write("agent", script);
    assert_eq!(ask(&rig, "kept").exits(0).stdout, "Same process.\n");
    let said =
        |file| serde_json::from_str::<Value>(&read_in_home(&rig, file)).unwrap()["say"].take();
    assert_has(said("prompt-first").as_str().unwrap(), "the task");
    assert!(said("ping").as_str().unwrap().starts_with("/ping-"));
}

#[test]
fn view_shows_a_folder_without_some_entries() {
    let rig = configured();
    rig.write(".viewing/settings", "");
    rig.write(".viewing/sessions/old", "");
    rig.write("agent", r#"ls "$VIEWING_HOME""#);
    assert_eq!(ask(&rig, "viewing").exits(0).stdout, "settings\n");
}

#[test]
fn turn_off_adds_arguments_for_each_server() {
    let rig = configured();
    rig.write("servers.json", r#"[{"name": "one"}, {"name": "two"}]"#);
    install_agent(&rig, ["Done."]);
    ask(&rig, "with-servers").exits(0);
    assert_eq!(agent_arguments(&rig), ["--off", "one", "--off", "two"]);
}

#[test]
fn versions_lays_the_first_that_fits_over_the_profile() {
    let rig = configured();
    rig.write("agent", r#"echo "I say $GREETING""#);
    let ask_version = |version| {
        rig.write("version", version);
        // A run that saves nothing remembers no version.
        rig.exec(&["--no-save", "--agent", "versioned", "the task"])
    };
    ask_version("1.9 nightly").exits(1).says("Too old to be driven");
    assert_has(&ask_version("2.0 nightly").exits(0).stdout, "good night");
    assert_lacks(&ask_version("2.0").exits(0).stdout, "good night");
}
