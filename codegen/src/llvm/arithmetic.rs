//! Translates arithmetic on scalars or vectors to LLVM IR that has no poison where Rust has a value.

use inkwell::values::InstructionOpcode::*;
use inkwell::values::{BasicValue, FastMathFlags};
use inkwell::{FloatPredicate, IntPredicate};

use super::{Code, Operand, built, lanes_of, shaped, suffix};
use crate::ir::{BinaryOp, CompareOp, Math, Op, Scalar, UnaryOp};

impl<'c> Code<'c, '_> {
    /// Emits an arithmetic operation whose first operand has the type `ty`.
    pub(crate) fn arithmetic(&self, op: Op, ty: Scalar, math: Math, args: &[Operand<'c>]) -> Operand<'c> {
        let half = || {
            let is_bfloat = matches!(op, Op::FromBfloat | Op::ToBfloat);
            shaped(if is_bfloat { self.context.bf16_type() } else { self.context.f16_type() }.into(), lanes_of(args[0]))
        };
        let result = match (op, args) {
            (Op::Select, &[condition, x, y]) => return self.select(condition, x, y),
            (Op::Convert(to), &[x]) => return self.convert(x, ty, to),
            (Op::Bitcast(to), &[x]) => return self.bitcast(x, self.like(x, to)),
            (Op::FromHalf | Op::FromBfloat, &[x]) => {
                return self.cast(FPExt, self.bitcast(x, half()), self.like(x, Scalar::F32));
            }
            (Op::ToHalf | Op::ToBfloat, &[x]) => {
                return self.bitcast(self.cast(FPTrunc, x, half()), self.like(x, Scalar::U16));
            }
            (Op::Compare(op), &[x, y]) => return self.compare(op, ty, x, y),
            (Op::Overflows(op), &[x, _]) => {
                let (sign, operands) = (ty.by_kind('s', 's', 'u'), suffix(ty, lanes_of(x)));
                let name = format!("llvm.{sign}{}.with.overflow.{operands}", Op::Binary(op));
                let pair = self.context.struct_type(&[x.get_type(), self.like(x, Scalar::Bool)], false);
                let pair = self.intrinsic(&name, pair.into(), args).into_struct_value();
                return built(self.builder.build_extract_value(pair, 1, ""));
            }
            (Op::Unary(op), &[x]) => self.unary(op, ty, x),
            (Op::Binary(op), &[x, y]) => self.combine(op, ty, x, y),
            (Op::MulAdd, _) if math == Math::Exact => self.overloaded("fma", ty, args),
            (Op::MulAdd, _) => self.overloaded("fmuladd", ty, args),
            _ => unreachable!("the kernel is verified"),
        };

        // "No NaNs" and "no infinities" are left out: they would make results poison.
        let flags = match math {
            Math::Exact => return result,
            Math::Contract => FastMathFlags::AllowContract,
            Math::Fast => FastMathFlags::all() - FastMathFlags::NoNaNs - FastMathFlags::NoInfs,
        };
        if let Some(instruction) = result.as_instruction_value().filter(|new| new.can_use_fast_math_flags()) {
            instruction.set_fast_math_flags(flags).expect("it can use them");
        }
        result
    }

    fn overloaded(&self, name: &str, ty: Scalar, args: &[Operand<'c>]) -> Operand<'c> {
        self.intrinsic(&format!("llvm.{name}.{}", suffix(ty, lanes_of(args[0]))), args[0].get_type(), args)
    }

    pub(crate) fn unary(&self, op: UnaryOp, ty: Scalar, x: Operand<'c>) -> Operand<'c> {
        let zero_is_poison = self.constant(Scalar::Bool, 0);
        let name = match op {
            UnaryOp::Not => return self.binary(Xor, x, self.constant_like(x, ty, u64::MAX)),
            UnaryOp::Neg => return self.negate(x),
            UnaryOp::LeadingZeros => return self.overloaded("ctlz", ty, &[x, zero_is_poison]),
            UnaryOp::TrailingZeros => return self.overloaded("cttz", ty, &[x, zero_is_poison]),
            UnaryOp::CountOnes => "ctpop",
            UnaryOp::Abs => "fabs",
            UnaryOp::Sqrt => "sqrt",
            UnaryOp::Floor => "floor",
            UnaryOp::Ceil => "ceil",
            UnaryOp::Trunc => "trunc",
            UnaryOp::RoundTiesEven => "roundeven",
        };
        self.overloaded(name, ty, &[x])
    }

    pub(crate) fn combine(&self, op: BinaryOp, ty: Scalar, x: Operand<'c>, mut y: Operand<'c>) -> Operand<'c> {
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            y = self.binary(And, y, self.constant_like(y, ty, (ty.bits() - 1).into()));
        }
        let op = match op {
            BinaryOp::Min => return self.overloaded(ty.by_kind("minnum", "smin", "umin"), ty, &[x, y]),
            BinaryOp::Max => return self.overloaded(ty.by_kind("maxnum", "smax", "umax"), ty, &[x, y]),
            BinaryOp::Add => ty.by_kind(FAdd, Add, Add),
            BinaryOp::Sub => ty.by_kind(FSub, Sub, Sub),
            BinaryOp::Mul => ty.by_kind(FMul, Mul, Mul),
            BinaryOp::Div => ty.by_kind(FDiv, SDiv, UDiv),
            BinaryOp::Rem if ty.is_signed() => SRem,
            BinaryOp::Rem => URem,
            BinaryOp::And => And,
            BinaryOp::Or => Or,
            BinaryOp::Xor => Xor,
            BinaryOp::Shl => Shl,
            BinaryOp::Shr if ty.is_signed() => AShr,
            BinaryOp::Shr => LShr,
        };
        self.binary(op, x, y)
    }

    pub(crate) fn compare(&self, op: CompareOp, ty: Scalar, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        let (float, signed, unsigned) = match op {
            CompareOp::Eq => (FloatPredicate::OEQ, IntPredicate::EQ, IntPredicate::EQ),
            CompareOp::Ne => (FloatPredicate::UNE, IntPredicate::NE, IntPredicate::NE),
            CompareOp::Lt => (FloatPredicate::OLT, IntPredicate::SLT, IntPredicate::ULT),
            CompareOp::Le => (FloatPredicate::OLE, IntPredicate::SLE, IntPredicate::ULE),
        };
        match ty {
            _ if ty.is_float() => self.compare_floats(float, x, y),
            _ => self.compare_integers(if ty.is_signed() { signed } else { unsigned }, x, y),
        }
    }

    /// Emits Rust's `as`.
    pub(crate) fn convert(&self, x: Operand<'c>, from: Scalar, to: Scalar) -> Operand<'c> {
        let op = match (from.is_float(), to.is_float()) {
            (true, false) => return self.saturate(x, from, to),
            (false, true) if from.is_signed() => SIToFP,
            (false, true) => UIToFP,
            _ if from.bits() == to.bits() => return x,
            _ if from.bits() < to.bits() => from.by_kind(FPExt, SExt, ZExt),
            _ => from.by_kind(FPTrunc, Trunc, Trunc),
        };
        self.cast(op, x, self.like(x, to))
    }

    /// Converts a float to an integer. LLVM's intrinsic for this takes a vector apart.
    fn saturate(&self, x: Operand<'c>, from: Scalar, to: Scalar) -> Operand<'c> {
        if lanes_of(x).is_none() {
            let (sign, [to_suffix, from_suffix]) = (to.by_kind('s', 's', 'u'), [to, from].map(|ty| suffix(ty, None)));
            return self.intrinsic(&format!("llvm.fpto{sign}i.sat.{to_suffix}.{from_suffix}"), self.ty(to), &[x]);
        }
        let within = self.freeze(self.cast(if to.is_signed() { FPToSI } else { FPToUI }, x, self.like(x, to)));
        from.saturation(to).into_iter().fold(within, |result, (op, bounds, bits)| {
            let [a, b] = bounds.map(|bound| bound.map_or(x, |bound| self.constant_like(x, from, bound)));
            self.select(self.compare(op, from, a, b), self.constant_like(x, to, bits), result)
        })
    }
}
