//! What the benchmark asks the operating system. Only Linux tells of threads and of the peak of memory.

use std::fs;
use std::time::Duration;

use crate::{Error, Result};

/// The time for which this process's threads have run, which other programs disturb far less than the wall's.
#[cfg(unix)]
pub(crate) fn cpu_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `now`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) }, 0);
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

#[cfg(windows)]
pub(crate) fn cpu_time() -> Duration {
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

    let mut ticks = [0_u64; 4];
    let [created, ended, kernel, user] = ticks.each_mut().map(|ticks| std::ptr::from_mut(ticks).cast());
    // SAFETY: the call only writes the times, each of which has the layout of a `u64`.
    assert_ne!(unsafe { GetProcessTimes(GetCurrentProcess(), created, ended, kernel, user) }, 0);
    Duration::from_nanos((ticks[2] + ticks[3]) * 100)
}

fn needs_linux(why: std::io::Error) -> Error {
    format!("this measurement needs Linux and its /proc: {why}").into()
}

pub(crate) fn running_threads(process: u32) -> Result<usize> {
    // A thread may end between the listing and the reading.
    let threads = fs::read_dir(format!("/proc/{process}/task")).map_err(needs_linux)?.flatten();
    let statuses = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
    Ok(statuses.filter(|status| status.contains("\nState:\tR")).count())
}

pub(crate) fn reset_peak() -> Result<()> {
    fs::write("/proc/self/clear_refs", "5").map_err(needs_linux)
}

/// The most KiB that the process has held since [`reset_peak`].
pub(crate) fn peak() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status").map_err(needs_linux)?;
    let line =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("the system keeps no peak of memory")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
