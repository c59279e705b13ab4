//! Standard traits, to which no twin can be added.
//!
//! Most have one method that matters, and their twin is an impl of `Op<tag, Rhs>`. So wherever device code has a bound
//! such as `T: Add`, it needs `T: Op<tag::Add, T>` beside it.
//! The others have a whole trait of twins, such as `OrdTwin`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Constraint, Error, GenericArgument, Item, Path, PathArguments, PredicateType, Result, Token, Type, TypeImplTrait,
    TypeParam, TypeParamBound, TypeReference, parse_quote,
};

use crate::Sycl;

const WITH_OPERAND: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr AddAssign SubAssign MulAssign DivAssign \
    RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign PartialEq PartialOrd Index IndexMut From Into \
    TryFrom TryInto Sum Product";
const WITHOUT_OPERAND: &str = "Neg Not Clone Default IntoIterator";
const WITH_TWIN_TRAIT: &str = "Iterator DoubleEndedIterator Ord Sum Product";

pub(crate) fn listed(list: &str, name: &syn::Ident) -> bool {
    let name = name.to_string();
    list.split_whitespace().any(|entry| entry == name)
}

/// The name of the trait that has the twins of all this one's methods, if there is one.
pub(crate) fn twin_trait(name: &syn::Ident) -> Option<syn::Ident> {
    listed(WITH_TWIN_TRAIT, name).then(|| format_ident!("{name}Twin"))
}

/// The operand of a standard trait that has one, which is `this` unless it is written.
pub(crate) fn operand(path: &Path, this: &TokenStream) -> Option<TokenStream> {
    let segment = path.segments.last().filter(|segment| listed(WITH_OPERAND, &segment.ident))?;
    Some(match &segment.arguments {
        PathArguments::AngleBracketed(list) if matches!(list.args.first(), Some(GenericArgument::Type(_))) => {
            list.args[0].to_token_stream()
        }
        _ => this.clone(),
    })
}

/// The twin of a standard trait. `this` is the default for its operand; an `impl Trait` has no name to give.
pub(crate) fn standard_trait(path: &Path, this: Option<TokenStream>) -> Option<TokenStream> {
    let tag = &path.segments.last()?.ident;
    let operand = operand(path, &this.unwrap_or_default());
    if operand.as_ref().is_some_and(TokenStream::is_empty) {
        return None;
    }
    if let Some(twin) = twin_trait(tag) {
        return Some(quote!(#Sycl::__private::#twin<#operand>));
    }
    let operand = operand.or_else(|| listed(WITHOUT_OPERAND, tag).then(|| quote!(())))?;
    Some(quote!(#Sycl::__private::Op<#Sycl::__private::tag::#tag, #operand>))
}

pub(crate) fn mirror(bounds: &mut Punctuated<TypeParamBound, Token![+]>, this: Option<TokenStream>) {
    bounds.iter_mut().for_each(|bound| Mirror.visit_type_param_bound_mut(bound));
    for bound in bounds.clone() {
        let TypeParamBound::Trait(bound) = bound else { continue };
        let (lifetimes, mut path) = (bound.lifetimes, bound.path);
        let Some(last) = path.segments.last().map(|segment| segment.ident.clone()) else { continue };
        if last == "IntoIterator" {
            let next = standard_trait(&parse_quote!(Iterator), None);
            bounds.push(parse_quote!(#lifetimes ::core::iter::IntoIterator<IntoIter: #next>));
        }
        // A bare `Float` may as well be a trait of the user's.
        if last == "Float" && listed("num_traits num", &path.segments[0].ident) {
            bounds.push(parse_quote!(#lifetimes #Sycl::__private::FloatTwin));
        }
        // A bound also promises its supertraits' operators.
        let promised = match &*last.to_string() {
            "PartialOrd" => vec![last, format_ident!("PartialEq")],
            "Eq" => vec![format_ident!("PartialEq")],
            "ExactSizeIterator" | "FusedIterator" => vec![format_ident!("Iterator")],
            _ => vec![last],
        };
        for name in promised {
            path.segments.last_mut().expect("it has just been read").ident = name;
            let twin = standard_trait(&path, this.clone());
            bounds.extend(twin.map(|twin| -> TypeParamBound { parse_quote!(#lifetimes #twin) }));
        }
    }
}

/// `#[device(bounds)]`: lets the kernels that host code launches rely on the bounds of its generic parameters.
pub(crate) fn of_host_item(item: &mut Item) -> Result<()> {
    let generics = match item {
        Item::Fn(function) => &mut function.sig.generics,
        Item::Impl(item) => &mut item.generics,
        _ => return Err(Error::new_spanned(item, "#[device(bounds)] goes on a function or an impl")),
    };
    Mirror.visit_generics_mut(generics);
    Ok(())
}

/// Mirrors every bound in the generics or the signature that it visits.
pub(crate) struct Mirror;

impl VisitMut for Mirror {
    fn visit_type_param_mut(&mut self, param: &mut TypeParam) {
        mirror(&mut param.bounds, Some(param.ident.to_token_stream()));
    }

    fn visit_predicate_type_mut(&mut self, predicate: &mut PredicateType) {
        mirror(&mut predicate.bounds, Some(predicate.bounded_ty.to_token_stream()));
    }

    /// The `Item: Ord` of `Iterator<Item: Ord>`.
    fn visit_constraint_mut(&mut self, constraint: &mut Constraint) {
        mirror(&mut constraint.bounds, None);
    }

    /// `&impl A + B` would not parse.
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        visit_mut::visit_type_reference_mut(self, reference);
        if let Type::ImplTrait(bounds) = &*reference.elem {
            *reference.elem = parse_quote!((#bounds));
        }
    }

    fn visit_type_impl_trait_mut(&mut self, ty: &mut TypeImplTrait) {
        mirror(&mut ty.bounds, None);
    }
}
