//! The `half` crate's `f16` and `bf16`. As there, arithmetic is done in `f32` and rounded once more.
//!
//! A device holds each as its bits. The twin of `from_f64` is that of [`Real`](crate::Real).

use std::cmp::Ordering;
use std::num::FpCategory;

use half::{bf16, f16};
use sycl_rs_codegen::types::Ty;
use sycl_rs_macros::standard;

use super::operators::{Op, op, tag};
use super::receiver::family;
use crate::intrinsics::{from_bfloat, from_half, same, to_bfloat, to_half};
use crate::{Aspect, DeviceType, this_device};

/// A GPU whose matrix unit takes `bf16` also converts it, and computes with pairs of it.
#[standard]
fn has_bfloat() -> bool {
    this_device::has(Aspect::MatrixBf16)
}

#[standard]
fn in_upper_half(bits: u16) -> f32 {
    f32::from_bits((bits as u32) << 16)
}

#[standard]
fn widen_bfloat(bits: u16) -> f32 {
    if has_bfloat() { from_bfloat(bits) } else { in_upper_half(bits) }
}

#[standard]
fn narrow_to_bfloat(x: f32) -> u16 {
    if has_bfloat() {
        return to_bfloat(x);
    }
    let bits = x.to_bits();
    let rounded = if x.is_nan() { bits | 1 << 22 } else { bits + 0x7fff + (bits >> 16 & 1) };
    (rounded >> 16) as u16
}

/// Declares the twins of the inherent methods as a trait, and implements that for both types.
macro_rules! methods {
    ($(fn $name:ident $params:tt -> $result:ty $body:block)*) => {
        #[standard(inherent)]
        pub trait HalvesMethods: Conversions + Copy {
            $(fn $name $params -> $result $body)*
        }
    };
}

/// The methods that differ between the two types.
#[standard(inherent)]
pub trait Conversions: Sized {
    /// The bits of the least normal number.
    const LEAST_NORMAL: u16;

    fn from_f32(x: f32) -> Self;

    fn to_f32(self) -> f32;
}

methods! {
    fn from_bits(bits: u16) -> Self { same(bits) }
    fn to_bits(self) -> u16 { same(self) }
    fn from_le_bytes(bytes: [u8; 2]) -> Self { same(u16::from_le_bytes(bytes)) }
    fn from_be_bytes(bytes: [u8; 2]) -> Self { same(u16::from_be_bytes(bytes)) }
    fn from_ne_bytes(bytes: [u8; 2]) -> Self { same(u16::from_ne_bytes(bytes)) }
    fn to_le_bytes(self) -> [u8; 2] { self.to_bits().to_le_bytes() }
    fn to_be_bytes(self) -> [u8; 2] { self.to_bits().to_be_bytes() }
    fn to_ne_bytes(self) -> [u8; 2] { self.to_bits().to_ne_bytes() }
    fn to_f64(self) -> f64 { self.to_f32() as f64 }
}

family!(Halves: [] f16 => f16, [] bf16 => bf16);

// `Real` has methods of these names too, and the inherent ones have to come first.
#[standard(Halves as Classes)]
impl<T: HalvesMethods> T {
    fn is_nan(self) -> bool {
        self.to_f32().is_nan()
    }

    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }

    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }

    fn is_normal(self) -> bool {
        is_normal(self)
    }

    fn is_sign_positive(self) -> bool {
        self.to_bits() & SIGN == 0
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() & SIGN != 0
    }

    fn classify(self) -> FpCategory {
        match self.to_f32().classify() {
            FpCategory::Normal if !is_normal(self) => FpCategory::Subnormal,
            category => category,
        }
    }

    fn signum(self) -> T {
        if self.to_f32().is_nan() { self } else { T::from_f32(self.to_f32().signum()) }
    }

    fn copysign(self, sign: T) -> T {
        T::from_bits(self.to_bits() & !SIGN | sign.to_bits() & SIGN)
    }

    fn min(self, other: T) -> T {
        if self.to_f32().is_nan() || other.to_f32() < self.to_f32() { other } else { self }
    }

    fn max(self, other: T) -> T {
        if self.to_f32().is_nan() || other.to_f32() > self.to_f32() { other } else { self }
    }

    fn clamp(self, least: T, most: T) -> T {
        let (x, min, max) = (self.to_f32(), least.to_f32(), most.to_f32());
        assert!(min <= max, "assertion failed: min <= max");
        if x < min {
            least
        } else if x > max {
            most
        } else {
            self
        }
    }

    fn total_cmp(&self, other: &T) -> Ordering {
        in_upper_half(self.to_bits()).total_cmp(&in_upper_half(other.to_bits()))
    }
}

#[standard]
fn is_normal<T: HalvesMethods>(x: T) -> bool {
    x.to_f32().is_finite() && x.to_bits() & !SIGN >= T::LEAST_NORMAL
}

const SIGN: u16 = 1 << 15;

macro_rules! operators {
    ($ty:ident: $($tag:ident $assign:ident $operator:tt)*) => {$(
        #[standard]
        impl $tag for $ty {
            fn apply(self, other: Self) -> Self {
                $ty::from_f32(self.to_f32() $operator other.to_f32())
            }
        }

        #[standard]
        impl $assign for $ty {
            fn apply(&mut self, other: Self) {
                *self = *self $operator other;
            }
        }

        // Lowering follows the surplus references.
        op!([] $ty: $tag<&$ty> = <$ty as Op<tag::$tag, $ty>>::callee());
        op!([] &$ty: $tag<$ty> = <$ty as Op<tag::$tag, $ty>>::callee());
        op!([] &$ty: $tag<&$ty> = <$ty as Op<tag::$tag, $ty>>::callee());
        op!([] $ty: $assign<&$ty> = <$ty as Op<tag::$assign, $ty>>::callee());
    )*};
}

macro_rules! totals {
    ($ty:ident: $([$($lifetime:tt)?] $item:ty),*) => {$(
        #[standard]
        impl<$($lifetime)?> Sum<$item> for $ty {
            fn sum<I: Iterator<Item = $item>>(items: I) -> Self {
                $ty::from_f32(items.map(|item| item.to_f32()).sum())
            }
        }

        #[standard]
        impl<$($lifetime)?> Product<$item> for $ty {
            fn product<I: Iterator<Item = $item>>(items: I) -> Self {
                $ty::from_f32(items.map(|item| item.to_f32()).product())
            }
        }
    )*};
}

macro_rules! conversions {
    ($($from:ident => $to:ident, |$x:ident| $value:expr;)*) => {$(
        #[standard]
        impl From<$from> for $to {
            fn from($x: $from) -> Self {
                $value
            }
        }
    )*};
}

macro_rules! halves {
    ($($ty:ident: $widen:ident, $narrow:ident;)*) => {$(
        // SAFETY: it is a transparent wrapper of a `u16`, of which every value is valid.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceType for $ty {
            const __LEAVES: usize = 1;

            fn __describe() -> Ty {
                u16::__describe()
            }

            fn __flatten(value: &Self, leaves: &mut Vec<u64>) {
                leaves.push(value.to_bits().into());
            }

            fn __assemble(leaves: &[u64]) -> Self {
                Self::from_bits(leaves[0] as u16)
            }
        }

        #[standard]
        impl Conversions for $ty {
            const LEAST_NORMAL: u16 = Self::MIN_POSITIVE.to_bits();

            fn from_f32(x: f32) -> Self {
                same($narrow(x))
            }

            fn to_f32(self) -> f32 {
                $widen(same::<Self, u16>(self))
            }
        }

        #[standard]
        impl HalvesMethods for $ty {}

        #[standard]
        impl Clone for $ty {
            fn clone(&self) -> Self {
                *self
            }
        }

        #[standard]
        impl Default for $ty {
            fn default() -> Self {
                $ty::ZERO
            }
        }

        #[standard]
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        #[standard]
        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        #[standard]
        impl Neg for $ty {
            fn neg(self) -> Self {
                $ty::from_bits(self.to_bits() ^ SIGN)
            }
        }

        op!([] &$ty: Neg<()> = <$ty as Op<tag::Neg, ()>>::callee());
        operators!($ty: Add AddAssign + Sub SubAssign - Mul MulAssign * Div DivAssign / Rem RemAssign %);
        totals!($ty: [] $ty, ['a] &'a $ty);
        conversions! {
            $ty => f32, |x| x.to_f32();
            $ty => f64, |x| x.to_f64();
            i8 => $ty, |n| $ty::from_f32(n as f32);
            u8 => $ty, |n| $ty::from_f32(n as f32);
        }
    )*};
}

halves! {
    f16: from_half, to_half;
    bf16: widen_bfloat, narrow_to_bfloat;
}
