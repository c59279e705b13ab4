//! Which checks cannot fail in one launch, whether any of its items lie past the range, and what fits 32 bits.
//!
//! At a launch the lengths, the range and the scalar arguments are known, and so every id lies in a known interval. One
//! walk carries intervals through the kernel. A branch narrows what its condition compares, and an index is worked out
//! again under that knowledge, even if it was computed earlier. A loop's parameters start as anything.

use rustc_hash::FxHashMap;

use super::interval::{Interval, is_tracked};
use crate::Settled;
use crate::ir::{
    BinaryOp, CompareOp, Exit, Id, Inst, Kernel, Label, Labelled, Op, Param, Region, Scalar, Source, Stmt, UnaryOp,
    Value, Var,
};

/// How many instructions back a value is worked out again.
const DEPTH: u32 = 12;

/// The parameters on which [`settle`] depends.
pub(crate) fn deciding_params(kernel: &Kernel) -> impl Iterator<Item = &Param> {
    kernel.params.iter().filter(|param| is_tracked(param.var.ty))
}

/// `argument` gives the bits of one of the [`deciding_params`].
pub(crate) fn settle(kernel: &Kernel, groups: [u32; 3], argument: impl Fn(Source) -> u64) -> Settled {
    let mut walk = Walk {
        kernel,
        groups,
        known: vec![None; kernel.names as usize],
        definitions: vec![None; kernel.names as usize],
        narrowed: Vec::new(),
        arrivals: FxHashMap::default(),
        small_sums: FxHashMap::default(),
        settled: Settled::default(),
    };
    for param in deciding_params(kernel) {
        let value = Interval::of_bits(param.var.ty, argument(param.source));
        walk.known[param.var.id as usize] = Some(value);
        if param.var.ty == Scalar::U64 && value.fits(Scalar::U32) {
            walk.settled.narrow.push(param.var);
        }
    }
    walk.region(&kernel.body);
    walk.settled.checks.sort_unstable();
    walk.settled
}

/// Sums, shifts and constant multiples cost little more in 64 bits,
/// and in them a target sees which addresses are neighbours.
fn gains_by_narrowing(inst: &Inst) -> bool {
    let (Op::Binary(op), &[x, y]) = (inst.op, &inst.args[..]) else { return false };
    matches!(x.ty(), Scalar::U64 | Scalar::I64)
        && match op {
            BinaryOp::Mul => x.bits().is_none() && y.bits().is_none(),
            BinaryOp::Div | BinaryOp::Rem => !y.bits().is_some_and(u64::is_power_of_two),
            _ => false,
        }
}

struct Walk<'k> {
    kernel: &'k Kernel,
    groups: [u32; 3],
    /// By variable.
    known: Vec<Option<Interval>>,
    /// By variable, for the results of arithmetic.
    definitions: Vec<Option<&'k Inst>>,
    /// What `known` held before the branches around the current statement narrowed it.
    narrowed: Vec<(Var, Option<Interval>)>,
    /// What the jumps so far have passed to each label.
    arrivals: FxHashMap<Label, Vec<Interval>>,
    /// Those that fit 32 bits where they are made, whatever a later branch shows.
    small_sums: FxHashMap<Value, Var>,
    settled: Settled,
}

impl<'k> Walk<'k> {
    fn interval(&self, value: Value) -> Interval {
        self.recompute(value, DEPTH, &mut FxHashMap::default())
    }

    fn recompute(&self, value: Value, depth: u32, seen: &mut FxHashMap<Var, Interval>) -> Interval {
        let var = match value {
            Value::Var(var) => var,
            _ => {
                return value.bits().map_or(Interval::of_type(Scalar::Ptr), |bits| Interval::of_bits(value.ty(), bits));
            }
        };
        let known = self.known[var.id as usize].unwrap_or(Interval::of_type(var.ty));
        let Some(inst) = self.definitions[var.id as usize].filter(|_| depth > 0 && known.low != known.high) else {
            return known;
        };
        if let Some(&interval) = seen.get(&var) {
            return interval;
        }
        let operands: Vec<_> = inst.args.iter().map(|&arg| self.recompute(arg, depth - 1, seen)).collect();
        // The two can be apart only on a path that no item takes.
        let both = Interval::apply(inst.op, inst.args[0].ty(), &operands, var.ty).meet(known);
        *seen.entry(var).or_insert(if both.is_empty() { known } else { both })
    }

    fn narrow(&mut self, value: Value, to: Interval) {
        if let Value::Var(var) = value
            && !to.is_empty()
        {
            self.narrowed.push((var, self.known[var.id as usize].replace(to)));
        }
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        let Value::Var(var) = condition else { return };
        if self.known[var.id as usize] == Some(Interval::exactly(holds)) {
            return;
        }
        self.narrow(condition, Interval::exactly(holds));
        let Some(inst) = self.definitions[var.id as usize] else { return };
        match (inst.op, &inst.args[..], holds) {
            (Op::Unary(UnaryOp::Not), &[x], _) => self.assume(x, !holds),
            (Op::Binary(BinaryOp::And), &[x, y], true) | (Op::Binary(BinaryOp::Or), &[x, y], false) => {
                self.assume(x, holds);
                self.assume(y, holds);
            }
            (Op::Compare(op), &[x, y], _) if x.ty().is_integer() => {
                let (op, [x, y]) = if holds { (op, [x, y]) } else { op.opposite([x, y]) };
                let [left, right] = Interval::where_holds(op, self.interval(x), self.interval(y));
                self.narrow(x, left);
                self.narrow(y, right);
            }
            _ => {}
        }
    }

    fn inst(&mut self, inst: &'k Inst) {
        let Some(result) = inst.result.filter(|result| is_tracked(result.ty)) else {
            return;
        };
        let shape = self.kernel.shape;
        let count = match inst.op {
            Op::Id(Id::Group(axis)) => self.groups[axis],
            Op::Id(Id::Local) => shape.items(),
            Op::Id(Id::SubGroup) => shape.sub_groups(),
            Op::Id(Id::Lane) => shape.width,
            op if op.is_arithmetic() => {
                self.definitions[result.id as usize] = Some(inst);
                let interval = self.recompute(result.into(), 1, &mut FxHashMap::default());
                self.known[result.id as usize] = Some(interval);
                if op == Op::Compare(CompareOp::Le) && interval.high == 0 && self.is_range(inst.args[0]) {
                    self.settled.within_range.push(result);
                }
                if matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Sub)) && interval.fits(Scalar::U32) {
                    self.small_sums.insert(result.into(), result);
                }
                if gains_by_narrowing(inst) && inst.args.iter().all(|&arg| self.interval(arg).fits(Scalar::U32)) {
                    self.settled.narrow.push(result);
                }
                return;
            }
            _ => return,
        };
        self.known[result.id as usize] = Some(Interval { low: 0, high: i128::from(count) - 1 });
    }

    /// After a walk through the loop.
    fn find_counters(&mut self, node: &Labelled) {
        let (all, jumps) = (self.arrivals.remove(&node.label).unwrap_or_default(), node.body.jumps_to(node.label));
        for (index, &param) in node.params.iter().enumerate() {
            if param.ty != Scalar::U64 || !all[index].fits(Scalar::U32) {
                continue;
            }
            let steps = jumps.iter().filter_map(|args| self.small_sums.get(&args[index]));
            self.settled.counters.extend(steps.chain([&param]));
        }
    }

    fn is_range(&self, value: Value) -> bool {
        self.kernel.params.iter().any(|param| matches!(param.source, Source::Range(_)) && value == param.var.into())
    }

    /// Forgets what `walk` learns from branches.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let mark = self.narrowed.len();
        walk(self);
        self.narrowed.drain(mark..).rev().for_each(|(var, before)| self.known[var.id as usize] = before);
    }

    fn region(&mut self, region: &'k Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If(condition, body) => {
                    self.settled.checks.extend(stmt.check_site().filter(|_| self.interval(*condition).high == 0));
                    self.scoped(|this| {
                        this.assume(*condition, true);
                        this.region(body);
                    });
                    self.assume(*condition, false);
                }
                Stmt::Block(block) => {
                    self.scoped(|this| this.region(&block.body));
                    let arrivals = self.arrivals.remove(&block.label).unwrap_or_default();
                    block
                        .params
                        .iter()
                        .zip(arrivals)
                        .for_each(|(param, all)| self.known[param.id as usize] = Some(all));
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, args) => {
                let passed: Vec<_> = args.iter().map(|&arg| self.interval(arg)).collect();
                let all = self.arrivals.entry(*label).or_insert_with(|| passed.clone());
                all.iter_mut().zip(passed).for_each(|(all, one)| *all = all.join(one));
            }
            Exit::Loop(node, first) => {
                let first = Vec::from_iter(first.iter().map(|&arg| self.interval(arg)));
                self.arrivals.insert(node.label, first);
                self.region(&node.body);
                self.find_counters(node);
            }
            Exit::Return | Exit::Abort => {}
        }
    }
}
