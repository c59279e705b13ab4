//! The radix sort of a CPU, which goes through main memory only twice.
//!
//! A sample of the keys divides their range into buckets of about one size, and the threads move the pairs there. One
//! thread then sorts each bucket in its cache, by only as many leading bits as tell nearly all its keys apart. The few
//! runs of keys that share those are sorted in the same way, or by insertion.
//!
//! Each work-group is one item, so the code is scalar. No kernel here can panic.

use std::mem::swap;

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use super::key::{Radix, SortKey};
use super::pairs::{Pairs, spare};
use crate::algorithms::segmented::next_bound;
use crate::algorithms::tile::element;
use crate::device::work_group::entry;
use crate::{Buffer, DeviceType, Event, NdItem, NdRange, Queue, Result, Span, lambda};

/// More streams of writes would overtax the caches.
const MOST_BUCKETS: usize = 256;
/// Fewer pairs are not worth a bucket, or a thread's turn.
const LEAST_SHARE: usize = 2048;
const SAMPLES_PER_BUCKET: usize = 32;
/// The sample's range is cut into 2 to this power of equal cells, and a bucket is a run of cells.
const CELL_BITS: u32 = 13;
const CELLS: usize = 1 << CELL_BITS;
/// The most bits that one pass sorts a bucket by.
const WIDEST_DIGIT: u32 = 11;
/// The leading bits beyond the logarithm of a length. Each halves the number of keys that have to be sorted again.
const SURPLUS_BITS: u32 = 5;
/// The longest run that is sorted by insertion.
const SHORT_RUN: usize = 16;
/// The most runs that lie one within another. Each is sorted by at least 8 more of the 64 bits.
const DEEPEST: usize = 8;

impl Queue {
    pub(super) fn sort_in_buckets<K: SortKey, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        radix: Radix,
    ) -> Result<Event> {
        let (len, (mut spare_keys, mut spare_values)) = (keys.len(), spare::<K, V>(keys.len()));
        let buckets = (len / LEAST_SHARE).clamp(1, MOST_BUCKETS);
        let mut starts = Buffer::<usize>::scratch(buckets);
        let mut event = Event::default();
        if buckets > 1 {
            event = self.distribute(keys, values, radix, (&mut spare_keys, &mut spare_values), &mut starts)?;
        }
        let kernel = lambda!(|item: NdItem| {
            let home = Pairs { keys: &mut keys[..], values: &mut values[..] };
            let away = Pairs { keys: &mut spare_keys[..], values: &mut spare_values[..] };
            sort_bucket(item, radix, starts, home, away);
        });
        Ok(joined(event, self.parallel_for(NdRange::new(buckets, 1), kernel)?))
    }

    /// Sorts each segment as one bucket, on the thread in whose chunk it starts. `bounds` has a bit for each start.
    pub(super) fn sort_segments_as_buckets<K: SortKey, V: DeviceType + Copy>(
        &self,
        keys: &mut Span<K>,
        values: &mut Span<V>,
        bounds: &Span<u32>,
        radix: Radix,
    ) -> Result<Event> {
        let (chunks, (mut spare_keys, mut spare_values)) = (self.chunks(keys.len()), spare::<K, V>(keys.len()));
        let kernel = lambda!(|item: NdItem| {
            let home = Pairs { keys: &mut keys[..], values: &mut values[..] };
            let away = Pairs { keys: &mut spare_keys[..], values: &mut spare_values[..] };
            sort_segments(item, radix, chunks.of(item), bounds, home, away);
        });
        self.parallel_for(NdRange::new(chunks.whole() + 1, 1), kernel)
    }

    /// Moves the pairs to their buckets, and says where each bucket starts.
    fn distribute<K: SortKey, V: DeviceType + Copy>(
        &self,
        keys: &Span<K>,
        values: &Span<V>,
        radix: Radix,
        (moved_keys, moved_values): (&mut Span<K>, &mut Span<V>),
        starts: &mut Span<usize>,
    ) -> Result<Event> {
        let (len, buckets) = (keys.len(), starts.len());
        let (mut grid, mut table) = (Buffer::<Prefix>::scratch(1), Buffer::<u8>::scratch(CELLS));
        let stride = len / (buckets * SAMPLES_PER_BUCKET);
        let choose =
            lambda!(|item: NdItem| grid[0] = choose_buckets(item, keys, radix, buckets, stride, &mut table[..]));
        let chosen = self.parallel_for(NdRange::new(1, 1), choose)?;

        let chunks = buckets.min(4 * self.device().max_compute_units());
        let (range, chunk_len) = (NdRange::new(chunks, 1), len.div_ceil(chunks));
        let mut counts = Buffer::<[usize; MOST_BUCKETS]>::scratch(chunks);
        let count = lambda!(|item: NdItem| {
            let chunk = Chunk::of(item, chunk_len, keys, radix, element(grid, 0), table);
            chunk.count(entry(&mut counts[..], item.group_id()));
        });
        let counted = self.parallel_for(range, count)?;
        let scatter = lambda!(|item: NdItem| {
            let chunk = Chunk::of(item, chunk_len, keys, radix, element(grid, 0), table);
            let output = Pairs { keys: &mut moved_keys[..], values: &mut moved_values[..] };
            chunk.scatter(item, values, counts, output, &mut starts[..]);
        });
        Ok(joined(joined(chosen, counted), self.parallel_for(range, scatter)?))
    }
}

/// The leading bits of the ranks in some range.
#[library]
#[derive(Clone, Copy)]
struct Prefix {
    least: u64,
    /// The bits that are left out.
    shift: u32,
}

#[library]
impl Prefix {
    /// The least of some ranks, and the number of bits in their range. There is at least one.
    fn range(count: usize, mut rank: impl FnMut(usize) -> u64) -> (u64, u32) {
        let (mut least, mut greatest) = (u64::MAX, 0);
        for index in 0..count {
            let rank = rank(index);
            (least, greatest) = (least.min(rank), greatest.max(rank));
        }
        (least, u64::BITS - (greatest - least).leading_zeros())
    }

    fn of(self, rank: u64) -> u64 {
        (rank - self.least) >> self.shift
    }

    /// The cell of any rank. Those outside the sample's range are in the first or the last.
    fn cell(self, rank: u64) -> usize {
        self.of(rank.max(self.least)).min(CELLS as u64 - 1) as usize
    }
}

/// Fills `table` with the bucket of each cell, and returns what gives a key's cell.
#[library]
fn choose_buckets<K: SortKey>(
    item: NdItem,
    keys: &[K],
    radix: Radix,
    buckets: usize,
    stride: usize,
    table: &mut [u8],
) -> Prefix {
    // The golden ratio scatters the samples within their strides, so that no period of the keys hides some from them.
    let offset = |number: usize| (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).carrying_mul(stride as u64, 0).1;
    let sample = |number: usize| radix.rank(element(keys, number * stride + offset(number) as usize));
    let (least, bits) = Prefix::range(buckets * SAMPLES_PER_BUCKET, sample);
    let grid = Prefix { least, shift: bits.saturating_sub(CELL_BITS) };

    let counts = item.local_array::<u16, CELLS>();
    counts.fill(0);
    for number in 0..buckets * SAMPLES_PER_BUCKET {
        *entry(counts, grid.cell(sample(number))) += 1;
    }
    let mut before = 0;
    for cell in 0..CELLS {
        *entry(table, cell) = (before / SAMPLES_PER_BUCKET).min(buckets - 1) as u8;
        before += *entry(counts, cell) as usize;
    }
    grid
}

/// A thread's share of the keys that are distributed.
#[library]
struct Chunk<'a, K> {
    start: usize,
    end: usize,
    keys: &'a [K],
    radix: Radix,
    grid: Prefix,
    table: &'a [u8],
}

#[library]
impl<'a, K: SortKey> Chunk<'a, K> {
    fn of(item: NdItem, len: usize, keys: &'a [K], radix: Radix, grid: Prefix, table: &'a [u8]) -> Self {
        let start = item.group_id() * len;
        Self { start, end: (start + len).min(keys.len()), keys, radix, grid, table }
    }

    fn bucket(&self, key: K) -> u8 {
        element(self.table, self.grid.cell(self.radix.rank(key)))
    }

    fn count(&self, counts: &mut [usize; MOST_BUCKETS]) {
        counts.fill(0);
        for index in self.start..self.end {
            *entry(counts, self.bucket(element(self.keys, index))) += 1;
        }
    }

    fn scatter<V: Copy>(
        &self,
        item: NdItem,
        values: &[V],
        counts: &[[usize; MOST_BUCKETS]],
        mut output: Pairs<K, V>,
        starts: &mut [usize],
    ) {
        let (positions, mut position) = (item.local_array::<usize, MOST_BUCKETS>(), 0);
        for bucket in 0..starts.len() {
            if item.group_id() == 0 {
                *entry(starts, bucket) = position;
            }
            for (chunk, counts) in counts.iter().enumerate() {
                if chunk == item.group_id() {
                    *entry(positions, bucket) = position;
                }
                position += element(counts, bucket);
            }
        }
        for index in self.start..self.end {
            let key = element(self.keys, index);
            output.store(advance(entry(positions, self.bucket(key))), (key, element(values, index)));
        }
    }
}

#[library]
fn advance(position: &mut usize) -> usize {
    *position += 1;
    *position - 1
}

/// Sorts a bucket into `home`. The pairs start `away` if they have been distributed, which a single bucket's have not.
#[library]
fn sort_bucket<'a, K: SortKey, V: Copy>(
    item: NdItem,
    radix: Radix,
    starts: &[usize],
    mut home: Pairs<'a, K, V>,
    mut away: Pairs<'a, K, V>,
) {
    let (bucket, is_away) = (item.group_id(), starts.len() > 1);
    let start = if is_away { element(starts, bucket) } else { 0 };
    let end = if bucket + 1 < starts.len() { element(starts, bucket + 1) } else { home.keys.len() };
    sort_run(radix, &mut home, &mut away, is_away, start, end, &mut Workspace::of(item));
}

/// Sorts the segments that start in a chunk. Those of two chunks are disjoint, whatever bits `bounds` has.
#[library]
fn sort_segments<'a, K: SortKey, V: Copy>(
    item: NdItem,
    radix: Radix,
    (first, limit): (usize, usize),
    bounds: &[u32],
    mut home: Pairs<'a, K, V>,
    mut away: Pairs<'a, K, V>,
) {
    let (mut start, mut workspace) = (next_bound(bounds, first, limit), Workspace::of(item));
    while start < limit {
        let end = next_bound(bounds, start + 1, home.keys.len());
        if end - start <= SHORT_RUN {
            sort_by_insertion(radix, &mut home, start, end);
        } else {
            sort_run(radix, &mut home, &mut away, false, start, end, &mut workspace);
        }
        start = end;
    }
}

#[library]
struct Workspace<'a> {
    counters: &'a mut [usize],
    /// Each of the nested runs that are sorted only by a prefix, with its end.
    open: &'a mut [(Prefix, usize)],
}

#[library]
impl Workspace<'_> {
    fn of(item: NdItem) -> Self {
        Self {
            counters: item.local_array::<usize, { 1 << WIDEST_DIGIT }>(),
            open: item.local_array::<(Prefix, usize), DEEPEST>(),
        }
    }
}

/// Sorts the pairs between two indices into `home`.
#[library]
fn sort_run<'a, K: SortKey, V: Copy>(
    radix: Radix,
    home: &mut Pairs<'a, K, V>,
    away: &mut Pairs<'a, K, V>,
    mut is_away: bool,
    mut start: usize,
    mut end: usize,
    Workspace { counters, open }: &mut Workspace,
) {
    let mut depth = 0;
    while start < end {
        let prefix = sort_by_prefix(radix, home, away, is_away, start, end, counters);
        if prefix.shift == 0 {
            start = end;
        } else {
            *entry(open, depth) = (prefix, end);
            depth += 1;
        }
        (is_away, end) = (false, start);
        while depth > 0 && start == end {
            let (prefix, limit) = *entry(open, depth - 1);
            (start, end) = next_long_run(radix, home, prefix, start, limit);
            depth -= (start == limit) as usize;
        }
    }
}

/// Sorts some pairs into `home` by the prefix that it returns, from that prefix's least significant digit.
#[library]
fn sort_by_prefix<'a, K: SortKey, V: Copy>(
    radix: Radix,
    home: &mut Pairs<'a, K, V>,
    away: &mut Pairs<'a, K, V>,
    mut is_away: bool,
    start: usize,
    end: usize,
    counters: &mut [usize],
) -> Prefix {
    let (mut from, mut to) = if is_away { (away, home) } else { (home, away) };
    let (least, bits) = Prefix::range(end - start, |offset| radix.rank(from.key(start + offset)));
    let magnitude = 63 - ((end - start).max(SHORT_RUN) as u64).leading_zeros();
    let widest = magnitude.min(WIDEST_DIGIT);
    // One more pass costs less than looking for the runs.
    let enough = (magnitude + SURPLUS_BITS).div_ceil(widest);
    let passes = if bits <= (enough + 1) * widest { bits.div_ceil(widest) } else { enough };
    let width = bits.div_ceil(passes.max(1)).min(widest);
    let prefix = Prefix { least, shift: bits.saturating_sub(passes * width) };

    for pass in 0..passes {
        let digits = Prefix { least, shift: prefix.shift + pass * width };
        let digit = |key: K| digits.of(radix.rank(key)) & ((1 << width) - 1);
        for value in 0..1_usize << width {
            *entry(counters, value) = 0;
        }
        for index in start..end {
            *entry(counters, digit(from.key(index))) += 1;
        }
        let mut position = start;
        for value in 0..1_usize << width {
            position += std::mem::replace(entry(counters, value), position);
        }
        for index in start..end {
            let pair = from.load(index);
            to.store(advance(entry(counters, digit(pair.0))), pair);
        }
        swap(&mut from, &mut to);
        is_away = !is_away;
    }
    if is_away {
        for index in start..end {
            to.store(index, from.load(index));
        }
    }
    prefix
}

/// Sorts the short runs of keys that share a prefix, from `start` on, and returns the first long one. If none is left,
/// both of its ends are `limit`.
#[library]
fn next_long_run<K: SortKey, V: Copy>(
    radix: Radix,
    pairs: &mut Pairs<K, V>,
    prefix: Prefix,
    mut start: usize,
    limit: usize,
) -> (usize, usize) {
    while start < limit {
        let (shared, mut end) = (prefix.of(radix.rank(pairs.key(start))), start + 1);
        while end < limit && prefix.of(radix.rank(pairs.key(end))) == shared {
            end += 1;
        }
        if end - start > SHORT_RUN {
            return (start, end);
        }
        sort_by_insertion(radix, pairs, start, end);
        start = end;
    }
    (limit, limit)
}

#[library]
fn sort_by_insertion<K: SortKey, V: Copy>(radix: Radix, pairs: &mut Pairs<K, V>, start: usize, end: usize) {
    for next in start + 1..end {
        let (moved, mut gap) = (pairs.load(next), next);
        while gap > start && radix.rank(moved.0) < radix.rank(pairs.key(gap - 1)) {
            let earlier = pairs.load(gap - 1);
            pairs.store(gap, earlier);
            gap -= 1;
        }
        pairs.store(gap, moved);
    }
}
