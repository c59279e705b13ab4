//! Keys that are sorted by their bits.

use sycl_rs_codegen::ir::Scalar;
use sycl_rs_macros::library;

use crate::device::number::is_half;
use crate::intrinsics::bitcast;
use crate::{DeviceType, Function, Number, function};

/// A type that is sorted without comparisons: a [`Number`] or a `bool`.
///
/// Floats are in the order of [`f64::total_cmp`]. So `-0.0` is before `0.0`, and a NaN is beyond the infinity of its
/// sign.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that can be sorted by itself",
    note = "call `sort_by` with a `function!` that gives a number for each element, or compares a pair of elements"
)]
#[library]
pub trait SortKey: DeviceType + Copy {
    /// An unsigned number of the key's size, which has the key's order.
    #[doc(hidden)]
    fn __rank(key: Self) -> u64;
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Number> SortKey for T {
    fn __rank(key: T) -> u64 {
        if const { matches!(T::SCALAR, Scalar::F32) } {
            let bits = bitcast::<T, i32>(key);
            (bits ^ (bits >> 31 | i32::MIN)) as u32 as u64
        } else if const { matches!(T::SCALAR, Scalar::F64) } {
            let bits = bitcast::<T, i64>(key);
            (bits ^ (bits >> 63 | i64::MIN)) as u64
        } else if const { is_half::<T>() } {
            let bits = bitcast::<T, i16>(key);
            (bits ^ (bits >> 15 | i16::MIN)) as u16 as u64
        } else {
            (key.cast::<u64>() ^ T::LEAST.cast::<u64>()) & all_bits::<T>()
        }
    }
}

#[library]
impl SortKey for bool {
    fn __rank(key: bool) -> u64 {
        key as u64
    }
}

#[library]
fn all_bits<K>() -> u64 {
    const { u64::MAX >> (64 - 8 * size_of::<K>()) }
}

/// The direction of a sort by bits.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Radix {
    /// The bits of a rank that are inverted, so that one kernel serves both directions.
    flipped: u64,
}

impl Radix {
    pub(super) const ASCENDING: Self = Self { flipped: 0 };
    pub(super) const DESCENDING: Self = Self { flipped: u64::MAX };

    /// Tells whether the first of two keys is sorted before the second.
    pub(super) fn comparison<'a, K: SortKey>(self) -> Function<'a, (K, K), bool> {
        let radix = self;
        function!(|(first, second): (K, K)| radix.rank(first) < radix.rank(second))
    }
}

#[library]
impl Radix {
    /// A number that is the less, the earlier the key is sorted.
    pub(super) fn rank<K: SortKey>(self, key: K) -> u64 {
        (K::__rank(key) ^ self.flipped) & all_bits::<K>()
    }

    /// The [`digit`] that has so many others before it.
    pub(super) fn nth_digit(self, n: u32) -> u32 {
        (n ^ self.flipped as u32) & 0xff
    }
}

/// A byte of a key's ascending rank. Place 0 is the least significant.
#[library]
pub(super) fn digit<K: SortKey>(key: K, place: u32) -> u32 {
    let (rank, shift) = (K::__rank(key), 8 * place);
    (if size_of::<K>() <= 4 { rank as u32 >> shift } else { (rank >> shift) as u32 }) & 0xff
}
