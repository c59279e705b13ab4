//! Operators and casts, with Rust's checks.

use sycl_rs_syntax::{self as syntax, Expr, Fact, Pat, Sequence};

use super::call::NumberType;
use super::memory::Rvalue;
use super::pattern::Otherwise;
use super::place::Access;
use super::{Flow, Lowerer, messages};
use crate::fault::Message;
use crate::ir::{BinaryOp, CompareOp, Op, Scalar, UnaryOp, Value};
use crate::quote::{Callee, Variant};
use crate::types::Record;

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, op: syntax::UnaryOp, operand: &Expr, callee: Option<Fact>) -> Flow<Rvalue> {
        let operand = self.value(operand)?;
        if let Some(callee @ Callee::Function(_)) = callee.map(|fact| self.frame().function.callee(fact)) {
            return self.call(callee, vec![operand]);
        }
        // Such an operand comes here only if it is a literal, whose negation cannot overflow.
        if let Some(halves) = self.halves(&operand)? {
            let result = match op {
                syntax::UnaryOp::Not => halves.map(|half| self.ir.not(half)),
                syntax::UnaryOp::Neg => self.negate_if(true.into(), halves),
            };
            return Ok(self.int128(result));
        }
        let x = self.scalar(operand)?;
        let result = match op {
            syntax::UnaryOp::Not => self.ir.not(x),
            syntax::UnaryOp::Neg if x.ty().is_float() => self.ir.value(Op::Unary(UnaryOp::Neg), &[x]),
            syntax::UnaryOp::Neg => self.checked(BinaryOp::Sub, Value::zero(x.ty()), x, messages::NEG)?,
        };
        Ok(result.into())
    }

    pub(super) fn binary(&mut self, op: syntax::BinaryOp, left: &Expr, right: &Expr, callee: Fact) -> Flow<Rvalue> {
        let operands = [self.value(left)?, self.value(right)?];
        self.apply(op, self.frame().function.callee(callee), operands)
    }

    /// `place op= value`
    pub(super) fn update(
        &mut self,
        op: syntax::BinaryOp,
        place: &Expr,
        value: &Expr,
        callee: Fact,
        primitive: Fact,
    ) -> Flow<()> {
        let (place, value) = if self.frame().function.flag(primitive) {
            let value = self.value(value)?;
            (self.place(place, Access::Write)?, value)
        } else {
            (self.place(place, Access::Write)?, self.value(value)?)
        };
        match self.frame().function.callee(callee) {
            callee @ Callee::Function(_) => self.call(callee, vec![place.borrow(), value]).map(drop),
            callee => {
                let old = self.load(&place);
                let new = self.apply(op, callee, [old, value])?;
                self.store(&place, &new)
            }
        }
    }

    fn apply(&mut self, op: syntax::BinaryOp, callee: Callee, [left, right]: [Rvalue; 2]) -> Flow<Rvalue> {
        use syntax::BinaryOp::*;
        let Callee::Builtin = callee else { return self.call(callee, vec![left, right]) };
        let (x, y) = (self.scalar(left)?, self.scalar(right)?);
        let result = match op {
            Add => self.checked(BinaryOp::Add, x, y, messages::ADD)?,
            Sub => self.checked(BinaryOp::Sub, x, y, messages::SUB)?,
            Mul => self.checked(BinaryOp::Mul, x, y, messages::MUL)?,
            Div => self.divide(BinaryOp::Div, x, y, messages::DIV_BY_ZERO, messages::DIV)?,
            Rem => self.divide(BinaryOp::Rem, x, y, messages::REM_BY_ZERO, messages::REM)?,
            BitAnd => self.ir.binary(BinaryOp::And, x, y),
            BitOr => self.ir.binary(BinaryOp::Or, x, y),
            BitXor => self.ir.binary(BinaryOp::Xor, x, y),
            Shl => self.shift(BinaryOp::Shl, x, y, messages::SHL)?,
            Shr => self.shift(BinaryOp::Shr, x, y, messages::SHR)?,
        };
        Ok(result.into())
    }

    fn checked(&mut self, op: BinaryOp, x: Value, y: Value, overflow: Message) -> Flow<Value> {
        if self.frame().overflow_checks && x.ty().is_integer() {
            let overflows = self.ir.value(Op::Overflows(op), &[x, y]);
            self.panic_if(overflows, overflow, &[])?;
        }
        Ok(self.ir.binary(op, x, y))
    }

    /// Divides with Rust's checks, which do not depend on the crate's `overflow-checks`.
    fn divide(&mut self, op: BinaryOp, x: Value, y: Value, by_zero: Message, overflow: Message) -> Flow<Value> {
        let ty = x.ty();
        if ty.is_integer() {
            let is_zero = self.ir.compare(CompareOp::Eq, y, Value::zero(ty));
            self.panic_if(is_zero, by_zero, &[])?;
        }
        if ty.is_signed() {
            let is_least = self.ir.compare(CompareOp::Eq, x, Value::constant(ty, 1 << (ty.bits() - 1)));
            let is_minus_one = self.ir.compare(CompareOp::Eq, y, Value::constant(ty, u64::MAX));
            let overflows = self.ir.binary(BinaryOp::And, is_least, is_minus_one);
            self.panic_if(overflows, overflow, &[])?;
        }
        Ok(self.ir.binary(op, x, y))
    }

    fn shift(&mut self, op: BinaryOp, x: Value, amount: Value, overflow: Message) -> Flow<Value> {
        if self.frame().overflow_checks {
            // A negative amount is a large one.
            let unsigned = self.ir.convert(amount, amount.ty().unsigned());
            let too_far =
                self.ir.compare(CompareOp::Le, Value::constant(unsigned.ty(), x.ty().bits().into()), unsigned);
            self.panic_if(too_far, overflow, &[])?;
        }
        let amount = self.ir.convert(amount, x.ty());
        Ok(self.ir.binary(op, x, amount))
    }

    pub(super) fn compare(&mut self, op: syntax::CompareOp, left: &Expr, right: &Expr, callee: Fact) -> Flow<Rvalue> {
        use syntax::CompareOp::*;
        let callee = self.frame().function.callee(callee);
        if let Callee::Builtin | Callee::Emulated(_) = callee {
            let x = self.value(left).and_then(|value| self.dereference_to(value, 0))?;
            let y = self.value(right).and_then(|value| self.dereference_to(value, 0))?;
            let (op, x, y) = match op {
                Eq => (CompareOp::Eq, x, y),
                Ne => (CompareOp::Ne, x, y),
                Lt => (CompareOp::Lt, x, y),
                Le => (CompareOp::Le, x, y),
                Gt => (CompareOp::Lt, y, x),
                Ge => (CompareOp::Le, y, x),
            };
            return self.compare_numbers(op, x, y).map(Rvalue::from);
        }

        let operands = vec![self.place(left, Access::Read)?.borrow(), self.place(right, Access::Read)?.borrow()];
        let answer = self.call(callee, operands)?;
        let orderings: &[&str] = match op {
            Eq => return Ok(answer),
            Ne => return self.scalar(answer).map(|equal| self.ir.not(equal).into()),
            Lt => &["Less"],
            Le => &["Less", "Equal"],
            Gt => &["Greater"],
            Ge => &["Greater", "Equal"],
        };
        let variant = |name: &str, before| Pat::Tuple {
            variant: syntax::Variant::Named(name.into()),
            items: Sequence { before, rest: None, after: vec![] },
        };
        let wanted = variant("Some", vec![Pat::Or(orderings.iter().map(|name| variant(name, vec![])).collect())]);
        let answer = self.spill(answer);
        self.truth(|this, fails| this.pattern(&wanted, &answer, Otherwise::Jump(fails)))
    }

    pub(super) fn compare_numbers(&mut self, op: CompareOp, x: Rvalue, y: Rvalue) -> Flow<Value> {
        if let (Some(x), Some(y)) = (self.halves(&x)?, self.halves(&y)?) {
            return Ok(self.compare_halves(op, x, y));
        }
        let (x, y) = (self.scalar(x)?, self.scalar(y)?);
        Ok(self.ir.compare(op, x, y))
    }

    pub(super) fn cast(&mut self, operand: &Expr, to: Fact) -> Flow<Rvalue> {
        let (operand, to) = (self.value(operand)?, self.frame().function.number_type(to));
        if let Some(shape) = operand.ty.as_record().and_then(|record| record.shape.clone()) {
            let tag = self.leaves(operand).first().copied();
            let mut bits_from = |first_bit: u32, to| {
                let bits = shape.variants.iter().map(|variant| (variant.discriminant >> first_bit) as u64);
                self.by_variant(tag, &Vec::from_iter(bits), to)
            };
            return Ok(match to {
                NumberType::Scalar(to) => bits_from(0, to).into(),
                NumberType::Int128(high) => {
                    let halves = [bits_from(0, Scalar::U64), bits_from(64, high)];
                    self.int128(halves)
                }
            });
        }
        Ok(match (self.halves(&operand)?, to) {
            (None, NumberType::Scalar(to)) => self.scalar(operand).map(|x| self.ir.convert(x, to))?.into(),
            (None, NumberType::Int128(high)) => {
                let halves = self.scalar(operand).map(|x| self.widen(x, high))?;
                self.int128(halves)
            }
            (Some(halves), NumberType::Scalar(to)) => self.narrow(halves, to).into(),
            (Some([low, high]), NumberType::Int128(to)) => {
                let high = self.ir.convert(high, to);
                self.int128([low, high])
            }
        })
    }

    pub(super) fn variant_rank(&mut self, reference: &Rvalue) -> Flow<Value> {
        let place = self.referent(reference)?;
        let Some(Record { shape: Some(shape), tag: Some(tag), .. }) = place.ty.as_record() else {
            return Ok(0_u32.into());
        };
        let mut sorted = Vec::from_iter(shape.variants.iter().map(|variant| variant.discriminant));
        sorted.sort_unstable();
        let rank = |variant: &Variant| sorted.partition_point(|&other| other < variant.discriminant) as u64;
        let tag = self.ir.load(*tag, place.address);
        Ok(self.by_variant(Some(tag), &Vec::from_iter(shape.variants.iter().map(rank)), Scalar::U32))
    }

    /// Picks the one of `values` that belongs to an enum's variant. An enum of one variant has no tag.
    fn by_variant(&mut self, tag: Option<Value>, values: &[u64], to: Scalar) -> Value {
        let (value, last) = (|variant: usize| Value::constant(to, values[variant]), values.len() - 1);
        let Some(tag) = tag else { return value(0) };
        if (0..).zip(values).all(|(index, &value)| value == index) {
            let index = self.ir.binary(BinaryOp::Min, tag, Value::constant(tag.ty(), last as u64));
            return self.ir.convert(index, to);
        }
        let tag = self.ir.convert(tag, Scalar::U32);
        let pick = |otherwise, variant: usize| {
            let is_this = self.ir.compare(CompareOp::Eq, tag, variant as u32);
            self.ir.value(Op::Select, &[is_this, value(variant), otherwise])
        };
        (0..last).fold(value(last), pick)
    }
}
