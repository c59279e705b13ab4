//! Translates values and control flow.
//!
//! The Kernel flavour does not require structured control flow, but drivers vectorise only structured code, so the
//! basic blocks keep the structure of the IR.

use std::collections::BTreeMap;

use rspirv::dr::{Builder, Instruction};
use rspirv::spirv::{self, BuiltIn, Capability, LoopControl, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Classes;
use super::rows::Rows;
use super::writer::{Writer, ids};
use super::{Target, predict};
use crate::analysis::{Alignments, measure};
use crate::ir::{AllocationId, Exit, Inst, Kernel, Label, Labelled, Op, Region, Scalar, Stmt, Unroll, Value, Var};

/// Translates a kernel's body into the module's one function.
pub(super) struct Translator<'k> {
    pub out: Writer,
    pub kernel: &'k Kernel,
    pub target: &'k Target,
    pub rows: Option<Rows>,
    pub classes: Classes<'k>,
    pub alignments: Alignments<'k>,
    pub allocations: FxHashMap<AllocationId, Word>,
    pub built_ins: BTreeMap<BuiltIn, Word>,
    /// For each `u32` id, the `u64` built-in that it was narrowed from.
    pub wide_ids: FxHashMap<Value, Word>,
    /// The local memory that shuffles go through, which the first such shuffle declares.
    pub shuffle_words: Option<Word>,
    /// The loops to unroll fully, whose trip counts are known. With that hint on another loop, a driver may spend
    /// minutes unrolling up to the largest possible count.
    counted: FxHashSet<Label>,
    /// The likely values of conditions, if the target takes such hints.
    likely: FxHashMap<Value, bool>,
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
        Self {
            out: Writer::new(),
            kernel,
            target,
            rows: Rows::of(kernel, target),
            classes: Classes::of(kernel),
            alignments: Alignments::of(kernel),
            allocations: FxHashMap::default(),
            built_ins: BTreeMap::new(),
            wide_ids: FxHashMap::default(),
            shuffle_words: None,
            counted: measure(kernel).unwrap_or_default(),
            likely: if target.takes_vector_hints { predict::likely_values(kernel) } else { FxHashMap::default() },
            vars: FxHashMap::default(),
            labels: FxHashMap::default(),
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
                    let (condition, [then, next]) =
                        (self.condition(*condition), [(); 2].map(|()| self.out.builder.id()));
                    self.out.emit(|builder| builder.branch_conditional(condition, then, next, []));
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
                    // A partial unroll count requires a newer SPIR-V than Intel's GPUs have.
                    _ => self.region(&node.body),
                }
                self.close(node.label, position);
            }
            Exit::Return | Exit::Abort => self.out.emit(Builder::ret),
        }
    }

    /// The condition of a branch, with its likely value if that is known.
    fn condition(&mut self, condition: Value) -> Word {
        let value = self.operand(condition);
        let Some(&likely) = self.likely.get(&condition) else { return value };
        self.out.require(Capability::ExpectAssumeKHR);
        let expected = self.out.constant(Scalar::Bool, likely.into());
        self.out.op(spirv::Op::ExpectKHR, Scalar::Bool, &[value, expected])
    }

    /// Translates a loop's body with an unroll hint. The hint has to name a merge block, which is unreachable because
    /// the IR leaves a loop by jumping to an outer label.
    fn controlled(&mut self, top: Word, control: LoopControl, body: &'k Region) {
        let [after, start] = [(); 2].map(|()| self.out.builder.id());
        self.out.emit(|builder| builder.loop_merge(after, top, control, []));
        self.out.emit(|builder| builder.branch(start));
        self.out.begin_block(start);
        self.region(body);
        self.out.begin_block(after);
        self.out.emit(Builder::unreachable);
    }

    /// Names a label's basic block and its parameters.
    fn open(&mut self, node: &'k Labelled) -> Word {
        self.vars.extend(node.params.iter().map(|&param| (param, self.out.builder.id())));
        let (block, incoming) = (self.out.builder.id(), vec![Vec::new(); node.params.len()]);
        self.labels.insert(node.label, Destination { block, params: &node.params, incoming });
        block
    }

    /// Defines a label's parameters, once all jumps to it are known.
    fn close(&mut self, label: Label, position: usize) {
        let Destination { params, incoming, .. } = self.labels.remove(&label).expect("the label is open");
        let phis = Vec::from_iter(params.iter().zip(incoming).map(|(&param, incoming)| {
            let op = if incoming.is_empty() { spirv::Op::Undef } else { spirv::Op::Phi };
            Instruction::new(op, Some(self.ty(param.into())), Some(self.vars[&param]), ids(&incoming))
        }));
        self.out.prepend(position, phis);
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let params = self.labels[&label].params;
        let args: Vec<_> = params.iter().zip(args).map(|(&param, &arg)| self.operand_for(param, arg)).collect();
        let ((_, from), destination) = (self.out.block(), self.labels.get_mut(&label).expect("the label is open"));
        destination.incoming.iter_mut().zip(args).for_each(|(incoming, arg)| incoming.extend([arg, from]));
        self.out.emit(|builder| builder.branch(destination.block));
    }

    fn inst(&mut self, inst: &Inst) -> Option<Word> {
        match (inst.op, inst.result) {
            (_, Some(result)) if let Some(&part) = self.rows.as_ref().and_then(|rows| rows.parts.get(&result)) => {
                Some(self.part_of_id(part, result))
            }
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
