//! Checks that a name means the same to the host and to device code.
//!
//! Device code sees only what has a twin. If something without one takes precedence on the host, the two would quietly
//! run different code. Each way for that to happen has a check:
//!
//! | what the host would take | is found by |
//! |---|---|
//! | another function for a path | comparing the two functions' names, in `body/callee.rs` |
//! | a method at an earlier step of rustc's search | [`calls`] |
//! | an inherent method at the same step as a trait's | [`inherent`] |
//! | another impl of a standard trait, for a literal | [`overloads`] |
//! | another macro | [`is_standard_macro`] |

pub(crate) mod calls;
pub(crate) mod inherent;
pub(crate) mod overloads;

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{Error, Path};

use crate::Sycl;
use crate::bounds::listed;

/// A statement that compiles only if a macro's path names the standard macro.
///
/// It is an error for a name from a glob import to hide a macro, unless both are the same.
pub(crate) fn is_standard_macro(path: &Path) -> Option<TokenStream> {
    let at = path.span();
    match path.get_ident() {
        Some(name) => Some(quote_spanned!(at=> { use #Sycl::__private::standard_macros::*; use #name as _; };)),
        None if listed("std core", &path.segments[0].ident) => None,
        None => Some(Error::new(at, "device code can use only the standard macro of this name").into_compile_error()),
    }
}
