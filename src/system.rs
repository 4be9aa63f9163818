//! What the operating system knows of a pane. All that differs between Linux and macOS is here.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, test_kill_process};
use rustix::termios::{InputModes, LocalModes, OutputModes, tcgetattr, tcgetpgrp};

use crate::pane::foreground::{Foreground, Member, Tty};
use crate::pane::listing::Pane;
use crate::pane::look::Look;
use crate::screen::Input;
use crate::transcript::Surroundings;

/// A terminal that reads whole lines drops what a line holds past this.
const LINE_BYTES: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

/// What turns a terminal's special key off.
pub const NO_KEY: u8 = if cfg!(target_os = "linux") { 0 } else { 0xff };

/// Opens a terminal to ask about it, never to take its input.
pub fn open_tty(tty: &Path) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open(tty, flags, Mode::empty()).ok().map(File::from)
}

/// A terminal of which nothing can be told.
pub const UNKNOWN_TTY: Tty = Tty {
    input: Input::Unknown,
    edits_lines: false,
    relays: false,
    is_being_read: None,
    line_bytes: LINE_BYTES,
};

/// How the program on a pane's terminal takes its input. One that takes single keys is not asked
/// whether it is reading, since the asking can make a read of its own come back empty.
pub fn tty_of(pane: &Pane) -> Tty {
    let Some(file) = open_tty(&pane.tty) else { return UNKNOWN_TTY };
    let Ok(modes) = tcgetattr(&file) else { return UNKNOWN_TTY };
    let input = if !modes.local_modes.contains(LocalModes::ICANON) {
        Input::Raw
    } else if modes.local_modes.contains(LocalModes::ECHO) {
        Input::Lines
    } else {
        Input::Hidden
    };
    // A shell's `read -n1` takes single keys too, but it leaves Return and the signal keys to the terminal.
    let edits_lines = modes.input_modes & (InputModes::ICRNL | InputModes::INLCR)
        != InputModes::ICRNL
        || !modes.local_modes.contains(LocalModes::ISIG);
    let relays = input == Input::Raw
        && !modes.local_modes.contains(LocalModes::ISIG)
        && !modes.output_modes.contains(OutputModes::OPOST);
    let is_being_read = if input == Input::Raw { None } else { is_being_read(pane) };
    Tty { input, edits_lines, relays, is_being_read, line_bytes: LINE_BYTES }
}

/// Whether a program is blocked in a read of the pane's terminal; `None` where that can't be told.
pub fn is_being_read(pane: &Pane) -> Option<bool> {
    // Only our own terminal names its foreground group, and a read of that could stop us.
    let tty =
        open_tty(&pane.tty).filter(|tty| cfg!(target_os = "linux") && tcgetpgrp(tty).is_err())?;
    // Linux lets one reader in at a time, and a read of no bytes takes nothing away.
    Some(rustix::io::read(&tty, &mut [0u8; 0][..]) == Err(rustix::io::Errno::AGAIN))
}

/// Whether a process would find this private folder of ours at its path, and may read it.
pub fn shares_folder(pid: u32, folder: &Path) -> bool {
    if !cfg!(target_os = "linux") {
        // Only one's own processes can be signalled.
        return Pid::from_raw(pid.cast_signed()).is_some_and(|pid| test_kill_process(pid).is_ok());
    }
    let process = PathBuf::from(format!("/proc/{pid}"));
    let from_there = process.join("root").join(folder.strip_prefix("/").unwrap_or(folder));
    let (Ok(process), Ok(theirs), Ok(ours)) =
        (process.metadata(), from_there.metadata(), folder.metadata())
    else {
        return false;
    };
    process.uid() == ours.uid() && (theirs.dev(), theirs.ino()) == (ours.dev(), ours.ino())
}

/// The folder of the pane's own shell. tmux tells that of the program in front, which may have left it.
pub fn shell_folder(pane: &Pane) -> String {
    let folder = std::fs::read_link(format!("/proc/{}/cwd", pane.pid));
    let folder = folder.map_or(pane.folder.clone(), |folder| folder.to_string_lossy().into_owned());
    made_anew(&folder).unwrap_or(&folder).into()
}

/// The path of a process's folder, if that was removed and another has its place. Only Linux tells.
pub fn made_anew(folder: &str) -> Option<&str> {
    folder.strip_suffix(" (deleted)").filter(|path| Path::new(path).is_dir())
}

/// The time since 1970.
pub fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Something to lock that all senders to a pane share, and that leaves no file behind.
pub fn lockable(tty: &Path, socket: &Path) -> Option<File> {
    // macOS has no locks on devices, so there senders take turns on the socket's folder.
    if cfg!(target_os = "linux") { open_tty(tty) } else { File::open(socket.parent()?).ok() }
}

/// A variable that our parent was started with. Only Linux tells.
#[cfg(feature = "mcp")]
pub fn parent_variable(name: &str) -> Option<String> {
    surroundings(std::os::unix::process::parent_id())?.variables.remove(name)
}

/// The variables that a process was started with, and its working folder. Only Linux tells.
pub fn surroundings(pid: u32) -> Option<Surroundings> {
    let variables = read(pid, "environ")?;
    let pairs = variables.split('\0').filter_map(|pair| pair.split_once('='));
    Some(Surroundings {
        variables: pairs.map(|(name, value)| (name.into(), value.into())).collect(),
        folder: std::fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or_default(),
    })
}

/// Linux's flag on a process that has started no program since it was forked.
const PF_FORKNOEXEC: u32 = 0x40;
/// macOS's flag on one that has.
const P_EXEC: u32 = 0x4000;

#[derive(Clone, Copy)]
pub struct Process {
    pid: u32,
    parent: u32,
    group: u32,
    foreground: u32,
    is_fork: bool,
}

impl Process {
    /// From these four numbers, in this order. A process with no terminal has -1 in front.
    fn parse(fields: [&str; 4], is_fork: bool) -> Option<Self> {
        let [pid, parent, group, foreground] = fields.map(|field| field.parse().ok());
        Some(Self {
            pid: pid?,
            parent: parent?,
            group: group?,
            foreground: foreground.unwrap_or(0),
            is_fork,
        })
    }
}

/// The running processes.
pub enum Processes {
    Proc,
    Listed(Vec<(Process, Vec<String>)>),
}

impl Processes {
    pub fn current() -> Self {
        if cfg!(target_os = "linux") { Self::Proc } else { Self::from_ps() }
    }

    fn from_ps() -> Self {
        let ps = std::process::Command::new("ps")
            .args(["-Aww", "-o", "pid=,ppid=,pgid=,tpgid=,f=,args="])
            .output();
        let listing =
            ps.map(|ps| String::from_utf8_lossy(&ps.stdout).into_owned()).unwrap_or_default();
        let row = |line: &str| {
            let mut words = line.split_whitespace();
            let numbers = [words.next()?, words.next()?, words.next()?, words.next()?];
            let flags = u32::from_str_radix(words.next()?, 16).ok()?;
            let is_fork =
                if cfg!(target_os = "linux") { flags & 1 != 0 } else { flags & P_EXEC == 0 };
            let process = Process::parse(numbers, is_fork)?;
            Some((process, words.map(str::to_owned).collect()))
        };
        Self::Listed(listing.lines().filter_map(row).collect())
    }

    fn process(&self, pid: u32) -> Option<Process> {
        match self {
            Self::Listed(rows) => rows.iter().map(|row| row.0).find(|process| process.pid == pid),
            Self::Proc => {
                let stat = read(pid, "stat")?;
                let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').take(7).collect();
                let [_, parent, group, _, _, foreground, flags] = fields.try_into().ok()?;
                let is_fork = flags.parse::<u32>().ok()? & PF_FORKNOEXEC != 0;
                Process::parse([&pid.to_string(), parent, group, foreground], is_fork)
            }
        }
    }

    fn children(&self, pid: u32) -> Vec<u32> {
        match self {
            Self::Listed(rows) => {
                rows.iter().filter(|row| row.0.parent == pid).map(|row| row.0.pid).collect()
            }
            Self::Proc => {
                let children = read(pid, &format!("task/{pid}/children")).unwrap_or_default();
                children.split_whitespace().filter_map(|child| child.parse().ok()).collect()
            }
        }
    }

    /// The process, its children, theirs, and so on, up to a few dozen.
    pub fn family(&self, pid: u32) -> Vec<u32> {
        const MOST: usize = 32;
        let mut family = vec![pid];
        for at in 0..MOST {
            let Some(&member) = family.get(at) else { break };
            family.extend(self.children(member));
        }
        family.truncate(MOST);
        family
    }

    pub fn is_alive(&self, pid: u32) -> bool {
        self.process(pid).is_some()
    }

    /// Whether the pane's shell has jobs, in the background or stopped.
    pub fn has_jobs(&self, look: &Look) -> bool {
        let front = look.front.group;
        let children = [look.pane.pid, front].into_iter().flat_map(|shell| self.children(shell));
        // A prompt's helpers are in the shell's own group, or on a terminal of their own.
        children
            .filter_map(|pid| self.process(pid))
            .any(|it| it.foreground == front && it.group != front)
    }

    /// We, our parent, its parent, and so on.
    pub fn ancestors(&self) -> Vec<u32> {
        let parent = |&pid: &u32| {
            self.process(pid).map(|process| process.parent).filter(|&parent| parent > 1)
        };
        std::iter::successors(Some(std::process::id()), parent).take(64).collect()
    }

    pub fn command_line(&self, pid: u32) -> Option<Vec<String>> {
        match self {
            Self::Listed(rows) => rows.iter().find(|row| row.0.pid == pid).map(|row| row.1.clone()),
            Self::Proc => Some(
                read(pid, "cmdline")?
                    .split('\0')
                    .filter(|w| !w.is_empty())
                    .map(Into::into)
                    .collect(),
            ),
        }
    }

    /// What is in front on the terminal of this process.
    pub fn foreground(&self, pid: u32) -> Option<Foreground> {
        Some(self.group(pid, self.process(pid)?.foreground))
    }

    /// The same, for a terminal with a line editor. A shell's plug-ins fork it at each key, and the
    /// fork has the terminal for a moment. The shell counts as in front all the while.
    pub fn foreground_of_editor(&self, pid: u32) -> Option<Foreground> {
        let front = self.foreground(pid)?;
        if front.members.iter().any(|member| !member.is_fork) {
            return Some(front);
        }
        match self.process(front.group) {
            Some(fork) if fork.is_fork && fork.pid != pid => {
                Some(self.group(pid, self.process(fork.parent)?.group))
            }
            Some(_) => Some(front),
            // It has just ended.
            None => self.foreground(pid),
        }
    }

    /// A process group on the terminal of this process.
    fn group(&self, pid: u32, group: u32) -> Foreground {
        const MOST: usize = 32;
        let in_group = |&pid: &u32| self.process(pid).is_some_and(|process| process.group == group);
        let mut members = vec![group];
        if group != pid {
            // The other commands of a pipeline are children of the shell, not of the leader.
            members.extend(
                self.children(pid).into_iter().filter(|child| *child != group && in_group(child)),
            );
        }
        for at in 0..MOST {
            let Some(&member) = members.get(at) else { break };
            members.extend(self.children(member).into_iter().filter(in_group));
        }
        let member = |pid| {
            let command_line = self.command_line(pid).filter(|words| !words.is_empty())?;
            Some(Member { pid, command_line, is_fork: self.process(pid)?.is_fork })
        };
        let members = members.into_iter().take(MOST).filter_map(member).collect();
        Foreground { group, members, name: None }
    }
}

fn read(pid: u32, file: &str) -> Option<String> {
    // These files claim to be empty, so `fs::read` would feel its way in small reads.
    let mut bytes = Vec::with_capacity(1024);
    File::open(format!("/proc/{pid}/{file}")).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_agrees_with_the_table_of_this_system() {
        let facts = |table: Processes| {
            let process = table.process(std::process::id()).unwrap();
            (
                process.parent,
                process.group,
                process.foreground,
                process.is_fork,
                table.command_line(process.pid).unwrap()[0].clone(),
            )
        };
        assert_eq!(facts(Processes::from_ps()), facts(Processes::current()));
        assert_eq!(Processes::current().ancestors()[1], std::os::unix::process::parent_id());
    }
}
