//! Makes structured code a coroutine, which an item can leave at a *yield point* and later enter there again.
//!
//! The points are numbered in the order of the code, and an item's *state* is the number of the one where it has
//! yielded. To get back there, it starts at the top and skips what comes before. Variables are kept in private memory,
//! from which a skipped statement gets its results back, and a loop the arguments of its round. So each branch on the
//! way goes as it did before.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, CompareOp, Emit, Exit, Label, Labelled, Op, Region, Scalar, Stmt, Storage, Value, Var};

/// The state of an item that is at no yield point.
pub(super) const RUNNING: u32 = 0;

pub(super) struct Coroutine {
    /// The address of the item's state, which is a `u32`.
    pub state: Value,
    /// Where an item goes when it yields. The caller puts a block with this label around the code.
    pub yielded: Label,
    /// The number of each yield point, by the label of its block.
    points: FxHashMap<Label, u32>,
}

impl Coroutine {
    pub(super) fn new(ir: &mut Builder) -> Self {
        ir.kernel.has_coroutines = true;
        Self { state: slot(ir, Scalar::U32), yielded: ir.kernel.label(), points: FxHashMap::default() }
    }

    pub(super) fn next_point(&self) -> u32 {
        self.points.len() as u32 + 1
    }

    /// Emits the next yield point.
    pub(super) fn yield_if(&mut self, ir: &mut Builder, condition: impl FnOnce(&mut Builder) -> Value) {
        let point = self.next_point();
        ir.block(vec![], |ir, end| {
            self.points.insert(end, point);
            let state = ir.load(Scalar::U32, self.state);
            let is_resuming = ir.compare(CompareOp::Ne, state, RUNNING);
            ir.store(self.state, RUNNING);
            ir.exit_if(is_resuming, Exit::jump(end));
            let condition = condition(ir);
            ir.exit_unless(condition, Exit::jump(end));
            ir.store(self.state, point);
            Exit::jump(self.yielded)
        });
    }

    /// Emits statements so that an item comes to its yield point, whether that is among them or `is_followed` by one.
    pub(super) fn resume(&self, ir: &mut Builder, stmts: Vec<Stmt>, is_followed: bool) {
        let points = Vec::from_iter(stmts.iter().map(|stmt| self.last_point(stmt)));
        let last = points.iter().copied().max().flatten().filter(|_| !is_followed);
        let mut plain = Vec::new();
        for (mut stmt, point) in stmts.into_iter().zip(points) {
            let Some(point) = point else {
                plain.push(stmt);
                continue;
            };
            self.skip_beyond(ir, RUNNING, std::mem::take(&mut plain));
            match &mut stmt {
                Stmt::Block(block) if self.points.contains_key(&block.label) => {}
                Stmt::Block(Labelled { body, .. }) | Stmt::If(_, body) => self.region(ir, body),
                Stmt::Inst(_) => unreachable!("it has a yield point"),
            }
            if Some(point) == last || matches!(stmt, Stmt::If(..)) {
                ir.push(stmt);
            } else {
                self.skip_beyond(ir, point, vec![stmt]);
            }
        }
        if is_followed { self.skip_beyond(ir, RUNNING, plain) } else { ir.extend(plain) }
    }

    fn region(&self, ir: &mut Builder, region: &mut Region) {
        let mut stmts = std::mem::take(&mut region.stmts);
        region.stmts = match &mut region.exit {
            Exit::Loop(node, first) if node.body.stmts.iter().any(|stmt| self.last_point(stmt).is_some()) => {
                let slots = slots(ir, &node.params);
                self.region(ir, &mut node.body);
                node.body.stmts.splice(..0, save(ir, &slots, node.params.iter().map(|&param| param.into())));
                stmts.extend(save(ir, &slots, first.iter().copied()));
                ir.capture(|ir| {
                    self.resume(ir, stmts, true);
                    *first = node.params.iter().zip(slots).map(|(param, slot)| ir.load(param.ty, slot)).collect();
                })
            }
            _ => ir.capture(|ir| self.resume(ir, stmts, false)),
        }
        .0;
    }

    fn last_point(&self, stmt: &Stmt) -> Option<u32> {
        let own =
            |stmt: &Stmt| if let Stmt::Block(block) = stmt { self.points.get(&block.label).copied() } else { None };
        let mut last = own(stmt);
        stmt.inner()?.visit(&mut |region| last = last.max(region.stmts.iter().filter_map(own).max()));
        last
    }

    /// Emits statements that an item skips if it is on its way to a later point than this.
    fn skip_beyond(&self, ir: &mut Builder, point: u32, stmts: Vec<Stmt>) {
        enclose(ir, stmts, |ir, stmts| {
            let state = ir.load(Scalar::U32, self.state);
            let is_due = ir.compare(CompareOp::Le, state, point);
            ir.when(is_due, |ir| ir.extend(stmts));
        });
    }
}

/// Has `wrap` emit statements inside a construct of its own, and makes their latest results visible after that.
///
/// What is harmless to compute again is done in front instead, where it stays as uniform as it was.
pub(super) fn enclose(ir: &mut Builder, stmts: Vec<Stmt>, wrap: impl FnOnce(&mut Builder, Vec<Stmt>)) {
    let (mut body, mut defined) = (Region::default(), FxHashSet::default());
    for stmt in stmts {
        if matches!(&stmt, Stmt::Inst(inst)
            if inst.op.is_speculatable(&inst.args) && !inst.args.iter().any(|arg| defined.contains(arg)))
        {
            ir.push(stmt);
        } else {
            defined.extend(stmt.results().iter().map(|&result| Value::from(result)));
            body.stmts.push(stmt);
        }
    }
    let results = Vec::from_iter(body.stmts.iter().flat_map(Stmt::results).copied());
    let slots = slots(ir, &results);
    body.stmts.extend(save(ir, &slots, results.iter().map(|&result| result.into())));
    body.rename_results(ir.kernel);
    wrap(ir, body.stmts);
    results.into_iter().zip(slots).for_each(|(result, slot)| ir.inst(Some(result), Op::Load(result.ty), &[slot]));
}

fn slot(ir: &mut Builder, ty: Scalar) -> Value {
    ir.kernel.allocate(ty.size(), ty.size(), Storage::Private)
}

fn slots(ir: &mut Builder, vars: &[Var]) -> Vec<Value> {
    vars.iter().map(|var| slot(ir, var.ty)).collect()
}

fn save(ir: &mut Builder, slots: &[Value], values: impl Iterator<Item = Value>) -> Vec<Stmt> {
    ir.capture(|ir| slots.iter().zip(values).for_each(|(&slot, value)| ir.store(slot, value))).0
}
