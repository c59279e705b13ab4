//! The elements of buffers, and the comparison of two results.

use rayon::prelude::*;
use sycl_rs::DeviceType;

use crate::Result;
use crate::harness::check_one;

/// A type that has the same layout in Rust, on the device and in CUDA C++.
pub(super) trait Element: DeviceType + Copy + Send + Sync {
    fn numbers(self) -> impl Iterator<Item = f64>;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Element for $number {
            fn numbers(self) -> impl Iterator<Item = f64> {
                std::iter::once(self.into())
            }
        }
    )*};
}
numbers!(i8, u8, u16, u32, i32, half::f16, f32, f64);

impl<T: Element, const N: usize> Element for [T; N] {
    fn numbers(self) -> impl Iterator<Item = f64> {
        self.into_iter().flat_map(T::numbers)
    }
}

/// Fails unless every number is near its counterpart. A NaN is near nothing.
pub(super) fn agree<T: Element>(found: &[T], expected: &[T], tolerance: f64) -> Result<()> {
    let check = |(index, (found, expected)): (usize, (&T, &T))| {
        let mut numbers = found.numbers().zip(expected.numbers());
        numbers.try_for_each(|(a, b)| check_one(index, a, tolerance, b)).map_err(|error| error.to_string())
    };
    Ok(found.par_iter().zip_eq(expected).enumerate().try_for_each(check)?)
}
