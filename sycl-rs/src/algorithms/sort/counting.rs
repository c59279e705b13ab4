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
/// Each chunk reads the counts of all, so there are few.
const CHUNKS_PER_THREAD: usize = 4;

impl Queue {
    pub(super) fn sort_by_counting<K: SortKey>(&self, keys: &mut Span<K>, radix: Radix) -> Result<Event> {
        let chunks = self.cut_into_chunks(keys.len(), CHUNKS_PER_THREAD, LEAST_CHUNK);
        let range = NdRange::new(chunks.whole() + 1, 1);
        let mut counts = Buffer::<[usize; RANKS]>::scratch(chunks.whole() + 1);
        let tally =
            lambda!(|item: NdItem| count(chunks.of(item), keys, radix, entry(&mut counts[..], item.group_id())));
        let counted = self.parallel_for(range, tally)?;
        let write = lambda!(|item: NdItem| rewrite(chunks.of(item), &mut keys[..], radix, counts));
        Ok(joined(counted, self.parallel_for(range, write)?))
    }
}

#[library]
fn count<K: SortKey>((start, end): (usize, usize), keys: &[K], radix: Radix, counts: &mut [usize; RANKS]) {
    counts.fill(0);
    for index in start..end {
        *entry(counts, radix.rank(element(keys, index))) += 1;
    }
}

/// Fills a chunk with its part of each run of equal keys.
#[library]
fn rewrite<K: SortKey>((start, end): (usize, usize), keys: &mut [K], radix: Radix, counts: &[[usize; RANKS]]) {
    let (zero, mut passed) = (zeroed::<K>(), 0);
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
