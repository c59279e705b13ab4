//! Opens the drivers' libraries.

use std::path::Path;

use libloading::Library;

use crate::base::Result;

/// Where NixOS keeps drivers. Only programs that Nix has patched search there.
const NIXOS_DRIVERS: &str = "/run/opengl-driver/lib";

/// # Safety
/// This runs the library's initialisers.
pub(crate) unsafe fn open(name: &str) -> Result<Library, libloading::Error> {
    // SAFETY: by this function's contract.
    unsafe { open_or_in(name, Path::new(NIXOS_DRIVERS)) }
}

/// Looks in the system's usual places and then in a folder. The error is that of the first attempt.
///
/// # Safety
/// As for [`open`].
unsafe fn open_or_in(name: &str, folder: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: by this function's contract.
    unsafe { Library::new(name).or_else(|error| Library::new(folder.join(name)).map_err(|_| error)) }
}

/// The system's own words, which name the file.
pub(crate) fn why_not_opened(error: &libloading::Error) -> String {
    std::error::Error::source(error).unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn a_library_outside_the_usual_places_is_found_in_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let libc = maps.split_whitespace().find(|word| word.contains("/libc.so") || word.contains("/libc-")).unwrap();
        std::os::unix::fs::symlink(libc, folder.path().join("libdriver.so.1")).unwrap();
        // SAFETY: the only library there is loaded already.
        let found =
            ["libdriver.so.1", "libabsent.so.1"].map(|name| unsafe { super::open_or_in(name, folder.path()) }.is_ok());
        assert_eq!(found, [true, false]);
    }
}
