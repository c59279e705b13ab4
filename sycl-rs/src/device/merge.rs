//! A stable merge sort whose work some items share, by Odeh, Green and their colleagues' merge path.
//!
//! Each item writes one stretch of a pass's output, and finds by binary search which elements belong there. Nothing
//! checks an index, since each stays within its run whatever the comparison says.

use std::mem::swap;
use std::ops::Range;

use sycl_rs_macros::library;

use super::work_group::entry;
use crate::{Backend, Integer, this_device};

/// Sorts `values` with the help of `spare`, which is no shorter. Each of the items takes a `stretch` of the values,
/// which is not empty, and `barrier` waits for them all. There are at most 2³⁰ values.
///
/// The first runs, of at most `FIRST` values, are sorted in registers. If `bounds` gives anything, it is a bit for each
/// of 32 positions from its argument on. A set bit starts a *segment*, which no value leaves.
#[library]
pub(crate) fn merge_sort<'a, T: Copy, const FIRST: usize>(
    mut values: &'a mut [T],
    mut spare: &'a mut [T],
    (rank, count, stretch): (u32, u32, u32),
    barrier: impl Fn(),
    bounds: impl Fn(u32) -> Option<u32>,
    is_less: &impl Fn(T, T) -> bool,
) {
    let (len, mut run, mut is_away) = (values.len() as u32, stretch.min(FIRST as u32), false);
    let mut start = rank * run;
    barrier();
    while start < len {
        let locks = bounds(start).unwrap_or(0) | u32::MAX << (len - start).min(run);
        transposition_sort::<T, FIRST>(values, start, run, locks, is_less);
        start += count * run;
    }
    let own = (rank * stretch).min(len)..((rank + 1) * stretch).min(len);
    // Both are counted in the first runs, so that finding a pair of runs takes no division.
    let (position, mut pair_len) = (own.start / run.max(1), 2);
    let first_run = run;
    while run < len {
        barrier();
        let mut start = (position & !(pair_len - 1)) * first_run;
        while start.max(own.start) < own.end {
            let (middle, end) = ((start + run).min(len), (start + 2 * run).min(len));
            let (runs, part) = (straddler([start, middle, end], &bounds), own.start.max(start)..own.end.min(end));
            let merged = part.start.max(runs[0])..part.end.min(runs[2]);
            if (merged.start != part.start) | (merged.end != part.end) {
                copy(values, spare, part);
            }
            if merged.start < merged.end {
                let heads_at = |from: &mut [T], output: u32| heads_in(from, runs, output, is_less);
                let ends = [heads_at(values, merged.start), heads_at(values, merged.end)];
                merge(values, spare, ends, merged, is_less);
            }
            start = end;
        }
        swap(&mut values, &mut spare);
        (run, pair_len, is_away) = (2 * run, 2 * pair_len, !is_away);
    }
    barrier();
    if is_away {
        copy(values, spare, own);
    }
    barrier();
}

/// Sorts up to `run` values from `start` on, by exchanging odd and even neighbours in turn. Each bit of `locks` keeps
/// a value from changing places with the one before.
#[library]
fn transposition_sort<T: Copy, const MOST: usize>(
    values: &mut [T],
    start: u32,
    run: u32,
    locks: u32,
    is_less: &impl Fn(T, T) -> bool,
) {
    let (last, mut held) = (values.len() as u32 - 1, [*entry(values, start); MOST]);
    let is_own = |place: u32| (place < run) & (start + place <= last);
    #[unroll]
    for place in 1..MOST as u32 {
        if is_own(place) {
            *entry(&mut held, place) = *entry(values, start + place);
        }
    }
    #[unroll(1)]
    for _ in 0..run.div_ceil(2) {
        #[unroll]
        for step in 1..MOST {
            let place = if 2 * step <= MOST { 2 * step - 1 } else { 2 * (step - MOST / 2) };
            let (first, second) = (*entry(&mut held, place - 1), *entry(&mut held, place));
            let exchanges = (place as u32) < run && locks >> place & 1 == 0 && is_less(second, first);
            *entry(&mut held, place - 1) = if exchanges { second } else { first };
            *entry(&mut held, place) = if exchanges { first } else { second };
        }
    }
    #[unroll]
    for place in 0..MOST as u32 {
        if is_own(place) {
            *entry(values, start + place) = *entry(&mut held, place);
        }
    }
}

/// Narrows the start, the middle and the end of two runs to the segment that ends the first.
#[library]
fn straddler([start, middle, end]: [u32; 3], bounds: &impl Fn(u32) -> Option<u32>) -> [u32; 3] {
    if bounds(0).is_none() {
        return [start, middle, end];
    }
    let (mut head, mut tail, mut bits) = (middle, middle, 0);
    while bits == 0 && head > start {
        let first = head.saturating_sub(32);
        bits = bounds(first).unwrap_or(0) << (32 - (head - first));
        head = if bits == 0 { first } else { head - 1 - bits.leading_zeros() };
    }
    bits = 0;
    while bits == 0 && tail < end {
        bits = bounds(tail).unwrap_or(0);
        tail += bits.trailing_zeros();
    }
    [head.max(start), middle, tail.min(end)]
}

#[library]
fn copy<T: Copy>(from: &mut [T], to: &mut [T], part: Range<u32>) {
    for index in part {
        *entry(to, index) = *entry(from, index);
    }
}

/// Writes a `part` of what merging two runs of `from` gives, at its place in `to`. The [`heads`] at both its ends are known.
#[library]
pub(crate) fn merge<T: Copy>(
    from: &mut [T],
    to: &mut [T],
    [[mut left, mut right], [mut left_end, mut right_end]]: [[u32; 2]; 2],
    mut part: Range<u32>,
    is_less: &impl Fn(T, T) -> bool,
) {
    confirm_order(left <= left_end && right <= right_end);
    // A CPU waits for a chain of dependent instructions. It has two of those if it works from both ends, and they are
    // shortest if each step loads both its elements anew.
    while this_device::is(Backend::Cpu) && (left + 1 < left_end) & (right + 1 < right_end) {
        let (first, second) = (*entry(from, left), *entry(from, right));
        let takes_right = is_less(second, first);
        *entry(to, part.start) = if takes_right { second } else { first };
        (left, right, part.start) = (left + !takes_right as u32, right + takes_right as u32, part.start + 1);

        let (first, second) = (*entry(from, left_end - 1), *entry(from, right_end - 1));
        let takes_left = is_less(second, first);
        *entry(to, part.end - 1) = if takes_left { first } else { second };
        (left_end, right_end, part.end) = (left_end - takes_left as u32, right_end - !takes_left as u32, part.end - 1);
    }
    let last = right_end.max(1) - 1;
    let (mut first, mut second) = (*entry(from, left.min(last)), *entry(from, right.min(last)));
    for output in part {
        let takes_right = (left == left_end) | (right < right_end) & is_less(second, first);
        *entry(to, output) = if takes_right { second } else { first };
        (left, right) = (left + !takes_right as u32, right + takes_right as u32);
        let next = *entry(from, (if takes_right { right } else { left }).min(last));
        (first, second) = if takes_right { (first, next) } else { (next, second) };
    }
}

/// The [`heads`] of two runs in a slice.
#[library]
pub(crate) fn heads_in<T: Copy>(
    from: &mut [T],
    runs: [u32; 3],
    output: u32,
    is_less: &impl Fn(T, T) -> bool,
) -> [u32; 2] {
    heads(runs, output, |left, right| is_less(*entry(from, right), *entry(from, left)))
}

/// The next index in each of two neighbouring runs, when their merge has come to the position `output`.
#[library]
pub(crate) fn heads<N: Integer>(
    [start, middle, end]: [N; 3],
    output: N,
    mut is_right_less: impl FnMut(N, N) -> bool,
) -> [N; 2] {
    let (taken, sum) = (output - start, output + middle);
    let mut low = if taken > end - middle { sum - end } else { start };
    let mut high = if output < middle { output } else { middle };
    while low < high {
        let left = low + ((high - low) >> 1);
        (low, high) = if is_right_less(left, sum - left - N::ONE) { (low, left) } else { (left + N::ONE, high) };
    }
    [low, sum - low]
}

/// Where the heads of a merge go backwards, it would lose some elements and repeat others.
#[library]
pub(crate) fn confirm_order(do_heads_advance: bool) {
    assert!(do_heads_advance, "the comparison of a sort is not a total order");
}
