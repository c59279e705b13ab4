//! The types that matrices are multiplied in.

#[cfg(feature = "half")]
use half::{bf16, f16};
use sycl_rs_codegen::ir::MatrixType;
use sycl_rs_macros::library;

use crate::device::number::is_float;
use crate::host::data::Scalar;
use crate::intrinsics::mul_add;
use crate::sealed::Sealed;
use crate::{Aspect, DeviceType, Number, this_device};

/// An `f32` that has been rounded to 11 significant bits, which matrix units multiply faster. Nothing is rounded to it
/// unless you ask.
///
/// ```
/// use sycl_rs::matrix::Tf32;
///
/// assert_eq!(Tf32::from_f32(2049.0).to_f32(), 2048.0);
/// ```
#[doc(alias = "tf32", alias = "TensorFloat")]
#[library]
#[derive(Clone, Copy, Debug, Default)]
pub struct Tf32(f32);

/// The low bits of an `f32` that a [`Tf32`] lacks.
const DROPPED: u32 = 13;

#[library]
impl Tf32 {
    /// Rounds to the nearest, with ties to even.
    #[doc(alias = "round_to_tf32", alias = "__float_to_tf32")]
    pub fn from_f32(x: f32) -> Self {
        let bits = x.to_bits();
        let rounded = if x.is_nan() { bits | 1 << 22 } else { bits + (1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1) };
        Self(f32::from_bits(rounded >> DROPPED << DROPPED))
    }

    /// The same number, exactly.
    pub fn to_f32(self) -> f32 {
        self.0
    }
}

/// A type whose matrices can be multiplied: `f16`, `bf16`, [`Tf32`], `f32`, `f64` or `i8`.
#[library]
#[diagnostic::on_unimplemented(
    message = "matrices of `{Self}` cannot be multiplied",
    note = "use `f16`, `bf16`, `Tf32`, `f32`, `f64` or `i8`"
)]
pub trait Element: DeviceType + Copy + Sealed {
    /// The type in which products are added up: `f64` for `f64`, `i32` for `i8`, and otherwise `f32`.
    type Sum: Number + Scalar;

    /// The aspect of the devices that multiply this type on a matrix unit. No device has one for `f32`.
    const ASPECT: Option<Aspect>;

    /// What the matrix unit is told, if the device has the aspect.
    #[doc(hidden)]
    const __TYPE: MatrixType;

    /// Whether the device has the aspect.
    #[doc(hidden)]
    fn __has_unit() -> bool;

    #[doc(hidden)]
    const __ZERO: Self;

    /// The same number, exactly.
    fn widen(self) -> Self::Sum;
}

macro_rules! elements {
    ($($(#[$attribute:meta])* $ty:ident in $sum:ident: $unit:ident $(if $aspect:ident)?,
        |$x:ident| $widen:expr, $zero:expr;)*) => {$(
        $(#[$attribute])*
        impl Sealed for $ty {}

        $(#[$attribute])*
        #[library]
        impl Element for $ty {
            type Sum = $sum;

            const ASPECT: Option<Aspect> = [$(Some(Aspect::$aspect),)? None][0];
            const __TYPE: MatrixType = MatrixType::$unit;
            const __ZERO: Self = $zero;

            fn __has_unit() -> bool {
                [$(this_device::has(Aspect::$aspect),)? false][0]
            }

            fn widen(self) -> $sum {
                let $x = self;
                $widen
            }
        }
    )*};
}

elements! {
    #[cfg(feature = "half")]
    f16 in f32: F16 if MatrixF16, |x| x.to_f32(), f16::ZERO;
    #[cfg(feature = "half")]
    bf16 in f32: Bf16 if MatrixBf16, |x| x.to_f32(), bf16::ZERO;
    Tf32 in f32: Tf32 if MatrixTf32, |x| x.to_f32(), Tf32(0.0);
    f32 in f32: Tf32, |x| x, 0.0;
    f64 in f64: F64 if MatrixF64, |x| x, 0.0;
    i8 in i32: I8 if MatrixI8, |x| x as i32, 0;
}

/// Adds `x * y` to a sum. Floats are rounded once, and integers wrap.
#[library]
pub(super) fn accumulate<S: Number + Scalar>(sum: &mut S, x: S, y: S) {
    *sum = if const { is_float::<S>() } { mul_add(x, y, *sum) } else { x * y + *sum };
}
