//! Device code for derived `Clone`, `Default` and comparisons. Only derives below `#[device]` can be seen.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, DeriveInput, Path, Result, Token, parse_quote};

use crate::body::last_name;
use crate::bounds::listed;
use crate::data::{Case, bounded};
use crate::{Author, Sycl, hiding, implementation, quiet};

/// The paths in a `#[derive(..)]`.
pub(crate) fn paths(attr: &Attribute) -> Result<impl Iterator<Item = Path> + use<>> {
    Ok(attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?.into_iter())
}

/// Whether `#[device]` has to see a derive in order to write its device code.
pub(crate) fn has_twin(path: &Path) -> bool {
    is_standard(path, "Clone Copy Default PartialEq PartialOrd Ord")
}

/// Whether a derive has one of these names, and no path that shows it to be another crate's.
pub(crate) fn is_standard(path: &Path, names: &str) -> bool {
    listed(names, last_name(path)) && (path.get_ident().is_some() || listed("std core", &path.segments[0].ident))
}

pub(crate) fn twins(item: &DeriveInput, cases: &[Case], author: Author) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for attr in item.attrs.iter().filter(|attr| attr.path().is_ident("derive")) {
        derived.extend(paths(attr)?.filter(has_twin));
    }
    let checks = derived.iter().filter(|_| author == Author::User).filter_map(hiding::macros::is_standard);
    let (checks, quiet) = (Vec::from_iter(checks), quiet());
    let derived = Vec::from_iter(derived.iter().map(|path| last_name(path).to_string()));
    // rustc's own `Clone` copies the bits in just this case.
    let copies = derived.iter().any(|name| name == "Copy") && item.generics.type_params().next().is_none();

    let mut output = quote!(#quiet const _: () = { #(#checks)* };);
    for name in &derived {
        let (standard_trait, method, uses_fields) = match &**name {
            "Clone" if copies => (
                quote!(::core::clone::Clone),
                quote!(
                    fn clone(&self) -> Self {
                        *self
                    }
                ),
                false,
            ),
            "Clone" => (quote!(::core::clone::Clone), clone(cases), true),
            "Default" => (quote!(::core::default::Default), default(cases), true),
            "PartialEq" => (quote!(::core::cmp::PartialEq), eq(cases), true),
            "PartialOrd" => (quote!(::core::cmp::PartialOrd), order(cases, Order::Partial), true),
            "Ord" => (quote!(::core::cmp::Ord), order(cases, Order::Total), true),
            _ => continue,
        };
        let generics = bounded(item, if uses_fields { cases } else { &[] }, &standard_trait);
        let (name, (params, args, bounds)) = (&item.ident, generics.split_for_impl());
        let derived = parse_quote!(impl #params #standard_trait for #name #args #bounds { #method });
        output.extend(implementation::detached(&derived, Author::Library)?);
    }
    Ok(output)
}

/// Statements that return the value of the first arm that matches, and otherwise go on.
///
/// rustc's time is quadratic in the arms of one `match`, and so is the copy's in the slots of one statement.
fn first_match(scrutinee: TokenStream, arms: impl Iterator<Item = (TokenStream, TokenStream)>) -> TokenStream {
    let arms = Vec::from_iter(arms.map(|(pattern, value)| quote!(#pattern => return #value)));
    arms.chunks(8).map(|arms| quote!(match #scrutinee { #(#arms,)* _ => {} })).collect()
}

fn clone(cases: &[Case]) -> TokenStream {
    let arm = |case: &Case| {
        let fields = case.variables("field");
        (case.with(&fields), case.with(fields.iter().map(|field| quote!(Clone::clone(#field)))))
    };
    let (last, others) = cases.split_last().expect("a type has a case");
    let (returns, (pattern, copy)) = (first_match(quote!(self), others.iter().map(arm)), arm(last));
    // The `else` is never reached. Unlike a panic it costs nothing, and no copy is borrow-checked.
    quote!(fn clone(&self) -> Self { #returns let #pattern = self else { return *self }; #copy })
}

fn default(cases: &[Case]) -> TokenStream {
    let marked = cases.iter().find(|case| case.attrs.iter().any(|attr| attr.path().is_ident("default")));
    let value = marked.unwrap_or(&cases[0]).with(std::iter::repeat(quote!(Default::default())));
    quote!(fn default() -> Self { #value })
}

/// The body of a comparison. `by_fields` compares two values of one variant that has fields, given a variable for each
/// field of both. All other values compare by `by_ranks`, from references to the ranks of their variants.
fn comparison(
    cases: &[Case],
    by_fields: impl Fn(&[Ident], &[Ident]) -> TokenStream,
    by_ranks: impl Fn(TokenStream, TokenStream) -> TokenStream,
) -> TokenStream {
    let arms = cases.iter().filter_map(|case| {
        let (left, right) = (case.variables("left"), case.variables("right"));
        let (this, other) = (case.with(&left), case.with(&right));
        (!left.is_empty()).then(|| (quote!((#this, #other)), by_fields(&left, &right)))
    });
    let arms = Vec::from_iter(arms);
    if let ([_], [(pattern, value)]) = (cases, &arms[..]) {
        return quote!(let #pattern = (self, __other); #value);
    }
    let (returns, rank) =
        (first_match(quote!((self, __other)), arms.into_iter()), quote!(#Sycl::__private::variant_rank));
    let otherwise = by_ranks(quote!(&#rank(self)), quote!(&#rank(__other)));
    quote!(#returns #otherwise)
}

fn eq(cases: &[Case]) -> TokenStream {
    let body = comparison(cases, |left, right| quote!(true #(&& *#left == *#right)*), |a, b| quote!(#a == #b));
    quote!(fn eq(&self, __other: &Self) -> bool { #body })
}

#[derive(PartialEq)]
enum Order {
    Partial,
    Total,
}

/// Values of one variant compare by their fields, and others by their discriminants.
fn order(cases: &[Case], order: Order) -> TokenStream {
    let ordering = quote!(::core::cmp::Ordering);
    let (method, output, equal) = match order {
        Order::Partial => {
            let some = quote!(::core::option::Option::Some(#ordering::Equal));
            (quote!(partial_cmp), quote!(::core::option::Option<#ordering>), some)
        }
        Order::Total => (quote!(cmp), ordering.clone(), quote!(#ordering::Equal)),
    };
    let compare = if order == Order::Total { quote!(Ord::cmp) } else { quote!(PartialOrd::partial_cmp) };
    let by_fields = |left: &[Ident], right: &[Ident]| {
        let returns = quote!(#(match #compare(#left, #right) { #equal => {} __unequal => return __unequal })*);
        quote!({ #returns #equal })
    };
    let body = comparison(cases, by_fields, |a, b| quote!(#compare(#a, #b)));
    quote!(fn #method(&self, __other: &Self) -> #output { #body })
}
