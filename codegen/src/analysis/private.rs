//! Finds the sizes in which each private allocation is accessed, and whether all of its accesses are known.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Frame;
use crate::ir::{AllocationId, Exit, Kernel, Op, Value};

/// How a kernel uses its private allocations.
pub(crate) struct PrivateAccesses {
    /// The sizes of the loads and stores in each allocation.
    sizes: BTreeMap<AllocationId, BTreeSet<u64>>,
    /// The allocations whose addresses are selected, stored or passed to a label, and so cannot be followed.
    escaped: FxHashSet<AllocationId>,
    /// The allocation that each computed address points into.
    roots: FxHashMap<Value, AllocationId>,
}

impl PrivateAccesses {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let sizes = Frame::private(kernel).offsets.into_keys().map(|id| (id, BTreeSet::new())).collect();
        let mut this = Self { sizes, escaped: FxHashSet::default(), roots: FxHashMap::default() };
        kernel.body.for_each_inst(|inst| match (inst.op, &inst.args[..], inst.result) {
            (Op::Offset(_), &[address, _], Some(result)) => {
                this.roots.extend(this.root(address).map(|id| (result.into(), id)));
            }
            (Op::Load(ty), &[address], _) => this.access(address, ty.size()),
            (Op::Store, &[address, value], _) => {
                this.access(address, value.ty().size());
                this.escape(&[value]);
            }
            (_, args, _) => this.escape(args),
        });
        kernel.body.visit(&mut |region| {
            if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
                this.escape(args);
            }
        });
        this
    }

    fn access(&mut self, address: Value, size: u64) {
        if let Some(id) = self.root(address) {
            self.sizes.entry(id).or_default().insert(size);
        }
    }

    fn escape(&mut self, values: &[Value]) {
        for &value in values {
            self.escaped.extend(self.root(value));
        }
    }

    pub(crate) fn allocations(&self) -> impl Iterator<Item = AllocationId> {
        self.sizes.keys().copied()
    }

    /// The private allocation that an address is known to point into.
    pub(crate) fn root(&self, address: Value) -> Option<AllocationId> {
        match address {
            Value::Address(id, _) => self.sizes.contains_key(&id).then_some(id),
            _ => self.roots.get(&address).copied(),
        }
    }

    /// The size of an allocation's elements, if all of its accesses are known and have that one size. The lanes' copies
    /// of such an array can be interleaved.
    pub(crate) fn element_size(&self, id: AllocationId) -> Option<u64> {
        let sizes = &self.sizes[&id];
        sizes.first().copied().filter(|_| sizes.len() == 1 && !self.escaped.contains(&id))
    }
}
