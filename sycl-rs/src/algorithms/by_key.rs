//! Reduces or scans each run of equal keys, as one scan that starts again at each run.

use sycl_rs_macros::library;

use super::input::{Source, matching};
use super::scan::Access;
use super::select::{counted, run_heads};
use crate::__private::{Op, tag};
use crate::device::pairwise::is_large;
use crate::device::work_group::entry;
use crate::host::span::same_length;
use crate::intrinsics::call;
use crate::{
    Aspect, Buffer, DeviceType, Event, Function, Input, Integer, Number, Operator, Or, Plus, Queue, Result, Span,
    function,
};

/// An operator on what a stretch of elements has: a mark that is zero unless a run starts there, and the total since
/// the last one did. The first operator combines the marks, and the second the totals.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Segmented<M, O>(pub M, pub O);

#[library]
impl<N: Integer, T, M: Operator<N>, O: Operator<T>> Operator<(N, T)> for Segmented<M, O> {
    const __IS_EXACT: bool = O::__IS_EXACT;

    fn identity(&self) -> (N, T) {
        (N::ZERO, self.1.identity())
    }

    fn combine(&self, (earlier, left): (N, T), (later, right): (N, T)) -> (N, T) {
        (self.0.combine(earlier, later), if later == N::ZERO { self.1.combine(left, right) } else { right })
    }
}

#[library]
pub(super) fn mark<N: Integer>(is_head: bool) -> N {
    if is_head { N::ONE } else { N::ZERO }
}

macro_rules! scans {
    ($($(#[$doc:meta])* $name:ident = $inclusive:literal;)*) => {
        impl Queue {$(
            $(#[$doc])*
            pub fn $name<'a, K: Input<'a, Item: PartialEq + Op<tag::PartialEq, K::Item>>, V: Input<'a>>(
                &self,
                keys: K,
                values: V,
                output: &mut Span<V::Item>,
                op: impl Operator<V::Item> + DeviceType + Copy,
            ) -> Result<Event> {
                let (keys, values) = (matching(keys, output.len())?, matching(values, output.len())?);
                let heads = run_heads(&keys);
                // A mark of the size of the value's numbers lets a CPU keep both in vectors.
                if const { align_of::<V::Item>() <= 4 } || !self.device().has(Aspect::Cpu) {
                    self.scan_runs::<u32, _, _, $inclusive>(heads, values, output, op)
                } else {
                    self.scan_runs::<u64, _, _, $inclusive>(heads, values, output, op)
                }
            }
        )*}
    };
}

scans! {
    /// Does an [`inclusive_scan`](Self::inclusive_scan) of the values of each run of equal, neighbouring keys.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (keys, mut sums) = (Buffer::from([7, 7, 2, 2]), Buffer::zeroed(4));
    /// Queue::new()?.inclusive_scan_by_key(&keys, &Buffer::from([1, 2, 4, 8]), &mut sums, Plus)?;
    /// assert_eq!(sums.to_vec()?, [1, 3, 4, 12]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "inclusive_scan_by_segment", alias = "InclusiveScanByKey")]
    inclusive_scan_by_key = true;

    /// Does an [`exclusive_scan`](Self::exclusive_scan) of the values of each run of equal, neighbouring keys.
    #[doc(alias = "exclusive_scan_by_segment", alias = "ExclusiveScanByKey")]
    exclusive_scan_by_key = false;
}

impl Queue {
    /// Combines the values of each run of equal, neighbouring keys. Returns the first key and the total of each run,
    /// after waiting for them.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (keys, values) = (Buffer::from([7, 7, 2, 7]), Buffer::from([1.0_f32, 2.0, 4.0, 8.0]));
    /// let (keys, sums) = Queue::new()?.reduce_by_key(&keys, &values, Plus)?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![7, 2, 7], vec![3.0, 4.0, 8.0]));
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "reduce_by_segment", alias = "ReduceByKey")]
    #[expect(clippy::type_complexity, reason = "the result is two buffers")]
    pub fn reduce_by_key<'a, K: Input<'a, Item: PartialEq + Op<tag::PartialEq, K::Item>>, V: Input<'a>>(
        &self,
        keys: K,
        values: V,
        op: impl Operator<V::Item> + DeviceType + Copy,
    ) -> Result<(Buffer<K::Item>, Buffer<V::Item>)> {
        let keys = K::__source(keys)?;
        let (mut firsts, mut totals) = (Buffer::scratch(keys.0), Buffer::scratch(keys.0));
        let runs = counted(|count| self.reduce_by_key_into(keys, values, &mut firsts, &mut totals, count, op))?;
        Ok((self.duplicate(&firsts.slice(..runs))?, self.duplicate(&totals.slice(..runs))?))
    }

    /// Does what [`reduce_by_key`](Self::reduce_by_key) does without waiting. The results go to the front of
    /// `first_keys` and `totals`, which are as long as the input, and their number to the one element of `count`.
    pub fn reduce_by_key_into<'a, K: Input<'a, Item: PartialEq + Op<tag::PartialEq, K::Item>>, V: Input<'a>>(
        &self,
        keys: K,
        values: V,
        first_keys: &mut Span<K::Item>,
        totals: &mut Span<V::Item>,
        count: &mut Span<usize>,
        op: impl Operator<V::Item> + DeviceType + Copy,
    ) -> Result<Event> {
        let keys = K::__source(keys)?;
        let (len, Source(_, value)) = (keys.0, matching(values, keys.0)?);
        [first_keys.len(), totals.len()].into_iter().try_fold(len, same_length)?;
        same_length(count.len(), 1)?;
        // A CPU scans fastest when all numbers have one size, and a GPU when they take few registers.
        let prefers_narrow = const { align_of::<V::Item>() <= 4 } || !self.device().has(Aspect::Cpu);
        if len == 0 {
            self.fill(count, 0)
        } else if prefers_narrow && u32::try_from(len).is_ok() {
            self.reduce_runs::<u32, _, _>(&keys, value, (first_keys, totals, count), op)
        } else {
            self.reduce_runs::<u64, _, _>(&keys, value, (first_keys, totals, count), op)
        }
    }

    /// An exclusive scan brings each run's total to the next run's head, and the last to one place past the end.
    fn reduce_runs<N: Integer, K: DeviceType + Copy + PartialEq + Op<tag::PartialEq, K>, V: DeviceType + Copy>(
        &self,
        keys @ &Source(len, ref key): &Source<K>,
        value: Function<usize, V>,
        (first_keys, totals, count): (&mut Span<K>, &mut Span<V>, &mut Span<usize>),
        op: impl Operator<V> + DeviceType + Copy,
    ) -> Result<Event> {
        let (limit, heads) = (len.cast::<N>(), run_heads(keys));
        let elements = function!(|access: Access<(N, V), bool>| match access {
            Access::Load(index) => {
                let is_head = call(heads, index);
                ((mark::<N>(is_head), call(value, index)), is_head)
            }
            Access::Store(index, (run, total), is_head) => {
                // Only after a panic can the number of runs be too large.
                if is_head & (run < limit) {
                    *entry(&mut first_keys[..], run) = call(key, index);
                    if run != N::ZERO {
                        *entry(&mut totals[..], run - N::ONE) = total;
                    }
                }
                ((run, total), is_head)
            }
            Access::End((runs, total), blank) => {
                let last = runs.cast::<usize>().wrapping_sub(1).min(len - 1);
                (*entry(&mut count[..], 0), *entry(&mut totals[..], last)) = (last + 1, total);
                ((runs, total), blank)
            }
        });
        if const { !is_large::<V>() } && self.device().has(Aspect::Cpu) {
            self.scan_runs_serially::<_, _, _, false, true>(len, elements, Segmented(Plus, op))
        } else {
            self.scan::<_, _, _, false>(len, elements, Segmented(Plus, op))
        }
    }

    fn scan_runs<N: Integer, V: DeviceType + Copy, O: Operator<V> + DeviceType + Copy, const INCLUSIVE: bool>(
        &self,
        heads: Function<usize, bool>,
        Source(len, value): Source<V>,
        output: &mut Span<V>,
        op: O,
    ) -> Result<Event> {
        let elements = function!(|access: Access<(N, V), bool>| match access {
            Access::Load(index) => {
                let is_head = call(heads, index);
                ((mark::<N>(is_head), call(value, index)), is_head)
            }
            Access::Store(index, (marks, total), is_head) => {
                *entry(&mut output[..], index) = if is_head && !INCLUSIVE { op.identity() } else { total };
                ((marks, total), is_head)
            }
            Access::End(total, blank) => (total, blank),
        });
        // Where the order shows, every element needs its own path through the tree, and vectors walk those faster.
        if const { !is_large::<V>() && O::__IS_EXACT } && self.device().has(Aspect::Cpu) {
            self.scan_runs_serially::<_, _, _, INCLUSIVE, false>(len, elements, Segmented(Or, op))
        } else {
            self.scan::<_, _, _, INCLUSIVE>(len, elements, Segmented(Or, op))
        }
    }
}
