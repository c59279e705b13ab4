//! What an operation does with memory.

use std::ops::Range;

use crate::base::overlap;

/// What an operation does with a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The operation only reads.
    Read,
    /// The operation may read and write.
    Write,
    /// The operation may write, and reads none of what was there.
    Store,
    /// The operation writes every byte, and reads none of what was there.
    Overwrite,
    /// As `Overwrite`, but the operation may fail part of the way. The bytes that it has not reached must then be the
    /// buffer's own.
    TryOverwrite,
}

impl Access {
    /// Whether the operation's results may depend on what was there.
    pub(crate) fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    /// Whether nothing is left of what was there, if the operation succeeds.
    pub(crate) fn replaces(self) -> bool {
        matches!(self, Self::Overwrite | Self::TryOverwrite)
    }
}

/// A range of the bytes of a buffer. Unlike a region, an extent does not keep the buffer alive.
#[derive(Clone, PartialEq)]
pub(crate) struct Extent {
    /// The buffer's serial number.
    pub buffer: u64,
    pub bytes: Range<usize>,
}

impl Extent {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer && overlap(&self.bytes, &other.bytes)
    }
}
