//! `#[device]` on traits and impls.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Error, ImplItem, ImplItemFn, ItemImpl, ItemTrait, Path, ReceiverKind, Result, Signature, TraitItem,
};
use syn::{Type, TypePath, Visibility, parse_quote};

use crate::body::last_name;
use crate::bounds::{Mirror, listed, mirror, operator_trait};
use crate::twin::{self, Original};
use crate::{Author, quiet, standard};

fn methods(item: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    item.items.iter().filter_map(|member| if let ImplItem::Fn(method) = member { Some(method) } else { None })
}

fn original(method: &ImplItemFn, author: Author) -> Original<'_> {
    Original { attrs: &method.attrs, sig: &method.sig, block: &method.block, author }
}

/// In a trait, `Self: Sized` keeps it usable as `dyn`.
fn trait_twin(attrs: &[Attribute], sig: &Signature, body: Option<TokenStream>) -> TokenStream {
    let (head, mut sig) = twin::signature(attrs, &Visibility::Inherited, sig, twin::name_for(&sig.ident));
    sig.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
    let body = body.unwrap_or(quote!(;));
    quote!(#head #sig #body)
}

pub(crate) fn definition(item: &mut ItemTrait, author: Author) -> TokenStream {
    mirror(&mut item.supertraits, Some(quote!(Self)));
    Mirror.visit_generics_mut(&mut item.generics);
    let mut twins = TokenStream::new();
    for member in &mut item.items {
        match member {
            TraitItem::Fn(method) => {
                let original = |block| Original { attrs: &method.attrs, sig: &method.sig, block, author };
                let body = method.default.as_ref().map(|block| original(block).twin_body(&parse_quote!(Self)));
                twins.extend(trait_twin(&method.attrs, &method.sig, body));
            }
            TraitItem::Type(ty) if ty.generics.params.is_empty() => {
                let name = &ty.ident;
                mirror(&mut ty.bounds, Some(quote!(Self::#name)));
            }
            _ => {}
        }
    }
    // Without this, an unmarked impl could override a default method and leave the default's twin in place.
    item.items.push(TraitItem::Verbatim(quote! {
        #twins
        #[doc(hidden)]
        fn this_impl_needs_device_attribute() where Self: Sized;
    }));
    TokenStream::new()
}

pub(crate) fn implementation(item: &mut ItemImpl, author: Author) -> Result<TokenStream> {
    let this = parse_quote!(Self);
    let Some((path, _)) = &item.trait_ else {
        let twins = methods(item).map(|method| {
            let (head, sig) =
                twin::signature(&method.attrs, &method.vis, &method.sig, twin::name_for(&method.sig.ident));
            let body = original(method, author).twin_body(&this);
            quote!(#head #sig #body)
        });
        return Ok(beside(item, None, twins.collect()));
    };

    let name = last_name(path);
    if operator_trait(path, Some(quote!(Self))).is_some() {
        return operator(item, author);
    }
    if listed("Copy Eq Send Sync", name) {
        return Ok(TokenStream::new());
    }
    if listed("Deref DerefMut Drop Debug Display Hash Ord AsRef AsMut Into TryFrom Sum Product", name) {
        return Err(Error::new_spanned(path, format!("device code cannot use an impl of `{name}`")));
    }
    methods(item).try_for_each(|method| refuse_hiding(item, &item.self_ty, &method.sig))?;

    let twins = methods(item)
        .map(|method| trait_twin(&method.attrs, &method.sig, Some(original(method, author).twin_body(&this))));
    let twins: TokenStream = twins.collect();
    item.items.push(ImplItem::Verbatim(quote!(#twins fn this_impl_needs_device_attribute() {})));
    // A twin may ask for no more than its trait does, so here the impl itself takes the mirrored bounds.
    Mirror.visit_generics_mut(&mut item.generics);
    Ok(TokenStream::new())
}

/// Another impl for the same type, with mirrored bounds.
fn beside(item: &ItemImpl, of_trait: Option<TokenStream>, members: TokenStream) -> TokenStream {
    let mut generics = item.generics.clone();
    Mirror.visit_generics_mut(&mut generics);
    let (params, _, bounds) = generics.split_for_impl();
    let (ty, quiet, of_trait) = (&item.self_ty, quiet(), of_trait.map(|path| quote!(#path for)));
    quote!(#quiet impl #params #of_trait #ty #bounds { #members })
}

/// rustc finds some trait methods before a standard method of the same name. Twins are found the other way round.
fn refuse_hiding(item: &ItemImpl, ty: &Type, sig: &Signature) -> Result<()> {
    let by_reference = sig.receiver().is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Reference(..)));
    let comes_first = match ty {
        Type::Group(group) => return refuse_hiding(item, &group.elem, sig),
        Type::Array(_) | Type::Slice(_) | Type::Reference(_) => sig.receiver().is_some(),
        Type::Path(ty) if item.generics.type_params().any(|param| ty.path.is_ident(&param.ident)) => by_reference,
        Type::Path(ty) => by_reference && ty.path.get_ident().is_some_and(standard::is_primitive),
        _ => false,
    };
    if comes_first && standard::is_method(&sig.ident) {
        return Err(Error::new_spanned(&sig.ident, "this would hide a standard method in device code; rename it"));
    }
    Ok(())
}

/// The twin of an impl of a standard trait.
pub(crate) fn operator(item: &ItemImpl, author: Author) -> Result<TokenStream> {
    let (path, _) = item.trait_.as_ref().expect("it is a trait's impl");
    let op = operator_trait(path, Some(quote!(Self))).ok_or_else(|| Error::new_spanned(path, "no standard trait"))?;
    let mut all = methods(item);
    let (Some(method), None) = (all.next(), all.next()) else {
        return Err(Error::new_spanned(path, "for device code, implement only the method that this trait requires"));
    };
    let mut method = method.clone();
    if listed("Index IndexMut", last_name(path)) {
        // Those traits declare it for all their impls.
        method.attrs.push(parse_quote!(#[track_caller]));
    }
    Qualify(path).visit_impl_item_fn_mut(&mut method);
    let definitions = original(&method, author).quote(&parse_quote!(Self));
    let callee = quote! {
        fn callee() -> ::sycl_rs::__private::Callee {
            #definitions
            ::sycl_rs::__private::Callee::Function(::sycl_rs::__private::quoted(__quotation))
        }
    };
    let twin = beside(item, Some(op), callee);
    Ok(quote!(#[diagnostic::do_not_recommend] #twin))
}

/// Spells out the trait in `Self::Output`, which means nothing inside an impl of `Op`.
struct Qualify<'a>(&'a Path);

impl VisitMut for Qualify<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        let ([this, member], None) = (&Vec::from_iter(&ty.path.segments)[..], &ty.qself) else { return };
        let last = self.0.segments.last().expect("a path has a segment");
        let arguments = &last.arguments;
        let owner = match &*last.ident.to_string() {
            "IndexMut" => quote!(::core::ops::Index #arguments),
            "DoubleEndedIterator" => quote!(::core::iter::Iterator),
            _ => self.0.to_token_stream(),
        };
        if this.ident == "Self" && listed("Output Item IntoIter", &member.ident) {
            *ty = parse_quote!(<Self as #owner>::#member);
        }
    }
}
