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
use quote::{quote, quote_spanned};
use syn::{Attribute, TraitItemFn, parse_quote};

use crate::{is_rustdoc_or_editor, twin};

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

/// A block that makes a method's `calls`, which are the host's and the twin's, and then has `value`.
///
/// The calls have to declare `excuses`. They must hold none of the user's code, which could satisfy a lint.
pub(crate) fn check(method: &Ident, calls: TokenStream, excuses: &Ident, value: &Ident) -> TokenStream {
    let at = method.span();
    let reason = format!(
        "on the host this calls an inherent `{method}` that has no #[device], and device code would call a trait's; \
         mark the inherent impl, or write `Trait::{method}(..)`"
    );
    let block = quote_spanned! {at=> {
        #[deny(unfulfilled_lint_expectations)]
        #[deny(unused_imports, reason = #reason)]
        {
            use __sycl::hiding::standard_traits::*;
            #[expect(deprecated_in_future, reason = #reason)]
            {
                #calls
                #excuses.excuse_deprecation();
                #excuses.excuse_import();
                #value
            }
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
