//! A stable merge sort whose work some items share, by Odeh, Green and their colleagues' merge path.
//!
//! Each item writes one stretch of a pass's output, and finds by binary search which elements belong there. Nothing
//! checks an index, since each stays within its run whatever the comparison says.

use std::mem::swap;
use std::ops::Range;

use sycl_rs_macros::library;

use super::work_group::entry;
use crate::{Backend, Integer, this_device};

/// The longest run that is sorted by insertion.
const SHORT_RUN: u32 = 16;

/// Sorts `values` with the help of `spare`, which is no shorter. Each of the items takes a `stretch` of the values,
/// which is not empty, and `barrier` waits for them all. There are at most 2³⁰ values.
#[library]
pub(crate) fn merge_sort<'a, T: Copy>(
    mut values: &'a mut [T],
    mut spare: &'a mut [T],
    (rank, count, stretch): (u32, u32, u32),
    barrier: impl Fn(),
    is_less: &impl Fn(T, T) -> bool,
) {
    let (len, mut run, mut is_away) = (values.len() as u32, stretch.min(SHORT_RUN), false);
    let mut start = rank * run;
    barrier();
    while start < len {
        insertion_sort(values, start..(start + run).min(len), is_less);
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
            merge(values, spare, [start, middle, end], own.start.max(start)..own.end.min(end), is_less);
            start = end;
        }
        swap(&mut values, &mut spare);
        (run, pair_len, is_away) = (2 * run, 2 * pair_len, !is_away);
    }
    barrier();
    if is_away {
        for index in own {
            *entry(spare, index) = *entry(values, index);
        }
    }
    barrier();
}

#[library]
fn insertion_sort<T: Copy>(values: &mut [T], Range { start, end }: Range<u32>, is_less: &impl Fn(T, T) -> bool) {
    for next in start + 1..end {
        let (moved, mut gap) = (*entry(values, next), next);
        while gap > start && is_less(moved, *entry(values, gap - 1)) {
            *entry(values, gap) = *entry(values, gap - 1);
            gap -= 1;
        }
        *entry(values, gap) = moved;
    }
}

/// Writes a `part` of what merging two neighbouring runs of `from` gives, at its place in `to`.
#[library]
pub(crate) fn merge<T: Copy>(
    from: &mut [T],
    to: &mut [T],
    [start, middle, end]: [u32; 3],
    mut part: Range<u32>,
    is_less: &impl Fn(T, T) -> bool,
) {
    let mut heads_at = |output: u32| {
        heads([start, middle, end], output, |left, right| is_less(*entry(from, right), *entry(from, left)))
    };
    let ([mut left, mut right], [left_end, right_end]) = (heads_at(part.start), heads_at(part.end));
    confirm_order(left <= left_end && right <= right_end);
    // Loading both heads anew is the shorter chain of dependent instructions, which is what a CPU waits for.
    while this_device::is(Backend::Cpu) && left < left_end && right < right_end {
        let (first, second) = (*entry(from, left), *entry(from, right));
        let takes_right = is_less(second, first);
        *entry(to, part.start) = if takes_right { second } else { first };
        (left, right, part.start) = (left + !takes_right as u32, right + takes_right as u32, part.start + 1);
    }
    let (mut first, mut second) = (*entry(from, left.min(end - 1)), *entry(from, right.min(end - 1)));
    for output in part {
        let takes_right = (left == left_end) | (right < right_end) & is_less(second, first);
        *entry(to, output) = if takes_right { second } else { first };
        (left, right) = (left + !takes_right as u32, right + takes_right as u32);
        let next = *entry(from, (if takes_right { right } else { left }).min(end - 1));
        (first, second) = if takes_right { (first, next) } else { (next, second) };
    }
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
