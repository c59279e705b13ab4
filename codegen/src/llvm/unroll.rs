//! Passes unroll hints on to LLVM.

use inkwell::context::{AsContextRef, Context};
use inkwell::llvm_sys::core::{LLVMMDNodeInContext2, LLVMMetadataAsValue, LLVMValueAsMetadata};
use inkwell::llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use inkwell::values::{AsValueRef, InstructionValue, MetadataValue};
use rustc_hash::FxHashMap;

use crate::analysis::measure;
use crate::ir::{Kernel, Label, Unroll};

/// A node for each loop that has a hint.
pub(crate) struct Hints<'c> {
    kind: u32,
    nodes: FxHashMap<Label, MetadataValue<'c>>,
}

impl<'c> Hints<'c> {
    pub(crate) fn of(context: &'c Context, kernel: &Kernel) -> Self {
        let counted = measure(kernel).unwrap_or_default();
        let node = |(&label, &hint)| (label, loop_node(context, hint, counted.contains(&label)));
        let nodes = kernel.unroll.iter().map(node).collect();
        Self { kind: context.get_kind_id("llvm.loop"), nodes }
    }

    /// Adds loops that are to be unrolled fully, and whose number of rounds is known.
    pub(crate) fn and_fully(mut self, context: &'c Context, labels: Vec<Label>) -> Self {
        self.nodes.extend(labels.into_iter().map(|label| (label, loop_node(context, Unroll::Fully, true))));
        self
    }

    /// To be called for each jump back to the top of a loop.
    pub(crate) fn mark(&self, jump: InstructionValue<'c>, label: Label) {
        if let Some(&node) = self.nodes.get(&label) {
            jump.set_metadata(node, self.kind).expect("the hint is a node");
        }
    }
}

/// A loop that is to be unrolled fully, but may end at any round, runs so many at a time.
const OPEN_ENDED_ROUNDS: u64 = 8;

fn loop_node(context: &Context, unroll: Unroll, is_counted: bool) -> MetadataValue<'_> {
    let name = |name: &str| context.metadata_string(&format!("llvm.loop.unroll.{name}")).into();
    let hint = context.metadata_node(&match unroll {
        Unroll::Fully if is_counted => vec![name("full")],
        // LLVM may find a number of rounds where we have not, and version 23 keeps to no limit if it is told to `enable`.
        Unroll::Fully => vec![name("count"), context.i32_type().const_int(OPEN_ENDED_ROUNDS, false).into()],
        Unroll::By(0 | 1) => vec![name("disable")],
        Unroll::By(rounds) => vec![name("count"), context.i32_type().const_int(rounds.into(), false).into()],
    });
    let context = context.as_ctx_ref();
    // SAFETY: inkwell cannot make a node that starts with itself, as this one must. All parts are of one context, and
    // replacing the placeholder frees it.
    unsafe {
        let placeholder = LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
        let node =
            LLVMMDNodeInContext2(context, [placeholder, LLVMValueAsMetadata(hint.as_value_ref())].as_mut_ptr(), 2);
        LLVMMetadataReplaceAllUsesWith(placeholder, node);
        MetadataValue::new(LLVMMetadataAsValue(context, node))
    }
}
