//! Checks that no inherent method without a twin hides a method of a marked impl or of a derive.
//!
//! The check calls each of the trait's methods by name, where the type has no such method but an unmarked inherent one
//! or, at the last step of rustc's search, a probe. Two things take the others out of sight:
//!
//! - Each marked inherent impl has a *switch*, which is a bound that always holds. The check assumes that it does not.
//! - The check is in a module with no trait in scope. Such a module cannot name the bounds of a generic type, so the
//!   marked impls of traits for that type have a switch too.
//!
//! A blanket impl names no type to check, so only [`lints`](super::lints) covers its methods.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, DeriveInput, Expr, Generics, ItemImpl, ItemTrait, Path, Result, Token, TraitItem, Type, Visibility,
    WherePredicate, parse_quote,
};

use crate::body::last_name;
use crate::bounds::twin_trait;
use crate::bundle::Static;
use crate::implementation::methods;
use crate::twin::mentions;
use crate::{Sycl, bare, derive, is_rustdoc_or_editor, quiet};

/// The key of the switch that all inherent impls share.
const INHERENT: u64 = 0;

/// The key of the switch for a generic type's impls of traits. Those for other types stay on, since bounds need them.
/// To that end `Outer<Outer<T>>` counts as another than `Outer<T>`.
fn key(ty: &Type) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Type::Path(ty) = ty {
        let last = ty.path.segments.last().expect("a path has a segment");
        (&last.ident, mentions(&last.arguments, &last.ident.to_string())).hash(&mut hasher);
    }
    hasher.finish()
}

fn switch(key: u64, state: TokenStream) -> WherePredicate {
    // Without the `for`, rustc would refuse a bound that is false.
    parse_quote!(for<'__any> (): #Sycl::__private::hiding::Switch<#key, Is = #Sycl::__private::hiding::#state>)
}

fn add_switch(generics: &mut Generics, key: u64) {
    if !is_rustdoc_or_editor() {
        generics.make_where_clause().predicates.push(switch(key, quote!(On)));
    }
}

pub(crate) fn switch_inherent(item: &mut ItemImpl) {
    add_switch(&mut item.generics, INHERENT);
}

fn referent(ty: &Type) -> &Type {
    match bare(ty) {
        Type::Reference(reference) => referent(&reference.elem),
        ty => ty,
    }
}

fn params(generics: &Generics) -> impl Iterator<Item = &Ident> {
    generics.type_params().map(|param| &param.ident).chain(generics.const_params().map(|param| &param.ident))
}

fn is_generic(ty: &Type, generics: &Generics) -> bool {
    params(generics).any(|param| mentions(ty, &param.to_string()))
}

/// Whether the impl is for a type parameter, or for a reference to one.
fn is_blanket(item: &ItemImpl) -> bool {
    matches!(referent(&item.self_ty), Type::Path(ty) if params(&item.generics).any(|param| ty.path.is_ident(param)))
}

/// A macro with the name of the trait, through which its impls learn the names of its methods. `rules` are its others.
pub(crate) fn trait_macro(item: &ItemTrait, rules: TokenStream) -> TokenStream {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let names = item.items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) if method.sig.receiver().is_some() => {
            let (conditions, name) =
                (method.attrs.iter().filter(|attr| attr.path().is_ident("cfg")), &method.sig.ident);
            Some(quote!(#(#conditions)* #name))
        }
        _ => None,
    });
    let (vis, name, quiet) = (&item.vis, &item.ident, quiet());
    let unique = format_ident!("__methods_of_{}_{}", name.unraw(), COUNT.fetch_add(1, Ordering::Relaxed));
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)] #quiet #export
        macro_rules! #unique {
            #rules
            ($callback:path; $($rest:tt)*) => { $callback! { #(#names)*; $($rest)* } };
        }
        #[doc(hidden)] #quiet #vis use #unique as #name;
    }
}

/// The path of the [macro](trait_macro) of a marked trait, for one of its impls.
pub(crate) fn macro_of_trait(item: &ItemImpl) -> Option<Path> {
    let mut path = item.trait_.as_ref().expect("it is a trait's impl").0.clone();
    let arguments = std::mem::take(&mut path.segments.last_mut().expect("a path has a segment").arguments);
    // The library's `Operator` has none, which would clash with that of a trait of the user's by the same name.
    let has = |name: &str| methods(item).any(|method| method.sig.ident == name);
    (arguments.is_none() || !has("identity") || !has("combine")).then_some(path)
}

/// Gives an impl of a trait its switch, and returns its check. `is_marked` says that the trait is no standard one.
pub(crate) fn check(item: &mut ItemImpl, is_marked: bool) -> TokenStream {
    if is_blanket(item) {
        return TokenStream::new();
    }
    let header = ItemImpl { attrs: vec![], items: vec![], ..item.clone() };
    let (path, _) = header.trait_.as_ref().expect("it is a trait's impl");
    let (ty, name) = (referent(&header.self_ty), last_name(path));
    let is_generic = is_generic(ty, &item.generics);
    if is_generic {
        add_switch(&mut item.generics, key(ty));
    }

    let callback = quote!(#Sycl::__private::inherent_methods_are_marked);
    let written = Vec::from_iter(methods(item).map(|method| &method.sig.ident));
    if is_marked && let Some(path) = macro_of_trait(item) {
        return quote!(#path! { #callback; #header });
    }
    let names = match &*name.to_string() {
        _ if is_marked => quote!(#(#written)*),
        "Clone" => quote!(clone),
        "PartialOrd" => quote!(partial_cmp),
        "IntoIterator" => quote!(into_iter),
        "ExactSizeIterator" => quote!(len),
        "Iterator" if is_generic => quote!(into_iter),
        // An impl of `ExactSizeIterator` need not be marked.
        "Iterator" => quote!(into_iter len),
        _ => TokenStream::new(),
    };
    let twins = twin_trait(name).filter(|_| !is_marked);
    let others = twins.map(|twins| quote!(#Sycl::__private::#twins! { #callback; #header }));
    quote!(#callback! { #names; #header } #others)
}

/// Returns the checks for a type's derives. If it is generic, they get a switch, which the type itself then loses.
pub(crate) fn check_derives(item: &mut DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    let is_generic = params(&item.generics).next().is_some();
    for attr in item.attrs.iter_mut().filter(|attr| attr.path().is_ident("derive")) {
        // `Copy` changes how `Clone` is derived, so the two stay together.
        let (ours, others): (Vec<_>, Vec<_>) =
            derive::paths(attr)?.partition(|path| derive::is_standard(path, "Clone Copy PartialOrd Ord"));
        if is_generic {
            *attr = parse_quote!(#[derive(#(#others),*)]);
        }
        derived.extend(ours);
    }
    let (name, (params, args, bounds)) = (&item.ident, item.generics.split_for_impl());
    let check = |path| check(&mut parse_quote!(impl #params #path for #name #args #bounds {}), false);
    let checks = derived.iter().map(check).collect();
    if is_generic && !derived.is_empty() {
        let key = key(&parse_quote!(#name));
        add_switch(&mut item.generics, key);
        item.attrs
            .splice(..0, [parse_quote!(#[derive(#(#derived),*)]), parse_quote!(#[#Sycl::__private::without_switch])]);
    }
    Ok(checks)
}

pub(crate) fn without_switch(mut item: DeriveInput) -> DeriveInput {
    if let Some(clause) = &mut item.generics.where_clause {
        clause.predicates = clause.predicates.iter().filter(|it| !mentions(it, "__any")).cloned().collect();
    }
    item
}

/// Writes out `Self`.
pub(super) struct SelfType<'a>(pub &'a Type);

impl VisitMut for SelfType<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// An impl's generics, for a free function. That cannot have the bounds on `Self::Item` and the like.
pub(super) fn free_generics(item: &ItemImpl) -> Generics {
    let mut generics = item.generics.clone();
    SelfType(&item.self_ty).visit_generics_mut(&mut generics);
    let clause = generics.make_where_clause();
    clause.predicates = clause.predicates.iter().filter(|it| !mentions(it, "Self")).cloned().collect();
    generics
}

/// Puts `_` for these generic parameters in a type.
struct Open<'a>(&'a Generics);

impl VisitMut for Open<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if params(self.0).any(|param| path.path.is_ident(param)) => *ty = parse_quote!(_),
            Type::Path(path) if path.qself.is_some() => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_expr_mut(&mut self, _: &mut Expr) {}
}

/// Expands `names; impl Trait for Type {}` into the check.
pub(crate) fn expand(input: ParseStream) -> Result<TokenStream> {
    let mut methods = Vec::new();
    while input.parse::<Option<Token![;]>>()?.is_none() {
        methods.push((input.call(Attribute::parse_outer)?, input.parse::<Ident>()?));
    }
    let item: ItemImpl = input.parse()?;
    if methods.is_empty() {
        return Ok(TokenStream::new());
    }
    let at = last_name(&item.trait_.as_ref().expect("it is a trait's impl").0).span();
    methods.iter_mut().for_each(|(_, name)| name.set_span(Span::call_site().located_at(at)));
    let (declarations, calls) = probes(&methods);
    let (mut ty, quiet, off) = (referent(&item.self_ty).clone(), quiet(), switch(INHERENT, quote!(Off)));
    let mut generics = free_generics(&item);

    let check = if is_generic(&ty, &generics) {
        let mut open = ty.clone();
        Open(&item.generics).visit_type_mut(&mut open);
        generics.make_where_clause().predicates.extend([off.clone(), switch(key(&ty), quote!(Off))]);
        let (params, _, bounds) = generics.split_for_impl();
        // With its arguments still open, the type has the inherent methods of all its instances.
        quote! {
            #declarations
            fn __check #params(__instance: &mut #ty) #bounds {
                loop {}
                let __open: &mut #open = __sycl::any();
                #calls
                __open = __instance;
            }
        }
    } else {
        Static::default().visit_type_mut(&mut ty);
        quote! {
            mod __probe {
                #declarations
                pub(super) trait Names { type This: ?::core::marker::Sized; }
                #[no_implicit_prelude]
                mod without_traits {
                    use super::*;
                    fn check() where #off {
                        loop {}
                        let __instance: &mut <() as Names>::This = __sycl::any();
                        let __open = __instance;
                        #calls
                    }
                }
            }
            impl __probe::Names for () { type This = #ty; }
        }
    };
    Ok(quote!(#quiet const _: () = { #check };))
}

/// The items that declare a probe for each method, and the statements that call them on `*__open`. The methods of
/// standard types that have twins are passed over, as `*__instance` shows them.
fn probes(methods: &[(Vec<Attribute>, Ident)]) -> (TokenStream, TokenStream) {
    let (mut declarations, mut probes, mut calls) = (TokenStream::new(), TokenStream::new(), TokenStream::new());
    for (conditions, name) in methods {
        let (has_twin, check) = (crate::standard::twin_marker(name), format_ident!("__{}_is_absent", name.unraw()));
        let message = format!("an inherent `{name}` hides this trait's on the host; put #[device] on its impl too");
        declarations.extend(quote! {
            #[diagnostic::on_unimplemented(message = #message)] trait #check {}
            #[diagnostic::do_not_recommend] impl #check for __sycl::hiding::Absent {}
            fn #check(_: impl #check) {}
        });
        probes.extend(quote! {
            fn #name(&mut self) -> __sycl::hiding::Absent { loop {} }
            fn #has_twin<T>(&self, value: T) -> T { loop {} }
        });
        calls.extend(quote_spanned! {name.span()=>
            #(#conditions)* #check((*__sycl::receiver(__instance).#has_twin(__open)).#name());
        });
    }
    let declarations = quote! {
        use #Sycl::__private::{self as __sycl, methods::*};
        #declarations
        trait __Probes { #probes }
        impl<T: ?::core::marker::Sized> __Probes for T {}
    };
    (declarations, calls)
}
