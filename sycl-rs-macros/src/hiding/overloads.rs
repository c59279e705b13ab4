//! Checks that beside a marked impl of a standard trait there is no unmarked one that a literal would choose.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, Generics, Ident, ItemImpl, parse_quote};

use super::inherent::{SelfType, free_generics};
use crate::body::last_name;
use crate::bounds::{Mirror, operand};
use crate::{Sycl, quiet};

pub(crate) fn check(item: &ItemImpl) -> TokenStream {
    let (path, _) = item.trait_.as_ref().expect("it is a trait's impl");
    let (tag, ty, quiet) = (last_name(path), &item.self_ty, quiet());
    let mut operand = operand(path, &quote!(Self)).map_or(parse_quote!(()), |operand| parse_quote!(#operand));
    SelfType(ty).visit_type_mut(&mut operand);
    let mut generics = free_generics(item);
    Mirror.visit_generics_mut(&mut generics);
    let (params, _, bounds) = generics.split_for_impl();
    let questions = quote_spanned!(tag.span()=> __overload.left(); __overload.right(); __overload.both(););
    let overload = Ident::new("__overload", tag.span());
    quote! {
        #quiet const _: () = {
            use #Sycl::__private::hiding::{NoOverload as _, Overload};
            fn __check #params(_: &#ty, _: &#operand) #bounds {
                let #overload = Overload::<#Sycl::__private::tag::#tag, #ty, #operand>::ASK;
                #questions
            }
        };
    }
}

/// The impl of `Defaulted` for a struct or an enum. It holds if the type's bounds allow the defaulted arguments.
pub(crate) fn defaulted(item: &DeriveInput) -> TokenStream {
    struct Renamer<'a>(&'a Generics);
    impl VisitMut for Renamer<'_> {
        fn visit_ident_mut(&mut self, name: &mut Ident) {
            if self.0.type_params().any(|param| param.ident == *name) {
                *name = format_ident!("__Defaulted{name}");
            }
        }
    }
    let (mut generics, mut renamed) = (item.generics.clone(), item.generics.clone());
    Renamer(&item.generics).visit_generics_mut(&mut renamed);
    for (param, to) in item.generics.type_params().zip(renamed.type_params()) {
        let (name, to_name) = (&param.ident, &to.ident);
        generics.params.push(syn::GenericParam::Type(to.clone()));
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#name: #Sycl::__private::hiding::Defaulted<To = #to_name>));
        predicates.push(parse_quote!(#to_name: ::core::marker::Sized));
    }
    generics.make_where_clause().predicates.extend(renamed.where_clause.iter().flat_map(|it| it.predicates.clone()));
    let (name, quiet, (params, _, bounds)) = (&item.ident, quiet(), generics.split_for_impl());
    let [args, to] = [&item.generics, &renamed].map(|generics| generics.split_for_impl().1.into_token_stream());
    quote!(#quiet impl #params #Sycl::__private::hiding::Defaulted for #name #args #bounds { type To = #name #to; })
}
