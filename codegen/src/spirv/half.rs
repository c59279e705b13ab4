//! Converts `f16` through memory. Every device can load and store one exactly, while `f16` values are optional and may
//! lack subnormals. A driver's compiler removes the memory.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, FPRoundingMode, Op, OpenclStd100Op as Std, StorageClass, Word};

use super::translate::Translator;
use super::writer::ids;
use crate::ir::Scalar;

impl Translator<'_> {
    pub(super) fn widen_half(&mut self, bits: Word) -> Word {
        let ([as_bits, as_half], first) = (self.half_variable(), self.out.constant(Scalar::U64, 0));
        self.out.emit(|builder| builder.store(as_bits, bits, None, []));
        self.out.call(Std::vload_half, Scalar::F32, &[first, as_half])
    }

    pub(super) fn narrow_to_half(&mut self, x: Word) -> Word {
        let ([as_bits, as_half], first) = (self.half_variable(), self.out.constant(Scalar::U64, 0));
        let (void, mut args) = (self.out.void(), ids(&[x, first, as_half]));
        args.push(Operand::FPRoundingMode(FPRoundingMode::RTE));
        self.out.call_with(Std::vstore_half_r, void, args);
        self.out.op(Op::Load, Scalar::U16, &[as_bits])
    }

    /// Declares a private variable, and returns its address as a pointer to a `u16` and as a pointer to an `f16`.
    fn half_variable(&mut self) -> [Word; 2] {
        self.out.require(Capability::Float16Buffer);
        let [bits, half] = [self.out.scalar(Scalar::U16), self.out.declare(Op::TypeFloat, None, vec![16_u32.into()])];
        let (variable, to_half) = (self.out.variable(bits), self.out.pointer(StorageClass::Function, half));
        [variable, self.out.value(Op::Bitcast, to_half, &[variable])]
    }
}
