//! The operators of reductions and scans.

use sycl_rs_macros::library;

use super::number::{is_float, is_half};
use super::work_group::entry;
use crate::intrinsics::{add, max, min, mul, same};
use crate::{Integer, Number};

/// An associative way to combine two values. The operands need not commute, since earlier items are always on the left.
///
/// A built-in operator combines arrays and tuples field by field, and a tuple of operators gives each field its own.
/// Tuples have two to four fields, and can be nested.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let (queue, x) = (Queue::new()?, Buffer::from([1.0_f32, -2.0, 4.0]));
/// assert_eq!(queue.transform_reduce(&x, Plus, function!(|x: f32| (x, x * x)))?, (3.0, 21.0));
/// assert_eq!(queue.reduce((&x, &x), (Min, Max))?, (-2.0, 4.0));
/// # Ok::<(), sycl_rs::Error>(())
/// ```
///
/// An operator of your own implements this trait:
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
    note = "if `{Self}` or `{T}` is a type of yours, write `#[device] impl Operator<{T}> for {Self}`, with \
        `fn identity(&self)` and `fn combine(&self, left, right)`",
    note = "otherwise write that impl for an operator of your own: `#[device] #[derive(Clone, Copy)] struct Combine;`"
)]
pub trait Operator<T> {
    /// Whether the operands can be swapped. A [`Reducer`](crate::Reducer) needs that, and it makes `joint_reduce`
    /// faster on a GPU.
    const COMMUTES: bool = false;

    /// The atomic instruction that combines, if there is one.
    #[doc(hidden)]
    const __INSTRUCTION: u8 = Instruction::NONE;

    /// Whether every grouping of the operands gives the same bits, as with integers and not with floats.
    #[doc(hidden)]
    const __IS_EXACT: bool = false;

    /// The value that changes nothing when it is combined with another.
    #[doc(alias = "known_identity")]
    fn identity(&self) -> T;

    /// Combines two values.
    fn combine(&self, left: T, right: T) -> T;

    /// Makes the operator of a reducer, which the host has checked to hold no data.
    #[doc(hidden)]
    fn __unit() -> Self
    where
        Self: Sized,
    {
        same(())
    }
}

/// The values of [`Operator::__INSTRUCTION`].
pub(super) struct Instruction;

impl Instruction {
    pub(super) const NONE: u8 = 0;
    pub(super) const ADD: u8 = 1;
    pub(super) const MIN: u8 = 2;
    pub(super) const MAX: u8 = 3;
    pub(super) const AND: u8 = 4;
    pub(super) const OR: u8 = 5;
    pub(super) const XOR: u8 = 6;
}

/// Lets a built-in operator combine tuples.
macro_rules! each_field {
    ($name:ident: $($field:ident $index:tt)*) => {
        #[library]
        #[diagnostic::do_not_recommend]
        impl<$($field),*> Operator<($($field),*)> for $name
        where
            $(Self: Operator<$field>),*
        {
            const COMMUTES: bool = true;
            const __IS_EXACT: bool = $(<Self as Operator<$field>>::__IS_EXACT)&&*;

            fn identity(&self) -> ($($field),*) {
                ($(Operator::<$field>::identity(self)),*)
            }

            fn combine(&self, left: ($($field),*), right: ($($field),*)) -> ($($field),*) {
                ($(Operator::<$field>::combine(self, left.$index, right.$index)),*)
            }
        }
    };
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
            const __IS_EXACT: bool = true $(&& !is_float::<$param>())?;

            fn identity(&self) -> $ty {
                $identity
            }

            fn combine(&self, $left: $ty, $right: $ty) -> $ty {
                $combined
            }
        })*

        #[library]
        #[diagnostic::do_not_recommend]
        impl<T: Copy, const N: usize> Operator<[T; N]> for $name
        where
            Self: Operator<T>,
        {
            const COMMUTES: bool = true;
            const __IS_EXACT: bool = <Self as Operator<T>>::__IS_EXACT;

            fn identity(&self) -> [T; N] {
                [Operator::<T>::identity(self); N]
            }

            fn combine(&self, mut left: [T; N], mut right: [T; N]) -> [T; N] {
                for index in 0..N {
                    let field = entry(&mut left, index);
                    *field = Operator::<T>::combine(self, *field, *entry(&mut right, index));
                }
                left
            }
        }

        each_field!($name: A 0 B 1);
        each_field!($name: A 0 B 1 C 2);
        each_field!($name: A 0 B 1 C 2 D 3);
    };
}

operator! {
    /// Addition. Integers wrap.
    Plus = ADD: |left, right| T::__from_scalar(add(left.__scalar(), right.__scalar())), <T: Number> T = T::ZERO
}
operator! {
    /// Multiplication. Integers wrap.
    #[doc(alias = "multiplies")]
    Times = NONE: |left, right| T::__from_scalar(mul(left.__scalar(), right.__scalar())), <T: Number> T = T::ONE
}
operator! {
    /// The lesser value. A NaN is passed over, as in [`f64::min`]. Of two zeros the left is kept.
    #[doc(alias = "minimum")]
    Min = MIN: |left, right| extremum::<T, true>(left, right), <T: Number> T = T::GREATEST
}
operator! {
    /// The greater value. A NaN is passed over, as in [`f64::max`]. Of two zeros the left is kept.
    #[doc(alias = "maximum")]
    Max = MAX: |left, right| extremum::<T, false>(left, right), <T: Number> T = T::LEAST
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

#[library]
fn extremum<T: Number, const IS_MIN: bool>(left: T, right: T) -> T {
    if const { is_half::<T>() } {
        // Choosing an operand saves rounding the result.
        if left.cast::<f32>().is_nan() || (if IS_MIN { right < left } else { right > left }) { right } else { left }
    } else if left == right {
        left
    } else {
        let (x, y) = (left.__scalar(), right.__scalar());
        T::__from_scalar(if IS_MIN { min(x, y) } else { max(x, y) })
    }
}

macro_rules! tuples {
    ($($($op:ident $field:ident $index:tt)*;)*) => {$(
        #[library]
        #[diagnostic::do_not_recommend]
        impl<$($field, $op: Operator<$field>),*> Operator<($($field),*)> for ($($op),*) {
            const COMMUTES: bool = $(<$op as Operator<$field>>::COMMUTES)&&*;
            const __IS_EXACT: bool = $(<$op as Operator<$field>>::__IS_EXACT)&&*;

            fn identity(&self) -> ($($field),*) {
                ($(self.$index.identity()),*)
            }

            fn combine(&self, left: ($($field),*), right: ($($field),*)) -> ($($field),*) {
                ($(self.$index.combine(left.$index, right.$index)),*)
            }

            fn __unit() -> Self {
                ($(<$op as Operator<$field>>::__unit()),*)
            }
        }
    )*};
}

tuples! {
    P A 0 Q B 1;
    P A 0 Q B 1 R C 2;
    P A 0 Q B 1 R C 2 S D 3;
}

#[cfg(feature = "num-complex")]
mod complex {
    use num_complex::Complex;

    use super::*;
    use crate::Real;

    macro_rules! complex {
        ($($name:ident = $re:ident, |$z:ident, $w:ident| $combined:expr;)*) => {$(
            #[library]
            #[diagnostic::do_not_recommend]
            impl<T: Real> Operator<Complex<T>> for $name {
                const COMMUTES: bool = true;

                fn identity(&self) -> Complex<T> {
                    Complex { re: T::$re, im: T::ZERO }
                }

                fn combine(&self, $z: Complex<T>, $w: Complex<T>) -> Complex<T> {
                    $combined
                }
            }
        )*};
    }

    complex! {
        Plus = ZERO, |z, w| Complex { re: z.re + w.re, im: z.im + w.im };
        Times = ONE, |z, w| Complex { re: z.re * w.re - z.im * w.im, im: z.re * w.im + z.im * w.re };
    }
}
