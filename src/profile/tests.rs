use std::path::Path;

use serde::Deserialize;

use super::config::ConfigError;
use super::*;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Defaults {
    rounds: u32,
    socket: String,
}

fn read(bytes: impl AsRef<[u8]>) -> Result<(Defaults, Profiles), ConfigError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read_config(file.path(), Path::new("/home/me"))
}

#[test]
fn every_built_in_is_whole() {
    let profiles = Profiles::default().all().unwrap();
    assert_eq!(profiles.len(), built_in::BUILT_IN.len());
    for profile in profiles {
        let name = &profile.name;
        assert!(!profile.command.program.is_empty() && !profile.version_args.is_empty(), "{name}");
        assert!(profile.install.is_some() && profile.own_tools != "unknown", "{name}");
    }
}

#[test]
fn a_missing_file_is_empty() {
    let (defaults, _) = read_config::<Defaults>(Path::new("/no/such"), Path::new("/")).unwrap();
    assert_eq!(defaults, Defaults::default());
}

#[test]
fn bom_crlf_and_tilde_are_read() {
    let text = "\u{feff}rounds = 3\r\nsocket = '~/s'\r\n[agents.mine]\r\ncommand = \"a 'b c'\"\r\n";
    let (defaults, profiles) = read(text).unwrap();
    assert_eq!(defaults, Defaults { rounds: 3, socket: "/home/me/s".into() });
    assert_eq!(profiles.get("mine").unwrap().command.args, ["b c"]);
    assert_eq!(profiles.names().last(), Some(&"mine"));
}

#[test]
fn one_field_is_overridden_in_every_version() {
    let (_, profiles) = read("[agents.kimi]\nbudget = 7\nenv.MINE = 'x'").unwrap();
    let (mine, theirs) = (profiles.get("kimi").unwrap(), Profiles::default().get("kimi").unwrap());
    assert!(mine.versions.len() > 1);
    for (mine, theirs) in mine.versions.iter().zip(&theirs.versions) {
        assert_eq!((mine.budget, mine.env.len()), (7, theirs.env.len() + 1));
        assert_eq!(mine.command.args, theirs.command.args);
    }
}

#[test]
fn a_mistake_has_its_line_and_fix() {
    for (text, said) in [
        (&b"\nround = 3"[..], "line 2: there is no key `round`. Did you mean `rounds`?"),
        (b"[agnets.a]\ncommand = 'a'", "line 1: there is no key `agnets`. Did you mean `agents`?"),
        (
            b"[agents.a]\n\ncomand = 'a'",
            "line 3: there is no key `comand`. Did you mean `command`?",
        ),
        (b"[agents.llm.reply]\nstrp = []", "line 2: there is no key `strp`. Did you mean `strip`?"),
        (
            b"[agents.llm]\n\nreply.failure = '('",
            "line 3: \"(\" is not a regular expression: unclosed",
        ),
        (b"[agents.llm]\nbudget = 'big'", "line 2: invalid type"),
        (b"[agents.llm]\ncommand = 'a \"b'", "line 2: missing closing quote"),
        (b"[agents.llm]\ncommand = []", "line 2: it names no program"),
        (
            b"\n[agents.gemni]\nmodel = 'x'",
            "line 2: the agent `gemni` has no `command`. Add one, or did you mean `gemini`?",
        ),
        (b"rounds = 1\nrounds = 2", "line 2: duplicate key"),
        (b"\n\n# caf\xe9", "line 3: this is not UTF-8"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn a_file_in_utf_16_with_its_mark_is_read() {
    let units = "\u{feff}rounds = 3\r\nsocket = 'é'".encode_utf16();
    let (defaults, _) = read(units.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(defaults, Defaults { rounds: 3, socket: "é".into() });
}

#[test]
fn an_unknown_agent_gets_the_nearest() {
    assert!(Profiles::default().get("gemni").unwrap_err().to_string().contains("`gemini`"));
}

#[test]
fn the_prompt_never_becomes_part_of_a_script() {
    assert!(Profile::from_command("a -p {prompt} --message={prompt}").is_ok());
    for command in ["sh -c 'echo {prompt}'", "sh -c x={prompt}", "sh '-c echo {prompt}'"] {
        let error = Profile::from_command(command).unwrap_err().to_string();
        assert!(error.contains("must be an argument of its own"), "{command}: {error}");
    }
}

#[test]
fn each_swap_finds_its_words() {
    let profiles = Profiles::default().all().unwrap();
    for profile in profiles.iter().flat_map(|profile| profile.versions.iter().chain([profile])) {
        for old in profile.turns.iter().flat_map(|turns| turns.swap.keys()) {
            assert!(profile.command.args.join(" ").contains(old), "{}: {old}", profile.name);
        }
    }
}

#[test]
fn a_users_own_command_is_run_as_they_wrote_it() {
    let takes_turns = |fields: &str| {
        let (_, profiles) = read(format!("[agents.claude]\n{fields}")).unwrap();
        profiles.get("claude").unwrap().in_turns().is_some()
    };
    assert!(takes_turns("program = '/opt/claude'\nenv.A = 'b'\nmodel = 'big'"));
    assert!(!takes_turns("command = 'claude --print'") && !takes_turns("reply.strip = ['x']"));
}
