//! Correctly rounded `f32` division and square root, for a device whose own may be a few ulps off.
//!
//! The device's instruction only gives an estimate of the significand. The remainder of that estimate is small enough
//! to be exact in wrapping 32-bit integers, and tells how to correct and round it. Any estimate within 8 ulps will do.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Shl, Shr, Sub};

use crate::ir::{BinaryOp, CompareOp, Op, Scalar, UnaryOp, Value};

const FRACTION_BITS: i32 = 23;
const BIAS: i32 = 127;
const INFINITY: i32 = f32::INFINITY.to_bits().cast_signed();
const NAN: i32 = f32::NAN.to_bits().cast_signed();

/// Emits an instruction, and gives its result.
type Emitter<'e> = &'e dyn Fn(Op, &[Value]) -> Value;

/// The quotient of two operands, or the square root of one.
pub(super) fn rounded(emit: Emitter, operands: &[Value]) -> Value {
    let number = |value| Number { emit, value };
    match *operands {
        [x] => square_root(number(x)),
        [x, y] => exact_reciprocal(y).map_or_else(|| quotient(number(x), number(y)), |factor| number(x) * factor),
        _ => unreachable!("the kernel is verified"),
    }
    .value
}

/// The reciprocal of a constant, if both are normal powers of two.
fn exact_reciprocal(divisor: Value) -> Option<f32> {
    let bits = divisor.bits().filter(|bits| bits.trailing_zeros() >= FRACTION_BITS as u32)?;
    Some(f32::from_bits(bits as u32).recip()).filter(|reciprocal| reciprocal.is_normal())
}

fn quotient<'e>(x: Number<'e>, y: Number<'e>) -> Number<'e> {
    let sign = x.bits().binary(BinaryOp::Xor, y.bits()) & i32::MIN;
    let (x, y) = (x.bits() & i32::MAX, y.bits() & i32::MAX);
    let ((dividend, x_exponent), (divisor, y_exponent)) = (unpack(x), unpack(y));
    let carry = dividend.less(divisor).convert(Scalar::I32);
    let (dividend, exponent) = (dividend << carry, x_exponent - y_exponent - carry + BIAS);

    // The quotient is from 1 to 2. `digits` gets its first 25 bits.
    let reciprocal = x.with(1.0) / divisor.float();
    let estimate = (dividend.float() * reciprocal * 1_048_576.0).nearest() << 4;
    let remainder = |digits: Number<'e>| (dividend << 24) - digits * divisor;
    let nearest = estimate + (remainder(estimate).float() * reciprocal).nearest();
    let rest = remainder(nearest);
    let digits = nearest + (rest >> 31);
    let is_inexact = rest.compare(CompareOp::Ne, 0).convert(Scalar::I32);
    let ordinary = pack(digits << 1 | is_inexact, exponent);

    let (least, greatest) = (x.min(y), x.max(y));
    let is_nan = x.with(INFINITY).less(greatest) | x.compare(CompareOp::Eq, y);
    let special = is_nan.select(NAN, x.less(y).select(0, INFINITY));
    ((x.with(0).less(least) & greatest.less(INFINITY)).select(ordinary, special) | sign).bitcast(Scalar::F32)
}

fn square_root<'e>(x: Number<'e>) -> Number<'e> {
    let bits = x.bits();
    let (significand, exponent) = unpack(bits & i32::MAX);
    let doubled = exponent + BIAS;
    let significand = significand << (doubled & 1);

    // The root of this square has 24 bits, and is never halfway between two integers.
    let rough = (significand.float() * 8_388_608.0).unary(UnaryOp::Sqrt);
    let estimate = (rough * 0.125).nearest() << 3;
    let remainder = |root: Number<'e>| (significand << FRACTION_BITS) - root * root;
    let close = estimate + (remainder(estimate).float() * (x.with(0.5) / rough)).nearest();
    let rest = remainder(close);
    let root = close + close.less(rest).convert(Scalar::I32) - (rest + close).less(1).convert(Scalar::I32);
    let ordinary = (((doubled >> 1) - 1) << FRACTION_BITS) + root;

    let special = x.less(0.0).select(NAN, bits);
    (x.with(0).less(bits) & bits.less(INFINITY)).select(ordinary, special).bitcast(Scalar::F32)
}

/// The 24-bit significand and the biased exponent of a positive finite float. A subnormal's exponent is below 1.
fn unpack(bits: Number<'_>) -> (Number<'_>, Number<'_>) {
    let exponent = (bits >> FRACTION_BITS).max(1);
    let significand = bits - ((exponent - 1) << FRACTION_BITS);
    let shift = significand.unary(UnaryOp::LeadingZeros) - (31 - FRACTION_BITS);
    (significand << shift, exponent - shift)
}

/// The bits of the nearest float, with ties to even. `digits` has a significand, a guard bit and a sticky bit.
fn pack<'e>(digits: Number<'e>, exponent: Number<'e>) -> Number<'e> {
    let stored = exponent.max(1);
    let dropped = (stored - exponent).min(25) + 2;
    let below_half = (digits.with(1) << (dropped - 1)) - 1;
    let significand = (digits + below_half + (digits >> dropped & 1)) >> dropped;
    exponent.less(255).select(((stored - 1) << FRACTION_BITS) + significand, INFINITY)
}

/// An `i32`, an `f32` or a `bool`, whose operators emit instructions.
#[derive(Clone, Copy)]
struct Number<'e> {
    emit: Emitter<'e>,
    value: Value,
}

trait Operand {
    fn value(self) -> Value;
}

impl Operand for Number<'_> {
    fn value(self) -> Value {
        self.value
    }
}

impl Operand for i32 {
    fn value(self) -> Value {
        Value::constant(Scalar::I32, self.cast_unsigned().into())
    }
}

impl Operand for f32 {
    fn value(self) -> Value {
        Value::constant(Scalar::F32, self.to_bits().into())
    }
}

impl Number<'_> {
    /// Wraps another value with the same emitter.
    fn with(self, other: impl Operand) -> Self {
        Self { value: other.value(), ..self }
    }

    fn apply(self, op: Op, args: &[Value]) -> Self {
        Self { value: (self.emit)(op, args), ..self }
    }

    fn unary(self, op: UnaryOp) -> Self {
        self.apply(Op::Unary(op), &[self.value])
    }

    fn binary(self, op: BinaryOp, other: impl Operand) -> Self {
        self.apply(Op::Binary(op), &[self.value, other.value()])
    }

    fn min(self, other: impl Operand) -> Self {
        self.binary(BinaryOp::Min, other)
    }

    fn max(self, other: impl Operand) -> Self {
        self.binary(BinaryOp::Max, other)
    }

    fn compare(self, op: CompareOp, other: impl Operand) -> Self {
        self.apply(Op::Compare(op), &[self.value, other.value()])
    }

    fn less(self, other: impl Operand) -> Self {
        self.compare(CompareOp::Lt, other)
    }

    fn select(self, then: impl Operand, otherwise: impl Operand) -> Self {
        self.apply(Op::Select, &[self.value, then.value(), otherwise.value()])
    }

    fn convert(self, to: Scalar) -> Self {
        self.apply(Op::Convert(to), &[self.value])
    }

    fn float(self) -> Self {
        self.convert(Scalar::F32)
    }

    fn bitcast(self, to: Scalar) -> Self {
        self.apply(Op::Bitcast(to), &[self.value])
    }

    fn bits(self) -> Self {
        self.bitcast(Scalar::I32)
    }

    /// The integer that is nearest to a float below 2²². A conversion would take more instructions, to saturate.
    fn nearest(self) -> Self {
        const UNIT_SPACING: f32 = 12_582_912.0;
        (self + UNIT_SPACING).bits() - UNIT_SPACING.to_bits().cast_signed()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)*) => {$(
        impl<T: Operand> $name<T> for Number<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Shl shl Shl, Shr shr Shr, BitAnd bitand And, BitOr bitor Or,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::evaluate;

    /// Evaluates the instructions as a device does whose division and root are off by so many ulps.
    fn confirm(operands: &[f32], error: i64, expected: f32) {
        let loosely = |op: Op, args: &[Value]| {
            let bits = std::array::from_fn(|i| args.get(i).and_then(|arg| arg.bits()).unwrap_or(0));
            let error = if matches!(op, Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt)) { error } else { 0 };
            let exact = evaluate(op, args[0].ty(), bits).unwrap();
            Value::constant(op.result(args).unwrap(), exact.wrapping_add_signed(error))
        };
        let found = rounded(&loosely, &Vec::from_iter(operands.iter().map(|&x| x.value())));
        let found = f32::from_bits(found.bits().unwrap() as u32);
        let is_right = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
        assert!(is_right, "{operands:?} give {found:e}, not {expected:e}, from an estimate that is {error} ulps off");
    }

    #[test]
    fn loose_estimates_give_the_hosts_bits() {
        let fractions = [0, 1, 2, 3, 0x35_04f3, 0x40_0000, 0x55_5555, 0x7f_fffe, 0x7f_ffff];
        let edges = [0, 1, 2, 24, 126, 127, 128, 151, 253, 254, 255, 256, 383, 511].into_iter();
        let edges = Vec::from_iter(edges.flat_map(|top| fractions.map(|low| f32::from_bits(top << 23 | low))));
        let pairs = Vec::from_iter(edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))));
        let mut random = fastrand::Rng::with_seed(17);
        let mut float = || f32::from_bits(random.u32(..));
        let randoms = Vec::from_iter((0..50_000).map(|_| (float(), float())));
        for ((x, y), error) in pairs.into_iter().chain(randoms).zip((-8..=8).cycle()) {
            confirm(&[x, y], error, x / y);
            confirm(&[y], error, y.sqrt());
        }
    }
}
