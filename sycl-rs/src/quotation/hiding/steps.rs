//! Lists the steps that rustc's search for a method takes before the one at which it has found the twin.
//!
//! For a receiver `R` it looks for a `self` of the type `R`, then `&R`, then `&mut R`, and then does the same for `*R`.
//! Those three steps are a *level*. An array's level is followed by that of its slice.

use std::marker::PhantomData;
use std::ops::Deref;

use super::Absent;
use crate::quotation::slot::{Slot, never_run};
use crate::quotation::twin::Takes;

/// A call with the receiver `R`, of a twin that has `This` and `Origin` in its type.
pub struct Call<R: ?Sized, This, Origin>(PhantomData<(This, Origin, R)>);

/// Notes the type of a call's receiver, and stands in for it.
pub fn receiver<'a, R: ?Sized, This, Origin>(_: Slot<Call<R, This, Origin>>, _: &R) -> &'a mut R {
    never_run()
}

/// The search at the level of `R`, on its way to `S`. It dereferences to the next, so that rustc finds `earlier` at
/// the last. `X` fills the places of steps that are not taken, and passes every probe.
pub struct Search<'a, X, R: ?Sized, S, Passed>(PhantomData<(&'a (), X, S, Passed, R)>);

/// Gives the start of a call's search. If there is no twin, its type stays unknown, and rustc reports nothing more.
pub fn search<'a, X, R: ?Sized, This: Takes<'a>, Origin>(
    _: Slot<Call<R, This, Origin>>,
) -> This::OnceKnown<Search<'a, X, R, This::Type, ()>> {
    never_run()
}

/// A tuple of up to three levels that have been passed.
pub trait Passed<'a, X, Last> {
    /// The steps of those levels, followed by the four of `Last`.
    type Steps;
}

macro_rules! passed {
    ($(($($level:ident)*) $($filler:ident)*;)*) => {$(
        impl<'a, X, V, W, Y, Z, $($level: 'a),*> Passed<'a, X, (V, W, Y, Z)> for ($($level,)*) {
            type Steps = ($($level, &'a $level, &'a mut $level,)* $($filler, $filler, $filler,)* V, W, Y, Z);
        }
    )*};
}
passed! { () X X X; (A) X X; (A B) X; (A B C); }

macro_rules! next_level {
    ($(($($level:ident)*))*) => {$(
        impl<'a, X, R: Deref, S, $($level),*> Deref for Search<'a, X, R, S, ($($level,)*)> {
            type Target = Search<'a, X, R::Target, S, ($($level,)* R,)>;

            fn deref(&self) -> &Self::Target {
                never_run()
            }
        }
    )*};
}
next_level!(()(A)(A B));

macro_rules! last_levels {
    ($([$($generics:tt)*] $level:ty => $found:ty: $steps:ty;)*) => {$(
        impl<'a, X, P: Passed<'a, X, $steps>, $($generics)*> Search<'a, X, $level, $found, P> {
            pub fn earlier(&self) -> P::Steps {
                never_run()
            }
        }
    )*};
}
last_levels! {
    [R] R => R: (X, X, X, X);
    [R] R => &'a R: (R, X, X, X);
    [R] R => &'a mut R: (R, &'a R, X, X);
    [T, const N: usize] [T; N] => &'a [T]: ([T; N], &'a [T; N], &'a mut [T; N], X);
    [T, const N: usize] [T; N] => &'a mut [T]: ([T; N], &'a [T; N], &'a mut [T; N], &'a [T]);
}

/// Gives `earlier` to a last level whose type cannot be passed by value.
pub trait Unsized<Steps> {
    fn earlier(&self) -> Steps {
        never_run()
    }
}

impl<'a, X, R: ?Sized, P: Passed<'a, X, (X, X, X, X)>> Unsized<P::Steps> for Search<'a, X, R, &'a R, P> {}
impl<'a, X, R: ?Sized, P: Passed<'a, X, (&'a R, X, X, X)>> Unsized<P::Steps> for Search<'a, X, R, &'a mut R, P> {}

#[diagnostic::on_unimplemented(
    message = "on the host, another method of this name comes before the one that device code would call",
    note = "put #[device] on it, or rename it; if it has the name of a standard method, call it as `Trait::method(..)`"
)]
pub trait NoneIsEarlier {}

#[diagnostic::do_not_recommend]
impl NoneIsEarlier for (A, A, A, A, A, A, A, A, A, A, A, A, A) {}

type A = Absent;

/// Takes what the probes return.
pub fn is_first(_: impl NoneIsEarlier) {}
