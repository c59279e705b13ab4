//! Ready-made algorithms on buffers, which are methods of [`Queue`] that launch ordinary kernels.

mod bins;
mod by_key;
mod extrema;
mod gather;
mod histogram;
mod input;
mod look_back;
mod reduce;
mod scan;
mod search;
mod segmented;
mod select;
mod serial;
mod sort;
mod sweep;
pub(crate) mod tile;

pub use input::Input;
pub use sort::{Ascending, Descending, Order, SortKey};

use std::ptr;

use sycl_rs_runtime::invalid_launch;

use crate::intrinsics::call;
use crate::{DeviceType, Event, Function, Integer, Item, Queue, Result, Span, lambda};

/// # Algorithms
///
/// An algorithm is submitted as a kernel is. It fails as [`parallel_for`](Self::parallel_for) does, or if lengths that
/// have to be equal are not. An operator need not commute.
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

    /// Replaces each element by what `f` makes of it.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let mut x = Buffer::from([-1.0, 2.0]);
    /// Queue::new()?.transform_in_place(&mut x, function!(|x: f32| x.max(0.0)))?;
    /// assert_eq!(x.to_vec()?, [0.0, 2.0]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "map_inplace")]
    pub fn transform_in_place<T: DeviceType + Copy>(&self, values: &mut Span<T>, f: Function<T, T>) -> Result<Event> {
        self.parallel_for(values.len(), lambda!(|item: Item| values[item.id()] = call(f, values[item.id()])))
    }

    /// Replaces each of the `values` by what `f` makes of it and the element of `input`.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (x, mut y, a) = (Buffer::from([1.0, 2.0]), Buffer::from([0.5, 0.25]), 10.0);
    /// Queue::new()?.transform_in_place_with(&mut y, &x, function!(|(y, x): (f32, f32)| y + a * x))?;
    /// assert_eq!(y.to_vec()?, [10.5, 20.25]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "axpy", alias = "zip_mut_with")]
    pub fn transform_in_place_with<'a, T: DeviceType + Copy, I: Input<'a>>(
        &self,
        values: &mut Span<T>,
        input: I,
        f: Function<'a, (T, I::Item), T>,
    ) -> Result<Event> {
        let input::Source(len, other) = input::matching(input, values.len())?;
        let kernel = lambda!(|item: Item| values[item.id()] = call(f, (values[item.id()], call(other, item.id()))));
        self.parallel_for(len, kernel)
    }
}

/// Refuses a type of index that is too small for a position.
fn confirm_holds<N: Integer>(position: usize) -> Result<()> {
    if position <= N::GREATEST.cast::<usize>() {
        Ok(())
    } else {
        Err(invalid_launch(format!("an index of the type `{}` cannot hold {position}", std::any::type_name::<N>())))
    }
}
