//! Tells what a child of `fork` has inherited. The child has none of its parent's threads, ours or a driver's.
//! On Windows, the same holds for what runs at the very end of a process.

use super::{Error, ErrorKind, Result};
use crate::os;

/// The identity of the current process or of one of its ancestors. Comparing two takes no system call.
#[derive(Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    /// The first that used sycl-rs.
    pub(crate) const FIRST: Self = Self(0);

    pub(crate) fn current() -> Self {
        os::count_generations();
        Self(os::generation())
    }

    pub(crate) fn is_ancestor(self) -> bool {
        self.0 != os::generation()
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
