//! Closures inside device code.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{Error, ExprClosure, Pat, Result};

use super::expr::Kind;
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

        let mut captures: Vec<_> = self.uses[first_use..].iter().copied().filter(|used| used.0 < first_own).collect();
        captures.sort_by_key(|variable| variable.0);
        captures.dedup();
        self.closures.push(tree::Closure { params, body, captures, by_move: closure.capture.is_some() });

        let ExprClosure { lifetimes, capture, output, .. } = closure;
        Ok(Quoted {
            tree: ExprKind::Closure(self.closures.len() - 1),
            // A closure is borrow-checked by itself, so it needs its own `loop {}`.
            copy: quote_spanned!(at=> (#lifetimes #capture |#(#inputs),*| #output { loop {} #bindings #copy })),
        })
    }
}
