//! glam's vectors, matrices and quaternions.
//!
//! Each formula rounds where glam's does. On the host glam keeps a `Vec4` and a `Quat` in a SIMD register, and then
//! adds their lanes in an order that depends on the architecture. Device code follows the host that it is built for.

mod matrix;
mod quaternion;
mod vector;

use sycl_rs_codegen::quote::Callee;

use crate::quotation::twin::{Quote, Twin};

pub(super) mod methods {
    pub use super::matrix::MatrixMethodsList as _;
    pub use super::matrix::{Matrix2Methods as _, Matrix3Methods as _, Matrix4Methods as _, MatrixMethods as _};
    pub use super::matrix::{Matrix2MethodsList as _, Matrix3MethodsList as _, Matrix4MethodsList as _};
    pub use super::quaternion::{QuaternionMethods as _, QuaternionMethodsList as _};
    pub use super::vector::methods::*;
}

/// glam's feature `scalar-math` turns SIMD off, and shows only in the alignment.
const USES_SIMD: bool = align_of::<glam::Quat>() == 16;
const USES_SSE2: bool = USES_SIMD && cfg!(target_feature = "sse2");
const USES_NEON: bool = USES_SIMD && cfg!(target_arch = "aarch64");

fn callee_of_binary<A, B, Q: Quote, R>(_twin: impl FnOnce(A, B) -> Twin<Q, R>) -> Callee {
    Q::callee()
}

/// Describes a type whose fields all have one type, and follow each other without padding.
///
/// A type that glam keeps in a SIMD register has its fields only through `Deref`, so `#[standard]` cannot describe it.
macro_rules! describe {
    ($ty:ident: $part:ident, $($field:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl $crate::__private::Aggregate for $ty {
            const IS_STANDARD: bool = true;

            fn shape() -> $crate::__private::Shape {
                use $crate::__private::{Shape, Variant, Witness, host_layout};
                let fields = vec![$((stringify!($field), Witness::of::<$part>())),*];
                let places = Vec::from_iter((0..fields.len()).map(|n| (n * size_of::<$part>(), size_of::<$part>())));
                let variants = vec![Variant { name: "", discriminant: 0, fields }];
                Shape { this: Some(Witness::of::<Self>()), host: host_layout::<Self>(&places), variants }
            }

            fn __variant(&self) -> usize {
                0
            }
        }

        // SAFETY: glam lays the fields out in order, as `repr(C)` does, and any bits are a value of each.
        #[diagnostic::do_not_recommend]
        unsafe impl $crate::DeviceType for $ty {
            const __LEAVES: usize = [$(stringify!($field)),*].len() * <$part>::__LEAVES;

            fn __describe() -> $crate::__private::Ty {
                let fields = [$(stringify!($field)),*].map(|_| <$part>::__describe());
                $crate::__private::record::<Self>(vec![fields.into()])
            }

            fn __flatten(value: &Self, leaves: &mut Vec<u64>) {
                $(<$part>::__flatten(&value.$field, leaves);)*
            }

            fn __assemble(mut leaves: &[u64]) -> Self {
                let mut value = Self::default();
                $(value.$field = $crate::__private::take(&mut leaves);)*
                value
            }
        }

        op!([] $ty: Clone<()> = $crate::standard::values::by_copy::<Self>());

        #[standard]
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&*
            }
        }
    };
}
use describe;

/// Implements a binary operator for values and references by a function of the values.
macro_rules! operator {
    ($left:ty, $tag:ident, $right:ty = $twin:expr) => {
        op!([] $left: $tag<$right> = $crate::standard::glam::callee_of_binary($twin));
        // Lowering follows the surplus references.
        op!([] $left: $tag<&$right> = $crate::standard::glam::callee_of_binary($twin));
        op!([] &$left: $tag<$right> = $crate::standard::glam::callee_of_binary($twin));
        op!([] &$left: $tag<&$right> = $crate::standard::glam::callee_of_binary($twin));
    };
    ($left:ty, $tag:ident $assign:ident, $right:ty = $twin:expr) => {
        operator!($left, $tag, $right = $twin);
        op!([] $left: $assign<$right> = $crate::standard::glam::callee_of_binary(updates::$tag::twin::<$left, $right>));
        op!([] $left: $assign<&$right> = $crate::standard::glam::callee_of_binary(updates::$tag::twin::<$left, $right>));
    };
}
use operator;

/// The assigning form of each operator, under the name of the operator's trait.
mod updates {
    use sycl_rs_macros::standard;

    macro_rules! updates {
        ($($tag:ident $operator:tt)*) => {$(
            #[standard]
            pub(super) fn $tag<L: std::ops::$tag<R, Output = L>, R>(left: &mut L, right: R) {
                *left = *left $operator right;
            }
        )*};
    }
    updates!(Add + Sub - Mul * Div / Rem %);
}
