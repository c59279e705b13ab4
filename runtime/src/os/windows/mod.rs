//! What only Windows has.

mod files;

use std::ffi::OsStr;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, ptr};

pub(crate) use files::{MAKE_PRIVATE, create_private_file, create_private_folder, open_directly};
use libloading::Library;
use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR};
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, FILETIME};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{
    GetCurrentThreadId, GetThreadTimes, OpenThread, THREAD_QUERY_LIMITED_INFORMATION,
};
use windows_sys::w;

/// The usual places are the program's folder and the system's. Windows would also take a library from the working
/// directory, where anyone may have left one.
///
/// # Safety
/// This runs the library's initialisers.
pub(crate) unsafe fn open_library(name: &OsStr) -> Result<Library, libloading::Error> {
    let beside = if Path::new(name).is_absolute() { LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR } else { 0 };
    let places = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside;
    // SAFETY: by this function's contract.
    unsafe { libloading::os::windows::Library::load_with_flags(name, places) }.map(Library::from)
}

pub(crate) fn driver_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

pub(crate) fn cache_folder(owner: &str) -> Option<PathBuf> {
    Some(Path::new(&env::var_os("LOCALAPPDATA")?).join(owner))
}

pub(crate) fn processor_name() -> Option<String> {
    let (key, name) = (w!(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"), w!("ProcessorNameString"));
    let mut text = [0_u16; 256];
    let (into, mut size) = (text.as_mut_ptr().cast(), size_of_val(&text) as u32);
    // SAFETY: the names end with zeros, and the call writes at most `size` bytes.
    let status =
        unsafe { RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ, ptr::null_mut(), into, &raw mut size) };
    (status == ERROR_SUCCESS).then(|| String::from_utf16_lossy(&text).trim_matches(['\0', ' ']).into())
}

pub(crate) fn memory_size() -> Option<usize> {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the call fills in one record, which has its own size.
    (unsafe { GlobalMemoryStatusEx(&raw mut status) } != 0).then_some(status.ullTotalPhys as usize)
}

/// Windows gives huge pages only to new allocations of privileged users.
pub(crate) fn advise_huge_pages(_start: *mut u8, _size: usize) {}

pub(crate) fn count_generations() {}

/// Windows has no `fork`. But it kills the other threads of an exiting process before it runs the destructors of the
/// last thread's variables and of libraries.
pub(crate) fn generation() -> u32 {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    (RtlDllShutdownInProgress() != 0).into()
}

/// Windows kills the threads first. An exit handler must not wait for them either: the C library holds a lock while
/// it runs the handlers, which another thread needs to register a static's destructor.
pub(crate) const THREADS_OUTLIVE_LIBRARIES: bool = false;

/// Each library has its own list of destructors, which runs after the handler from [`before_exit`].
pub(crate) fn before_destructors(_handler: extern "C" fn()) {}

/// `std::process::exit` does not run the handler.
pub(crate) fn before_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, which runs before its code is unloaded.
    unsafe { libc::atexit(handler) };
}

pub(crate) struct ThreadClock(Option<OwnedHandle>);

impl ThreadClock {
    pub(crate) fn current() -> Self {
        // SAFETY: the call gives a new handle, or null.
        let thread = unsafe {
            HandleOrNull::from_raw_handle(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, GetCurrentThreadId()))
        };
        Self(thread.try_into().ok())
    }

    pub(crate) fn read(&self) -> Duration {
        let mut times = [FILETIME::default(); 4];
        if let Some(thread) = &self.0 {
            let [created, ended, kernel, user] = &mut times;
            // SAFETY: the handle is open. The call writes only the times, and leaves the zeros if it fails.
            unsafe { GetThreadTimes(thread.as_raw_handle(), created, ended, kernel, user) };
        }
        let ticks = |time: &FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
        times[2..].iter().map(|time| Duration::from_nanos(ticks(time) * 100)).sum()
    }
}
