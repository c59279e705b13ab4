//! The replicas of a buffer, and how one is brought up to date.

use std::sync::Arc;

use super::allocation::Allocation;
use super::ranges::{Bytes, Ranges, overlap};
use super::{Access, End, Place, pool, transfer};
use crate::Result;
use crate::driver::Kind;
use crate::timeline::{Dependencies, Failures, Operation, Timeline};

/// Bytes that move to where they are used. Those that no replica has are zeros.
pub(super) struct Storage {
    /// `usize::MAX` stands for any size too large to count.
    pub size: usize,
    /// At most one serves each place.
    replicas: Vec<Replica>,
    /// Whether the first was asked for by the program, and so is never given up.
    has_home: bool,
    /// Whether the zeros need not be there, since all will be written before it is read.
    pub is_scratch: bool,
    /// The operations that write it and may not have finished, or have failed. The oldest come first.
    writers: Vec<Writer>,
}

struct Writer {
    bytes: Bytes,
    operation: Arc<Operation>,
    /// It changes no value then, and a read need not wait for it.
    is_transfer: bool,
}

struct Replica {
    allocation: Allocation,
    /// What is up to date, or will be once the operations that have been submitted have run.
    valid: Ranges,
}

/// The timeline that does the transfers. Without one the host does them at once, and has waited for their hazards.
pub(super) type By<'a> = Option<&'a Arc<Timeline>>;

impl Storage {
    pub(super) fn new(size: usize) -> Self {
        Self { size, replicas: Vec::new(), has_home: false, is_scratch: false, writers: Vec::new() }
    }

    pub(super) fn holding(size: usize, allocation: Allocation) -> Self {
        let mut storage = Self::new(size);
        storage.replicas.push(Replica { allocation, valid: Ranges::from(0..size) });
        storage
    }

    pub(super) fn at_home(size: usize, place: Place, kind: Kind, by: &Arc<Timeline>) -> Result<Self> {
        let mut storage = Self::new(size);
        storage.add(place, kind, Some(by))?;
        storage.has_home = true;
        Ok(storage)
    }

    fn find(&self, place: Place) -> Option<usize> {
        self.replicas.iter().position(|replica| replica.allocation.serves(place))
    }

    /// The allocation that serves a place.
    pub(super) fn at(&self, place: Place) -> Option<&Allocation> {
        self.find(place).map(|index| &self.replicas[index].allocation)
    }

    /// Whether some bytes are up to date there.
    pub(super) fn has(&self, place: Place, bytes: &Bytes) -> bool {
        self.find(place).is_some_and(|index| self.replicas[index].valid.contains(bytes))
    }

    fn add(&mut self, place: Place, kind: Kind, by: By) -> Result<usize> {
        let (allocation, is_zeroed) = pool::take(place, kind, self.size, by.map(|timeline| &**timeline))?;
        let valid = if is_zeroed { self.sources(&(0..self.size), None).1 } else { Ranges::default() };
        self.replicas.push(Replica { allocation, valid });
        Ok(self.replicas.len() - 1)
    }

    /// Which replica is to give each part of some bytes that the replica `target` lacks,
    /// and then the parts that are zeros.
    fn sources(&self, bytes: &Bytes, target: Option<usize>) -> (Vec<(usize, Bytes)>, Ranges) {
        let (mut missing, mut order) = (Ranges::from(bytes.clone()), Vec::from_iter(0..self.replicas.len()));
        order.sort_by_key(|&index| (Some(index) != target, !self.replicas[index].allocation.is_on_host));
        let parts = order.into_iter().flat_map(|index| {
            missing.take_common(&self.replicas[index].valid).into_iter().map(move |part| (index, part))
        });
        (parts.filter(|&(index, _)| Some(index) != target).collect(), missing)
    }

    /// Makes some bytes of the replica at a place fit for an access.
    pub(super) fn bring(&mut self, place: Place, bytes: &Bytes, access: Access, by: By) -> Result<&Allocation> {
        let kind = if place == Place::Host { Kind::Pageable } else { Kind::Buffer };
        let target = self.find(place).map_or_else(|| self.add(place, kind, by), Ok)?;
        if access != Access::Overwrite && !self.replicas[target].valid.contains(bytes) {
            self.update(target, bytes, by)?;
        }
        Ok(&self.replicas[target].allocation)
    }

    #[cold]
    fn update(&mut self, target: usize, bytes: &Bytes, by: By) -> Result<()> {
        let (parts, zeros) = self.sources(bytes, Some(target));
        for (mut source, part) in parts {
            if [source, target].iter().all(|&index| !self.replicas[index].allocation.is_on_host) {
                self.bring(Place::Host, &part, Access::Read, by)?;
                source = self.find(Place::Host).expect("it has just been brought there");
            }
            self.transfer(target, Some(source), part, by)?;
        }
        if self.is_scratch {
            zeros.iter().for_each(|part| self.replicas[target].valid.insert(part));
            return Ok(());
        }
        zeros.iter().try_for_each(|part| self.transfer(target, None, part, by))
    }

    /// Copies from one replica to another, or else writes zeros.
    fn transfer(&mut self, target: usize, source: Option<usize>, part: Bytes, by: By) -> Result<()> {
        let end = |index: usize| self.replicas[index].allocation.end(&part);
        let (to, from) = (end(target), source.map(end));
        match (by, from) {
            (None, Some(from)) => transfer::copy_now(to, from)?,
            (None, None) => transfer::zero_now(to),
            (Some(timeline), from) => {
                let (uses, mut after) = (source.into_iter().chain([target]), Dependencies::default());
                for index in uses.clone() {
                    self.replicas[index].allocation.hazards(&part, index == target, Some(timeline), &mut after);
                }
                let operation = match from {
                    Some(from) => transfer::copy(timeline, to, from, after)?,
                    None => transfer::zero(timeline, to, after)?,
                };
                uses.for_each(|index| self.replicas[index].allocation.note(&part, index == target, &operation.point));
                self.note_writer(Writer { bytes: part.clone(), operation, is_transfer: true });
            }
        }
        self.replicas[target].valid.insert(part);
        Ok(())
    }

    /// Notes the operation for which some bytes have been brought to a place.
    pub(super) fn note(&mut self, place: Place, bytes: &Bytes, access: Access, operation: &Arc<Operation>) {
        let index = self.find(place).expect("they have been brought there");
        self.replicas[index].allocation.note(bytes, access != Access::Read, &operation.point);
        if access != Access::Read {
            self.note_writer(Writer { bytes: bytes.clone(), operation: operation.clone(), is_transfer: false });
            self.outdate_others(place, bytes);
        }
    }

    fn note_writer(&mut self, writer: Writer) {
        if self.writers.len() == self.writers.capacity() {
            self.writers.retain(|Writer { operation, .. }| !operation.is_finished() || operation.is_unreported());
            self.writers.reserve(self.writers.len());
        }
        self.writers.push(writer);
    }

    /// Notes that some bytes are written at a place. If they are all, the other replicas are of no more use.
    pub(super) fn outdate_others(&mut self, place: Place, bytes: &Bytes) {
        for Replica { allocation, valid } in &mut self.replicas {
            if allocation.serves(place) { valid.insert(bytes.clone()) } else { valid.remove(bytes) }
        }
        if self.replicas.len() > 1 && bytes.len() == self.size {
            let others =
                self.replicas.extract_if(usize::from(self.has_home).., |other| !other.allocation.serves(place));
            others.for_each(|other| pool::give_back(other.allocation));
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.replicas.is_empty()
    }

    pub(super) fn clear(&mut self, bytes: &Bytes) {
        self.replicas.iter_mut().for_each(|replica| replica.valid.remove(bytes));
    }

    /// An empty range overlaps nothing, and yet a kernel that was given it may have panicked.
    fn writers_of(&self, bytes: &Bytes) -> impl Iterator<Item = &Writer> {
        self.writers.iter().filter(move |writer| overlap(&writer.bytes, bytes) || writer.bytes == *bytes)
    }

    /// What the host has to wait for before an access to some bytes, in its own replica or else wherever they are.
    pub(super) fn obstacles(&self, bytes: &Bytes, access: Access, is_in_place: bool) -> Dependencies {
        let (mut after, host) = (Dependencies::default(), self.find(Place::Host));
        if let Some(own) = host.map(|index| &self.replicas[index]) {
            let writes = is_in_place && (access != Access::Read || !own.valid.contains(bytes));
            own.allocation.hazards(bytes, writes, None, &mut after);
        }
        if access != Access::Overwrite {
            for (index, part) in self.sources(bytes, host).0 {
                self.replicas[index].allocation.hazards(&part, false, None, &mut after);
            }
            // One that a later writer on another queue has waited for is over, but may not be known to have failed.
            let unknown =
                self.writers_of(bytes).filter(|writer| !writer.is_transfer && !writer.operation.is_finished());
            unknown.for_each(|writer| after.add(&writer.operation.point, None));
        }
        after
    }

    /// The operations that have written some bytes, and have finished badly.
    pub(super) fn failures(&self, bytes: &Bytes) -> Failures {
        let mut failures = Failures::default();
        self.writers_of(bytes).for_each(|writer| failures.note(writer.operation.clone()));
        failures
    }

    /// Where each part of some bytes can be read, by its offset among them. The rest are zeros.
    pub(super) fn locate(&self, bytes: &Bytes) -> (Vec<(usize, End)>, Ranges) {
        let (parts, zeros) = self.sources(bytes, None);
        let ends = parts.into_iter().map(|(index, part)| (part.start, self.replicas[index].allocation.end(&part)));
        (ends.collect(), zeros)
    }

    /// Gives up the replica on the host. What is left is of no use.
    pub(super) fn surrender(&mut self) -> Option<Allocation> {
        self.find(Place::Host).map(|index| self.replicas.remove(index).allocation)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.replicas.drain(..).for_each(|replica| pool::give_back(replica.allocation));
    }
}
