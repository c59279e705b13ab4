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
    let (at, twin) = (method.span(), twin::name_for(method));
    let local = |name: &str| format_ident!("__{name}", span = Span::mixed_site().located_at(at));
    let (this, origin) = (local("this"), local("origin"));
    let args = Vec::from_iter((0..call.args.len()).map(|index| local(&format!("argument{index}"))));
    let values = arguments.iter().map(|slot| match slot {
        Some(slot) => quote_spanned!(at=> __sycl::get(#slot)),
        None => quote_spanned!(at=> __sycl::any()),
    });
    let receiver = standard::twins_receiver(method, quote_spanned!(at=> (*#this)));
    let hosts_call = quote_spanned!(at=> #receiver.#method #turbofish(#(#args),*));
    let hosts_call = quote!(unsafe { #hosts_call });
    let reason = format!(
        "on the host this calls an inherent `{method}` that has no #[device], and device code would call a trait's; \
         mark the inherent impl, or write `Trait::{method}(..)`"
    );
    quote_spanned! {at=> {
        #[deny(unfulfilled_lint_expectations)]
        #[deny(unused_imports, reason = #reason)]
        {
            use __sycl::hiding::standard_traits::*;
            let (#origin, #this) = __sycl::hiding::again(#checked);
            #(let #args = #values;)*
            #[expect(deprecated_in_future, reason = #reason)]
            {
                __sycl::agree(#receiver.#twin #turbofish(#(#args),*).names(#callee, #result), #hosts_call);
                #origin.excuse_deprecation();
            }
            #origin.excuse_import();
        }
    }}
}
