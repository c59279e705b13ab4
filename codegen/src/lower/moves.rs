//! Copy elision for arrays.
//!
//! Lowering copies a value into each call, out of it and into each variable. An array that is indexed at run time stays
//! in memory, and so would all its copies. Here the two sides of a copy get one allocation, unless one of them is written
//! while the other has yet to be read. That is Chaitin's coalescing, with allocations for registers.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::memory::Place;
use crate::ir::{AllocationId, Emit, Exit, Inst, Kernel, Label, Op, Region, Scalar, Stmt, Storage, Value, Var};
use crate::types::{Kind, Type};

/// A value of up to this many leaves is cheap to copy, and each copy can go to registers by itself.
const MAX_COPIED_LEAVES: usize = 16;

type Allocations = BTreeSet<AllocationId>;

/// A block before which nothing in an allocation matters.
#[derive(Clone, Copy)]
pub(super) struct Overwrite {
    to: AllocationId,
    /// The allocation of the same layout that the block copies, if that is all it does.
    from: Option<AllocationId>,
    /// The number of loops around it.
    depth: usize,
}

impl Lowerer<'_> {
    /// The allocation that a place fills, if it is one that could share its memory.
    pub(super) fn shareable(&self, place: &Place) -> Option<AllocationId> {
        let Value::Address(id, 0) = place.address else { return None };
        let allocation = self.ir.kernel.allocation(id);
        let is_whole = allocation.storage == Storage::Private && allocation.size == place.ty.size;
        let is_large = place.ty.leaves > MAX_COPIED_LEAVES && !allocation.arrays.is_empty();
        (is_whole && is_large && has_only_numbers(&place.ty)).then_some(id)
    }

    /// Runs `write`, which gives all of `to` a new value without reading the old one. `from` is what it copies.
    pub(super) fn overwrite(&mut self, to: &Place, from: Option<&Place>, write: impl FnOnce(&mut Self)) {
        let Some(to) = self.shareable(to) else { return write(self) };
        let kernel = &self.ir.kernel;
        let from = from.and_then(|from| self.shareable(from));
        let from = from.filter(|&from| kernel.allocation(from).arrays == kernel.allocation(to).arrays);
        self.block(vec![], |this, label| {
            this.overwrites.insert(label, Overwrite { to, from, depth: this.loops.len() });
            write(this);
            Exit::jump(label)
        });
    }
}

/// A copy of such a value moves no address, and no part of it is ever left unwritten, as an enum's other variants are.
fn has_only_numbers(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Scalar(_) => true,
        Kind::Array(element, _) => has_only_numbers(element),
        Kind::Record(record) => {
            record.tag.is_none() && record.variants.iter().flatten().all(|field| has_only_numbers(&field.ty))
        }
        Kind::Slice(_) | Kind::Ref(_) | Kind::Unknown(_) => false,
    }
}

pub(super) fn elide_copies(kernel: &mut Kernel, overwrites: &FxHashMap<Label, Overwrite>) {
    let copy = |(&label, write): (&Label, &Overwrite)| Some((Reverse(write.depth), label, write.from?, write.to));
    let mut copies = Vec::from_iter(overwrites.iter().filter_map(copy));
    if copies.is_empty() {
        return;
    }
    copies.sort_unstable();
    let Kernel { body, allocations, .. } = kernel;
    let pointers = Pointers::of(body);
    let candidates = copies.iter().flat_map(|&(_, _, from, to)| [from, to]);
    let candidates = candidates.filter(|id| !pointers.escaped.contains(id)).collect();
    let mut classes = Liveness::classes(body, overwrites, &pointers, &candidates);

    let mut leaders: FxHashMap<_, _> = candidates.iter().map(|&id| (id, id)).collect();
    let mut elided = FxHashSet::default();
    for (_, label, from, to) in copies {
        let (Some(&kept), Some(&merged)) = (leaders.get(&from), leaders.get(&to)) else { continue };
        if kept != merged {
            if classes[&kept].clashes_with(&classes[&merged]) {
                continue;
            }
            let Class { members, conflicts } = classes.remove(&merged).expect("a leader has a class");
            leaders.extend(members.iter().map(|&member| (member, kept)));
            let class = classes.get_mut(&kept).expect("a leader has a class");
            class.members.extend(members);
            class.conflicts.extend(conflicts);
            let [kept, merged] = [kept, merged].map(|id| id.0 as usize);
            allocations[kept].align = allocations[kept].align.max(allocations[merged].align);
        }
        elided.insert(label);
    }

    body.visit_mut(&mut |region| {
        region.stmts.retain(|stmt| !matches!(stmt, Stmt::Block(block) if elided.contains(&block.label)));
    });
    body.replace_operands(|value| match value {
        Value::Address(id, offset) => Some(Value::Address(*leaders.get(&id)?, offset)),
        _ => None,
    });
}

/// Allocations that share their memory.
struct Class {
    members: Allocations,
    /// The allocations that are live where a member is written.
    conflicts: Allocations,
}

impl Class {
    fn clashes_with(&self, other: &Self) -> bool {
        !self.conflicts.is_disjoint(&other.members) || !other.conflicts.is_disjoint(&self.members)
    }
}

/// A flow-insensitive points-to analysis. References are still kept in memory at this stage.
#[derive(Default)]
struct Pointers {
    variables: FxHashMap<Var, Allocations>,
    /// For each allocation, the allocations that the addresses stored in it may point to.
    stored: FxHashMap<AllocationId, Allocations>,
    /// The allocations whose addresses are used in any other way than to load and store.
    escaped: Allocations,
}

impl Pointers {
    fn of(body: &Region) -> Self {
        let (mut pointers, mut has_grown) = (Self::default(), true);
        while std::mem::take(&mut has_grown) {
            body.visit(&mut |region| {
                region.insts().for_each(|inst| has_grown |= pointers.follow(inst));
                if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
                    pointers.escape(args);
                }
            });
        }
        pointers
    }

    fn targets(&self, address: Value) -> Allocations {
        match address {
            Value::Address(id, _) => [id].into(),
            Value::Var(var) => self.variables.get(&var).cloned().unwrap_or_default(),
            _ => Allocations::new(),
        }
    }

    /// The allocations that the addresses stored in `holders` may point to.
    fn contents(&self, holders: &Allocations) -> Allocations {
        holders.iter().filter_map(|holder| self.stored.get(holder)).flatten().copied().collect()
    }

    fn escape(&mut self, values: &[Value]) {
        let mut reached: Allocations = values.iter().flat_map(|&value| self.targets(value)).collect();
        let mut seen = Allocations::new();
        while !reached.is_subset(&seen) {
            seen.extend(&reached);
            reached = self.contents(&reached);
        }
        self.escaped.extend(seen);
    }

    /// Returns whether anything new was found.
    fn follow(&mut self, inst: &Inst) -> bool {
        let grow = |set: &mut Allocations, more: &Allocations| more.iter().fold(false, |new, &id| set.insert(id) | new);
        let targets = match (inst.op, &inst.args[..]) {
            (Op::Store, &[address, value]) if value.ty() == Scalar::Ptr => {
                let (holders, targets) = (self.targets(address), self.targets(value));
                return holders
                    .into_iter()
                    .fold(false, |new, id| grow(self.stored.entry(id).or_default(), &targets) | new);
            }
            (Op::Load(Scalar::Ptr), &[address]) => self.contents(&self.targets(address)),
            (Op::Offset(_), &[address, _]) => self.targets(address),
            (Op::Load(_) | Op::Store, _) => return false,
            (_, args) => {
                self.escape(args);
                return false;
            }
        };
        inst.result.is_some_and(|result| grow(self.variables.entry(result).or_default(), &targets))
    }
}

/// Walks backwards, with the candidates that have yet to be read.
struct Liveness<'a> {
    overwrites: &'a FxHashMap<Label, Overwrite>,
    pointers: &'a Pointers,
    classes: FxHashMap<AllocationId, Class>,
    /// The allocations that are live after a jump to each label.
    labels: FxHashMap<Label, Allocations>,
    /// Whether more is live at the top of a loop than its jumps have allowed for.
    has_grown: bool,
}

impl<'a> Liveness<'a> {
    /// A class for each candidate.
    fn classes(
        body: &Region,
        overwrites: &'a FxHashMap<Label, Overwrite>,
        pointers: &'a Pointers,
        candidates: &Allocations,
    ) -> FxHashMap<AllocationId, Class> {
        let class = |&id| (id, Class { members: [id].into(), conflicts: Allocations::new() });
        let classes = candidates.iter().map(class).collect();
        let mut liveness = Self { overwrites, pointers, classes, labels: FxHashMap::default(), has_grown: true };
        while std::mem::take(&mut liveness.has_grown) {
            liveness.region(body);
        }
        liveness.classes
    }

    /// Returns the allocations that are live at the region's start.
    fn region(&mut self, region: &Region) -> Allocations {
        let mut live = match &region.exit {
            Exit::Jump(label, _) => self.labels.get(label).cloned().unwrap_or_default(),
            Exit::Loop(node, _) => {
                let live = self.region(&node.body);
                self.has_grown |= self.labels.insert(node.label, live.clone()).unwrap_or_default() != live;
                live
            }
            Exit::Return | Exit::Abort => Allocations::new(),
        };
        for stmt in region.stmts.iter().rev() {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst, &mut live),
                Stmt::If(_, body) => live.extend(self.region(body)),
                Stmt::Block(block) => match self.overwrites.get(&block.label).copied() {
                    // The two sides of a copy have the same value after it, so it is no conflict between them.
                    Some(Overwrite { to, from: Some(from), .. }) => {
                        live.remove(&to);
                        live.remove(&from);
                        self.write(to, &live);
                        live.extend(self.classes.contains_key(&from).then_some(from));
                    }
                    overwrite => {
                        self.labels.insert(block.label, live);
                        live = self.region(&block.body);
                        if let Some(overwrite) = overwrite {
                            live.remove(&overwrite.to);
                        }
                    }
                },
            }
        }
        live
    }

    fn inst(&mut self, inst: &Inst, live: &mut Allocations) {
        match inst.op {
            Op::Load(_) => {
                live.extend(self.pointers.targets(inst.args[0]).into_iter().filter(|id| self.classes.contains_key(id)));
            }
            Op::Store => self.pointers.targets(inst.args[0]).into_iter().for_each(|id| self.write(id, live)),
            _ => {}
        }
    }

    fn write(&mut self, id: AllocationId, live: &Allocations) {
        if let Some(class) = self.classes.get_mut(&id) {
            class.conflicts.extend(live);
        }
    }
}
