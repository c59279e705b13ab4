//! Ranges of buffers.

use std::any::Any;
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::allocation::Allocation;
use super::fresh::FinalUses;
use super::loans::{Holder, Ledger, Loans};
use super::storage::Storage;
use super::{Endpoint, Place, host_vec, pool, premises, transfer};
use crate::base::{Bytes, Result, lock, out_of_host_memory, overlap};
use crate::driver::{Memory, MemoryKind};
use crate::timeline::{Access, Dependencies, Extent, Operation, Timeline, report_to_reader};

/// A range of the elements of a buffer.
///
/// The holder of a region keeps to Rust's rule: while some elements are being given to a command that writes them, or
/// are written by the host, no other use of them is made. So the only order left to keep is that with operations that
/// were submitted earlier. Where a graph is among the holders, [`Loans`] enforce the rule.
pub struct Region {
    buffer: Arc<Buffer>,
    bytes: Bytes,
    len: usize,
    /// Whether the region belongs to a graph, which claims all of its regions at once.
    is_recorded: bool,
    /// For a region that has been made from the program's handle on the whole buffer, where that handle was. A
    /// recording tells by this that the program has moved another buffer into the same variable.
    origin: Option<NonZeroUsize>,
}

struct Buffer {
    /// The serial number of the storage that the buffer began with. A graph may [exchange](Region::exchange) storages.
    serial: u64,
    size: usize,
    /// Whether the zeros need not be there, since all will be written before it is read.
    is_scratch: AtomicBool,
    /// Whether no launch has asked yet if the storage is blank. The later ones are spared its lock.
    is_new: AtomicBool,
    storage: Mutex<Storage>,
    ledger: OnceLock<Arc<Ledger>>,
}

/// A number that is above those of all buffers so far, and below those of all to come.
pub fn next_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(0);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

impl Region {
    /// `len` elements of `stride` bytes, all zeros. They take no memory until they are used.
    pub fn zeroed(len: usize, stride: usize) -> Self {
        Self::all(Storage::new(len.saturating_mul(stride)), len)
    }

    /// A buffer for kernels that write every element before they read it. Its zeros are written only if such a kernel
    /// can fail.
    pub fn scratch(len: usize, stride: usize) -> Self {
        let region = Self::zeroed(len, stride);
        region.buffer.is_scratch.store(true, Ordering::Relaxed);
        region
    }

    /// Notes that a kernel which can fail is about to use the region, and must find nothing of another buffer there.
    pub(crate) fn require_zeros(&self) {
        self.buffer.is_scratch.store(false, Ordering::Relaxed);
    }

    /// Takes over a vector, whose first bytes are the elements.
    ///
    /// # Safety
    /// The vector has that many bytes, which are initialised and aligned for the elements. Any bytes are a value of
    /// `T`.
    pub unsafe fn adopt<T: Any + Send>(mut vec: Vec<T>, len: usize, stride: usize) -> Self {
        let (start, size) = (vec.as_mut_ptr().expose_provenance(), len * stride);
        let allocation = Allocation::new(Memory::new(start, size, MemoryKind::Pageable, vec), Place::Host);
        Self::all(Storage::holding(size, allocation), len)
    }

    /// Zeros in memory of a given kind, which is allocated at once and kept for good.
    pub(crate) fn at_home(timeline: &Arc<Timeline>, kind: MemoryKind, len: usize, stride: usize) -> Result<Self> {
        let (size, place) = (len.saturating_mul(stride), Place::of(timeline.device()));
        pool::confirm_fit(timeline.device(), size)?;
        let kind = if place == Place::Host { MemoryKind::Pageable } else { kind };
        Ok(Self::all(pool::retry_when_full(timeline.device(), || Storage::at_home(size, place, kind, timeline))?, len))
    }

    fn all(storage: Storage, len: usize) -> Self {
        let Storage { serial, size, .. } = storage;
        let (is_scratch, is_new, storage) = (false.into(), true.into(), Mutex::new(storage));
        let buffer = Buffer { serial, size, is_scratch, is_new, storage, ledger: OnceLock::new() };
        Self { buffer: Arc::new(buffer), bytes: 0..size, len, is_recorded: false, origin: None }
    }

    fn storage(&self) -> MutexGuard<'_, Storage> {
        lock(&self.buffer.storage)
    }

    /// The number of elements.
    #[expect(clippy::len_without_is_empty, reason = "its one user has its own")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The size of the elements in bytes, or `usize::MAX` if that is too large to count.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// A region for a range of this region's elements.
    pub fn part(&self, Range { start, end }: Range<usize>) -> Self {
        assert!(start <= end && end <= self.len, "a part lies inside the whole");
        let stride = self.size().checked_div(self.len).unwrap_or(0);
        let [first, last] = [start, end].map(|index| self.bytes.start + index * stride);
        // A part of what is too large to count cannot be placed, and so is too large as well.
        let bytes = if self.size() == usize::MAX { self.bytes.clone() } else { first..last };
        Self { bytes, len: end - start, ..self.share() }
    }

    /// Another handle on the elements, for a command to keep while it is being submitted.
    #[inline]
    pub(crate) fn share(&self) -> Self {
        let origin = self.origin.or(Some(NonNull::from(self).addr()));
        Self { buffer: self.buffer.clone(), bytes: self.bytes.clone(), origin, ..*self }
    }

    /// Whether the region starts at a multiple of 16 bytes into its buffer.
    pub fn is_aligned(&self) -> bool {
        self.bytes.start.is_multiple_of(16)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer) && overlap(&self.bytes, &other.bytes)
    }

    /// Whether the bytes can be had from the host, and not from the device at a place.
    pub(crate) fn is_only_on_host(&self, place: Place) -> bool {
        let storage = self.storage();
        !storage.has(place, &self.bytes) && storage.has(Place::Host, &self.bytes)
    }

    pub(super) fn is_up_to_date(&self, place: Place) -> bool {
        self.storage().has(place, &self.bytes)
    }

    /// If the buffer has never been given memory, tells the first caller where it will leave the number of its uses.
    #[inline]
    pub(super) fn follow_if_new(&self) -> Option<FinalUses> {
        if !self.buffer.is_new.load(Ordering::Relaxed) {
            return None;
        }
        self.buffer.is_new.store(false, Ordering::Relaxed);
        self.storage().follow_if_blank()
    }

    /// Allocates the buffer on a timeline's device, and moves no bytes.
    pub(crate) fn reserve(&self, timeline: &Arc<Timeline>) -> Result<()> {
        let device = timeline.device();
        pool::confirm_fit(device, self.buffer.size)?;
        pool::retry_when_full(device, || self.storage().replica(Place::of(device), Some(timeline))).map(drop)
    }

    /// Has a timeline bring the bytes to a place, and adds what its next operation has to wait for to access them there.
    pub(super) fn prepare(
        &self,
        timeline: &Arc<Timeline>,
        place: Place,
        access: Access,
        after: &mut Dependencies,
    ) -> Result<Endpoint> {
        if place == Place::of(timeline.device()) {
            pool::confirm_fit(timeline.device(), self.buffer.size)?;
        }
        let mut storage = self.storage();
        if storage.serial != self.buffer.serial {
            after.lineage.add_alias(self.buffer.serial, storage.serial);
        }
        if self.buffer.is_scratch.load(Ordering::Relaxed) {
            storage.waive_zeros(place, &self.bytes, timeline)?;
        }
        storage.prepare(place, &self.bytes, access, timeline, after)
    }

    /// Notes the operation for which [`prepare`](Self::prepare) was called.
    pub(super) fn note(&self, place: Place, access: Access, operation: &Arc<Operation>) {
        self.storage().note(place, &self.bytes, access, operation);
    }

    /// Waits until nothing is in the way of an access by the host.
    /// The storage is unlocked meanwhile, since a host task may need the lock.
    fn clear_for(&self, access: Access, is_in_place: bool) -> Result<MutexGuard<'_, Storage>> {
        loop {
            let storage = self.storage();
            let obstacles = storage.obstacles(&self.bytes, access, is_in_place);
            if obstacles.is_empty() {
                return Ok(storage);
            }
            drop(storage);
            obstacles.wait()?;
        }
    }

    /// Waits for the operations that write the bytes, and fails if those have spoiled any.
    fn confirm_sound(&self) -> Result<()> {
        let failures = self.clear_for(Access::Read, false)?.failures(&self.bytes);
        // The storage is unlocked by now, since writing a panic's message runs the program's code.
        report_to_reader(failures)
    }

    /// Claims the bytes for an access by the host.
    fn approach(&self, access: Access, may_be_spoiled: bool) -> Result<Loans> {
        let mut loans = Loans::new(Holder::Program);
        self.borrow(&mut loans, access)?;
        if access == Access::Read {
            premises::note_read(self);
        }
        if may_be_spoiled { Ok(loans) } else { self.confirm_sound().map(|()| loans) }
    }

    /// Waits for the operations that write the bytes, and fills `room` with them. Spoiled bytes are an error, unless
    /// the program wants to `salvage` them.
    pub fn read<T>(&self, room: &mut [MaybeUninit<T>], salvage: bool) -> Result<()> {
        let _loan = self.approach(Access::Read, true)?;
        let is_fetched = self.fetch_behind_writer(room);
        if !salvage {
            self.confirm_sound()?;
        }
        if is_fetched { Ok(()) } else { self.fetch(room) }
    }

    /// Tries to fill `room` by a copy that follows an unfinished writer on its stream, so that the host waits only
    /// once. A loop that reads a reduction's result in each round gains most.
    fn fetch_behind_writer<T>(&self, room: &mut [MaybeUninit<T>]) -> bool {
        let storage = self.storage();
        let obstacles = storage.obstacles(&self.bytes, Access::Read, false);
        if obstacles.is_empty() || size_of_val(room) != self.size() {
            return false;
        }
        let (parts, _) = storage.locate(&self.bytes);
        drop(storage);
        let to = Endpoint::on_host(room.as_mut_ptr().cast(), self.size());
        matches!(parts[..], [(_, from)] if from.range.size == self.size() && transfer::download_after(&obstacles, to, from))
    }

    fn fetch<T>(&self, room: &mut [MaybeUninit<T>]) -> Result<()> {
        if size_of_val(room) != self.size() {
            return Err(out_of_host_memory(self.size() as u128));
        }
        let (into, (parts, zeros)) =
            (room.as_mut_ptr().cast::<u8>(), self.clear_for(Access::Read, false)?.locate(&self.bytes));
        let target = |start: usize, size| Endpoint::on_host(into.wrapping_add(start - self.bytes.start), size);
        zeros.iter().for_each(|part| transfer::zero_now(target(part.start, part.len())));
        parts.into_iter().try_for_each(|(start, from)| transfer::copy_now(target(start, from.range.size), from))
    }

    /// As [`read`](Self::read), into a new vector of bytes.
    pub fn to_bytes(&self, salvage: bool) -> Result<Vec<u8>> {
        self.bytes_from(|room| self.read(room, salvage))
    }

    /// The bytes, whether or not they are spoiled. Nothing else may be using the region.
    pub(crate) fn contents(&self) -> Result<Vec<u8>> {
        self.bytes_from(|room| self.fetch(room))
    }

    /// A vector of the region's size, of which `fill` writes every byte or fails.
    fn bytes_from(&self, fill: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<()>) -> Result<Vec<u8>> {
        let mut bytes = host_vec(self.size())?;
        fill(&mut bytes.spare_capacity_mut()[..self.size()])?;
        // SAFETY: so many have been written.
        unsafe { bytes.set_len(self.size()) };
        Ok(bytes)
    }

    /// Brings the bytes to the host, where they are its own to access until their next use, while it keeps the
    /// loan. Unless they are to be overwritten, it fails as [`read`](Self::read) does.
    pub fn map(&self, access: Access) -> Result<(*mut u8, Loans)> {
        let loan = self.approach(access, access == Access::Overwrite)?;
        let start = self.clear_for(access, true)?.map(&self.bytes, access)?;
        // The read is noted after the write, which would otherwise count as a change.
        if access == Access::Write {
            premises::note_read(self);
        }
        Ok((start, loan))
    }

    /// Replaces the bytes in the memory of the device that has them, if they are many and that memory is not in use.
    /// Returns whether it has done so. If not, the caller writes them on the host, from where they move later.
    pub fn upload(&self, bytes: &[u8]) -> Result<bool> {
        /// Fewer bytes are copied on the host in less time than it takes to wait for a device.
        const FEWEST: usize = 1 << 20;
        assert_eq!(bytes.len(), self.size());
        if bytes.len() < FEWEST {
            return Ok(false);
        }
        let _loan = self.approach(Access::Overwrite, true)?;
        let Some((place, users)) = self.storage().device_with(&self.bytes) else { return Ok(false) };
        // The source is only read.
        let from = Endpoint::on_host(bytes.as_ptr().cast_mut(), bytes.len());
        Ok(users.poll() && self.storage().overwrite(place, &self.bytes, from)?)
    }

    /// Gives back the vector that a whole buffer was made of, if it still has that and is in no graph.
    /// The buffer is then of no more use.
    pub fn surrender<T: Any>(&mut self) -> Result<Option<Vec<T>>> {
        if self.sharers() > 1 || !self.storage().at(Place::Host).is_some_and(Allocation::is_owned_by::<Vec<T>>) {
            return Ok(None);
        }
        let _mapped = self.map(Access::Write)?;
        let owner = self.storage().surrender().map(Allocation::into_owner);
        Ok(owner.and_then(|owner| owner.downcast().ok()).map(|vec| *vec))
    }
}

/// The methods that graphs need.
impl Region {
    /// Another handle on the elements, for a graph to keep.
    pub(crate) fn recorded(&self) -> Self {
        self.buffer.ledger.get_or_init(Arc::default);
        // The handles that a graph was recorded with say nothing about a later recording that replays it.
        Self { is_recorded: true, origin: self.origin.filter(|_| !self.is_recorded), ..self.share() }
    }

    /// The serial number of the buffer.
    pub(crate) fn serial(&self) -> u64 {
        self.buffer.serial
    }

    pub(crate) fn extent(&self) -> Extent {
        Extent { buffer: self.serial(), ..self.storage().extent(&self.bytes) }
    }

    /// A key that is equal for two regions of one buffer just when they have the same elements.
    pub(crate) fn position(&self) -> [usize; 3] {
        [self.bytes.start, self.bytes.end, self.len]
    }

    /// A key that is equal for any two regions just when they have the same elements.
    pub(crate) fn identity(&self) -> impl Ord + use<> {
        (self.serial(), self.position())
    }

    /// The number of regions that refer to the buffer.
    pub(crate) fn sharers(&self) -> usize {
        Arc::strong_count(&self.buffer)
    }

    /// Adds a use to some loans, if the buffer is in a graph.
    pub(crate) fn claim(&self, loans: &mut Loans, access: Access) -> Result<()> {
        self.buffer.ledger.get().map_or(Ok(()), |ledger| loans.claim(ledger, &self.bytes, access))
    }

    /// As [`claim`](Self::claim), for a single command. A graph's own region needs no claim there, since the replay has
    /// made one for all its commands.
    pub(crate) fn borrow(&self, loans: &mut Loans, access: Access) -> Result<()> {
        if self.is_recorded { Ok(()) } else { self.claim(loans, access) }
    }

    /// Has a flag raised when any of the bytes is next written.
    pub(crate) fn watch(&self, flag: &Arc<AtomicBool>) {
        self.storage().watch(&self.bytes, flag);
    }

    /// Whether the buffer has never been given memory, and so is zeros.
    pub(crate) fn is_blank(&self) -> bool {
        self.storage().is_blank()
    }

    /// The address of the variable through which the program has reached both regions, if there is one and their
    /// buffers have the same size.
    pub(crate) fn common_variable(&self, other: &Self) -> Option<usize> {
        let is_common = (self.origin, self.buffer.size) == (other.origin, other.buffer.size);
        self.origin.filter(|_| is_common).map(NonZeroUsize::get)
    }

    /// All bytes of the buffer, for a graph to keep.
    pub(crate) fn whole(&self) -> Self {
        Self { bytes: 0..self.buffer.size, len: self.buffer.size, origin: None, ..self.recorded() }
    }

    /// Exchanges the contents of two buffers of one size, as if the program had swapped them. No bytes move.
    pub(crate) fn exchange(&self, other: &Self) {
        [self, other].into_iter().for_each(Self::require_zeros);
        let (mut own, mut others) = (self.storage(), other.storage());
        own.raise_watches(&self.bytes);
        others.raise_watches(&other.bytes);
        std::mem::swap(&mut *own, &mut *others);
    }

    /// Makes the bytes zeros. They are written when they are next used.
    pub(crate) fn clear(&self) {
        self.storage().clear(&self.bytes);
    }

    /// Copies the bytes into a new buffer. Nothing else may be using the region.
    pub(crate) fn snapshot(&self) -> Result<Self> {
        self.confirm_sound()?;
        // SAFETY: the elements are bytes.
        self.contents().map(|bytes| unsafe { Self::adopt(bytes, self.size(), 1) })
    }
}
