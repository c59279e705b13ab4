//! Statements and control flow.
//!
//! A block ends with the arrays shared as they were at its start, and a jump leaves a loop only where they are shared
//! as at the loop's start. So all paths to a statement agree on who may use which elements.

use super::memory::{Array, COMMUTING};
use super::{Generator, Spread, Variable};
use crate::kernel::*;
use crate::library::ATOMIC_TYPES;

pub(super) struct Loop {
    /// Its number is the loop's label. Its spread is how the items may differ in the rounds that they run.
    pub counter: Variable,
    arrays: Vec<Array>,
}

/// One way to write a statement, and how likely it is. It gives `None` where it does not apply.
type Rule = (u64, fn(&mut Generator) -> Option<Vec<Stmt>>);

const RULES: [Rule; 11] = [
    (3, Generator::assignment),
    (4, Generator::store),
    (5, Generator::swap),
    (2, Generator::observation),
    (5, Generator::collective_assignment),
    (2, Generator::own_atomic),
    (9, Generator::shared_atomic),
    (6, |this| Some(vec![this.barrier()?])),
    (9, Generator::branch),
    (9, Generator::reserved_work),
    (4, Generator::repetition),
];

impl Generator {
    /// A statement, with those that prepare for it.
    pub(super) fn statement(&mut self) -> Vec<Stmt> {
        self.fuel = self.fuel.saturating_sub(1);
        loop {
            if let Some(stmts) = self.random.weighted(&RULES)(self) {
                return stmts;
            }
        }
    }

    fn block(&mut self) -> Vec<Stmt> {
        let (arrays, mut stmts) = (self.arrays.clone(), vec![]);
        for _ in 0..self.random.pick(&[1, 1, 2, 2, 3, 5]).min(self.fuel + 1) {
            stmts.extend(self.statement());
        }
        if std::mem::replace(&mut self.arrays, arrays) != self.arrays {
            stmts.extend(self.widest_barrier());
        }
        stmts
    }

    /// Has `write` fill a branch or a loop that items may differ in by `spread`.
    fn under<T>(&mut self, spread: Spread, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.control, spread);
        let written = write(self);
        self.control = outer;
        written
    }

    /// A spread for a branch or a loop, which is at least that of the code around it.
    fn spread(&mut self, by_item: u64) -> Spread {
        let spread = self.random.weighted(&[(2, Spread::Uniform), (1, Spread::BySubGroup), (by_item, Spread::ByItem)]);
        if spread < self.control { self.control } else { spread }
    }

    /// A variable that keeps its spread if it is set here.
    fn settable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let variables = self.variables.iter().copied().filter(|variable| variable.spread >= self.control);
        self.random.any(&Vec::from_iter(variables.filter(suits)))
    }

    /// A place of this type that can take any item's value.
    fn own_place(&mut self, ty: Type) -> Option<Place> {
        if self.random.percent(30) {
            return self.own_element(|array| array.ty == ty);
        }
        let variable = self.settable(|variable| variable.spread == Spread::ByItem && variable.object.ty == ty)?;
        Some(Place::Variable(variable.object))
    }

    /// An element, or now and then a choice between it and another place.
    fn target(&mut self) -> Option<Place> {
        let element = self.own_element(|_| true)?;
        if !self.random.percent(8) {
            return Some(element);
        }
        let other = self.own_place(element.ty())?;
        Some(Place::Either((self.condition(Spread::ByItem, 0), element, other).into()))
    }

    /// Half of the assignments keep something of the old value, so that a wrong one shows in the end.
    fn set(&mut self, place: Place, mut value: Expr) -> Option<Vec<Stmt>> {
        value = value.cast(place.ty());
        if matches!(place, Place::Variable(_)) && self.random.percent(50) {
            let op = if place.ty() == Type::Bool { BinaryOp::BitXor } else { BinaryOp::Add };
            value = Expr::Read(place.clone()).and(op, value);
        }
        Some(vec![Stmt::Assign(place, value)])
    }

    fn assignment(&mut self) -> Option<Vec<Stmt>> {
        let Variable { object, spread } = self.settable(|_| true)?;
        let value = self.value(object.ty, spread, 2);
        self.set(Place::Variable(object), value)
    }

    fn collective_assignment(&mut self) -> Option<Vec<Stmt>> {
        let Variable { object, spread } = self.settable(|_| true).filter(|_| self.collectives > 0)?;
        let value = self.collective(spread);
        self.set(Place::Variable(object), value)
    }

    fn store(&mut self) -> Option<Vec<Stmt>> {
        let place = self.target()?;
        let value = self.value(place.ty(), Spread::ByItem, 2);
        self.set(place, value)
    }

    fn swap(&mut self) -> Option<Vec<Stmt>> {
        let first = self.target()?;
        // Rust lets no object be borrowed twice.
        let second = self.own_place(first.ty()).filter(|second| !overlaps(&first, second))?;
        Some(vec![Stmt::Swap(first, second)])
    }

    fn observation(&mut self) -> Option<Vec<Stmt>> {
        let value = self.load(Spread::ByItem, 1);
        Some(vec![self.observe(value)])
    }

    /// No other item uses the element, so any atomic will do, and its result is known.
    fn own_atomic(&mut self) -> Option<Vec<Stmt>> {
        let place = self.own_element(|array| ATOMIC_TYPES.contains(&array.ty))?;
        let fetch = self.random.pick(&COMMUTING);
        let op = self.random.pick(&[Atomic::Load, Atomic::Swap, Atomic::CompareExchange, fetch, fetch]);
        let old = self.atomic(op, place);
        Some(vec![self.observe(old)])
    }

    fn shared_atomic(&mut self) -> Option<Vec<Stmt>> {
        let (place, op) = self.updated_element()?;
        Some(vec![Stmt::Discard(self.atomic(op, place))])
    }

    fn atomic(&mut self, op: Atomic, place: Place) -> Expr {
        let mut operand = |depth| self.value(place.ty(), Spread::ByItem, depth);
        let operands = match op {
            Atomic::Load => vec![],
            Atomic::CompareExchange => vec![operand(0).with(BinaryOp::BitAnd, 3), operand(1)],
            // A product of even numbers is soon zero.
            Atomic::Multiply => vec![operand(1).with(BinaryOp::BitOr, 1)],
            _ => vec![operand(1)],
        };
        Expr::Atomic(op, place, operands)
    }

    fn branch(&mut self) -> Option<Vec<Stmt>> {
        let spread = Some(self.spread(8)).filter(|_| self.fuel > 0)?;
        let condition = self.condition(spread, 1);
        self.under(spread, |this| {
            let jump = this.jump();
            let mut then = if jump.is_empty() || this.random.percent(50) { this.block() } else { vec![] };
            then.extend(jump);
            let otherwise = if this.random.percent(45) { this.block() } else { vec![] };
            let [then, otherwise] =
                if otherwise.is_empty() || this.random.percent(50) { [then, otherwise] } else { [otherwise, then] };
            Some(vec![Stmt::If(condition, then, otherwise)])
        })
    }

    /// What a branch ends with, which is mostly nothing.
    fn jump(&mut self) -> Vec<Stmt> {
        let can_reach = |target: &&Loop| target.counter.spread == self.control && target.arrays == self.arrays;
        let labels = Vec::from_iter(self.loops.iter().filter(can_reach).map(|it| it.counter.object.number as u32));
        match (self.random.below(8), self.random.any(&labels)) {
            (0, _) => [self.finish(), vec![Stmt::Return]].concat(),
            (1..4, Some(label)) => vec![Stmt::Break(label)],
            (4..6, Some(label)) => vec![Stmt::Continue(label)],
            _ => vec![],
        }
    }

    /// Has the item that has an array to itself do something, which may be a loop over the array.
    fn reserved_work(&mut self) -> Option<Vec<Stmt>> {
        let item = self.reserving_item().filter(|_| self.only_item.is_none() && self.fuel > 0)?;
        self.only_item = Some(item);
        let bound = Expr::Literal(Type::Usize, self.items as i128);
        let work = self.under(Spread::ByItem, |this| match this.loops.is_empty() && this.random.percent(60) {
            true => this.counted(bound, Spread::ByItem, |this, _| this.block()),
            false => this.block(),
        });
        self.only_item = None;
        Some(vec![Stmt::If(Expr::Id(Id::Local).is(CompareOp::Eq, item), work, vec![])])
    }

    fn repetition(&mut self) -> Option<Vec<Stmt>> {
        let spread = Some(self.spread(3)).filter(|_| self.fuel > 0 && self.loops.len() < 2)?;
        let ty = self.random.pick(&[Type::Usize, Type::U32, Type::U8]);
        let bound = match self.random.percent(20) {
            true => Expr::Literal(ty, 2 + self.random.below(2) as i128),
            false => self.value(ty, spread, 1).with(BinaryOp::Add, 2).with(BinaryOp::Rem, self.random.pick(&[3, 4, 7])),
        };
        Some(self.counted(bound, spread, |this, _| this.block()))
    }

    /// `for counter in 0..bound`, in the terms of a `while`.
    pub(super) fn counted(
        &mut self,
        bound: Expr,
        spread: Spread,
        body: impl FnOnce(&mut Self, Object) -> Vec<Stmt>,
    ) -> Vec<Stmt> {
        let [counter, next, end] = [(); 3].map(|()| self.object(bound.ty(), 1, Memory::Variable));
        let set = |variable, value| Stmt::Assign(Place::Variable(variable), value);
        self.loops.push(Loop { counter: Variable { object: counter, spread }, arrays: self.arrays.clone() });
        let mut round = vec![set(counter, next.into()), set(next, Expr::from(next).with(BinaryOp::Add, 1))];
        round.extend(self.under(spread, |this| body(this, counter)));
        self.loops.pop();
        let condition = Expr::Compare(CompareOp::Lt, [next.into(), end.into()].into());
        vec![set(next, bound.literal(0)), set(end, bound), Stmt::While(counter.number as u32, condition, round)]
    }
}

/// Whether the places can lie in one object.
fn overlaps(first: &Place, second: &Place) -> bool {
    match (first, second) {
        (Place::Either(choice), other) | (other, Place::Either(choice)) => {
            overlaps(&choice.1, other) || overlaps(&choice.2, other)
        }
        (Place::Variable(first) | Place::Element(first, _), Place::Variable(second) | Place::Element(second, _)) => {
            first == second
        }
    }
}
