//! Makes atomics on an item's own variables plain, since GPUs have none for private memory.

use rustc_hash::FxHashSet;

use crate::analysis::{Space, Spaces};
use crate::error::Error;
use crate::ir::{AtomicOp, Builder, CompareOp, Inst, Kernel, Op};

/// The atomic instructions that may access private memory.
fn private_atomics<'k>(kernel: &'k Kernel, spaces: &Spaces) -> Vec<&'k Inst> {
    let mut found = Vec::new();
    kernel.body.for_each_inst(|inst| {
        found.extend(Some(inst).filter(|inst| inst.op.is_atomic() && spaces.may_be(inst.args[0], Space::Private)));
    });
    found
}

/// Fails if an atomic may access either private or shared memory, since neither form of it would suit both.
pub(crate) fn refuse_mixed_atomics(kernel: &Kernel) -> Result<(), Error> {
    let spaces = Spaces::of(kernel);
    match private_atomics(kernel, &spaces).into_iter().find(|inst| spaces.may_race(inst.args[0])) {
        Some(inst) => {
            Err(Error::unsupported("an atomic that may be either a local variable or shared memory", inst.at))
        }
        None => Ok(()),
    }
}

pub(super) fn demote_atomics(kernel: &mut Kernel) {
    let private = FxHashSet::from_iter(private_atomics(kernel, &Spaces::of(kernel)).iter().map(|inst| inst.args[0]));
    kernel.replace_insts(|ir, inst| {
        let is_private = inst.op.is_atomic() && private.contains(&inst.args[0]);
        if is_private {
            demote(ir, inst);
        }
        is_private
    });
}

fn demote(ir: &mut Builder, inst: &Inst) {
    ir.at = inst.at;
    let address = inst.args[0];
    let Some(old) = inst.result else { return ir.store(address, inst.args[1]) };
    ir.inst(Some(old), Op::Load(old.ty), &[address]);
    let new = match (inst.op, &inst.args[1..]) {
        (Op::Atomic(AtomicOp::Swap), &[value]) => value,
        (Op::Atomic(AtomicOp::Fetch(op)), &[value]) => ir.binary(op, old.into(), value),
        (Op::CompareExchange, &[expected, value]) => {
            let equal = ir.compare(CompareOp::Eq, old, expected);
            ir.value(Op::Select, &[equal, value, old.into()])
        }
        _ => return,
    };
    ir.store(address, new);
}
