//! Checks that no other macro changes the host's code after `#[device]` has quoted it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, ImplItem, Item, Meta, Path, Result, Token, TraitItem};

use crate::bounds::listed;
use crate::{Sycl, derive};

/// The attributes and tools that rustc knows, and that leave an item's code as it is.
const INERT: &str = "allow automatically_derived cfg cold deny deprecated derive doc expect export_name forbid inline \
    instruction_set link_section must_use no_mangle non_exhaustive repr target_feature track_caller unsafe warn \
    clippy diagnostic miri rust_analyzer rustfmt";

fn may_be_macro(attribute: &Meta) -> bool {
    match attribute {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let conditional = |input: ParseStream| {
                while input.parse::<Option<Token![,]>>()?.is_none() {
                    input.parse::<proc_macro2::TokenTree>()?;
                }
                Punctuated::<Meta, Token![,]>::parse_terminated(input)
            };
            list.parse_args_with(conditional).is_ok_and(|attributes| attributes.iter().any(may_be_macro))
        }
        _ => !listed(INERT, &attribute.path().segments[0].ident),
    }
}

/// If an item may have attribute macros, returns it with those first, so that `#[device]` quotes what they leave.
///
/// Other crates' derives move with them, since an attribute that looks like a macro may be a derive's helper.
pub(crate) fn let_others_go_first(options: &TokenStream, item: TokenStream) -> Option<TokenStream> {
    let split = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse::<TokenStream>()?));
    let (attrs, item) = split.parse2(item).ok().filter(|(attrs, _)| attrs.iter().any(|it| may_be_macro(&it.meta)))?;
    let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
    for attr in attrs {
        if attr.path().is_ident("derive") {
            let (quoted, others): (Vec<_>, Vec<_>) = derive::paths(&attr).ok()?.partition(derive::has_twin);
            before.extend(quote!(#[derive(#(#others),*)]));
            after.extend(quote!(#[derive(#(#quoted),*)]));
        } else if may_be_macro(&attr.meta) {
            attr.to_tokens(&mut before);
        } else {
            attr.to_tokens(&mut after);
        }
    }
    Some(quote!(#before #[#Sycl::__private::device_after_others(#options)] #after #item))
}

/// Refuses the macros inside an impl or a trait that could give a method another body than its twin has.
pub(crate) fn check_members(item: &Item) -> Result<()> {
    let mut methods = Vec::new();
    match item {
        Item::Impl(item) => {
            for member in &item.items {
                match member {
                    ImplItem::Fn(method) => methods.push(&method.attrs),
                    ImplItem::Macro(call) if item.trait_.is_some() => {
                        let why = "device code cannot see whether this macro overrides a method; \
                                   write its items out, or have it generate the whole #[device] impl";
                        return Err(Error::new_spanned(call, why));
                    }
                    _ => {}
                }
            }
        }
        Item::Trait(item) => methods.extend(item.items.iter().filter_map(|member| match member {
            TraitItem::Fn(method) if method.default.is_some() => Some(&method.attrs),
            _ => None,
        })),
        _ => {}
    }
    let why = "device code cannot see what this attribute does to the method; \
               put it on a #[device] function that the method calls";
    let found = methods.into_iter().flatten().find(|attr| may_be_macro(&attr.meta));
    found.map_or(Ok(()), |attr| Err(Error::new_spanned(attr, why)))
}

/// A statement that compiles only if a macro's path names the standard macro.
///
/// It is an error for a name from a glob import to hide a macro, unless both are the same.
pub(crate) fn is_standard(path: &Path) -> Option<TokenStream> {
    let at = path.span();
    match path.get_ident() {
        Some(name) => Some(quote_spanned!(at=> { use #Sycl::__private::standard_macros::*; use #name as _; };)),
        None if listed("std core", &path.segments[0].ident) => None,
        None => Some(Error::new(at, "device code can use only the standard macro of this name").into_compile_error()),
    }
}
