//! Checks, at a call, that the host takes a trait's method whenever device code does.
//!
//! [`inherent`](super::inherent) checks the same at each impl, with a better message. But an impl cannot see a method
//! that is private to the caller's module, and a blanket impl cannot name its types. A call sees both, but cannot name
//! its receiver's type, and no type tells an inherent method from a trait's with the same signature. Two lints do:
//!
//! - Each method of a `#[device]` trait is marked as deprecated in a future version, which is silent by default. The
//!   check repeats the host's call, and *expects* that lint.
//! - The check imports the standard traits again, and denies that the import is unused.
//!
//! Where a lint does not apply to the twin, a method of the library satisfies it in place of the call.

use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, ExprMethodCall, TraitItemFn, parse_quote};

use crate::{is_rustdoc_or_editor, standard, twin};

fn future_deprecation() -> Attribute {
    parse_quote!(#[deprecated(since = "TBD", note = "the method stays; #[device] only recognises its calls by this")])
}

fn is_deprecated(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| twin::mentions(attr, "deprecated"))
}

/// Gives a method of a user's trait the mark that [`check`] expects, and returns the attribute for its twin.
///
/// A method that is deprecated already cannot have the mark, so its twin has it instead, and passes the check.
pub(crate) fn mark(method: &mut TraitItemFn, trait_attrs: &[Attribute]) -> Option<Attribute> {
    if method.sig.receiver().is_none() || is_rustdoc_or_editor() {
        return None;
    }
    if is_deprecated(&method.attrs) || is_deprecated(trait_attrs) {
        return Some(future_deprecation());
    }
    method.attrs.push(future_deprecation());
    None
}

/// The slots that the copy of a call fills.
pub(crate) struct Slots<'s> {
    pub call: &'s Ident,
    pub callee: &'s Ident,
    /// With the result, these tell apart the impls of a generic trait. A closure has none.
    pub arguments: Vec<Option<Ident>>,
    pub result: &'s Ident,
}

/// A block that checks a call, once its slots are filled.
///
/// Calling the twin again gives the closures their types, from which the host's method infers its own generics.
pub(crate) fn check(call: &ExprMethodCall, Slots { call: checked, callee, arguments, result }: Slots) -> TokenStream {
    let ExprMethodCall { method, turbofish, .. } = call;
    if standard::is_synthetic(method) {
        return quote!(());
    }
    let (at, twin) = (method.span(), twin::called_name(method));
    let local = |name: &str| format_ident!("__{name}", span = Span::mixed_site().located_at(at));
    let (this, origin) = (local("this"), local("origin"));
    let args = Vec::from_iter((0..call.args.len()).map(|index| local(&format!("argument{index}"))));
    let values = arguments.iter().map(|slot| match slot {
        Some(slot) => quote_spanned!(at=> __sycl::get(#slot)),
        None => quote_spanned!(at=> __sycl::any()),
    });
    let receiver = standard::twins_receiver(method, quote_spanned!(at=> (*#this)));
    let twins_receiver = standard::twins_receiver(method, quote_spanned!(twin.span()=> (*#this)));
    let listed = |at: Span| quote_spanned!(at.located_at(call.paren_token.span.join())=> (#(#args),*));
    let (twins_arguments, hosts_arguments) = (listed(twin.span()), listed(at));
    let twins_call = quote_spanned!(twin.span()=> #twins_receiver.#twin #turbofish #twins_arguments);
    let hosts_call = quote_spanned!(at=> #receiver.#method #turbofish #hosts_arguments);
    let hosts_call = quote!(unsafe { #hosts_call });
    let calls = quote_spanned!(twin.span()=> __sycl::agree(#twins_call.names(#callee, #result), #hosts_call));
    let reason = format!(
        "on the host this calls an inherent `{method}` that has no #[device], and device code would call a trait's; \
         mark the inherent impl, or write `Trait::{method}(..)`"
    );
    let block = quote_spanned! {at=> {
        #[deny(unfulfilled_lint_expectations)]
        #[deny(unused_imports, reason = #reason)]
        {
            use __sycl::hiding::standard_traits::*;
            let (#origin, #this) = __sycl::hiding::again(#checked);
            #(let #args = #values;)*
            #[expect(deprecated_in_future, reason = #reason)]
            {
                #calls;
                #origin.excuse_deprecation();
            }
            #origin.excuse_import();
        }
    }};
    if is_from_macro(at) { through_local_macro(block) } else { block }
}

/// Whether a macro has written a token. Only the text of a span tells its context, of which the root has the number 0.
/// If that text changes, every check takes the longer way.
fn is_from_macro(span: Span) -> bool {
    !format!("{span:?}").starts_with("#0 ")
}

/// Has a macro of the user's own crate write a block, since rustc skips the lints in what another crate's macro writes.
///
/// rustc tells whose a macro is by the file that holds its definition. The code that is being quoted may have no token
/// from any of the user's files, so the user's crate reads one of ours.
fn through_local_macro(block: TokenStream) -> TokenStream {
    const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/hiding/local_macro.rs");
    // A build system other than Cargo may have taken the file away.
    if is_rustdoc_or_editor() || !Path::new(FILE).exists() {
        return block;
    }
    quote!({
        #[macro_use]
        #[path = #FILE]
        mod __local_macro;
        __define_local_macro! { __check #block }
        __check!()
    })
}
