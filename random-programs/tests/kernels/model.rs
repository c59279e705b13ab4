//! What a kernel means, by the rules of `docs/groups.md`. The model shares no code with the compiler.
//!
//! The items of a work-group go through the kernel in step, so a barrier has nothing to do, and a collective involves
//! the items that are at it. Values are whole numbers, within the range of their type.

use std::collections::BTreeMap;
use std::iter::zip;

use crate::kernel::*;

/// The contents of each object after a launch with sub-groups of this width.
pub(crate) fn run(kernel: &Kernel, width: usize) -> Vec<Vec<i128>> {
    let size = kernel.shape[0] * kernel.shape[1];
    let memory = kernel.objects.iter().map(|(_, contents)| contents.clone()).collect();
    let mut model = Model { kernel, size, width, group: 0, memory, waiting: BTreeMap::new() };
    for group in 0..kernel.groups {
        model.group = group;
        for Object { number, len, memory, .. } in kernel.objects() {
            if !matches!(memory, Memory::Input | Memory::Buffer) {
                model.memory[number] = vec![0; if memory.is_local() { len } else { len * size }];
            }
        }
        model.block(&kernel.body, (0..size).collect());
    }
    model.memory
}

struct Model<'k> {
    kernel: &'k Kernel,
    /// The number of items in a work-group.
    size: usize,
    width: usize,
    group: usize,
    /// The elements of each object. Each item has its own run of a private object's elements.
    memory: Vec<Vec<i128>>,
    waiting: BTreeMap<Target, Items>,
}

/// Local ids, in ascending order. Values and addresses come in lists of the same order.
type Items = Vec<usize>;

/// The number of an object, and an index into its elements.
type Address = (usize, usize);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    EndOfLoop(u32),
    EndOfRound(u32),
}

impl Model<'_> {
    /// Returns the items that reach the end.
    fn block(&mut self, stmts: &[Stmt], items: Items) -> Items {
        stmts.iter().fold(items, |items, stmt| if items.is_empty() { items } else { self.stmt(stmt, items) })
    }

    fn stmt(&mut self, stmt: &Stmt, mut items: Items) -> Items {
        match stmt {
            Stmt::Assign(place, value) => {
                for (value, address) in zip(self.values(value, &items), self.addresses(place, &items)) {
                    *self.cell(address) = value;
                }
            }
            Stmt::Swap(first, second) => {
                for (first, second) in zip(self.addresses(first, &items), self.addresses(second, &items)) {
                    (*self.cell(first), *self.cell(second)) = (*self.cell(second), *self.cell(first));
                }
            }
            Stmt::Discard(value) => _ = self.values(value, &items),
            Stmt::Barrier(_) => {}
            Stmt::If(condition, then, otherwise) => {
                let (taken, others) = self.part(condition, &items);
                items = united(self.block(then, taken), self.block(otherwise, others));
            }
            Stmt::While(label, condition, body) => {
                while !items.is_empty() {
                    let (staying, leaving) = self.part(condition, &items);
                    self.wait(Target::EndOfLoop(*label), leaving);
                    items = united(self.block(body, staying), self.release(Target::EndOfRound(*label)));
                }
                items = self.release(Target::EndOfLoop(*label));
            }
            Stmt::Break(label) => self.wait(Target::EndOfLoop(*label), items.split_off(0)),
            Stmt::Continue(label) => self.wait(Target::EndOfRound(*label), items.split_off(0)),
            Stmt::Return => items.clear(),
        }
        items
    }

    fn wait(&mut self, target: Target, items: Items) {
        let earlier = self.waiting.entry(target).or_default();
        *earlier = united(earlier.split_off(0), items);
    }

    fn release(&mut self, target: Target) -> Items {
        self.waiting.remove(&target).unwrap_or_default()
    }

    /// The items for which a condition holds, and the others.
    fn part(&mut self, condition: &Expr, items: &[usize]) -> (Items, Items) {
        let mut answers = self.values(condition, items).into_iter();
        items.iter().partition(|_| answers.next() == Some(1))
    }

    /// Has each item evaluate one of two things.
    fn either<S, T>(
        &mut self,
        (condition, first, second): (&Expr, &S, &S),
        items: &[usize],
        evaluate: fn(&mut Self, &S, &[usize]) -> Vec<T>,
    ) -> Vec<T> {
        let (taken, others) = self.part(condition, items);
        let mut sides = [evaluate(self, second, &others).into_iter(), evaluate(self, first, &taken).into_iter()];
        items.iter().flat_map(|item| sides[usize::from(taken.binary_search(item).is_ok())].next()).collect()
    }

    fn cell(&mut self, (object, index): Address) -> &mut i128 {
        &mut self.memory[object][index]
    }

    fn addresses(&mut self, place: &Place, items: &[usize]) -> Vec<Address> {
        match place {
            Place::Variable(variable) => items.iter().map(|&item| (variable.number, item)).collect(),
            Place::Element(array, index) => {
                let stride = if array.memory == Memory::PrivateArray { array.len } else { 0 };
                let address = |(&item, index)| {
                    assert!(index < array.len as i128, "the generator has gone past the end of {array}");
                    (array.number, item * stride + index as usize)
                };
                zip(items, self.values(index, items)).map(address).collect()
            }
            Place::Either(choice) => self.either((&choice.0, &choice.1, &choice.2), items, Self::addresses),
        }
    }

    fn operands(&mut self, operands: &[Expr], items: &[usize]) -> Vec<Vec<i128>> {
        operands.iter().map(|operand| self.values(operand, items)).collect()
    }

    fn values(&mut self, expr: &Expr, items: &[usize]) -> Vec<i128> {
        let ty = expr.ty();
        let mut pairs = |[x, y]: &[Expr; 2]| zip(self.values(x, items), self.values(y, items));
        match expr {
            Expr::Binary(op, operands) => pairs(operands).map(|(x, y)| ty.wrap(binary(*op, x, y))).collect(),
            Expr::Compare(op, operands) => pairs(operands).map(|(x, y)| compare(*op, x, y).into()).collect(),
            Expr::Literal(_, value) => vec![*value; items.len()],
            Expr::Id(id) => items.iter().map(|&item| self.id(*id, item) as i128).collect(),
            Expr::Read(place) => self.addresses(place, items).into_iter().map(|at| *self.cell(at)).collect(),
            Expr::Cast(operand, _) => self.values(operand, items).into_iter().map(|x| ty.wrap(x)).collect(),
            Expr::If(operands) => self.either((&operands[0], &operands[1], &operands[2]), items, Self::values),
            Expr::Atomic(op, place, operands) => {
                let (addresses, operands) = (self.addresses(place, items), self.operands(operands, items));
                let update = |(position, address): (usize, _)| {
                    let cell = self.cell(address);
                    std::mem::replace(cell, ty.wrap(atomic(*op, *cell, |number| operands[number][position])))
                };
                addresses.into_iter().enumerate().map(update).collect()
            }
            Expr::Collective(group, op, operands) => {
                let sides = if let Group::Fragment(side) = group { self.values(side, items) } else { vec![] };
                let operands = self.operands(operands, items);
                let result = |own| {
                    let members = self.members(group, &sides, items, own);
                    let lane = members.iter().position(|&member| member == Some(own)).expect("it is a member");
                    let lanes = Vec::from_iter(members.iter().map(|member| member.map(|at| operands[0][at])));
                    ty.wrap(collective(*op, ty, &lanes, lane, operands.get(1).map_or(0, |n| n[own] as usize)))
                };
                (0..items.len()).map(result).collect()
            }
        }
    }

    fn id(&self, id: Id, item: usize) -> usize {
        let Self { kernel: &Kernel { shape: [_, columns], groups, .. }, size, width, group, .. } = *self;
        match id {
            Id::Local => item,
            Id::Row => item / columns,
            Id::Column => item % columns,
            Id::Global => (item / columns * groups + group) * columns + item % columns,
            Id::WorkGroup => group,
            Id::SubGroup => item / width,
            Id::Lane => item % width,
            Id::Lanes => width.min(size - item / width * width),
        }
    }

    /// The lanes of the group that `items[own]` is in, each as its position in `items`, or `None` if it is absent.
    fn members(&self, group: &Group, sides: &[i128], items: &[usize], own: usize) -> Vec<Option<usize>> {
        let span = match group {
            Group::Work => self.size,
            Group::Sub | Group::Fragment(_) => self.width,
            Group::Chunk => CHUNK,
        };
        let first = items[own] / span * span;
        let mut lanes = vec![None; span.min(self.size - first)];
        for position in items.partition_point(|&item| item < first)..items.partition_point(|&item| item < first + span)
        {
            lanes[items[position] - first] = Some(position);
        }
        if let Group::Fragment(_) = group {
            lanes.retain(|lane| lane.is_some_and(|position| sides[position] == sides[own]));
        }
        lanes
    }
}

fn united(mut items: Items, others: Items) -> Items {
    items.extend(others);
    items.sort();
    items
}

fn binary(op: BinaryOp, x: i128, y: i128) -> i128 {
    match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        BinaryOp::BitAnd => x & y,
        BinaryOp::BitOr => x | y,
        BinaryOp::BitXor => x ^ y,
        BinaryOp::Shl => x << y,
        BinaryOp::Shr => x >> y,
    }
}

fn compare(op: CompareOp, x: i128, y: i128) -> bool {
    match op {
        CompareOp::Eq => x == y,
        CompareOp::Ne => x != y,
        CompareOp::Lt => x < y,
        CompareOp::Le => x <= y,
        CompareOp::Gt => x > y,
        CompareOp::Ge => x >= y,
    }
}

/// The new value.
fn atomic(op: Atomic, old: i128, operand: impl Fn(usize) -> i128) -> i128 {
    match op {
        Atomic::CompareExchange if old == operand(0) => operand(1),
        Atomic::Load | Atomic::CompareExchange => old,
        Atomic::Swap => operand(0),
        Atomic::Add => old + operand(0),
        Atomic::Min => old.min(operand(0)),
        Atomic::Max => old.max(operand(0)),
        Atomic::And => old & operand(0),
        Atomic::Or => old | operand(0),
        Atomic::Xor => old ^ operand(0),
        Atomic::Multiply => old.wrapping_mul(operand(0)),
    }
}

/// What `lane` gets, if it passes `n`, and each lane that is there passes its element of `lanes`.
fn collective(op: Collective, ty: Type, lanes: &[Option<i128>], lane: usize, n: usize) -> i128 {
    let from = |source: usize| lanes.get(source).copied().flatten().or(lanes[lane]).expect("the lane is there");
    let total = |op, count: usize| {
        let mut values = lanes[..count].iter().flatten().copied();
        match op {
            Operator::Plus => values.sum(),
            Operator::Max => values.max().unwrap_or(ty.least()),
            Operator::First => values.find(|&x| x != 0).unwrap_or(0),
        }
    };
    match op {
        Collective::Any => lanes.contains(&Some(1)).into(),
        Collective::All => (!lanes.contains(&Some(0))).into(),
        Collective::Ballot => lanes.iter().zip(0..).map(|(vote, lane)| vote.unwrap_or(0) << lane).sum(),
        Collective::Reduce(op) => total(op, lanes.len()),
        Collective::InclusiveScan(op) => total(op, lane + 1),
        Collective::ExclusiveScan(op) => total(op, lane),
        Collective::Broadcast | Collective::Shuffle => from(n),
        Collective::PermuteXor => from(lane ^ n),
        Collective::ShiftLeft => from(lane + n),
        Collective::ShiftRight => from(lane.wrapping_sub(n)),
        Collective::RotateLeft => from((lane + n) % lanes.len()),
        Collective::Reverse => from(lanes.len() - 1 - lane),
    }
}
