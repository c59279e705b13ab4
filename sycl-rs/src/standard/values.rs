//! `Clone` and `Default` for scalars, references, arrays and tuples.

use std::marker::PhantomData;

use sycl_rs_codegen::quote::Callee;
use sycl_rs_macros::standard;

use super::operators::op;
use crate::host::data::for_each_tuple;
use crate::quotation::twin::callee_of;
use crate::{Item, NdItem, SubGroup, WorkGroup};

#[standard]
#[derive(Clone, Default, PartialEq, PartialOrd, Ord)]
struct PhantomData<T>;

#[standard]
fn copy<T>(value: &T) -> T {
    *value
}

/// The callee of a `Clone` that copies the bits.
pub(super) fn by_copy<T>() -> Callee {
    callee_of(copy::twin::<T>)
}

op!([T: ?Sized] &T: Clone<()> = by_copy::<&T>());
op!([T: Copy, const N: usize] [T; N]: Clone<()> = by_copy::<Self>());
op!([const D: usize] Item<D>: Clone<()> = by_copy::<Self>());
op!([const D: usize] NdItem<D>: Clone<()> = by_copy::<Self>());
op!([] SubGroup: Clone<()> = by_copy::<Self>());
op!([] WorkGroup: Clone<()> = by_copy::<Self>());

macro_rules! scalars {
    ($($($ty:ident)* = $zero:literal;)*) => {$($(
        op!([] $ty: Clone<()> = by_copy::<Self>());

        #[standard]
        impl Default for $ty {
            fn default() -> Self {
                $zero
            }
        }
    )*)*};
}

scalars! {
    bool = false;
    u8 u16 u32 u64 usize i8 i16 i32 i64 isize u128 i128 = 0;
    f32 f64 = 0.0;
}

#[standard]
impl<T: Default + Copy, const N: usize> Default for [T; N] {
    fn default() -> Self {
        [T::default(); N]
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[standard]
        impl<$($name: Clone),*> Clone for ($($name,)*) {
            fn clone(&self) -> Self {
                ($(Clone::clone(&self.$index),)*)
            }
        }

        #[standard]
        impl<$($name: Default),*> Default for ($($name,)*) {
            fn default() -> Self {
                ($($name::default(),)*)
            }
        }
    };
}
for_each_tuple!(tuple);
