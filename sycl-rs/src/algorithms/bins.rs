//! Finds a value's bin, which is `(x - start) * bins / width` rounded down, as exact arithmetic would.

use sycl_rs_macros::library;

use crate::device::work_group::entry;
use crate::{Number, Real};

/// Bins over a range of integers. The division is a multiplication by `bins / width` in fixed point.
#[library]
#[derive(Clone, Copy)]
pub(super) struct IntegerBins<T> {
    start: T,
    last: T,
    whole: u64,
    /// The fractional part, with its high word first. The number is rounded up, with twice the bits of any
    /// width, so that the excess never adds up to a step of `1 / width`.
    fraction: [u64; 2],
}

impl<T: Number> IntegerBins<T> {
    /// Gives `None` if the range is empty.
    pub(super) fn new([start, end]: [T; 2], has_end: bool, bins: usize) -> Option<Self> {
        let last = if has_end { (start <= end).then_some(end) } else { (start < end).then(|| end - T::ONE) }?;
        let (bins, width) = (bins as u128, u128::from(distance(start, last)) + 1);
        let rest = (bins % width) << 64;
        let fraction = if is_narrow::<T>() {
            [rest.div_ceil(width), 0]
        } else {
            [rest / width, ((rest % width) << 64).div_ceil(width)]
        };
        Some(Self { start, last, whole: (bins / width) as u64, fraction: fraction.map(|word| word as u64) })
    }
}

#[library]
impl<T: Number> IntegerBins<T> {
    pub(super) fn find(self, x: T) -> Option<usize> {
        if x < self.start || self.last < x {
            return None;
        }
        let (offset, [high, low]) = (distance(self.start, x), self.fraction);
        let carry = if is_narrow::<T>() { 0 } else { offset.carrying_mul(low, 0).1 };
        Some((offset * self.whole + offset.carrying_mul(high, carry).1) as usize)
    }
}

#[library]
fn is_narrow<T>() -> bool {
    size_of::<T>() <= 4
}

/// The difference `to - from` of two integers, where `from <= to`.
#[library]
fn distance<T: Number>(from: T, to: T) -> u64 {
    let distance = to.cast::<u64>().wrapping_sub(from.cast());
    if is_narrow::<T>() { distance as u32 as u64 } else { distance }
}

/// Bins over a range of floats, whose number is exact in `T`. An estimate settles nearly all values, and those that it
/// leaves near an edge are compared with that exactly. Neither needs a wider type.
#[library]
#[derive(Clone, Copy)]
pub(super) struct FloatBins<T> {
    start: T,
    last: T,
    bins: T,
    /// A power of two that keeps all the arithmetic from overflowing.
    scale: T,
    /// The range's ends, after [`scaled`].
    ends: [T; 2],
    /// Numbers that are so far below and above `bins / width` that a position lies between its two estimates.
    densities: [T; 2],
}

impl<T: Real> FloatBins<T> {
    /// Gives `None` unless the range is finite and has some width.
    pub(super) fn new([start, end]: [T; 2], has_end: bool, bins: usize) -> Option<Self> {
        if !(start < end && start.is_finite() && end.is_finite()) {
            return None;
        }
        let large = T::from_f64(2_f64.powi(if is_narrow::<T>() { 80 } else { 640 }));
        let scale = match start.abs().max(end.abs()) {
            size if size > large => large.recip(),
            size if size < large.sqrt().recip() => large,
            _ => T::ONE,
        };
        let (bins, ends) = (bins.cast::<T>(), [start, end].map(|x| scaled(x, scale)));
        let density = bins / (ends[1] - ends[0]);
        // Five roundings go into an estimate, each by at most half of `EPSILON`. With bins from zero whose width is a
        // power of two there are none, and it is common for all values to be on the edges of such bins.
        let is_power_of_two = density == T::from_f64(f64::from_bits(density.cast::<f64>().to_bits() >> 52 << 52));
        let is_exact = start == T::ZERO && is_power_of_two && density * ends[1] == bins;
        let error = if is_exact { T::ZERO } else { T::from_f64(3.0) * T::EPSILON };
        let densities = [density * (T::ONE - error), density * (T::ONE + error)];
        Some(Self { start, last: if has_end { end } else { end.next_down() }, bins, scale, ends, densities })
    }
}

#[library]
impl<T: Real> FloatBins<T> {
    /// Finds a value's bin. The end of an inclusive range gets the number after the last bin's.
    pub(super) fn find(self, x: T) -> Option<usize> {
        if !(self.start <= x && x <= self.last) {
            return None;
        }
        let offset = x * self.scale - self.ends[0];
        let (least, mut bin) = (offset * self.densities[0], (offset * self.densities[1]).floor());
        if least < bin {
            bin = bin.min(self.bins);
            while least < bin && self.is_below(x, bin) {
                bin -= T::ONE;
            }
        }
        Some(if is_narrow::<T>() { bin.cast::<u32>() as usize } else { bin.cast() })
    }

    /// Whether `x * bins < start * (bins - bin) + end * bin`, which says that `x` is in an earlier bin.
    fn is_below(self, x: T, bin: T) -> bool {
        let [start, end] = self.ends;
        let [a, b] = two_product(scaled(x, self.scale), self.bins);
        let ([c, d], [e, f]) = (two_product(start, bin - self.bins), two_product(end, -bin));
        is_sum_negative([a, b, c, d, e, f])
    }
}

/// Makes the terms one of Shewchuk's expansions, in which each that is not zero outweighs all before it.
#[library]
fn is_sum_negative<T: Real, const N: usize>(mut terms: [T; N]) -> bool {
    #[unroll]
    for new in 1..N {
        #[unroll]
        for old in 0..new {
            let terms = &mut terms[..];
            (*entry(terms, new), *entry(terms, old)) = two_sum(*entry(terms, new), *entry(terms, old));
        }
    }
    terms.into_iter().fold(false, |is_negative, term| if term == T::ZERO { is_negative } else { term < T::ZERO })
}

/// Multiplies by `scale`. A product that would underflow keeps only its sign, since it is so far below the range's size
/// that nothing else can decide a comparison.
#[library]
fn scaled<T: Real>(x: T, scale: T) -> T {
    let is_lost = scale < T::ONE && x != T::ZERO && (x * scale).abs() < T::MIN_POSITIVE;
    if is_lost { T::MIN_POSITIVE.copysign(x) } else { x * scale }
}

/// The rounded product and its error, which cannot underflow since `whole` is a whole number.
#[library]
fn two_product<T: Real>(x: T, whole: T) -> [T; 2] {
    let product = x * whole;
    [product, x.mul_add(whole, -product)]
}

/// Knuth's rounded sum and its error.
#[library]
fn two_sum<T: Real>(x: T, y: T) -> (T, T) {
    let sum = x + y;
    let from_y = sum - x;
    (sum, (x - (sum - from_y)) + (y - from_y))
}
