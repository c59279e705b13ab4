//! `From`, `TryFrom`, and their errors.

use std::array::TryFromSliceError;
use std::convert::Infallible;
use std::num::TryFromIntError;

use sycl_rs_codegen::ir;
use sycl_rs_codegen::quote::{Callee, Intrinsic};
use sycl_rs_codegen::types::{Ty, Type};
use sycl_rs_macros::standard;

use super::operators::{Op, op, tag};
use super::values::by_copy;
use crate::host::data::Leaf;
use crate::intrinsics::{chunks, convert, same};
use crate::quotation::twin::callee_of;
use crate::{DeviceType, Integer};

op!([T] T: From<T> = Callee::Intrinsic(Intrinsic::Same));
op!([T, U: Op<tag::From, T>] T: Into<U> = U::callee());
op!([T, U: Op<tag::TryFrom, T>] T: TryInto<U> = U::callee());

macro_rules! widenings {
    ($($ty:ident from $($narrower:ident)*;)*) => {$($(
        op!([] $ty: From<$narrower> = Callee::Intrinsic(Intrinsic::Inst(ir::Op::Convert(Self::SCALAR))));
    )*)*};
}

widenings! {
    u8 from bool;
    u16 from bool u8;
    u32 from bool u8 u16;
    u64 from bool u8 u16 u32;
    usize from bool u8 u16;
    i8 from bool;
    i16 from bool u8 i8;
    i32 from bool u8 u16 i8 i16;
    i64 from bool u8 u16 u32 i8 i16 i32;
    isize from bool u8 i8 i16;
    f32 from bool u8 u16 i8 i16;
    f64 from bool u8 u16 u32 i8 i16 i32 f32;
}

#[standard]
impl<T> From<T> for Option<T> {
    fn from(value: T) -> Self {
        Some(value)
    }
}

macro_rules! narrowings {
    ($($ty:ident)*) => {$(
        op!([T: Integer] $ty: TryFrom<T> = callee_of(narrow::twin::<T, Self, <Self as TryFrom<T>>::Error>),
            where Self: TryFrom<T>);
    )*};
}
narrowings!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

#[standard]
fn narrow<T: Integer, R: Integer, E>(value: T) -> Result<R, E> {
    let result: R = convert(value);
    if convert::<R, T>(result) == value && (result < R::ZERO) == (value < T::ZERO) { Ok(result) } else { Err(same(())) }
}

#[standard]
impl<'a, T, const N: usize> TryFrom<&'a [T]> for &'a [T; N] {
    fn try_from(slice: &'a [T]) -> Result<Self, TryFromSliceError> {
        if slice.len() == N { Ok(&chunks(slice)[0]) } else { Err(same(())) }
    }
}

#[standard]
impl<'a, T: Copy, const N: usize> TryFrom<&'a [T]> for [T; N] {
    fn try_from(slice: &'a [T]) -> Result<Self, TryFromSliceError> {
        if slice.len() == N { Ok(chunks(slice)[0]) } else { Err(same(())) }
    }
}

op!(['a, T, const N: usize] &'a mut [T; N]: TryFrom<&'a mut [T]> = <&[T; N] as Op<tag::TryFrom, &[T]>>::callee());
op!([T: Copy, const N: usize] [T; N]: TryFrom<&mut [T]> = <Self as Op<tag::TryFrom, &[T]>>::callee());

/// A device holds these errors as `()`.
macro_rules! errors {
    ($($ty:ty = $value:expr;)*) => {$(
        // SAFETY: a tuple is never described as plain.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceType for $ty {
            const __LEAVES: usize = 0;

            fn __describe() -> Ty {
                Type::tuple(vec![])
            }

            fn __flatten(_: &Self, _: &mut Vec<u64>) {}

            fn __assemble(_: &[u64]) -> Self {
                $value
            }
        }

        op!([] $ty: Clone<()> = by_copy::<Self>());
    )*};
}

errors! {
    TryFromIntError = u8::try_from(-1).unwrap_err();
    TryFromSliceError = <[u8; 1]>::try_from([].as_slice()).unwrap_err();
    Infallible = panic!("`Infallible` has no value");
}
