//! The operators of reductions and scans.

use sycl_rs_macros::library;

use crate::intrinsics::{add, max, min, mul};
use crate::{Integer, Number};

/// An associative way to combine two values. It need not commute: earlier items are always on the left.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// /// The largest value, with the first place where it is found.
/// #[device]
/// struct ArgMax;
///
/// #[device]
/// impl Operator<(f32, u32)> for ArgMax {
///     fn identity(&self) -> (f32, u32) {
///         (f32::NEG_INFINITY, u32::MAX)
///     }
///
///     fn combine(&self, left: (f32, u32), right: (f32, u32)) -> (f32, u32) {
///         if right.0 > left.0 { right } else { left }
///     }
/// }
/// ```
#[library]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot combine values of `{T}`",
    note = "write `#[device] impl Operator<{T}> for {Self}`, with `fn identity(&self)` and \
        `fn combine(&self, left, right)`"
)]
pub trait Operator<T> {
    /// Whether the operands can be swapped. A [`Reducer`](crate::Reducer) needs that, and `joint_reduce` is faster on a
    /// GPU with it.
    const COMMUTES: bool = false;

    /// The atomic instruction that does it, if there is one.
    #[doc(hidden)]
    const __INSTRUCTION: u8 = Instruction::NONE;

    /// The value that changes nothing when it is combined with another.
    #[doc(alias = "known_identity")]
    fn identity(&self) -> T;

    /// Combines two values.
    fn combine(&self, left: T, right: T) -> T;
}

/// The values of [`Operator::__INSTRUCTION`].
pub(super) struct Instruction;

impl Instruction {
    const NONE: u8 = 0;
    pub(super) const ADD: u8 = 1;
    pub(super) const MIN: u8 = 2;
    pub(super) const MAX: u8 = 3;
    pub(super) const AND: u8 = 4;
    pub(super) const OR: u8 = 5;
    pub(super) const XOR: u8 = 6;
}

macro_rules! operator {
    ($(#[$doc:meta])* $name:ident = $instruction:ident: |$left:ident, $right:ident| $combined:expr,
        $(<$($param:ident: $bound:ident)?> $ty:ty = $identity:expr),*) => {
        $(#[$doc])*
        #[library]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        $(#[library]
        #[diagnostic::do_not_recommend]
        impl<$($param: $bound)?> Operator<$ty> for $name {
            const COMMUTES: bool = true;
            const __INSTRUCTION: u8 = Instruction::$instruction;

            fn identity(&self) -> $ty {
                $identity
            }

            fn combine(&self, $left: $ty, $right: $ty) -> $ty {
                $combined
            }
        })*
    };
}

operator! {
    /// Addition. Integers wrap.
    Plus = ADD: |left, right| add(left, right), <T: Number> T = T::ZERO
}
operator! {
    /// Multiplication. Integers wrap.
    #[doc(alias = "multiplies")]
    Times = NONE: |left, right| mul(left, right), <T: Number> T = T::ONE
}
operator! {
    /// The lesser value. A NaN is passed over, as in [`f64::min`]. Of two zeros it keeps the left.
    #[doc(alias = "minimum")]
    Min = MIN: |left, right| if left == right { left } else { min(left, right) }, <T: Number> T = T::GREATEST
}
operator! {
    /// The greater value. A NaN is passed over, as in [`f64::max`]. Of two zeros it keeps the left.
    #[doc(alias = "maximum")]
    Max = MAX: |left, right| if left == right { left } else { max(left, right) }, <T: Number> T = T::LEAST
}
operator! {
    /// `&` on integers or `bool`.
    #[doc(alias = "bit_and", alias = "logical_and")]
    And = AND: |left, right| left & right, <T: Integer> T = !T::ZERO, <> bool = true
}
operator! {
    /// `|` on integers or `bool`.
    #[doc(alias = "bit_or", alias = "logical_or")]
    Or = OR: |left, right| left | right, <T: Integer> T = T::ZERO, <> bool = false
}
operator! {
    /// `^` on integers or `bool`.
    #[doc(alias = "bit_xor")]
    Xor = XOR: |left, right| left ^ right, <T: Integer> T = T::ZERO, <> bool = false
}
