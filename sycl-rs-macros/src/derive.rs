//! Device code for derived `Clone`, `Default` and `PartialEq`. Only derives below `#[device]` can be seen.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Path, Result, Token, parse_quote};

use crate::data::{Case, bounded};
use crate::{Author, implementation};

pub(crate) fn twins(item: &DeriveInput, cases: &[Case]) -> Result<TokenStream> {
    let mut output = TokenStream::new();
    for attr in item.attrs.iter().filter(|attr| attr.path().is_ident("derive")) {
        for path in attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)? {
            let (standard_trait, method) = match &*path.segments.last().expect("a path has a segment").ident.to_string()
            {
                "Clone" => (quote!(::core::clone::Clone), clone(cases)),
                "Default" => (quote!(::core::default::Default), default(cases)),
                "PartialEq" => (quote!(::core::cmp::PartialEq), eq(cases)),
                _ => continue,
            };
            let generics = bounded(item, cases, &standard_trait);
            let (name, (params, args, bounds)) = (&item.ident, generics.split_for_impl());
            let derived = parse_quote!(impl #params #standard_trait for #name #args #bounds { #method });
            output.extend(implementation::operator(&derived, Author::Library)?);
        }
    }
    Ok(output)
}

fn clone(cases: &[Case]) -> TokenStream {
    let arms = cases.iter().map(|case| {
        let fields = case.variables("field");
        let (pattern, copy) = (case.with(&fields), case.with(fields.iter().map(|field| quote!(Clone::clone(#field)))));
        quote!(#pattern => #copy)
    });
    quote!(fn clone(&self) -> Self { match self { #(#arms),* } })
}

fn default(cases: &[Case]) -> TokenStream {
    let marked = cases.iter().find(|case| case.attrs.iter().any(|attr| attr.path().is_ident("default")));
    let value = marked.unwrap_or(&cases[0]).with(std::iter::repeat(quote!(Default::default())));
    quote!(fn default() -> Self { #value })
}

fn eq(cases: &[Case]) -> TokenStream {
    let arms = cases.iter().map(|case| {
        let (left, right) = (case.variables("left"), case.variables("right"));
        let (this, other) = (case.with(&left), case.with(&right));
        quote!((#this, #other) => true #(&& *#left == *#right)*,)
    });
    let otherwise = (cases.len() > 1).then(|| quote!(_ => false));
    quote!(fn eq(&self, __other: &Self) -> bool { match (self, __other) { #(#arms)* #otherwise } })
}
