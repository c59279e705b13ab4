//! Drops the checks and the tests that the [facts](LaunchFacts) of a launch decide.

use rustc_hash::FxHashMap;

use crate::analysis::LaunchFacts;
use crate::ir::{BinaryOp, Id, Kernel, Op, Scalar, Source, Value};

pub(crate) fn eliminate_checks(kernel: &mut Kernel, facts: &LaunchFacts) {
    kernel.body.visit_mut(&mut |region| {
        region.stmts.retain(|stmt| stmt.check_site().is_none_or(|site| facts.may_fail(site)));
    });
    kernel.body.substitute(&facts.within_range.iter().map(|&test| (test, false.into())).collect());
    kernel.split = facts.split;
    if facts.split {
        split_last_axis(kernel);
    } else {
        let offsets = kernel.params.iter().filter(|param| matches!(param.source, Source::FirstGroup(_)));
        let zeros: FxHashMap<_, _> = offsets.map(|param| (param.var, Value::zero(param.var.ty))).collect();
        kernel.body.substitute(&zeros);
    }
}

/// Lowering leaves the last axis whole. Its groups' ids fit 32 bits however it is split.
fn split_last_axis(kernel: &mut Kernel) {
    kernel.replace_insts(|ir, inst| {
        let Op::Id(id @ Id::Group(2)) = inst.op else { return false };
        ir.at = inst.at;
        let first = ir.kernel.param(Source::FirstGroup(2), Scalar::U64);
        let terms = [ir.id(id), ir.convert(first, Scalar::U32)];
        ir.inst(inst.result, Op::Binary(BinaryOp::Add), &terms);
        true
    });
}
