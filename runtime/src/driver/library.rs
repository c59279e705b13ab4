//! Opens the drivers' libraries.

use std::path::PathBuf;

use libloading::Library;

use crate::base::Result;
use crate::os;

/// # Safety
/// This runs the library's initialisers.
pub(crate) unsafe fn open(name: &str) -> Result<Library, libloading::Error> {
    // SAFETY: by this function's contract.
    unsafe { open_or_in(name, &os::driver_folders()) }
}

/// Looks in the system's usual places and then in some folders. The error is that of the first attempt.
///
/// # Safety
/// As for [`open`].
unsafe fn open_or_in(name: &str, folders: &[PathBuf]) -> Result<Library, libloading::Error> {
    // SAFETY: by this function's contract.
    let open = |path: PathBuf| unsafe { os::open_library(path.as_os_str()) };
    open(name.into()).or_else(|error| folders.iter().find_map(|folder| open(folder.join(name)).ok()).ok_or(error))
}

/// The system's own words, which name the file on all systems but Windows.
pub(crate) fn why_not_opened(error: &libloading::Error) -> String {
    std::error::Error::source(error).unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use std::env::consts::DLL_EXTENSION;
    use std::process::Command;

    #[test]
    fn a_library_outside_the_usual_places_is_found_in_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["present", "absent"].map(|stem| format!("sycl_rs_{stem}.{DLL_EXTENSION}"));
        // With nothing on its standard input, the compiler makes an empty library.
        let built =
            Command::new("rustc").args(["-", "--crate-type=cdylib", "-o"]).arg(folder.path().join(&names[0])).output();
        assert!(built.as_ref().is_ok_and(|built| built.status.success()), "{built:?}");
        // SAFETY: the only library there has no initialisers.
        let found = names.map(|name| unsafe { super::open_or_in(&name, &[folder.path().into()]) }.is_ok());
        assert_eq!(found, [true, false]);
    }
}
