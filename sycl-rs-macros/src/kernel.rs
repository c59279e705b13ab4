//! `#[kernel]`: a host function that binds the arguments.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Error, FnArg, GenericArgument, ItemFn, Pat, PatType, PathArguments, PathSegment, Result, ReturnType,
    Safety,
};
use syn::{Signature, Token, Type, parse_quote, parse_quote_spanned};

use crate::body::{self, Function, Param};
use crate::bounds::Mirror;
use crate::bundle::borrowing;
use crate::options::Options;
use crate::twin::mentions;
use crate::{Sycl, bare, prepare, quiet};

pub(crate) fn expand(options: TokenStream, mut function: ItemFn) -> Result<TokenStream> {
    let options: Options = syn::parse2(options)?;
    prepare::block(&mut function.block);
    take_singles_as_slices(&mut function);
    let marks = function.sig.inputs.iter_mut().map(take_mark).collect::<Result<Vec<_>>>()?;
    let ItemFn { attrs, vis, sig, block, .. } = &function;
    let params = check(sig)?;
    let item = params.first().map(|first| &*first.ty).filter(|ty| is_item(ty));

    let mut generics = sig.generics.clone();
    Mirror.visit_generics_mut(&mut generics);
    generics.params.insert(0, parse_quote!('__launch));
    // What a generic parameter is sent as has to be sendable. For other types that is checked where they are bound.
    let type_params: Vec<_> = sig.generics.type_params().map(|param| &param.ident).collect();
    let (mut inputs, mut bindings) = (Vec::new(), Vec::new());
    for (index, param) in params.iter().enumerate().skip(item.is_some().into()) {
        let name = match &*param.pat {
            Pat::Ident(pat) => pat.ident.clone(),
            _ => format_ident!("argument{index}", span = Span::mixed_site()),
        };
        if let Some(&[argument, result]) = arguments_of(&param.ty, "Callable").as_deref() {
            let binder = binder(param.ty.span());
            inputs.push(quote!(#name: &#Sycl::Function<'__launch, #argument, #result>));
            bindings.push(quote!(#binder.function(#name);));
            continue;
        }
        if let Some((host, bundle)) = bundle(&param.ty) {
            let (at, binder) = (param.ty.span(), binder(param.ty.span()));
            let generic = Vec::from_iter(type_params.iter().filter(|param| mentions(&bundle, &param.to_string())));
            if generic.is_empty() {
                // The argument's bound would report a type that is no bundle only at a launch.
                bindings.push(quote_spanned!(at=> #Sycl::__private::is_bundle::<#bundle>();));
            } else {
                let predicates = &mut generics.make_where_clause().predicates;
                generic.iter().for_each(|param| predicates.push(parse_quote!(#param: 'static)));
                if !mentions(&host, "impl") {
                    predicates.push(parse_quote!(#host: #Sycl::IntoBundle<'__launch, #bundle>));
                }
            }
            inputs.push(quote!(#name: #host));
            bindings.push(quote_spanned!(at=> #binder.bundle::<#bundle>(#name);));
            continue;
        }
        let Argument { host, sent, method, reducer } = argument(&param.ty, marks[index].as_ref())?;
        if type_params.iter().any(|param| mentions(sent, &param.to_string())) {
            generics.make_where_clause().predicates.push(parse_quote!(#sent: #Sycl::DeviceType));
        }
        inputs.push(quote!(#name: #host));
        let binder = binder(sent.span());
        let reducer = reducer.map(|(op, mode)| quote!(, #op, #mode));
        bindings.push(quote_spanned!(sent.span()=> #binder.#method::<#sent #reducer>(#name);));
    }

    let written = params.iter().map(|param| Param::written((*param.pat).clone(), &param.ty)).collect();
    let (quotation, launch) =
        finish(Product::Kernel, Function::kernel(sig.ident.unraw().to_string(), written, block), item, &options);
    let (name, binder, (generics, _, bounds)) = (&sig.ident, binder(Span::call_site()), generics.split_for_impl());
    let item = item.map_or(quote!(()), |item| quote!(#item));
    Ok(quote! {
        #(#attrs)*
        #[allow(clippy::multiple_bound_locations)]
        #vis fn #name #generics(#(#inputs),*) -> #Sycl::Kernel<'__launch, #item> #bounds {
            let mut #binder = #Sycl::__private::Binder::default();
            #(#bindings)*
            // For the borrow checker and for lints.
            let _ = |#(#params),*| -> () #block;
            #quotation
            #launch
        }
    })
}

/// The variable that collects a launch's arguments.
pub(crate) fn binder(at: Span) -> Ident {
    Ident::new("__binder", Span::mixed_site().located_at(at))
}

/// The host value that a quoted body becomes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    Kernel,
    Function,
}

/// The statements that quote the function, and the expression that then turns the [`binder`] into the product.
///
/// `first` is the type of the parameter that the device supplies.
pub(crate) fn finish(
    product: Product,
    function: Function,
    first: Option<&Type>,
    options: &Options,
) -> (TokenStream, TokenStream) {
    let first = first.map_or(quote!(()), |first| quote!(#first));
    let (quotation, quiet, binder) = (body::quote(function), quiet(), binder(Span::call_site()));
    let quoted = quote!(#Sycl::__private::quoted(__quotation));
    let finish = match product {
        Product::Kernel => quote!(finish::<#first>(#quoted, __options)),
        Product::Function => quote!(finish_function::<#first, _>(#quoted, __options, __result)),
    };
    let statements = quote! {
        #quiet let __result = #Sycl::__private::slot();
        #quiet let __quotation = #quotation;
        #quiet let __options = #options;
    };
    (statements, quote!(#binder.#finish))
}

/// Turns each `&Atomic` or `&Reducer` parameter into a slice, whose only element the body starts by taking.
fn take_singles_as_slices(function: &mut ItemFn) {
    for input in function.sig.inputs.iter_mut().rev() {
        let FnArg::Typed(PatType { pat, ty, .. }) = input else { continue };
        let (Pat::Ident(name), Type::Reference(reference)) = (&mut **pat, bare(ty)) else { continue };
        let element = &reference.elem;
        if reference.mutability.is_none() && ["Atomic", "Reducer"].iter().any(|it| arguments_of(element, it).is_some())
        {
            let (mutability, name) = (name.mutability.take(), &name.ident);
            let taken = parse_quote_spanned!(name.span()=> let #mutability #name = #Sycl::__private::only(#name););
            function.block.stmts.insert(0, taken);
            **ty = parse_quote_spanned!(ty.span()=> &[#element]);
        }
    }
}

/// Removes a parameter's `#[specialize]`, `#[variable]` or `#[reset]`,
/// which is also the name of the method of `Binder` that takes it.
fn take_mark(input: &mut FnArg) -> Result<Option<Ident>> {
    let FnArg::Typed(PatType { attrs, ty, .. }) = input else { return Ok(None) };
    let is_mark =
        |attr: &mut Attribute| ["specialize", "variable", "reset"].iter().any(|name| attr.path().is_ident(name));
    let marks = Vec::from_iter(attrs.extract_if(.., is_mark));
    let is_value = borrowing(ty).is_none() && !is_item(ty) && arguments_of(ty, "Callable").is_none();
    match &marks[..] {
        [] => Ok(None),
        [mark] if mark.path().is_ident("reset") => match as_slice(ty).and_then(|(it, _)| arguments_of(it, "Reducer")) {
            Some(_) => Ok(mark.meta.require_path_only()?.get_ident().cloned()),
            None => Err(Error::new_spanned(mark, "only a `&Reducer` or a `&[Reducer]` has an identity to be reset to")),
        },
        [mark] if is_value => Ok(mark.meta.require_path_only()?.get_ident().cloned()),
        [mark] => Err(Error::new_spanned(mark, "this is only for an argument that is passed by value")),
        [_, second, ..] => Err(Error::new_spanned(second, "a parameter is either specialised or variable")),
    }
}

fn check(sig: &Signature) -> Result<Vec<&PatType>> {
    if let ReturnType::Type(_, ty) = &sig.output {
        return Err(Error::new_spanned(ty, "a kernel returns nothing; write its results to a `&mut [T]`"));
    }
    if sig.asyncness.is_some() || sig.constness.is_some() || !matches!(sig.safety, Safety::Default) {
        return Err(Error::new_spanned(&sig.ident, "a kernel cannot be `async`, `const` or `unsafe`"));
    }
    let params = sig.inputs.iter().enumerate().map(|(index, input)| match input {
        FnArg::Receiver(receiver) => {
            Err(Error::new_spanned(receiver, "a kernel cannot take `self`; use `lambda!` in a method"))
        }
        FnArg::Typed(param) if index > 0 && is_item(&param.ty) => {
            Err(Error::new_spanned(param, "the item has to be a kernel's first parameter"))
        }
        FnArg::Typed(param) => Ok(param),
    });
    params.collect()
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(ty) = bare(ty) { ty.path.segments.last() } else { None }
}

fn is_item(ty: &Type) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == "Item" || segment.ident == "NdItem")
}

/// The type arguments of a type with this name.
fn arguments_of<'a>(ty: &'a Type, name: &str) -> Option<Vec<&'a Type>> {
    let PathArguments::AngleBracketed(list) = &last_segment(ty).filter(|segment| segment.ident == name)?.arguments
    else {
        return None;
    };
    list.args.iter().map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None }).collect()
}

/// The element type of a reference to a slice, and the reference's `mut`.
fn as_slice(ty: &Type) -> Option<(&Type, Option<Token![mut]>)> {
    let Type::Reference(reference) = bare(ty) else { return None };
    if let Type::Slice(slice) = bare(&reference.elem) { Some((&slice.elem, reference.mutability)) } else { None }
}

/// The host's type and the `Bundle` for a parameter that holds slices and is not just one slice.
fn bundle(ty: &Type) -> Option<(TokenStream, Type)> {
    if matches!(bare(ty), Type::Reference(_)) {
        as_slice(ty).and_then(|(element, _)| borrowing(element))?;
    }
    let bundle = borrowing(ty)?;
    // A bare `None` has no type of its own, so an optional slice takes a concrete one.
    let host = match arguments_of(ty, "Option").and_then(|arguments| as_slice(arguments.first()?)) {
        Some((element, mutability)) if borrowing(element).is_none() => {
            let shared = ["Atomic", "Reducer"].iter().find_map(|name| arguments_of(element, name)?.first().copied());
            let (sent, mutability) = shared.map_or((element, mutability), |sent| (sent, Some(Default::default())));
            quote!(::core::option::Option<&'__launch #mutability #Sycl::Span<#sent>>)
        }
        _ => quote!(impl #Sycl::IntoBundle<'__launch, #bundle>),
    };
    Some((host, bundle))
}

/// How a kernel's parameter looks from the host.
struct Argument<'a> {
    host: TokenStream,
    /// The type of the value, or of a slice's elements.
    sent: &'a Type,
    /// The method of `Binder` that takes it.
    method: Ident,
    /// A reducer's operator and mode.
    reducer: Option<(&'a Type, TokenStream)>,
}

fn argument<'a>(ty: &'a Type, mark: Option<&Ident>) -> Result<Argument<'a>> {
    let method = |name| Ident::new(name, ty.span());
    let reference = match bare(ty) {
        Type::Reference(reference) => reference,
        Type::ImplTrait(_) => return Err(Error::new_spanned(ty, "give this type a name among the kernel's generics")),
        _ => {
            let is_variable = mark.is_some_and(|mark| mark == "variable");
            let host = if is_variable { quote!(&'__launch #Sycl::Variable<#ty>) } else { quote!(#ty) };
            return Ok(Argument { host, sent: ty, method: mark.cloned().unwrap_or(method("value")), reducer: None });
        }
    };
    let Type::Slice(slice) = bare(&reference.elem) else {
        let advice =
            if ["Buffer", "Span", "Local", "Vec"].iter().any(|name| arguments_of(&reference.elem, name).is_some()) {
                "write a slice here, and give the launch a `Buffer` for it"
            } else {
                "pass a struct without `&`"
            };
        return Err(Error::new_spanned(ty, format!("a kernel takes a value, a `&[T]` or a `&mut [T]`; {advice}")));
    };
    if let Some(&[sent, op, ref mode @ ..]) = arguments_of(&slice.elem, "Reducer").as_deref() {
        let mode = mode.first().map_or(quote!(#Sycl::Unordered), |mode| quote!(#mode));
        let host = quote!(&'__launch mut #Sycl::Span<#sent>);
        return Ok(Argument {
            host,
            sent,
            method: mark.cloned().unwrap_or(method("reduce")),
            reducer: Some((op, mode)),
        });
    }
    let atomic = arguments_of(&slice.elem, "Atomic").and_then(|arguments| arguments.first().copied());
    let sent = atomic.unwrap_or(&slice.elem);
    let (host, name) = if reference.mutability.is_some() || atomic.is_some() {
        (quote!(&'__launch mut (impl #Sycl::Writable<#sent> + ?::core::marker::Sized)), "write")
    } else {
        (quote!(&'__launch (impl #Sycl::Readable<#sent> + ?::core::marker::Sized)), "read")
    };
    Ok(Argument { host, sent, method: method(name), reducer: None })
}
