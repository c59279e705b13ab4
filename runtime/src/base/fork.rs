//! Tells what a child of `fork` has inherited. The child has none of its parent's threads, ours or a driver's.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Error, ErrorKind, Result};

/// The number of forks between this process and the first of its ancestors that used sycl-rs.
static DEPTH: AtomicU32 = AtomicU32::new(0);

/// The identity of the current process or of one of its ancestors. Comparing two takes no system call.
#[derive(Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    /// The first that used sycl-rs.
    pub(crate) const FIRST: Self = Self(0);

    pub(crate) fn current() -> Self {
        extern "C" fn in_child() {
            DEPTH.fetch_add(1, Ordering::Relaxed);
        }
        static HANDLER: Once = Once::new();
        // SAFETY: the handler is async-signal-safe.
        HANDLER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
        Self(DEPTH.load(Ordering::Relaxed))
    }

    pub(crate) fn is_ancestor(self) -> bool {
        self.0 != DEPTH.load(Ordering::Relaxed)
    }

    /// Fails unless this is the current process. `deed` says what was done in it.
    pub(crate) fn confirm(self, deed: &str) -> Result<()> {
        if !self.is_ancestor() {
            return Ok(());
        }
        let text = format!(
            "{deed} before a `fork`, and the child process cannot use it; fork before the first use of sycl-rs, or \
             start the child with `std::process::Command`"
        );
        Err(Error::new(ErrorKind::Unsupported, text))
    }
}
