//! Which writable buffers a kernel has upward-exposed reads of, and so may compute its results from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::spaces::address_flows;
use crate::ir::{Exit, Kernel, Op, Region, Scalar, Source, Stmt, Value, Var};

/// The numbers of the writable slices of which the kernel may read what was there before its launch.
pub(crate) fn exposed_slices(kernel: &Kernel) -> Vec<usize> {
    let mut walk = Walk::default();
    walk.region(&kernel.body);

    let mut origins = FxHashMap::<Var, Vec<Value>>::default();
    address_flows(kernel).into_iter().for_each(|(to, from)| origins.entry(to).or_default().push(from));
    let (mut pending, mut reached) = (walk.exposed, FxHashSet::default());
    while let Some(address) = pending.pop() {
        if let Value::Var(var) = address
            && reached.insert(var)
        {
            pending.extend(origins.remove(&var).into_iter().flatten());
        }
    }
    let exposed = kernel.params.iter().filter(|param| reached.contains(&param.var));
    exposed.filter_map(|param| if let Source::WriteBuffer(slice) = param.source { Some(slice) } else { None }).collect()
}

#[derive(Default)]
struct Walk {
    /// The stores that dominate the current statement, by their address and type.
    stored: FxHashSet<(Value, Scalar)>,
    /// The addresses that are read with no such store before.
    exposed: Vec<Value>,
}

impl Walk {
    fn region(&mut self, region: &Region) {
        let mut own = Vec::new();
        for stmt in &region.stmts {
            let Stmt::Inst(inst) = stmt else {
                self.region(stmt.inner().expect("any other statement has a region"));
                continue;
            };
            match (inst.op, &inst.args[..]) {
                (Op::Store | Op::AtomicStore, &[address, value]) => {
                    own.extend(Some((address, value.ty())).filter(|&store| self.stored.insert(store)));
                }
                (Op::Load(ty), &[address]) if self.stored.contains(&(address, ty)) => {}
                (op, args) if !op.is_pure() => self.exposed.extend(args.iter().filter(|arg| arg.ty() == Scalar::Ptr)),
                _ => {}
            }
        }
        if let Exit::Loop(node, _) = &region.exit {
            self.region(&node.body);
        }
        for store in &own {
            self.stored.remove(store);
        }
    }
}
