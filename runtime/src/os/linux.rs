//! What only Linux has.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

/// The folders to look in for a driver that is not in the system's usual places.
pub(crate) fn driver_folders() -> Vec<PathBuf> {
    // NixOS keeps drivers in the first, where only programs that Nix has patched search. AMD's installer uses the second.
    vec!["/run/opengl-driver/lib".into(), "/opt/rocm/lib".into()]
}

/// The usual folder for the caches of a program or a library.
pub(crate) fn cache_folder(owner: &str) -> Option<PathBuf> {
    xdg::BaseDirectories::with_prefix(owner).get_cache_home()
}

pub(crate) fn processor_name() -> Option<String> {
    fact("/proc/cpuinfo", "model name")
}

/// The bytes of the machine's memory.
pub(crate) fn memory_size() -> Option<usize> {
    Some(fact("/proc/meminfo", "MemTotal")?.strip_suffix(" kB")?.parse::<usize>().ok()? << 10)
}

fn fact(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.trim_start().strip_prefix(':')?.trim().to_owned()))
}

/// Asks for huge pages behind some memory, which is aligned to them.
pub(crate) fn advise_huge_pages(start: *mut u8, size: usize) {
    // SAFETY: the advice changes no contents. It does not matter if it is refused.
    unsafe { libc::madvise(start.cast(), size, libc::MADV_HUGEPAGE) };
}

pub(super) fn is_main_thread() -> bool {
    // SAFETY: the calls have no arguments, and cannot fail.
    unsafe { libc::gettid() == libc::getpid() }
}

/// Measures the processor time of one thread, for any other.
pub(crate) struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    pub(crate) fn current() -> Self {
        let mut clock = 0;
        // SAFETY: the thread is alive, and the call writes only `clock`.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        Self(clock)
    }

    /// The time so far, which may be zero once the thread has ended.
    pub(crate) fn read(&self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only `time`, and leaves the zeros if it fails.
        unsafe { libc::clock_gettime(self.0, &raw mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}
