//! Agents as people have them: with settings of their own, behind a script, or logged out.

use std::fs;

use serde_json::{Value, json};

use crate::agents::{User, text, typing};
use crate::model::program;
use crate::rig::{BASH, BINARY, Rig, Run, assert_has, calls, files_in};

impl User {
    fn answering(installed: &'static str) -> Self {
        Self::new(installed, json!([text("Done.")]))
    }

    fn set(&mut self, name: &str, value: &str) {
        self.rig.env.insert(name.into(), value.into());
    }

    fn edit(&self, file: &str, change: impl Fn(String) -> String) {
        self.rig.write(file, &change(fs::read_to_string(self.rig.home.join(file)).unwrap()));
    }

    /// Runs a task that must be answered, and returns all that the model was sent.
    fn sent(&self) -> String {
        assert_eq!(self.run(&["hello"]).exits(0).stdout, "Done.\n");
        self.model.requests().iter().map(|request| request.body.to_string()).collect()
    }
}

/// Makes a script stand in for the program of a built-in agent.
fn stand_in(rig: &Rig, name: &str, script: &str) {
    let path = rig.write_program("stand-in", script);
    rig.configure(&format!("agent = '{name}'\nagents.{name}.program = '{}'", path.display()));
}

#[test]
#[ignore = "needs kimi-cli: scripts/test"]
fn what_a_wrapper_prints_is_passed_over() {
    behind_a_wrapper("kimi-1.51.0", "kimi");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn a_wrapper_hides_neither_a_version_nor_a_list_of_servers() {
    for (installed, name) in [("codex", "codex"), ("kimi-code", "kimi"), ("opencode", "opencode")] {
        behind_a_wrapper(installed, name);
    }
}

fn behind_a_wrapper(installed: &'static str, name: &str) {
    let user = User::answering(installed);
    let real = program(installed);
    let speaks = r"echo '[nvm] using node v22.1.0'; printf '\033]0;agent\007'";
    stand_in(&user.rig, name, &format!("{speaks}\nexec {} \"$@\"", real.display()));
    let run = user.run(&["hello"]).exits(0);
    assert_eq!((&*run.stdout, &*run.stderr), ("Done.\n", ""));
}

#[test]
fn an_agent_that_asks_for_a_code_fails_with_the_way_to_log_in() {
    let rig = Rig::new();
    stand_in(
        &rig,
        "gemini",
        r"printf 'Open the page.\nEnter the authorization code: '; exec sleep 999",
    );
    rig.exec(&["hello"]).exits(1).says("authorization code").says("GEMINI_API_KEY");
}

#[test]
fn an_agent_that_asks_on_the_terminal_fails_at_once() {
    let rig = Rig::new();
    stand_in(&rig, "claude", "printf 'Code: ' >/dev/tty; read -r code </dev/tty");
    let pane = rig.shell("", BASH);
    rig.enter(&pane, &format!("{BINARY} hello; echo ended $?"));
    rig.await_text(&pane, "ended 1");
    assert_has(&rig.screen(&pane), "on the terminal");
    assert_has(&rig.screen(&pane), "claude auth login");
}

#[test]
fn a_request_of_a_kept_agent_is_answered() {
    let rig = Rig::new();
    let script = r#"read -r open; echo '{"id":1,"result":{}}'; read -r turn
        echo '{"id":"theirs","method":"may/i"}'; read -r response
        case $response in *'"id":"theirs"'*'"error"'*) echo '{"text":"Done.","end":true}';; esac"#;
    let script = rig.write_program("server", script);
    rig.configure(&format!(
        "agent = 'it'\n[agents.it]\ncommand = '{}'\nreply.text.at = 'text'
         keep = {{ open = ['{{\"id\":1}}'], send = '{{prompt_json}}', end.end = true }}",
        script.display()
    ));
    assert_eq!(rig.exec(&["hello"]).exits(0).stdout, "Done.\n");
}

#[test]
#[ignore = "needs kimi-cli: scripts/test"]
fn doctor_sends_one_request_with_no_screen_text_only_if_asked() {
    let script = json!([text(calls(["list()"])), text("Hello."), {"status": 401}]);
    let user = User::new("kimi-1.51.0", script);
    user.rig.showing("private-label", "private words");
    user.rig.exec(&["doctor"]).exits(0);
    assert!(user.model.requests().is_empty());
    let live = |code| user.rig.exec(&["doctor", "--live"]).exits(code).stdout;
    assert!(live(0).contains("✓ model: it wrote a call"));
    let requests = user.model.requests();
    assert!(requests.len() == 1 && !requests[0].body.to_string().contains("private"));
    assert!(live(1).contains("no call that was understood, but: Hello."));
    assert!(live(1).contains("kimi login"));
}

#[test]
fn doctor_says_when_a_version_is_newer_than_any_that_was_tested() {
    for (version, is_newer) in [("2.1.9", false), ("2.10.0", true)] {
        let rig = Rig::new();
        stand_in(&rig, "claude", &format!("echo '{version} (Claude Code)'"));
        assert_eq!(rig.exec(&["doctor"]).exits(0).stdout.contains("newer than"), is_newer);
    }
}

#[test]
#[ignore = "needs kimi-cli: scripts/test"]
fn kimi_acts_though_the_user_starts_in_plan_mode() {
    acts_despite_plan_mode("kimi-1.51.0", ".kimi/config.toml");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn kimi_code_acts_though_the_user_starts_in_plan_mode() {
    acts_despite_plan_mode("kimi-code", ".kimi-code/config.toml");
}

fn acts_despite_plan_mode(installed: &'static str, config: &str) {
    let user = User::answering(installed);
    let config = user.rig.write(config, "default_plan_mode = true # mine\n");
    assert!(!user.sent().to_lowercase().contains("plan mode"));
    assert_eq!(fs::read_to_string(config).unwrap(), "default_plan_mode = true # mine\n");
}

#[test]
fn a_key_that_the_users_own_agent_passes_over_is_withheld() {
    let key = "sk-ant-0123456789-the-last-20-letters-";
    let answers = |list: &str| json!({"customApiKeyResponses": {list: [&key[key.len() - 20..]]}});
    for (name, variable, file, stored, is_withheld) in [
        ("claude", "ANTHROPIC_API_KEY", ".claude.json", answers("rejected"), true),
        ("claude", "ANTHROPIC_API_KEY", ".claude.json", answers("approved"), false),
        ("codex", "CODEX_API_KEY", ".codex/auth.json", json!({}), true),
        ("codex", "CODEX_API_KEY", ".codex/other.json", json!({}), false),
    ] {
        let mut rig = Rig::new();
        rig.env.insert(variable.into(), key.into());
        let seen = rig.write(file, &stored.to_string()).with_file_name("seen");
        stand_in(&rig, name, &format!("printenv {variable} >{}; echo '[]'", seen.display()));
        // An empty variable for the agent's folder counts as none.
        for empty in [vec![], vec![("CLAUDE_CONFIG_DIR", ""), ("CODEX_HOME", "")]] {
            Run::of(rig.binary(&["hello"]).envs(empty)).exits(1);
            assert_eq!(
                fs::read_to_string(&seen).unwrap().is_empty(),
                is_withheld,
                "{name} {stored}"
            );
            fs::remove_file(&seen).unwrap();
        }
    }
}

#[test]
fn a_login_that_works_only_for_one_prompt_is_used() {
    let rig = Rig::new();
    let script = r#"case $1 in
        mcp) echo '[]';;
        exec) echo '{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}';;
        *) for id in 1 2; do read -r _; echo "{\"id\":$id,\"result\":{}}"; done; read -r _
           echo '{"id":3,"error":{"message":"401 Unauthorized"}}';;
    esac"#;
    stand_in(&rig, "codex", script);
    assert_eq!(rig.exec(&["hello"]).exits(0).says("with this login").stdout, "Done.\n");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn claude_runs_no_call_of_a_reply_that_it_refused_or_asked_for_again() {
    let native = json!([
        {"name": "tmux_read", "args": {"target": "inbox"}},
        {"name": "tmux_type", "args": {"target": "inbox", "text": "first"}},
    ]);
    for turn in [
        json!({"text": typing("first"), "refused": true}),
        json!({"calls": native, "refused": true}),
    ] {
        let user = User::new("claude", json!([turn, text("Done.")]));
        let inbox = user.rig.recorder("inbox");
        let run = user.run(&["hello"]);
        assert!(inbox.text().is_empty() && !user.model.requests().is_empty(), "{run:?}");
    }
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn claude_retries_as_the_user_has_set_but_not_for_a_wrong_login() {
    let mut user = User::new("claude", json!([{"status": 500}]));
    user.set("CLAUDE_CODE_MAX_RETRIES", "1");
    user.run(&["hello"]).exits(1).says("claude is trying again");
    assert_eq!(user.model.requests().len(), 2);
    User::new("claude", json!([{"status": 401}]))
        .run(&["hello"])
        .exits(1)
        .says("claude auth login");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn gemini_says_why_it_is_silent_and_runs_where_nothing_is_trusted() {
    let mut user = User::new("gemini", json!([{"status": 429}, text("Done.")]));
    user.set("GEMINI_CLI_TRUST_WORKSPACE", "false");
    let run = user.run(&["hello"]).exits(0).says("gemini is trying again").says("429");
    assert!(run.stdout == "Done.\n" && !run.stderr.contains("anew"), "{run:?}");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn codex_takes_any_name_and_offers_no_subagent() {
    let user = User::answering("codex");
    user.edit(".codex/config.toml", |config| {
        let servers = "\nmcp_servers.'docs.rs'.command = 'cat'\n";
        config.replace("features = {", "features = { multi_agent_v2 = true,") + servers
    });
    let run = user.run(&["--model", r#"a"b\c"#, "hello"]).exits(0);
    let request = user.model.requests().remove(0);
    assert!(request.tools.is_empty() && request.body["model"] == r#"a"b\c"#, "{run:?}");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn droid_uploads_nothing_of_the_run() {
    let mut user = User::answering("droid");
    user.edit(".factory/settings.json", |it| it.replace(r#""cloudSessionSync": false,"#, ""));
    user.rig.env.remove("FACTORY_AIRGAP_ENABLED");
    user.set("FACTORY_API_BASE_URL", &user.model.url.clone());
    user.set("FACTORY_API_KEY", "fk-x");
    user.sent();
    assert!(!user.model.other_posts().contains("/api/sessions"));
    Run::of(user.rig.command(program("droid")).args(["exec", "their words"])).exits(0);
    assert!(user.model.other_posts().contains("their words"), "it uploads nothing anyway");
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn pi_uses_the_provider_of_an_extension() {
    for installed in ["pi", "pi-1"] {
        let user = User::answering(installed);
        let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0});
        let model = json!({"id": "private", "name": "private", "reasoning": false, "input": ["text"],
            "cost": cost, "contextWindow": 99000, "maxTokens": 4000});
        let provider = json!({"baseUrl": format!("{}/v1", user.model.url), "apiKey": "x",
            "api": "openai-completions", "models": [model]});
        let extension = format!("export default (pi) => pi.registerProvider('own', {provider});");
        user.rig.write(".pi/agent/extensions/own.ts", &extension);
        let settings = r#"{"defaultProvider": "own", "defaultModel": "private"}"#;
        user.rig.write(".pi/agent/settings.json", settings);
        assert!(user.sent().contains(r#""model":"private""#), "{installed}");
    }
}

#[test]
#[ignore = "needs a real agent: scripts/test --all"]
fn opencode_keeps_the_settings_in_the_users_variable_and_starts_no_service() {
    for installed in ["opencode", "opencode-2"] {
        let mut user = User::answering(installed);
        let file = user.rig.home.join(".config/opencode/opencode.json");
        let config: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        fs::remove_file(file).unwrap();
        user.set("OPENCODE_CONFIG_CONTENT", &format!("// mine\n{config}"));
        assert!(user.sent().contains("tmux_read"));
        let files = files_in(&user.rig.home);
        assert!(!files.iter().any(|file| file.ends_with("service.json")), "{files:?}");
    }
}
