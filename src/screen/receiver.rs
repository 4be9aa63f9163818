//! The agents whose screens are known, and how to tell one by its command line.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use toml::Table;

use super::Patterns;

#[derive(Clone, Debug)]
pub struct Receiver {
    name: String,
    pub(super) patterns: Patterns,
}

impl Receiver {
    fn new(name: String, screen: Table) -> Result<Self, toml::de::Error> {
        Ok(Self { name, patterns: screen.try_into()? })
    }

    pub fn name(&self) -> &str {
        self.patterns.called.as_ref().unwrap_or(&self.name)
    }

    /// Whether PageUp and PageDown scroll its history when it fills the screen.
    pub fn pages(&self) -> bool {
        self.patterns.pages
    }
}

#[derive(Clone, Debug)]
pub struct Receivers(OnceLock<Vec<Receiver>>);

impl Receivers {
    /// The built-in patterns, parsed when first needed.
    pub fn built_in() -> Self {
        Self(OnceLock::new())
    }

    /// With the keys of the user's `screen` tables in place of the built-in ones.
    pub fn with(own: BTreeMap<String, Table>) -> Result<Self, String> {
        if own.is_empty() {
            return Ok(Self::built_in());
        }
        let mut built_in = built_in_tables();
        let mut all = Vec::new();
        for (name, keys) in own {
            let mut table = built_in.remove(&name).unwrap_or_default();
            table.extend(keys);
            let wrong = |why| format!("agents.{name}.{why}");
            let receiver = Receiver::new(name.clone(), table)
                .map_err(|error| wrong(format!("screen: {}", error.message())))?;
            receiver.patterns.check().map_err(wrong)?;
            all.push(receiver);
        }
        all.extend(receivers(built_in));
        Ok(Self(all.into()))
    }

    /// The agent that a process with these arguments is.
    pub fn identify(&self, command_line: &[String]) -> Option<&Receiver> {
        let program = program(command_line)?;
        self.0.get_or_init(|| receivers(built_in_tables())).iter().find(|receiver| {
            receiver.name == program || receiver.patterns.programs.iter().any(|p| p == program)
        })
    }
}

fn built_in_tables() -> BTreeMap<String, Table> {
    let profiles: BTreeMap<String, BTreeMap<String, Table>> =
        toml::from_str(include_str!("../../profiles/screens.toml")).unwrap_or_default();
    profiles.into_iter().filter_map(|(name, mut it)| Some((name, it.remove("screen")?))).collect()
}

fn receivers(tables: BTreeMap<String, Table>) -> Vec<Receiver> {
    tables.into_iter().flat_map(|(name, table)| Receiver::new(name, table)).collect()
}

/// The name of what runs: the first word, or the script or module given to an interpreter.
fn program(command_line: &[String]) -> Option<&str> {
    let (first, arguments) = command_line.split_first()?;
    let first = file_name(first);
    let family = first.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !["node", "nodejs", "bun", "python", "Python", "pypy"].contains(&family) {
        return Some(first);
    }
    arguments.iter().find(|word| !word.starts_with('-')).map(|script| file_name(script))
}

fn file_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path).trim();
    [".js", ".mjs", ".exe"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}
