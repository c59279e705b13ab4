//! What Linux and macOS have in common.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use libloading::Library;

use super::Access;
use super::system::is_main_thread;

/// Opens a library by its path, or by its name in the system's usual places.
///
/// # Safety
/// This runs the library's initialisers.
pub(crate) unsafe fn open_library(name: &OsStr) -> Result<Library, libloading::Error> {
    // SAFETY: by this function's contract.
    unsafe { Library::new(name) }
}

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Makes [`generation`] count from now on.
pub(crate) fn count_generations() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }
    static HANDLER: Once = Once::new();
    // SAFETY: the handler is async-signal-safe.
    HANDLER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

/// How often the program has gone on with one of its threads and without the others, as the child of a `fork` does.
pub(crate) fn generation() -> u32 {
    FORKS.load(Ordering::Relaxed)
}

/// Whether the other threads go on while `exit` destroys the libraries' statics.
pub(crate) const THREADS_OUTLIVE_LIBRARIES: bool = true;

/// Has `exit` run a handler ahead of the destructors that libraries have registered so far.
pub(crate) fn before_destructors(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, which runs before its code is unloaded.
    unsafe { libc::atexit(handler) };
}

/// Runs a handler when `main` returns, before any library's statics are destroyed. Call this [at the
/// start](super::at_start).
///
/// Only the destructors of the exiting thread's own variables run earlier than every handler from `atexit`.
pub(crate) fn before_exit(handler: extern "C" fn()) {
    struct Sentinel(extern "C" fn());

    impl Drop for Sentinel {
        fn drop(&mut self) {
            self.0();
        }
    }

    thread_local! {
        static SENTINEL: Cell<Option<Sentinel>> = const { Cell::new(None) };
    }
    // A shared library may be loaded by another thread, whose end is not that of the process.
    if is_main_thread() {
        SENTINEL.set(Some(Sentinel(handler)));
    }
}

/// What a user can do to make a file [private](Access::is_private).
pub(crate) const MAKE_PRIVATE: &str = "Use `chown` or `chmod go-w`";

impl Access {
    pub(crate) fn of_path(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(Self::of)
    }

    pub(crate) fn of_file(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::of)
    }

    fn of(metadata: Metadata) -> Self {
        // SAFETY: the call has no arguments, and cannot fail.
        let is_own = metadata.uid() == unsafe { libc::geteuid() };
        Self { is_own, is_private: (is_own || metadata.uid() == 0) && metadata.mode() & 0o022 == 0 }
    }
}

/// Creates a folder that only the user can use, with its parents, unless it exists.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates a file that does not exist yet, which is as private as a folder from [`create_private_folder`].
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Opens a file to read it and to set its times. This follows no link, and waits for no pipe's writer.
pub(crate) fn open_directly(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}
