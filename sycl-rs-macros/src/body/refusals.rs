//! Errors that are found by a look at a whole body.

use sycl_rs_syntax::Variable;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Expr, ExprCall, Ident, Item, ItemFn, PatIdent, Stmt, UseTree};

/// An attribute macro gets its input before `cfg` has been applied, so the tree would hold code that the host lacks.
pub(super) fn conditional_code(block: &Block) -> Vec<Error> {
    struct Finder(Vec<Error>);
    impl VisitMut for Finder {
        fn visit_attribute_mut(&mut self, attr: &mut Attribute) {
            if attr.path().is_ident("cfg") {
                self.0
                    .push(Error::new_spanned(attr, "`#[cfg]` cannot be used inside device code; write `if cfg!(..)`"));
            }
        }

        fn visit_item_mut(&mut self, _: &mut Item) {}
    }
    let mut finder = Finder(Vec::new());
    finder.visit_block_mut(&mut block.clone());
    finder.0
}

/// A free function that calls itself by name. Longer cycles are found when a kernel is first launched.
pub(crate) fn direct_recursion(function: &ItemFn) -> Option<Error> {
    struct Finder<'a> {
        function: &'a ItemFn,
        found: Option<Error>,
        /// An item or a variable may give the name another meaning.
        is_unsure: bool,
    }
    impl VisitMut for Finder<'_> {
        fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
            if matches!(&*call.func, Expr::Path(callee) if callee.path.is_ident(&self.function.sig.ident)) {
                self.found.get_or_insert(Error::new_spanned(&call.func, "device code cannot recurse; write a loop"));
            }
            visit_mut::visit_expr_call_mut(self, call);
        }

        fn visit_item_mut(&mut self, _: &mut Item) {
            self.is_unsure = true;
        }

        fn visit_pat_ident_mut(&mut self, variable: &mut PatIdent) {
            self.is_unsure |= variable.ident == self.function.sig.ident;
        }
    }
    let mut finder = Finder { function, found: None, is_unsure: false };
    finder.visit_item_fn_mut(&mut function.clone());
    // A generic function may call itself with other types, which ends.
    finder.found.filter(|_| !finder.is_unsure && function.sig.generics.type_params().next().is_none())
}

/// Items of a block that have the name of a variable outside it. A name is looked up among variables alone.
pub(super) fn hidden_variables(block: &Block, scope: &[(Ident, Variable)]) -> Vec<Error> {
    fn imported(tree: &UseTree) -> Vec<&Ident> {
        match tree {
            UseTree::Path(path) => imported(&path.tree),
            UseTree::Name(name) => vec![&name.ident],
            UseTree::Rename(rename) => vec![&rename.rename],
            UseTree::Group(group) => group.items.iter().flat_map(imported).collect(),
            UseTree::Glob(_) => vec![],
        }
    }
    let names = block.stmts.iter().flat_map(|stmt| match stmt {
        Stmt::Item(Item::Const(item)) => vec![&item.ident],
        Stmt::Item(Item::Static(item)) => vec![&item.ident],
        Stmt::Item(Item::Fn(item)) => vec![&item.sig.ident],
        Stmt::Item(Item::Use(item)) => imported(&item.tree),
        _ => vec![],
    });
    let clashes = names.filter(|name| scope.iter().any(|(variable, _)| variable == *name));
    clashes
        .map(|name| Error::new(name.span(), "in device code an item cannot hide a variable; rename one of them"))
        .collect()
}
