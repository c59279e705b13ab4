//! Translates checks on which the lanes may differ, so that a check which passes costs one test and one branch.

use inkwell::IntPredicate;
use rustc_hash::FxHashMap;

use super::Vectoriser;
use crate::ir::{BinaryOp, CompareOp, Inst, Kernel, Op, Region, Scalar, Value};
use crate::llvm::{Operand, built};

/// The instruction that defines each `bool` of a kernel.
pub(super) fn conditions(kernel: &Kernel) -> FxHashMap<Value, &Inst> {
    let mut found = FxHashMap::default();
    kernel.body.for_each_inst(|inst| {
        found.extend(inst.result.filter(|result| result.ty == Scalar::Bool).map(|result| (result.into(), inst)));
    });
    found
}

impl<'c, 'k> Vectoriser<'c, 'k> {
    /// Whether the body of a branch raises the fault flag.
    pub(super) fn panics(&self, body: &Region) -> bool {
        self.kernel.fault_flag().is_some_and(|flag| body.insts().any(|inst| inst.args.first() == Some(&flag)))
    }

    /// A branch whose body panics. The lanes that go on are worked out only if some may have to be stopped.
    pub(super) fn check(&mut self, fails: Value, body: &'k Region) {
        let may_fail = self.may_hold(fails).unwrap_or_else(|| self.any(self.among_running(self.vector(fails))));
        let (all, passed, [rare, next]) = (self.mask, self.current(), [(); 2].map(|()| self.new_block()));
        self.branch(self.expect(may_fail, false), rare, next);
        self.enter(rare);
        self.part(self.vector(fails), body);
        let parted = self.current();
        self.go_to(next);
        self.enter(next);
        let mask = built(self.builder.build_phi(all.get_type(), ""));
        mask.add_incoming(&[(&all, passed), (&self.mask, parted)]);
        self.mask = mask.as_basic_value();
    }

    /// A scalar that is true if a condition holds in any lane, and seldom otherwise. There is one for the bounds checks
    /// of indices that step evenly through the lanes.
    fn may_hold(&self, condition: Value) -> Option<Operand<'c>> {
        if self.is_uniform(condition) {
            return Some(self.kept(condition));
        }
        let inst = self.conditions.get(&condition)?;
        match (inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Or), &[x, y]) => {
                Some(self.combine(BinaryOp::Or, Scalar::Bool, self.may_hold(x)?, self.may_hold(y)?))
            }
            (Op::Compare(CompareOp::Le), &[len, index]) if len.ty() == Scalar::U64 && self.is_uniform(len) => {
                let stride = u64::try_from(self.shapes.value(index).stride()?).ok()?;
                let (span, len) = (stride.checked_mul((self.lanes - 1).into())?, self.kept(len));
                let limit = self.intrinsic("llvm.usub.sat.i64", len.get_type(), &[len, self.kept(span.into())]);
                Some(self.compare_integers(IntPredicate::ULE, limit, self.kept(index)))
            }
            _ => None,
        }
    }
}
