//! The distributions. Each maps a fixed number of words to a value and rejects none, so that lanes stay in step and a
//! draw's place in the stream is known in advance.

use std::ops::{Range, RangeInclusive};

use sycl_rs_macros::library;

use crate::device::number::{is_float, is_half};
use crate::intrinsics::{add, convert, mul_add, sub};
use crate::math::format::{Float, negate_if};
use crate::math::logarithm::ln_of_normal;
use crate::{DeviceType, Number, Real};

/// What [`Philox::sample`](super::Philox::sample) and [`Queue::fill_random`](crate::Queue::fill_random) draw from:
/// [`Uniform`], [`Normal`], [`Exponential`], or a range of numbers. Other crates are not meant to implement it.
///
/// The integers of a range are equally likely, to within one part in 2³².
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no distribution of `{T}`",
    note = "there are `Uniform`, `start..end` and `start..=end` for numbers, and `Normal` and `Exponential` for floats"
)]
#[library]
pub trait Distribution<T> {
    #[doc(hidden)]
    type __Parameters: DeviceType + Copy;

    /// The words that a draw takes: 1, 2 or 4.
    #[doc(hidden)]
    const __WORDS: u64;

    #[doc(hidden)]
    const __REQUIREMENT: &'static str;

    #[doc(hidden)]
    fn __parameters(distribution: Self) -> Self::__Parameters;

    #[doc(hidden)]
    fn __is_valid(parameters: Self::__Parameters) -> bool;

    #[doc(hidden)]
    fn __assert_valid(parameters: Self::__Parameters);

    #[doc(hidden)]
    fn __value(parameters: Self::__Parameters, words: [u32; 4]) -> T;
}

/// All values of an integer type or of `bool`, each as likely as any other. For a float it is the multiples of half
/// its `EPSILON` in `0.0..1.0`.
#[doc(alias = "StandardUniform", alias = "uniform_distribution")]
#[library]
#[derive(Clone, Copy, Debug, Default)]
pub struct Uniform;

/// The normal distribution. Its draws reach 6.3 standard deviations in `f32`, and 9.1 in `f64`.
#[doc(alias = "gaussian", alias = "normal_distribution")]
#[library]
#[derive(Clone, Copy, Debug)]
pub struct Normal<T> {
    /// The mean, which has to be finite.
    pub mean: T,
    /// The standard deviation, which has to be finite and not negative.
    pub std_dev: T,
}

/// The exponential distribution, whose mean is `1 / rate`.
#[doc(alias = "Exp", alias = "exponential_distribution")]
#[library]
#[derive(Clone, Copy, Debug)]
pub struct Exponential<T> {
    /// The rate, which has to be positive.
    pub rate: T,
}

macro_rules! distributions {
    ($([$($generics:tt)*] $this:ident: $distribution:ty => $value:ty, $count:expr;
        let $parameters:tt: $types:ty = $taken:expr;
        require $is_valid:expr, $requirement:tt;
        |$words:tt| $draw:expr;
    )*) => {$(
        #[library]
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, reason = "a condition need not use every parameter")]
        impl<$($generics)*> Distribution<$value> for $distribution {
            type __Parameters = $types;

            const __WORDS: u64 = $count;
            const __REQUIREMENT: &'static str = $requirement;

            fn __parameters($this: Self) -> $types {
                $taken
            }

            fn __is_valid($parameters: $types) -> bool {
                $is_valid
            }

            fn __assert_valid(parameters: $types) {
                assert!(<Self as Distribution<$value>>::__is_valid(parameters), $requirement);
            }

            fn __value($parameters: $types, $words: [u32; 4]) -> $value {
                $draw
            }
        }
    )*};
}

distributions! {
    [T: Number] uniform: Uniform => T, words_of::<T>();
    let (): () = ();
    require true, "";
    |words| if const { is_float::<T>() } { unit::<T>(words) } else { joined(words[0], words[1]).cast() };

    [] uniform: Uniform => bool, 1;
    let (): () = ();
    require true, "";
    |words| words[0] >> 31 != 0;

    [T: Number] range: Range<T> => T, range_words::<T>();
    let (start, end): (T, T) = (range.start, range.end);
    require start < end && has_finite_width(start, end), "a random number needs a range that is not empty or infinite";
    |words| between(start, end, false, words);

    [T: Number] range: RangeInclusive<T> => T, range_words::<T>();
    let (start, end): (T, T) = (*range.start(), *range.end());
    require start <= end && has_finite_width(start, end), "a random number needs a range that is not empty or infinite";
    |words| between(start, end, true, words);

    [T: Real] normal: Normal<T> => T, words_of::<T>();
    let (mean, std_dev): (T, T) = (normal.mean, normal.std_dev);
    require mean.is_finite() && std_dev.is_finite() && std_dev >= T::ZERO,
        "a normal distribution needs finite parameters, and a standard deviation that is not negative";
    |words| {
        let z = if is_wide::<T>() { normal::<f64>(words).cast() } else { normal::<f32>(words).cast() };
        std_dev.mul_add(z, mean)
    };

    [T: Real] exponential: Exponential<T> => T, words_of::<T>();
    let rate: T = exponential.rate;
    require rate > T::ZERO, "an exponential distribution needs a positive rate";
    |words| (if is_wide::<T>() { decay::<f64>(words).cast::<T>() } else { decay::<f32>(words).cast() }) / rate;
}

const fn words_of<T>() -> u64 {
    size_of::<T>().div_ceil(4) as u64
}

/// An integer in a range takes twice its own words, so that the bias is too small to be seen.
const fn range_words<T: Number>() -> u64 {
    words_of::<T>() * if is_float::<T>() { 1 } else { 2 }
}

#[library]
fn is_wide<T>() -> bool {
    size_of::<T>() > 4
}

#[library]
fn joined(low: u32, high: u32) -> u64 {
    (high as u64) << 32 | low as u64
}

#[library]
fn has_finite_width<T: Number>(start: T, end: T) -> bool {
    !const { is_float::<T>() } || sub(end.__scalar(), start.__scalar()) < T::GREATEST.__scalar()
}

/// A float in `0.0..1.0`.
#[library]
fn unit<T: Number>([low, high, ..]: [u32; 4]) -> T {
    if is_wide::<T>() {
        ((joined(low, high) >> 11) as f64 * const { f64::EPSILON / 2.0 }).cast()
    } else {
        let digits = const { if is_half::<T>() { T::__DIGITS } else { f32::MANTISSA_DIGITS } };
        ((low >> (32 - digits)) as f32 * (1.0 / (1_u32 << digits) as f32)).cast()
    }
}

#[library]
fn between<T: Number>(start: T, end: T, has_end: bool, words: [u32; 4]) -> T {
    let (first, last) = (start.__scalar(), end.__scalar());
    if const { is_float::<T>() } {
        // Rounding can reach the end.
        let x = T::__from_scalar(mul_add(unit::<T::__Scalar>(words), sub(last, first), first));
        return if x < end || has_end && x == end { x } else { start };
    }
    // The offset is the whole part of the product of a random fraction and the range's width, which can be 2⁶⁴.
    let width = end.cast::<u64>().wrapping_sub(start.cast()).wrapping_add(has_end as u64);
    let (low, high) = (joined(words[0], words[1]), joined(words[2], words[3]));
    let carry = low.carrying_mul(width, 0).1;
    let offset = match width {
        _ if !is_wide::<T>() => carry,
        0 => high,
        _ => high.carrying_mul(width, carry).1,
    };
    T::__from_scalar(add(first, convert(offset)))
}

/// The middle of one of 2³² or 2⁶⁴ equal parts of `0.0..1.0`, rounded. Near zero, where a distribution has its tail,
/// no bit is lost.
#[library]
fn open_unit<T: Float>(low: u32, high: u32) -> T {
    let (part, step) = if is_wide::<T>() {
        (joined(low, high).cast::<T>(), T::from_f64(const { 0.5 / (1_u64 << 63) as f64 }))
    } else {
        (low.cast::<T>(), T::from_f64(const { 1.0 / (1_u64 << 32) as f64 }))
    };
    part.mul_add(step, step * T::HALF)
}

/// The quantile function of the exponential distribution.
#[library]
fn decay<T: Float>([low, high, ..]: [u32; 4]) -> T {
    T::ZERO - ln_of_normal(open_unit::<T>(low, high))
}

/// The quantile function of the normal distribution, in the form of Giles's "Approximating the erfinv function". The
/// lowest bit gives the sign, and the others the probability of a greater magnitude.
#[library]
fn normal<T: Float>([low, high, ..]: [u32; 4]) -> T {
    let beyond = open_unit::<T>(low & !1, high) + open_unit::<T>(0, 0);
    let w = -ln_of_normal(beyond * (T::TWO - beyond));
    let ratio = if w <= T::from_f64(6.25) {
        T::normal_body(w - T::from_f64(3.125))
    } else {
        T::normal_tail(w.sqrt() - T::from_f64(4.0))
    };
    negate_if(low & 1 != 0, (T::ONE - beyond) * ratio)
}
