//! The mistakes that the `check` device finds in kernels.

use std::fmt;

use super::error::work_item;

/// A mistake in a kernel that other devices let pass, and that the `check` device reports. If a launch has several,
/// this is the first that was found.
#[doc(alias = "compute-sanitizer")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hazard {
    /// Two items access the same memory, and nothing orders them. At least one writes, and at least one is not atomic.
    #[doc(alias = "racecheck")]
    #[non_exhaustive]
    DataRace {
        /// The access that `check` ran first. Another device may run it second.
        first: Occurrence,
        /// The access that `check` ran second.
        second: Occurrence,
    },
    /// An item reads local memory that no item of its work-group has written.
    #[doc(alias = "initcheck", alias = "uninitialized")]
    #[non_exhaustive]
    UnwrittenRead {
        /// The read, which may be an atomic update.
        read: Occurrence,
    },
    /// An item goes past a work-group barrier at which others wait, without having returned or panicked.
    #[doc(alias = "synccheck", alias = "divergent")]
    #[non_exhaustive]
    SkippedBarrier {
        /// The barrier, and one of the items that reach it.
        barrier: Occurrence,
        /// The global id of one that does not.
        skipped_by: Vec<usize>,
    },
    /// An item waits for something that no item of its own work-group, or of an earlier one, can still do.
    #[doc(alias = "hang", alias = "livelock")]
    #[non_exhaustive]
    Deadlock {
        /// The read that the item repeats, which may be an atomic update.
        read: Occurrence,
    },
}

/// A work-item at a place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// The source file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The global id of the work-item, with one number for each dimension of the range.
    pub item: Vec<usize>,
}

impl fmt::Display for Occurrence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{} in {}", self.file, self.line, self.column, work_item(&self.item))
    }
}
