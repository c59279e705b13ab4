//! Memory, with the operations that use it.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::{Endpoint, Place};
use crate::base::exit::Foreign;
use crate::base::{Aspect, Bytes, covers, overlap};
use crate::driver::{Memory, MemoryKind};
use crate::timeline::{Dependencies, Owner, Point, Timeline};

/// An allocation can be dropped at any time, and is freed when the operations that use it have finished.
pub(super) struct Allocation {
    memory: Memory,
    /// The place whose driver has made the allocation.
    pub maker: Place,
    /// Whether the host can reach the memory while the device is at work on other parts of it.
    pub is_on_host: bool,
    /// The operations that use the memory, less those that a later one in the list has waited for.
    uses: Vec<Use>,
}

struct Use {
    bytes: Bytes,
    writes: bool,
    until: Point,
}

impl Allocation {
    pub(super) fn new(memory: Memory, maker: Place) -> Self {
        let is_on_host = match (memory.whole.kind, maker) {
            (MemoryKind::Shared, Place::Device(device)) => {
                device.description.aspects.contains(&Aspect::UsmAtomicSharedAllocations)
            }
            (kind, _) => matches!(kind, MemoryKind::Pageable | MemoryKind::Pinned),
        };
        Self { memory, maker, is_on_host, uses: Vec::new() }
    }

    pub(super) fn size(&self) -> usize {
        self.memory.whole.size
    }

    pub(super) fn kind(&self) -> MemoryKind {
        self.memory.whole.kind
    }

    pub(super) fn serves(&self, place: Place) -> bool {
        if place == Place::Host { self.is_on_host } else { place == self.maker }
    }

    pub(super) fn end(&self, bytes: &Bytes) -> Endpoint {
        Endpoint {
            range: self.memory.whole.part(bytes.start, bytes.len()),
            maker: self.maker,
            is_on_host: self.is_on_host,
        }
    }

    /// Adds what a new use has to wait for, on a timeline or else on the host.
    pub(super) fn hazards(&self, bytes: &Bytes, writes: bool, by: Option<&Timeline>, after: &mut Dependencies) {
        for earlier in &self.uses {
            if (writes || earlier.writes) && overlap(&earlier.bytes, bytes) {
                after.add(&earlier.until, by);
            }
        }
    }

    /// Whether a new use of any part would have nothing to wait for.
    pub(super) fn is_free_for(&self, by: Option<&Timeline>) -> bool {
        let mut after = Dependencies::default();
        self.hazards(&(0..self.size()), true, by, &mut after);
        after.is_empty()
    }

    /// Notes a use that has waited for its hazards.
    pub(super) fn note(&mut self, bytes: &Bytes, writes: bool, until: &Point) {
        // A loop launches with the same ranges over and over, and then there is nothing to add.
        let is_alike = |earlier: &&mut Use| earlier.bytes == *bytes && earlier.writes == writes;
        if bytes.is_empty() || self.uses.iter_mut().filter(is_alike).any(|earlier| earlier.until.advance_to(until)) {
            return;
        }
        self.uses.retain(|earlier| !(writes && covers(bytes, &earlier.bytes) || earlier.until.is_passed()));
        self.uses.push(Use { bytes: bytes.clone(), writes, until: until.clone() });
    }

    /// Returns the value that frees the memory. Nothing may be using the memory.
    pub(super) fn into_owner(mut self) -> Box<dyn Any + Send> {
        self.take_owner().into_inner()
    }

    pub(super) fn is_owned_by<T: Any>(&self) -> bool {
        self.memory.owner.is::<T>()
    }

    fn take_owner(&mut self) -> Foreign<Box<dyn Any + Send>> {
        std::mem::replace(&mut self.memory.owner, Foreign::new(Box::new(())))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if matches!(self.maker, Place::Device(device) if device.process.is_ancestor()) {
            // The driver cannot be called after a `fork`.
            std::mem::forget(self.take_owner());
        } else if !self.uses.is_empty() {
            let owner: Owner = Arc::new(Mutex::new(self.take_owner()));
            self.uses.iter().for_each(|last| last.until.keep(self.size(), &owner));
        }
    }
}
