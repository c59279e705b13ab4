//! What an operation does with memory.

use std::ops::Range;

use crate::base::overlap;

/// What an operation does with a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It only reads.
    Read,
    /// It may read and write.
    Write,
    /// It may write, and reads none of what was there.
    Store,
    /// It writes every byte, and reads none of what was there.
    Overwrite,
    /// The same, unless it fails part of the way. The rest of the bytes must then be the buffer's own.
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

/// Some bytes of a buffer. Unlike a region, it does not keep the buffer alive.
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
