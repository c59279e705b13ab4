//! The replicas of a buffer, and how one is brought up to date.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use super::allocation::Allocation;
use super::fresh::FinalUses;
use super::writers::Writers;
use super::{Endpoint, Place, next_serial, pool, transfer};
use crate::base::{Bytes, Ranges, Result, overlap};
use crate::driver::MemoryKind;
use crate::timeline::{Access, Dependencies, Extent, Failure, Operation, Timeline};

/// The bytes of a buffer, which move to where they are used. Bytes that no replica has are zeros.
pub(super) struct Storage {
    /// A number that is greater for each later buffer.
    pub serial: u64,
    /// The size in bytes. `usize::MAX` stands for any size too large to count.
    pub size: usize,
    /// The copies of the bytes. At most one replica serves each place.
    replicas: Vec<Replica>,
    /// Whether the first replica was asked for by the program, and so is never given up.
    has_home: bool,
    /// The commands that have given the bytes their values. A transfer changes none, and a read need not wait for it.
    writers: Writers,
    /// Each flag is raised when any of its bytes is written.
    watches: Vec<(Bytes, Weak<AtomicBool>)>,
    /// The number of times that operations have been given any of the bytes.
    uses: usize,
    /// Where that number is left at the end, if anyone has asked for it and no use has had only a part.
    final_uses: Option<FinalUses>,
}

struct Replica {
    allocation: Allocation,
    /// The bytes that are up to date, or will be once the operations that have been submitted have run.
    valid: Ranges,
    /// The transfers that have brought bytes here since they were written.
    arrivals: Writers,
}

/// The timeline that does the transfers. Without one the host does them at once, and has waited for their hazards.
pub(super) type By<'a> = Option<&'a Arc<Timeline>>;

impl Storage {
    pub(super) fn new(size: usize) -> Self {
        Self {
            serial: next_serial(),
            size,
            replicas: Vec::new(),
            has_home: false,
            writers: Writers::default(),
            watches: Vec::new(),
            uses: 0,
            final_uses: None,
        }
    }

    pub(super) fn holding(size: usize, allocation: Allocation) -> Self {
        let mut storage = Self::new(size);
        storage.replicas.push(Replica { allocation, valid: Ranges::from(0..size), arrivals: Writers::default() });
        storage
    }

    pub(super) fn at_home(size: usize, place: Place, kind: MemoryKind, by: &Arc<Timeline>) -> Result<Self> {
        let mut storage = Self::new(size);
        storage.add(place, kind, Some(by))?;
        storage.has_home = true;
        Ok(storage)
    }

    #[inline]
    fn find(&self, place: Place) -> Option<usize> {
        self.replicas.iter().position(|replica| replica.allocation.serves(place))
    }

    /// The allocation that serves a place.
    pub(super) fn at(&self, place: Place) -> Option<&Allocation> {
        self.find(place).map(|index| &self.replicas[index].allocation)
    }

    /// Whether some bytes are up to date at a place.
    pub(super) fn has(&self, place: Place, bytes: &Bytes) -> bool {
        self.find(place).is_some_and(|index| self.replicas[index].valid.contains(bytes))
    }

    #[cold]
    fn add(&mut self, place: Place, kind: MemoryKind, by: By) -> Result<usize> {
        let (allocation, is_zeroed) = pool::take(place, kind, self.size, by.map(|timeline| &**timeline))?;
        let valid = if is_zeroed { self.sources(&(0..self.size), None).1 } else { Ranges::default() };
        self.replicas.push(Replica { allocation, valid, arrivals: Writers::default() });
        Ok(self.replicas.len() - 1)
    }

    /// For the bytes that the replica `target` lacks, returns the replica to copy each part from, and the parts that
    /// are zeros.
    fn sources(&self, bytes: &Bytes, target: Option<usize>) -> (Vec<(usize, Bytes)>, Ranges) {
        let (mut missing, mut order) = (Ranges::from(bytes.clone()), Vec::from_iter(0..self.replicas.len()));
        order.sort_by_key(|&index| (Some(index) != target, !self.replicas[index].allocation.is_on_host));
        let parts = order.into_iter().flat_map(|index| {
            missing.take_common(&self.replicas[index].valid).into_iter().map(move |part| (index, part))
        });
        (parts.filter(|&(index, _)| Some(index) != target).collect(), missing)
    }

    /// The index of the replica at a place, which is allocated if there is none.
    #[inline]
    pub(super) fn replica(&mut self, place: Place, by: By) -> Result<usize> {
        match self.find(place) {
            Some(index) => Ok(index),
            None if place == Place::Host => self.add(place, MemoryKind::Pageable, by),
            None => self.add(place, MemoryKind::Buffer, by),
        }
    }

    /// Makes some bytes of the replica at a place fit for an access, and returns the replica's index.
    #[inline]
    fn bring(&mut self, place: Place, bytes: &Bytes, access: Access, by: By) -> Result<usize> {
        let target = self.replica(place, by)?;
        if access != Access::Overwrite && !self.replicas[target].valid.contains(bytes) {
            self.update(target, bytes, by)?;
        }
        Ok(target)
    }

    /// Brings some bytes to a place for the next operation of a timeline, and adds to that operation's dependencies.
    pub(super) fn prepare(
        &mut self,
        place: Place,
        bytes: &Bytes,
        access: Access,
        by: &Arc<Timeline>,
        after: &mut Dependencies,
    ) -> Result<Endpoint> {
        let extent = self.extent(bytes);
        let index = self.bring(place, bytes, access, Some(by))?;
        let Replica { allocation, arrivals, .. } = &mut self.replicas[index];
        allocation.hazards(bytes, access != Access::Read, Some(by), after);
        if !access.replaces() {
            self.writers.add_to_lineage(&extent, access, by, after);
            arrivals.add_to_lineage(&extent, access, by, after);
        }
        Ok(allocation.end(bytes))
    }

    /// Lets what the replica at a place happens to hold stand for the zeros among some bytes.
    pub(super) fn waive_zeros(&mut self, place: Place, bytes: &Bytes, by: &Arc<Timeline>) -> Result<()> {
        let target = self.replica(place, Some(by))?;
        if !self.replicas[target].valid.contains(bytes) {
            self.sources(bytes, Some(target)).1.iter().for_each(|part| self.replicas[target].valid.insert(part));
        }
        Ok(())
    }

    /// Makes some bytes fit for an access by the host, which has waited for its [`obstacles`](Self::obstacles). Returns
    /// the bytes' address.
    pub(super) fn map(&mut self, bytes: &Bytes, access: Access) -> Result<*mut u8> {
        let index = self.bring(Place::Host, bytes, access, None)?;
        let start = self.replicas[index].allocation.end(bytes).range.start();
        if access != Access::Read {
            self.note_write(Place::Host, bytes, None);
        }
        Ok(start.cast())
    }

    /// The one device that has a replica which the host cannot reach, and the operations that use some bytes there.
    pub(super) fn device_with(&self, bytes: &Bytes) -> Option<(Place, Dependencies)> {
        let is_remote = |it: &&Allocation| {
            !it.is_on_host && matches!(it.maker, Place::Device(device) if device.confirm_usable().is_ok())
        };
        let mut on_devices = self.replicas.iter().map(|replica| &replica.allocation).filter(is_remote);
        let (only, mut users) = (on_devices.next().filter(|_| on_devices.next().is_none())?, Dependencies::default());
        only.hazards(bytes, true, None, &mut users);
        Some((only.maker, users))
    }

    /// Copies to some bytes of the replica at a place, which nothing is using. Returns whether the replica is still
    /// there.
    pub(super) fn overwrite(&mut self, place: Place, bytes: &Bytes, from: Endpoint) -> Result<bool> {
        let Some(allocation) = self.at(place) else { return Ok(false) };
        transfer::copy_now(allocation.end(bytes), from)?;
        self.note_write(place, bytes, None);
        Ok(true)
    }

    #[cold]
    fn update(&mut self, target: usize, bytes: &Bytes, by: By) -> Result<()> {
        let (parts, zeros) = self.sources(bytes, Some(target));
        for (mut source, part) in parts {
            if [source, target].iter().all(|&index| !self.replicas[index].allocation.is_on_host) {
                source = self.bring(Place::Host, &part, Access::Read, by)?;
            }
            self.transfer(target, Some(source), part, by)?;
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
                if let Some(source) = source {
                    let extent = self.extent(&part);
                    self.replicas[source].arrivals.add_to_lineage(&extent, Access::Read, timeline, &mut after);
                }
                let operation = match from {
                    Some(from) => transfer::copy(timeline, to, from, after)?,
                    None => transfer::zero(timeline, to, after)?,
                };
                uses.for_each(|index| self.replicas[index].allocation.note(&part, index == target, &operation.point));
                self.replicas[target].arrivals.set(&part, Some(&operation));
            }
        }
        self.replicas[target].valid.insert(part);
        Ok(())
    }

    /// Notes the operation for which some bytes have been brought to a place.
    #[inline]
    pub(super) fn note(&mut self, place: Place, bytes: &Bytes, access: Access, operation: &Arc<Operation>) {
        let index = self.find(place).expect("they have been brought there");
        self.uses += 1;
        if bytes.len() < self.size {
            self.final_uses = None;
        }
        self.replicas[index].allocation.note(bytes, access != Access::Read, &operation.point);
        if access != Access::Read {
            self.note_write(place, bytes, Some(operation));
        }
    }

    /// Notes that some bytes are written at a place. If they are all, the other replicas are of no more use.
    fn note_write(&mut self, place: Place, bytes: &Bytes, writer: Option<&Arc<Operation>>) {
        self.note_change(bytes, writer);
        for Replica { allocation, valid, .. } in &mut self.replicas {
            if allocation.serves(place) { valid.insert(bytes.clone()) } else { valid.remove(bytes) }
        }
        if self.replicas.len() > 1 && bytes.len() == self.size {
            let others =
                self.replicas.extract_if(usize::from(self.has_home).., |other| !other.allocation.serves(place));
            others.for_each(|other| pool::give_back(other.allocation));
        }
    }

    fn note_change(&mut self, bytes: &Bytes, writer: Option<&Arc<Operation>>) {
        self.writers.set(&self.extent(bytes).bytes, writer);
        self.replicas.iter_mut().for_each(|replica| replica.arrivals.set(bytes, None));
        self.raise_watches(bytes);
    }

    pub(super) fn raise_watches(&mut self, bytes: &Bytes) {
        if self.watches.is_empty() {
            return;
        }
        let changed = self.watches.extract_if(.., |(watched, _)| overlap(watched, bytes));
        changed.filter_map(|(_, flag)| flag.upgrade()).for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    /// Has a flag raised when any of some bytes is next written.
    pub(super) fn watch(&mut self, bytes: &Bytes, flag: &Arc<AtomicBool>) {
        self.watches.retain(|(_, flag)| flag.strong_count() > 0);
        self.watches.push((bytes.clone(), Arc::downgrade(flag)));
    }

    pub(super) fn is_blank(&self) -> bool {
        self.replicas.is_empty()
    }

    pub(super) fn follow_if_blank(&mut self) -> Option<FinalUses> {
        self.is_blank().then(|| self.final_uses.get_or_insert_default().clone())
    }

    pub(super) fn clear(&mut self, bytes: &Bytes) {
        self.note_change(bytes, None);
        self.replicas.iter_mut().for_each(|replica| replica.valid.remove(bytes));
    }

    /// The extent under which failures are noted for some bytes. An empty buffer has one byte, since being empty may be
    /// why its kernel has panicked.
    pub(super) fn extent(&self, bytes: &Bytes) -> Extent {
        Extent { buffer: self.serial, bytes: if self.size == 0 { 0..1 } else { bytes.clone() } }
    }

    /// The operations that the host waits for before it accesses some bytes, in its own replica or wherever they are.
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
            self.writers.unfinished(&self.extent(bytes), &mut after);
        }
        after
    }

    /// The failures that are known to have spoiled some bytes.
    pub(super) fn failures(&self, bytes: &Bytes) -> Vec<Arc<Failure>> {
        let (extent, mut failures) = (self.extent(bytes), Vec::new());
        let arrivals = self.replicas.iter().map(|replica| &replica.arrivals);
        arrivals.chain([&self.writers]).for_each(|writers| writers.failures(&extent, &mut failures));
        failures
    }

    /// Where each part of some bytes can be read, by its offset among them. The rest are zeros.
    pub(super) fn locate(&self, bytes: &Bytes) -> (Vec<(usize, Endpoint)>, Ranges) {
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
        if let Some(final_uses) = &self.final_uses {
            final_uses.get_or_init(|| self.uses);
        }
        self.replicas.drain(..).for_each(|replica| pool::give_back(replica.allocation));
    }
}
