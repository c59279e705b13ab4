//! Integers. A method exists for just the types that have it on the host, so that it hides no trait's.

mod arithmetic;
mod bits;
mod overflow;
mod signed;
mod unsigned;

use sycl_rs_macros::standard;

use super::receiver::{In, family};
use crate::Integer;

pub(super) mod methods {
    pub use super::arithmetic::IntegersMethods as _;
    pub use super::bits::BitsMethods as _;
    pub use super::overflow::OverflowMethods as _;
    pub use super::signed::SignedMethods as _;
    pub use super::unsigned::UnsignedMethods as _;
}

/// The properties of an integer type that the twins need.
pub trait Int: Integer + In<Integers, Target = Self> {
    const BITS: u32;

    type Bytes: bits::Bytes;
    /// The type of this size with the other signedness.
    type Opposite: Int;
}

macro_rules! integers {
    ($($signed:ident $unsigned:ident),*) => {
        family!(Integers: $([] $signed => $signed, [] $unsigned => $unsigned),*);
        family!(Numbers: [] f32 => f32, [] f64 => f64, $([] $signed => $signed, [] $unsigned => $unsigned),*);
        family!(Signed: $([] $signed => $signed),*);
        family!(Unsigned: $([] $unsigned => $unsigned),*);
        $(integers!(@ $signed $unsigned); integers!(@ $unsigned $signed);)*
    };
    (@ $ty:ident $opposite:ident) => {
        impl Int for $ty {
            const BITS: u32 = $ty::BITS;
            type Bytes = [u8; size_of::<$ty>()];
            type Opposite = $opposite;
        }
    };
}
integers!(i8 u8, i16 u16, i32 u32, i64 u64, isize usize);

/// The result of an `overflowing_` method as that of the `checked_` one.
#[standard]
pub(super) fn checked<T>((result, overflows): (T, bool)) -> Option<T> {
    if overflows { None } else { Some(result) }
}

/// The result of an `overflowing_` method as that of the `saturating_` one. `upwards` says which way the exact result
/// lies if it does not fit.
#[standard]
fn saturated<T: Int>((result, overflows): (T, bool), upwards: bool) -> T {
    match (overflows, upwards) {
        (false, _) => result,
        (true, true) => T::GREATEST,
        (true, false) => T::LEAST,
    }
}

/// Corrects the outcome of adding or subtracting an `operand` of the other signedness as if it were a `T`. If its top
/// bit is set, it was misread by a whole turn.
#[standard]
fn overflowing_mixed<T: Int>((result, overflows): (T, bool), operand: T::Opposite) -> (T, bool) {
    (result, overflows != (operand.leading_zeros() == 0))
}
