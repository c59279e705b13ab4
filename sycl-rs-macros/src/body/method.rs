//! Calls of methods.
//!
//! A user's call is made to the host's method first, and then to its twin. A tuple has no type if one of its parts has
//! failed, so pairing the receiver with each call's value keeps rustc silent after a missing method.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use sycl_rs_syntax::ExprKind;
use syn::ExprMethodCall;

use super::arguments::Arguments;
use super::call::as_unsafe;
use super::expr::{Context, Kind};
use super::position::{argument_list, dereferenced, start, stretched};
use super::{Quoted, Quoter};
use crate::hiding::lints;
use crate::{standard, twin};

/// The call of the host's method, over the original's source text. `this` is a reference to the receiver.
fn hosts_call(call: &ExprMethodCall, this: &Ident, arguments: &Arguments) -> TokenStream {
    let ExprMethodCall { receiver, method, turbofish, .. } = call;
    let (place, list) = (dereferenced(this, receiver), arguments.list(&arguments.variables, method.span()));
    let call = as_unsafe(quote_spanned!(method.span().located_at(start(receiver))=> (#place).#method #turbofish #list));
    let redirection = standard::hosts_receiver(method, this);
    quote!({ #redirection #call })
}

fn twins_call(call: &ExprMethodCall, receiver: &TokenStream, list: TokenStream) -> TokenStream {
    let (twin, generics) = (twin::called_name(&call.method), &call.turbofish);
    let receiver = standard::twins_receiver(&call.method, receiver.clone());
    quote_spanned!(twin.span()=> #receiver.#twin #generics #list)
}

impl Quoter {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall, written: Span) -> Kind {
        // rustc reports a twin's unmet bound once only if all that needs the bound has one span.
        let at = twin::called_name(&call.method).span();
        let (receiver, this) = self.head(&call.receiver, Context::PerhapsWritten);
        let (args, returned) = if self.library || standard::is_synthetic(&call.method) {
            let (args, copies) = self.exprs(&call.args);
            (args, twins_call(call, &this, argument_list(copies, call.paren_token, at)))
        } else {
            let (args, arguments) = self.arguments(&call.args, call.paren_token, written);
            (args, self.call_both(call, this, &arguments, at))
        };
        let slot = self.facts.slot(at);
        let reader = self.read_callee(&call.method, &slot, standard::is_method(&call.method));
        let watch = self.watch_call(&receiver, at);
        let copy = quote_spanned!(at=> #returned #watch.called(#slot));
        Quoted {
            tree: ExprKind::MethodCall(self.facts.add(reader), receiver, args),
            copy: stretched(copy, start(&call.receiver), call.paren_token.span.join(), written),
        }
    }

    /// Calls the host's method and its twin, with the checks that they belong together. The value is the twin's.
    fn call_both(
        &mut self,
        call: &ExprMethodCall,
        receiver: TokenStream,
        arguments: &Arguments,
        at: Span,
    ) -> TokenStream {
        let Arguments { declarations, variables, .. } = arguments;
        let (this, checked) = (Ident::new("__this", call.method.span()), self.facts.slot(at));
        let [returned, excuses] = ["__returned", "__excuses"].map(|name| Ident::new(name, at));
        self.calls.check(&call.method, &checked);

        let place = quote_spanned!(at=> (*#this));
        let (host, twin) =
            (hosts_call(call, &this, arguments), twins_call(call, &place, arguments.list(variables, at)));
        let calls = quote_spanned! {at=>
            let (#this, __host) = (#this, #host);
            let #returned = #twin;
            let #excuses = #returned.agrees_on(#checked, __host);
        };
        let mut value = lints::check(&call.method, calls, &excuses, &returned);
        if let Some(list) = arguments.last_list(variables, at) {
            let twin = twins_call(call, &place, list);
            value = quote_spanned!(at=> let (#this, #returned) = (#this, #value); #twin.repeats(#returned));
        }
        quote_spanned!(at=> ({ let #this = __sycl::hiding::receiver(#checked, &#receiver); #declarations #value }))
    }
}
