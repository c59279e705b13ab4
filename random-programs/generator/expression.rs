//! Expressions of any type. Each can stand as an operand, so most are in parentheses.

use crate::place::Place;
use crate::scope::Access;
use crate::types::{Definition, Type};
use crate::{Generator, Rule, listed};

const RULES: &[Rule<Type>] = &[
    (60, |this, ty| Some(this.operation(ty))),
    (5, |this, ty| Some(format!("({})", this.conditional(Some(ty))))),
    (4, |this, ty| Some(format!("({})", this.matching(Some(ty))))),
    (2, |this, ty| Some(format!("({})", this.block(Some(ty))))),
    (2, |this, ty| Some(format!("({})", this.labelled_block(Some(ty))))),
    (1, |this, ty| Some(format!("({})", this.counted_loop(Some(ty))))),
    (6, Generator::call),
    (2, Generator::fold),
    (3, Generator::unwrapped),
    (1, |this, ty| Some(format!("{}[{}]", this.construction(&Type::Array(ty.clone().into(), 3)), this.index(3)))),
];

impl Generator {
    pub(crate) fn expression(&mut self, ty: &Type) -> String {
        let is_leaf = self.is_spent() || self.random.percent(8 * u64::from(self.depth));
        let text = if is_leaf { self.leaf(ty) } else { self.apply(RULES, ty) };
        if self.random.percent(self.effects) { text + ".observed(trace)" } else { text }
    }

    /// An expression where the context settles the type, so that a literal needs no suffix.
    pub(crate) fn inferred(&mut self, ty: &Type) -> String {
        if ty.is_number() && self.random.percent(15) { self.bare_literal(ty) } else { self.expression(ty) }
    }

    /// An [`inferred`](Self::inferred) expression of the type of `other` that is not `other` itself.
    pub(crate) fn unlike(&mut self, other: &Place) -> String {
        loop {
            let text = self.inferred(&other.ty);
            if text != other.text {
                return text;
            }
        }
    }

    fn leaf(&mut self, ty: &Type) -> String {
        if self.random.percent(75)
            && let Some(place) = self.place(Access::Read, |found| found == ty)
        {
            return place.text;
        }
        if !ty.is_number() {
            return self.construction(ty);
        }
        // Literals alone would fold away.
        match self.random.percent(70).then(|| self.place(Access::Read, |it| it.is_number() && it != ty)).flatten() {
            Some(place) => format!("({} as {ty})", place.text),
            None => self.literal(ty),
        }
    }

    /// An operation that only this kind of type has.
    fn operation(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => self.predicate(),
            Type::Integer(_) => self.integer(ty),
            Type::Float(_) => self.float(ty),
            Type::Option(inner) if matches!(**inner, Type::Integer(_)) && self.random.percent(60) => {
                let method = self.random.word("checked_add checked_sub checked_mul checked_div checked_rem_euclid");
                format!("{}.{method}({})", self.expression(inner), self.inferred(inner))
            }
            _ => self.construction(ty),
        }
    }

    /// A value made from its parts.
    fn construction(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => self.comparison(),
            Type::Integer(_) | Type::Float(_) => self.literal(ty),
            Type::Array(element, len) if self.random.percent(30) || self.is_spent() && !element.is_number() => {
                format!("[{}; {len}]", self.expression(element))
            }
            Type::Array(element, len) => format!("[{}]", listed((0..*len).map(|_| self.expression(element)))),
            Type::Tuple(fields) => format!("({})", listed(fields.iter().map(|field| self.expression(field)))),
            Type::Option(inner) if self.random.percent(25) => format!("None::<{inner}>"),
            Type::Option(inner) => format!("Some({})", self.expression(inner)),
            Type::Defined(index) => {
                let definition = self.definitions[*index].clone();
                let variant = self.random.pick(definition.variants());
                if matches!(definition, Definition::Struct(_))
                    && self.random.percent(30)
                    && let Some(base) = self.place(Access::Read, |found| found == ty)
                {
                    let field = self.random.below(variant.fields.len());
                    let value = self.inferred(&variant.fields[field]);
                    return format!("({ty} {{ {}: {value}, ..{} }})", variant.field_name(field), base.text);
                }
                format!("({}{})", variant.path(ty), variant.with(variant.fields.iter().map(|it| self.inferred(it))))
            }
        }
    }

    fn unwrapped(&mut self, ty: &Type) -> Option<String> {
        let option = self.expression(&Type::Option(ty.clone().into()));
        Some(if matches!(self.scope.result, Some(Type::Option(_))) {
            format!("{option}?")
        } else if self.takes_risk() {
            format!("{option}.unwrap()")
        } else {
            format!("{option}.unwrap_or({})", self.inferred(ty))
        })
    }

    /// A fold with a closure, which can change what it captures.
    fn fold(&mut self, ty: &Type) -> Option<String> {
        self.scoped(|this| {
            let (slice, element) = this.lent_slice(Access::Read)?;
            let (adapter, first) = (this.adapter(), this.expression(ty));
            this.scope.targets.clear();
            this.scope.result = Some(ty.clone());
            let (total, item) = (this.declare(ty, Access::Write), this.declare_reference(&element, Access::Read));
            Some(format!("{slice}.iter(){adapter}.fold({first}, |{total}, {item}| -> {ty} {})", this.block(Some(ty))))
        })
    }
}
