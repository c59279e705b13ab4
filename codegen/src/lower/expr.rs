//! Expressions that give a value, and statements.

use sycl_rs_syntax::{BindBy, Expr, ExprKind, Fact, Literal, Pat, Stmt};

use super::call::NumberType;
use super::memory::Rvalue;
use super::pattern::{Otherwise, access_for};
use super::place::Access;
use super::{Flow, Lowerer, Stop, int128};
use crate::fault::{self, Outlet};
use crate::ir::{Exit, Note, Scalar, Value};
use crate::log;
use crate::types::Code;

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Rvalue> {
        self.at(expr.at, |this| this.evaluate(expr))
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> Flow<Vec<Rvalue>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn evaluate(&mut self, expr: &Expr) -> Flow<Rvalue> {
        use ExprKind::*;
        match &expr.kind {
            Literal(literal, ty) => self.literal(literal, self.frame().function.number_type(*ty)),
            Constant(_) | Variable(_) | Shadowed(..) | Field(..) | Index { .. } | Deref(_) => {
                let place = self.place(expr, Access::Read)?;
                self.note_use(&place, self.path(expr))?;
                Ok(self.load(&place))
            }
            Borrow { place, mutable } => {
                Ok(self.place(place, if *mutable { Access::Write } else { Access::Read })?.borrow())
            }

            Tuple(items) => self.tuple(items),
            Array(items) => self.array(items),
            Repeat { element, len } => {
                let element = self.value(element)?;
                self.repeat(element, self.frame().function.number(*len))
            }
            Construct { shape, variant, fields, base } => self.construct(*shape, variant, fields, base.as_deref()),

            Unary(op, operand, callee) => self.unary(*op, operand, *callee),
            Binary(op, left, right, callee) => self.binary(*op, left, right, *callee),
            Compare(op, left, right, callee) => self.compare(*op, left, right, *callee),
            Cast(operand, to) => self.cast(operand, *to),
            Coerce(operand, to) => {
                let operand = self.value(operand)?;
                self.coerce(operand, self.frame().function.witness(*to))
            }
            Assign(place, value) => self.assign(place, value).map(|()| Rvalue::unit()),
            Update { op, place, value, callee, primitive } => {
                self.update(*op, place, value, *callee, *primitive).map(|()| Rvalue::unit())
            }

            Call(callee, args) => {
                let args = self.values(args)?;
                self.call(self.frame().function.callee(*callee), args)
            }
            MethodCall(callee, receiver, args) => self.method_call(*callee, receiver, args),
            Function(callee) => self.callable(Code::Function(self.frame().function.callee(*callee)), &[]),
            Closure(index) => self.closure(*index),
            CallValue(callable, args) => self.call_value(callable, args),

            Block(stmts, tail) => {
                stmts.iter().try_for_each(|stmt| self.stmt(stmt))?;
                self.optional(tail.as_deref())
            }
            And(left, right) => self.short_circuit(left, false, right),
            Or(left, right) => self.short_circuit(left, true, right),
            Let(..) => Err(self.bug("a `let` is outside a condition")),
            Labelled(label, body) => self.labelled(*label, body),
            If(condition, then, otherwise) => self.conditional(condition, then, otherwise.as_deref()),
            Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            Loop { label, condition, body } => self.looped(*label, condition.as_deref(), body),
            Break(label, value) => self.leave(self.frame().targets[label].join, value.as_deref()),
            Continue(label) => Err(Stop::Exit(self.frame().targets[label].next_round.clone())),
            Return(value) => {
                let exit = self.arrive_with(self.frame().result, value.as_deref())?;
                self.note(Note::Return);
                Err(Stop::Exit(exit))
            }
            Panic(message, shown) => {
                self.show(Outlet::Panic, *message, shown).and(Err(Stop::Exit(self.after_panic.clone())))
            }
            Print { message, shown, to_stderr } => {
                self.show(if *to_stderr { Outlet::Stderr } else { Outlet::Stdout }, *message, shown)
            }
        }
    }

    /// An expression that stands for `()` when it is left out.
    pub(super) fn optional(&mut self, expr: Option<&Expr>) -> Flow<Rvalue> {
        expr.map_or_else(|| Ok(Rvalue::unit()), |expr| self.value(expr))
    }

    pub(super) fn literal(&mut self, literal: &Literal, ty: NumberType) -> Flow<Rvalue> {
        let bits = match (literal, ty) {
            (Literal::Bool(value), _) => Some(u128::from(*value)),
            (Literal::Number(digits), NumberType::Scalar(Scalar::F32)) => {
                digits.parse().ok().map(|x: f32| x.to_bits().into())
            }
            (Literal::Number(digits), NumberType::Scalar(Scalar::F64)) => {
                digits.parse().ok().map(|x: f64| x.to_bits().into())
            }
            (Literal::Number(digits), _) => digits.parse().or_else(|_| digits.parse().map(i128::cast_unsigned)).ok(),
        };
        let bits = bits.ok_or_else(|| self.bug("a literal does not fit its type"))?;
        Ok(match ty {
            NumberType::Scalar(ty) => Value::constant(ty, bits as u64).into(),
            NumberType::Int128(high) => self.int128(int128::constant(bits, high)),
        })
    }

    fn assign(&mut self, place: &Expr, value: &Expr) -> Flow<()> {
        let value = self.value(value)?;
        match self.variable(place) {
            Some(variable) => self.set(variable, value),
            None => self.place(place, Access::Write).and_then(|place| self.store(&place, &value)),
        }
    }

    fn show(&mut self, outlet: Outlet, message: Fact, shown: &[Expr]) -> Flow<Rvalue> {
        let mut operands = Vec::new();
        for expr in shown {
            let value = self.value(expr).and_then(|value| self.dereference_to(value, 0))?;
            operands.extend(self.leaves(value));
        }
        let most = if outlet == Outlet::Panic { fault::MAX_OPERANDS } else { log::MAX_OPERANDS };
        if operands.len() > most {
            return Err(self.unsupported(format!("a message that shows more than {most} numbers")));
        }
        self.report(outlet, self.frame().function.message(message), &operands);
        Ok(Rvalue::unit())
    }

    fn stmt(&mut self, stmt: &Stmt) -> Flow<()> {
        match stmt {
            Stmt::Expr(expr) => self.value(expr).map(drop),
            Stmt::Let { init: None, .. } => Ok(()),
            Stmt::Let { pat, init: Some(init), otherwise } => {
                self.at(init.at, |this| this.declare(pat, init, otherwise.as_ref()))
            }
        }
    }

    /// `let pat = init else { otherwise };`
    fn declare(&mut self, pat: &Pat, init: &Expr, otherwise: Option<&Expr>) -> Flow<()> {
        if let Pat::Bind { variable, by: BindBy::Default | BindBy::Value, and: None } = pat {
            return self.value(init).and_then(|value| self.set(*variable, value));
        }
        let place = self.place(init, access_for(pat))?;
        let Some(otherwise) = otherwise else { return self.pattern(pat, &place, Otherwise::Impossible) };
        self.skippable(|this, matched| {
            this.skippable(|this, failed| {
                this.pattern(pat, &place, Otherwise::Jump(failed))?;
                Ok(Exit::jump(matched))
            })?;
            this.value(otherwise)?;
            Err(this.bug("the `else` of a `let` does not diverge"))
        })
    }
}
