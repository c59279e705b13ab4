//! Translates values and control flow. The Kernel flavour asks for no structure, but a driver vectorises only what has
//! one, and the IR's carries over.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, LoopControl, Word};

use super::Target;
use super::memory::Classes;
use super::writer::Writer;
use crate::analysis::{Alignments, measure};
use crate::ir::{AllocationId, Exit, Inst, Kernel, Label, Labelled, Op, Region, Scalar, Stmt, Unroll, Value, Var};

/// Fills in the one function.
pub(super) struct Translator<'k> {
    pub out: Writer,
    pub kernel: &'k Kernel,
    pub target: &'k Target,
    pub classes: Classes<'k>,
    pub alignments: Alignments<'k>,
    pub allocations: FxHashMap<AllocationId, Word>,
    pub built_ins: BTreeMap<BuiltIn, Word>,
    /// The `u64` of which a `u32` id is a lossless copy.
    pub wide_ids: FxHashMap<Value, Word>,
    /// The local memory that shuffles go through, once one has.
    pub shuffle_words: Option<Word>,
    /// The loops to unroll fully. Given that hint on any other, a driver may spend minutes on its most rounds.
    counted: FxHashSet<Label>,
    vars: FxHashMap<Var, Word>,
    labels: FxHashMap<Label, Destination<'k>>,
}

/// The basic block of a label.
struct Destination<'k> {
    block: Word,
    params: &'k [Var],
    /// For each parameter, the operands of its phi so far.
    incoming: Vec<Vec<Word>>,
}

impl<'k> Translator<'k> {
    pub(super) fn new(kernel: &'k Kernel, target: &'k Target) -> Self {
        let (allocations, built_ins, wide_ids, shuffle_words, vars, labels) = Default::default();
        let (out, classes, alignments) = (Writer::new(), Classes::of(kernel), Alignments::of(kernel));
        let counted = measure(kernel).unwrap_or_default();
        Self {
            out,
            kernel,
            target,
            classes,
            alignments,
            allocations,
            built_ins,
            wide_ids,
            shuffle_words,
            counted,
            vars,
            labels,
        }
    }

    pub(super) fn define(&mut self, var: Var, value: Word) {
        self.vars.insert(var, value);
    }

    pub(super) fn ty(&mut self, value: Value) -> Word {
        match value.ty() {
            Scalar::Ptr => self.address_type(self.class(value)),
            ty => self.out.scalar(ty),
        }
    }

    pub(super) fn operand(&mut self, value: Value) -> Word {
        match value {
            Value::Var(var) => self.vars[&var],
            Value::Address(id, offset) => {
                let offset = self.out.constant(Scalar::U64, offset);
                self.bytes_into(self.class(value), self.allocations[&id], offset)
            }
            Value::Constant(constant) if constant.ty == Scalar::Ptr => self.null(self.class(value)),
            Value::Constant(constant) => self.out.constant(constant.ty, constant.bits),
        }
    }

    /// An operand that is to become the value of `var`, which may be an address of a wider class.
    pub(super) fn operand_for(&mut self, var: Var, value: Value) -> Word {
        if var.ty == Scalar::Ptr { self.address_in(self.class(var.into()), value) } else { self.operand(value) }
    }

    pub(super) fn region(&mut self, region: &'k Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => {
                    let value = self.inst(inst);
                    self.vars.extend(inst.result.zip(value));
                }
                Stmt::If(condition, body) => {
                    let (condition, [then, next]) = (self.operand(*condition), [(); 2].map(|()| self.out.id()));
                    self.out.effect(spirv::Op::BranchConditional, &[condition, then, next]);
                    self.out.begin_block(then);
                    self.region(body);
                    self.out.begin_block(next);
                }
                Stmt::Block(block) => {
                    let end = self.open(block);
                    self.region(&block.body);
                    self.out.begin_block(end);
                    self.close(block.label, self.out.block().0);
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => self.jump(*label, args),
            Exit::Loop(node, first) => {
                let top = self.open(node);
                self.jump(node.label, first);
                self.out.begin_block(top);
                let (position, _) = self.out.block();
                match self.kernel.unroll.get(&node.label) {
                    _ if self.counted.contains(&node.label) => self.controlled(top, LoopControl::UNROLL, &node.body),
                    Some(Unroll::By(0 | 1)) => self.controlled(top, LoopControl::DONT_UNROLL, &node.body),
                    // A count takes a newer SPIR-V than Intel's GPUs have.
                    _ => self.region(&node.body),
                }
                self.close(node.label, position);
            }
            Exit::Return | Exit::Abort => self.out.effect(spirv::Op::Return, &[]),
        }
    }

    /// A loop's body, under a hint. That has to name a block after the loop, which is never reached: a loop is left by
    /// jumps to outer labels.
    fn controlled(&mut self, top: Word, control: LoopControl, body: &'k Region) {
        let [after, start] = [(); 2].map(|()| self.out.id());
        self.out.effect(spirv::Op::LoopMerge, &[after, top, control.bits()]);
        self.out.effect(spirv::Op::Branch, &[start]);
        self.out.begin_block(start);
        self.region(body);
        self.out.begin_block(after);
        self.out.effect(spirv::Op::Unreachable, &[]);
    }

    /// Names a label's basic block and its parameters.
    fn open(&mut self, node: &'k Labelled) -> Word {
        self.vars.extend(node.params.iter().map(|&param| (param, self.out.id())));
        let (block, incoming) = (self.out.id(), vec![Vec::new(); node.params.len()]);
        self.labels.insert(node.label, Destination { block, params: &node.params, incoming });
        block
    }

    /// Defines a label's parameters, once all jumps to it are known.
    fn close(&mut self, label: Label, position: usize) {
        let Destination { params, incoming, .. } = self.labels.remove(&label).expect("it is open");
        for (&param, incoming) in params.iter().zip(incoming) {
            let op = if incoming.is_empty() { spirv::Op::Undef } else { spirv::Op::Phi };
            let result = [self.ty(param.into()), self.vars[&param]];
            self.out.prepend(position, op, result, &incoming);
        }
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let params = self.labels[&label].params;
        let args: Vec<_> = params.iter().zip(args).map(|(&param, &arg)| self.operand_for(param, arg)).collect();
        let ((_, from), destination) = (self.out.block(), self.labels.get_mut(&label).expect("it is open"));
        destination.incoming.iter_mut().zip(args).for_each(|(incoming, arg)| incoming.extend([arg, from]));
        self.out.effect(spirv::Op::Branch, &[destination.block]);
    }

    fn inst(&mut self, inst: &Inst) -> Option<Word> {
        match (inst.op, inst.result) {
            (op, Some(result)) if op.is_arithmetic() => Some(self.arithmetic(inst, result)),
            (Op::Id(id), Some(result)) => Some(self.id(id, result)),
            (Op::Fence(fence), _) => {
                self.fence(fence);
                None
            }
            (op, _) if op.scope().is_some() => self.collective(inst),
            _ => self.access(inst),
        }
    }
}
