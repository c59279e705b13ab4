//! Uses what is [known](Settled) of a launch.

use rustc_hash::FxHashMap;

use crate::Settled;
use crate::ir::{Kernel, Source, Value};

pub(super) fn apply(kernel: &mut Kernel, settled: &Settled) {
    kernel.body.visit_mut(&mut |region| {
        region.stmts.retain(|stmt| stmt.check_site().is_none_or(|site| settled.checks.binary_search(&site).is_err()));
    });
    kernel.body.substitute(&settled.within_range.iter().map(|&test| (test, false.into())).collect());
    kernel.split = settled.split;
    if !settled.split {
        let offsets = kernel.params.iter().filter(|param| matches!(param.source, Source::FirstGroup(_)));
        let zeros: FxHashMap<_, _> = offsets.map(|param| (param.var, Value::zero(param.var.ty))).collect();
        kernel.body.substitute(&zeros);
    }
}
