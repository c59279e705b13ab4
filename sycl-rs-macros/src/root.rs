//! The path by which an expansion reaches the library.

use std::cell::RefCell;
use std::collections::HashMap;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

/// `::sycl_rs`, or whatever the manifest of the crate being compiled has renamed it to.
pub(crate) struct Sycl;

impl ToTokens for Sycl {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        thread_local! {
            /// The library's name for each manifest's folder, since an editor expands the macros of many crates in one
            /// process.
            static NAMES: RefCell<HashMap<Option<std::ffi::OsString>, String>> = RefCell::default();
        }
        let find = || match crate_name("sycl-rs") {
            Ok(FoundCrate::Name(name)) => name,
            // There is no manifest in a build without Cargo.
            Ok(FoundCrate::Itself) | Err(_) => "sycl_rs".into(),
        };
        let folder = std::env::var_os("CARGO_MANIFEST_DIR");
        let name = NAMES.with_borrow_mut(|names| format_ident!("{}", names.entry(folder).or_insert_with(find)));
        tokens.extend(quote!(::#name));
    }
}
