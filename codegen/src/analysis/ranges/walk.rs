//! Carries intervals along the control flow.

use std::ptr;

use rustc_hash::FxHashMap;

use super::floats::{Bounds, tested};
use super::forms::Divisions;
use super::{Fact, Form, Given, Ranges};
use crate::analysis::affine::Affine;
use crate::analysis::interval::{Interval, is_tracked};
use crate::ir::{
    BinaryOp, Exit, Id, Inst, Kernel, Label, Labelled, Op, Region, Scalar, Stmt, Storage, UnaryOp, Value, Var,
};

/// How many instructions back a value is worked out again.
const DEPTH: u32 = 12;
/// After this many walks, the intervals of all loops' parameters are opened at both ends.
const MAX_WALKS: usize = 5;

pub(super) fn run(kernel: &Kernel, given: Given) -> Ranges {
    let mut open_ends = FxHashMap::default();
    for walks in 1.. {
        let facts = vec![None; kernel.names as usize];
        let mut walk = Walk {
            kernel,
            given,
            found: Ranges { facts, decided: FxHashMap::default(), loops: FxHashMap::default() },
            narrowed: vec![None; kernel.names as usize],
            undo: Vec::new(),
            definitions: vec![None; kernel.names as usize],
            divisions: Divisions::default(),
            relations: Vec::new(),
            float_tests: Vec::new(),
            arrivals: FxHashMap::default(),
            open_ends: &mut open_ends,
            gives_up: walks >= MAX_WALKS,
            has_opened: false,
            is_reached: true,
            rank: 0,
        };
        for param in kernel.params.iter().filter(|param| is_tracked(param.var.ty)) {
            walk.define(param.var, (given.param)(param.source, param.var.ty));
        }
        walk.region(&kernel.body);
        if !walk.has_opened {
            return walk.found;
        }
    }
    unreachable!("a walk that gives up opens nothing")
}

pub(super) struct Walk<'k, 'a> {
    kernel: &'k Kernel,
    given: Given<'a>,
    pub found: Ranges,
    /// For each variable, what the branches before the current statement have shown.
    narrowed: Vec<Option<Interval>>,
    /// What `narrowed` held before those branches.
    undo: Vec<(Var, Option<Interval>)>,
    /// The instruction that defines each variable, if that is arithmetic or an `Offset`.
    definitions: Vec<Option<&'k Inst>>,
    pub divisions: Divisions,
    /// Sums that the branches before the current statement have shown not to be negative, oldest first.
    pub relations: Vec<Affine>,
    /// The floats that those branches have bounded, oldest first.
    pub float_tests: Vec<(Value, Bounds)>,
    /// What the jumps so far have passed to each label.
    arrivals: FxHashMap<Label, Vec<Interval>>,
    /// For a loop's parameter, whether it may be below its first argument, and whether above.
    open_ends: &'a mut FxHashMap<Var, [bool; 2]>,
    gives_up: bool,
    has_opened: bool,
    /// Whether any item may come to the current statement.
    is_reached: bool,
    pub rank: u32,
}

impl<'k> Walk<'k, '_> {
    fn define(&mut self, var: Var, interval: Interval) -> &mut Fact {
        self.rank += 1;
        self.found.facts[var.id as usize].insert(Fact {
            interval,
            form: None,
            operands: None,
            zeros: 0,
            rank: self.rank,
        })
    }

    pub(super) fn definition(&self, value: Value) -> Option<&'k Inst> {
        if let Value::Var(var) = value { self.definitions[var.id as usize] } else { None }
    }

    /// A value's interval as of its definition and the branches on it.
    pub(super) fn known(&self, value: Value) -> Interval {
        let narrowed = if let Value::Var(var) = value { self.narrowed[var.id as usize] } else { None };
        narrowed.unwrap_or_else(|| self.found.interval(value))
    }

    pub(super) fn span(&self, form: &Affine) -> Interval {
        form.span(|atom| self.known(atom))
    }

    /// A value's interval at the current statement.
    pub(super) fn interval(&self, value: Value) -> Interval {
        self.recompute(value, DEPTH, &mut FxHashMap::default())
    }

    fn recompute(&self, value: Value, depth: u32, seen: &mut FxHashMap<Value, Interval>) -> Interval {
        let known = self.known(value);
        let may_shrink = depth > 0 && is_tracked(value.ty()) && known.only().is_none();
        let Some(inst) = self.definition(value).filter(|_| may_shrink) else { return known };
        if let Some(&interval) = seen.get(&value) {
            return interval;
        }
        let mut operands = [known; 3];
        operands.iter_mut().zip(&inst.args).for_each(|(operand, &arg)| *operand = self.recompute(arg, depth - 1, seen));
        let computed = Interval::apply(inst.op, inst.args[0].ty(), &operands[..inst.args.len()], value.ty());
        *seen.entry(value).or_insert(known.refined(computed))
    }

    fn narrow(&mut self, value: Value, to: Interval) {
        let Value::Var(var) = value else { return };
        if to.is_empty() {
            return;
        }
        self.undo.push((var, self.narrowed[var.id as usize].replace(to)));
        // A bound on `i + 1`, or on `i` in another type, is one on `i`.
        if let Form { affine: Affine { terms, constant }, is_exact: true } = self.found.form(value)
            && let [(atom, 1)] = terms[..]
            && atom != var
        {
            let moved = Interval { low: to.low - constant, high: to.high - constant };
            self.narrow(atom.into(), moved.meet(self.known(atom.into())));
        }
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        if self.known(condition) == Interval::exactly(holds) {
            return;
        }
        self.narrow(condition, Interval::exactly(holds));
        let Some(inst) = self.definition(condition) else { return };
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
                self.relate(op, x, y);
            }
            _ => self.float_tests.extend(tested(inst, holds)),
        }
    }

    fn inst(&mut self, inst: &'k Inst) {
        let Some(result) = inst.result else { return };
        if !is_tracked(result.ty) {
            self.definitions[result.id as usize] =
                Some(inst).filter(|_| result.ty.is_float() && inst.op.is_arithmetic());
            if matches!(inst.op, Op::Convert(_)) && inst.args[0].ty().is_integer() {
                let operand = self.known(inst.args[0]);
                self.define(result, Interval::of_type(result.ty)).operands = Some([operand; 2]);
            }
            return;
        }
        let (shape, below) = (self.kernel.shape, Interval::below);
        let interval = match inst.op {
            Op::Id(Id::Group(axis)) => self.given.groups[axis],
            Op::Id(Id::Local) => below(shape.items()),
            Op::Id(Id::SubGroup) => below(shape.sub_groups()),
            Op::Id(Id::Lane) => below(shape.width),
            Op::Load(ty) => self.table_entries(inst.args[0], ty).unwrap_or(Interval::of_type(ty)),
            op if op.is_arithmetic() => return self.arithmetic(inst, result),
            _ => Interval::of_type(result.ty),
        };
        self.define(result, interval);
    }

    /// What a load may give, if its address is an element of a constant table.
    fn table_entries(&self, address: Value, ty: Scalar) -> Option<Interval> {
        let (mut address, mut field) = (address, 0);
        loop {
            let &Inst { op: Op::Offset(stride), ref args, .. } = self.definition(address)? else { return None };
            let Value::Address(id, start) = args[0] else {
                (address, field) = (args[0], args[1].bits()?.checked_mul(stride)?.checked_add(field)?);
                continue;
            };
            let Storage::Constant(bytes) = &self.kernel.allocation(id).storage else { return None };
            let entries = bytes.get(start.checked_add(field)? as usize..)?.windows(ty.size() as usize);
            let entries = entries.step_by(stride.max(1) as usize).map(|entry| Interval::of_bits(ty, ty.read(entry)));
            return (bytes.len() <= 1 << 12).then(|| entries.reduce(Interval::join))?;
        }
    }

    fn arithmetic(&mut self, inst: &'k Inst, result: Var) {
        self.definitions[result.id as usize] = Some(inst);
        // A comparison or an extension is what the branches so far may have a say in.
        let depth = if matches!(inst.op, Op::Compare(_) | Op::Convert(_) | Op::Overflows(_)) { DEPTH } else { 2 };
        let (mut operands, seen) = ([Interval::exactly(0); 3], &mut FxHashMap::default());
        operands.iter_mut().zip(&inst.args).for_each(|(operand, &arg)| *operand = self.recompute(arg, depth, seen));
        let (interval, form) = self.derive(inst, result, &operands[..inst.args.len()]);
        let zeros = if form.is_none() && result.ty.is_integer() { self.trailing_zeros(inst) } else { 0 };
        let fact = self.define(result, interval);
        (fact.form, fact.zeros) = (form, zeros);
        fact.operands = (inst.args.len() == 2).then_some([operands[0], operands[1]]);
    }

    /// A number of low bits that are zero in the result of arithmetic that is not affine, or has too many terms.
    fn trailing_zeros(&self, inst: &Inst) -> u32 {
        let zeros = |index: usize| self.found.trailing_zeros(&self.found.affine(inst.args[index]));
        match inst.op {
            Op::Binary(BinaryOp::Mul) => (zeros(0) + zeros(1)).min(u64::BITS),
            Op::Binary(BinaryOp::And) => zeros(0).max(zeros(1)),
            Op::Binary(BinaryOp::Add | BinaryOp::Rem | BinaryOp::Min | BinaryOp::Max) => zeros(0).min(zeros(1)),
            _ => 0,
        }
    }

    fn offset(&mut self, inst: &'k Inst, address: Var) {
        self.definitions[address.id as usize] = Some(inst);
        let (anywhere, index) = (Interval::of_type(address.ty), self.known(inst.args[1]));
        self.define(address, anywhere).operands = Some([anywhere, index]);
    }

    /// Forgets what `walk` learns from branches, and the definitions that it passes.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let (mark, divisions, is_reached) = (self.undo.len(), self.divisions.mark(), self.is_reached);
        let (relations, float_tests) = (self.relations.len(), self.float_tests.len());
        walk(self);
        self.float_tests.truncate(float_tests);
        self.relations.truncate(relations);
        self.undo.drain(mark..).rev().for_each(|(var, before)| self.narrowed[var.id as usize] = before);
        self.divisions.forget(divisions);
        self.is_reached = is_reached;
    }

    fn branch(&mut self, condition: Value, body: &'k Region) {
        let taken = self.interval(condition).only().map(|taken| taken != 0);
        self.found.decided.extend(taken.map(|taken| (ptr::from_ref(body), taken)));
        self.scoped(|this| {
            this.is_reached &= taken != Some(false);
            this.assume(condition, true);
            this.region(body);
        });
        self.is_reached &= taken != Some(true);
        self.assume(condition, false);
    }

    fn block(&mut self, block: &'k Labelled) {
        self.scoped(|this| this.region(&block.body));
        let arrivals = self.arrivals.remove(&block.label);
        self.is_reached &= arrivals.is_some();
        for (index, &param) in block.params.iter().enumerate() {
            self.define(param, arrivals.as_ref().map_or(Interval::of_type(param.ty), |all| all[index]));
        }
    }

    fn looped(&mut self, node: &'k Labelled, first: &[Value]) {
        let (firsts, outside) = (Vec::from_iter(first.iter().map(|&arg| self.interval(arg))), self.rank);
        for (&param, first) in node.params.iter().zip(&firsts) {
            let [below, above] =
                self.open_ends.get(&param).map_or([self.gives_up; 2], |ends| ends.map(|it| it || self.gives_up));
            let any = Interval::of_type(param.ty);
            self.define(
                param,
                Interval {
                    low: if below { any.low } else { first.low },
                    high: if above { any.high } else { first.high },
                },
            );
        }
        self.arrivals.insert(node.label, firsts);
        self.scoped(|this| this.region(&node.body));

        let arrivals = self.arrivals.remove(&node.label).expect("the first round has arrived");
        for (&param, all) in node.params.iter().zip(arrivals) {
            let assumed = &mut self.found.facts[param.id as usize].as_mut().expect("it is defined above").interval;
            let crossed = [all.low < assumed.low, all.high > assumed.high];
            if crossed.contains(&true) {
                let ends = self.open_ends.entry(param).or_default();
                (*ends, self.has_opened) = ([ends[0] || crossed[0], ends[1] || crossed[1]], true);
            }
            *assumed = all;
        }
        let described = self.describe(node, first, outside);
        for induction in &described.inductions {
            let [first, step] = [&self.found.affine(induction.first), &induction.step];
            let zeros = self.found.trailing_zeros(first).min(self.found.trailing_zeros(step));
            self.found.facts[induction.param.id as usize].as_mut().expect("it is defined above").zeros = zeros;
        }
        self.found.loops.insert(node.label, described);
    }

    fn region(&mut self, region: &'k Region) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst @ Inst { op: Op::Offset(_), result: Some(address), .. }) => self.offset(inst, *address),
                Stmt::Inst(inst) => self.inst(inst),
                Stmt::If(condition, body) => self.branch(*condition, body),
                Stmt::Block(block) => self.block(block),
            }
        }
        match &region.exit {
            Exit::Jump(label, args) if self.is_reached => {
                let passed = Vec::from_iter(args.iter().map(|&arg| self.interval(arg)));
                let all = self.arrivals.entry(*label).or_insert_with(|| passed.clone());
                all.iter_mut().zip(passed).for_each(|(all, one)| *all = all.join(one));
            }
            Exit::Loop(node, first) => self.looped(node, first),
            _ => {}
        }
    }
}
