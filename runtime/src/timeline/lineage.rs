//! Follows failures along the data.
//!
//! An operation is submitted with its [`Lineage`]: the operations that last wrote what it uses. When it finishes, their
//! [`Damage`] and its own failure give its damage, and the lineage is dropped, so that no chain of operations stays
//! alive. Whether the program knew of a failure counts as of the submission, so timing has no say in the result.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::failure::{CLOCK, Cause, Failure};
use super::{Access, Extent, Operation, Point};
use crate::base::RangeMap;

/// What each kernel uses, in order, of an operation that runs several.
pub(crate) type Dataflow = Arc<[Vec<(Extent, Access)>]>;

pub(crate) struct Lineage {
    sources: SmallVec<[Input; 2]>,
    /// An operation without a dataflow is one step, and all that it writes depends on all that it reads.
    pub dataflow: Option<Dataflow>,
    /// The dataflow names buffers. For each one that no longer has the storage with its own number, the number of the
    /// storage that it has at this submission.
    aliases: Vec<(u64, u64)>,
    submitted_at: u64,
}

/// An operation that may leave damage in some bytes, and what is done with them next.
struct Input {
    writer: Arc<Operation>,
    extent: Extent,
    access: Access,
}

/// The bytes that an operation leaves spoiled, each with the failure that a read of it returns.
#[derive(Default)]
pub(crate) struct Damage {
    /// The failure that spoils everything that the operation writes, if there is one.
    whole: Option<Arc<Failure>>,
    /// Otherwise the spoiled ranges, by the serial numbers of their buffers.
    parts: BTreeMap<u64, RangeMap<Arc<Failure>>>,
}

impl Damage {
    pub(crate) fn within<'a>(&'a self, extent: &'a Extent) -> impl Iterator<Item = (Extent, &'a Arc<Failure>)> {
        let parts = self.parts.get(&extent.buffer).filter(|_| self.whole.is_none()).into_iter();
        let parts = parts.flat_map(|parts| parts.get(&extent.bytes));
        let whole = self.whole.iter().map(|failure| (extent.bytes.clone(), failure));
        whole.chain(parts).map(|(bytes, failure)| (Extent { bytes, ..*extent }, failure))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.whole.is_none() && self.parts.values().all(RangeMap::is_empty)
    }

    fn set(&mut self, extent: &Extent, failure: Option<Arc<Failure>>) {
        self.parts.entry(extent.buffer).or_default().set(&extent.bytes, failure);
    }
}

impl Default for Lineage {
    fn default() -> Self {
        Self {
            sources: SmallVec::new(),
            dataflow: None,
            aliases: Vec::new(),
            submitted_at: CLOCK.load(Ordering::Relaxed),
        }
    }
}

impl Lineage {
    #[inline]
    pub(crate) fn add(&mut self, writer: &Arc<Operation>, extent: Extent, access: Access) {
        self.sources.push(Input { writer: writer.clone(), extent, access });
    }

    pub(crate) fn add_alias(&mut self, buffer: u64, storage: u64) {
        self.aliases.push((buffer, storage));
    }

    /// The number of steps that can fail by themselves.
    pub(crate) fn steps(&self) -> usize {
        self.dataflow.as_ref().map_or(1, |steps| steps.len())
    }

    /// Where a source ends whose outcome is not yet known.
    pub(crate) fn unknown(&self) -> Option<&Point> {
        self.sources.iter().find(|source| !source.writer.is_finished()).map(|source| &source.writer.point)
    }

    /// Whether all sources have finished, and have spoiled nothing.
    pub(crate) fn is_sound(&self) -> bool {
        self.sources.iter().all(|source| source.writer.is_sound())
    }

    /// A failure that has spoiled what the operation uses. The sources have finished.
    pub(crate) fn spoiled(&self) -> Option<&Arc<Failure>> {
        self.first(self.inherited().map(|(_, failure)| failure))
    }

    fn inherited(&self) -> impl Iterator<Item = (Extent, &Arc<Failure>)> {
        self.sources.iter().flat_map(|source| source.writer.damage(&source.extent))
    }

    /// Prefers what would be news to the program, and then the oldest.
    fn first<'a>(&self, failures: impl Iterator<Item = &'a Arc<Failure>>) -> Option<&'a Arc<Failure>> {
        failures.min_by_key(|failure| (self.was_told(failure), failure.found_at))
    }

    fn was_told(&self, failure: &Failure) -> bool {
        failure.was_told_before(self.submitted_at)
    }

    /// The failures of the operation, and the damage that it leaves. `causes` says which steps have failed, in order.
    #[cold]
    pub(crate) fn conclude(&self, causes: Vec<(usize, Cause)>) -> (Vec<Arc<Failure>>, Damage) {
        let (mut failures, mut damage, mut causes) = (Vec::new(), Damage::default(), causes.into_iter().peekable());
        self.inherited().for_each(|(extent, failure)| damage.set(&extent, Some(failure.clone())));
        let mut cause = |step| causes.next_if(|&(failed, _)| failed == step).map(|(_, cause)| cause);
        let Some(steps) = &self.dataflow else {
            let uses = Vec::from_iter(self.sources.iter().map(|source| (source.extent.clone(), source.access)));
            damage.whole = self.step(&uses, cause(0), &mut damage, &mut failures);
            return (failures, damage);
        };
        let aliases = BTreeMap::from_iter(self.aliases.iter().copied());
        for (step, uses) in steps.iter().enumerate() {
            let mut uses = uses.clone();
            uses.iter_mut()
                .for_each(|(extent, _)| extent.buffer = *aliases.get(&extent.buffer).unwrap_or(&extent.buffer));
            if let Some(failure) = self.step(&uses, cause(step), &mut damage, &mut failures) {
                let written = uses.iter().filter(|&&(_, access)| access != Access::Read);
                written.for_each(|(extent, _)| damage.set(extent, Some(failure.clone())));
            }
        }
        (failures, damage)
    }

    /// Returns the failure that spoils all that a step writes, if any, and removes the damage that the step mends.
    fn step(
        &self,
        uses: &[(Extent, Access)],
        cause: Option<Cause>,
        damage: &mut Damage,
        failures: &mut Vec<Arc<Failure>>,
    ) -> Option<Arc<Failure>> {
        let met = uses.iter().filter(|(_, access)| access.reads() || cause.is_some() && *access == Access::Store);
        let met = self.first(met.flat_map(|(extent, _)| damage.within(extent)).map(|(_, failure)| failure)).cloned();
        for (extent, access) in uses.iter().filter(|(_, access)| !access.reads()) {
            // A kernel may leave elements as they are. Once the program knows of the failure, that is its own choice.
            let is_mended = |(_, failure): &(_, &Arc<Failure>)| *access != Access::Store || self.was_told(failure);
            let mended = Vec::from_iter(damage.within(extent).filter(is_mended).map(|(part, _)| part));
            mended.iter().for_each(|part| damage.set(part, None));
        }
        let Some(cause) = cause else { return met };
        let root = met.filter(|failure| !self.was_told(failure));
        let own = failures.push_mut(Failure::new(cause, root.clone()));
        Some(root.unwrap_or_else(|| own.clone()))
    }
}
