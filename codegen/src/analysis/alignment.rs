//! What each address is known to be a multiple of. A target merges neighbouring accesses only if the first is aligned
//! for them all.

use rustc_hash::FxHashMap;

use crate::ir::{Kernel, Op, Scalar, Value, Var};

/// No target has a wider access.
const MOST: u64 = 16;

pub(crate) struct Alignments<'k> {
    kernel: &'k Kernel,
    vars: FxHashMap<Var, u64>,
}

/// The largest power of two that divides both.
fn common(alignment: u64, bytes: u64) -> u64 {
    1 << (alignment | bytes | MOST).trailing_zeros()
}

impl<'k> Alignments<'k> {
    pub(crate) fn of(kernel: &'k Kernel) -> Self {
        let mut known = Self { kernel, vars: kernel.params.iter().map(|param| (param.var, param.align)).collect() };
        // Outer regions come first, and so does each definition that an instruction can see.
        kernel.body.for_each_inst(|inst| {
            if let (Op::Offset(stride), &[address, index], Some(result)) = (inst.op, &inst.args[..], inst.result) {
                known
                    .vars
                    .insert(result, common(known.address(address), stride.wrapping_mul(index.bits().unwrap_or(1))));
            }
        });
        known
    }

    fn address(&self, address: Value) -> u64 {
        match address {
            Value::Var(var) => self.vars.get(&var).copied().unwrap_or(1),
            Value::Address(id, offset) => common(self.kernel.allocation(id).align, offset),
            Value::Constant(_) => 1,
        }
    }

    /// For an access of this type.
    pub(crate) fn access(&self, address: Value, ty: Scalar) -> u32 {
        self.address(address).max(ty.size()) as u32
    }
}
