//! Gives each lane its own copy of the private memory that is left.
//!
//! The copies are interleaved element by element where that is possible. Lanes that use one index then access one vector.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::PrivateAccesses;
use crate::ir::{Builder, Emit, Id, Inst, Kernel, Op, Scalar, Stmt, Value};

pub(crate) fn interleave_private(kernel: &mut Kernel) {
    // Without a barrier, each sub-group has finished before the next starts.
    interleave(kernel, &PrivateAccesses::of(kernel), kernel.has_barriers());
}

/// Sub-groups that `overlap` in time get copies of their own.
pub(super) fn interleave(kernel: &mut Kernel, accesses: &PrivateAccesses, overlap: bool) {
    let lanes = u64::from(kernel.shape.width);
    let sub_groups = if overlap { kernel.shape.sub_groups() } else { 1 };

    let mut body = std::mem::take(&mut kernel.body);
    let mut used = BTreeSet::new();
    body.for_each_operand(|value| match value {
        Value::Address(id, offset) if accesses.root(value).is_some() => _ = used.insert((id, offset)),
        _ => {}
    });
    let mut own = FxHashMap::default();
    let (start, ()) = Builder::new(kernel).capture(|ir| {
        let [lane, sub_group] = [ir.id(Id::Lane), if overlap { ir.id(Id::SubGroup) } else { 0_u32.into() }];
        let [lane, sub_group] = [lane, sub_group].map(|id| ir.convert(id, Scalar::U64));
        for (id, offset) in used {
            let size = ir.kernel.allocation(id).size;
            let (step, scale) = accesses.element_size(id).map_or((size, 1), |element| (element, lanes));
            let copies = ir.value(Op::Offset(size * lanes), &[Value::Address(id, offset * scale), sub_group]);
            own.insert(Value::Address(id, offset), ir.value(Op::Offset(step), &[copies, lane]));
        }
    });
    body.replace_operands(|value| own.get(&value).copied());
    body.visit_mut(&mut |region| {
        for stmt in &mut region.stmts {
            if let Stmt::Inst(Inst { op: Op::Offset(stride), result: Some(result), .. }) = stmt
                && accesses.root((*result).into()).is_some_and(|id| accesses.element_size(id).is_some())
            {
                *stride *= lanes;
            }
        }
    });
    body.stmts.splice(..0, start);
    kernel.body = body;
    for id in accesses.allocations() {
        kernel.allocations[id.0 as usize].size *= lanes * u64::from(sub_groups);
    }
}
