//! Errors that are found by a look at a whole function.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Error, Expr, ExprCall, Ident, Item, ItemFn, PatIdent, Stmt, Type, TypePtr, TypeTraitObject,
    UseTree,
};

use super::last_name;
use super::scope::Scope;
use crate::bare;
use crate::bounds::listed;
use crate::twin::mentions;

/// The errors for syntax that is refused wherever it appears in a function.
pub(super) fn unsupported_syntax(block: &Block) -> Vec<Error> {
    let mut finder = Unsupported(Vec::new());
    finder.visit_block_mut(&mut block.clone());
    finder.0
}

struct Unsupported(Vec<Error>);

impl VisitMut for Unsupported {
    /// An attribute macro gets its input before `cfg` has been applied,
    /// so the tree would hold code that the host lacks.
    fn visit_attribute_mut(&mut self, attr: &mut Attribute) {
        if attr.path().is_ident("cfg") {
            self.0.push(Error::new_spanned(attr, "`#[cfg]` cannot be used inside device code; write `if cfg!(..)`"));
        }
    }

    fn visit_type_trait_object_mut(&mut self, ty: &mut TypeTraitObject) {
        self.0.push(Error::new_spanned(ty, "device code has no `dyn`; use `impl Trait`, or an enum of the cases"));
    }

    fn visit_type_ptr_mut(&mut self, ty: &mut TypePtr) {
        self.0.push(Error::new_spanned(ty, "device code cannot have raw pointers; use a slice and `get_unchecked`"));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// The errors for a parameter whose type no device can hold, by its syntax.
pub(crate) fn parameter_type(ty: &Type) -> TokenStream {
    let mut finder = Unsupported(Vec::new());
    finder.visit_type_mut(&mut ty.clone());
    finder.0.into_iter().map(Error::into_compile_error).collect()
}

/// Passes on a parameter's slot, unless its type needs a heap. After that error the slot has no type, so that rustc
/// reports nothing about the parameter's uses.
pub(crate) fn without_heap(ty: &Type, slot: TokenStream) -> TokenStream {
    match bare(ty) {
        Type::Reference(reference) => without_heap(&reference.elem, slot),
        Type::Path(named) if listed("Vec String Box", last_name(&named.path)) && !mentions(named, "dyn") => {
            quote_spanned!(ty.span()=> __sycl::slot::<#ty>().__needs_no_heap().admit(#slot))
        }
        _ => slot,
    }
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
pub(super) fn hidden_variables(block: &Block, scope: &Scope) -> Vec<Error> {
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
    let clashes = names.filter(|name| !scope.spelled_as(name).is_empty());
    clashes
        .map(|name| Error::new(name.span(), "in device code an item cannot hide a variable; rename one of them"))
        .collect()
}
