//! How values get from one phase to the next: through memory, or by being computed again.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Shapes, Spread, Uniformity};
use crate::ir::{BinaryOp, Builder, Exit, Id, Inst, Kernel, Labelled, Op, Region, Scalar, Stmt, Storage, Value, Var};

/// What crosses each barrier.
pub(super) struct Carry(FxHashMap<Var, Carried>);

#[derive(Default)]
pub(super) struct Carried {
    /// The values that the whole work-group shares, each with the address of its one copy.
    pub shared: Vec<(Var, Value)>,
    pub saved: Vec<(Var, SpillSlot)>,
    /// The instructions to run again, each after those that it uses.
    pub recomputed: Vec<Inst>,
}

/// The ids of the lanes that are running, as `u32`s.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub sub_group: Value,
    pub local: Value,
    lane: Value,
}

impl Place {
    pub(super) fn new(ir: &mut Builder, sub_group: Value) -> Self {
        let (first, lane) = (ir.binary(BinaryOp::Mul, sub_group, ir.kernel.shape.width), ir.id(Id::Lane));
        Self { sub_group, local: ir.binary(BinaryOp::Add, first, lane), lane }
    }
}

/// An array with a value for each item, or with lane 0's value for each sub-group if the value has a stride.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SpillSlot {
    array: Value,
    ty: Scalar,
    stride: Option<i64>,
}

impl SpillSlot {
    fn new(kernel: &mut Kernel, ty: Scalar, stride: Option<i64>) -> Self {
        let len = kernel.shape.sub_groups() * if stride.is_some() { 1 } else { kernel.shape.width };
        Self { array: kernel.allocate(ty.size() * u64::from(len), ty.size(), Storage::Private), ty, stride }
    }

    pub(super) fn save(self, ir: &mut Builder, place: Place, value: Value) {
        let (address, value) = (self.address(ir, place), self.step(ir, place, value, -1));
        ir.store(address, value);
    }

    pub(super) fn restore(self, ir: &mut Builder, place: Place) -> Value {
        let address = self.address(ir, place);
        let value = ir.load(self.ty, address);
        self.step(ir, place, value, 1)
    }

    fn address(self, ir: &mut Builder, place: Place) -> Value {
        let index = ir.convert(if self.stride.is_some() { place.sub_group } else { place.local }, Scalar::U64);
        ir.value(Op::Offset(self.ty.size()), &[self.array, index])
    }

    /// Goes from lane 0's value to each lane's own, or back.
    fn step(self, ir: &mut Builder, place: Place, value: Value, direction: i64) -> Value {
        let Some(stride) = self.stride.filter(|&stride| stride != 0) else { return value };
        let ty = if self.ty == Scalar::Ptr { Scalar::U64 } else { self.ty };
        let lane = ir.convert(place.lane, ty);
        let distance = ir.binary(BinaryOp::Mul, lane, Value::constant(ty, stride.wrapping_mul(direction) as u64));
        ir.value(if self.ty == Scalar::Ptr { Op::Offset(1) } else { Op::Binary(BinaryOp::Add) }, &[value, distance])
    }
}

impl Carry {
    /// `rests` has the code that follows each barrier.
    pub(super) fn plan(kernel: &mut Kernel, barriers: &[Var], rests: impl Iterator<Item = Region>) -> Self {
        let mut carry = FxHashMap::default();
        if barriers.is_empty() {
            return Self(carry);
        }
        let (shapes, families) = (Shapes::of(kernel), Families::of(kernel));
        let uniformity = Uniformity::of(kernel);
        // Of an address in memory, LLVM would not know where it leads.
        let is_shared = |var: Var| var.ty != Scalar::Ptr && uniformity.value(var.into()) == Spread::Uniform;
        let recipes = recipes(kernel, &shapes, is_shared);
        let (mut cells, mut slots) = (Reused::default(), Reused::default());
        for (&barrier, rest) in barriers.iter().zip(rests) {
            let known = kernel.params.iter().map(|param| param.var).chain([barrier]).collect();
            let mut needs = Needs { recipes: &recipes, known, saved: Vec::new(), recomputed: Vec::new() };
            needs.region(&rest);

            let (shared, saved): (Vec<_>, Vec<_>) = needs.saved.into_iter().partition(|&var| is_shared(var));
            let shared = cells.deal(
                shared,
                |var| families.head(var),
                |var, _| kernel.allocate(var.ty.size(), var.ty.size(), Storage::Private),
            );
            let kind = |var| (families.head(var), shapes.value(var.into()).stride());
            let saved = slots.deal(saved, kind, |var, (_, stride)| SpillSlot::new(kernel, var.ty, stride));
            carry.insert(barrier, Carried { shared, saved, recomputed: needs.recomputed });
        }
        Self(carry)
    }

    pub(super) fn across(&self, barrier: Var) -> &Carried {
        &self.0[&barrier]
    }
}

/// The places for values to cross a barrier in. Another barrier uses them again, for values of the same kind.
struct Reused<Kind, Place>(FxHashMap<Kind, Vec<Place>>);

impl<Kind, Place> Default for Reused<Kind, Place> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Kind: Copy + Eq + Hash, Place: Copy> Reused<Kind, Place> {
    /// Gives each of the values that cross one barrier a place of its own.
    fn deal(
        &mut self,
        vars: Vec<Var>,
        kind: impl Fn(Var) -> Kind,
        mut new: impl FnMut(Var, Kind) -> Place,
    ) -> Vec<(Var, Place)> {
        let mut taken: FxHashMap<_, usize> = FxHashMap::default();
        let deal = |var| {
            let (places, taken) = (self.0.entry(kind(var)).or_default(), taken.entry(kind(var)).or_default());
            if places.len() == *taken {
                places.push(new(var, kind(var)));
            }
            *taken += 1;
            (var, places[*taken - 1])
        };
        vars.into_iter().map(deal).collect()
    }
}

/// The instructions that are better run again. Those are the offsets, and the scalar instructions and the comparisons
/// that follow from ids, parameters and what the work-group shares.
fn recipes(kernel: &Kernel, shapes: &Shapes, is_shared: impl Fn(Var) -> bool) -> FxHashMap<Var, Inst> {
    let (mut recipes, mut linear) = (FxHashMap::default(), FxHashSet::default());
    // What follows from ids and parameters alone stays in LLVM's sight, with its bounds and its zero bits.
    let mut fixed: FxHashSet<Var> = kernel.params.iter().map(|param| param.var).collect();
    kernel.body.for_each_inst(|inst| {
        let Some(result) = inst.result.filter(|_| inst.op.is_speculatable(&inst.args)) else { return };
        let operands = || inst.args.iter().filter_map(|&arg| if let Value::Var(var) = arg { Some(var) } else { None });
        let is_scalar = !result.ty.is_float() && shapes.value(result.into()).stride().is_some();
        let is_cheap =
            !is_shared(result) && operands().all(|var| fixed.contains(&var) || linear.contains(&var) || is_shared(var));
        if is_scalar && operands().all(|var| fixed.contains(&var)) {
            fixed.insert(result);
        } else if is_scalar && is_cheap {
            linear.insert(result);
        } else if !(matches!(inst.op, Op::Offset(_)) || is_cheap && matches!(inst.op, Op::Compare(_))) {
            return;
        }
        recipes.insert(result, inst.clone());
    });
    recipes
}

/// Finds what some code uses before it defines it.
struct Needs<'a> {
    recipes: &'a FxHashMap<Var, Inst>,
    known: FxHashSet<Var>,
    saved: Vec<Var>,
    recomputed: Vec<Inst>,
}

impl Needs<'_> {
    fn values(&mut self, values: &[Value]) {
        for &value in values {
            let Value::Var(var) = value else { continue };
            match self.recipes.get(&var) {
                _ if !self.known.insert(var) => {}
                Some(inst) => {
                    self.values(&inst.args);
                    self.recomputed.push(inst.clone());
                }
                None => self.saved.push(var),
            }
        }
    }

    fn region(&mut self, region: &Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.values(&inst.args),
                Stmt::If(condition, _) => self.values(&[*condition]),
                Stmt::Block(_) => {}
            }
            if let Some(inner) = stmt.inner() {
                self.region(inner);
            }
            self.known.extend(stmt.results());
        }
        if let Exit::Jump(_, args) | Exit::Loop(_, args) = &region.exit {
            self.values(args);
        }
        if let Exit::Loop(node, _) = &region.exit {
            self.known.extend(&node.params);
            self.region(&node.body);
        }
    }
}

/// Variables that are passed as one another. They share slots where they can, so that a phase which only hands a value
/// on to the next round of a loop has nothing to move.
struct Families(FxHashMap<Var, Var>);

impl Families {
    fn of(kernel: &Kernel) -> Self {
        let mut families = Self(FxHashMap::default());
        kernel.body.visit(&mut |region| {
            for stmt in &region.stmts {
                if let Stmt::Block(block) = stmt {
                    families.join(block, &[]);
                }
            }
            if let Exit::Loop(node, first) = &region.exit {
                families.join(node, first);
            }
        });
        families
    }

    fn join(&mut self, node: &Labelled, first: &[Value]) {
        for args in node.body.jumps_to(node.label).into_iter().chain([first]) {
            for (&param, &arg) in node.params.iter().zip(args) {
                if let Value::Var(arg) = arg
                    && self.head(arg) != self.head(param)
                {
                    self.0.insert(self.head(arg), self.head(param));
                }
            }
        }
    }

    fn head(&self, var: Var) -> Var {
        std::iter::successors(Some(var), |var| self.0.get(var).copied()).last().unwrap_or(var)
    }
}
