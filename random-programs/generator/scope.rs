//! The variables that may be named at a point, and their access. A borrowed variable is restricted for as long as the
//! borrow could last.

use crate::Generator;
use crate::types::Type;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Access {
    None,
    Read,
    Write,
}

impl Access {
    /// The prefix of a borrow with this access.
    pub(crate) fn borrow(self) -> &'static str {
        if self == Self::Write { "&mut " } else { "&" }
    }
}

#[derive(Clone)]
pub(crate) struct Variable {
    /// The variable's name, dereferenced if it is a reference.
    pub text: String,
    pub ty: Type,
    pub access: Access,
}

/// A loop or a block that can be left.
#[derive(Clone)]
pub(crate) struct Target {
    pub label: String,
    pub is_loop: bool,
    pub value: Option<Type>,
}

#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub variables: Vec<Variable>,
    pub targets: Vec<Target>,
    /// Whether a jump to the last target needs no label.
    pub is_in_loop_body: bool,
    /// The type that `return` takes.
    pub result: Option<Type>,
}

impl Scope {
    pub(crate) fn readable_types(&self) -> impl Iterator<Item = &Type> {
        self.variables.iter().filter(|variable| variable.access >= Access::Read).map(|variable| &variable.ty)
    }

    /// Leaves a variable only what a borrow of it allows.
    pub(crate) fn lend(&mut self, variable: usize, borrow: Access) {
        let access = &mut self.variables[variable].access;
        *access = if borrow == Access::Write || *access == Access::None { Access::None } else { Access::Read };
    }

    pub(crate) fn freeze(&mut self) {
        (0..self.variables.len()).for_each(|variable| self.lend(variable, Access::Read));
    }
}

impl Generator {
    /// Undoes whatever `write` does to the scope.
    pub(crate) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = write(self);
        self.scope = outer;
        result
    }

    /// Adds a variable, and gives the pattern that binds it.
    pub(crate) fn declare(&mut self, ty: &Type, access: Access) -> String {
        let name = self.name("v");
        self.scope.variables.push(Variable { text: name.clone(), ty: ty.clone(), access });
        if access == Access::Write { format!("mut {name}") } else { name }
    }

    /// Declares a variable that is a reference to a `ty`, and returns its name.
    pub(crate) fn declare_reference(&mut self, ty: &Type, access: Access) -> String {
        let name = self.name("r");
        self.scope.variables.push(Variable { text: format!("(*{name})"), ty: ty.clone(), access });
        name
    }

    /// Adds a target, and gives its label.
    pub(crate) fn enter(&mut self, is_loop: bool, value: Option<&Type>) -> String {
        let label = self.name("'l");
        self.scope.targets.push(Target { label: label.clone(), is_loop, value: value.cloned() });
        self.scope.is_in_loop_body = is_loop;
        label
    }
}
