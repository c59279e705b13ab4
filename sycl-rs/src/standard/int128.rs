//! `u128` and `i128`. A device holds each as a tuple of its halves, and lowering has their literals, casts and
//! comparisons.

use std::cmp::Ordering;
use std::num::TryFromIntError;

use sycl_rs_codegen::ir::Scalar;
use sycl_rs_codegen::quote::Fact;
use sycl_rs_codegen::types::Ty;
use sycl_rs_macros::standard;

use super::compare::ordering;
use super::integer::checked;
use super::operators::{Op, op, tag};
use super::stand_in::{parts, stand_ins, whole};
use crate::intrinsics::same;
use crate::quotation::facts::Castable;
use crate::{DeviceType, Integer};

stand_ins! {
    [] u128 => (u64, u64);
    [] i128 => (u64, i64);
}

#[standard]
fn halves(x: u128) -> (u64, u64) {
    *parts(&x)
}

/// The low 128 bits of a product, and whether it has more.
#[standard]
fn multiply(x: u128, y: u128) -> (u128, bool) {
    let ((x_low, x_high), (y_low, y_high)) = (halves(x), halves(y));
    let (low, carry) = x_low.carrying_mul(y_low, 0);
    let (middle, first) = x_low.carrying_mul(y_high, carry);
    let (high, second) = x_high.carrying_mul(y_low, middle);
    (whole((low, high)), (first | second | x_high.min(y_high)) != 0)
}

/// The quotient and the remainder, by long division. The divisor is not zero.
#[standard]
fn divide(dividend: u128, divisor: u128) -> (u128, u128) {
    if halves(dividend | divisor).1 == 0 {
        let (dividend, divisor) = (dividend as u64, divisor as u64);
        return ((dividend / divisor) as u128, (dividend % divisor) as u128);
    }
    let (mut quotient, mut rest) = (0_u128, dividend);
    for bit in (0..(divisor.leading_zeros() + 1).saturating_sub(dividend.leading_zeros())).rev() {
        let (difference, borrows) = rest.overflowing_sub(divisor.wrapping_shl(bit));
        quotient = quotient.wrapping_shl(1) | !borrows as u128;
        rest = if borrows { rest } else { difference };
    }
    (quotient, rest)
}

#[standard]
fn is_negative<T: Copy + PartialOrd + Default>(x: T) -> bool {
    x < T::default()
}

/// Declares the twins of the inherent methods as a trait, and implements that for each of the types.
macro_rules! methods {
    ($name:ident for $($ty:ident)*: $methods:tt) => {
        methods!(@declare $name $methods);
        $(#[standard] impl $name for $ty $methods)*
    };
    (@declare $name:ident { $($(#[$attribute:meta])* fn $method:ident $params:tt -> $result:ty $body:block)* }) => {
        #[standard(inherent)]
        pub trait $name: Sized {
            $(fn $method $params -> $result;)*
        }
    };
}

methods! { Int128Methods for u128 i128: {
    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let ((x_low, x_high), (y_low, y_high)) = (*parts(&self), *parts(&other));
        let (low, carry) = x_low.overflowing_add(y_low);
        let (high, first) = x_high.overflowing_add(y_high);
        let (high, second) = high.overflowing_add(carry.into());
        (whole((low, high)), first != second)
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let ((x_low, x_high), (y_low, y_high)) = (*parts(&self), *parts(&other));
        let (low, borrow) = x_low.overflowing_sub(y_low);
        let (high, first) = x_high.overflowing_sub(y_high);
        let (high, second) = high.overflowing_sub(borrow.into());
        (whole((low, high)), first != second)
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let (magnitude, overflows) = multiply(self.abs_diff(0), other.abs_diff(0));
        let is_opposite = is_negative(self) != is_negative(other);
        let greatest = if is_opposite { Self::MIN as u128 } else { Self::MAX as u128 };
        (self.wrapping_mul(other), overflows || magnitude > greatest)
    }

    fn wrapping_add(self, other: Self) -> Self { self.overflowing_add(other).0 }
    fn wrapping_sub(self, other: Self) -> Self { self.overflowing_sub(other).0 }
    fn wrapping_mul(self, other: Self) -> Self { multiply(self as u128, other as u128).0 as Self }
    fn wrapping_neg(self) -> Self { Self::default().wrapping_sub(self) }
    fn checked_add(self, other: Self) -> Option<Self> { checked(self.overflowing_add(other)) }
    fn checked_sub(self, other: Self) -> Option<Self> { checked(self.overflowing_sub(other)) }
    fn checked_mul(self, other: Self) -> Option<Self> { checked(self.overflowing_mul(other)) }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if is_negative(other) { Self::MIN } else { Self::MAX })
    }

    fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(if is_negative(other) { Self::MAX } else { Self::MIN })
    }

    fn abs_diff(self, other: Self) -> u128 {
        (if self < other { other.wrapping_sub(self) } else { self.wrapping_sub(other) }) as u128
    }

    fn wrapping_shl(self, bits: u32) -> Self {
        let ((low, high), within) = (halves(self as u128), bits % 64);
        let (low, high) = (low << within, high << within | low >> 1 >> (63 - within));
        whole::<u128>(if bits & 64 == 0 { (low, high) } else { (0, low) }) as Self
    }

    fn wrapping_shr(self, bits: u32) -> Self {
        let ((low, high), within) = (*parts(&self), bits % 64);
        let (low, high) = (low >> within | (high as u64) << 1 << (63 - within), high >> within);
        if bits & 64 == 0 { whole((low, high)) } else { high as Self }
    }

    fn rotate_left(self, bits: u32) -> Self {
        ((self as u128).wrapping_shl(bits) | (self as u128).wrapping_shr(bits.wrapping_neg())) as Self
    }

    fn rotate_right(self, bits: u32) -> Self { self.rotate_left(bits.wrapping_neg()) }

    fn count_ones(self) -> u32 {
        let (low, high) = halves(self as u128);
        low.count_ones() + high.count_ones()
    }

    fn leading_zeros(self) -> u32 {
        let (low, high) = halves(self as u128);
        if high == 0 { 64 + low.leading_zeros() } else { high.leading_zeros() }
    }

    fn trailing_zeros(self) -> u32 {
        let (low, high) = halves(self as u128);
        if low == 0 { 64 + high.trailing_zeros() } else { low.trailing_zeros() }
    }
}}

methods! { SignedInt128Methods for i128: {
    #[inherit_overflow_checks]
    fn abs(self) -> Self { if self < 0 { -self } else { self } }
    fn unsigned_abs(self) -> u128 { self.abs_diff(0) }
    fn signum(self) -> Self { (self > 0) as Self - (self < 0) as Self }
}}

/// Implements a binary operator for values and references, with its assigning form.
///
/// An operator that overflows also overflows a small integer, which panics as the host does if the caller has the checks.
macro_rules! operators {
    ($ty:ident: $($tag:ident $assign:ident [$($generics:tt)*] |$x:ident, $y:ident: $right:ty| $body:expr;)*) => {$(
        #[standard]
        impl<$($generics)*> $tag<$right> for $ty {
            #[inherit_overflow_checks]
            fn apply(self, $y: $right) -> Self {
                let $x = self;
                $body
            }
        }

        #[standard]
        impl<$($generics)*> $assign<$right> for $ty {
            #[inherit_overflow_checks]
            fn apply(&mut self, $y: $right) {
                let $x = *self;
                *self = $body;
            }
        }

        // Lowering follows the surplus references.
        op!([$($generics)*] &$ty: $tag<$right> = <$ty as Op<tag::$tag, $right>>::callee());
    )*};
}

macro_rules! by_reference {
    ($ty:ident: $($tag:ident $assign:ident)*) => {$(
        op!([] $ty: $tag<&$ty> = <$ty as Op<tag::$tag, $ty>>::callee());
        op!([] &$ty: $tag<&$ty> = <$ty as Op<tag::$tag, $ty>>::callee());
        op!([] $ty: $assign<&$ty> = <$ty as Op<tag::$assign, $ty>>::callee());
    )*};
}

#[standard]
fn or_else<T>((result, overflows): (T, bool), overflow: impl FnOnce()) -> T {
    if overflows {
        overflow();
    }
    result
}

/// With [`small_divisor`], gives a division that panics just when the wide one does.
#[standard]
fn small_dividend(is_least: bool) -> i8 {
    if is_least { i8::MIN } else { 0 }
}

#[standard]
fn small_divisor(is_zero: bool, is_minus_one: bool) -> i8 {
    if is_minus_one { -1 } else { !is_zero as i8 }
}

#[standard]
fn negated_if(condition: bool, x: u128) -> u128 {
    if condition { x.wrapping_neg() } else { x }
}

macro_rules! integers {
    ($($ty:ident: $high:ident $scalar:ident, from $($narrower:ident)*;)*) => {$(
        // SAFETY: a tuple is never described as plain.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceType for $ty {
            const __LEAVES: usize = 2;

            fn __describe() -> Ty {
                <(u64, $high)>::__describe()
            }

            fn __flatten(&value: &Self, leaves: &mut Vec<u64>) {
                leaves.extend([value as u64, (value >> 64) as u64]);
            }

            fn __assemble(leaves: &[u64]) -> Self {
                Self::from(leaves[1]) << 64 | Self::from(leaves[0])
            }
        }

        #[diagnostic::do_not_recommend]
        impl Castable for $ty {
            const FACT: Fact = Fact::Int128(Scalar::$scalar);
        }

        operators! { $ty:
            Add AddAssign [] |x, y: $ty| or_else(x.overflowing_add(y), || _ = u8::MAX + 1);
            Sub SubAssign [] |x, y: $ty| or_else(x.overflowing_sub(y), || _ = u8::MIN - 1);
            Mul MulAssign [] |x, y: $ty| or_else(x.overflowing_mul(y), || _ = u8::MAX * 2);
            Div DivAssign [] |x, y: $ty| {
                _ = small_dividend(x == $ty::MIN) / small_divisor(y == 0, is_negative(y) && y == !0);
                negated_if(is_negative(x) != is_negative(y), divide(x.abs_diff(0), y.abs_diff(0)).0) as $ty
            };
            Rem RemAssign [] |x, y: $ty| {
                _ = small_dividend(x == $ty::MIN) % small_divisor(y == 0, is_negative(y) && y == !0);
                negated_if(is_negative(x), divide(x.abs_diff(0), y.abs_diff(0)).1) as $ty
            };
            BitAnd BitAndAssign [] |x, y: $ty| whole((parts(&x).0 & parts(&y).0, parts(&x).1 & parts(&y).1));
            BitOr BitOrAssign [] |x, y: $ty| whole((parts(&x).0 | parts(&y).0, parts(&x).1 | parts(&y).1));
            BitXor BitXorAssign [] |x, y: $ty| whole((parts(&x).0 ^ parts(&y).0, parts(&x).1 ^ parts(&y).1));
            Shl ShlAssign [R: Integer] |x, bits: R| {
                or_else((x.wrapping_shl(bits.cast()), bits.cast::<u64>() >= 128), || _ = 1_u8 << 8)
            };
            Shr ShrAssign [R: Integer] |x, bits: R| {
                or_else((x.wrapping_shr(bits.cast()), bits.cast::<u64>() >= 128), || _ = 1_u8 >> 8)
            };
        }
        by_reference!($ty: Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign Rem RemAssign);
        by_reference!($ty: BitAnd BitAndAssign BitOr BitOrAssign BitXor BitXorAssign);

        #[standard]
        impl Not for $ty {
            fn not(self) -> Self {
                self ^ !0
            }
        }

        #[standard]
        impl Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                ordering(*self < *other, *self > *other)
            }

            fn clamp(self, min: Self, max: Self) -> Self {
                assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
                self.max(min).min(max)
            }
        }

        $(#[standard]
        impl From<$narrower> for $ty {
            fn from(x: $narrower) -> Self {
                x as Self
            }
        })*
        narrowings!($ty: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
    )*};
}

macro_rules! narrowings {
    ($ty:ident: $($narrower:ident)*) => {$(
        #[standard]
        impl TryFrom<$ty> for $narrower {
            fn try_from(x: $ty) -> Result<Self, TryFromIntError> {
                let result = x as Self;
                if result as $ty == x && is_negative(result) == is_negative(x) { Ok(result) } else { Err(same(())) }
            }
        }
    )*};
}

integers! {
    u128: u64 U64, from bool u8 u16 u32 u64;
    i128: i64 I64, from bool u8 u16 u32 u64 i8 i16 i32 i64;
}

#[standard]
impl Neg for i128 {
    #[inherit_overflow_checks]
    fn neg(self) -> Self {
        or_else(0_i128.overflowing_sub(self), || _ = -i8::MIN)
    }
}
