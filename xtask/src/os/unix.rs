//! What the tasks need from Linux and macOS.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{fs, io, mem};

/// The CPU time in the record that `ask` fills in.
fn cpu_time(ask: impl FnOnce(*mut libc::rusage)) -> Duration {
    // SAFETY: the record has only numbers.
    let mut usage = unsafe { mem::zeroed() };
    ask(&raw mut usage);
    [usage.ru_utime, usage.ru_stime].iter().map(|it| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000)).sum()
}

/// The CPU time of the child processes that have started and ended since the first call, and perhaps of earlier ones.
pub(crate) fn cpu_time_of_children() -> Duration {
    // SAFETY: the call fills in one record.
    cpu_time(|usage| _ = unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, usage) })
}

/// Runs a program, and kills it after some seconds. Returns how it has ended, and its CPU time.
pub(crate) fn run_for_at_most(mut command: Command, seconds: u32) -> io::Result<(ExitStatus, Duration)> {
    // SAFETY: `alarm` may be called between a fork and an exec.
    unsafe { command.pre_exec(move || Ok(_ = libc::alarm(seconds))) };
    let (id, mut status, mut waited) = (command.spawn()?.id(), 0, 0);
    // SAFETY: the call fills in one status and one record. The standard library has no wait that gives the times.
    let cpu = cpu_time(|usage| waited = unsafe { libc::wait4(id.cast_signed(), &raw mut status, 0, usage) });
    if waited < 0 { Err(io::Error::last_os_error()) } else { Ok((ExitStatus::from_raw(status), cpu)) }
}

/// Writes a script that prints one text if it is asked for its `--version`, and another otherwise.
pub(crate) fn write_script(path: &Path, version: &str, otherwise: &str) -> io::Result<()> {
    fs::write(path, format!("#!/bin/sh\nif [ \"$1\" = --version ]; then echo {version}; else echo {otherwise}; fi\n"))?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}
