//! Instructions that only the CPU's code has a use for.

use inkwell::context::Context;
use inkwell::llvm_sys::core::LLVMBuildGEP2;
use inkwell::module::Module;
use inkwell::types::{AsTypeRef, VectorType};
use inkwell::values::{AsValueRef, InstructionOpcode, InstructionValue};

use crate::ir::{BinaryOp, Scalar};
use crate::llvm::{Code, Operand, built, instruction};

/// The instructions that have kept a [tag](Code::tag) and their opcode through the optimiser.
pub(super) fn tagged<'c>(
    context: &Context,
    module: &Module<'c>,
    name: &str,
    opcode: InstructionOpcode,
) -> Vec<InstructionValue<'c>> {
    let kind = context.get_kind_id(name);
    let blocks = module.get_functions().flat_map(|function| function.get_basic_block_iter());
    // The metadata comes first, since inkwell crashes on the opcodes that branches have from LLVM 23 on.
    let is_tagged = |inst: &InstructionValue| inst.get_metadata(kind).is_some() && inst.get_opcode() == opcode;
    blocks.flat_map(|block| block.get_instructions()).filter(is_tagged).collect()
}

impl<'c, 'm> Code<'c, 'm> {
    /// Emits code in front of an instruction.
    pub(super) fn before(context: &'c Context, module: &'m Module<'c>, inst: InstructionValue<'c>) -> Self {
        let function = inst.get_parent().and_then(|block| block.get_parent()).expect("it is in a function");
        let code = Self::new(context, module, function);
        code.builder.position_before(&inst);
        code
    }

    /// Gives an instruction empty metadata of some name, by which it can be [found](tagged) later.
    pub(super) fn tag(&self, result: Operand<'c>, name: &str) {
        let (empty, kind) = (self.context.metadata_node(&[]), self.context.get_kind_id(name));
        instruction(result).set_metadata(empty, kind).expect("the metadata is a node");
    }

    /// The address so many bytes further on. Either may be a vector.
    /// The result need not be valid, as in a lane that is not running.
    pub(super) fn advance(&self, address: Operand<'c>, bytes: Operand<'c>) -> Operand<'c> {
        let (builder, byte) = (self.builder.as_mut_ptr(), self.context.i8_type().as_type_ref());
        // SAFETY: inkwell's own builder takes no vectors. One index is right for any element type.
        unsafe {
            Operand::new(LLVMBuildGEP2(
                builder,
                byte,
                address.as_value_ref(),
                &mut bytes.as_value_ref(),
                1,
                c"".as_ptr(),
            ))
        }
    }

    /// The address of an element.
    pub(super) fn index(&self, address: Operand<'c>, size: u64, index: Operand<'c>) -> Operand<'c> {
        let bytes = self.combine(BinaryOp::Mul, Scalar::U64, index, self.constant_like(index, Scalar::U64, size));
        self.advance(address, bytes)
    }

    /// A constant vector.
    pub(super) fn sequence(&self, ty: Scalar, elements: impl Iterator<Item = u64>) -> Operand<'c> {
        VectorType::const_vector(&Vec::from_iter(elements.map(|bits| self.constant(ty, bits)))).into()
    }

    /// Emits a branch with two ways, which both give a value or both give none.
    pub(super) fn either(
        &self,
        condition: Operand<'c>,
        likely: &dyn Fn() -> Option<Operand<'c>>,
        unlikely: &dyn Fn() -> Option<Operand<'c>>,
    ) -> Option<Operand<'c>> {
        self.either_of(condition, &|| Vec::from_iter(likely()), &|| Vec::from_iter(unlikely())).pop()
    }

    /// Emits a branch with two ways, which give the same number of values.
    pub(super) fn either_of(
        &self,
        condition: Operand<'c>,
        likely: &dyn Fn() -> Vec<Operand<'c>>,
        unlikely: &dyn Fn() -> Vec<Operand<'c>>,
    ) -> Vec<Operand<'c>> {
        let [first, second, end] = [(); 3].map(|()| self.new_block());
        self.branch(self.expect(condition, true), first, second);
        let [(ones, first), (others, second)] = [(first, likely), (second, unlikely)].map(|(block, way)| {
            self.enter(block);
            let results = (way(), self.current());
            self.go_to(end);
            results
        });
        self.enter(end);
        let join = |(one, other): (Operand<'c>, Operand<'c>)| {
            let phi = built(self.builder.build_phi(one.get_type(), ""));
            phi.add_incoming(&[(&one, first), (&other, second)]);
            phi.as_basic_value()
        };
        ones.into_iter().zip(others).map(join).collect()
    }

    pub(super) fn expect(&self, condition: Operand<'c>, outcome: bool) -> Operand<'c> {
        self.intrinsic(
            "llvm.expect.i1",
            condition.get_type(),
            &[condition, self.constant(Scalar::Bool, outcome.into())],
        )
    }
}
