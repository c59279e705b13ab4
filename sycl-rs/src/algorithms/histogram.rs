//! Counts values into bins of equal width.

use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;

use sycl_rs_codegen::ir::Scalar;
use sycl_rs_macros::library;
use sycl_rs_runtime::invalid_launch;

use crate::intrinsics::{call, convert};
use crate::{AtomicNumber, Event, Input, Integer, Item, Number, Plus, Queue, Result, Span, lambda};

impl Queue {
    /// Divides `range` into as many equal bins as `counts` has elements, and adds to each the number of values that
    /// fall into it. Values outside the range, and NaNs, are not counted. The range is `start..end` or `start..=end`.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, mut counts) = (Buffer::from([0.1_f32, 0.3, 0.9, 1.0]), Buffer::<u32>::zeroed(2));
    /// Queue::new()?.histogram(&x, &mut counts, 0.0..1.0)?;
    /// assert_eq!(counts.to_vec()?, [2, 1]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are no bins, or the range is empty, open or too wide. Its width times the number of bins has to be
    /// positive and finite for floats, and less than 2⁶⁴ for integers.
    #[doc(alias = "HistogramEven", alias = "bincount")]
    pub fn histogram<'a, T: Number, C: AtomicNumber + Integer>(
        &self,
        input: impl Input<'a, Item = T>,
        counts: &mut Span<C>,
        range: impl RangeBounds<T>,
    ) -> Result<Event> {
        let (bins, (len, value)) = (counts.len(), Input::__source(input)?);
        let (start, end, has_end) = match (range.start_bound(), range.end_bound()) {
            (Included(&start), Excluded(&end)) => (start, end, false),
            (Included(&start), Included(&end)) => (start, end, true),
            _ => return Err(invalid_launch("a histogram's range has to be `start..end` or `start..=end`".into())),
        };
        // The number of integers in the range. Floats have no use for it.
        let width = if is_float::<T>() { Some(1) } else { distance(start, end).checked_add(has_end.into()) };
        let has_bins = if is_float::<T>() {
            start < end && convert::<T, f64>((end - start) * convert(bins)).is_finite()
        } else {
            start <= end
        };
        let Some(width) = width.filter(|width| has_bins && width.checked_mul(bins as u64).is_some_and(|it| it > 0))
        else {
            let dots = if has_end { "..=" } else { ".." };
            return Err(invalid_launch(format!("the range {start}{dots}{end} cannot be divided into {bins} bins")));
        };
        let counts = counts.reducer(Plus);
        self.parallel_for(
            len,
            lambda!(|item: Item| {
                let x = call(value, item.id());
                if start <= x && (x < end || has_end && x == end) {
                    counts[bin(x, start, end, width, counts.len())].combine(C::ONE);
                }
            }),
        )
    }
}

#[library]
fn is_float<T: Number>() -> bool {
    const { matches!(T::SCALAR, Scalar::F32 | Scalar::F64) }
}

/// Of two integers, the second of which is not the lesser.
#[library]
fn distance<T: Number>(from: T, to: T) -> u64 {
    convert::<T, u64>(to).wrapping_sub(convert(from))
}

#[library]
fn bin<T: Number>(x: T, start: T, end: T, width: u64, bins: usize) -> usize {
    let bin = if is_float::<T>() {
        convert((x - start) * convert(bins) / (end - start))
    } else {
        (distance(start, x) * bins as u64 / width.max(1)) as usize
    };
    // A float at the end of the range, or one that rounding takes there, would be past the last bin.
    bin.min(bins - 1)
}
