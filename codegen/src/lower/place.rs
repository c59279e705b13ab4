//! Expressions that name a place.

use sycl_rs_syntax::{Expr, ExprKind, Fact, Path, Position, Variable};

use super::memory::{Place, Rvalue};
use super::{Flow, Lowerer, messages};
use crate::ir::CompareOp;
use crate::quote::Callee;

/// The access that is about to be made to a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Lowerer<'_> {
    /// Lowers a place expression. Any other expression is evaluated into a temporary.
    pub(super) fn place(&mut self, expr: &Expr, access: Access) -> Flow<Place> {
        let place = self.locate(expr, access)?;
        if access == Access::Write {
            self.note_write(&place)?;
        }
        Ok(place)
    }

    /// Lowers a place as [`place`](Self::place) does, but notes no write, since the write may go through a reference
    /// that the place holds.
    pub(super) fn locate(&mut self, expr: &Expr, access: Access) -> Flow<Place> {
        if let Some(place) = self.path(expr).and_then(|path| self.frame().places.get(&path)) {
            return Ok(place.clone());
        }
        self.at(expr.at, |this| match &expr.kind {
            ExprKind::Variable(_) | ExprKind::Shadowed(..) => Err(this.bug("a variable is read before it has a value")),
            ExprKind::Constant(constant) if access == Access::Read => this.constant(*constant),
            ExprKind::Field(base, name) => {
                let base = this.locate(base, access)?;
                let base = this.innermost(base)?;
                this.named_field(&base, 0, name)
            }
            ExprKind::Deref(reference) => {
                let reference = this.locate(reference, access)?;
                let reference = this.load(&reference);
                this.referent(&reference)
            }
            ExprKind::Index { base, index, bracket, read, write } => {
                let callee = if access == Access::Write { *write } else { Some(*read) };
                let base = this.locate(base, access)?;
                this.index(base, index, *bracket, callee, access)
            }
            // Only a reference is ever changed by a coercion, so anything else stays a place.
            ExprKind::Coerce(operand, to) if this.frame().function.witness(*to).peel().0 == 0 => {
                this.locate(operand, access)
            }
            _ => this.value(expr).map(|value| this.spill(value)),
        })
    }

    /// The variable that an expression names, if it is only a variable.
    pub(super) fn variable(&self, expr: &Expr) -> Option<Variable> {
        match &expr.kind {
            ExprKind::Variable(variable) => Some(*variable),
            ExprKind::Shadowed(variables, choice) => Some(variables[self.frame().function.number(*choice)]),
            _ => None,
        }
    }

    /// The variable and the fields that an expression is, if it is no more than that.
    pub(super) fn path(&self, expr: &Expr) -> Option<Path> {
        let ExprKind::Field(base, name) = &expr.kind else {
            return self.variable(expr).map(|variable| Path { variable, fields: vec![] });
        };
        let mut path = self.path(base)?;
        path.fields.push(name.clone());
        Some(path)
    }

    /// Gives a variable a value. The first one settles its type.
    pub(super) fn set(&mut self, variable: Variable, value: Rvalue) -> Flow<()> {
        let path = Path { variable, fields: vec![] };
        if let Some(place) = self.frame().places.get(&path).cloned() {
            return self.note_write(&place).and_then(|()| self.store(&place, &value));
        }
        let place = self.spill(value);
        self.frame_mut().places.insert(path, place);
        Ok(())
    }

    pub(super) fn named_field(&mut self, place: &Place, variant: usize, name: &str) -> Flow<Place> {
        let field = place.ty.as_record().and_then(|record| record.field(variant, name));
        let field = field.ok_or_else(|| self.no_deref())?;
        Ok(self.field(place, field))
    }

    fn index(
        &mut self,
        base: Place,
        index: &Expr,
        bracket: Position,
        callee: Option<Fact>,
        access: Access,
    ) -> Flow<Place> {
        let base = self.innermost(base)?;
        let index = self.value(index)?;
        match callee.and_then(|fact| self.frame().function.optional_callee(fact)) {
            Some(Callee::Builtin) => {
                let (index, len) = (self.scalar(index)?, base.len.ok_or_else(|| self.no_deref())?);
                let outside = self.ir.compare(CompareOp::Le, len, index);
                self.panic_if(outside, messages::INDEX, &[len, index])?;
                Ok(self.element(&base, index))
            }
            Some(callee) => {
                if access == Access::Write {
                    self.note_write(&base)?;
                }
                let reference = self.at(bracket, |this| this.call(callee, vec![base.borrow(), index]))?;
                self.referent(&reference)
            }
            None => Err(self.unsupported("an `IndexMut` without #[device]")),
        }
    }
}
