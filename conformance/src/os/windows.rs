//! What the tests need from Windows.

use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, HandleOrNull, OwnedHandle};
use std::path::{self, Path};
use std::ptr::null_mut;
use std::{env, io, process, slice};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorA, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, SetFileSecurityW};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::LibraryLoader::AddDllDirectory;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetThreadDescription, OpenThread, THREAD_QUERY_LIMITED_INFORMATION,
};

use super::Others;

pub const CUDA: &str = "nvcuda.dll";
pub const HIP: [&str; 2] = ["amdhip64_7.dll", "amdhip64_6.dll"];
pub const LEVEL_ZERO: &str = "ze_loader.dll";
pub const OPENCL: &str = "OpenCL.dll";
/// `PATH` would not do, since a real driver in the system's folder comes before it.
pub const LIBRARY_PATH: &str = "SYCL_RS_TEST_LIBRARIES";
pub const CACHE_HOMES: &[(&str, &str)] = &[("LOCALAPPDATA", "")];

/// Wine 8's heap searches a list of all free blocks, and so takes quadratic time over a large kernel.
pub use dlmalloc::GlobalDlmalloc as Heap;

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub fn use_library_path() {
    if let Some(folder) = env::var_os(LIBRARY_PATH).filter(|folder| !folder.is_empty()) {
        // SAFETY: the path ends with a zero.
        assert!(!unsafe { AddDllDirectory(wide(path::absolute(folder).unwrap()).as_ptr()) }.is_null());
    }
}

pub fn share(path: &Path, others: Others) -> io::Result<()> {
    // The administrators and the owner keep all rights, and a folder hands everyone's on to what is made in it.
    let list = match others {
        Others::Read => c"D:P(A;OICI;FA;;;BA)(A;OICI;FA;;;S-1-3-4)(A;OICI;0x1200a9;;;WD)",
        Others::Write => c"D:P(A;OICI;FA;;;BA)(A;OICI;FA;;;S-1-3-4)(A;OICI;FA;;;WD)",
    };
    let (parse, mut descriptor) = (ConvertStringSecurityDescriptorToSecurityDescriptorA, null_mut());
    // SAFETY: both strings end with zeros, and the descriptor is freed after its use.
    unsafe {
        let is_set = parse(list.as_ptr().cast(), SDDL_REVISION_1, &raw mut descriptor, null_mut()) != 0
            && SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, descriptor) != 0;
        let outcome = if is_set { Ok(()) } else { Err(io::Error::last_os_error()) };
        LocalFree(descriptor);
        outcome
    }
}

fn memory() -> PROCESS_MEMORY_COUNTERS {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the call fills in one record.
    assert_ne!(unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) }, 0);
    counters
}

pub fn resident_bytes() -> usize {
    memory().WorkingSetSize
}

pub fn peak_bytes() -> usize {
    memory().PeakWorkingSetSize
}

pub fn thread_names() -> Vec<String> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut names = Vec::new();
    // SAFETY: the snapshot is a new handle, and each step fills in one record, which has its own size.
    unsafe {
        let snapshot = OwnedHandle::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
        let mut has_entry = Thread32First(snapshot.as_raw_handle(), &raw mut entry);
        while has_entry != 0 {
            if entry.th32OwnerProcessID == process::id() {
                names.extend(thread_name(entry.th32ThreadID));
            }
            has_entry = Thread32Next(snapshot.as_raw_handle(), &raw mut entry);
        }
    }
    names
}

/// A thread that has ended meanwhile has no name.
fn thread_name(id: u32) -> Option<String> {
    let mut text = null_mut();
    // SAFETY: the first call gives a new handle or null, and the second a string that ends with a zero.
    unsafe {
        let thread = HandleOrNull::from_raw_handle(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, id));
        let thread = OwnedHandle::try_from(thread).ok()?;
        (GetThreadDescription(thread.as_raw_handle(), &raw mut text) >= 0).then(|| {
            let len = (0..).take_while(|&index| *text.add(index) != 0).count();
            let name = String::from_utf16_lossy(slice::from_raw_parts(text, len));
            LocalFree(text.cast());
            name
        })
    }
}
