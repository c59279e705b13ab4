//! All that the tests need from the operating system. The modules of the systems have the same items, and that of
//! Linux says what each is for.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[allow(missing_docs)]
mod system;

/// The allocator for a program that compiles large kernels.
#[cfg(unix)]
pub use std::alloc::System as Heap;

pub use system::*;

/// Whether `std::process::exit` runs the handlers from `atexit`.
pub const EXIT_RUNS_HANDLERS: bool = cfg!(unix);

/// What all other users may do with a file or a folder.
#[derive(Clone, Copy)]
pub enum Others {
    /// They may read it.
    Read,
    /// They may read it and write to it.
    Write,
}

/// Sets what other users may do with a file or a folder.
#[cfg(unix)]
pub fn share(path: &std::path::Path, others: Others) -> std::io::Result<()> {
    let mode = match others {
        Others::Read => 0o755,
        Others::Write => 0o777,
    };
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

/// Makes the folder in [`LIBRARY_PATH`] the first to look in for drivers. The dynamic linker has done that already.
#[cfg(unix)]
pub fn use_library_path() {}

/// Makes [`peak_bytes`] the same as [`resident_bytes`], for as long as the result lives. Only Linux can lower the peak,
/// so this takes the memory that reaches it.
#[cfg(not(target_os = "linux"))]
pub fn reset_peak() -> Vec<u8> {
    std::hint::black_box(vec![1; peak_bytes().saturating_sub(resident_bytes())])
}
