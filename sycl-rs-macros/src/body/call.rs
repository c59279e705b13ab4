//! Calls of functions, which the copy makes to the callee's twin, and `panic!`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{Expr, ExprCall, ExprPath, LitStr, Macro, Result, parse_quote, parse_quote_spanned};

use super::arguments::Arguments;
use super::callee::{Callee, Found, Usage};
use super::expr::{Kind, last_name};
use super::position::{argument_list, end, start, stretched};
use super::{MAX_SIGNATURE, Quoted, Quoter, is_capitalised};
use crate::bounds::listed;
use crate::{desugar, format, standard};

fn as_path(expr: &Expr) -> Option<&ExprPath> {
    match expr {
        Expr::Path(path) => Some(path),
        Expr::Group(inner) => as_path(&inner.expr),
        Expr::Paren(inner) => as_path(&inner.expr),
        _ => None,
    }
}

/// Calls a function and then its twin, which thereby get the same generic arguments. The value is the twin's.
///
/// Only the function sees the types of the arguments. The twin takes those of the function's parameters, so that it
/// does not report a wrong argument again. If their number is wrong, `__call_twin` leaves the rest without types.
fn call_pair(call: &ExprCall, pair: TokenStream, arguments: &Arguments, at: Span) -> TokenStream {
    let Arguments { declarations, variables, .. } = arguments;
    let parameters = Vec::from_iter((0..variables.len()).map(|index| format_ident!("__parameter{index}", span = at)));
    let (function, twin) = (Ident::new("__function", at), Ident::new("__twin", at));
    let (callee, list) = (stretched(quote!(#function), at, end(&call.func), at), arguments.list(variables, at));
    let first_call = as_unsafe(quote!(#callee #list));
    let second_call = as_unsafe(quote_spanned!(at=> #function(#(#parameters),*)));
    let counted = if parameters.len() <= MAX_SIGNATURE {
        quote_spanned!(at=> (#function, #twin, (#(#parameters,)*)).__call_twin())
    } else {
        quote_spanned!(at=> (#function, #twin(#(#parameters),*)))
    };
    let mut value = quote_spanned!(at=> __returned.agrees(#second_call));
    if let Some(list) = arguments.last_list(&parameters, at) {
        value = quote_spanned!(at=> let (#twin, __returned) = (#twin, #value); #twin #list; __returned);
    }
    quote_spanned! {at=> ({
        let (#function, #twin) = #pair;
        #declarations
        #first_call;
        let (#(#parameters,)*) = __sycl::any();
        let (#function, __returned) = #counted;
        #value
    })}
}

/// The host's function may be `unsafe`. The block must hold none of the user's code, since the copy refuses a
/// `static mut` by being safe.
pub(super) fn as_unsafe(call: TokenStream) -> TokenStream {
    quote!(unsafe { #call })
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
        let Callee { found, slot, fact, receiver } = self.callee(path, Usage::Call, at);
        let (args, returned) = match found {
            Found::Pair(pair) => {
                let (args, arguments) = self.arguments(&call.args, call.paren_token, at);
                (args, call_pair(call, pair, &arguments, at))
            }
            Found::Twin(twin) => {
                let (args, mut copies) = self.exprs(&call.args);
                if let (Some(owner), Some(this)) = (receiver, copies.first_mut()) {
                    *this = quote_spanned!(at=> __sycl::receiver::<#owner>(&#this));
                }
                let list = argument_list(copies, call.paren_token, at);
                (args, quote!(#twin #list))
            }
        };
        let copy = quote_spanned!(at=> #returned.called(#slot));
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
        let Found::Pair(pair) = found else { unreachable!("a value is found with its function") };
        let tie = Ident::new(if receiver.is_some() { "__standard_function" } else { "__function" }, at);
        Quoted { tree: ExprKind::Function(fact), copy: quote_spanned!(at=> #pair.#tie(#slot)) }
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
