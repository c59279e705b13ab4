//! Calls a function's twin, unless the number of arguments is wrong.
//!
//! The receiver is a tuple of the function, its twin and the arguments. Method lookup tries the traits in their order.

use super::slot::never_run;
use super::twin::{DeviceFn, Signature, Unmarked};

/// The twin takes so many arguments.
pub trait Counted<F, Returned>: Sized {
    /// Gives the function again, and what the twin returns.
    fn __call_twin(self) -> (F, Returned) {
        never_run()
    }
}

impl<F, T: Signature<A>, A> Counted<F, T::Output> for (F, T, A) {}

/// Only the function takes so many. It has no twin then, but the name of a function that has one.
pub trait OtherCount<F> {
    fn __call_twin<Open>(&self) -> Open
    where
        Unmarked: DeviceFn<F>,
    {
        never_run()
    }
}

impl<F: Signature<A>, T, A> OtherCount<F> for (F, T, A) {}

/// The call of the function has had an error. The type that is left open keeps rustc from reporting more.
pub trait Miscounted {
    fn __call_twin<Open>(&mut self) -> Open {
        never_run()
    }
}

impl<F, T, A> Miscounted for (F, T, A) {}
