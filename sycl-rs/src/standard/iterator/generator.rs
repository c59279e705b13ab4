//! The primitives with which an iterator runs the loop over it.
//!
//! A `for` asks for its items by `next_in_loop`. If the iterator is a generator, lowering calls its `yield_items`
//! instead, and puts the loop's body in place of each [`yield_item`]. A `break` or a `return` in the body jumps straight
//! out. A generator's own loops ask by `next_in_loop` too, and so they nest.

use sycl_rs_codegen::quote::{Callee, Intrinsic, Witness};
use sycl_rs_macros::{intrinsic, standard};

use super::IteratorTwin;
use crate::quotation::slot::never_run;
use crate::quotation::twin::callee_of;

fn generator<I: IteratorTwin, const LAST: bool>() -> Callee {
    callee_of(I::yield_items__needs_device_attribute::<LAST>)
}

/// Returns only if the loop is to go by `next`. rustc compiles no generator for an iterator that is none.
#[intrinsic(Intrinsic::Generate(if I::GENERATOR { Some(generator::<I, LAST>) } else { None }))]
pub(super) fn generate<I: IteratorTwin, const LAST: bool>(_: &mut I) {
    never_run()
}

#[intrinsic(Intrinsic::Yield(Witness::of::<T>()))]
pub(super) fn yield_item<T>(_: T) {
    never_run()
}

/// Yields the items of any iterator.
#[standard]
pub(super) fn yield_all<I: Iterator, const LAST: bool>(items: &mut I) {
    while let Some(item) = items.next_in_loop::<LAST>() {
        yield_item(item);
    }
}

#[intrinsic(Intrinsic::Mark(Witness::of::<T>()))]
#[allow(clippy::extra_unused_type_parameters, reason = "the twin uses it")]
pub(super) fn mark<T>() {
    never_run()
}

#[intrinsic(Intrinsic::IsMarked(Witness::of::<T>()))]
#[allow(clippy::extra_unused_type_parameters, reason = "the twin uses it")]
pub(super) fn is_marked<T>() -> bool {
    never_run()
}
