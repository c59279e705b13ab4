//! Functions and calls. A helper is written when a call first needs it, and is not known inside itself.

use crate::scope::{Access, Scope};
use crate::types::Type;
use crate::{Generator, braced, listed};

const MAX_HELPERS: usize = 4;

#[derive(Clone)]
pub(crate) struct Helper {
    name: String,
    /// The type of each parameter, and its access if it is a reference. The trace is one more parameter after these.
    params: Vec<(Type, Option<Access>)>,
    result: Type,
    source: String,
}

impl Generator {
    pub(crate) fn program(mut self) -> String {
        (0..self.random.below(4)).for_each(|_| self.define_type());

        // The first function gets numbers from the input, and the entry observes its result.
        let types = Vec::from_iter((0..5).map(|_| self.number_type()));
        let arguments = listed(types.iter().enumerate().map(|(index, ty)| match ty {
            Type::Float(_) => format!("floats[{index}] as {ty}"),
            _ => format!("integers[{index}] as {ty}"),
        }));
        let result = self.new_type(2);
        let first = self.function(types.into_iter().map(|ty| (ty, None)).collect(), result, 4);
        let entry = braced([format!("{}({arguments}, trace).observe(trace);", first.name)]);

        let types = self.definitions.iter().enumerate().map(|(index, it)| it.source(&Type::Defined(index)));
        let functions = self.helpers.iter().map(|helper| helper.source.clone());
        let entry = format!("#[device]\nfn entry((integers, floats): Input, trace: &mut u64) {entry}\n");
        types.chain(functions).chain([entry]).collect()
    }

    fn function(&mut self, params: Vec<(Type, Option<Access>)>, result: Type, statements: usize) -> Helper {
        let (name, outer) = (self.name("function"), (self.depth, self.fuel));
        // A helper lives on the fuel of its first call, and a little more, so that helpers do not multiply.
        (self.depth, self.fuel) = (self.depth.min(1), self.fuel + 3);
        let source = self.scoped(|this| {
            this.scope = Scope { result: Some(result.clone()), ..Scope::default() };
            let declared = listed(params.iter().map(|(ty, borrow)| match *borrow {
                Some(access) => format!("{}: {}{ty}", this.declare_reference(ty, access), access.borrow()),
                None => format!("{}: {ty}", this.declare(ty, Access::Write)),
            }));
            let mut lines = this.lines(statements, None);
            lines.extend(this.scope.variables[..params.len()].iter().map(|it| format!("{}.observe(trace);", it.text)));
            lines.push(this.inferred(&result));
            format!("#[device]\nfn {name}({declared}, trace: &mut u64) -> {result} {}\n\n", braced(lines))
        });
        (self.depth, self.fuel) = (outer.0, outer.1 / 2);
        let helper = Helper { name, params, result, source };
        self.helpers.push(helper.clone());
        helper
    }

    pub(crate) fn call(&mut self, result: &Type) -> Option<String> {
        let known = Vec::from_iter(self.helpers.iter().filter(|helper| helper.result == *result).cloned());
        let helper = match self.random.any(&known) {
            Some(helper) => helper,
            None if self.helpers.len() < MAX_HELPERS => {
                let borrows = [None, None, Some(Access::Read), Some(Access::Write)];
                let params = (0..1 + self.random.below(3)).map(|_| (self.useful_type(), self.random.pick(&borrows)));
                let params = params.collect();
                self.function(params, result.clone(), 2)
            }
            None => return None,
        };
        let arguments = self.scoped(|this| listed(helper.params.iter().map(|(ty, borrow)| this.argument(ty, *borrow))));
        Some(format!("{}({arguments}, trace)", helper.name))
    }

    fn argument(&mut self, ty: &Type, borrow: Option<Access>) -> String {
        let Some(access) = borrow else { return self.inferred(ty) };
        match self.lent_place(access, |found| found == ty) {
            Some(place) => format!("{}{}", access.borrow(), place.text),
            None => format!("{}{{ {} }}", access.borrow(), self.expression(ty)),
        }
    }
}
