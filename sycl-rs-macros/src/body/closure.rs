//! Closures inside device code.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{Error, ExprCall, ExprClosure, Pat, Result};

use super::expr::{Context, Kind};
use super::pattern::Refutable;
use super::{Quoted, Quoter};

impl Quoter {
    pub(super) fn closure(&mut self, closure: &ExprClosure, at: Span) -> Result<Kind> {
        if closure.asyncness.is_some() {
            return Err(Error::new(at, "device code cannot be `async`"));
        }
        let (first_own, first_use) = (self.names, self.uses.len());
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

        let mut captures: Vec<tree::Path> = Vec::new();
        for used in self.uses[first_use..].iter().filter(|used| used.variable.0 < first_own) {
            if !captures.iter().any(|captured| captured.contains(used)) {
                captures.retain(|captured| !used.contains(captured));
                captures.push(used.clone());
            }
        }
        self.closures.push(tree::Closure { params, body, captures, by_move: closure.capture.is_some() });

        let ExprClosure { lifetimes, capture, output, .. } = closure;
        Ok(Quoted {
            tree: ExprKind::Closure(self.closures.len() - 1),
            // A closure is borrow-checked by itself, so it needs its own `loop {}`.
            copy: quote_spanned!(at=> (#lifetimes #capture |#(#inputs),*| #output { loop {} #bindings #copy })),
        })
    }

    /// Notes that the variable in `base`, which has just been quoted, is used only for one of its fields.
    pub(super) fn narrow_use(&mut self, mut base: &tree::Expr, field: String) {
        while let ExprKind::Field(inner, _) = &base.kind {
            base = inner;
        }
        let uses = self.uses.iter_mut().rev().take(variables(base).len());
        uses.for_each(|used| used.fields.push(field.clone()));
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
