//! Keeps a buffer that only passes values from one stage to another out of memory.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::visits;
use crate::analysis::{Addresses, Path};
use crate::ir::{Builder, Emit, Inst, Kernel, Op, Param, Scalar, Source, Stmt, Storage, Value};

/// Gives each item a variable in place of its element of a [temporary](super::Role::Temporary). That is left undone
/// unless each access is at a fixed place in the element, and the buffer's addresses have no other use.
pub(super) fn make_private(kernel: &mut Kernel, slice: usize) {
    let Some(&param) = kernel.params.iter().find(|param| param.source == Source::WriteBuffer(slice)) else { return };
    let Some(places) = places(kernel, param) else { return };
    let variable = kernel.allocate(param.stride, param.align, Storage::Private);
    let fields = BTreeSet::from_iter(places.iter().map(|(&(_, ty), &offset)| (offset, ty)));
    let (zeroing, addresses) = Builder::new(kernel).capture(|ir| {
        let zero = |(offset, ty)| {
            let address = ir.advance(variable, offset);
            ir.store(address, Value::zero(ty));
            (offset, address)
        };
        FxHashMap::from_iter(fields.into_iter().map(zero))
    });
    kernel.body.visit_mut(&mut |region| {
        for stmt in &mut region.stmts {
            if let Stmt::Inst(inst) = stmt
                && let Some(ty) = accessed(inst.op, &inst.args)
                && let Some(offset) = places.get(&(inst.args[0], ty))
            {
                inst.args[0] = addresses[offset];
            }
        }
    });
    if visits::count(kernel) == 0 {
        kernel.body.stmts.splice(..0, zeroing);
        return;
    }
    // A thread of a reduction uses the variable for one item after another.
    kernel.replace_insts(|ir, inst| {
        let starts_item = inst.op == Op::Visit(visits::LAST_AXIS);
        if starts_item {
            ir.push(Stmt::Inst(inst.clone()));
            ir.extend(zeroing.clone());
        }
        starts_item
    });
}

/// The type that a plain load or store moves.
fn accessed(op: Op, args: &[Value]) -> Option<Scalar> {
    match op {
        Op::Load(ty) => Some(ty),
        Op::Store => Some(args[1].ty()),
        _ => None,
    }
}

/// For the address and the type of each access to a buffer, its offset in the element.
fn places(kernel: &Kernel, param: Param) -> Option<FxHashMap<(Value, Scalar), u64>> {
    let addresses = Addresses::of(kernel);
    let place = |inst: &Inst| {
        let (address, ty) = (inst.args[0], accessed(inst.op, &inst.args)?);
        Some(((address, ty), offset_in_element(&addresses.path(address), param.stride)?))
    };
    addresses.accesses(kernel, param)?.into_iter().map(place).collect()
}

fn offset_in_element(path: &Path, size: u64) -> Option<u64> {
    let mut inner = path.steps.iter().filter(|step| !step.stride.is_multiple_of(size));
    inner.try_fold(0, |offset: u64, step| offset.checked_add(step.constant()?)?.checked_rem(size))
}
