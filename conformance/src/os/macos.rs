//! What the tests need from macOS.

use std::ffi::CStr;
use std::mem;

pub const CUDA: &str = "libcuda.dylib";
pub const HIP: [&str; 1] = ["libamdhip64.dylib"];
pub const LEVEL_ZERO: &str = "libze_loader.1.dylib";
pub const OPENCL: &str = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
pub const LIBRARY_PATH: &str = "DYLD_LIBRARY_PATH";
pub const CACHE_HOMES: &[(&str, &str)] = &[("HOME", "Library/Caches")];

/// Asks the kernel about this process. What it does not fill in is zero.
///
/// # Safety
/// `T` has only numbers.
unsafe fn ask<T>(flavour: i32, argument: u64) -> T {
    // SAFETY: any bytes make a `T`, and the call writes no more than one.
    unsafe {
        let mut answer = mem::zeroed::<T>();
        libc::proc_pidinfo(libc::getpid(), flavour, argument, (&raw mut answer).cast(), size_of::<T>() as i32);
        answer
    }
}

pub fn resident_bytes() -> usize {
    // SAFETY: the record has only numbers.
    let task: libc::proc_taskinfo = unsafe { ask(libc::PROC_PIDTASKINFO, 0) };
    assert_ne!(task.pti_resident_size, 0, "the kernel has not answered");
    task.pti_resident_size as usize
}

pub fn peak_bytes() -> usize {
    // SAFETY: the record has only numbers, and the call fills in one.
    unsafe {
        let mut usage = mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_SELF, &raw mut usage), 0);
        usage.ru_maxrss as usize
    }
}

pub fn thread_names() -> Vec<String> {
    const PROC_PIDLISTTHREADS: i32 = 6;
    // SAFETY: both answers have only numbers, and a name ends with a zero.
    unsafe {
        let threads = ask::<[u64; 256]>(PROC_PIDLISTTHREADS, 0).into_iter().filter(|&thread| thread != 0);
        let records = threads.map(|thread| ask::<libc::proc_threadinfo>(libc::PROC_PIDTHREADINFO, thread));
        records.map(|record| CStr::from_ptr(record.pth_name.as_ptr()).to_string_lossy().into()).collect()
    }
}
