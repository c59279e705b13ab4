//! Long scans, and the algorithms on runs and segments, for a CPU. A branch for each run costs less there than vectors
//! that scatter.
//!
//! The input is cut into a few chunks for each thread. One launch sums up what each chunk passes on to the later ones,
//! which for short runs takes few of its values. A second goes through each chunk in order.
//!
//! Each work-group is one item, so the code is scalar until LLVM vectorises its loops.

mod order;

use sycl_rs_macros::library;
use sycl_rs_runtime::joined;

use super::by_key::{Segmented, mark};
use super::input::Source;
use super::scan::{Access, Elements};
use super::search::partition_point;
use super::segmented::checked_offset;
use super::tile::{blank, element};
use crate::device::work_group::entry;
use crate::intrinsics::{call, sub_slice};
use crate::{Buffer, Callable, DeviceType, Event, Function, Integer, NdItem, NdRange, Number, Operator, Or, Queue};
use crate::{Result, Span, lambda};
use order::{Prefix, Totals, each_index};

/// Fewer elements are not worth a thread's turn.
const LEAST_CHUNK: usize = 4096;
/// The most chunks for each thread. More than one evens out their loads.
const CHUNKS_PER_THREAD: usize = 16;

/// [`Elements`], as a kernel sees them.
type Accessor<T, X> = Callable<Access<T, X>, (T, X)>;

/// The chunks of a sequence, which are subtrees of one level. The last is shorter, and has the place past the end.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    len: usize,
    level: u32,
}

#[library]
impl Chunks {
    /// The number of chunks before the last.
    pub(super) fn whole(self) -> usize {
        self.len >> self.level
    }

    /// The ends of an item's chunk.
    pub(super) fn of(self, item: NdItem) -> (usize, usize) {
        let start = item.group_id() << self.level;
        (start, start + (self.len - start).min(1 << self.level))
    }

    fn is_last(self, item: NdItem) -> bool {
        item.group_id() == self.whole()
    }
}

/// The summaries of the chunks before an item's.
#[library]
fn earlier<S>(item: NdItem, summaries: &[S]) -> &[S] {
    sub_slice(summaries, 0, item.group_id())
}

impl Queue {
    pub(super) fn chunks(&self, len: usize) -> Chunks {
        self.cut_into_chunks(len, CHUNKS_PER_THREAD, LEAST_CHUNK)
    }

    /// Makes at most `per_thread` whole chunks for each thread, of at least `least` elements.
    pub(super) fn cut_into_chunks(&self, len: usize, per_thread: usize, least: usize) -> Chunks {
        let size = len.div_ceil(per_thread * self.device().max_compute_units()).max(least);
        Chunks { len, level: size.next_power_of_two().ilog2() }
    }

    /// Does what [`scan`](Self::scan) does.
    pub(super) fn scan_serially<T: DeviceType + Copy, X: DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        len: usize,
        elements: Elements<T, X>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let chunks = self.chunks(len);
        let mut summaries = Buffer::scratch(chunks.whole());
        let summarise = lambda!(|item: NdItem| {
            let ((start, end), operand) = (chunks.of(item), |index: usize| call(elements, Access::Load(index)).0);
            *entry(&mut summaries[..], item.group_id()) = Totals::new(item).between(None, start, end, operand, &op);
        });
        let summarised = self.parallel_for(NdRange::new(chunks.whole(), 1), summarise)?;
        Ok(joined(summarised, self.scan_chunks::<T, X, INCLUSIVE>(chunks, &summaries, elements, op)?))
    }

    /// Does what [`scan`](Self::scan) does for runs. Their marks are added up if `COUNTS`, and otherwise never read.
    pub(super) fn scan_runs_serially<
        N: Integer,
        T: DeviceType + Copy,
        X: DeviceType + Copy,
        const INCLUSIVE: bool,
        const COUNTS: bool,
    >(
        &self,
        len: usize,
        elements: Elements<(N, T), X>,
        op: Segmented<impl Operator<N> + DeviceType + Copy, impl Operator<T> + DeviceType + Copy>,
    ) -> Result<Event> {
        let chunks = self.chunks(len);
        let mut summaries = Buffer::scratch(chunks.whole());
        let summarise = lambda!(|item: NdItem| {
            *entry(&mut summaries[..], item.group_id()) = last_run::<N, T, X, COUNTS>(item, chunks, elements, &op.1);
        });
        let summarised = self.parallel_for(NdRange::new(chunks.whole(), 1), summarise)?;
        Ok(joined(summarised, self.scan_chunks::<_, X, INCLUSIVE>(chunks, &summaries, elements, op)?))
    }

    fn scan_chunks<T: DeviceType + Copy, X: DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        chunks: Chunks,
        summaries: &Span<T>,
        elements: Elements<T, X>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let blank = blank::<X>();
        let scan = lambda!(|item: NdItem| scan_chunk::<_, X, INCLUSIVE>(item, chunks, summaries, elements, blank, &op));
        self.parallel_for(NdRange::new(chunks.whole() + 1, 1), scan)
    }

    /// Does what [`unique_into`](Self::unique_into) does, given the keys and whether each starts a run.
    pub(super) fn unique_serially<K: DeviceType + Copy>(
        &self,
        &Source(len, ref key): &Source<K>,
        is_head: Function<usize, bool>,
        output: &mut Span<K>,
        count: &mut Span<usize>,
    ) -> Result<Event> {
        let chunks = self.chunks(len);
        let (mut counts, range) = (Buffer::scratch(chunks.whole() + 1), NdRange::new(chunks.whole() + 1, 1));
        let tally = lambda!(|item: NdItem| {
            *entry(&mut counts[..], item.group_id()) = count_heads(chunks.of(item), |index| call(is_head, index));
        });
        let counted = self.parallel_for(range, tally)?;
        let copy =
            lambda!(|item: NdItem| copy_heads(item, chunks, counts, (key, is_head), &mut output[..], &mut count[..]));
        Ok(joined(counted, self.parallel_for(range, copy)?))
    }

    /// Does what [`segmented_reduce`](Self::segmented_reduce) does. A segment belongs to the chunk in which it ends.
    pub(super) fn reduce_segments_serially<T: DeviceType + Copy, N: Integer>(
        &self,
        Source(len, value): Source<T>,
        Source(count, offset): Source<N>,
        totals: &mut Span<T>,
        op: impl Operator<T> + DeviceType + Copy,
    ) -> Result<Event> {
        let chunks = self.chunks(len);
        let mut summaries = Buffer::scratch(chunks.whole());
        let summarise = lambda!(|item: NdItem| {
            let segments = Segments { chunks, count, offset, value };
            *entry(&mut summaries[..], item.group_id()) = segments.last(item, &op);
        });
        let summarised = self.parallel_for(NdRange::new(chunks.whole(), 1), summarise)?;
        let reduce = lambda!(|item: NdItem| Segments { chunks, count, offset, value }.reduce(
            item,
            summaries,
            &mut totals[..],
            op
        ));
        Ok(joined(summarised, self.parallel_for(NdRange::new(chunks.whole() + 1, 1), reduce)?))
    }
}

#[library]
fn count_heads((start, end): (usize, usize), is_head: impl Fn(usize) -> bool) -> usize {
    let mut count = 0;
    each_index(start, end, |index| count += is_head(index) as usize);
    count
}

/// A chunk's mark, and its total since the last run started.
#[library]
fn last_run<N: Integer, T: DeviceType + Copy, X, const COUNTS: bool>(
    item: NdItem,
    chunks: Chunks,
    elements: Accessor<(N, T), X>,
    op: &impl Operator<T>,
) -> (N, T) {
    let ((start, end), operand) = (chunks.of(item), |index: usize| call(elements, Access::Load(index)).0);
    let is_head = |index: usize| operand(index).0 != N::ZERO;
    let count = if COUNTS { count_heads((start, end), is_head) } else { 1 };
    let head = if count > 0 { (start..end).rfind(|&index| is_head(index)) } else { None };
    let total = Totals::new(item).between(None, head.unwrap_or(start), end, |index| operand(index).1, op);
    (if head.is_some() { count.cast() } else { N::ZERO }, total)
}

#[library]
fn scan_chunk<T: DeviceType + Copy, X: Copy, const INCLUSIVE: bool>(
    item: NdItem,
    chunks: Chunks,
    summaries: &[T],
    elements: Accessor<T, X>,
    blank: X,
    op: &impl Operator<T>,
) {
    let mut prefix = Prefix::of(item, earlier(item, summaries), chunks.level, op);
    let store = |index: usize, kept: X, before: T, after: T| {
        call(elements, Access::Store(index, if INCLUSIVE { after } else { before }, kept));
    };
    prefix.scan(chunks.of(item).1, |index| call(elements, Access::Load(index)), store, op);
    if chunks.is_last(item) {
        call(elements, Access::End(prefix.total, blank));
    }
}

#[library]
fn copy_heads<K: Copy>(
    item: NdItem,
    chunks: Chunks,
    counts: &[usize],
    (key, is_head): (Callable<usize, K>, Callable<usize, bool>),
    output: &mut [K],
    count: &mut [usize],
) {
    let (start, end) = chunks.of(item);
    // Only after a panic can the counts be too large.
    let mut rank = earlier(item, counts).iter().fold(0_usize, |rank, &count| rank.wrapping_add(count)).min(start);
    let limit = rank + element(counts, item.group_id()).min(end - start);
    each_index(start, end, |index| {
        // A key that starts no run is overwritten by the next that does, which spares a branch that is hard to predict.
        if rank < limit {
            *entry(output, rank) = call(key, index);
            rank += call(is_head, index) as usize;
        }
    });
    if chunks.is_last(item) {
        *entry(count, 0) = limit;
    }
}

/// A sequence, and the `count` offsets of its segments. Nothing relies on those before it has checked them.
#[library]
struct Segments<T, N> {
    chunks: Chunks,
    count: usize,
    offset: Callable<usize, N>,
    value: Callable<usize, T>,
}

#[library]
impl<T: DeviceType + Copy, N: Integer> Segments<T, N> {
    /// The number of offsets below a position. It never falls as that rises, even if the offsets are out of order.
    fn below(&self, position: usize) -> usize {
        partition_point(self.count, |number| call(self.offset, number).cast::<usize>() < position)
    }

    /// Whether a segment starts in a chunk, and the chunk's total since the last one did.
    fn last(&self, item: NdItem, op: &impl Operator<T>) -> (u8, T) {
        let (start, end) = self.chunks.of(item);
        let head = call(self.offset, self.below(end).saturating_sub(1)).cast::<usize>();
        (
            mark(head >= start),
            Totals::new(item).between(None, head.max(start), end, |index| call(self.value, index), op),
        )
    }

    fn reduce(&self, item: NdItem, summaries: &[(u8, T)], totals: &mut [T], op: impl Operator<T> + Copy) {
        let ((start, end), mut runs) = (self.chunks.of(item), Totals::new(item));
        let (_, carried) = Prefix::of(item, earlier(item, summaries), self.chunks.level, &Segmented(Or, op)).total;
        for number in self.below(start)..if self.chunks.is_last(item) { self.count } else { self.below(end) } {
            let previous = call(self.offset, number.saturating_sub(1));
            let tail = checked_offset(number, self.count, previous, call(self.offset, number), self.chunks.len);
            let head = previous.cast::<usize>();
            if number > 0 {
                let earlier = if head < start { Some(carried) } else { None };
                *entry(totals, number - 1) =
                    runs.between(earlier, head.max(start), tail, |index| call(self.value, index), &op);
            }
        }
    }
}
