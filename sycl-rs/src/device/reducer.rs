//! Reducers, into which many items combine values.
//!
//! A kernel's slice of them leads to whatever memory the runtime has chosen, and `combine` is an atomic update of that.
//! The compiler makes it a plain one where the memory is the item's own. The functions here run before and after the
//! kernel, to fill that memory and to join it to the buffer.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use sycl_rs_codegen::quote::{Callee, Quoted, Reduction};
use sycl_rs_macros::library;

use super::pairwise::{self, group_total};
use super::work_group::{entry, items, work_group};
use crate::intrinsics::{local_linear_id, same};
use crate::quotation::twin::callee_of;
use crate::sealed::Sealed;
use crate::{Atomic, AtomicNumber, DeviceType, Item, NdItem, Operator};

/// An element of a buffer, into which any number of items can combine values.
/// The kernel cannot read the element.
///
/// A `&[Reducer<T, Op>]` parameter takes a `&mut Buffer<T>`, and a closure captures
/// [`buffer.reducer(op)`](crate::Span::reducer). A `&Reducer<T, Op>` parameter takes a buffer of one element. The
/// results join what the buffer holds, unless the parameter is marked `#[reset]`. `Op` holds no data. The values arrive
/// in any order, so a reducer does not compile unless [`Operator::COMMUTES`] is true.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// #[kernel]
/// fn census(item: Item, ages: &[u32], counts: &[Reducer<u32, Plus>], #[reset] oldest: &Reducer<u32, Max>) {
///     let age = ages[item.id()];
///     counts[age as usize / 10].combine(1);
///     oldest.combine(age);
/// }
///
/// let (ages, mut counts, mut oldest) = (Buffer::from([7, 31, 35]), Buffer::zeroed(4), Buffer::zeroed(1));
/// Queue::new()?.parallel_for(ages.len(), census(&ages, &mut counts, &mut oldest))?;
/// assert_eq!((counts.to_vec()?, oldest.to_vec()?), (vec![1, 0, 0, 2], vec![35]));
/// # Ok::<(), sycl_rs::Error>(())
/// ```
///
/// This operator does not say that it commutes:
///
/// ```compile_fail,E0080
/// use sycl_rs::prelude::*;
///
/// #[device]
/// struct Last;
///
/// #[device]
/// impl Operator<u32> for Last {
///     fn identity(&self) -> u32 { 0 }
///     fn combine(&self, left: u32, right: u32) -> u32 { if right == 0 { left } else { right } }
/// }
///
/// let mut buffer = Buffer::zeroed(1);
/// let last = buffer.reducer(Last);
/// let _ = lambda!(|item: Item| last[0].combine(item.id() as u32));
/// ```
#[doc(alias = "reduction", alias = "reducer", alias = "atomicAdd")]
#[repr(transparent)]
pub struct Reducer<T, Op, Mode = Unordered>(PhantomData<(Op, Mode)>, Cell<T>);

#[library]
impl<T, Op, Mode: ReducerMode<T, Op>> Reducer<T, Op, Mode> {
    /// Combines `x` into the element.
    pub fn combine(&self, x: T) {
        Mode::__combine(same(self), x);
    }
}

impl<T, Op, Mode> fmt::Debug for Reducer<T, Op, Mode> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reducer").finish_non_exhaustive()
    }
}

/// The default mode of a [`Reducer`], for a buffer of any length of [`AtomicNumber`]s. The last bits of a float sum
/// can differ from run to run.
#[derive(Clone, Copy, Debug)]
pub enum Unordered {}

/// The mode of a [`Reducer`] that gives one range the same bits on every run and device. The buffer has one element,
/// which can be of any type. The mode takes a second, small launch.
#[doc(alias = "deterministic")]
#[derive(Clone, Copy, Debug)]
pub enum Reproducible {}

impl Sealed for Unordered {}
impl Sealed for Reproducible {}

/// A mode that can reduce `T` with `Op`: [`Unordered`] or [`Reproducible`].
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reduced with `{Op}` in the mode `{Self}`",
    note = "the operator has to implement `Operator<{T}>`",
    note = "for anything but a float or an integer of 32 or 64 bits, use `buffer.reducer(op).reproducible()` or \
        `Reducer<T, Op, Reproducible>`"
)]
#[library]
pub trait ReducerMode<T, Op>: Sealed + Sized {
    #[doc(hidden)]
    const __REDUCTION: fn() -> Reduction;

    #[doc(hidden)]
    const __RESET: fn() -> Quoted;

    #[doc(hidden)]
    fn __combine(element: &mut T, x: T);
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: AtomicNumber, Op: Operator<T>> ReducerMode<T, Op> for Unordered {
    const __REDUCTION: fn() -> Reduction = || Reduction::Unordered {
        identity: quoted_identity::<T, Op>(),
        join: quoted(callee_of(|(x, target)| join::twin::<T, Op>(x, target))),
        open: quoted(callee_of(open::twin::<T, Op>)),
        close: quoted(callee_of(|(copy, target)| close::twin::<T, Op>(copy, target))),
    };
    const __RESET: fn() -> Quoted = quoted_reset::<T, Op>;

    fn __combine(element: &mut T, x: T) {
        update::<T, Op>(Atomic::from_mut(element), x);
    }
}

#[library]
impl<T: DeviceType + Copy, Op: Operator<T>> ReducerMode<T, Op> for Reproducible {
    const __REDUCTION: fn() -> Reduction = || Reduction::Reproducible {
        identity: quoted_identity::<T, Op>(),
        leave: quoted(callee_of(|(x, partial)| leave::twin::<T, Op>(x, partial))),
        gather: quoted(callee_of(|(item, partials, target)| gather::twin::<T, Op>(item, partials, target))),
    };
    const __RESET: fn() -> Quoted = quoted_reset::<T, Op>;

    fn __combine(element: &mut T, x: T) {
        *element = Op::__unit().combine(*element, x);
    }
}

/// Every reducer starts from the identity, so this is where its operator is checked.
fn quoted_identity<T, Op: Operator<T>>() -> Quoted {
    const {
        assert!(
            Op::COMMUTES,
            "a reducer combines values in any order, so its operator has to commute: if it does, add \
            `const COMMUTES: bool = true;` to its `impl Operator`, and otherwise use `Queue::transform_reduce`"
        );
    }
    quoted(callee_of(|()| identity::twin::<T, Op>()))
}

fn quoted_reset<T, Op: Operator<T>>() -> Quoted {
    quoted(callee_of(|(item, target)| reset::twin::<T, Op>(item, target)))
}

/// The element behind a kernel's `&Reducer` or `&Atomic` parameter.
#[library]
pub fn only<T>(slice: &[T]) -> &T {
    let len = slice.len();
    assert!(len == 1, "a `&Reducer` or `&Atomic` parameter takes a buffer of one element, and not of {len}");
    &slice[0]
}

fn quoted(callee: Callee) -> Quoted {
    let Callee::Function(function) = callee else { unreachable!("these are no intrinsics") };
    function
}

#[library]
fn update<T: AtomicNumber, Op: Operator<T>>(element: &Atomic<T>, x: T) {
    element.fetch(x, &Op::__unit());
}

macro_rules! steps {
    ($($step:item)*) => {$(
        #[library]
        #[allow(dead_code, reason = "only its twin is used")]
        $step
    )*};
}

steps! {
    fn identity<T, Op: Operator<T>>() -> T {
        Op::__unit().identity()
    }

    /// Sets the buffer to the identity, as a kernel with an item for each element.
    fn reset<T, Op: Operator<T>>(item: Item, target: &mut [T]) {
        *entry(target, item.id()) = identity::<T, Op>();
    }

    /// Joins what the items hold in registers to an element of the buffer.
    fn join<T: AtomicNumber, Op: Operator<T>>(x: T, target: &Atomic<T>) {
        let total = work_group().reduce(x, Op::__unit());
        if work_group().is_leader() {
            update::<T, Op>(target, total);
        }
    }

    /// Fills the group's copy with the identity.
    fn open<T: AtomicNumber, Op: Operator<T>>(copy: &mut [T]) {
        for index in (local_linear_id() as usize..copy.len()).step_by(items() as usize) {
            copy[index] = identity::<T, Op>();
        }
        work_group().barrier();
    }

    /// Joins the group's copy to the buffer.
    fn close<T: AtomicNumber, Op: Operator<T>>(copy: &[T], target: &[Atomic<T>]) {
        work_group().barrier();
        for index in (local_linear_id() as usize..copy.len()).step_by(items() as usize) {
            let part = copy[index];
            if part != identity::<T, Op>() {
                update::<T, Op>(&target[index], part);
            }
        }
    }

    /// Leaves the group's total for [`gather`].
    fn leave<T: DeviceType + Copy, Op: Operator<T>>(x: T, partial: &mut T) {
        if let Some(total) = group_total(x, &Op::__unit()) {
            *partial = total;
        }
    }

    /// Combines the groups' totals into the buffer, as a kernel of one work-group.
    fn gather<T: DeviceType + Copy, Op: Operator<T>>(_item: NdItem, partials: &mut [T], target: &mut [T]) {
        pairwise::gather(partials, target, &Op::__unit());
    }
}
