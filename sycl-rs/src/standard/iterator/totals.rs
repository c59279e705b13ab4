//! `Sum` and `Product`.

use std::iter::{Product, Sum};

use sycl_rs_macros::standard;

#[standard]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `Sum<{T}>` in device code",
    note = "put #[device] on the impl"
)]
pub trait SumTwin<T = Self>: Sum<T> {
    fn sum<I: Iterator<Item = T>>(items: I) -> Self;
}

#[standard]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `Product<{T}>` in device code",
    note = "put #[device] on the impl"
)]
pub trait ProductTwin<T = Self>: Product<T> {
    fn product<I: Iterator<Item = T>>(items: I) -> Self;
}

macro_rules! numbers {
    ($($ty:ident)*: $zero:expr, $one:expr) => {$(
        numbers!(@ [] $ty, $ty, $zero, $one);
        numbers!(@ ['a] $ty, &'a $ty, $zero, $one);
    )*};
    (@ [$($lifetime:tt)?] $ty:ident, $item:ty, $zero:expr, $one:expr) => {
        #[standard]
        impl<$($lifetime)?> Sum<$item> for $ty {
            #[inherit_overflow_checks]
            fn sum<I: Iterator<Item = $item>>(items: I) -> $ty {
                items.fold($zero, |sum, item| sum + item)
            }
        }

        #[standard]
        impl<$($lifetime)?> Product<$item> for $ty {
            #[inherit_overflow_checks]
            fn product<I: Iterator<Item = $item>>(items: I) -> $ty {
                items.fold($one, |product, item| product * item)
            }
        }
    };
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize i128 u128: 0, 1);
// Minus zero is the identity of addition.
numbers!(f32 f64: -0.0, 1.0);
