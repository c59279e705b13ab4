//! Bundles: kernel parameters that hold slices, and `#[device(from = &Host)]`, which makes a struct one.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, GenericParam, ItemStruct, Lifetime, Result, Token, Type, TypeReference, parse_quote};

use crate::{Sycl, bare, quiet};

/// Makes every lifetime `'static`, and notes whether there is one.
#[derive(Default)]
pub(crate) struct Static {
    found: bool,
}

impl VisitMut for Static {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", Span::call_site());
        self.found = true;
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_expr_mut(&mut self, _: &mut Expr) {}
}

/// If a type borrows, returns it with `'static` lifetimes, which is how the traits `Bundle` and `IntoBundle` name it.
pub(crate) fn borrowing(ty: &Type) -> Option<Type> {
    let (mut ty, mut visitor) = (ty.clone(), Static::default());
    visitor.visit_type_mut(&mut ty);
    visitor.found.then_some(ty)
}

/// The option `from = &Host` or `from = &mut Host`.
pub(crate) struct Source {
    host: Type,
    is_mutable: bool,
}

impl Parse for Source {
    fn parse(input: ParseStream) -> Result<Self> {
        input.parse::<syn::Ident>()?;
        input.parse::<Token![=]>()?;
        match bare(&input.parse()?) {
            Type::Reference(it) => Ok(Self { host: (*it.elem).clone(), is_mutable: it.mutability.is_some() }),
            ty => Err(Error::new_spanned(ty, "write `from = &Host`, or `from = &mut Host` if kernels write to it")),
        }
    }
}

/// The impls that fill a struct from the host struct's fields of the same names.
pub(crate) fn implement(item: &ItemStruct, Source { host, is_mutable }: &Source) -> Result<TokenStream> {
    if item.generics.lifetimes().next().is_none() {
        let why = "`from` is for a struct that holds slices; this one is sent as a value without it";
        return Err(Error::new_spanned(&item.ident, why));
    }
    let (name, (_, args, _)) = (&item.ident, item.generics.split_for_impl());
    let bundle = borrowing(&parse_quote!(#name #args)).expect("it has a lifetime");
    let mut generics = item.generics.clone();
    generics.params = generics.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
    Static::default().visit_generics_mut(&mut generics);
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#Sycl::DeviceType)));

    let types = item.fields.iter().map(|field| match borrowing(&field.ty) {
        Some(ty) => quote_spanned!(field.ty.span()=> <#ty as #Sycl::Bundle>::__describe()),
        None => {
            let ty = &field.ty;
            quote_spanned!(ty.span()=> <#ty as #Sycl::DeviceType>::__describe())
        }
    });
    let (quiet, (params, _, bounds)) = (quiet(), generics.split_for_impl());
    // The impls are sound because the description and the arguments come from the same fields, in the same order.
    let mut output = quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        unsafe impl #params #Sycl::Bundle for #bundle #bounds {
            fn __describe() -> #Sycl::__private::Ty {
                #Sycl::__private::record::<Self>(#Sycl::__private::vec![#Sycl::__private::vec![#(#types),*]])
            }
        }
    };

    generics.params.insert(0, parse_quote!('__launch));
    let (params, _, bounds) = generics.split_for_impl();
    let [this, binder] = ["__this", "__binder"].map(|name| syn::Ident::new(name, Span::mixed_site()));
    let field_mutability = is_mutable.then(|| quote!(mut));
    let fields = item.fields.iter().zip(item.fields.members()).map(|(field, member)| {
        let (at, ty) = (field.ty.span(), &field.ty);
        let place = quote_spanned!(at=> #this.#member);
        match borrowing(ty) {
            Some(ty) => quote_spanned!(at=> #binder.bundle::<#ty>(&#field_mutability #place);),
            None => quote_spanned!(at=> #binder.field::<#ty>(&#place);),
        }
    });
    let bind = quote!(#binder.group::<#bundle>(|#binder| { #(#fields)* }));
    let impls = if *is_mutable {
        vec![(quote!(mut), bind)]
    } else {
        vec![(quote!(), bind), (quote!(mut), quote!(#binder.bundle::<#bundle>(&*#this)))]
    };
    output.extend(impls.into_iter().map(|(mutability, body)| {
        quote! {
            #quiet
            #[diagnostic::do_not_recommend]
            unsafe impl #params #Sycl::IntoBundle<'__launch, #bundle> for &'__launch #mutability #host #bounds {
                fn __bind(#this: Self, #binder: &mut #Sycl::__private::Binder<'__launch>) { #body }
            }
        }
    }));
    Ok(output)
}
