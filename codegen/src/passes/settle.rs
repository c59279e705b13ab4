//! Uses what is [known](Settled) of a launch.

use rustc_hash::FxHashMap;

use crate::Settled;
use crate::ir::{BinaryOp, Id, Kernel, Op, Scalar, Source, Value};

pub(super) fn apply(kernel: &mut Kernel, settled: &Settled) {
    kernel.body.visit_mut(&mut |region| {
        region.stmts.retain(|stmt| stmt.check_site().is_none_or(|site| settled.checks.binary_search(&site).is_err()));
    });
    kernel.body.substitute(&settled.within_range.iter().map(|&test| (test, false.into())).collect());
    kernel.split = settled.split;
    if settled.split {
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
