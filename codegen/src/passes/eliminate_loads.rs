//! Redundant load elimination: a load takes the value that the item has already loaded from those bytes, or stored there.
//!
//! Another item can change the bytes meanwhile only by a race, unless the two synchronise.

use rustc_hash::FxHashMap;

use crate::analysis::{Addresses, MemoryLocation, Spaces};
use crate::ir::{Inst, Kernel, Op, Region, Stmt, Value, Var};

/// The most writable locations that are followed at once, which keeps the time linear.
const MAX_WRITABLE: usize = 128;

pub(super) fn eliminate_loads(kernel: &mut Kernel) {
    let mut pass = Eliminate {
        addresses: Addresses::of(kernel),
        spaces: Spaces::of(kernel),
        read_only: FxHashMap::default(),
        replaced: FxHashMap::default(),
    };
    pass.region(&kernel.body, Vec::new());
    // The loads stay behind as dead code.
    let replaced = pass.replaced;
    kernel.body.substitute(&replaced);
}

/// What some writable locations hold, oldest first.
type Contents = Vec<(MemoryLocation, Value)>;

struct Eliminate<'k> {
    addresses: Addresses,
    spaces: Spaces<'k>,
    /// The loads from memory that nothing writes, among those that dominate the current statement.
    read_only: FxHashMap<MemoryLocation, Var>,
    replaced: FxHashMap<Var, Value>,
}

impl Eliminate<'_> {
    fn region(&mut self, region: &Region, mut contents: Contents) {
        let mut own = Vec::new();
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst, &mut contents, &mut own),
                Stmt::If(_, body) => self.region(body, contents.clone()),
                Stmt::Block(block) => {
                    self.region(&block.body, contents.clone());
                    self.clobber_all(&block.body, &mut contents);
                }
            }
        }
        if let Some(node) = region.looped() {
            self.clobber_all(&node.body, &mut contents);
            self.region(&node.body, contents);
        }
        for location in &own {
            self.read_only.remove(location);
        }
    }

    /// Adds the locations that the instruction puts into `read_only` to `own`.
    fn inst(&mut self, inst: &Inst, contents: &mut Contents, own: &mut Vec<MemoryLocation>) {
        self.clobber(inst, contents);
        let Some(location) = MemoryLocation::of(inst, &self.addresses) else { return };
        let value = match inst.result {
            Some(result) if self.spaces.is_read_only(location.anchor) => {
                let first = *self.read_only.entry(location).or_insert(result);
                own.extend((first == result).then_some(location));
                return self.replaced.extend((first != result).then_some((result, first.into())));
            }
            Some(result) if let Some(&(_, held)) = contents.iter().find(|(known, _)| *known == location) => {
                return self.replaced.extend([(result, held)]);
            }
            Some(result) => result.into(),
            None if let Value::Var(stored) = inst.args[1] => *self.replaced.get(&stored).unwrap_or(&inst.args[1]),
            None => inst.args[1],
        };
        if contents.len() == MAX_WRITABLE {
            contents.remove(0);
        }
        contents.push((location, value));
    }

    /// Forgets what an instruction may change, or may let other items change.
    fn clobber(&self, inst: &Inst, contents: &mut Contents) {
        match inst.op {
            _ if contents.is_empty() => {}
            Op::Store if let Some(written) = MemoryLocation::of(inst, &self.addresses) => {
                contents.retain(|(location, _)| !location.may_alias(&written));
            }
            Op::Fault(_) => {}
            op if op.has_effect() || op.scope().is_some() => contents.clear(),
            _ => {}
        }
    }

    fn clobber_all(&self, region: &Region, contents: &mut Contents) {
        if !contents.is_empty() {
            region.for_each_inst(|inst| self.clobber(inst, contents));
        }
    }
}
