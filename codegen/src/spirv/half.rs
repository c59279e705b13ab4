//! Converts `f16` through memory. Every device can load and store one exactly, while `f16` values are optional and may
//! lack subnormals. A driver's compiler removes the memory.

use spirv::{Capability, FPRoundingMode, Op, OpenclStd100Op as Std, StorageClass, Word};

use super::translate::Translator;
use crate::ir::Scalar;

impl Translator<'_> {
    pub(super) fn widen_half(&mut self, bits: Word) -> Word {
        let ([as_bits, as_half], first) = (self.half_variable(), self.out.constant(Scalar::U64, 0));
        self.out.effect(Op::Store, &[as_bits, bits]);
        self.out.call(Std::vload_half, Scalar::F32, &[first, as_half])
    }

    pub(super) fn narrow_to_half(&mut self, x: Word) -> Word {
        let ([as_bits, as_half], first) = (self.half_variable(), self.out.constant(Scalar::U64, 0));
        let void = self.out.declare(Op::TypeVoid, None, &[]);
        self.out.call_returning(Std::vstore_half_r, void, &[x, first, as_half, FPRoundingMode::RTE as Word]);
        self.out.op(Op::Load, Scalar::U16, &[as_bits])
    }

    /// New private memory, as a pointer to a `u16` and as one to an `f16`.
    fn half_variable(&mut self) -> [Word; 2] {
        self.out.require(Capability::Float16Buffer);
        let [bits, half] = [self.out.scalar(Scalar::U16), self.out.declare(Op::TypeFloat, None, &[16])];
        let (variable, to_half) = (self.out.variable(bits), self.out.pointer(StorageClass::Function, half));
        [variable, self.out.value(Op::Bitcast, to_half, &[variable])]
    }
}
