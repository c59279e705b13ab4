//! The cache with the modes, the special files and the limits of Unix.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::{env, io};

use crate::{CACHED, COMPILED, Cache, DISTRUSTED, files};

/// Imposes on this process what `HARDSHIP` names.
pub(crate) fn impose_hardship() {
    match env::var("HARDSHIP").as_deref() {
        #[cfg(target_os = "linux")]
        Ok("unprivileged") => drop_privileges(),
        Ok("full") => limit_files_to(100),
        _ => {}
    }
}

/// Makes permissions bind even root, on this thread and those that it starts. macOS has no such call.
#[cfg(target_os = "linux")]
fn drop_privileges() {
    const VERSION_3: u32 = 0x2008_0522;
    // SAFETY: that version of the call takes a header of two words, and two times three sets of capabilities.
    assert_eq!(unsafe { libc::syscall(libc::SYS_capset, [VERSION_3, 0].as_mut_ptr(), [0_u32; 6].as_ptr()) }, 0);
}

/// A write past the limit stops part of the way, as on a full disk.
fn limit_files_to(bytes: u64) {
    // SAFETY: no handler is installed, and the limit is read during the call.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }), 0);
    }
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

#[test]
fn what_is_no_file_is_no_entry() -> io::Result<()> {
    let cache = Cache::first();
    let (entry, elsewhere) = (cache.add("a", &[]), cache.home.path().join("elsewhere"));
    fs::rename(&entry, &elsewhere)?;
    symlink(&elsewhere, &entry)?;
    cache.says(&[], &[COMPILED]);

    fs::remove_file(&entry)?;
    assert!(Command::new("mkfifo").arg(&entry).status()?.success());
    cache.says(&[], &[COMPILED]);

    fs::remove_file(&entry).and_then(|()| fs::create_dir(&entry))?;
    cache.says(&[], &[COMPILED]);
    assert_eq!(files(&cache.folder), [entry].into());
    Ok(())
}

#[test]
fn a_read_only_cache_is_read_and_left_as_it_is() -> io::Result<()> {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    set_mode(&entry, 0o400).and(set_mode(&cache.folder, 0o500))?;
    cache.says(&[("VERSIONS", "ab"), ("HARDSHIP", "unprivileged")], &[CACHED, COMPILED, "Permission denied"]);
    assert_eq!(files(&cache.folder), [entry].into());
    cache.says(&[("SYCL_RS_CACHE", "/dev/null/kernels")], &[COMPILED, "cannot write to the kernel cache"]);
    set_mode(&cache.folder, 0o700)
}

#[test]
fn a_full_disk_is_left_with_no_part_of_an_entry() {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    cache.says(&[("VERSIONS", "ab"), ("HARDSHIP", "full")], &[CACHED, COMPILED, "File too large"]);
    assert_eq!(files(&cache.folder), [entry].into());
}

#[test]
fn the_cache_is_private_and_what_others_can_write_is_not_loaded() -> io::Result<()> {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    assert_eq!([fs::metadata(&cache.folder)?, fs::metadata(&entry)?].map(|file| file.mode() & 0o777), [0o700, 0o600]);

    set_mode(&entry, 0o620)?;
    cache.says(&[], &[DISTRUSTED, COMPILED]);
    set_mode(&cache.folder, 0o707)?;
    let said = cache.says(&[("VERSIONS", "ab")], &[]);
    assert_eq!([DISTRUSTED, CACHED].map(|words| said.matches(words).count()), [1, 0]);
    assert_eq!(files(&cache.folder), [entry.clone()].into());

    set_mode(&entry, 0o644).and(set_mode(&cache.folder, 0o755))?;
    assert!(!cache.says(&[], &[CACHED]).contains(DISTRUSTED));
    Ok(())
}
