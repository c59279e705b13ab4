//! The radix sort of a GPU: Adinets and Merrill's Onesweep.
//!
//! One launch counts the bytes of all places. Then a launch for each place, from the least significant, reads and
//! writes every pair once. A work-group sorts a tile by that byte in local memory, and each of its items looks back
//! along the earlier tiles for the place of one byte's value in the output.
//!
//! Tiles are handed out as groups start, so a group waits only for ones that are running. No kernel here can panic.

use std::mem::{replace, swap, take};

use sycl_rs_macros::library;
use sycl_rs_runtime::{joined, streaming_range};

use super::key::{Radix, SortKey, digit};
use super::pairs::{Pairs, Spans, spare};
use crate::algorithms::input::{Source, elements};
use crate::algorithms::tile::{skip, take_ticket};
use crate::device::mask::{count_below, first_lanes};
use crate::device::work_group::entry;
use crate::intrinsics::{
    ballot, call, lane, local_linear_id, shuffle, sub_group_barrier, sub_group_id, sub_slice, width,
};
use crate::{Aspect, Atomic, Buffer, Device, DeviceType, Event, Local, NdItem, NdRange, Plus, Queue, Result, Span};
use crate::{Backend, Callable, Integer, Number, function, inline_ptx, kernel, lambda, this_device};

/// The values of a byte. A work-group has an item for each.
pub(super) const DIGITS: usize = 256;
/// The most pairs that an item holds.
const MOST_ROWS: usize = 40;
/// The most bytes of pairs that an item takes. Longer tiles write longer runs of each digit, which a GPU's memory needs
/// more than it needs many work-groups at once.
const MOST_BYTES: usize = 256;
/// The rows by which the load of a value is ahead of its use. Loading all at once would take too many registers.
const VALUES_AHEAD: usize = 8;
/// The keys that an item loads at once in order to count them.
const COUNTED_ROWS: usize = 8;

/// The pairs that each item takes, if the sort suits the device.
pub(super) fn rows<K: DeviceType, V: DeviceType>(device: &Device) -> Option<usize> {
    let is_able = device.has(Aspect::SubGroups) && device.has(Aspect::Atomic64) && !device.has(Aspect::Cpu);
    let (key, value) = (K::__describe().size as usize, V::__describe().size as usize);
    let most = if device.has(Aspect::Gpu) { MOST_ROWS } else { 4 };
    // Besides the tile there are the counters, the offsets, and the scratch memory of collectives.
    let room = device.local_memory_size().checked_sub(4 * counters(device) + 12 * DIGITS)?;
    let rows = most.min(MOST_BYTES.min(room / DIGITS) / (key + value));
    (is_able && device.max_work_group_size() >= DIGITS && rows >= 4).then_some(rows)
}

/// Each sub-group has a counter for each digit.
fn counters(device: &Device) -> usize {
    DIGITS / device.sub_group_size() as usize * DIGITS
}

impl Queue {
    /// Sorts at least one tile of `rows * DIGITS` pairs.
    pub(super) fn sort_in_sweeps<K: SortKey, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        radix: Radix,
        rows: usize,
    ) -> Result<Event> {
        let mut sweeps = Sweeps::start(self, &elements(keys), radix, rows)?;
        let (mut spare_keys, mut spare_values) = spare(keys.len());
        let (mut from, mut to): (Spans<K, V>, Spans<K, V>) = ((keys, values), (&mut spare_keys, &mut spare_values));
        if size_of::<K>() % 2 == 1 {
            sweeps.event = joined(sweeps.event, self.copy_pairs(&from, &mut to)?);
            swap(&mut from, &mut to);
        }
        for _ in 0..size_of::<K>() {
            sweeps.next(elements(from.0), elements(from.1), to.0, to.1)?;
            swap(&mut from, &mut to);
        }
        Ok(sweeps.event)
    }

    /// Does the same for [`argsort`](Self::argsort). The first sweep makes the indices, and the last writes no keys.
    pub(super) fn argsort_in_sweeps<K: SortKey, N: Integer>(
        &self,
        keys: Source<K>,
        indices: &mut Span<N>,
        radix: Radix,
        rows: usize,
    ) -> Result<Event> {
        let (len, places, mut sweeps) = (keys.0, size_of::<K>(), Sweeps::start(self, &keys, radix, rows)?);
        let (numbers, mut no_keys) = (Source(len, function!(|index: usize| index.cast::<N>())), Buffer::scratch(0));
        if places == 1 {
            sweeps.next(keys, numbers, &mut no_keys, indices)?;
            return Ok(sweeps.event);
        }
        let ((mut odd_keys, mut odd_indices), mut even_keys) = (spare::<K, N>(len), Buffer::scratch(len));
        sweeps.next(keys, numbers, &mut odd_keys, &mut odd_indices)?;
        for _ in 1..places / 2 {
            sweeps.next(elements(&odd_keys), elements(&odd_indices), &mut even_keys, indices)?;
            sweeps.next(elements(&even_keys), elements(indices), &mut odd_keys, &mut odd_indices)?;
        }
        sweeps.next(elements(&odd_keys), elements(&odd_indices), &mut no_keys, indices)?;
        Ok(sweeps.event)
    }
}

/// A sort that is under way.
struct Sweeps<'q> {
    queue: &'q Queue,
    radix: Radix,
    rows: usize,
    /// The place that is to be sorted next.
    place: u32,
    /// Those of the [`Ledger`].
    cells: Buffer<u64>,
    event: Event,
}

impl<'q> Sweeps<'q> {
    /// Fills in the ledger's [starts](Ledger::start).
    fn start<K: SortKey>(queue: &'q Queue, Source(len, key): &Source<K>, radix: Radix, rows: usize) -> Result<Self> {
        let len = *len;
        let mut cells = Buffer::<u64>::zeroed(Ledger::len(size_of::<K>(), len.div_ceil(rows * DIGITS)));
        // Each group ends with an atomic for each counter, so there are no more groups than a device runs at once, and
        // each has a few rounds. But no group may count more keys than fit in 32 bits.
        let (most, size) = streaming_range(queue.device());
        let groups = len.div_ceil(4 * COUNTED_ROWS * DIGITS).min((most * size).div_ceil(4 * DIGITS));
        let groups = groups.max(len.div_ceil(1 << 31));
        let (shared, counts) = (cells.atomic(), Local::<u32>::new(size_of::<K>() * DIGITS).atomic());
        let kernel = lambda!(|item: NdItem| {
            count_share(item, (len, key), radix, counts, Ledger { cells: shared, places: size_of::<K>() });
        });
        let event = queue.parallel_for(NdRange::new(groups * DIGITS, DIGITS), kernel)?;
        Ok(Self { queue, radix, rows, place: 0, cells, event })
    }

    /// Sorts by one place. The keys are not written if `sorted_keys` is empty.
    fn next<K: SortKey, V: DeviceType + Copy>(
        &mut self,
        Source(len, key): Source<K>,
        Source(_, value): Source<V>,
        sorted_keys: &mut Span<K>,
        sorted_values: &mut Span<V>,
    ) -> Result<()> {
        let &mut Self { queue, radix, rows, place, ref mut cells, ref mut event } = self;
        let (mut tile_keys, mut tile_values) = (Local::new(rows * DIGITS), Local::new(rows * DIGITS));
        let mut counters = Local::new(counters(queue.device()));
        let kernel = sweep(
            rows,
            (radix, place),
            &key,
            &value,
            sorted_keys,
            sorted_values,
            cells,
            &mut tile_keys,
            &mut tile_values,
            &mut counters,
        );
        let swept = queue.parallel_for(NdRange::new(len.div_ceil(rows * DIGITS) * DIGITS, DIGITS), kernel)?;
        (*event, self.place) = (joined(take(event), swept), place + 1);
        Ok(())
    }
}

/// What the work-groups of a sort tell each other, in cells that start as zeros.
///
/// Each place has a count of the tiles that are handed out, and a start for each digit. Then each tile has a cell for
/// each digit, which holds a number below a *stamp*. The stamps grow from place to place, so one ledger serves all.
#[library]
#[derive(Clone, Copy)]
struct Ledger<'a> {
    cells: &'a [Atomic<u64>],
    places: usize,
}

/// The bits of a cell below its stamp.
const NUMBER_BITS: u32 = 56;

impl Ledger<'_> {
    fn len(places: usize, tiles: usize) -> usize {
        (1 + places + tiles) * DIGITS
    }
}

#[library]
impl Ledger<'_> {
    fn tickets(&self, place: u32) -> &Atomic<u64> {
        self.cell(0, place)
    }

    /// The number of keys that have a lesser digit in a place.
    fn start(&self, place: u32, digit: u32) -> &Atomic<u64> {
        self.cell(1 + place as usize, digit)
    }

    fn of_tile(&self, tile: u32, digit: u32) -> &Atomic<u64> {
        self.cell(1 + self.places + tile as usize, digit)
    }

    fn cell(&self, row: usize, column: u32) -> &Atomic<u64> {
        &sub_slice(self.cells, row * DIGITS + column as usize, 1)[0]
    }

    /// Posts the number of a tile's keys that have a digit.
    fn post_count(&self, place: u32, tile: u32, digit: u32, count: u32) {
        self.of_tile(tile, digit).store(stamp(place, false) | count as u64);
    }

    /// Returns the position in the output of a tile's first key with a digit, and posts that of the next tile.
    fn look_back(&self, place: u32, tile: u32, digit: u32, count: u32) -> u64 {
        let (mut position, mut unseen) = (if tile == 0 { self.start(place, digit).load() } else { 0 }, tile);
        // The first tile posts only a position, so every walk ends at one.
        while unseen > 0 {
            let cell = self.of_tile(unseen - 1, digit).load();
            if cell >= stamp(place, false) {
                position += cell & ((1 << NUMBER_BITS) - 1);
                unseen = if cell >= stamp(place, true) { 0 } else { unseen - 1 };
            }
        }
        self.of_tile(tile, digit).store(stamp(place, true) | (position + count as u64));
        position
    }
}

/// Marks a cell that holds a tile's own count, or the position that follows its keys.
#[library]
fn stamp(place: u32, is_position: bool) -> u64 {
    ((2 * place + 1 + is_position as u32) as u64) << NUMBER_BITS
}

/// Counts a work-group's share of the keys. A sum of prefix sums is the prefix sum of the whole, so each adds its own.
#[library]
fn count_share<K: SortKey>(
    item: NdItem,
    (len, keys): (usize, Callable<usize, K>),
    radix: Radix,
    counts: &[Atomic<u32>],
    ledger: Ledger,
) {
    let (own, places) = (local_linear_id(), size_of::<K>() as u32);
    let counter = |place: u32, digit: u32| &sub_slice(counts, (place * DIGITS as u32 + digit) as usize, 1)[0];
    let count = |key: K| {
        #[unroll]
        for place in 0..places {
            counter(place, digit(key, place)).fetch_add(1);
        }
    };
    #[unroll]
    for place in 0..places {
        counter(place, own).store(0);
    }
    item.barrier();
    let mut index = item.group_id() * COUNTED_ROWS * DIGITS + own as usize;
    while index + (COUNTED_ROWS - 1) * DIGITS < len {
        let mut rows = [call(keys, index); COUNTED_ROWS];
        #[unroll]
        for row in 1..COUNTED_ROWS {
            *entry(&mut rows, row) = call(keys, index + row * DIGITS);
        }
        #[unroll]
        for row in 0..COUNTED_ROWS {
            count(*entry(&mut rows, row));
        }
        index += item.global_range() * COUNTED_ROWS;
    }
    while index < len {
        count(call(keys, index));
        index += DIGITS;
    }
    item.barrier();
    for place in 0..places {
        ledger
            .start(place, own)
            .fetch_add(item.group().exclusive_scan(counter(place, radix.nth_digit(own)).load(), Plus) as u64);
    }
}

#[kernel]
#[expect(clippy::too_many_arguments, reason = "each slice is an argument")]
fn sweep<K: SortKey, V: DeviceType + Copy>(
    item: NdItem,
    #[specialize] rows: usize,
    (radix, place): (Radix, u32),
    keys: Callable<usize, K>,
    values: Callable<usize, V>,
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
    cells: &[Atomic<u64>],
    tile_keys: &mut [K],
    tile_values: &mut [V],
    counters: &mut [u32],
) {
    let (output, staged) =
        (Pairs { keys: sorted_keys, values: sorted_values }, Pairs { keys: tile_keys, values: tile_values });
    let ledger = Ledger { cells, places: size_of::<K>() };
    sort_tile(item, rows, (radix, place), (keys, values), output, ledger, (staged, counters));
}

/// Each sub-group takes `rows` consecutive rows of the tile, with one pair of each row in each lane.
#[library]
fn sort_tile<K: SortKey, V: DeviceType + Copy>(
    item: NdItem,
    rows: usize,
    (radix, place): (Radix, u32),
    (keys, values): (Callable<usize, K>, Callable<usize, V>),
    output: Pairs<K, V>,
    ledger: Ledger,
    (mut staged, counters): (Pairs<K, V>, &mut [u32]),
) {
    let (own, lanes, sub_groups) = (local_linear_id(), width() as usize, DIGITS as u32 / width());
    #[unroll]
    for sub_group in 0..sub_groups {
        *counter(counters, sub_group, own) = 0;
    }
    let tile = take_ticket(item, ledger.tickets(place));
    // The last tile starts early, so that no load needs a test. What it shares with the tile before becomes padding:
    // copies of its own first key, which are then the first of that key's digit.
    let own_start = tile as usize * rows * DIGITS;
    let start = own_start.min(output.values.len() - rows * DIGITS);
    let (padding, pad) = ((own_start - start) as u32, call(keys, own_start));
    let first = sub_group_id() * (rows * lanes) as u32 + lane();
    let index = |row: usize| start + first as usize + row * lanes;

    let (mut own_keys, mut own_values) = ([pad; MOST_ROWS], [call(values, start); MOST_ROWS]);
    #[unroll]
    for row in 0..rows {
        if padding.saturating_sub(first) <= (row * lanes) as u32 {
            *entry(&mut own_keys, row) = call(keys, index(row));
        }
    }
    #[unroll]
    for row in 0..rows {
        Atomic::from_mut(counter(counters, sub_group_id(), digit(*entry(&mut own_keys, row), place))).fetch_add(1);
    }
    #[unroll]
    for row in 0..rows.min(VALUES_AHEAD) {
        *entry(&mut own_values, row) = call(values, index(row));
    }
    item.barrier();

    // Each item sums one digit's counts for the later tiles, and turns them into positions in the sorted tile.
    let own_digit = radix.nth_digit(own);
    let count = (0..sub_groups).fold(0, |count, sub_group| count + *counter(counters, sub_group, own_digit));
    if tile != 0 {
        ledger.post_count(place, tile, own, count);
    }
    let digit_start = item.group().exclusive_scan(count, Plus);
    let mut position = digit_start;
    #[unroll]
    for sub_group in 0..sub_groups {
        position += replace(counter(counters, sub_group, own_digit), position);
    }
    item.barrier();

    // The shuffle hides from the compilers that these digits are the earlier ones, which they would keep in registers.
    let same_place = shuffle(place, 0);
    #[unroll]
    for row in 0..rows {
        if row + VALUES_AHEAD < rows {
            *entry(&mut own_values, row + VALUES_AHEAD) = call(values, index(row + VALUES_AHEAD));
        }
        let pair = (*entry(&mut own_keys, row), *entry(&mut own_values, row));
        let digit = digit(pair.0, same_place);
        staged.store(claim(counter(counters, sub_group_id(), digit), lanes_with(digit)) as usize, pair);
    }

    // A pair moves by its digit's offset, from the sorted tile to the output.
    let (offsets, padding_start) = (item.local_array::<usize, DIGITS>(), item.local_array::<u32, 1>());
    let mut first_position = digit_start;
    if own_digit == digit(pad, place) {
        (padding_start[0], first_position) = (digit_start, digit_start + padding);
    }
    let target = ledger.look_back(place, tile, own, count) as usize;
    *entry(offsets, own_digit) = target.wrapping_sub(first_position as usize);
    item.barrier();
    let keeps_keys = const { size_of::<V>() == 0 } || !output.keys.is_empty();
    let mut emit = |row: usize| {
        let (key, value) = staged.load(row * DIGITS + own as usize);
        let offset = *entry(offsets, digit(key, place));
        if keeps_keys {
            *entry(skip(skip(output.keys, own as usize), offset), row * DIGITS) = key;
        }
        *entry(skip(skip(output.values, own as usize), offset), row * DIGITS) = value;
    };
    if padding == 0 {
        #[unroll]
        for row in 0..rows {
            emit(row);
        }
    } else {
        #[unroll(1)]
        for row in 0..rows {
            if ((row * DIGITS) as u32 + own).wrapping_sub(padding_start[0]) >= padding {
                emit(row);
            }
        }
    }
}

#[library]
fn counter(counters: &mut [u32], sub_group: u32, digit: u32) -> &mut u32 {
    entry(sub_slice(counters, sub_group as usize * DIGITS, DIGITS), digit)
}

/// The lanes that have the same digit as this one.
#[library]
fn lanes_with(digit: u32) -> u64 {
    let mut peers = first_lanes(width());
    #[unroll]
    for bit in 0..DIGITS.ilog2() {
        peers &= if this_device::is(Backend::Cuda) {
            // SAFETY: the code only computes, and no item of this kernel is ever absent.
            unsafe { lanes_alike(digit & 1 << bit) as u64 }
        } else {
            let is_set = digit & 1 << bit != 0;
            ballot(is_set) ^ if is_set { 0 } else { u64::MAX }
        };
    }
    peers
}

inline_ptx! {
    /// The lanes that agree with this one on whether `x` is zero. LLVM makes three times as many instructions of the
    /// portable form, and they are most of what a sort costs.
    unsafe fn lanes_alike(x: u32) -> u32 =
        "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }";
}

/// Gives some lanes the next values of a counter that they share, in the order of the lanes.
#[library]
fn claim(counter: &mut u32, peers: u64) -> u32 {
    let position = *counter + count_below(peers, lane());
    sub_group_barrier();
    if peers >> lane() == 1 {
        *counter = position + 1;
    }
    sub_group_barrier();
    position
}
