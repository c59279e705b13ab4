//! Closures inside device code.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{Error, Expr, ExprCall, ExprClosure, Pat, Result};

use super::expr::{Context, Kind};
use super::pattern::Refutable;
use super::{Quoted, Quoter};

/// The uses of variables, from which closures' captures are found.
#[derive(Default)]
pub(super) struct Captures {
    /// Each use of a variable so far, with the fields that follow it.
    uses: Vec<tree::Capture>,
    /// The number of closures without `move` around the current expression.
    depth: usize,
    /// The variables that a closure could change, and those that patterns bind to their parts.
    pub watched: HashSet<tree::Variable>,
    /// For each path from a watched variable that such a closure uses, a fact that says whether its type is `Copy`.
    pub copies: Vec<(tree::Path, tree::Fact)>,
}

impl Captures {
    pub(super) fn note_use(&mut self, variable: tree::Variable) {
        self.uses.push(tree::Capture { path: tree::Path { variable, fields: vec![] }, is_only_matched: false });
    }

    /// The uses that were added by quoting `place`, which must be the last expression quoted.
    fn latest(&mut self, place: &tree::Expr) -> impl Iterator<Item = &mut tree::Capture> {
        self.uses.iter_mut().rev().take(paths(place).len())
    }

    /// Notes that `base`, which has just been quoted, is used only for one of its fields.
    pub(super) fn narrow_use(&mut self, base: &tree::Expr, field: String) {
        self.latest(base).for_each(|used| used.path.fields.push(field.clone()));
    }

    /// The captures of a closure, given the index of its first use and the number of its first own variable.
    fn since(&self, first_use: usize, first_own: u32) -> Vec<tree::Capture> {
        let mut captures: Vec<tree::Capture> = Vec::new();
        for used in self.uses[first_use..].iter().filter(|used| used.path.variable.0 < first_own) {
            match captures.iter_mut().find(|captured| captured.path.contains(&used.path)) {
                Some(captured) => captured.is_only_matched &= captured.path != used.path || used.is_only_matched,
                None => {
                    captures.retain(|captured| !used.path.contains(&captured.path));
                    captures.push(used.clone());
                }
            }
        }
        captures
    }
}

impl Quoter {
    pub(super) fn closure(&mut self, closure: &ExprClosure, at: Span) -> Result<Kind> {
        if closure.asyncness.is_some() {
            return Err(Error::new(at, "device code cannot be `async`"));
        }
        let (first_own, first_use, first_slot) = (self.names, self.captures.uses.len(), self.facts.mark());
        let borrows = usize::from(closure.capture.is_none());
        self.captures.depth += borrows;
        let outer_targets = std::mem::take(&mut self.targets);
        let (mut inputs, mut bindings) = (Vec::new(), TokenStream::new());
        let (params, Quoted { tree: body, copy }) = self.scoped(|this| {
            let params = closure.inputs.iter().enumerate().map(|(index, input)| {
                let (pat, ty) =
                    if let Pat::Type(typed) = input { (&*typed.pat, Some(&typed.ty)) } else { (input, None) };
                let (name, ty) = (format_ident!("__input{index}", span = at), ty.map(|ty| quote!(: #ty)));
                let (Quoted { tree, copy }, (slot, fact)) =
                    (this.pattern(pat, Refutable::No), this.facts.read("witness", at));
                inputs.push(quote!(#name #ty));
                bindings.extend(quote_spanned!(at=> let #copy = __sycl::is(#slot, #name);));
                (tree, fact)
            });
            (params.collect(), this.expr(&closure.body))
        });
        self.targets = outer_targets;
        self.captures.depth -= borrows;

        let captures = self.captures.since(first_use, first_own);
        self.closures.push(tree::Closure { params, body, captures, by_move: closure.capture.is_some() });

        let (ExprClosure { lifetimes, capture, output, .. }, slots) = (closure, self.facts.uncaptured(first_slot));
        Ok(Quoted {
            tree: ExprKind::Closure(self.closures.len() - 1),
            // A closure is borrow-checked by itself, so it needs its own `loop {}`.
            copy: quote_spanned!(at=> (#lifetimes #capture |#(#inputs),*| #output { loop {} #slots #bindings #copy })),
        })
    }

    /// The copy of an expression, with a slot for its type if lowering may ask whether that is `Copy`.
    pub(super) fn note_if_copy(&mut self, expr: &tree::Expr, copy: TokenStream, at: Span) -> TokenStream {
        let Captures { depth, watched, copies, .. } = &mut self.captures;
        if self.library || *depth == 0 {
            return copy;
        }
        let mut paths = paths(expr);
        paths.retain(|path| watched.contains(&path.variable) && copies.iter().all(|(known, _)| known != path));
        if paths.is_empty() {
            return copy;
        }
        let slot = self.facts.slot(at);
        let flag = self.facts.add(quote_spanned!(at=> __sycl::Probe(#slot, __sycl::slot::<()>()).copies()));
        copies.extend(paths.into_iter().map(|path| (path, flag)));
        quote_spanned!(at=> (*__sycl::place(#slot, &#copy)))
    }

    /// Quotes the expression that a pattern is matched with. `is_whole` says that the pattern is just a variable.
    pub(super) fn scrutinee(&mut self, expr: &Expr, is_whole: bool) -> Quoted<tree::Expr> {
        let quoted = self.expr_in(expr, Context::PerhapsWritten);
        self.captures.latest(&quoted.tree).for_each(|used| used.is_only_matched = !is_whole);
        quoted
    }

    /// A pattern for a scrutinee, which a `let` may lack.
    pub(super) fn pattern_for(
        &mut self,
        scrutinee: Option<&tree::Expr>,
        pat: &Pat,
        refutable: Refutable,
    ) -> Quoted<tree::Pat> {
        let (depth, quoted) = (self.scope.depth(), self.pattern(pat, refutable));
        let (bound, watched) = (self.scope.since(depth).into_iter().map(|(_, it)| it), &mut self.captures.watched);
        match scrutinee {
            // rustc learns whether a closure is `Copy` too late to be asked.
            Some(tree::Expr { kind: ExprKind::Closure(_), .. }) => bound.for_each(|it| _ = watched.remove(&it)),
            Some(place) if paths(place).iter().any(|path| watched.contains(&path.variable)) => watched.extend(bound),
            _ => {}
        }
        quoted
    }

    /// `callable(args)`
    pub(super) fn call_value(&mut self, call: &ExprCall, at: Span) -> Result<Kind> {
        let ((mut callable, copy), (args, copies)) = (self.boxed(&call.func, Context::Plain), self.exprs(&call.args));
        let mut part = &*callable;
        while let ExprKind::Field(inner, _) | ExprKind::Deref(inner) = &part.kind {
            part = inner;
        }
        if let ExprKind::Index { .. } = part.kind {
            // Which of `Index` and `IndexMut` that is depends on the kind of the closure, which no slot can tell.
            return Err(Error::new(at, "in device code, borrow this closure with `&` or `&mut` before calling it"));
        }
        // Without `mut` it is called as `Fn` or `FnOnce`, and the latter works on a copy if the closure is `Copy`.
        let candidates = variables(&callable);
        if !candidates.is_empty() && candidates.iter().all(|variable| !self.mutable.contains(variable)) {
            callable = Box::new(tree::Expr { at: callable.at, kind: ExprKind::Block(vec![], Some(callable)) });
        }
        let tree = tree::Expr { kind: ExprKind::CallValue(callable, args), at: self.position(at) };
        let Quoted { tree, copy } = self.coerced(Quoted { tree, copy: quote_spanned!(at=> (#copy)(#(#copies),*)) }, at);
        Ok(Quoted { tree: tree.kind, copy })
    }
}

/// The variables that an expression may be.
fn variables(expr: &tree::Expr) -> &[tree::Variable] {
    match &expr.kind {
        ExprKind::Variable(variable) => std::slice::from_ref(variable),
        ExprKind::Shadowed(variables, _) => variables,
        _ => &[],
    }
}

/// The paths that an expression may be, if it is a variable or a chain of fields of one.
fn paths(expr: &tree::Expr) -> Vec<tree::Path> {
    let ExprKind::Field(base, field) = &expr.kind else {
        return variables(expr).iter().map(|&variable| tree::Path { variable, fields: vec![] }).collect();
    };
    let mut paths = paths(base);
    paths.iter_mut().for_each(|path| path.fields.push(field.clone()));
    paths
}
