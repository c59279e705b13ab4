//! Keeps LLVM 22 from moving a masked load past a store (llvm/llvm-project#215453).
//!
//! InstCombine folds `select(mask, masked.load(p, mask), x)` into `masked.load(p, mask, x)`, and puts the new load
//! where the `select` was. A conditional swap then reads what it has just stored. The loop vectoriser makes masked
//! loads out of scalar ones, so every load from memory that the kernel can write needs a guard.
//!
//! The guard is a `freeze`, which the fold does not look through. A `freeze` also keeps a plain load from becoming the
//! operand of a broadcast or of arithmetic, so those loads lose their guards once the optimiser has finished.

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{BasicValue, InstructionOpcode, InstructionValue};

use crate::llvm::{Code, Operand, instruction};

/// The metadata that tells a guard from a `freeze` that has to stay. If LLVM drops the metadata, the guard stays too.
const GUARD: &str = "sycl-rs.guard";

impl<'c> Code<'c, '_> {
    pub(super) fn guard(&self, loaded: Operand<'c>) -> Operand<'c> {
        let guarded = self.freeze(loaded);
        let (empty, kind) = (self.context.metadata_node(&[]), self.context.get_kind_id(GUARD));
        instruction(guarded).set_metadata(empty, kind).expect("the metadata is a node");
        guarded
    }
}

/// InstCombine must not run after this.
pub(in crate::cpu) fn unguard_plain_loads(context: &Context, module: &Module) {
    let kind = context.get_kind_id(GUARD);
    let blocks = module.get_functions().flat_map(|function| function.get_basic_block_iter());
    // The metadata comes first, since inkwell crashes on the opcodes that branches have from LLVM 23 on.
    let is_guard =
        |inst: &InstructionValue| inst.get_metadata(kind).is_some() && inst.get_opcode() == InstructionOpcode::Freeze;
    for guard in Vec::from_iter(blocks.flat_map(|block| block.get_instructions()).filter(is_guard)) {
        let loaded = guard.get_operand(0).and_then(|operand| operand.value()?.as_instruction_value());
        if let Some(load) = loaded.filter(|loaded| loaded.get_opcode() == InstructionOpcode::Load) {
            guard.replace_all_uses_with(&load);
            guard.erase_from_basic_block();
        }
    }
}
