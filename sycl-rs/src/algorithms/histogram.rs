//! Counts values into bins of equal width.

use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;

use sycl_rs_codegen::ir::Scalar;
use sycl_rs_runtime::{invalid_launch, joined};

use super::bins::{FloatBins, IntegerBins};
use super::input::Source;
use crate::host::data::Leaf;
use crate::intrinsics::{call, convert};
use crate::{Aspect, AtomicNumber, Buffer, Event, Function, Input, Integer, Item, Number, Plus, Queue, Real};
use crate::{Result, Span, function, lambda};

/// Gives a value's bin, if it has one.
type Binning<T> = Function<'static, T, Option<usize>>;

/// The most values that one launch counts, so that none of its own counts can overflow.
const BATCH: usize = u32::MAX as usize;

impl Queue {
    /// Divides `range` into as many equal bins as `counts` has elements, and adds to each the number of values that
    /// fall into it by exact arithmetic. Values outside the range, and NaNs, are not counted. The range is `start..end`
    /// or `start..=end`.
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
    /// If there are no bins, or the range is empty, open or infinite, or is a single float. A count that overflows is
    /// a [panic](crate::ErrorKind::Panic) of the command.
    #[doc(alias = "HistogramEven", alias = "bincount")]
    pub fn histogram<'a, T: Number, C: AtomicNumber + Integer>(
        &self,
        input: impl Input<'a, Item = T>,
        counts: &mut Span<C>,
        range: impl RangeBounds<T>,
    ) -> Result<Event> {
        let (bins, Source(len, sample)) = (counts.len(), Input::__source(input)?);
        let (start, end, has_end) = match (range.start_bound(), range.end_bound()) {
            (Included(&start), Excluded(&end)) => (start, end, false),
            (Included(&start), Included(&end)) => (start, end, true),
            _ => return Err(invalid_launch("a histogram's range has to be `start..end` or `start..=end`".into())),
        };
        let value = function!(|index: usize| call(sample, index).__scalar());
        let ends = [start, end].map(T::__scalar);
        let binning = match T::__Scalar::SCALAR {
            _ if bins == 0 => None,
            Scalar::F32 if bins <= 1 << f32::MANTISSA_DIGITS => by_floats::<_, f32>(ends, has_end, bins),
            Scalar::F32 | Scalar::F64 => by_floats::<_, f64>(ends, has_end, bins),
            _ => IntegerBins::new(ends, has_end, bins).map(|bins| function!(|x: T::__Scalar| bins.find(x))),
        };
        let Some(binning) = binning else {
            let dots = if has_end { "..=" } else { ".." };
            return Err(invalid_launch(format!("the range {start}{dots}{end} cannot be divided into {bins} bins")));
        };
        (0..len.max(1)).step_by(BATCH).try_fold(Event::default(), |earlier, first| {
            let batch =
                Source(BATCH.min(len - first), function!(|index: usize| call(value, first.wrapping_add(index))));
            // An item loads several values at once, which hides the latency of a GPU's memory.
            let counted = if const { size_of::<T>() <= 2 } && self.device().has(Aspect::Gpu) {
                self.count::<_, _, 16, true>(batch, &binning, counts)
            } else {
                self.count::<_, _, 4, false>(batch, &binning, counts)
            };
            Ok(joined(earlier, counted?))
        })
    }

    /// Counts from zero and then adds to `counts`, since an atomic addition cannot refuse to overflow. Each item takes
    /// `ROWS` values, which are neighbours if `RUN`.
    fn count<T: Number, C: Integer, const ROWS: usize, const RUN: bool>(
        &self,
        Source(len, value): Source<T>,
        binning: &Binning<T>,
        counts: &mut Span<C>,
    ) -> Result<Event> {
        let mut found = Buffer::<u32>::zeroed(counts.len());
        let (tally, items) = (found.reducer(Plus), len.div_ceil(ROWS));
        let kernel = lambda!(|item: Item| {
            let (first, step) = if RUN { (item.id().wrapping_mul(ROWS), 1) } else { (item.id(), items) };
            let index = |row: usize| first.wrapping_add(row.wrapping_mul(step));
            let count = |value: T| {
                if let Some(bin) = call(binning, value) {
                    // The last bin also takes the end of an inclusive range of floats.
                    tally[bin.min(tally.len() - 1)].combine(1);
                }
            };
            if index(ROWS - 1) < len {
                #[unroll]
                for value in std::array::from_fn::<T, ROWS, _>(|row| call(value, index(row))) {
                    count(value);
                }
            } else {
                (0..ROWS).map(index).take_while(|&index| index < len).for_each(|index| count(call(value, index)));
            }
        });
        let counted = self.parallel_for(items, kernel)?;
        let added = self.parallel_for(
            counts.len(),
            lambda!(|item: Item| {
                let (bin, count, more) = (item.id(), counts[item.id()], u64::from(found[item.id()]));
                let room = convert::<C, u64>(C::GREATEST).wrapping_sub(convert(count));
                assert!(more <= room, "the count in bin {bin} of a histogram overflows when {more} are added to it");
                counts[bin] = convert(convert::<C, u64>(count).wrapping_add(more));
            }),
        )?;
        Ok(joined(counted, added))
    }
}

fn by_floats<T: Number, F: Real>(ends: [T; 2], has_end: bool, bins: usize) -> Option<Binning<T>> {
    let bins = FloatBins::<F>::new(ends.map(T::cast), has_end, bins)?;
    Some(function!(|x: T| bins.find(x.cast())))
}
