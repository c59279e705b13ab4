//! Ready-made algorithms on buffers, as methods of [`Queue`]. They are ordinary kernels.

mod bins;
mod by_key;
mod histogram;
mod input;
mod look_back;
mod reduce;
mod scan;
mod sweep;

pub use histogram::Sample;
pub use input::Input;

use std::ptr;

use crate::intrinsics::call;
use crate::{DeviceType, Event, Function, Item, Queue, Result, Span, lambda};

/// # Algorithms
///
/// Each is submitted as a kernel is, and fails as [`parallel_for`](Self::parallel_for) does, or if lengths that have to
/// be equal are not. An operator need not commute.
impl Queue {
    /// Sets every element.
    #[doc(alias = "memset")]
    pub fn fill<T: DeviceType + Copy>(&self, output: &mut Span<T>, value: T) -> Result<Event> {
        let (len, region) = (output.len(), ptr::from_ref(output.region()));
        // A kernel that cannot panic needs no old elements to fall back on.
        let kernel = lambda!(|item: Item| {
            if let Some(element) = output.get_mut(item.id()) {
                *element = value;
            }
        });
        self.parallel_for(len, kernel.overwriting(region))
    }

    /// Sets each element of `output` to what `f` makes of that of `input`.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, y, mut z, a) = (Buffer::from([1.0, 2.0]), Buffer::from([0.5, 0.25]), Buffer::zeroed(2), 10.0);
    /// Queue::new()?.transform((&x, &y), &mut z, function!(|(x, y): (f32, f32)| a * x + y))?;
    /// assert_eq!(z.to_vec()?, [10.5, 20.25]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "map")]
    pub fn transform<'a, I: Input<'a>, R: DeviceType>(
        &self,
        input: I,
        output: &mut Span<R>,
        f: Function<'a, I::Item, R>,
    ) -> Result<Event> {
        let (input::Source(len, value), region) =
            (input::matching(input, output.len())?, ptr::from_ref(output.region()));
        self.parallel_for(
            len,
            lambda!(|item: Item| output[item.id()] = call(f, call(value, item.id()))).overwriting(region),
        )
    }
}
