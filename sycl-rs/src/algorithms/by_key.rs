//! Reduces each run of equal keys, as a scan that counts the runs and starts again at each.

use sycl_rs_macros::library;

use super::input::{Source, matching};
use super::scan::Access;
use crate::__private::{Op, tag};
use crate::intrinsics::call;
use crate::{Buffer, DeviceType, Function, Input, Integer, Operator, Plus, Queue, Result, function};

/// On the number of runs that start in a stretch, and the total since the last of them did.
#[library]
#[derive(Clone, Copy)]
struct Segmented<O>(O);

#[library]
impl<N: Integer, T, O: Operator<T>> Operator<(N, T)> for Segmented<O> {
    fn identity(&self) -> (N, T) {
        (N::ZERO, self.0.identity())
    }

    fn combine(&self, (earlier, left): (N, T), (later, right): (N, T)) -> (N, T) {
        (earlier + later, if later == N::ZERO { self.0.combine(left, right) } else { right })
    }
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
    #[expect(clippy::type_complexity, reason = "it is two buffers")]
    pub fn reduce_by_key<'a, K: Input<'a, Item: PartialEq + Op<tag::PartialEq, K::Item>>, V: Input<'a>>(
        &self,
        keys: K,
        values: V,
        op: impl Operator<V::Item> + DeviceType + Copy,
    ) -> Result<(Buffer<K::Item>, Buffer<V::Item>)> {
        let keys = K::__source(keys)?;
        let (Source(len, key), Source(_, value)) = (&keys, matching(values, keys.0)?);
        let is_head = function!(|index: usize| index == 0 || call(key, index) != call(key, index.wrapping_sub(1)));
        let runs = self.transform_reduce(0..*len, Plus, function!(|index: usize| usize::from(call(is_head, index))))?;
        // A count of the value's own size takes the fewest shuffles, and lets a CPU keep both in vectors.
        if size_of::<V::Item>() <= 4 && u32::try_from(runs).is_ok() {
            self.reduce_runs::<u32, _, _>(runs, &keys, &is_head, value, op)
        } else {
            self.reduce_runs::<u64, _, _>(runs, &keys, &is_head, value, op)
        }
    }

    /// An exclusive scan brings each run's total to the next run's head, and the last to one place past the end.
    fn reduce_runs<N: Integer, K: DeviceType + Copy, V: DeviceType + Copy>(
        &self,
        runs: usize,
        &Source(len, ref key): &Source<K>,
        is_head: &Function<usize, bool>,
        value: Function<usize, V>,
        op: impl Operator<V> + DeviceType + Copy,
    ) -> Result<(Buffer<K>, Buffer<V>)> {
        let (mut keys, mut totals) = (Buffer::scratch(runs), Buffer::scratch(runs));
        let elements = function!(|access: Access<(N, V)>| match access {
            Access::Load(index) if index >= len => (N::ZERO, op.identity()),
            Access::Load(index) => (if call(is_head, index) { N::ONE } else { N::ZERO }, call(value, index)),
            Access::Store(index, (earlier, total)) => {
                if index >= len || call(is_head, index) {
                    // No run starts past the end, and none comes before the first.
                    let run = earlier.cast::<usize>();
                    if let Some(first) = keys[..].get_mut(run).filter(|_| index < len) {
                        *first = call(key, index);
                    }
                    if let Some(previous) = totals[..].get_mut(run.wrapping_sub(1)) {
                        *previous = total;
                    }
                }
                (earlier, total)
            }
        });
        self.scan::<_, _, false>(len + 1, elements, Segmented(op))?;
        // Only a read returns a failure that has spoiled the values.
        totals.slice(..runs.min(1)).to_vec()?;
        Ok((keys, totals))
    }
}
