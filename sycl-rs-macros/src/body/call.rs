//! Calls, which the copy makes to the callee's twin, and `panic!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, LitStr, Macro, PathSegment, Result, parse_quote, parse_quote_spanned,
};

use super::expr::{Context, Kind, last_name};
use super::{Quoted, Quoter, is_capitalised};
use crate::bounds::listed;
use crate::{desugar, format, standard, twin};

/// The standard traits whose methods can be called by name, through a trait of the same name that has their twins.
const FORWARDED: &str = "Clone Default From Into Iterator DoubleEndedIterator IntoIterator";

fn as_path(expr: &Expr) -> Option<&ExprPath> {
    match expr {
        Expr::Path(path) => Some(path),
        Expr::Group(inner) => as_path(&inner.expr),
        Expr::Paren(inner) => as_path(&inner.expr),
        _ => None,
    }
}

impl Quoter {
    pub(super) fn call(&mut self, call: &ExprCall, at: Span) -> Result<Kind> {
        let Some(path) = as_path(&call.func).filter(|path| self.candidates(path).is_empty()) else {
            return self.call_value(call, at);
        };
        let (args, copies) = self.exprs(&call.args);
        if is_capitalised(last_name(&path.path)) {
            let copy = quote_spanned!(at=> #path(#(#copies),*));
            return Ok(self.construct(&path.path, args, copy, quote!(#path(..)), at));
        }
        let (slot, callee) = self.facts.read("callee", at);
        let (twin, mut copies) = (twin_of(path, at), copies);
        if let (Some(owner), Some(this)) = (standard_receiver(path), copies.first_mut()) {
            *this = quote_spanned!(at=> __sycl::receiver::<#owner>(&#this));
        }
        Ok(Quoted { tree: ExprKind::Call(callee, args), copy: quote_spanned!(at=> #twin(#(#copies),*).called(#slot)) })
    }

    /// The twin has the same signature, from which rustc gives it the same generic arguments.
    pub(super) fn function_value(&mut self, path: &ExprPath, at: Span) -> Kind {
        let ((slot, callee), twin) = (self.facts.read("callee", at), twin_of(path, at));
        let tie = Ident::new(if standard_receiver(path).is_some() { "standard_function" } else { "function" }, at);
        Quoted { tree: ExprKind::Function(callee), copy: quote_spanned!(at=> __sycl::#tie(#slot, #path, #twin)) }
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall, at: Span) -> Kind {
        let (receiver, mut this) = self.boxed(&call.receiver, Context::PerhapsWritten);
        if standard::is_method(&call.method) {
            this = quote_spanned!(at=> __sycl::receiver(&#this));
        }
        let ((args, copies), (slot, callee)) = (self.exprs(&call.args), self.facts.read("callee", at));
        let (twin, generics) = (twin::name_for(&call.method), &call.turbofish);
        Quoted {
            tree: ExprKind::MethodCall(callee, receiver, args),
            copy: quote_spanned!(at=> #this.#twin #generics(#(#copies),*).called(#slot)),
        }
    }

    /// The device sends the values, and a closure on the host formats them.
    pub(super) fn panic(&mut self, mac: &Macro, at: Span) -> Result<Kind> {
        let mut args = Vec::from_iter(desugar::arguments(mac)?);
        let text = match args.first() {
            Some(first) => format::expect_literal(first)?.clone(),
            None => LitStr::new("explicit panic", at),
        };
        for name in format::names(&text) {
            if !args.iter().filter_map(format::named).any(|(given, _)| *given == name) {
                args.push(parse_quote!(#name = #name));
            }
        }

        let (mut shown, mut copy, mut formatted) = (Vec::new(), TokenStream::new(), Vec::new());
        let (mut slots, mut values) = (quote!(()), quote!(()));
        for arg in args.iter().skip(1) {
            let (name, value) = format::named(arg).map_or((None, arg), |(name, value)| (Some(quote!(#name =)), value));
            if format::literal(value).is_some() {
                formatted.push(arg.to_token_stream());
                continue;
            }
            let at = super::position::start(value);
            let (slot, variable) = (self.facts.slot(at), format_ident!("__value{}", shown.len(), span = at));
            let Quoted { tree, copy: reference }: Quoted<tree::Expr> = self.expr(&parse_quote_spanned!(at=> &(#value)));
            copy.extend(quote_spanned!(at=> #reference.a_panic_can_show_only_device_types(#slot);));
            formatted.push(quote!(#name #variable));
            (slots, values) = (quote!((#slots, #slot)), quote!((#values, #variable)));
            shown.push(tree);
        }
        let message = self.facts.add(quote!(__sycl::message(#slots, |#values| ::std::format!(#text #(, #formatted)*))));
        Ok(Quoted { tree: ExprKind::Panic(message, shown), copy: quote_spanned!(at=> ({ #copy loop {} })) })
    }
}

/// The `f32` of a path such as `f32::sqrt`, whose twin takes a `Receiver` first.
fn standard_receiver(path: &ExprPath) -> Option<&PathSegment> {
    let (name, owner) = (last_name(&path.path), path.path.segments.iter().rev().nth(1)?);
    let is_method = standard::is_method(name) && !name.to_string().starts_with("from_");
    (standard::is_primitive(&owner.ident) && is_method).then_some(owner)
}

fn twin_of(path: &ExprPath, at: Span) -> TokenStream {
    let mut twin = path.clone();
    let last = twin.path.segments.last_mut().expect("a path has a segment");
    let (name, generics) = (last.ident.clone(), std::mem::take(&mut last.arguments));
    let twin_name = twin::name_for(&name);
    let owner = path.path.segments.iter().rev().nth(1);
    let is_type = |owner: &PathSegment| is_capitalised(&owner.ident) || standard::is_primitive(&owner.ident);

    match owner {
        Some(owner) if standard::is_primitive(&owner.ident) && standard::is_method(&name) => {
            quote_spanned!(at=> __sycl::Receiver::<#owner>::#twin_name)
        }
        Some(owner) if listed(FORWARDED, &owner.ident) => match path.qself.as_ref().map(|qself| &qself.ty) {
            Some(ty) => quote_spanned!(at=> <#ty as __sycl::forward::#owner>::#twin_name),
            None => quote_spanned!(at=> __sycl::forward::#owner::#twin_name),
        },
        _ if path.qself.is_some() || owner.is_some_and(is_type) => {
            twin.path.segments.last_mut().expect("a path has a segment").ident = twin_name;
            quote!(#twin #generics)
        }
        // `use` brings in the function's companion type. If it has none, the outer alias shows through and explains.
        _ => quote_spanned! {at=> ({
            type __Callee = __sycl::Unmarked;
            {
                use #twin as __Callee;
                __sycl::marked::<__Callee>();
                __Callee::twin #generics
            }
        })},
    }
}
