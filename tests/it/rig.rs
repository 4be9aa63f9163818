//! A rig gives a test a private tmux server, a scratch home, panes that record their input, and a scripted agent.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_kimi-tmux");
pub const RUNS: &str = ".local/state/kimi-tmux/runs";
pub const ALL_TOOLSETS: &str = "--toolsets=inspect,execute,manage,teardown";
pub const BASH: &str = "bash --norc --noprofile";
/// Only on Linux can the binary tell that a terminal is being read.
pub const TELLS_READS: bool = cfg!(all(target_os = "linux", not(feature = "portable")));
const WAIT_LIMIT: Duration = Duration::from_secs(60);
const POLL_PAUSE: Duration = Duration::from_millis(20);

/// This script keeps each prompt, runs `before-N` if there is one, and prints `reply-N`.
const AGENT: &str = r#"
    cd "${0%/*}"; n=0
    while [ -e prompt-$n ]; do n=$((n + 1)); done
    cat >new; mv new prompt-$n
    if [ -e before-$n ]; then . ./before-$n; fi
    if [ -e reply-$n ]; then cat reply-$n; else echo all done; fi
"#;

/// Waits for the condition, and fails the test if it does not come true within a minute.
#[track_caller]
pub fn until(what: &str, condition: impl FnMut() -> bool) {
    assert!(poll(WAIT_LIMIT, POLL_PAUSE, condition), "never happened: {what}");
}

/// Returns whether the condition came true in time. It asks less often than [`until`], to leave
/// the processor to a real agent.
pub fn within(seconds: u64, condition: impl FnMut() -> bool) -> bool {
    poll(Duration::from_secs(seconds), 10 * POLL_PAUSE, condition)
}

fn poll(limit: Duration, pause: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() >= limit {
            return false;
        }
        std::thread::sleep(pause);
    }
    true
}

/// Makes a reply with these calls, which are written without `tmux_`.
pub fn calls<S: AsRef<str>>(calls: impl IntoIterator<Item = S>) -> String {
    let lines: String = calls.into_iter().map(|call| format!("tmux_{}\n", call.as_ref())).collect();
    format!("```tool\n{lines}```\n")
}

/// Quotes text as a string in a call.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// Picks the events of one kind, such as "call".
pub fn of_kind(events: &[Value], kind: &str) -> Vec<Value> {
    events.iter().filter(|event| event["event"] == kind).cloned().collect()
}

pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

pub fn signal(name: &str, pid: impl ToString) {
    let kill = format!("kill -{name} {}", pid.to_string());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

pub struct Rig {
    folder: TempDir,
    pub home: PathBuf,
    pub socket: PathBuf,
    /// The server and each command get these variables, and no others.
    pub env: BTreeMap<String, String>,
    serial: AtomicU32,
}

impl Rig {
    /// Starts a server whose one pane, `%0` in the session `main`, sleeps.
    pub fn new() -> Self {
        let rig = Self::without_server();
        let first = [
            "-f",
            "/dev/null",
            "new-session",
            "-d",
            "-s",
            "main",
            "-x",
            "160",
            "-y",
            "40",
            "exec sleep 9999",
        ];
        rig.tmux(
            &[&first[..], &[";", "set", "-g", "default-command", &format!("exec {BASH}")]].concat(),
        );
        // tmux 3.2 takes no size from a session with no client.
        rig.tmux(&["resize-window", "-x", "160", "-y", "40"]);
        rig
    }

    pub fn without_server() -> Self {
        // A socket's path must be short.
        let folder = tempfile::Builder::new().prefix("kt").tempdir_in("/tmp").unwrap();
        let root = folder.path().canonicalize().unwrap();
        // The temporary folder's path is as long as on macOS, so that a typed line that holds it wraps.
        let temporary = "tmp-of-the-length-that-macos-gives-it";
        let [home, temporary, socket] = ["home", temporary, "socket"].map(|name| root.join(name));
        [&home, &temporary].into_iter().try_for_each(fs::create_dir).unwrap();
        let paths = [
            ("HOME", &home),
            ("TMPDIR", &temporary),
            ("TMUX_TMPDIR", &root),
            ("TMUX_BRIDGE_SOCKET", &socket),
        ];
        let mut env =
            BTreeMap::from(paths.map(|(name, path)| (name.to_owned(), path.display().to_string())));
        let path = std::env::var("PATH").unwrap();
        let words =
            [("PATH", &*path), ("LANG", "C.UTF-8"), ("TERM", "xterm"), ("SHELL", "/bin/sh")];
        env.extend(words.map(|(name, value)| (name.into(), value.into())));
        // `scripts/test` sets this to make bash act as the old one of macOS.
        env.extend(std::env::vars().filter(|(name, _)| name == "BASH_COMPAT"));
        Self { folder, home, socket, env, serial: AtomicU32::new(0) }
    }

    /// Returns a path that nothing has used.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(self.serial.fetch_add(1, Ordering::Relaxed).to_string())
    }

    /// Makes a command that runs with the rig's environment, in its home, and in no terminal's foreground.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.home).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn tmux(&self, args: &[&str]) -> String {
        let done = self.command("tmux").arg("-uS").arg(&self.socket).args(args).output().unwrap();
        assert!(done.status.success(), "tmux {args:?}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8_lossy(&done.stdout).trim_end().into()
    }

    /// Ends the rig's server, if it is running.
    pub fn kill_server(&self) {
        let _ = self.command("tmux").arg("-S").arg(&self.socket).arg("kill-server").output();
    }

    /// Ends what has outlived its pane.
    pub fn end_strays(&self) {
        // Only the rig's own processes, such as an agent's daemon, have this home.
        let home = format!("HOME={}", self.home.display());
        let all = Command::new("ps").args(["axeww", "-o", "pid=,command="]).output().unwrap();
        let all = String::from_utf8_lossy(&all.stdout);
        let left = all.lines().filter(|line| line.split(' ').any(|word| word == home));
        let pids =
            left.filter_map(|line| Pid::from_raw(line.split_whitespace().next()?.parse().ok()?));
        for pid in pids {
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    /// Returns a shell command that runs tmux on the rig's server.
    pub fn tmux_line(&self, args: &[&str]) -> String {
        shell_words::join(["tmux", "-S", self.socket.to_str().unwrap()].iter().chain(args))
    }

    pub fn format(&self, pane: &str, format: &str) -> String {
        self.tmux(&["display", "-p", "-t", pane, format])
    }

    pub fn screen(&self, pane: &str) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-t", pane])
    }

    #[track_caller]
    pub fn await_text(&self, pane: &str, text: &str) {
        // tmux 3.2 pads rows with spaces.
        let unpadded =
            |screen: &str| screen.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let shows = |screen: String| screen.contains(text) || unpadded(&screen).contains(text);
        let has_shown = poll(WAIT_LIMIT, POLL_PAUSE, || shows(self.screen(pane)));
        assert!(has_shown, "{text:?} never showed in:\n{}", self.screen(pane));
    }

    /// Types a line as a person would.
    pub fn enter(&self, pane: &str, line: &str) {
        self.tmux(&[
            "send-keys",
            "-t",
            pane,
            "-l",
            "--",
            line,
            ";",
            "send-keys",
            "-t",
            pane,
            "Enter",
        ]);
    }

    /// Opens a window that runs a shell command, and returns its pane's id.
    pub fn pane(&self, label: &str, command: &str) -> String {
        self.open(&["new-window", "-t", "main:"], label, command)
    }

    pub fn open(&self, how: &[&str], label: &str, command: &str) -> String {
        let pane = self.tmux(&[how, &["-d", "-P", "-F", "#{pane_id}", command]].concat());
        if !label.is_empty() {
            self.tmux(&["set", "-p", "-t", &pane, "@name", label]);
        }
        pane
    }

    pub fn showing(&self, label: &str, text: &str) -> String {
        let file = self.path();
        fs::write(&file, format!("{text}\n")).unwrap();
        let pane = self.pane(label, &format!("cat {}; exec sleep 9999", file.display()));
        until("the text", || self.format(&pane, "#{pane_current_command}") == "sleep");
        self.await_text(&pane, text.lines().last().unwrap());
        pane
    }

    /// Opens a pane in which a program of this name shows the screen and takes keys.
    pub fn showing_as(&self, program: &str, screen: &str) -> String {
        let file = self.path();
        fs::write(&file, screen).unwrap();
        let script =
            format!("cat {}; stty raw -echo; exec -a {program} cat >/dev/null", file.display());
        let pane = self.pane("", &shell_words::join(["exec", "bash", "-c", &script]));
        let is_running = || self.format(&pane, "#{pane_current_command}") == program;
        until(program, || is_running() && !self.screen(&pane).is_empty());
        pane
    }

    pub fn shell(&self, label: &str, program: &str) -> String {
        let pane = self.pane(label, &format!("exec {program}"));
        until("a prompt", || self.format(&pane, "#{cursor_x}") != "0");
        pane
    }

    /// Opens a shell with this start-up file.
    pub fn shell_with(&self, shell: &str, startup: &str) -> String {
        self.shell("", &self.line_that_starts(shell, startup))
    }

    pub fn line_that_starts(&self, shell: &str, startup: &str) -> String {
        let folder = self.path();
        fs::create_dir_all(folder.join("fish/generated_completions")).unwrap();
        fs::write(folder.join(".zshrc"), format!("{startup}\n")).unwrap();
        fs::write(folder.join("fish/config.fish"), format!("set fish_greeting\n{startup}\n"))
            .unwrap();
        let folder = folder.display();
        match shell {
            "bash" => format!("env HISTFILE= bash --noprofile --rcfile {folder}/.zshrc"),
            "zsh" => format!("env ZDOTDIR={folder} zsh -d"),
            "fish" => format!("env XDG_CONFIG_HOME={folder} XDG_DATA_HOME={folder} fish"),
            other => format!("env ENV={folder}/.zshrc {other}"),
        }
    }

    /// Presses keys as a person would, and lets the pane come to rest after each.
    pub fn press(&self, pane: &str, keys: &[&str]) {
        for key in keys {
            self.tmux(&["send-keys", "-t", pane, key]);
            let waited = self.exec(&["tool", "wait", pane, "--patterns", "never", "--idle", "0.6"]);
            assert_eq!(waited.stderr, "");
        }
    }

    /// Returns the text of the cursor's row that lies before the cursor.
    pub fn line(&self, pane: &str) -> String {
        let number = |format| self.format(pane, format).parse::<usize>().unwrap();
        let screen = self.tmux(&["capture-pane", "-p", "-t", pane]);
        let row = screen.lines().nth(number("#{cursor_y}")).unwrap_or_default();
        row.chars().take(number("#{cursor_x}")).collect::<String>().trim_end().into()
    }

    /// Reads the pane, and runs a command there.
    #[track_caller]
    pub fn run_in(&self, pane: &str, command: &str) -> Outcome {
        let run = format!("run('{pane}', {}, 30)", quoted(command));
        self.call_with(&["--yes"], &[&[&format!("read('{pane}')"), &run]]).remove(1)
    }

    pub fn recorder(&self, label: &str) -> Recorder<'_> {
        self.recorder_by(&["new-window", "-t", "main:"], label)
    }

    pub fn recorder_by(&self, how: &[&str], label: &str) -> Recorder<'_> {
        let file = self.path();
        let command = format!(
            r"stty raw -echo; printf '\033[?2004hrecording\r\n'; exec cat >{}",
            file.display()
        );
        let id = self.open(how, label, &command);
        until("the recorder", || self.format(&id, "#{pane_current_command}") == "cat");
        self.await_text(&id, "recording");
        Recorder { rig: self, id, file }
    }

    /// Makes an agent that gives these replies, and then "all done".
    pub fn agent<S: AsRef<str>>(&self, replies: impl IntoIterator<Item = S>) -> Agent {
        let folder = self.path();
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("agent"), AGENT).unwrap();
        for (turn, reply) in replies.into_iter().enumerate() {
            fs::write(folder.join(format!("reply-{turn}")), reply.as_ref()).unwrap();
        }
        Agent(folder)
    }

    /// Makes a scripted agent for a config file that starts `sh ~/agent`. Each start writes its
    /// arguments to `~/arguments`, one on a line.
    pub fn agent_in_home<S: AsRef<str>>(&self, replies: impl IntoIterator<Item = S>) -> Agent {
        let agent = self.agent(replies);
        self.write(
            "agent",
            &format!("printf '%s\\n' \"$@\" >~/arguments; exec {}", agent.command()),
        );
        agent
    }

    /// Makes a command that runs the binary with these arguments.
    pub fn binary(&self, args: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.args(args);
        command
    }

    pub fn exec(&self, args: &[&str]) -> Run {
        Run::of(&mut self.binary(args))
    }

    /// Runs a task with `--json`.
    pub fn run_with(&self, agent: &Agent, options: &[&str]) -> Run {
        Run::of(
            self.binary(&["--json", "--agent-cmd", &agent.command()]).args(options).arg("the task"),
        )
    }

    /// Runs a task whose agent makes these calls in one reply, and returns their results.
    #[track_caller]
    pub fn call(&self, reply: &[&str]) -> Vec<Outcome> {
        self.call_with(&[], &[reply])
    }

    #[track_caller]
    pub fn call_with(&self, options: &[&str], replies: &[&[&str]]) -> Vec<Outcome> {
        self.run_with(&self.agent(replies.iter().map(|reply| calls(*reply))), options)
            .exits(0)
            .results()
    }

    /// Runs a task with `--yes` that makes one call in each reply, so that none is skipped.
    #[track_caller]
    pub fn steps(&self, steps: &[&str]) -> Vec<Outcome> {
        self.call_with(&["--yes", "-r99"], &steps.chunks(1).collect::<Vec<_>>())
    }

    /// Returns the variables that tmux gives a program in this pane.
    pub fn inside(&self, pane: &str) -> [(&'static str, String); 2] {
        [
            ("TMUX", format!("{},{},0", self.socket.display(), self.format(pane, "#{pid}"))),
            ("TMUX_PANE", pane.into()),
        ]
    }

    pub fn write(&self, in_home: &str, text: &str) -> PathBuf {
        let path = self.home.join(in_home);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, in_home: &str) -> String {
        fs::read_to_string(self.home.join(in_home)).unwrap()
    }

    /// Writes a shell script that can be run by its path.
    pub fn write_program(&self, in_home: impl AsRef<Path>, script: &str) -> PathBuf {
        let (source, program) = (self.path(), self.home.join(in_home));
        fs::write(&source, format!("#!/bin/sh\n{script}\n")).unwrap();
        // A child makes the copy, since a file that is open here during another test's fork can't be run.
        Run::of(self.command("install").args([&source, &program])).exits(0);
        program
    }

    /// Returns a `PATH` whose `tmux` runs this script, and then the real tmux.
    pub fn path_with_tmux_after(&self, script: &str) -> String {
        let (folder, path) = (self.path(), &self.env["PATH"]);
        fs::create_dir(&folder).unwrap();
        let wrapper = format!("PATH={}\n{script}\nexec tmux \"$@\"", shell_words::quote(path));
        self.write_program(folder.join("tmux"), &wrapper);
        format!("{}:{path}", folder.display())
    }

    /// Replaces the user's config file.
    pub fn configure(&self, text: &str) {
        self.write(".config/kimi-tmux/config.toml", text);
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.kill_server();
    }
}

pub struct Recorder<'a> {
    rig: &'a Rig,
    pub id: String,
    file: PathBuf,
}

impl Recorder<'_> {
    /// Returns every byte that the pane has got. It sends a mark after them, to know that all have arrived.
    pub fn raw(&self) -> String {
        let read = || String::from_utf8_lossy(&fs::read(&self.file).unwrap()).into_owned();
        let marks = read().matches("<end>").count();
        self.rig.tmux(&[
            "set-buffer",
            "-b",
            "end",
            "<end>",
            ";",
            "paste-buffer",
            "-d",
            "-b",
            "end",
            "-t",
            &self.id,
        ]);
        until("the end mark", || read().matches("<end>").count() > marks);
        read().replace("<end>", "")
    }

    /// Returns all that the pane has got, without the brackets around a paste.
    pub fn text(&self) -> String {
        self.raw().replace("\x1b[200~", "").replace("\x1b[201~", "")
    }
}

pub struct Agent(PathBuf);

impl Agent {
    /// Has the agent run a script before its reply in this turn. The first turn is 0.
    pub fn before(self, turn: usize, script: &str) -> Self {
        fs::write(self.0.join(format!("before-{turn}")), script).unwrap();
        self
    }

    pub fn command(&self) -> String {
        format!("sh {}/agent", self.0.display())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn prompts(&self) -> Vec<String> {
        (0..)
            .map_while(|turn| fs::read_to_string(self.file(&format!("prompt-{turn}"))).ok())
            .collect()
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::end_of(command.spawn().unwrap())
    }

    pub fn fed(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // The program may refuse the input before the end.
        let _ = child.stdin.take().unwrap().write_all(input);
        Self::end_of(child)
    }

    pub fn end_of(child: Child) -> Self {
        let done = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: done.status.code(), stdout: text(done.stdout), stderr: text(done.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert_has(&self.stderr, text);
        self
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Returns the results in the order of their calls.
    pub fn results(&self) -> Vec<Outcome> {
        let mut results = of_kind(&self.events(), "result");
        results.sort_by_key(|event| event["id"].as_u64());
        results.into_iter().map(|event| serde_json::from_value(event).unwrap()).collect()
    }
}

#[derive(Debug, serde::Deserialize)]
pub struct Outcome {
    pub ok: bool,
    pub text: String,
}

impl Outcome {
    #[track_caller]
    pub fn gave(&self, text: &str) -> &Self {
        assert!(self.ok && self.text.contains(text), "wanted {text:?}, got {self:#?}");
        self
    }

    #[track_caller]
    pub fn failed(&self, text: &str) -> &Self {
        assert!(
            !self.ok && self.text.contains(text),
            "wanted a failure with {text:?}, got {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "did not want {text:?}, got {self:#?}");
        self
    }
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}
