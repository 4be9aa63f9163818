//! The MCP server's tools, and `mcp setup` with the recipes of `config.toml`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{ALL_TOOLSETS, configure, fixture, read_in_home};
use crate::rig::{BINARY, Outcome, Rig, Run};

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    last_id: u32,
}

impl Client {
    pub fn start(rig: &Rig, flags: &[String]) -> Self {
        let mut server = rig.binary(&["mcp"]).args(flags).stdin(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, answers, last_id: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "0"},
        });
        assert_eq!(client.ask("initialize", hello)["serverInfo"]["name"], "kimi-tmux");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn call(&mut self, name: &str, arguments: &Value) -> Outcome {
        let result = self.ask("tools/call", json!({"name": name, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().into();
        Outcome { ok: result["isError"] != true, text }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let lines = (&mut self.answers).lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == id).expect("the server ended")["result"].take()
    }

    fn send(&self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn each_tool_keeps_its_schema_and_annotations() {
    let rig = Rig::new();
    let released: Value = serde_json::from_str(&fixture("mcp-tools.json")).unwrap();
    let current = Client::start(&rig, &[ALL_TOOLSETS.into()]).ask("tools/list", json!({}));
    for old in released["tools"].as_array().unwrap() {
        let name = &old["name"];
        let new = items(&current["tools"]).iter().find(|new| new["name"] == *name);
        let new = new.unwrap_or_else(|| panic!("{name} is gone"));
        for (hint, value) in old["annotations"].as_object().unwrap() {
            assert_eq!(new["annotations"][hint], *value, "{hint} of {name}");
        }
        assert_schema_kept(name, &old["inputSchema"], &new["inputSchema"]);
    }
}

/// Every call that fitted the old schema must fit the new one.
fn assert_schema_kept(tool: &Value, old: &Value, new: &Value) {
    assert_eq!(new["type"], old["type"], "{tool}");
    for argument in items(&new["required"]) {
        assert!(items(&old["required"]).contains(argument), "{tool} now requires {argument}");
    }
    let mut new_arguments = new["properties"].as_object().unwrap().iter();
    for (name, old) in old["properties"].as_object().unwrap() {
        let (new_name, new) = new_arguments.next().unwrap_or_else(|| panic!("{tool} lost {name}"));
        assert_eq!(new_name, name, "{tool}: new arguments go at the end");
        assert_eq!(new["type"], old["type"], "{name} of {tool}");
        assert_eq!(new["items"]["type"], old["items"]["type"], "{name} of {tool}");
        assert_eq!(new["enum"].is_array(), old["enum"].is_array(), "{name} of {tool}");
        for word in items(&old["enum"]) {
            assert!(items(&new["enum"]).contains(word), "{name} of {tool} lost {word}");
        }
    }
}

#[test]
fn setup_edits_the_file_that_a_recipe_names() {
    let rig = Rig::without_server();
    configure(&rig, toml::Table::new());
    let entry_in = |file| {
        let config: Value = serde_json::from_str(&read_in_home(&rig, file)).unwrap();
        config["extensions"]["kimi-tmux"].clone()
    };
    let binary = std::fs::canonicalize(BINARY).unwrap();
    let entry = json!({"command": binary, "args": ["mcp"], "title": "kimi-tmux"});

    rig.write(".edited/second.json", "{}");
    rig.exec(&["mcp", "setup", "edited", "--dry-run"]).exits(0);
    assert_eq!(entry_in(".edited/second.json"), Value::Null);
    rig.exec(&["mcp", "setup", "edited"]).exits(0);
    assert_eq!(entry_in(".edited/second.json"), entry);
    rig.exec(&["mcp", "setup", "edited", "--remove"]).exits(0);
    assert_eq!(entry_in(".edited/second.json"), Value::Null);

    let mut setup = rig.binary(&["mcp", "setup", "edited"]);
    Run::of(setup.env("EDITED_HOME", rig.home.join("moved"))).exits(0);
    assert_eq!(entry_in("moved/first.json"), entry);
}

#[test]
fn setup_runs_the_commands_that_a_recipe_names() {
    let rig = Rig::without_server();
    configure(&rig, toml::Table::new());
    rig.write(".commanded/mcp.json", "{}");
    let script = r#"
        echo "$1 $2" >>~/commands
        case $1 in
            add) echo "{\"mcpServers\": {\"$2\": {\"command\": \"$3\"}}}" ;;
            remove) echo {} ;;
        esac >~/.commanded/mcp.json
    "#;
    rig.write("agent", script);
    rig.exec(&["mcp", "setup", "commanded"]).exits(0);
    rig.exec(&["mcp", "setup", "commanded", "--remove"]).exits(0);
    assert_eq!(read_in_home(&rig, "commands"), "add kimi-tmux\nremove kimi-tmux\n");
}
