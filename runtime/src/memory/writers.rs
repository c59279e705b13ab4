//! Tracks the operations that have last written a buffer's bytes, and so whether a failure has spoiled those bytes.

use std::sync::Arc;

use crate::base::{Bytes, RangeMap};
use crate::timeline::{Access, Dependencies, Extent, Failure, Operation, Timeline};

/// The last writer of each byte. One that has finished and spoiled nothing is forgotten in time.
#[derive(Default)]
pub(super) struct Writers(RangeMap<Arc<Operation>>);

impl Writers {
    /// Notes a new writer, or with none that the host has replaced the bytes.
    #[inline]
    pub(super) fn set(&mut self, bytes: &Bytes, writer: Option<&Arc<Operation>>) {
        if writer.is_some() || !self.0.is_empty() {
            self.0.prune(|earlier| earlier.is_sound());
            self.0.set(bytes, writer.cloned());
        }
    }

    /// The writers that may have left damage in an extent, each with its part of that.
    fn suspects(&self, extent: &Extent) -> impl Iterator<Item = (Extent, &Arc<Operation>)> {
        let suspects = self.0.get(&extent.bytes).filter(|(_, writer)| !writer.is_sound());
        suspects.map(|(bytes, writer)| (Extent { bytes, ..*extent }, writer))
    }

    /// Makes the writers of an extent sources of the next operation of a timeline.
    #[inline]
    pub(super) fn add_to_lineage(&mut self, extent: &Extent, access: Access, by: &Timeline, after: &mut Dependencies) {
        // Most buffers have no writers left, and then this costs no call.
        if !self.0.is_empty() {
            self.add_suspects(extent, access, by, after);
        }
    }

    #[inline(never)]
    fn add_suspects(&mut self, extent: &Extent, access: Access, by: &Timeline, after: &mut Dependencies) {
        self.0.clear_if(|writer| writer.is_sound());
        if self.0.is_empty() {
            return;
        }
        for (part, writer) in self.suspects(extent) {
            after.add(&writer.point, Some(by));
            after.lineage.add(writer, part, access);
        }
    }

    /// Adds what the host has to wait for to know the [`failures`](Self::failures).
    pub(super) fn unfinished(&self, extent: &Extent, after: &mut Dependencies) {
        self.suspects(extent).for_each(|(_, writer)| after.add(&writer.point, None));
    }

    /// Adds the failures that are known to have spoiled an extent.
    pub(super) fn failures(&self, extent: &Extent, failures: &mut Vec<Arc<Failure>>) {
        for (part, writer) in self.suspects(extent) {
            failures.extend(writer.damage(&part).map(|(_, failure)| failure.clone()));
        }
    }
}
