//! Finds the twin of a function that is named by a path.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sycl_rs_syntax::Fact;
use syn::{ExprPath, PathSegment, Type};

use super::expr::last_name;
use super::facts::late;
use super::{Quoter, is_capitalised};
use crate::bounds::{listed, twin_trait};
use crate::{Sycl, bare, standard, twin};

/// The standard traits whose methods can be called by name, through a trait of the same name that has their twins.
const FORWARDED: &str = "Clone Default From Into TryFrom TryInto PartialOrd IntoIterator";

/// Names of built-in attributes, which an import cannot share with a macro.
const ATTRIBUTES: &str = "allow cfg cold coverage deny deprecated doc expect feature forbid fundamental ignore inline \
    lang link linkage marker naked optimize path repr sanitize stable unstable used warn";

/// The way in which device code uses a function.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Call,
    Value,
}

/// An expression that names a twin.
pub(super) enum Found {
    /// The twin alone, for a call in which no other function can hide it.
    Twin(TokenStream),
    /// A pair of the host's function and the twin.
    Pair(TokenStream),
}

pub(super) struct Callee {
    pub found: Found,
    /// The slot in which the copy notes the twin's callee.
    pub slot: Ident,
    pub fact: Fact,
    /// The `f32` of a path such as `f32::sqrt`, whose twin takes a `Receiver` first.
    pub receiver: Option<TokenStream>,
}

impl Quoter {
    pub(super) fn callee(&mut self, path: &ExprPath, usage: Usage, at: Span) -> Callee {
        let mut renamed = path.clone();
        let last = renamed.path.segments.last_mut().expect("a path has a segment");
        let (name, generics) = (last.ident.clone(), std::mem::take(&mut last.arguments));
        let owner = path.path.segments.iter().rev().nth(1);
        let is_type = |owner: &PathSegment| {
            is_capitalised(&owner.ident)
                || standard::is_primitive(&owner.ident)
                || listed("f16 bf16 i128 u128", &owner.ident)
        };
        let slot = self.facts.slot(at);
        if let Some(companion) = standard::operator(&path.path).filter(|_| !self.library) {
            let reader = self.facts.callee(&slot, false);
            let (found, fact) = self.compared(path, quote_spanned!(at=> #companion::twin), None, reader, usage, at);
            return Callee { found, slot, fact, receiver: None };
        }
        if path.qself.is_none() && !owner.is_some_and(is_type) {
            let reader = self.facts.callee(&slot, !self.library);
            let twin = quote_spanned!(at=> __Callee::twin #generics);
            let (found, fact) = self.compared(path, twin, Some(renamed), reader, usage, at);
            return Callee { found, slot, fact, receiver: None };
        }

        let (standard_type, forwarded) = (standard_type(path), owner.and_then(|owner| forwarded(owner, at)));
        let is_standard = standard_type.is_some() || forwarded.is_some();
        let (reader, twin_name) = (self.read_callee(&name, &slot, is_standard), twin::called_name(&name));
        let twin = match (&standard_type, forwarded, &path.qself) {
            (Some(ty), ..) => quote_spanned!(at=> __sycl::Receiver::<#ty>::#twin_name),
            (_, Some(owner), Some(syn::QSelf { ty, .. })) => quote_spanned!(at=> <#ty as #owner>::#twin_name),
            (_, Some(owner), None) => quote_spanned!(at=> #owner::#twin_name),
            _ => {
                renamed.path.segments.last_mut().expect("a path has a segment").ident = twin_name;
                let mut twin = quote!(#renamed #generics);
                // `Real` has the twins of the methods that it shares with these types, whether or not it is in scope.
                if owner.is_some_and(|owner| listed("f16 bf16", &owner.ident)) {
                    twin = quote!(({ use #Sycl::Real as _; #twin }));
                }
                let (found, fact) = self.compared(path, twin, None, reader, usage, at);
                return Callee { found, slot, fact, receiver: None };
            }
        };
        // Nothing can hide a function that is named through a standard trait, or an inherent one of a standard type.
        let receiver = standard_type.filter(|_| !name.to_string().starts_with("from_"));
        Callee { found: uncompared(path, quote!(#twin #generics), usage), slot, fact: self.facts.add(reader), receiver }
    }

    /// A conversion is chosen by its operand, as an operator is, and so its twin must not help to infer that.
    /// `into_iter` waits as long, and so adds no error to that of a loop over an unmarked iterator.
    /// `is_standard` says that the callee has the name of a standard one.
    pub(super) fn read_callee(&mut self, name: &Ident, slot: &Ident, is_standard: bool) -> TokenStream {
        let waits = listed("from into try_from try_into", name) || name == "into_iter" && !self.library;
        if !waits {
            return self.facts.callee(slot, !self.library && !is_standard);
        }
        let late = late(slot.span());
        quote_spanned!(slot.span()=> __sycl::deferred(#late, #slot).callee())
    }

    /// Notes the function that the host would call beside the twin, so that the fact can say if they belong together.
    /// `import` is the path of a free function, whose twin is in its companion.
    fn compared(
        &mut self,
        path: &ExprPath,
        twin: TokenStream,
        import: Option<ExprPath>,
        reader: TokenStream,
        usage: Usage,
        at: Span,
    ) -> (Found, Fact) {
        if self.library {
            let with_companion = |expr| self.with_companion(import, expr, quote!(__sycl::slot::<()>()), at);
            let found = match uncompared(path, twin, usage) {
                Found::Twin(twin) => Found::Twin(with_companion(twin)),
                Found::Pair(pair) => Found::Pair(with_companion(pair)),
            };
            return (found, self.facts.add(reader));
        }
        let slot = self.facts.slot(at);
        let fact = self.facts.add(quote_spanned!(at=> __sycl::hiding::twin_of(#slot, #reader)));
        let pair = quote_spanned!(at=> __sycl::is(#slot, (#path, #twin)));
        (Found::Pair(self.with_companion(import, pair, slot, at)), fact)
    }

    /// Gives an expression the type `__Callee`, which is the companion of a free function.
    ///
    /// `use` brings that in. If there is none, an outer alias shows through: that of a standard function with this
    /// name, or one that explains. `pair` is the slot that `expr` fills. A name that means nothing leaves that without
    /// a type, and so gets no error besides the host's.
    fn with_companion(
        &self,
        import: Option<ExprPath>,
        expr: TokenStream,
        pair: impl ToTokens,
        at: Span,
    ) -> TokenStream {
        let Some(mut import) = import else { return expr };
        let name = last_name(&import.path).clone();
        let fallback = standard::function(&import.path).unwrap_or_else(|| quote_spanned!(at=> __sycl::Unmarked));
        // A variable of the host cannot be imported. Hygiene hides it, and a macro gives the import something to find.
        let mut decoy = None;
        if !self.library && import.path.get_ident().is_some() && !listed(ATTRIBUTES, &name) {
            import.path.segments[0].ident.set_span(Span::mixed_site().located_at(name.span()));
            decoy = Some(quote!(macro_rules! #import { () => {} }));
        }
        let found = Ident::new("__found", Span::mixed_site().located_at(at));
        quote_spanned! {at=> ({
            type __Callee = #fallback;
            {
                let #found = #expr;
                #decoy
                use #import as __Callee;
                #pair.marked::<__Callee>();
                #found
            }
        })}
    }
}

fn uncompared(path: &ExprPath, twin: TokenStream, usage: Usage) -> Found {
    match usage {
        Usage::Call => Found::Twin(twin),
        Usage::Value => Found::Pair(quote!((#path, #twin))),
    }
}

/// The trait that has the twins of a standard trait's methods.
fn forwarded(owner: &PathSegment, at: Span) -> Option<TokenStream> {
    let (name, arguments) = (&owner.ident, &owner.arguments);
    let twin = twin_trait(name).map(|twin| quote_spanned!(at=> __sycl::#twin #arguments));
    twin.or_else(|| listed(FORWARDED, name).then(|| quote_spanned!(at=> __sycl::forward::#owner)))
}

/// The standard type whose inherent method a path names.
fn standard_type(path: &ExprPath) -> Option<TokenStream> {
    let name = last_name(&path.path);
    let (owner, written) = match &path.qself {
        _ if !standard::is_method(name) => return None,
        Some(qself) if qself.position > 0 => return None,
        Some(qself) => match bare(&qself.ty) {
            Type::Path(ty) => (ty.path.segments.last()?, ty.to_token_stream()),
            ty @ (Type::Slice(_) | Type::Array(_)) => return Some(ty.to_token_stream()),
            _ => return None,
        },
        None => path.path.segments.iter().rev().nth(1).map(|owner| (owner, owner.to_token_stream()))?,
    };
    match &*owner.ident.to_string() {
        "Option" if owner.arguments.is_none() => Some(quote!(::core::option::Option<_>)),
        "Result" if owner.arguments.is_none() => Some(quote!(::core::result::Result<_, _>)),
        "Ordering" => Some(quote!(::core::cmp::Ordering)),
        "Option" | "Result" | "f32" | "f64" => Some(written),
        // For all but floats, these belong to `Ord`.
        _ => (standard::is_primitive(&owner.ident) && !listed("min max clamp", name)).then_some(written),
    }
}
