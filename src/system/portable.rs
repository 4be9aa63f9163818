//! Processes, as `sysinfo` and `libproc` show them. Each question is about one process, since
//! a table of all would be out of date by the next look.

use std::fs::File;
use std::path::{Path, PathBuf};

use libproc::processes::{ProcFilter, pids_by_type};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::transcript::Surroundings;

pub fn children(pid: u32) -> Vec<u32> {
    let mut children = pids_by_type(ProcFilter::ByParentProcess { ppid: pid }).unwrap_or_default();
    // macOS lists the youngest first.
    children.sort_unstable();
    children
}

/// Empty for a process that has ended. Of another user's, macOS tells only the program.
pub fn command_line(pid: u32) -> Vec<String> {
    let words = ask(pid, nothing().with_cmd(UpdateKind::Always), |process| match process.cmd() {
        _ if process.status() == ProcessStatus::Zombie => Vec::new(),
        [] => vec![process.name().to_owned()],
        words => words.to_vec(),
    });
    words.iter().flatten().map(|word| word.to_string_lossy().into_owned()).collect()
}

pub fn working_folder(pid: u32) -> Option<PathBuf> {
    ask(pid, nothing().with_cwd(UpdateKind::Always), |process| process.cwd().map(Into::into))?
}

/// The variables that a process was started with, and its working folder.
pub fn surroundings(pid: u32) -> Option<Surroundings> {
    let wanted = nothing().with_environ(UpdateKind::Always).with_cwd(UpdateKind::Always);
    ask(pid, wanted, |process| {
        let pairs = process.environ().iter().filter_map(|pair| pair.to_str()?.split_once('='));
        Surroundings {
            variables: pairs.map(|(name, value)| (name.into(), value.into())).collect(),
            folder: process.cwd().map(Into::into).unwrap_or_default(),
        }
    })
}

/// Whether a process may read a private folder of ours. macOS has no containers, so its user decides.
pub fn shares_folder(pid: u32, _folder: &Path) -> bool {
    let user = ask(pid, nothing().with_user(UpdateKind::Always), |process| {
        process.effective_user_id().map(|user| **user)
    });
    user.flatten() == Some(rustix::process::geteuid().as_raw())
}

/// Only Linux tells.
pub fn is_being_read(_tty: &File) -> Option<bool> {
    None
}

fn nothing() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

/// `None` if there is no such process.
fn ask<T>(pid: u32, wanted: ProcessRefreshKind, answer: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system.process(pid).map(answer)
}
