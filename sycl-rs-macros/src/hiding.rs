//! Checks that a name means the same to the host and to device code.
//!
//! Device code sees only what has a twin. If something without one takes precedence on the host, the two would quietly
//! run different code. Each check here turns one way for that to happen into a compile error.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, ImplItemFn, ItemImpl, Path, ReceiverKind, Signature, Type};

use crate::bounds::listed;
use crate::implementation::methods;
use crate::twin::{self, mentions};
use crate::{bare, quiet, standard};

/// The checks for a marked impl of a marked trait.
pub(crate) fn checks(item: &ItemImpl) -> TokenStream {
    let is_unconditional = |method: &&ImplItemFn| !method.attrs.iter().any(|attr| attr.path().is_ident("cfg"));
    let signatures = || methods(item).filter(is_unconditional).map(|method| &method.sig);
    let hidden = signatures().filter(|sig| hides_standard_method(item, sig));
    let refuse = |sig: &Signature| {
        Error::new_spanned(&sig.ident, "this would hide a standard method in device code; rename it")
            .into_compile_error()
    };
    hidden.map(refuse).chain(inherent_methods_are_marked(item, signatures())).collect()
}

/// rustc finds some trait methods before a standard method of the same name. Twins are found the other way round.
fn hides_standard_method(item: &ItemImpl, sig: &Signature) -> bool {
    let by_reference = sig.receiver().is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Reference(..)));
    let name = &sig.ident;
    match bare(&item.self_ty) {
        Type::Array(_) => sig.receiver().is_some() && standard::is_slice_method(name),
        Type::Reference(_) => sig.receiver().is_some() && standard::is_method(name),
        Type::Slice(_) => by_reference && standard::is_slice_method(name),
        Type::Path(ty) if item.generics.type_params().any(|param| ty.path.is_ident(&param.ident)) => {
            by_reference && standard::is_method(name)
        }
        Type::Path(ty) => {
            by_reference && ty.path.get_ident().is_some_and(standard::is_primitive) && standard::is_number_method(name)
        }
        _ => false,
    }
}

/// An inherent method hides a trait's, so it needs a twin that hides the trait's twin.
///
/// The names are looked up in a module where no trait is in scope but one that gives each a constant of one byte. An
/// inherent function comes first, and has no size. That module cannot name an impl's generic parameters, and a generic
/// method cannot be named without its own.
fn inherent_methods_are_marked<'a>(
    item: &ItemImpl,
    signatures: impl Iterator<Item = &'a Signature>,
) -> Option<TokenStream> {
    let Type::Path(ty) = bare(&item.self_ty) else { return None };
    let is_standard = ty.path.segments.last().is_some_and(|last| {
        standard::is_primitive(&last.ident) || listed("Option Result Ordering Complex Complex32 Complex64", &last.ident)
    });
    let is_generic =
        |sig: &Signature| sig.generics.params.len() > sig.generics.lifetimes().count() || mentions(sig, "impl");
    let names = signatures.filter(|sig| !is_generic(sig)).map(|sig| &sig.ident);
    let names = Vec::from_iter(names.filter(|name| !is_standard && !standard::is_method(name)));
    if names.is_empty() || !item.generics.params.is_empty() || mentions(ty, "_") {
        return None;
    }

    let twins = Vec::from_iter(names.iter().map(|name| twin::name_for(name)));
    let assertions = names.iter().zip(&twins).map(|(name, twin)| {
        let message = format!("an inherent `{name}` hides this method on the host; put #[device] on its impl too");
        quote_spanned! {name.span()=>
            const _: () = ::core::assert!(
                ::core::mem::size_of_val(&This::#name) >= ::core::mem::size_of_val(&This::#twin),
                #message
            );
        }
    });
    let quiet = quiet();
    Some(quote! {
        #quiet const _: () = {
            #[no_implicit_prelude]
            mod __probe {
                pub(super) trait Names { type This: ?::core::marker::Sized; }
                type This = <() as Names>::This;
                trait Absent { #(const #names: u8 = 0; const #twins: u8 = 0;)* }
                impl<T: ?::core::marker::Sized> Absent for T {}
                #(#assertions)*
            }
            impl __probe::Names for () { type This = #ty; }
        };
    })
}

/// Wraps the `Receiver` of a call of a standard method, to check that no trait's method comes before it on the host.
///
/// That can happen to an array, which gets its methods from the slice, and to a reference to a number. `LastResort`
/// has the last place in rustc's search before those, so the call must arrive there.
pub(crate) fn is_standard_method(receiver: TokenStream, name: &Ident) -> TokenStream {
    let expose = match name {
        // An array has the first five itself, `total_cmp` takes a reference, and `Ord` gives references the last three.
        _ if listed("map as_slice as_mut_slice each_ref each_mut total_cmp min max clamp", name) => return receiver,
        _ if standard::is_slice_method(name) => quote!(__if_array),
        _ if standard::is_number_method(name) => quote!(__if_number_reference),
        _ => return receiver,
    };
    quote_spanned! {name.span()=> ({
        let __receiver = #receiver;
        {
            use __sycl::hiding::{LastResort as _, Sheltered as _};
            __sycl::hiding::is_not_hidden(__receiver.#expose().#name());
        }
        __receiver
    })}
}

/// The trait that [`is_standard_method`] uses.
pub(crate) fn last_resort() -> TokenStream {
    let names = standard::method_names().map(|name| quote::format_ident!("{name}"));
    quote!(#(fn #names(&mut self) -> NotHidden { NotHidden })*)
}

/// A statement that compiles only if a macro's path names the standard macro.
///
/// It is an error for a name from a glob import to hide a macro, unless both are the same.
pub(crate) fn is_standard_macro(path: &Path) -> Option<TokenStream> {
    let at = path.span();
    match path.get_ident() {
        Some(name) => Some(quote_spanned!(at=> { use ::sycl_rs::__private::standard_macros::*; use #name as _; };)),
        None if listed("std core", &path.segments[0].ident) => None,
        None => Some(Error::new(at, "device code can use only the standard macro of this name").into_compile_error()),
    }
}
