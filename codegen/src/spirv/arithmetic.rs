//! Translates arithmetic.

use rspirv::spirv::{self, Decoration, FPFastMathMode, OpenclStd100Op as Std, Word};

use super::translate::Translator;
use crate::ir::{Approximation, BinaryOp, CompareOp, Inst, Math, Op, Scalar, UnaryOp, Var};

fn native(function: Approximation) -> Std {
    match function {
        Approximation::Recip => Std::native_recip,
        Approximation::Sqrt => Std::native_sqrt,
        Approximation::Rsqrt => Std::native_rsqrt,
        Approximation::Exp2 => Std::native_exp2,
        Approximation::Log2 => Std::native_log2,
        Approximation::Sin => Std::native_sin,
        Approximation::Cos => Std::native_cos,
    }
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst, result: Var) -> Word {
        match (inst.op, &inst.args[..]) {
            (Op::Select, &[condition, x, y]) => {
                let operands = [self.operand(condition), self.operand_for(result, x), self.operand_for(result, y)];
                let ty = self.ty(result.into());
                return self.out.value(spirv::Op::Select, ty, &operands);
            }
            // A driver sees that neighbouring items access neighbouring elements only if their id was never narrowed.
            (Op::Convert(Scalar::U64), [id]) if self.wide_ids.contains_key(id) => return self.wide_ids[id],
            _ => {}
        }
        let (ty, args) = (inst.args[0].ty(), Vec::from_iter(inst.args.iter().map(|&arg| self.operand(arg))));
        match (inst.op, &args[..]) {
            (Op::Convert(to), &[x]) => self.convert(x, ty, to),
            (Op::Bitcast(to), &[x]) => self.bitcast(x, ty, to),
            (Op::FromHalf, &[bits]) => self.widen_half(bits),
            (Op::ToHalf, &[x]) => self.narrow_to_half(x),
            (Op::Approximate(function), _) => self.out.call(native(function), ty, &args),
            (Op::Compare(op), &[x, y]) => self.compare(op, ty, x, y),
            (Op::Unary(op), &[x]) => self.unary(op, ty, x),
            (Op::Binary(op), &[x, y]) => self.binary(op, ty, inst.math, x, y),
            (Op::Overflows(op), &[x, y]) => self.overflows(op, ty, x, y),
            // A driver fuses `mad` or not as it likes, and may choose differently in each version of a kernel.
            (Op::MulAdd, _) => self.out.call(if inst.math == Math::Fast { Std::mad } else { Std::fma }, ty, &args),
            _ => unreachable!("the kernel is verified"),
        }
    }

    fn unary(&mut self, op: UnaryOp, ty: Scalar, x: Word) -> Word {
        let function = match op {
            // Intel's GPU compiler 1.0.12504, which Debian 12 has, crashes on `OpLogicalNot`.
            UnaryOp::Not if ty == Scalar::Bool => {
                let truth = self.out.constant(ty, 1);
                return self.out.op(spirv::Op::LogicalNotEqual, ty, &[x, truth]);
            }
            UnaryOp::Not => return self.out.op(spirv::Op::Not, ty, &[x]),
            UnaryOp::Neg => return self.out.op(spirv::Op::FNegate, ty, &[x]),
            UnaryOp::CountOnes => Std::popcount,
            UnaryOp::LeadingZeros => Std::clz,
            UnaryOp::TrailingZeros => Std::ctz,
            UnaryOp::Abs => Std::fabs,
            UnaryOp::Sqrt => Std::sqrt,
            UnaryOp::Floor => Std::floor,
            UnaryOp::Ceil => Std::ceil,
            UnaryOp::Trunc => Std::trunc,
            UnaryOp::RoundTiesEven => Std::rint,
        };
        self.out.call(function, ty, &[x])
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Scalar, math: Math, x: Word, mut y: Word) -> Word {
        use spirv::Op::*;
        let logical = |on_bools, on_integers| if ty == Scalar::Bool { on_bools } else { on_integers };
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            let mask = self.out.constant(ty, (ty.bits() - 1).into());
            y = self.out.op(BitwiseAnd, ty, &[y, mask]);
        }
        let op = match op {
            BinaryOp::Min => return self.out.call(ty.by_kind(Std::fmin, Std::s_min, Std::u_min), ty, &[x, y]),
            BinaryOp::Max => return self.out.call(ty.by_kind(Std::fmax, Std::s_max, Std::u_max), ty, &[x, y]),
            BinaryOp::Add => ty.by_kind(FAdd, IAdd, IAdd),
            BinaryOp::Sub => ty.by_kind(FSub, ISub, ISub),
            BinaryOp::Mul => ty.by_kind(FMul, IMul, IMul),
            BinaryOp::Div => ty.by_kind(FDiv, SDiv, UDiv),
            BinaryOp::Rem if ty.is_signed() => SRem,
            BinaryOp::Rem => UMod,
            BinaryOp::And => logical(LogicalAnd, BitwiseAnd),
            BinaryOp::Or => logical(LogicalOr, BitwiseOr),
            BinaryOp::Xor => logical(LogicalNotEqual, BitwiseXor),
            BinaryOp::Shl => ShiftLeftLogical,
            BinaryOp::Shr if ty.is_signed() => ShiftRightArithmetic,
            BinaryOp::Shr => ShiftRightLogical,
        };
        let result = self.out.op(op, ty, &[x, y]);
        if math == Math::Fast {
            // The flag that allows reordering also makes a NaN or an infinity undefined.
            let mode = FPFastMathMode::NSZ | FPFastMathMode::ALLOW_RECIP;
            self.out.builder.decorate(result, Decoration::FPFastMathMode, [mode.into()]);
        }
        result
    }

    /// Whether an operation overflows. A sum is compared with its saturating form, and a narrow product with its wide
    /// form. A 64-bit product overflows if its high half is not the extension of its low half.
    fn overflows(&mut self, op: BinaryOp, ty: Scalar, x: Word, y: Word) -> Word {
        let mut wrapped = self.binary(op, ty, Math::Exact, x, y);
        let (signed, unsigned) = match op {
            BinaryOp::Add => (Std::s_add_sat, Std::u_add_sat),
            BinaryOp::Sub => (Std::s_sub_sat, Std::u_sub_sat),
            // LLVM makes a narrow product's high half into a pair of values, on which Intel's GPU compiler can crash.
            _ if ty.size() < 8 => {
                let wide = if ty.is_signed() { Scalar::I64 } else { Scalar::U64 };
                let [x, y, wrapped] = [x, y, wrapped].map(|value| self.convert(value, ty, wide));
                let exact = self.binary(op, wide, Math::Exact, x, y);
                return self.compare(CompareOp::Ne, wide, exact, wrapped);
            }
            _ if ty.is_signed() => {
                let all_but_one = self.out.constant(ty, (ty.bits() - 1).into());
                wrapped = self.out.op(spirv::Op::ShiftRightArithmetic, ty, &[wrapped, all_but_one]);
                (Std::s_mul_hi, Std::u_mul_hi)
            }
            _ => {
                wrapped = self.out.constant(ty, 0);
                (Std::s_mul_hi, Std::u_mul_hi)
            }
        };
        let exact = self.out.call(if ty.is_signed() { signed } else { unsigned }, ty, &[x, y]);
        self.compare(CompareOp::Ne, ty, exact, wrapped)
    }

    fn compare(&mut self, op: CompareOp, ty: Scalar, x: Word, y: Word) -> Word {
        use spirv::Op::*;
        if ty == Scalar::Bool {
            let [x, y] = [x, y].map(|truth| self.convert(truth, ty, Scalar::U32));
            return self.compare(op, Scalar::U32, x, y);
        }
        let op = match op {
            CompareOp::Eq => ty.by_kind(FOrdEqual, IEqual, IEqual),
            CompareOp::Ne => ty.by_kind(FUnordNotEqual, INotEqual, INotEqual),
            CompareOp::Lt => ty.by_kind(FOrdLessThan, SLessThan, ULessThan),
            CompareOp::Le => ty.by_kind(FOrdLessThanEqual, SLessThanEqual, ULessThanEqual),
        };
        self.out.op(op, Scalar::Bool, &[x, y])
    }

    /// Whether an integer is not zero.
    pub(super) fn truth(&mut self, x: Word, ty: Scalar) -> Word {
        let zero = self.out.constant(ty, 0);
        self.compare(CompareOp::Ne, ty, x, zero)
    }

    pub(super) fn bitcast(&mut self, x: Word, from: Scalar, to: Scalar) -> Word {
        if from.is_float() == to.is_float() { x } else { self.out.op(spirv::Op::Bitcast, to, &[x]) }
    }

    /// Converts a number as Rust's `as` does.
    pub(super) fn convert(&mut self, x: Word, from: Scalar, to: Scalar) -> Word {
        use spirv::Op::*;
        // Only `subword` converts an address.
        if from == Scalar::Ptr {
            return self.out.op(ConvertPtrToU, to, &[x]);
        }
        if from == Scalar::Bool {
            let ty = if to.is_float() { Scalar::U32 } else { to };
            let [one, zero] = [1, 0].map(|bits| self.out.constant(ty, bits));
            let number = self.out.op(Select, ty, &[x, one, zero]);
            return self.convert(number, ty, to);
        }
        if from.is_float() == to.is_float() && from.size() == to.size() {
            return x;
        }
        match (from.is_float(), to.is_float()) {
            (_, true) => self.out.op(from.by_kind(FConvert, ConvertSToF, ConvertUToF), to, &[x]),
            (true, false) => self.saturate(x, from, to),
            (false, false) => self.out.op(if from.is_signed() { SConvert } else { UConvert }, to, &[x]),
        }
    }

    /// Converts a float to an integer with saturation. SPIR-V has a decoration for that, but Intel's CPU runtime then
    /// turns a NaN into `u32::MAX`.
    fn saturate(&mut self, x: Word, from: Scalar, to: Scalar) -> Word {
        let convert = if to.is_signed() { spirv::Op::ConvertFToS } else { spirv::Op::ConvertFToU };
        let within = self.out.op(convert, to, &[x]);
        from.saturation(to).into_iter().fold(within, |result, (op, bounds, bits)| {
            let [a, b] = bounds.map(|bound| bound.map_or(x, |bound| self.out.constant(from, bound)));
            let (applies, value) = (self.compare(op, from, a, b), self.out.constant(to, bits));
            self.out.op(spirv::Op::Select, to, &[applies, value, result])
        })
    }
}
