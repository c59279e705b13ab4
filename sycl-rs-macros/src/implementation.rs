//! `#[device]` on traits and impls.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Error, ExprPath, ImplItem, ImplItemFn, Item, ItemImpl, ItemTrait, Path, Result, Signature, TraitItem,
    TraitItemFn,
};
use syn::{Type, TypePath, Visibility, parse_quote};

use crate::body::last_name;
use crate::bounds::{Mirror, listed, mirror, standard_trait, twin_trait};
use crate::hiding::{inherent, lints, overloads};
use crate::twin::{self, Original, Owner};
use crate::{Author, Sycl, bare, quiet, standard};

pub(crate) fn methods(item: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    item.items.iter().filter_map(|member| if let ImplItem::Fn(method) = member { Some(method) } else { None })
}

fn original(method: &ImplItemFn, author: Author) -> Original<'_> {
    Original { attrs: &method.attrs, sig: &method.sig, block: &method.block, author }
}

/// The types for which a trait's twins can be called.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Implementors {
    /// Only sized types, which keeps the trait usable as `dyn` on the host.
    Sized,
    All,
}

fn trait_twin(
    attrs: &[Attribute],
    sig: &Signature,
    body: Option<TokenStream>,
    of: Implementors,
    owner: &Owner,
) -> TokenStream {
    let (head, mut sig) = twin::signature(attrs, &Visibility::Inherited, sig, owner);
    if of == Implementors::Sized {
        sig.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
    }
    let body = body.unwrap_or(quote!(;));
    quote!(#head #sig #body)
}

fn declared_twin(method: &TraitItemFn, author: Author, of: Implementors, owner: &Owner) -> TokenStream {
    let original = |block| Original { attrs: &method.attrs, sig: &method.sig, block, author };
    let body = method.default.as_ref().map(|block| original(block).twin_body(&parse_quote!(Self)));
    trait_twin(&method.attrs, &method.sig, body, of, owner)
}

fn implemented_twin(method: &ImplItemFn, author: Author, of: Implementors, owner: &Owner) -> TokenStream {
    trait_twin(&method.attrs, &method.sig, Some(original(method, author).twin_body(&parse_quote!(Self))), of, owner)
}

pub(crate) fn definition(item: &mut ItemTrait, author: Author, of: Implementors) -> TokenStream {
    mirror(&mut item.supertraits, Some(quote!(Self)));
    Mirror.visit_generics_mut(&mut item.generics);
    let (name, (_, args, _)) = (&item.ident, item.generics.split_for_impl());
    let (owner, mut twins) = (
        Owner { this: quote!(Self), origin: quote!(<Self as #name #args>::this_impl_needs_device_attribute) },
        TokenStream::new(),
    );
    for member in &mut item.items {
        match member {
            TraitItem::Fn(method) => {
                let mark = if author == Author::User { lints::mark(method, &item.attrs) } else { None };
                let twin = declared_twin(method, author, of, &owner);
                twins.extend(quote!(#mark #twin));
            }
            TraitItem::Type(ty) if ty.generics.params.is_empty() => {
                let name = &ty.ident;
                mirror(&mut ty.bounds, Some(quote!(Self::#name)));
            }
            _ => {}
        }
    }
    if of == Implementors::All {
        twins.extend(quote!(
            #[doc(hidden)]
            fn a_trait_for_slices_needs_device_unsized() {}
        ));
    }
    // Without this, an unmarked impl could override a default method and leave the default's twin in place. The
    // type is the twins' origin.
    let (quiet, sized) = (quiet(), (of == Implementors::Sized).then(|| quote!(where Self: Sized)));
    item.items.push(TraitItem::Verbatim(quote! {
        #twins
        #[doc(hidden)] #quiet
        type this_impl_needs_device_attribute #sized;
    }));
    // Only the trait knows whether an impl has to repeat the bound. The `for` lets that be false.
    let sized = sized.map(|_| quote!(where for<'__any> Self: ::core::marker::Sized));
    let rule = quote!((type $origin:ty) => { type this_impl_needs_device_attribute = $origin #sized; };);
    if author == Author::User { inherent::trait_macro(item, rule) } else { TokenStream::new() }
}

/// Replaces each method of a trait by its twin. Only device code uses such a trait. It stands for a standard trait, or
/// with the option `inherent` for a type's own methods.
pub(crate) fn only_twins(option: TokenStream, mut item: ItemTrait) -> TokenStream {
    let list = if option.is_empty() { inherent::trait_macro(&item, quote!()) } else { standard::twin_markers(&item) };
    for member in &mut item.items {
        if let TraitItem::Fn(method) = member {
            let twin = declared_twin(method, Author::Library, Implementors::All, &Owner::standard(&quote!(Self)));
            *member = TraitItem::Verbatim(twin);
        }
    }
    let quiet = quiet();
    quote!(#quiet #item #list)
}

/// The device code of an impl whose trait cannot hold twins beside its methods.
pub(crate) fn detached(item: &ItemImpl, author: Author) -> Result<TokenStream> {
    let (path, _) = item.trait_.as_ref().expect("it is a trait's impl");
    let twin = match standard_trait(path, Some(quote!(Self))) {
        Some(op) if twin_trait(last_name(path)).is_none() => return operator(item, op, author),
        twin => twin.unwrap_or_else(|| path.to_token_stream()),
    };
    let members = item.items.iter().map(|member| match member {
        ImplItem::Fn(method) => {
            let mut method = method.clone();
            // The library's own iterators give no hints, so device code must not be able to ask for one.
            if method.sig.ident == "size_hint" {
                method.sig.ident = Ident::new("written_size_hint", method.sig.ident.span());
            }
            implemented_twin(&method, author, Implementors::All, &Owner::standard(&quote!(Self)))
        }
        ImplItem::Type(_) => TokenStream::new(),
        other => other.to_token_stream(),
    });
    let twin = beside(item, Some(twin), members.collect());
    Ok(quote!(#[diagnostic::do_not_recommend] #twin))
}

pub(crate) fn implementation(item: &mut ItemImpl, author: Author) -> Result<TokenStream> {
    let Some((path, _)) = &item.trait_ else {
        let twins = methods(item).map(|method| {
            let (head, sig) = twin::signature(&method.attrs, &method.vis, &method.sig, &Owner::marked(quote!(Other)));
            let body = original(method, author).twin_body(&parse_quote!(Self));
            quote!(#head #sig #body)
        });
        let twins = beside(item, None, twins.collect());
        inherent::switch_inherent(item);
        return Ok(twins);
    };

    let name = last_name(path).clone();
    if listed("Deref DerefMut Drop Debug Display Hash AsRef AsMut Into TryInto", &name) {
        return Err(Error::new_spanned(path, format!("device code cannot use an impl of `{name}`")));
    }
    let checks = |item: &mut _, is_marked| (author == Author::User).then(|| inherent::check(item, is_marked));
    if standard_trait(path, Some(quote!(Self))).is_some() {
        let (twin, overloads) = (detached(item, author)?, (author == Author::User).then(|| overloads::check(item)));
        let checks = checks(item, false);
        return Ok(quote!(#twin #overloads #checks));
    }
    if listed("Copy Eq Send Sync ExactSizeIterator FusedIterator", &name) {
        let advice = "for device code, leave this impl empty; an iterator's length comes from its `size_hint`";
        if let Some(method) = methods(item).next() {
            return Err(Error::new_spanned(&method.sig, advice));
        }
        return Ok(checks(item, false).unwrap_or_default());
    }

    let checks = checks(item, true);
    let (of, for_slices) = match bare(&item.self_ty) {
        Type::Slice(_) => {
            (Implementors::All, quote_spanned!(name.span()=> fn a_trait_for_slices_needs_device_unsized() {}))
        }
        _ => (Implementors::Sized, TokenStream::new()),
    };
    let trait_macro = inherent::macro_of_trait(item).filter(|_| author == Author::User);
    let owner = Owner::marked(if trait_macro.is_some() { quote!(UserTrait) } else { quote!(Other) });
    let origin = &owner.origin;
    let marker = match trait_macro {
        Some(path) => quote!(#path! { type #origin }),
        None => quote!(type this_impl_needs_device_attribute = #origin;),
    };
    let twin = |method| implemented_twin(&with_self_named(method, &item.self_ty), author, of, &owner);
    let twins: TokenStream = methods(item).map(twin).collect();
    item.items.push(ImplItem::Verbatim(quote!(#twins #for_slices #marker)));
    // A twin may ask for no more than its trait does, so here the impl itself takes the mirrored bounds.
    Mirror.visit_generics_mut(&mut item.generics);
    Ok(checks.unwrap_or_default())
}

/// Writes `Self::abs` as `f32::abs` in an impl for a number, since only the latter is known to be a standard method.
fn with_self_named(method: &ImplItemFn, ty: &Type) -> ImplItemFn {
    struct Namer<'a>(&'a Ident);
    impl VisitMut for Namer<'_> {
        fn visit_expr_path_mut(&mut self, expr: &mut ExprPath) {
            if let [owner, method] = &mut Vec::from_iter(&mut expr.path.segments)[..]
                && owner.ident == "Self"
                && standard::is_number_method(&method.ident)
            {
                owner.ident = self.0.clone();
            }
        }

        fn visit_item_mut(&mut self, _: &mut Item) {}
    }
    let mut method = method.clone();
    if let Type::Path(ty) = bare(ty)
        && let Some(name) = ty.path.get_ident().filter(|name| standard::is_primitive(name))
    {
        Namer(name).visit_block_mut(&mut method.block);
    }
    method
}

/// Another impl for the same type, with mirrored bounds.
fn beside(item: &ItemImpl, of_trait: Option<TokenStream>, members: TokenStream) -> TokenStream {
    let mut generics = item.generics.clone();
    Mirror.visit_generics_mut(&mut generics);
    let (params, _, bounds) = generics.split_for_impl();
    let (ty, quiet, of_trait) = (&item.self_ty, quiet(), of_trait.map(|path| quote!(#path for)));
    quote!(#quiet impl #params #of_trait #ty #bounds { #members })
}

/// The impl of `op`, which is the twin of a standard trait with one method.
fn operator(item: &ItemImpl, op: TokenStream, author: Author) -> Result<TokenStream> {
    let (path, _) = item.trait_.as_ref().expect("it is a trait's impl");
    let mut all = methods(item);
    let (Some(method), None) = (all.next(), all.next()) else {
        return Err(Error::new_spanned(path, "for device code, implement only the method that this trait requires"));
    };
    let mut method = method.clone();
    if listed("Index IndexMut", last_name(path)) {
        // `Index` and `IndexMut` declare `#[track_caller]` for all their impls.
        method.attrs.push(parse_quote!(#[track_caller]));
    }
    Qualify(path).visit_impl_item_fn_mut(&mut method);
    let definitions = original(&method, author).quote(&parse_quote!(Self));
    let callee = quote! {
        fn callee() -> #Sycl::__private::Callee {
            #definitions
            #Sycl::__private::Callee::Function(#Sycl::__private::quoted(__quotation))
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
        let owner =
            if last.ident == "IndexMut" { quote!(::core::ops::Index #arguments) } else { self.0.to_token_stream() };
        if this.ident == "Self" && listed("Output Item IntoIter Error", &member.ident) {
            *ty = parse_quote!(<Self as #owner>::#member);
        }
    }
}
