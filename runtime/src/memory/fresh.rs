//! Follows a buffer from the launch that first uses it to its end, so that fusion can keep it out of memory.
//!
//! A new buffer's zeros would be an operation of their own, which is issued before anyone can know that they are
//! needless, and which parts the launch from those before it. So the launch writes them when it is issued.

use std::sync::{Arc, OnceLock};

use super::{Borrow, Endpoint, Place, transfer};
use crate::base::Result;
use crate::driver::Stream;
use crate::timeline::Access;

/// The number of times that operations have been given a buffer. It is set when the buffer is dropped, if each of them
/// has had the whole buffer.
pub(super) type FinalUses = Arc<OnceLock<usize>>;

/// A region of a buffer that had no memory until a launch came to write it.
pub(crate) struct Fresh {
    /// The region's number among those of the launch.
    pub number: usize,
    /// Whether the launch is sure to write every byte.
    is_overwritten: bool,
    /// The region's memory, if the launch has to zero that.
    unzeroed: Option<Endpoint>,
    final_uses: FinalUses,
}

impl Fresh {
    /// Finds the new buffers that a launch writes, and marks them as overwritten so that they are given no zeros.
    #[inline]
    pub(crate) fn among(uses: &mut [(Borrow, Place)]) -> Vec<Self> {
        let mut fresh = Vec::new();
        for (number, ((region, access), _)) in uses.iter_mut().enumerate() {
            if *access != Access::Read
                && let Some(final_uses) = region.follow_if_new()
            {
                let is_overwritten = std::mem::replace(access, Access::Overwrite) == Access::Overwrite;
                fresh.push(Self { number, is_overwritten, unzeroed: None, final_uses });
            }
        }
        fresh
    }

    /// Once the launch's regions have their memory, takes on the zeroing of this one's, unless that is needless.
    pub(crate) fn locate(&mut self, uses: &[(Borrow, Place)], ends: &[Endpoint]) {
        let ((region, _), place) = uses[self.number];
        self.unzeroed = (!self.is_overwritten && !region.is_up_to_date(place)).then_some(ends[self.number]);
    }

    pub(crate) fn owes_zeros(&self) -> bool {
        self.unzeroed.is_some()
    }

    /// Writes the zeros that a launch owes. `stream` is the one to which the launch is about to be added.
    #[inline]
    pub(crate) fn write_zeros<'a>(buffers: impl IntoIterator<Item = &'a Self>, stream: &dyn Stream) -> Result<()> {
        for memory in buffers.into_iter().filter_map(|buffer| buffer.unzeroed) {
            match memory.maker {
                // Only a device that runs on the host has such memory, and its earlier operations have finished by now.
                Place::Host => transfer::zero_now(memory),
                Place::Device(_) => stream.zero(memory.range)?,
            }
        }
        Ok(())
    }

    /// The number of the buffer's uses by any operation, if the program has dropped the buffer and never used a part
    /// of it. A group of launches that uses the memory just so often then has all those uses, and none of a buffer that
    /// has taken the memory over.
    pub(crate) fn final_uses(&self) -> Option<usize> {
        self.final_uses.get().copied()
    }
}
