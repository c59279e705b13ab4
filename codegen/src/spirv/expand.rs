//! Builds the instructions that SPIR-V or the device lacks from other instructions. The result translates one to one.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::{Target, division, subword};
use crate::analysis::{Space, Spaces};
use crate::ir::{AtomicOp, BinaryOp, Builder, CompareOp, Inst, Kernel, Math, Op, Scalar};
use crate::ir::{Scope, Shuffle, UnaryOp, Value, Var};

pub(super) fn expand(kernel: &mut Kernel, target: &Target) {
    let mut pass = Expand::survey(kernel, target);
    kernel.replace_insts(|ir, inst| pass.replace(ir, inst));
}

struct Expand<'t> {
    target: &'t Target,
    /// The results of the float atomics that the device has no instruction for.
    missing_atomics: FxHashSet<Var>,
    /// The word of local memory through which the work-group votes.
    vote: Option<Value>,
}

impl<'t> Expand<'t> {
    fn survey(kernel: &Kernel, target: &'t Target) -> Self {
        let (spaces, mut missing_atomics) = (Spaces::of(kernel), FxHashSet::default());
        kernel.body.for_each_inst(|inst| {
            let (Op::Atomic(AtomicOp::Fetch(op)), Some(result)) = (inst.op, inst.result) else { return };
            let lacks = |space| {
                spaces.may_be(inst.args[0], space) && !target.has_float_atomic(result.ty, op, space == Space::Local)
            };
            if result.ty.is_float() && (lacks(Space::Local) || lacks(Space::WriteGlobal)) {
                missing_atomics.insert(result);
            }
        });
        Self { target, missing_atomics, vote: None }
    }

    /// Emits a replacement for an instruction, or returns false if the instruction can stay.
    fn replace(&mut self, ir: &mut Builder, inst: &Inst) -> bool {
        (ir.at, ir.math) = (inst.at, inst.math);
        if subword::is_atomic(inst) {
            subword::expand(ir, inst);
            return true;
        }
        let Some(result) = inst.result else { return false };
        let (op, args) = match (inst.op, &inst.args[..]) {
            (Op::Atomic(AtomicOp::Fetch(op)), &[address, x]) if self.missing_atomics.contains(&result) => {
                (Op::Bitcast(result.ty), vec![ir.update_by_exchange(op, address, x)])
            }
            (Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt), operands)
                if result.ty == Scalar::F32 && inst.math != Math::Fast && !self.target.rounded_division =>
            {
                ir.math = Math::Exact;
                let ir = RefCell::new(&mut *ir);
                let rounded = division::rounded(&|op, args| ir.borrow_mut().value(op, args), operands);
                (Op::Bitcast(Scalar::F32), vec![rounded])
            }
            // SPIR-V's relative shuffles are optional, and undefined past either end.
            (Op::Shuffle(kind), &[x, n]) => (Op::Shuffle(Shuffle::Index), vec![x, ir.source_lane(kind, n)]),
            (Op::Any(Scope::SubGroup), &[predicate]) => {
                (Op::Compare(CompareOp::Ne), vec![ir.value(Op::Ballot, &[predicate]), 0_u64.into()])
            }
            // SPIR-V's own instruction is optional, and takes local memory that a launch could not account for.
            (Op::Any(Scope::WorkGroup), &[predicate]) => {
                (Op::Compare(CompareOp::Ne), vec![ir.vote(&mut self.vote, predicate), 0_u32.into()])
            }
            _ => return false,
        };
        ir.inst(Some(result), op, &args);
        true
    }
}
