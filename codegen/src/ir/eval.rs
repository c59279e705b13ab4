//! The meaning of arithmetic instructions, for constant folding, for the interpreter and for library code on the host.
//!
//! The host's calls have a constant operation and type, so all is inlined to leave just that one instruction.

use half::{bf16, f16};

use super::{Approximation, BinaryOp, CompareOp, Estimate, Op, Scalar, UnaryOp};

/// Applies an arithmetic operation to operands of type `ty`. Unused operands are ignored.
/// There is no result where the operation is undefined.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn evaluate(op: Op, ty: Scalar, [x, y, z]: [u64; 3]) -> Option<u64> {
    match (op, ty) {
        (Op::Select, _) => Some(if x != 0 { y } else { z }),
        (Op::Bitcast(_) | Op::Expect(_), _) => Some(x),
        (Op::FromHalf, _) => Some(f16::from_bits(x as u16).to_f32().to_bits().into()),
        (Op::ToHalf, _) => Some(f16::from_f32(f32::from_bits(x as u32)).to_bits().into()),
        (Op::FromBfloat, _) => Some(bf16::from_bits(x as u16).to_f32().to_bits().into()),
        (Op::ToBfloat, _) => Some(bf16::from_f32(f32::from_bits(x as u32)).to_bits().into()),
        (Op::Approximate(function), _) => Some(approximate(function, f32::from_bits(x as u32)).to_bits().into()),
        (_, Scalar::F32) => single(op, [x, y, z].map(|bits| f32::from_bits(bits as u32))),
        (_, Scalar::F64) => double(op, [x, y, z].map(f64::from_bits)),
        _ => integer(op, ty, x, y),
    }
}

/// The number that `bits` stands for in an integer type.
#[inline]
pub(crate) fn number(ty: Scalar, bits: u64) -> i128 {
    let spare = 64 - ty.bits();
    if ty.is_signed() { ((bits as i64) << spare >> spare).into() } else { bits.into() }
}

fn compare<T: PartialOrd>(op: CompareOp, x: T, y: T) -> u64 {
    u64::from(match op {
        CompareOp::Eq => x == y,
        CompareOp::Ne => x != y,
        CompareOp::Lt => x < y,
        CompareOp::Le => x <= y,
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn integer(op: Op, ty: Scalar, x_bits: u64, y_bits: u64) -> Option<u64> {
    let (x, y) = (number(ty, x_bits), number(ty, y_bits));
    let wrap = |value: i128| value as u64 & ty.mask();
    let fits = |value: i128| number(ty, wrap(value)) == value;
    let amount = y_bits as u32 % ty.bits();
    let binary = |op| {
        Some(match op {
            BinaryOp::Add => x + y,
            BinaryOp::Sub => x - y,
            // Only a product of two large `u64` wraps here. It comes out negative, and so still does not fit.
            BinaryOp::Mul => x.wrapping_mul(y),
            BinaryOp::Div => x.checked_div(y).filter(|&quotient| fits(quotient))?,
            BinaryOp::Rem => x.checked_div(y).filter(|&quotient| fits(quotient)).map(|quotient| x - quotient * y)?,
            BinaryOp::Min => x.min(y),
            BinaryOp::Max => x.max(y),
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            BinaryOp::Xor => x ^ y,
            BinaryOp::Shl => x << amount,
            BinaryOp::Shr => x >> amount,
        })
    };
    Some(match op {
        Op::Unary(UnaryOp::Not) => wrap(!x),
        Op::Unary(UnaryOp::CountOnes) => x_bits.count_ones().into(),
        Op::Unary(UnaryOp::LeadingZeros) => (x_bits.leading_zeros() - (64 - ty.bits())).into(),
        Op::Unary(UnaryOp::TrailingZeros) => x_bits.trailing_zeros().min(ty.bits()).into(),
        Op::Binary(op) => wrap(binary(op)?),
        Op::Overflows(op) => (!fits(binary(op)?)).into(),
        Op::Compare(op) => compare(op, x, y),
        Op::Convert(Scalar::F32) => (x as f32).to_bits().into(),
        Op::Convert(Scalar::F64) => (x as f64).to_bits(),
        Op::Convert(to) => x as u64 & to.mask(),
        _ => return None,
    })
}

macro_rules! float {
    ($name:ident: $float:ty) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn $name(op: Op, [x, y, z]: [$float; 3]) -> Option<u64> {
            let result = match op {
                Op::Unary(UnaryOp::Neg) => -x,
                Op::Unary(UnaryOp::Abs) => x.abs(),
                Op::Unary(UnaryOp::Sqrt) => x.sqrt(),
                Op::Unary(UnaryOp::Floor) => x.floor(),
                Op::Unary(UnaryOp::Ceil) => x.ceil(),
                Op::Unary(UnaryOp::Trunc) => x.trunc(),
                Op::Unary(UnaryOp::RoundTiesEven) => x.round_ties_even(),
                Op::Binary(BinaryOp::Add) => x + y,
                Op::Binary(BinaryOp::Sub) => x - y,
                Op::Binary(BinaryOp::Mul) => x * y,
                Op::Binary(BinaryOp::Div) => x / y,
                Op::Binary(BinaryOp::Min) => x.min(y),
                Op::Binary(BinaryOp::Max) => x.max(y),
                Op::MulAdd => x.mul_add(y, z),
                Op::Estimate(function) => {
                    let spare = 8 * size_of::<$float>() - 32;
                    let flushed = |x: $float| if x.is_subnormal() { 0.0 * x } else { x };
                    let rough = |x: $float| <$float>::from_bits(flushed(x).to_bits() >> spare << spare);
                    rough(if function == Estimate::Rsqrt { rough(x).sqrt() } else { rough(x) }.recip())
                }
                Op::Compare(op) => return Some(compare(op, x, y)),
                Op::Convert(to) => return Some(convert_float(x.into(), to)),
                _ => return None,
            };
            Some(result.to_bits().into())
        }
    };
}
float!(single: f32);
float!(double: f64);

#[inline]
fn approximate(function: Approximation, x: f32) -> f32 {
    match function {
        Approximation::Recip => x.recip(),
        Approximation::Sqrt => x.sqrt(),
        Approximation::Rsqrt => x.sqrt().recip(),
        Approximation::Exp2 => x.exp2(),
        Approximation::Log2 => x.log2(),
        Approximation::Sin => x.sin(),
        Approximation::Cos => x.cos(),
    }
}

/// Every `f32` is an `f64`, so one function serves both.
#[inline]
fn convert_float(x: f64, to: Scalar) -> u64 {
    match to {
        Scalar::F32 => (x as f32).to_bits().into(),
        Scalar::F64 => x.to_bits(),
        _ if to.is_signed() => {
            let max = to.greatest() as i64;
            (x as i64).clamp(!max, max) as u64 & to.mask()
        }
        _ => (x as u64).min(to.greatest()),
    }
}
