//! Literals, casts and comparisons of `u128` and `i128`. Their arithmetic is in the library.
//!
//! A device holds such an integer as a tuple of its halves. The high half has the integer's signedness.

use super::memory::Rvalue;
use super::{Flow, Lowerer};
use crate::ir::{BinaryOp, CompareOp, Op, Scalar, UnaryOp, Value};
use crate::types::Type;

/// The low half, and the high one.
pub(super) type Halves = [Value; 2];

const TWO_TO_THE_64: f64 = (1_u128 << 64) as f64;

pub(super) fn constant(bits: u128, high: Scalar) -> Halves {
    [Value::from(bits as u64), Value::constant(high, (bits >> 64) as u64)]
}

impl Lowerer<'_> {
    /// The halves of a number, if it has 128 bits. Any other number is one leaf.
    pub(super) fn halves(&mut self, number: &Rvalue) -> Flow<Option<Halves>> {
        let number = self.dereference_to(number.clone(), 0)?;
        Ok(self.leaves(number).try_into().ok())
    }

    pub(super) fn int128(&mut self, halves: Halves) -> Rvalue {
        self.assemble(Type::tuple(halves.map(|half| Type::scalar(half.ty())).into()), halves.into())
    }

    pub(super) fn compare_halves(&mut self, op: CompareOp, [x_low, x_high]: Halves, [y_low, y_high]: Halves) -> Value {
        let is_tie = self.ir.compare(CompareOp::Eq, x_high, y_high);
        let (by_low, by_high) = (self.ir.compare(op, x_low, y_low), self.ir.compare(op, x_high, y_high));
        self.select(is_tie, by_low, by_high)
    }

    /// `x as u128`, or `x as i128` if `high` is signed.
    pub(super) fn widen(&mut self, x: Value, high: Scalar) -> Halves {
        if x.ty().is_float() {
            return self.float_to_halves(x, high);
        }
        let sign =
            if x.ty().is_signed() { self.ir.compare(CompareOp::Lt, x, Value::zero(x.ty())) } else { false.into() };
        [self.ir.convert(x, Scalar::U64), self.select(sign, Value::constant(high, u64::MAX), Value::zero(high))]
    }

    /// `x as T`, for a `T` of up to 64 bits.
    pub(super) fn narrow(&mut self, [low, high]: Halves, to: Scalar) -> Value {
        if !to.is_float() {
            return self.ir.convert(low, to);
        }
        let is_negative = self.ir.compare(CompareOp::Lt, high, Value::zero(high.ty()));
        let high = self.ir.convert(high, Scalar::U64);
        let [low, high] = self.negate_if(is_negative, [low, high]);

        // The leading 64 bits round as the whole number does, if the last of them is set for any bit that is dropped.
        let zeros = self.ir.value(Op::Unary(UnaryOp::LeadingZeros), &[high]);
        let rest = self.ir.binary(BinaryOp::Sub, 63_u64.into(), zeros);
        let (upper, dropped) = (self.ir.binary(BinaryOp::Shl, high, zeros), self.ir.binary(BinaryOp::Shl, low, zeros));
        let lower = self.ir.binary(BinaryOp::Shr, low, 1_u64);
        let lower = self.ir.binary(BinaryOp::Shr, lower, rest);
        let sticky = self.ir.binary(BinaryOp::Min, dropped, 1_u64);
        let leading = [lower, sticky].into_iter().fold(upper, |bits, more| self.ir.binary(BinaryOp::Or, bits, more));
        let half_scale = self.ir.binary(BinaryOp::Shl, 1_u64.into(), rest);
        let [leading, half_scale, small] = [leading, half_scale, low].map(|integer| self.ir.convert(integer, to));
        let half = self.ir.binary(BinaryOp::Mul, leading, half_scale);
        let large = self.ir.binary(BinaryOp::Add, half, half);

        let is_small = self.ir.compare(CompareOp::Eq, high, 0_u64);
        let magnitude = self.select(is_small, small, large);
        let negated = self.ir.value(Op::Unary(UnaryOp::Neg), &[magnitude]);
        self.select(is_negative, negated, magnitude)
    }

    /// The conversions to `u64` truncate, and make zero of a NaN and of a negative number.
    fn float_to_halves(&mut self, x: Value, high: Scalar) -> Halves {
        let [zero, unit, inverse, limit] =
            [0.0, TWO_TO_THE_64, TWO_TO_THE_64.recip(), TWO_TO_THE_64 / if high.is_signed() { 2.0 } else { 1.0 }]
                .map(|number| self.ir.convert(Value::constant(Scalar::F64, number.to_bits()), x.ty()));
        let (is_negative, magnitude) = match high.is_signed() {
            true => (self.ir.compare(CompareOp::Lt, x, zero), self.ir.value(Op::Unary(UnaryOp::Abs), &[x])),
            false => (false.into(), x),
        };
        let scaled = self.ir.binary(BinaryOp::Mul, magnitude, inverse);
        let upper = self.ir.convert(scaled, Scalar::U64);
        let taken = self.ir.convert(upper, x.ty());
        let taken = self.ir.binary(BinaryOp::Mul, taken, unit);
        let rest = self.ir.binary(BinaryOp::Sub, magnitude, taken);
        let exact = [self.ir.convert(rest, Scalar::U64), self.ir.convert(upper, high)];
        let exact = self.negate_if(is_negative, exact);

        let greatest = if high.is_signed() { u128::MAX >> 1 } else { u128::MAX };
        let bound = self.select_halves(is_negative, constant(!greatest, high), constant(greatest, high));
        let saturates = self.ir.compare(CompareOp::Le, limit, scaled);
        self.select_halves(saturates, bound, exact)
    }

    /// The negation wraps.
    pub(super) fn negate_if(&mut self, condition: Value, x @ [low, high]: Halves) -> Halves {
        let carry = self.ir.compare(CompareOp::Eq, low, 0_u64);
        let (carry, inverted) = (self.ir.convert(carry, high.ty()), self.ir.not(high));
        let negated =
            [self.ir.binary(BinaryOp::Sub, 0_u64.into(), low), self.ir.binary(BinaryOp::Add, inverted, carry)];
        self.select_halves(condition, negated, x)
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.ir.value(Op::Select, &[condition, then, otherwise])
    }

    fn select_halves(&mut self, condition: Value, then: Halves, otherwise: Halves) -> Halves {
        [0, 1].map(|half| self.select(condition, then[half], otherwise[half]))
    }
}
