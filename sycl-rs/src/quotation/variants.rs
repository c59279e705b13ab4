//! Finds which variant a path leads to. Its last segment does not say, since `use … as` can give it any name.

use std::any::type_name;

use sycl_rs_codegen::quote::Fact;

use super::conjure;
use super::slot::{Slot, never_run};
use crate::DeviceType;
use crate::host::data::Aggregate;

/// Wrappers of closures. Only the unsafe functions below can build them.
mod private {
    /// A closure that gives `V`, which is a unit variant or a tuple variant's constructor.
    pub struct Value<V, F>(V, F);

    /// A closure that tells whether an `E` is the variant. One with named fields has no value of its own.
    pub struct Test<E, F>(E, F);
}
use private::{Test, Value};

/// Notes the closure, and stands in for its result.
///
/// # Safety
/// The closure captures nothing.
pub unsafe fn variant_value<V, F: Fn() -> V + Copy>(_: Slot<Value<V, F>>, _: F) -> V {
    never_run()
}

/// Notes the closure, and stands in for a value that it tests.
///
/// # Safety
/// The closure captures nothing.
pub unsafe fn variant_test<E, F: Fn(&E) -> bool + Copy>(_: Slot<Test<E, F>>, _: F) -> E {
    never_run()
}

/// Gives the first argument the type that the second refers to, through any number of references.
pub fn same<E>(_: E, _: &E) {}

fn name<E: Aggregate>(index: usize) -> &'static str {
    E::shape().variants[index].name
}

impl<E: Aggregate, F: Fn() -> E + Copy> Slot<Value<E, F>> {
    pub fn own_name(self) -> Fact {
        // SAFETY: promised to `variant_value`.
        Fact::Variant(|| Some(name::<E>(unsafe { conjure::<F>() }().__variant())))
    }
}

impl<E: Aggregate + DeviceType, F: Fn(&E) -> bool + Copy> Slot<Test<E, F>> {
    pub fn own_name(self) -> Fact {
        Fact::Variant(|| {
            let sample = |index: usize| {
                let mut leaves = vec![0; E::__LEAVES];
                leaves[0] = index as u64;
                E::__assemble(&leaves)
            };
            // SAFETY: promised to `variant_test`.
            let is_it = unsafe { conjure::<F>() };
            (0..E::shape().variants.len()).find(|&index| is_it(&sample(index))).map(name::<E>)
        })
    }
}

/// The `own_name` that is called where the inherent ones do not apply.
pub trait OtherVariant {
    fn own_name(self) -> Fact;
}

impl<Constructor, F> OtherVariant for Slot<Value<Constructor, F>> {
    fn own_name(self) -> Fact {
        Fact::Variant(|| type_name::<Constructor>().trim_end_matches("::{{constructor}}").rsplit("::").next())
    }
}

impl<E, F> OtherVariant for Slot<Test<E, F>> {
    fn own_name(self) -> Fact {
        Fact::Variant(|| None)
    }
}
