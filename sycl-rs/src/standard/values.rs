//! `Clone`, `Default`, `PartialEq` and `From` for scalars, references, arrays and tuples.

use std::cmp::Ordering;
use std::marker::PhantomData;

use sycl_rs_codegen::ir;
use sycl_rs_codegen::quote::{Callee, Intrinsic};
use sycl_rs_macros::{library, standard};

use super::operators::op;
use crate::host::data::{Scalar, for_each_tuple};
use crate::quotation::twin::{Quote, Twin};
use crate::{Item, NdItem, SubGroup, WorkGroup};

#[standard]
#[derive(Clone, PartialEq)]
enum Ordering {
    Less,
    Equal,
    Greater,
}

#[standard]
#[derive(Clone, Default, PartialEq)]
struct PhantomData<T>;

#[library]
#[allow(dead_code, reason = "only its twin is used")]
fn copy<T: Copy>(value: &T) -> T {
    *value
}

fn by_copy<T: Copy>() -> Callee {
    fn callee<A, Q: Quote, R>(_twin: impl FnOnce(A) -> Twin<Q, R>) -> Callee {
        Q::callee()
    }
    callee(copy::twin::<T>)
}

op!([T: ?Sized] &T: Clone<()> = by_copy::<&T>());
op!([T: Copy, const N: usize] [T; N]: Clone<()> = by_copy::<Self>());
op!([const D: usize] Item<D>: Clone<()> = by_copy::<Self>());
op!([const D: usize] NdItem<D>: Clone<()> = by_copy::<Self>());
op!([] SubGroup: Clone<()> = by_copy::<Self>());
op!([] WorkGroup: Clone<()> = by_copy::<Self>());
op!([T] T: From<T> = Callee::Intrinsic(Intrinsic::Same));

macro_rules! scalars {
    ($($ty:ident = $zero:literal from $($narrower:ident)*;)*) => {$(
        op!([] $ty: Clone<()> = by_copy::<Self>());
        $(op!([] $ty: From<$narrower> = Callee::Intrinsic(Intrinsic::Inst(ir::Op::Convert(Self::SCALAR))));)*

        #[standard]
        impl Default for $ty {
            fn default() -> Self {
                $zero
            }
        }
    )*};
}

scalars! {
    bool = false from;
    u8 = 0 from bool;
    u16 = 0 from bool u8;
    u32 = 0 from bool u8 u16;
    u64 = 0 from bool u8 u16 u32;
    usize = 0 from bool u8 u16;
    i8 = 0 from bool;
    i16 = 0 from bool u8 i8;
    i32 = 0 from bool u8 u16 i8 i16;
    i64 = 0 from bool u8 u16 u32 i8 i16 i32;
    isize = 0 from bool u8 i8 i16;
    f32 = 0.0 from bool u8 u16 i8 i16;
    f64 = 0.0 from bool u8 u16 u32 i8 i16 i32 f32;
}

#[standard]
impl<T: Default + Copy, const N: usize> Default for [T; N] {
    fn default() -> Self {
        [T::default(); N]
    }
}

#[standard]
impl<T: PartialEq> PartialEq for [T] {
    fn eq(&self, other: &Self) -> bool {
        if self.len() != other.len() {
            return false;
        }
        for index in 0..self.len() {
            if self[index] != other[index] {
                return false;
            }
        }
        true
    }
}

// A reference to an array is held as one to a slice.
macro_rules! as_slices {
    ($($left:ty, $right:ty;)*) => {$(
        op!([T: PartialEq + crate::__private::Op<crate::__private::tag::PartialEq, T>, const N: usize]
            $left: PartialEq<$right> = <[T] as crate::__private::Op<crate::__private::tag::PartialEq, [T]>>::callee());
    )*};
}
as_slices! {
    [T; N], [T; N];
    [T; N], [T];
    [T], [T; N];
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

        #[standard]
        impl<$($name: PartialEq),*> PartialEq for ($($name,)*) {
            fn eq(&self, other: &Self) -> bool {
                true $(&& self.$index == other.$index)*
            }
        }
    };
}
for_each_tuple!(tuple);
