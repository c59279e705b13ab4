//! `#[device]` on structs and enums.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Data, DataEnum, DataStruct, DeriveInput, Error, Fields, Generics, Member, Result, Type, parse_quote,
};

use crate::bundle::borrowing;
use crate::hiding::overloads::defaulted;
use crate::{Author, Sycl, derive, quiet, standard};

/// A variant of an enum, or a whole struct.
pub(crate) struct Case<'a> {
    /// The variant's name, which is empty for a struct.
    name: String,
    pub attrs: &'a [Attribute],
    pub path: TokenStream,
    fields: &'a Fields,
    /// A constant expression.
    discriminant: TokenStream,
}

impl Case<'_> {
    fn types(&self) -> impl Iterator<Item = &Type> {
        self.fields.iter().map(|field| &field.ty)
    }

    /// One variable for each field.
    pub(crate) fn variables(&self, prefix: &str) -> Vec<Ident> {
        (0..self.fields.len()).map(|index| format_ident!("__{prefix}{index}")).collect()
    }

    /// A pattern or an expression, with one of `parts` for each field.
    pub(crate) fn with(&self, parts: impl IntoIterator<Item: quote::ToTokens>) -> TokenStream {
        let (path, members, parts) = (&self.path, self.fields.members(), parts.into_iter());
        quote!(#path { #(#members: #parts),* })
    }
}

pub(crate) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// Bounds every type parameter and every field. The `for` makes rustc drop the impl, not refuse it, if a field fails.
pub(crate) fn bounded(item: &DeriveInput, cases: &[Case], bound: &TokenStream) -> Generics {
    let mut generics = item.generics.clone();
    let params = item.generics.type_params().map(|param| &param.ident);
    let predicates = &mut generics.make_where_clause().predicates;
    params.for_each(|param| predicates.push(parse_quote!(#param: #bound)));
    let mut seen = HashSet::new();
    for ty in cases.iter().flat_map(Case::types).filter(|ty| seen.insert(quote!(#ty).to_string())) {
        predicates.push(parse_quote!(for<'__any> #ty: #bound));
    }
    generics
}

pub(crate) fn describe(item: &DeriveInput, author: Author) -> Result<TokenStream> {
    let cases = cases(item)?;
    let mut output = shape(item, &cases, author);
    // A type that holds a reference cannot be sent to a device, but it may be that of a constant.
    let has_static_references = item.generics.params.is_empty() && cases[0].types().any(|ty| borrowing(ty).is_some());
    if has_static_references && matches!(item.data, Data::Struct(_)) {
        output.extend(table(item, &cases));
    } else if item.generics.lifetimes().next().is_none() {
        output.extend(device_type(item, &cases));
    }
    output.extend(derive::twins(item, &cases, author)?);
    if author == Author::User {
        let (name, (params, args, bounds)) = (&item.ident, item.generics.split_for_impl());
        output.extend([quote!(impl #params #Sycl::__private::hiding::Own for #name #args #bounds {}), defaulted(item)]);
    }
    Ok(output)
}

fn cases(item: &DeriveInput) -> Result<Vec<Case<'_>>> {
    let cases: Vec<_> = match &item.data {
        Data::Struct(DataStruct { fields, .. }) => {
            vec![Case { name: String::new(), attrs: &[], path: quote!(Self), fields, discriminant: quote!(0) }]
        }
        Data::Enum(data) => (data.variants.iter().zip(discriminants(item, data)))
            .map(|(syn::Variant { attrs, ident, fields, .. }, discriminant)| Case {
                name: ident.unraw().to_string(),
                attrs,
                path: quote!(Self::#ident),
                fields,
                discriminant,
            })
            .collect(),
        Data::Union(_) => unreachable!("only structs and enums are passed"),
    };
    if cases.is_empty() {
        return Err(Error::new_spanned(&item.ident, "an enum in device code needs a variant"));
    }
    let mut attrs =
        cases.iter().flat_map(|case| case.attrs.iter().chain(case.fields.iter().flat_map(|field| &field.attrs)));
    if let Some(condition) = attrs.find(|attr| attr.path().is_ident("cfg")) {
        return Err(Error::new_spanned(
            condition,
            "a #[device] type cannot have `cfg` inside; put it on the whole type",
        ));
    }
    let is_packed = |attr: &&Attribute| attr.path().is_ident("repr") && quote!(#attr).to_string().contains("packed");
    match item.attrs.iter().find(is_packed) {
        Some(packed) => {
            Err(Error::new_spanned(packed, "a device cannot load the misaligned fields of a packed struct"))
        }
        None => Ok(cases),
    }
}

/// An expression for each variant's discriminant, counted on from the last that is written. An enum with fields cannot
/// be cast to find them.
fn discriminants(item: &DeriveInput, data: &DataEnum) -> impl Iterator<Item = TokenStream> {
    let reprs = item.attrs.iter().filter(|attr| attr.path().is_ident("repr"));
    let mut words = reprs.filter_map(|attr| attr.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    let ty = words.find(|word| matches!(word, TokenTree::Ident(name) if standard::is_primitive(name)));
    let ty = ty.map_or(quote!(isize), TokenStream::from);
    data.variants.iter().scan((quote!(0), 0), move |(written, since), variant| {
        if let Some((_, value)) = &variant.discriminant {
            (*written, *since) = (quote!(#value), 0);
        }
        let step = std::mem::replace(since, *since + 1_usize);
        Some(quote!(<#ty>::wrapping_add(#written, #step as #ty)))
    })
}

fn shape(item: &DeriveInput, cases: &[Case], author: Author) -> TokenStream {
    let is_enum = matches!(item.data, Data::Enum(_));
    let can_be_cast = is_enum && cases.iter().all(|case| matches!(case.fields, Fields::Unit));
    let variants = cases.iter().map(|case| {
        // A stand-in for a standard enum does not repeat the discriminants, so a cast is more reliable.
        let discriminant = if can_be_cast { &case.path } else { &case.discriminant };
        let (name, types) = (&case.name, case.types());
        let names = case.fields.members().map(|member| member_name(&member));
        quote!((#name, #discriminant as i128, &[#((#names, __sycl::Witness::of::<#types>)),*]))
    });
    let host = if is_enum {
        quote!(::core::option::Option::None)
    } else {
        let (members, types) = (cases[0].fields.members(), cases[0].types());
        let fields = quote!(#((::core::mem::offset_of!(Self, #members), ::core::mem::size_of::<#types>())),*);
        quote!(__sycl::host_layout::<Self>(&[#fields]))
    };
    let (paths, indices) = (cases.iter().map(|case| &case.path), 0..cases.len());
    let is_named = author == Author::User;

    let (name, quiet) = (&item.ident, quiet());
    let (params, args, bounds) = item.generics.split_for_impl();
    quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        impl #params #Sycl::__private::Aggregate for #name #args #bounds {
            const IS_STANDARD: bool = !#is_named;

            fn shape() -> #Sycl::__private::Shape {
                use #Sycl::__private as __sycl;
                let __variants = __sycl::list_variants(const { &[#(#variants),*] });
                __sycl::Shape { this: #is_named.then(__sycl::Witness::of::<Self>), host: #host, variants: __variants }
            }

            fn __variant(&self) -> usize {
                match self { #(#paths { .. } => #indices),* }
            }
        }
    }
}

/// Lets a struct that holds references be a constant.
fn table(item: &DeriveInput, cases: &[Case]) -> TokenStream {
    let (table, name, quiet) = (quote!(#Sycl::__private::Table), &item.ident, quiet());
    let bounds = bounded(item, cases, &table).where_clause;
    let (types, members) = (Vec::from_iter(cases[0].types()), cases[0].fields.members());
    quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        impl #table for #name #bounds {
            fn ty() -> #Sycl::__private::Ty {
                let fields = #Sycl::__private::vec![#(<#types as #table>::ty()),*];
                #Sycl::__private::record::<Self>(#Sycl::__private::vec![fields])
            }

            fn describe(&self) -> #Sycl::__private::Constant {
                let fields = #Sycl::__private::vec![#(<#types as #table>::describe(&self.#members)),*];
                #Sycl::__private::Constant::Bundle(<Self as #table>::ty(), fields)
            }
        }
    }
}

fn device_type(item: &DeriveInput, cases: &[Case]) -> TokenStream {
    let device_type = quote!(#Sycl::DeviceType);
    let (mut flatten, mut assemble, mut describe, mut sizes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, case) in cases.iter().enumerate() {
        let (variables, types) = (case.variables("field"), Vec::from_iter(case.types()));
        let pattern = case.with(&variables);
        flatten.push(quote!(#pattern => { #(<#types as #device_type>::__flatten(#variables, __leaves);)* }));
        let selector = if index + 1 == cases.len() { quote!(_) } else { quote!(#index) };
        let value = case.with(types.iter().map(|ty| quote!(#Sycl::__private::take::<#ty>(&mut __fields))));
        assemble.push(quote!(#selector => #value,));
        describe.push(quote!(&[#(<#types as #device_type>::__describe),*]));
        sizes.push(quote!(0 #(+ <#types as #device_type>::__LEAVES)*));
    }
    let layout = quote!((const { &#Sycl::__private::VariantLeaves::new([#(#sizes),*]) }));

    let generics = bounded(item, cases, &device_type);
    let (name, quiet, (params, args, bounds)) = (&item.ident, quiet(), generics.split_for_impl());
    // The impl is sound because the leaves and the description come from the same fields.
    quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        unsafe impl #params #device_type for #name #args #bounds {
            const __LEAVES: usize = #Sycl::__private::VariantLeaves::new([#(#sizes),*]).total;

            fn __describe() -> #Sycl::__private::Ty {
                #Sycl::__private::record::<Self>(#Sycl::__private::list_fields(const { &[#(#describe),*] }))
            }

            fn __flatten(__value: &Self, __leaves: &mut #Sycl::__private::Vec<u64>) {
                let __variant = #Sycl::__private::Aggregate::__variant(__value);
                #layout.flatten(__variant, __leaves, |__leaves| match __value { #(#flatten)* });
            }

            fn __assemble(__leaves: &[u64]) -> Self {
                let (__variant, mut __fields) = #layout.fields(__leaves);
                match __variant { #(#assemble)* }
            }
        }
    }
}
