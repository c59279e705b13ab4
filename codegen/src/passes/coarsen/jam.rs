//! Unroll-and-jam over items: emits the code of several items as one. A statement that they share appears once, and any
//! other appears once for each item.

use rustc_hash::FxHashMap;

use super::divergence::{Branch, Divergence, Tail};
use super::{Ids, become_item};
use crate::analysis::Frame;
use crate::ir::{BinaryOp, Builder, CompareOp, Copier, Emit, Exit, Inst, Kernel, Label, Labelled, Op, Region};
use crate::ir::{Scalar, Scope, Stmt, Value, Var, values};

/// Emits `body` for the items with these ids, and returns its exit. They end at `end`, unless they `bail` out. Without
/// that label, some kernels cannot be merged.
pub(super) fn jam(ir: &mut Builder, body: &Region, ids: &[Ids], bail: Option<Label>, end: Label) -> Option<Exit> {
    let source = Kernel { body: body.clone(), ..ir.kernel.clone() };
    let differing = ids[0].iter().filter(|own| ids.iter().any(|other| !other.contains(own))).map(|&(id, _)| id);
    let divergence = Divergence::of(&source, differing.collect(), bail.is_some())?;
    let private = Frame::private(&source).offsets;
    let item = |(number, ids): (usize, &Ids)| {
        let mut copier = Copier::default();
        private.keys().filter(|_| number > 0).for_each(|&id| copier.reallocate(ir.kernel, id));
        Item { ids: ids.clone(), copier }
    };
    let items = ids.iter().enumerate().map(item).collect();
    let mut jam = Jam { ir, divergence: &divergence, items, labels: FxHashMap::default(), bail, end };
    let merged = jam.region(&source.body);
    Some(ir.inline(merged))
}

struct Item {
    ids: Ids,
    copier: Copier<'static>,
}

impl Item {
    fn value(&self, value: Value) -> Value {
        self.copier.value(value)
    }
}

struct Jam<'a, 'k, 's> {
    ir: &'a mut Builder<'k>,
    divergence: &'a Divergence<'s>,
    items: Vec<Item>,
    /// The new name of each label, and whether each of its parameters varies.
    labels: FxHashMap<Label, (Label, Vec<bool>)>,
    bail: Option<Label>,
    end: Label,
}

impl<'k> Emit<'k> for Jam<'_, 'k, '_> {
    fn ir(&mut self) -> &mut Builder<'k> {
        self.ir
    }
}

impl Jam<'_, '_, '_> {
    /// The items that have a copy of something: all of them if it varies, and else the first.
    fn owners(&self, varies: bool) -> std::ops::Range<usize> {
        0..if varies { self.items.len() } else { 1 }
    }

    fn bail_out(&self) -> Exit {
        Exit::jump(self.bail.expect("the analysis has been told whether there is a way out"))
    }

    /// Makes the variables that stand for an old one.
    fn define(&mut self, old: Var, varies: bool) -> Vec<Var> {
        let new = Vec::from_iter(self.owners(varies).map(|_| self.ir.kernel.var(old.ty)));
        self.items.iter_mut().zip(new.iter().cycle()).for_each(|(item, &new)| item.copier.bind(old, new.into()));
        new
    }

    fn inst(&mut self, inst: &Inst) {
        let position = self.items[0].ids.iter().position(|&(id, _)| inst.op == Op::Id(id));
        if let (Some(position), Some(result)) = (position, inst.result) {
            return self.items.iter_mut().for_each(|item| item.copier.bind(result, item.ids[position].1));
        }
        if let (Op::Any(Scope::WorkGroup), Some(result)) = (inst.op, inst.result) {
            let vote = self.ir.any_of(self.items.iter().map(|item| item.value(inst.args[0])).collect());
            let shared = self.define(result, false)[0];
            return self.ir.inst(Some(shared), inst.op, &[vote]);
        }
        if let (Op::Convert(Scalar::U64), Some(result)) = (inst.op, inst.result)
            && inst.args[0].ty().is_float()
            && self.divergence.is_early(result)
        {
            return self.coordinate(inst, result);
        }
        let owners = self.owners(self.divergence.repeats(inst));
        let (owners, others) = self.items.split_at_mut(owners.end);
        for item in owners {
            let copy = item.copier.inst(self.ir.kernel, inst);
            if let Some((old, shared)) = inst.result.zip(copy.result) {
                others.iter_mut().for_each(|other| other.copier.bind(old, shared.into()));
            }
            self.ir.push(Stmt::Inst(copy));
        }
    }

    /// A float that becomes a `usize` is mostly a coordinate. It is converted in 32 bits, and a huge one bails out.
    fn coordinate(&mut self, inst: &Inst, result: Var) {
        self.ir.at = inst.at;
        let (wide, mut reasons) = (self.define(result, self.divergence.repeats(inst)), Vec::new());
        for (item, wide) in self.items.iter().zip(wide) {
            let narrow = self.ir.convert(item.value(inst.args[0]), Scalar::U32);
            self.ir.inst(Some(wide), inst.op, &[narrow]);
            reasons.push(self.ir.compare(CompareOp::Le, 1_u32 << 31, narrow));
        }
        let any = self.ir.any_of(reasons);
        self.ir.exit_if(any, self.bail_out());
    }

    fn branch(&mut self, condition: Value, body: &Region) {
        let conditions = Vec::from_iter(self.items.iter().map(|item| item.value(condition)));
        let (first, way) = (conditions[0], self.divergence.branch(body));
        if let Some(way) = way {
            let against_first = |&other: &Value| self.ir.binary(BinaryOp::Xor, other, first);
            let reasons =
                if way == Branch::Never { conditions } else { conditions[1..].iter().map(against_first).collect() };
            let any = self.ir.any_of(reasons);
            self.ir.exit_if(any, self.bail_out());
        }
        if way != Some(Branch::Never) {
            let body = self.region(body);
            self.ir.push(Stmt::If(first, body));
        }
    }

    /// Gives a label its new name, and returns that with its new parameters.
    fn open(&mut self, node: &Labelled) -> (Label, Vec<Var>) {
        let varying = Vec::from_iter(node.params.iter().map(|&param| self.divergence.varies(param.into())));
        let params =
            node.params.iter().zip(&varying).flat_map(|(&param, &varies)| self.define(param, varies)).collect();
        let label = self.items[0].copier.define_label(self.ir.kernel, node.label);
        self.labels.insert(node.label, (label, varying));
        (label, params)
    }

    /// The new arguments of a jump, from what each item passes at each position.
    fn arguments(&self, label: Label, passed: impl Fn(usize, usize) -> Value) -> Vec<Value> {
        let positions = self.labels[&label].1.iter().enumerate();
        let owned = positions.flat_map(|(index, &varies)| self.owners(varies).map(move |item| (item, index)));
        owned.map(|(item, index)| passed(item, index)).collect()
    }

    fn region(&mut self, region: &Region) -> Region {
        let tail = self.divergence.tail(region);
        Emit::region(self, |this| {
            for stmt in &region.stmts[..tail.map_or(region.stmts.len(), |tail| tail.start)] {
                match stmt {
                    Stmt::Inst(inst) => this.inst(inst),
                    Stmt::If(condition, body) => this.branch(*condition, body),
                    Stmt::Block(block) => {
                        let (label, params) = this.open(block);
                        let body = this.region(&block.body);
                        this.ir.push(Stmt::Block(Labelled { label, params, body }));
                    }
                }
            }
            match (tail, &region.exit) {
                (Some(tail), _) => this.one_by_one(region, tail),
                (None, Exit::Jump(label, args)) => Exit::Jump(
                    this.labels[label].0,
                    this.arguments(*label, |item, at| this.items[item].value(args[at])),
                ),
                (None, Exit::Loop(node, first)) => {
                    let (label, params) = this.open(node);
                    let first = this.arguments(node.label, |item, at| this.items[item].value(first[at]));
                    Exit::Loop(Box::new(Labelled { label, params, body: this.region(&node.body) }), first)
                }
                (None, Exit::Return | Exit::Abort) => Exit::jump(this.end),
            }
        })
    }

    fn one_by_one(&mut self, region: &Region, tail: &Tail) -> Exit {
        let mut rest = Region { stmts: region.stmts[tail.start..].to_vec(), exit: region.exit.clone() };
        if tail.bails {
            rest.visit_mut(&mut |region| {
                for stmt in region.stmts.iter_mut().filter(|stmt| stmt.check_site().is_some()) {
                    let Stmt::If(_, body) = stmt else { unreachable!("a check is an `If`") };
                    *body = self.bail_out().into();
                }
            });
        }
        let mut results = Vec::new();
        for item in &mut self.items {
            let label = self.ir.kernel.label();
            let params = Vec::from_iter(tail.passed.iter().map(|&(ty, _)| self.ir.kernel.var(ty)));
            let mut body = item.copier.redirect(tail.target.unwrap_or(label), label).region(self.ir.kernel, &rest);
            become_item(&mut body, &item.ids, Exit::jump(label));
            results.push(values(&params));
            self.ir.push(Stmt::Block(Labelled { label, params, body }));
        }
        let Some(target) = tail.target else { return Exit::jump(self.end) };
        let passed =
            |item: usize, at: usize| tail.passed[at].1.map_or(results[item][at], |arg| self.items[item].value(arg));
        Exit::Jump(self.labels[&target].0, self.arguments(target, passed))
    }
}
