//! The source files, and which of them each one imports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::rig::files_in;

static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+(::\w+)+").unwrap());
static USE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*(pub(?:\([^)]*\))? )?use ([^;]+);").unwrap());
static COMMENT_OR_MOD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*(//.*|(pub )?mod \w+;)$").unwrap());
/// All of `src`, but for its tests.
pub static SOURCES: LazyLock<Sources> = LazyLock::new(Sources::read);

/// By module path, such as `executor::guard`. The crate's root is the empty path.
pub struct Sources(pub BTreeMap<String, Source>);

pub struct Source {
    /// Without comments, tests, and `use` and `mod` lines.
    pub code: String,
    uses: Vec<Use>,
}

/// One name that a `use` brings in.
struct Use {
    name: String,
    path: Vec<String>,
    is_public: bool,
}

impl Sources {
    fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut texts = BTreeMap::new();
        for file in
            files_in(&root).iter().filter(|file| file.extension().is_some_and(|it| it == "rs"))
        {
            let name = file.strip_prefix(&root).unwrap().with_extension("").display().to_string();
            let module = if name == "lib" { "" } else { name.trim_end_matches("/mod") };
            texts.insert(module.replace('/', "::"), fs::read_to_string(file).unwrap());
        }
        texts.remove("main");
        let declaration = Regex::new(r"#\[cfg\(test\)\]\s*(?:pub )?mod (\w+);").unwrap();
        let mut tests = Vec::new();
        for (module, text) in &texts {
            tests.extend(declaration.captures_iter(text).map(|found| child(module, &found[1])));
        }
        texts.retain(|module, _| !tests.iter().any(|test| is_within(module, test)));
        Self::of(texts.iter().map(|(module, text)| (&**module, &**text)))
    }

    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self(files.into_iter().map(|(module, text)| (module.into(), Source::parse(text))).collect())
    }

    /// The other files that define what this one uses. A re-export that it doesn't use is no import.
    pub fn imports_of(&self, module: &str) -> BTreeSet<String> {
        let source = &self.0[module];
        let words: BTreeSet<_> =
            source.code.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let used = source.uses.iter().filter(|it| !it.is_public || words.contains(&*it.name));
        let mut paths: Vec<_> = used.map(|it| it.path.clone()).collect();
        paths.extend(PATH.find_iter(&source.code).map(|path| segments(path.as_str())));
        let files = paths.iter().filter_map(|path| self.defining_file(module, path));
        files.filter(|file| file != module).collect()
    }

    /// `None` for a path into another crate, and for one that names only a module.
    fn defining_file(&self, from: &str, path: &[String]) -> Option<String> {
        let mut module = from.to_owned();
        for (at, name) in path.iter().enumerate() {
            let rest = &path[at + 1..];
            let inner = child(&module, name);
            let alias = self.0.get(&module)?.uses.iter().find(|it| it.name == *name);
            match alias {
                _ if name == "crate" => module.clear(),
                _ if name == "super" => module.truncate(module.rfind("::").unwrap_or(0)),
                // After `pub use poll::poll`, the name is the module's only if more follows it.
                _ if self.0.contains_key(&inner) && (alias.is_none() || !rest.is_empty()) => {
                    module = inner
                }
                Some(alias) if alias.path[0] != *name || self.0.contains_key(&inner) => {
                    return self.defining_file(&module, &[&alias.path, rest].concat());
                }
                _ => return (at > 0).then_some(module),
            }
        }
        None
    }

    /// Files that import one another in a circle, starting and ending with the same one.
    pub fn find_circle(&self) -> Option<Vec<String>> {
        let imports = self.0.keys().map(|module| (module.clone(), self.imports_of(module)));
        let mut left: BTreeMap<_, _> = imports.collect();
        // A file that imports none of those that are left is in no circle.
        while let Some(leaf) =
            left.keys().find(|file| left[*file].iter().all(|it| !left.contains_key(it)))
        {
            left.remove(&leaf.clone());
        }
        let mut walk = vec![left.keys().next()?.clone()];
        loop {
            let next = left[walk.last()?].iter().find(|it| left.contains_key(*it))?.clone();
            let start = walk.iter().position(|file| *file == next);
            walk.push(next);
            if let Some(start) = start {
                return Some(walk.split_off(start));
            }
        }
    }
}

impl Source {
    fn parse(text: &str) -> Self {
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let text = COMMENT_OR_MOD.replace_all(text, "");
        let mut uses = Vec::new();
        for found in USE.captures_iter(&text) {
            for path in expand(&found[2]) {
                let (path, name) = path.split_once(" as ").unwrap_or((&path, ""));
                let path = segments(path.trim_end_matches("::self"));
                let name = if name.is_empty() { path.last().unwrap() } else { name }.to_owned();
                uses.push(Use { name, path, is_public: found.get(1).is_some() });
            }
        }
        Self { code: USE.replace_all(&text, "").into(), uses }
    }
}

/// `a::{b, c}` becomes `a::b` and `a::c`.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, list)) = tree.split_once('{') else { return vec![tree.into()] };
    assert!(!list.contains('{'), "give each module a `use` of its own: {tree}");
    let names =
        list.trim_end_matches('}').split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| format!("{prefix}{name}")).collect()
}

fn segments(path: &str) -> Vec<String> {
    path.split("::").map(Into::into).collect()
}

fn child(module: &str, name: &str) -> String {
    if module.is_empty() { name.into() } else { format!("{module}::{name}") }
}

/// Whether a module is `outer`, or lies in it.
pub fn is_within(module: &str, outer: &str) -> bool {
    module.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}
