//! Expressions, which change no memory.
//!
//! Each is made for a [`Spread`], and differs no more than that among the items that evaluate it together.

use super::{Generator, INTEGERS, Spread};
use crate::kernel::*;
use crate::library::COLLECTIVE_TYPES;

const IDS: [(Id, Spread); 10] = [
    (Id::WorkGroup, Spread::Uniform),
    (Id::SubGroup, Spread::BySubGroup),
    (Id::Lanes, Spread::BySubGroup),
    (Id::Local, Spread::ByItem),
    (Id::Local, Spread::ByItem),
    (Id::Local, Spread::ByItem),
    (Id::Global, Spread::ByItem),
    (Id::Row, Spread::ByItem),
    (Id::Column, Spread::ByItem),
    (Id::Lane, Spread::ByItem),
];

impl Generator {
    /// `depth` limits how deeply operations nest.
    pub(super) fn value(&mut self, ty: Type, spread: Spread, depth: u32) -> Expr {
        use BinaryOp::*;
        if ty == Type::Bool {
            return self.condition(spread, depth);
        }
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(spread).cast(ty) };
        let operand = |this: &mut Self| this.value(ty, spread, depth);
        match self.random.below(16) {
            0..4 => operand(self).and(self.random.pick(&[Add, Add, Sub, Mul, BitXor, BitOr, BitAnd]), operand(self)),
            4..7 => {
                operand(self).with(self.random.pick(&[Add, Sub, Mul, Shl, Shr, Div, Rem]), 1 + self.random.below(7))
            }
            7 => {
                // This suits a shift and a division alike.
                let small = operand(self).with(BitAnd, 6).with(BitOr, 1);
                operand(self).and(self.random.pick(&[Shl, Shr, Div, Rem]), small)
            }
            8 => Expr::If([self.condition(spread, depth), operand(self), operand(self)].into()),
            9 => {
                let other = self.random.pick(&INTEGERS);
                self.value(other, spread, depth).cast(ty)
            }
            10..15 => self.load(spread, depth).cast(ty),
            _ if self.collectives > 0 => self.collective(spread).cast(ty),
            _ => operand(self),
        }
    }

    pub(super) fn condition(&mut self, spread: Spread, depth: u32) -> Expr {
        use CompareOp::*;
        let id = self.id(spread);
        match self.random.below(if depth == 0 { 5 } else { 10 }) {
            0 => id.is(self.random.pick(&[Lt, Ge, Ne]), self.random.below(self.items)),
            1 => id.with(BinaryOp::Rem, 2 + self.random.below(3)).is(self.random.pick(&[Eq, Ne]), 0),
            2..5 => self.leaf(spread).cast(Type::Bool),
            5..7 => self.load(spread, depth - 1).cast(Type::Bool),
            7..9 => {
                let ty = self.random.pick(&INTEGERS);
                let operands = [depth, 0].map(|depth| self.value(ty, spread, depth));
                Expr::Compare(self.random.pick(&[Eq, Ne, Lt, Le, Gt, Ge]), operands.into())
            }
            _ => {
                let [first, second] = [(); 2].map(|()| self.condition(spread, depth - 1));
                match self.random.any(&[BinaryOp::BitOr, BinaryOp::BitXor]).filter(|_| self.random.percent(50)) {
                    Some(op) => first.and(op, second),
                    None => Expr::If([first, second, Expr::Literal(Type::Bool, 0)].into()),
                }
            }
        }
    }

    pub(super) fn id(&mut self, spread: Spread) -> Expr {
        let ids = Vec::from_iter(IDS.into_iter().filter(|&(_, own)| own <= spread));
        Expr::Id(self.random.pick(&ids).0)
    }

    /// A variable, an id or a literal, of any type.
    fn leaf(&mut self, spread: Spread) -> Expr {
        let counters = self.loops.iter().map(|enclosing| &enclosing.counter);
        let variables = self.variables.iter().chain(counters).filter(|variable| variable.spread <= spread);
        let variables = Vec::from_iter(variables.map(|variable| variable.object));
        match (self.random.below(8), self.random.any(&variables)) {
            (0..5, Some(variable)) => variable.into(),
            (0..7, _) => self.id(spread),
            _ => Expr::Literal(Type::I64, self.number(Type::I64)),
        }
    }

    /// A collective of any type.
    pub(super) fn collective(&mut self, spread: Spread) -> Expr {
        use Collective::*;
        self.collectives = self.collectives.saturating_sub(1);
        let group = match self.random.below([1, 3, 7][spread as usize]) {
            0 | 3 => Group::Work,
            1 | 2 | 4 => Group::Sub,
            5 => Group::Chunk,
            _ => Group::Fragment(self.condition(Spread::ByItem, 0).into()),
        };
        let operator = self.random.pick(&[Operator::Plus, Operator::Max, Operator::First]);
        let (is_work_group, mut ops) = (matches!(group, Group::Work), vec![Any, All, Reduce(operator)]);
        if !is_work_group {
            ops.push(Ballot);
        }
        if spread == Spread::ByItem {
            ops.extend([Reduce(operator), InclusiveScan(operator), ExclusiveScan(operator)]);
            let shuffles = [Shuffle, Shuffle, PermuteXor, ShiftLeft, ShiftRight, RotateLeft, Reverse];
            ops.extend(if is_work_group { &[Broadcast; 2][..] } else { &shuffles });
        }
        let op = self.random.pick(&ops);
        let ty = if matches!(op, Any | All | Ballot) { Type::Bool } else { self.random.pick(&COLLECTIVE_TYPES) };
        let mut operands = vec![self.value(ty, Spread::ByItem, 1)];
        // Some of these name an item that does not exist.
        match op {
            Broadcast => operands.push(self.value(Type::Usize, Spread::Uniform, 1).with(BinaryOp::Rem, self.items + 1)),
            Shuffle | PermuteXor | ShiftLeft | ShiftRight | RotateLeft => {
                let bound = self.random.pick(&[2, 4, 4, 8, 16, 70]);
                operands.push(match self.random.any(&[Spread::Uniform, Spread::ByItem]) {
                    Some(spread) if self.random.percent(60) => {
                        self.value(Type::U32, spread, 1).with(BinaryOp::Rem, bound)
                    }
                    _ => Expr::Literal(Type::U32, self.random.below(bound) as i128),
                });
            }
            _ => {}
        }
        Expr::Collective(group, op, operands)
    }
}
