//! The variables in scope.
//!
//! Under `macro_rules!`, two of one spelling need not be the same variable, and only rustc knows which a use means. So
//! a lookup gives all that it may mean.

use std::collections::HashMap;

use proc_macro2::{Ident, Span};
use sycl_rs_syntax::Variable;
use syn::ext::IdentExt;

#[derive(Default)]
pub(super) struct Scope {
    /// The variables that are in scope, outermost first.
    declarations: Vec<Declaration>,
    /// The indices of the declarations that are visible, for each spelling.
    visible: HashMap<String, Vec<usize>>,
}

struct Declaration {
    name: Ident,
    variable: Variable,
    hygiene: Option<String>,
    /// The declarations of the same spelling that were visible before this one.
    earlier: Vec<usize>,
}

/// Text that is equal for two names just if they have the same hygiene. A span shows that only when it is printed, and
/// there is nothing to go by if it should stop doing so.
fn hygiene(name: &Ident) -> Option<String> {
    let text = |span| format!("{:?}", Span::call_site().resolved_at(span));
    (text(Span::call_site()) != text(Span::mixed_site())).then(|| text(name.span()))
}

impl Scope {
    pub(super) fn declare(&mut self, name: &Ident, variable: Variable) {
        let (hygiene, visible) = (hygiene(name), self.visible.entry(name.unraw().to_string()).or_default());
        let earlier = visible.clone();
        visible.retain(|&index| hygiene.is_none() || self.declarations[index].hygiene != hygiene);
        visible.push(self.declarations.len());
        self.declarations.push(Declaration { name: name.clone(), variable, hygiene, earlier });
    }

    /// The visible variables that are spelled as `name` is, outermost first.
    pub(super) fn spelled_as(&self, name: &Ident) -> Vec<(Ident, Variable)> {
        self.entries(self.visible.get(&name.unraw().to_string()).into_iter().flatten().copied())
    }

    pub(super) fn depth(&self) -> usize {
        self.declarations.len()
    }

    pub(super) fn since(&self, depth: usize) -> Vec<(Ident, Variable)> {
        self.entries(depth..self.depth())
    }

    pub(super) fn truncate(&mut self, depth: usize) {
        for Declaration { name, earlier, .. } in self.declarations.drain(depth..).rev() {
            self.visible.insert(name.unraw().to_string(), earlier);
        }
    }

    fn entries(&self, indices: impl Iterator<Item = usize>) -> Vec<(Ident, Variable)> {
        indices.map(|index| (self.declarations[index].name.clone(), self.declarations[index].variable)).collect()
    }
}
