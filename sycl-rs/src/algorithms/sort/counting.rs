//! The sort of a CPU for keys of one byte that have no values. It counts them, and writes them out anew.

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use super::key::{Radix, SortKey};
use crate::algorithms::tile::element;
use crate::device::work_group::entry;
use crate::intrinsics::{map_words, zeroed};
use crate::{Buffer, Event, NdItem, NdRange, Queue, Result, Span, lambda};

const RANKS: usize = 256;
/// Fewer keys are not worth a thread's turn.
const LEAST_CHUNK: usize = 1 << 14;

impl Queue {
    pub(super) fn sort_by_counting<K: SortKey>(&self, keys: &mut Span<K>, radix: Radix) -> Result<Event> {
        let size = keys.len().div_ceil(4 * self.device().max_compute_units()).max(LEAST_CHUNK);
        let chunks = keys.len().div_ceil(size);
        let (mut counts, range) = (Buffer::<[usize; RANKS]>::scratch(chunks), NdRange::new(chunks, 1));
        let tally = lambda!(|item: NdItem| count(item, size, keys, radix, entry(&mut counts[..], item.group_id())));
        let counted = self.parallel_for(range, tally)?;
        let write = lambda!(|item: NdItem| rewrite(item, size, &mut keys[..], radix, counts));
        Ok(joined(counted, self.parallel_for(range, write)?))
    }
}

/// The ends of an item's chunk.
#[library]
fn chunk(item: NdItem, size: usize, len: usize) -> (usize, usize) {
    let start = item.group_id() * size;
    (start, len.min(start + size))
}

#[library]
fn count<K: SortKey>(item: NdItem, size: usize, keys: &[K], radix: Radix, counts: &mut [usize; RANKS]) {
    let (start, end) = chunk(item, size, keys.len());
    counts.fill(0);
    for index in start..end {
        *entry(counts, radix.rank(element(keys, index))) += 1;
    }
}

/// Fills a chunk with its part of each run of equal keys.
#[library]
fn rewrite<K: SortKey>(item: NdItem, size: usize, keys: &mut [K], radix: Radix, counts: &[[usize; RANKS]]) {
    let ((start, end), zero, mut passed) = (chunk(item, size, keys.len()), zeroed::<K>(), 0);
    for rank in 0..RANKS {
        let first = passed.max(start);
        passed += counts.iter().fold(0, |sum, counts| sum + element(counts, rank));
        if first < passed.min(end) {
            // A byte's rank is that byte with some bits inverted.
            let key = map_words(zero, |_, _| rank as u32 ^ radix.rank(zero) as u32);
            (first..passed.min(end)).for_each(|index| *entry(keys, index) = key);
        }
    }
}
