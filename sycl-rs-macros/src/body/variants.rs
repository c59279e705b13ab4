//! Finds which variant a path leads to. Unless it names the enum too, `use … as` may have changed the name.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sycl_rs_syntax::Variant;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ExprPath, Pat, Path, parse_quote};

use super::{MAX_SIGNATURE, Quoter, is_all_capitals, is_capitalised, last_name};
use crate::bounds::listed;

impl Quoter {
    pub(super) fn variant(&self, path: &Path) -> Variant {
        let name = last_name(path).unraw().to_string();
        match self.variants.get(&path.to_token_stream().to_string()) {
            Some(&fact) => Variant::Imported(name, fact),
            None => Variant::Named(name),
        }
    }

    /// Whether a path may lead to a variant of another name, and has no fact yet that would say so.
    pub(super) fn is_unsure(&self, path: &Path) -> bool {
        let has_enum = path.segments.iter().rev().nth(1).is_some_and(|owner| is_capitalised(&owner.ident));
        let is_standard = path.segments.len() > 1 && listed("std core", &path.segments[0].ident);
        !self.library
            && !has_enum
            && !is_standard
            && !path.is_ident("Self")
            && matches!(self.variant(path), Variant::Named(_))
    }

    /// Makes the fact for a path that needs one, from a closure that `note` takes. Returns the call of that.
    fn ask(&mut self, path: &Path, note: TokenStream, closure: TokenStream, at: Span) -> Option<TokenStream> {
        let slot = self.is_unsure(path).then(|| self.facts.slot(at))?;
        let fact = self.facts.add(quote_spanned!(at=> #slot.own_name()));
        self.variants.insert(path.to_token_stream().to_string(), fact);
        // The closure only names a variant, and so captures nothing, as `note` requires.
        Some(quote!((unsafe { __sycl::#note(#slot, #closure) })))
    }

    fn value_of(&mut self, path: &Path, at: Span) -> Option<TokenStream> {
        self.ask(path, quote!(variant_value), quote_spanned!(at=> || #path), at)
    }

    /// A unit value or a tuple's constructor, and its copy.
    pub(super) fn variant_value(&mut self, path: &ExprPath, at: Span) -> (Variant, TokenStream) {
        let copy = path.qself.is_none().then(|| self.value_of(&path.path, at)).flatten();
        (self.variant(&path.path), copy.unwrap_or_else(|| path.to_token_stream()))
    }

    /// Makes the fact for a path that is followed by braces. The caller gives the result the type that the path builds.
    pub(super) fn variant_test(&mut self, path: &Path, at: Span) -> Option<TokenStream> {
        let closure = quote_spanned!(at=> |__value| match *__value { #path { .. } => true, _ => false });
        self.ask(path, quote!(variant_test), closure, at)
    }

    /// Statements that make the facts for the paths in a pattern, which is matched with `*__matched`.
    pub(super) fn pattern_variants(&mut self, pat: &Pat) -> TokenStream {
        let statement = |(part, whole): (Pat, Pat)| {
            let (path, at) = (path_of(&part)?, part.span());
            let built = match &part {
                Pat::Struct(_) => self.variant_test(&path, at)?,
                Pat::TupleStruct(tuple) if tuple.elems.len() > MAX_SIGNATURE => self.variant_test(&path, at)?,
                _ => self.value_of(&path, at).map(|value| quote!(__sycl::slot_of(&#value).builds(__sycl::slot())))?,
            };
            Some(quote!(if let #whole = *__matched { __sycl::same(#built, &__part) }))
        };
        parts(pat).into_iter().filter_map(statement).collect()
    }
}

/// The path of a pattern for a struct or a variant.
fn path_of(pat: &Pat) -> Option<Path> {
    let is_unit = |path: &Path| is_capitalised(last_name(path)) && !is_all_capitals(last_name(path));
    match pat {
        Pat::Struct(record) if record.qself.is_none() => Some(record.path.clone()),
        Pat::TupleStruct(tuple) if tuple.qself.is_none() => Some(tuple.path.clone()),
        Pat::Path(unit) if unit.qself.is_none() => Some(unit.path.clone()).filter(is_unit),
        Pat::Ident(unit) if unit.subpat.is_none() && unit.by_ref.is_none() && unit.mutability.is_none() => {
            Some(unit.ident.clone().into()).filter(is_unit)
        }
        _ => None,
    }
}

/// Each part of a pattern that has a path, with a pattern for the whole that binds that part to `__part`.
fn parts(pat: &Pat) -> Vec<(Pat, Pat)> {
    match pat {
        Pat::Or(alternatives) => return alternatives.cases.iter().flat_map(parts).collect(),
        Pat::Guard(guarded) => return parts(&guarded.pat),
        _ => {}
    }
    let mut all = Vec::from_iter(path_of(pat).map(|path| (pat.clone(), parse_quote!(__part @ #path { .. }))));
    for (index, child) in children(&mut pat.clone()).into_iter().enumerate() {
        all.extend(parts(child).into_iter().map(|(part, inner)| {
            let mut whole = pat.clone();
            *children(&mut whole)[index] = inner;
            (part, whole)
        }));
    }
    all
}

fn children(pat: &mut Pat) -> Vec<&mut Pat> {
    match pat {
        Pat::Ident(binding) => binding.subpat.iter_mut().map(|(_, pat)| &mut **pat).collect(),
        Pat::Paren(inner) => vec![&mut inner.pat],
        Pat::Reference(reference) => vec![&mut reference.pat],
        Pat::Slice(slice) => slice.elems.iter_mut().collect(),
        Pat::Struct(record) => {
            record.fields.iter_mut().filter(|it| it.colon_token.is_some()).map(|it| &mut *it.pat).collect()
        }
        Pat::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter_mut().collect(),
        _ => vec![],
    }
}

/// Whether a pattern has alternatives. Without them, one that cannot fail has no choice of variants.
pub(super) fn has_alternatives(pat: &Pat) -> bool {
    matches!(pat, Pat::Or(_)) || children(&mut pat.clone()).into_iter().any(|child| has_alternatives(child))
}
