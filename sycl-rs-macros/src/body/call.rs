//! Calls, which the copy makes to the callee's twin, and `panic!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, LitStr, Macro, Result, parse_quote, parse_quote_spanned};

use super::callee::{Callee, Usage};
use super::expr::{Context, Kind, last_name};
use super::position::{start, stretched};
use super::{Quoted, Quoter, is_capitalised};
use crate::bounds::listed;
use crate::hiding::lints::{self, Slots};
use crate::{desugar, format, standard, twin};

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
        let Some(path) =
            as_path(&call.func).filter(|path| self.candidates(path).is_empty() && !path.path.is_ident("self"))
        else {
            return self.call_value(call, at);
        };
        if is_capitalised(last_name(&path.path)) {
            return Ok(self.construct(path, &call.args, at));
        }
        let ((args, mut copies), parentheses) = (self.exprs(&call.args), at.located_at(call.paren_token.span.join()));
        let Callee { found: twin, slot, fact, receiver } = self.callee(path, Usage::Call(args.len()), at);
        if let (Some(owner), Some(this)) = (receiver, copies.first_mut()) {
            *this = quote_spanned!(at=> __sycl::receiver::<#owner>(&#this));
        }
        let copies = quote_spanned!(parentheses=> (#(#copies),*));
        let copy = quote_spanned!(at=> #twin #copies.called(#slot));
        Ok(Quoted { tree: ExprKind::Call(fact, args), copy: stretched(copy, at, call.paren_token.span.join(), at) })
    }

    /// The twin has the same signature, from which rustc gives it the same generic arguments.
    pub(super) fn function_value(&mut self, path: &ExprPath, at: Span) -> Kind {
        // Only a call tells the twin of `Option::is_some` what the option holds.
        if path.path.segments.iter().rev().nth(1).is_some_and(|owner| listed("Option Result", &owner.ident))
            && standard::is_method(last_name(&path.path))
        {
            let this = self.temporaries.next(at);
            let Quoted { tree, copy } = self.expr(&parse_quote_spanned!(at=> |#this| #path(#this)));
            return Quoted { tree: tree.kind, copy };
        }
        let Callee { found, slot, fact, receiver } = self.callee(path, Usage::Value, at);
        let tie = Ident::new(if receiver.is_some() { "__standard_function" } else { "__function" }, at);
        Quoted { tree: ExprKind::Function(fact), copy: quote_spanned!(at=> #found.#tie(#slot)) }
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall, at: Span) -> Kind {
        let (twin, generics) = (twin::called_name(&call.method), &call.turbofish);
        // rustc reports a twin's unmet bound once only if all that needs the bound has one span.
        let (written, at) = (at, twin.span());
        let (receiver, mut this) = self.head(&call.receiver, Context::PerhapsWritten);
        let checked = (!self.library).then(|| self.facts.slot(at));
        if let Some(checked) = &checked {
            this = quote_spanned!(at=> (*__sycl::hiding::receiver(#checked, &#this)));
        }
        let this = standard::twins_receiver(&call.method, this);
        let (mut args, mut copies, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for arg in &call.args {
            let closures = self.closures.len();
            let Quoted { tree, copy } = self.expr(arg);
            // A closure takes its signature from the method's bounds, which a call around it would hide.
            let is_settled = self.closures.len() == closures || matches!(arg, Expr::Call(_) | Expr::MethodCall(_));
            let slot = (checked.is_some() && is_settled).then(|| self.facts.slot(at));
            copies.push(slot.iter().fold(copy, |copy, slot| quote_spanned!(at=> __sycl::is(#slot, #copy))));
            args.push(tree);
            arguments.push(slot);
        }
        let slot = self.facts.slot(at);
        let reader = self.read_callee(&call.method, &slot, standard::is_method(&call.method));
        let watch = self.watch_call(&receiver, at);
        let called = match checked {
            Some(checked) => {
                self.calls.check(&call.method, &checked);
                let result = self.facts.slot(at);
                let check = lints::check(call, Slots { call: &checked, callee: &slot, arguments, result: &result });
                quote_spanned!(at=> called_on(#slot, #result, #checked, #check))
            }
            None => quote_spanned!(at=> called(#slot)),
        };
        let copies = quote_spanned!(at.located_at(call.paren_token.span.join())=> (#(#copies),*));
        let copy = quote_spanned!(at=> #this.#twin #generics #copies #watch.#called);
        Quoted {
            tree: ExprKind::MethodCall(self.facts.add(reader), receiver, args),
            copy: stretched(copy, start(&call.receiver), call.paren_token.span.join(), written),
        }
    }

    /// `panic!`, or `print!` and its kin. The device sends the values, and a closure on the host formats them.
    pub(super) fn formatting(&mut self, mac: &Macro, at: Span) -> Result<Kind> {
        let (name, mut args) = (desugar::macro_name(mac), Vec::from_iter(desugar::arguments(mac)?));
        let mut text = match args.first() {
            Some(first) => format::expect_literal(first)?.clone(),
            None => LitStr::new(if name == "panic" { "explicit panic" } else { "" }, at),
        };
        if name.ends_with("ln") {
            text = LitStr::new(&(text.value() + "\n"), text.span());
        }
        if args.is_empty() {
            args.push(parse_quote!(#text));
        }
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
            let at = start(value);
            let (slot, variable) = (self.facts.slot(at), format_ident!("__value{}", shown.len(), span = at));
            let value = desugar::grouped(value);
            let Quoted { tree, copy: reference }: Quoted<tree::Expr> = self.expr(&parse_quote_spanned!(at=> &#value));
            copy.extend(quote_spanned!(at=> #reference.a_panic_can_show_only_device_types(#slot);));
            formatted.push(quote!(#name #variable));
            (slots, values) = (quote!((#slots, #slot)), quote!((#values, #variable)));
            shown.push(tree);
        }
        let message =
            self.facts.add(quote!(__sycl::message(#slots, |#values| __sycl::format!(#text #(, #formatted)*))));
        Ok(if name == "panic" {
            Quoted { tree: ExprKind::Panic(message, shown), copy: quote_spanned!(at=> ({ #copy loop {} })) }
        } else {
            let tree = ExprKind::Print { message, shown, to_stderr: name.starts_with('e') };
            Quoted { tree, copy: quote_spanned!(at=> ({ #copy })) }
        })
    }
}
