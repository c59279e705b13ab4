//! Closures that the host passes to kernels and algorithms.

use std::fmt;
use std::marker::PhantomData;

use sycl_rs_macros::library;
use sycl_rs_runtime::BoundKernel;

use crate::intrinsics;

/// A closure from `A` to `R` for a device to call, with what it has captured. It comes from
/// [`function!`](crate::function), and goes to an algorithm, or to a kernel as a [`Callable`].
#[must_use = "a function does nothing until it is given to a kernel or an algorithm"]
pub struct Function<'a, A, R> {
    pub(crate) bound: BoundKernel<'a>,
    /// The pointer keeps a function on its thread, as it does a kernel.
    pub(crate) signature: PhantomData<*const fn(A) -> R>,
}

impl<A, R> fmt::Debug for Function<'_, A, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Function").finish_non_exhaustive()
    }
}

/// A [`Function`] inside a kernel, which has captured it or takes it as a parameter of this type. The call is inlined.
///
/// ```
/// use sycl_rs::Callable;
/// use sycl_rs::prelude::*;
///
/// #[kernel]
/// fn tabulate(item: Item, f: Callable<f32, f32>, y: &mut [f32]) {
///     y[item.id()] = f.call(item.id() as f32);
/// }
///
/// let (mut y, slope) = (Buffer::zeroed(3), 0.5);
/// Queue::new()?.parallel_for(3, tabulate(&function!(|x: f32| slope * x), &mut y))?;
/// assert_eq!(y.to_vec()?, [0.0, 0.5, 1.0]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
pub struct Callable<A, R>(PhantomData<fn(A) -> R>);

#[library]
impl<A, R> Callable<A, R> {
    /// Calls the closure.
    pub fn call(self, argument: A) -> R {
        intrinsics::call(self, argument)
    }
}

impl<A, R> fmt::Debug for Callable<A, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Callable").finish_non_exhaustive()
    }
}

impl<A, R> Clone for Callable<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for Callable<A, R> {}
