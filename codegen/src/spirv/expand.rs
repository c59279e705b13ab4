//! Builds the instructions that SPIR-V or the device lacks from other instructions. The result translates one to one.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::{Target, division, shuffle, subword};
use crate::analysis::{Space, Spaces, Spread, Uniformity};
use crate::ir::{AtomicOp, BinaryOp, Builder, CompareOp, Emit, Exit, Id, Inst, Kernel, Math, Op, Scalar};
use crate::ir::{Scope, Shuffle, Stmt, UnaryOp, Value, Var};

pub(super) fn expand(kernel: &mut Kernel, target: &Target) {
    let mut pass = Expand::survey(kernel, target);
    kernel.replace_insts(|ir, inst| pass.replace(ir, inst));
}

struct Expand<'t> {
    target: &'t Target,
    /// The results of the float atomics that the device has no instruction for.
    missing_atomics: FxHashSet<Var>,
    /// If shuffles go through memory, this tells which of them move all lanes by the same distance.
    uniformity: Option<Uniformity>,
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
        let uniformity = shuffle::words_in_memory(kernel.shape, target).map(|_| Uniformity::by(kernel, &spaces));
        Self { target, missing_atomics, uniformity, vote: None }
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
            (Op::Shuffle(Shuffle::Up | Shuffle::Down), &[_, n]) if self.shifts_by(n) => return false,
            (Op::Shuffle(Shuffle::Xor), &[x, n]) if self.shifts_by(n) => {
                xor_by_shifts(ir, result, x, n);
                return true;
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

    /// Whether a shift by this distance is a load of consecutive words, where any other shuffle is a gather.
    fn shifts_by(&self, distance: Value) -> bool {
        self.uniformity.as_ref().is_some_and(|it| it.value(distance) != Spread::ByItem)
    }
}

/// Makes a shuffle whose `mask` has one bit from a shift each way. The driver drops the test once it has a constant.
fn xor_by_shifts(ir: &mut Builder, result: Var, x: Value, mask: Value) {
    ir.block(vec![result], |ir, end| {
        let bits = ir.value(Op::Unary(UnaryOp::CountOnes), &[mask]);
        let has_one_bit = ir.compare(CompareOp::Eq, bits, 1_u32);
        let shifted = ir.region(|ir| {
            let [up, down] = [Shuffle::Up, Shuffle::Down].map(|kind| ir.value(Op::Shuffle(kind), &[x, mask]));
            let lane = ir.id(Id::Lane);
            let bit = ir.binary(BinaryOp::And, lane, mask);
            let is_first = ir.compare(CompareOp::Eq, bit, 0_u32);
            Exit::Jump(end, vec![ir.value(Op::Select, &[is_first, down, up])])
        });
        ir.push(Stmt::If(has_one_bit, shifted));
        let source = ir.source_lane(Shuffle::Xor, mask);
        Exit::Jump(end, vec![ir.value(Op::Shuffle(Shuffle::Index), &[x, source])])
    });
}
