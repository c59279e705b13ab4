//! Statements.

use crate::scope::Access;
use crate::types::Type;
use crate::{Generator, Rule, braced};

const SIMPLE: &[Rule<()>] = &[
    (4, |this, ()| Some(this.declaration())),
    (4, |this, ()| this.assignment()),
    (4, |this, ()| this.update()),
    (3, |this, ()| this.element_update()),
    (1, |this, ()| this.exchange()),
    (2, |this, ()| this.rearrangement()),
    (2, |this, ()| Some(this.observation())),
];

const COMPOUND: &[Rule<()>] = &[
    (5, |this, ()| Some(this.conditional(None))),
    (3, |this, ()| Some(this.matching(None))),
    (5, |this, ()| Some(this.for_loop())),
    (2, |this, ()| Some(this.counted_loop(None))),
    (1, |this, ()| Some(this.labelled_block(None))),
    (2, |this, ()| Some(this.exit())),
    (1, |this, ()| Some(this.let_else())),
    (3, |this, ()| this.borrowing()),
    (1, |this, ()| this.assertion()),
];

impl Generator {
    pub(crate) fn statement(&mut self) -> String {
        let rules =
            if self.is_spent() || self.random.percent(35 + 10 * u64::from(self.depth)) { SIMPLE } else { COMPOUND };
        self.apply(rules, &())
    }

    fn declaration(&mut self) -> String {
        let ty = self.useful_type();
        if self.random.percent(50) {
            let value = self.expression(&ty);
            return format!("let {} = {value};", self.declare(&ty, Access::Write));
        }
        let value = self.inferred(&ty);
        format!("let {}: {ty} = {value};", self.declare(&ty, Access::Write))
    }

    fn let_else(&mut self) -> String {
        let ty = self.useful_type();
        let (value, jump) = (self.expression(&ty), self.jump());
        format!("let {} = {value} else {{ {jump} }};", self.pattern(&ty, None))
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.place(Access::Write, |_| true)?;
        Some(format!("{} = {};", place.text, self.unlike(&place)))
    }

    fn update(&mut self) -> Option<String> {
        let place = self.place(Access::Write, Type::is_number)?;
        let (operator, operand) = self.operator(&place.ty);
        Some(format!("{} {operator}= {operand};", place.text))
    }

    /// An update of an element in which both sides have effects, so that their order shows.
    fn element_update(&mut self) -> Option<String> {
        let array = self.place(Access::Write, |ty| matches!(ty, Type::Array(element, _) if element.is_number()))?;
        let Type::Array(element, len) = &array.ty else { unreachable!("an array was asked for") };
        let (index, operand) = (self.random.below(*len), self.expression(element));
        let operator = self.random.word(if let Type::Float(_) = **element { "= -=" } else { "= ^=" });
        Some(format!("{}[{index}_usize.observed(trace)] {operator} {operand}.observed(trace);", array.text))
    }

    /// A destructuring assignment, whose places may overlap.
    fn exchange(&mut self) -> Option<String> {
        let first = self.place(Access::Write, |_| true)?;
        let second = self.place(Access::Write, |_| true)?;
        let (a, b) = (self.expression(&first.ty), self.expression(&second.ty));
        Some(format!("({}, {}) = ({a}, {b});", first.text, second.text))
    }

    fn rearrangement(&mut self) -> Option<String> {
        self.scoped(|this| {
            let (slice, element) = this.lent_slice(Access::Write)?;
            let call = match this.random.below(5) {
                0 if matches!(element, Type::Integer(_)) => "sort_unstable()".into(),
                1 => format!("fill({})", this.inferred(&element)),
                2 if this.takes_risk() => format!("swap({}, {})", this.index(2), this.index(3)),
                3 if this.takes_risk() => format!("rotate_left({})", this.index(3)),
                _ => "reverse()".into(),
            };
            Some(format!("{slice}.{call};"))
        })
    }

    fn observation(&mut self) -> String {
        let ty = self.useful_type();
        format!("{}.observe(trace);", self.expression(&ty))
    }

    fn assertion(&mut self) -> Option<String> {
        let shown = self.takes_risk().then(|| self.number_type())?;
        Some(format!("assert!({}, \"at {{:?}}\", {});", self.expression(&Type::Bool), self.expression(&shown)))
    }

    /// A block with a reference, which may point to either of two places.
    fn borrowing(&mut self) -> Option<String> {
        self.scoped(|this| {
            let access = this.random.pick(&[Access::Read, Access::Write, Access::Write]);
            let (first, borrow) = (this.place(access, |_| true)?, access.borrow());
            let mut reference = format!("{borrow}{}", first.text);
            if this.random.percent(60) {
                let condition = this.expression(&Type::Bool);
                let second = this.lent_place(access, |ty| *ty == first.ty)?;
                reference = format!("if {condition} {{ {reference} }} else {{ {borrow}{} }}", second.text);
            }
            this.scope.lend(first.root, access);

            let name = this.declare_reference(&first.ty, access);
            let mut lines = vec![format!("let {name} = {reference};")];
            lines.extend(this.lines(1, None));
            lines.push(match access {
                Access::Write => format!("*{name} = {};", this.inferred(&first.ty)),
                _ => format!("(*{name}).observe(trace);"),
            });
            Some(braced(lines))
        })
    }
}
