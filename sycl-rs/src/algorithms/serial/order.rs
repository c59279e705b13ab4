//! The [order](crate::device::pairwise) of a scan, in code that takes one element after another.
//!
//! An operator whose grouping cannot show gets plain loops. Any other takes eight elements at a time, so that it spends
//! little on walking the tree.

use sycl_rs_macros::library;

use crate::device::work_group::entry;
use crate::{DeviceType, NdItem, Operator};

/// The levels of a tree of any length, and one for the position 0, which is a multiple of everything.
const LEVELS: usize = usize::BITS as usize + 1;
/// The level of a subtree of eight elements.
const OCTET: u32 = 3;

/// The total of all that comes before a position.
#[library]
pub(super) struct Prefix<'a, T> {
    pub total: T,
    end: usize,
    /// On each level, the last subtree that was a left child.
    lefts: &'a mut [T],
    /// On each level, the prefix that ended with that subtree.
    earlier: &'a mut [T],
}

#[library]
impl<'a, T: DeviceType + Copy> Prefix<'a, T> {
    /// The prefix that consists of `subtrees` of one level, from the position 0 on.
    pub(super) fn of(item: NdItem, subtrees: &[T], level: u32, op: &impl Operator<T>) -> Self {
        let (lefts, earlier) = (item.local_array::<T, LEVELS>(), item.local_array::<T, LEVELS>());
        earlier[LEVELS - 1] = op.identity();
        let mut prefix = Self { total: op.identity(), end: 0, lefts, earlier };
        for &subtree in subtrees {
            prefix.push(subtree, level, op);
        }
        prefix
    }

    /// Appends a subtree, whose length divides that of the prefix.
    fn push<O: Operator<T>>(&mut self, subtree: T, level: u32, op: &O) {
        self.end += 1 << level;
        if const { O::__IS_EXACT } {
            self.total = op.combine(self.total, subtree);
            return;
        }
        let largest = climb(self.lefts, subtree, level, self.end, op);
        self.total = op.combine(*entry(self.earlier, (self.end & (self.end - 1)).trailing_zeros()), largest);
        *entry(self.earlier, self.end.trailing_zeros()) = self.total;
    }

    /// Appends the elements up to `end`, from a multiple of eight on. `load` gives an operand and whatever `store` will
    /// need, and `store` takes that with the index and the totals before and after the element.
    pub(super) fn scan<X: Copy, O: Operator<T>>(
        &mut self,
        end: usize,
        load: impl Fn(usize) -> (T, X),
        store: impl Fn(usize, X, T, T),
        op: &O,
    ) {
        while const { !O::__IS_EXACT } && self.end + 8 <= end {
            let (start, before) = (self.end, self.total);
            let loaded: [(T, X); 8] = std::array::from_fn(|offset| load(start + offset));
            let [a, b, c, d, e, f, g, h] = loaded.map(|(operand, _)| operand);
            let (ab, ef) = (op.combine(a, b), op.combine(e, f));
            let abcd = op.combine(ab, op.combine(c, d));
            self.push(op.combine(abcd, op.combine(ef, op.combine(g, h))), OCTET, op);

            let (to_b, to_d) = (op.combine(before, ab), op.combine(before, abcd));
            let to_f = op.combine(to_d, ef);
            let (to_a, to_c) = (op.combine(before, a), op.combine(to_b, c));
            let totals = [before, to_a, to_b, to_c, to_d, op.combine(to_d, e), to_f, op.combine(to_f, g), self.total];
            #[unroll]
            for offset in 0..8 {
                store(start + offset, loaded[offset].1, totals[offset], totals[offset + 1]);
            }
        }
        each_index(self.end, end, |index| {
            let (before, (operand, kept)) = (self.total, load(index));
            self.push(operand, 0, op);
            store(index, kept, before, self.total);
        });
    }
}

/// Visits `start..end`. The first key has none before it to be compared with, and LLVM drops that case from the loop,
/// or vectorises the loop, only if the index 0 is outside it.
#[library]
pub(super) fn each_index(start: usize, end: usize, mut visit: impl FnMut(usize)) {
    if start == 0 && end > 0 {
        visit(0);
    }
    for index in start.max(1)..end {
        visit(index);
    }
}

/// Joins a subtree that ends at `end` to its left siblings, and returns the largest subtree that ends there.
#[library]
fn climb<T: Copy>(lefts: &mut [T], mut subtree: T, level: u32, end: usize, op: &impl Operator<T>) -> T {
    for level in level..end.trailing_zeros() {
        subtree = op.combine(*entry(lefts, level), subtree);
    }
    *entry(lefts, end.trailing_zeros()) = subtree;
    subtree
}

/// Finds the totals that a scan which starts again at each run has at the runs' ends.
#[library]
pub(super) struct Totals<'a, T>(&'a mut [T]);

#[library]
impl<'a, T: DeviceType + Copy> Totals<'a, T> {
    pub(super) fn new(item: NdItem) -> Self {
        Self(item.local_array::<T, LEVELS>())
    }

    /// Joins the largest subtrees between two positions from left to right, after any `earlier` part of their run.
    pub(super) fn between<O: Operator<T>>(
        &mut self,
        earlier: Option<T>,
        mut start: usize,
        end: usize,
        value: impl Fn(usize) -> T,
        op: &O,
    ) -> T {
        let (mut total, mut is_first) = (earlier.unwrap_or(op.identity()), earlier.is_none());
        if const { O::__IS_EXACT } {
            return (start..end).fold(total, |total, index| op.combine(total, value(index)));
        }
        while start < end {
            let level = start.trailing_zeros().min(usize::BITS - 1 - (end - start).leading_zeros());
            let subtree = self.subtree(start, level, &value, op);
            total = if is_first { subtree } else { op.combine(total, subtree) };
            (start, is_first) = (start + (1 << level), false);
        }
        total
    }

    fn subtree(&mut self, start: usize, level: u32, value: &impl Fn(usize) -> T, op: &impl Operator<T>) -> T {
        let two = |first: usize| op.combine(value(first), value(first + 1));
        let four = |first: usize| op.combine(two(first), two(first + 2));
        match level {
            0 => value(start),
            1 => two(start),
            2 => four(start),
            _ => {
                let mut done = 0;
                loop {
                    let octet = op.combine(four(start + done), four(start + done + 4));
                    done += 8;
                    let largest = climb(self.0, octet, OCTET, done, op);
                    if done == 1 << level {
                        break largest;
                    }
                }
            }
        }
    }
}
