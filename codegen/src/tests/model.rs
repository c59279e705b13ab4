//! Runs a generated kernel before any pass. This is the definition of the IR: a whole work-group goes through the
//! structure together, and a collective involves the items that are at it.

use rustc_hash::FxHashMap;

use super::generator::{COUNTER, GROUPS, INPUT, number, range};
use super::run::{INPUTS, Outcome};
use crate::ir::*;

/// The address of a slice is its number, shifted by this.
const SLICE_SHIFT: u32 = 40;
/// The first address of private memory.
const PRIVATE: u64 = 1 << 63;

pub(super) fn model(kernel: &Kernel) -> Outcome {
    let (mut outcome, items) = (Outcome::default(), kernel.shape.items() as usize);
    let params = FxHashMap::from_iter(kernel.params.iter().map(|param| match param.source {
        Source::ReadBuffer(slice) | Source::WriteBuffer(slice) => (param.var.into(), (slice as u64) << SLICE_SHIFT),
        source => (param.var.into(), number(source, range(kernel))),
    }));
    for position in 0..GROUPS {
        let (values, private, waiting) = (vec![params.clone(); items], FxHashMap::default(), FxHashMap::default());
        let mut group = Group { shape: kernel.shape, position, values, private, waiting, outcome: &mut outcome };
        group.region(&kernel.body, (0..items).collect());
    }
    outcome
}

struct Group<'o> {
    shape: GroupShape,
    position: u32,
    /// Each item's values.
    values: Vec<FxHashMap<Value, u64>>,
    /// What each item holds at each private address.
    private: FxHashMap<(usize, u64), u64>,
    /// The items that have jumped to each label.
    waiting: FxHashMap<Label, Vec<usize>>,
    outcome: &'o mut Outcome,
}

impl Group<'_> {
    fn get(&self, item: usize, value: Value) -> u64 {
        match value {
            Value::Address(id, offset) => PRIVATE + (u64::from(id.0) << SLICE_SHIFT) + offset,
            _ => value.bits().or_else(|| self.values[item].get(&value).copied()).unwrap_or(0),
        }
    }

    /// Runs a load, a store or an atomic addition, and returns what the memory held.
    fn access(&mut self, item: usize, inst: &Inst, [first, operand, _]: [u64; 3]) -> u64 {
        let new = |old: u64| match inst.op {
            Op::Store => operand,
            Op::Atomic(_) => (old + operand) & u64::from(u32::MAX),
            _ => old,
        };
        if first >= PRIVATE {
            let held = self.private.entry((item, first)).or_default();
            return std::mem::replace(held, new(*held));
        }
        let index = (first % (1 << SLICE_SHIFT)) as usize / 4;
        let word = match (first >> SLICE_SHIFT) as usize {
            INPUT => return INPUTS[index].into(),
            COUNTER => &mut self.outcome.counter,
            _ => &mut self.outcome.output[index],
        };
        std::mem::replace(word, new((*word).into()) as u32).into()
    }

    fn inst(&mut self, inst: &Inst, items: &[usize]) {
        let width = self.shape.width as usize;
        for &item in items {
            let args = std::array::from_fn(|index| inst.args.get(index).map_or(0, |&arg| self.get(item, arg)));
            let votes = |scope| {
                let is_near = move |other: &&usize| scope == Scope::WorkGroup || **other / width == item / width;
                items.iter().filter(is_near).filter(|&&other| self.get(other, inst.args[0]) != 0)
            };
            let result = match inst.op {
                Op::Id(id) => self.shape.id(id, item as u32).unwrap_or(self.position).into(),
                Op::Ballot => votes(Scope::SubGroup).map(|other| 1 << (other % width)).sum(),
                Op::Any(scope) => votes(scope).next().is_some().into(),
                Op::Offset(stride) => args[0] + stride * args[1],
                Op::Fault(_) | Op::Print(_) | Op::Note(_) => {
                    self.outcome.has_panicked |= matches!(inst.op, Op::Fault(_));
                    self.outcome.prints += u32::from(matches!(inst.op, Op::Print(_)));
                    continue;
                }
                op if op.is_access() => self.access(item, inst, args),
                op => evaluate(op, inst.args[0].ty(), args).unwrap(),
            };
            self.values[item].extend(inst.result.map(|var| (var.into(), result)));
        }
    }

    fn region(&mut self, region: &Region, mut items: Vec<usize>) {
        for stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.inst(inst, &items),
                Stmt::If(condition, body) => {
                    let taken = items.extract_if(.., |item| self.get(*item, *condition) != 0).collect();
                    self.region(body, taken);
                }
                Stmt::Block(block) => {
                    self.region(&block.body, items);
                    items = self.waiting.remove(&block.label).unwrap_or_default();
                }
            }
        }
        match &region.exit {
            Exit::Jump(label, _) => self.waiting.entry(*label).or_default().extend(items),
            Exit::Loop(node, _) => {
                while !items.is_empty() {
                    self.region(&node.body, items);
                    items = self.waiting.remove(&node.label).unwrap_or_default();
                }
            }
            Exit::Return | Exit::Abort => {}
        }
    }
}
