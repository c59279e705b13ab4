//! Blocks, branches, loops and jumps. Those that take a `value` give one of that type, or else are statements.

use crate::scope::Access;
use crate::types::Type;
use crate::{Generator, braced};

impl Generator {
    pub(crate) fn block(&mut self, value: Option<&Type>) -> String {
        let count = self.random.below(3) + usize::from(value.is_none());
        braced(self.scoped(|this| this.lines(count, value)))
    }

    /// Writes `count` statements and then the value. Most of the variables that the statements declare are observed at
    /// the end.
    pub(crate) fn lines(&mut self, count: usize, value: Option<&Type>) -> Vec<String> {
        let outer = self.scope.variables.len();
        let mut lines = Vec::from_iter((0..count).map(|_| self.statement()));
        let declared = self.scope.variables[outer..].iter().filter(|it| it.access >= Access::Read);
        lines.extend(declared.filter(|_| self.random.percent(75)).map(|it| format!("{}.observe(trace);", it.text)));
        lines.extend(value.map(|ty| self.expression(ty)));
        lines
    }

    pub(crate) fn conditional(&mut self, value: Option<&Type>) -> String {
        let then = self.scoped(|this| {
            let mut condition = if this.random.percent(30) {
                let (scrutinee, ty, borrow) = this.scrutinee();
                format!("let {} = {scrutinee}", this.pattern(&ty, borrow))
            } else {
                this.expression(&Type::Bool)
            };
            if this.random.percent(15) {
                condition += &format!(" && {}", this.expression(&Type::Bool));
            }
            format!("if {condition} {}", this.block(value))
        });
        if value.is_some() || self.random.percent(50) { format!("{then} else {}", self.block(value)) } else { then }
    }

    /// An expression to match, its type, and how it is borrowed.
    fn scrutinee(&mut self) -> (String, Type, Option<Access>) {
        let access = self.random.pick(&[Access::Read, Access::Write]);
        if self.random.percent(30)
            && let Some(place) = self.lent_place(access, |_| true)
        {
            return (format!("{}{}", access.borrow(), place.text), place.ty, Some(access));
        }
        let ty = self.useful_type();
        (self.expression(&ty), ty, None)
    }

    pub(crate) fn matching(&mut self, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let (scrutinee, ty, borrow) = this.scrutinee();
            let mut arms = Vec::from_iter((0..1 + this.random.below(3)).map(|_| {
                this.scoped(|this| {
                    let pattern = this.pattern(&ty, borrow);
                    format!("{pattern}{} => {},", this.guard(), this.arm(value))
                })
            }));
            arms.push(format!("_ => {},", this.arm(value)));
            format!("match {scrutinee} {}", braced(arms))
        })
    }

    fn guard(&mut self) -> String {
        if self.random.percent(70) {
            return String::new();
        }
        self.scoped(|this| {
            this.scope.freeze();
            format!(" if {}", this.expression(&Type::Bool))
        })
    }

    fn arm(&mut self, value: Option<&Type>) -> String {
        match value {
            Some(ty) if self.random.percent(70) => self.expression(ty),
            _ => self.block(value),
        }
    }

    pub(crate) fn labelled_block(&mut self, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let label = this.enter(false, value);
            let mut lines = this.lines(1, None);
            lines.push(this.exit());
            lines.extend(this.lines(1, value));
            format!("{label}: {}", braced(lines))
        })
    }

    /// A `loop` or a `while`, which a counter ends if nothing else does.
    pub(crate) fn counted_loop(&mut self, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let (ty, limit) = (this.integer_type(), 1 + this.random.below(5));
            let counter = this.declare(&ty, Access::Read);
            // A bare jump is not allowed in a loop's condition, and in the last value it would mean another loop.
            this.scope.is_in_loop_body = false;
            let (head, mut lines) = match value {
                Some(ty) => {
                    ("loop".into(), vec![format!("if {counter} == {limit} {{ break {}; }}", this.expression(ty))])
                }
                None => (format!("while {counter} < {limit} && {}", this.expression(&Type::Bool)), vec![]),
            };
            let label = this.enter(true, value);
            lines.push(format!("{counter} += 1;"));
            lines.extend(this.loop_body());
            braced([format!("let mut {counter}: {ty} = 0;"), format!("{label}: {head} {}", braced(lines))])
        })
    }

    pub(crate) fn for_loop(&mut self) -> String {
        self.scoped(|this| {
            let access = this.random.pick(&[Access::Read, Access::Write]);
            let (pattern, iterator) = match this.random.percent(50).then(|| this.lent_slice(access)).flatten() {
                Some((slice, element)) => this.elements(&slice, &element, access),
                None => this.range(),
            };
            let label = this.enter(true, None);
            format!("{label}: for {pattern} in {iterator} {}", braced(this.loop_body()))
        })
    }

    fn elements(&mut self, slice: &str, element: &Type, access: Access) -> (String, String) {
        let method = if access == Access::Write { "iter_mut" } else { "iter" };
        let iterator = format!("{slice}.{method}(){}", self.adapter());
        let item = self.declare_reference(element, access);
        if self.random.percent(70) {
            return (item, iterator);
        }
        (format!("({}, {item})", self.declare(&Type::USIZE, Access::Read)), iterator + ".enumerate()")
    }

    fn range(&mut self) -> (String, String) {
        let (ty, dots) = (self.integer_type(), self.random.word(".. .. ..="));
        let iterator = if self.random.percent(60) {
            format!("(0{dots}{} % 5){}", self.expression(&ty), self.adapter())
        } else {
            format!("({}{dots}{}){}.take(4)", self.expression(&ty), self.expression(&ty), self.adapter())
        };
        (self.declare(&ty, Access::Write), iterator)
    }

    pub(crate) fn adapter(&mut self) -> String {
        match self.random.below(8) {
            0 | 1 => ".rev()".into(),
            2 => format!(".skip({})", self.index(3)),
            3 => format!(".step_by(1 + {})", self.index(3)),
            _ => String::new(),
        }
    }

    fn loop_body(&mut self) -> Vec<String> {
        let mut lines = self.lines(1, None);
        lines.extend(self.random.percent(50).then(|| self.exit()));
        let count = self.random.below(3);
        lines.extend(self.lines(count, None));
        lines
    }

    /// A jump under a condition.
    pub(crate) fn exit(&mut self) -> String {
        format!("if {} {{ {}; }}", self.expression(&Type::Bool), self.jump())
    }

    pub(crate) fn jump(&mut self) -> String {
        let count = self.scope.targets.len();
        if count == 0 || self.random.percent(15) {
            let ty = self.scope.result.clone().expect("it is in a function");
            return format!("return {}", self.inferred(&ty));
        }
        let index = self.random.below(count);
        let target = self.scope.targets[index].clone();
        let is_bare = index + 1 == count && self.scope.is_in_loop_body && self.random.percent(50);
        let label = if is_bare { String::new() } else { format!(" {}", target.label) };
        match target.value {
            _ if target.is_loop && self.random.percent(50) => format!("continue{label}"),
            Some(ty) => format!("break{label} {}", self.expression(&ty)),
            None => format!("break{label}"),
        }
    }
}
