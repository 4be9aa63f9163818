//! Where one process stands among the others. No crate tells this on both systems.

#[derive(Clone, Copy)]
pub struct Process {
    pub parent: u32,
    pub group: u32,
    /// The group that is in front on its terminal, or 0 if it has no terminal.
    pub foreground: u32,
    /// Whether it has started no program since it was forked.
    pub is_fork: bool,
}

#[cfg(target_os = "linux")]
pub fn process(pid: u32) -> Option<Process> {
    const PF_FORKNOEXEC: u32 = 0x40;
    let stat = proc_file(pid, "stat")?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').take(7).collect();
    let [_, parent, group, _, _, foreground, flags] = fields.try_into().ok()?;
    Some(Process {
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        foreground: foreground.parse().unwrap_or(0),
        is_fork: flags.parse::<u32>().ok()? & PF_FORKNOEXEC != 0,
    })
}

#[cfg(target_os = "macos")]
pub fn process(pid: u32) -> Option<Process> {
    const P_EXEC: i32 = 0x4000;
    // Unlike `pidinfo`, this also answers for root's processes, such as sudo.
    let info = libproc::proc_pid::kproc_info_raw(pid.try_into().ok()?).ok()?;
    Some(Process {
        parent: info.kp_eproc.e_ppid.try_into().ok()?,
        group: info.kp_eproc.e_pgid.try_into().ok()?,
        foreground: info.kp_eproc.e_tpgid.try_into().unwrap_or(0),
        is_fork: info.kp_proc.p_flag & P_EXEC == 0,
    })
}

#[cfg(target_os = "linux")]
pub fn proc_file(pid: u32, name: &str) -> Option<String> {
    use std::io::Read;
    // These files claim to be empty, so `fs::read` would feel its way in small reads.
    let mut bytes = Vec::with_capacity(1024);
    let file = std::fs::File::open(format!("/proc/{pid}/{name}")).ok()?;
    file.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
