//! What only macOS has.

use std::ffi::CStr;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, mem, ptr};

pub(crate) fn driver_folders() -> Vec<PathBuf> {
    Vec::new()
}

pub(crate) fn cache_folder(owner: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join("Library/Caches").join(owner))
}

pub(crate) fn processor_name() -> Option<String> {
    Some(CStr::from_bytes_until_nul(&sysctl::<256>(c"machdep.cpu.brand_string")?).ok()?.to_str().ok()?.into())
}

pub(crate) fn memory_size() -> Option<usize> {
    sysctl(c"hw.memsize").map(usize::from_ne_bytes)
}

fn sysctl<const N: usize>(name: &CStr) -> Option<[u8; N]> {
    let (mut value, mut size) = ([0; N], N);
    // SAFETY: the call writes at most `size` bytes, and sets nothing.
    let status =
        unsafe { libc::sysctlbyname(name.as_ptr(), value.as_mut_ptr().cast(), &raw mut size, ptr::null_mut(), 0) };
    (status == 0).then_some(value)
}

/// macOS has no huge pages on AArch64.
pub(crate) fn advise_huge_pages(_start: *mut u8, _size: usize) {}

pub(super) fn is_main_thread() -> bool {
    // SAFETY: the call has no arguments, and cannot fail.
    unsafe { libc::pthread_main_np() == 1 }
}

pub(crate) struct ThreadClock(libc::mach_port_t);

impl ThreadClock {
    pub(crate) fn current() -> Self {
        // SAFETY: the thread is alive, and the call takes no reference to its port.
        Self(unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) })
    }

    pub(crate) fn read(&self) -> Duration {
        let (flavour, mut words) = (libc::THREAD_BASIC_INFO.cast_unsigned(), libc::THREAD_BASIC_INFO_COUNT);
        // SAFETY: the record has only numbers. The call writes at most its words, and leaves the zeros if it fails.
        let info = unsafe {
            let mut info: libc::thread_basic_info = mem::zeroed();
            libc::thread_info(self.0, flavour, (&raw mut info).cast(), &raw mut words);
            info
        };
        let times = [info.user_time, info.system_time];
        times.iter().map(|time| Duration::new(time.seconds as u64, time.microseconds as u32 * 1000)).sum()
    }
}
