//! What the tasks need from Windows.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, WAIT_TIMEOUT};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JobObjectBasicAccountingInformation, QueryInformationJobObject,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, WaitForSingleObject};

/// A job object, which adds up the CPU time of a process and of those that it starts.
struct Account(OwnedHandle);

impl Account {
    fn of(process: HANDLE) -> Self {
        // SAFETY: the job is a new handle. If the process cannot be added to it, the time stays zero.
        unsafe {
            let job = CreateJobObjectW(ptr::null(), ptr::null());
            assert!(!job.is_null(), "cannot create a job object: {}", io::Error::last_os_error());
            AssignProcessToJobObject(job, process);
            Self(OwnedHandle::from_raw_handle(job))
        }
    }

    fn cpu_time(&self) -> Duration {
        let mut times = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, size, into) = (self.0.as_raw_handle(), size_of_val(&times) as u32, (&raw mut times).cast());
        // SAFETY: the call fills in one record.
        unsafe { QueryInformationJobObject(job, JobObjectBasicAccountingInformation, into, size, ptr::null_mut()) };
        Duration::from_nanos((times.TotalUserTime + times.TotalKernelTime).cast_unsigned() * 100)
    }
}

pub(crate) fn cpu_time_of_children() -> Duration {
    // SAFETY: the call has no arguments, and cannot fail.
    static OWN: LazyLock<Account> = LazyLock::new(|| Account::of(unsafe { GetCurrentProcess() }));
    OWN.cpu_time()
}

pub(crate) fn run_for_at_most(mut command: Command, seconds: u32) -> io::Result<(ExitStatus, Duration)> {
    let mut child = command.spawn()?;
    let account = Account::of(child.as_raw_handle());
    // SAFETY: the handle is open.
    if unsafe { WaitForSingleObject(child.as_raw_handle(), seconds * 1000) } == WAIT_TIMEOUT {
        child.kill()?;
    }
    Ok((child.wait()?, account.cpu_time()))
}

pub(crate) fn write_script(path: &Path, version: &str, otherwise: &str) -> io::Result<()> {
    let text = format!("@if \"%~1\"==\"--version\" (echo {version}) else (echo {otherwise})\r\n");
    fs::write(path.with_extension("bat"), text)
}
