//! Patterns. They need no slots, since lowering knows the type of what they match.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, BindBy, Comparand, Sequence};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Pat, PatIdent, PatOr, Path, RangeLimits, Result, Token};

use super::expr::{as_literal, last_name, literal_value};
use super::{Quoted, Quoter, is_all_capitals, is_capitalised};
use crate::data::member_name;

/// Whether a pattern may fail. Where it cannot, a name in capitals is a variable and not a constant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refutable {
    No,
    Yes,
}

#[derive(Clone, Copy)]
struct Rules<'a> {
    refutable: Refutable,
    /// The variables that the first alternative of an or-pattern has bound, while a later alternative is quoted.
    bound: Option<&'a [(Ident, tree::Variable)]>,
}

impl Quoter {
    /// Brings the pattern's variables into scope.
    pub(super) fn pattern(&mut self, pat: &Pat, refutable: Refutable) -> Quoted<tree::Pat> {
        self.subpattern(pat, Rules { refutable, bound: None })
    }

    fn subpattern(&mut self, pat: &Pat, rules: Rules) -> Quoted<tree::Pat> {
        let (tree, copy) = self.try_pattern(pat, rules).unwrap_or_else(|error| {
            self.errors.push(error);
            (tree::Pat::Wild, quote!(_))
        });
        Quoted { tree, copy }
    }

    fn try_pattern(&mut self, pat: &Pat, rules: Rules) -> Result<(tree::Pat, TokenStream)> {
        // What a pattern means depends on the edition of its tokens.
        let at = pat.span();
        let unchanged = |tree| (tree, pat.to_token_stream());
        Ok(match pat {
            Pat::Wild(_) | Pat::Rest(_) => unchanged(tree::Pat::Wild),
            Pat::Lit(literal) => unchanged(tree::Pat::Equal(Comparand::Literal(literal_value(&literal.lit)?))),
            Pat::Range(range) => {
                let [start, end] =
                    [&range.start, &range.end].map(|bound| bound.as_deref().map(|bound| self.comparand(bound)));
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                unchanged(tree::Pat::Range { start: start.transpose()?, end: end.transpose()?, inclusive })
            }
            Pat::Ident(binding) if is_variable(binding, rules.refutable) => self.binding(binding, rules)?,
            Pat::Ident(name) => self.named(&name.ident.clone().into(), pat, rules),
            Pat::Path(path) => self.named(&path.path, pat, rules),
            Pat::Paren(inner) => {
                let Quoted { tree, copy } = self.subpattern(&inner.pat, rules);
                (tree, quote_spanned!(at=> (#copy)))
            }
            Pat::Reference(reference) => {
                let Quoted { tree, copy } = self.subpattern(&reference.pat, rules);
                let (and, mutability) = (reference.and_token, reference.mutability);
                (tree::Pat::Deref(Box::new(tree)), quote_spanned!(at=> #and #mutability (#copy)))
            }
            Pat::Tuple(tuple) => {
                let (items, copies) = self.sequence(&tuple.elems, rules);
                (
                    tree::Pat::Tuple { variant: tree::Variant::Named(String::new()), items },
                    quote_spanned!(at=> (#(#copies,)*)),
                )
            }
            Pat::TupleStruct(tuple) => {
                let ((items, copies), path) = (self.sequence(&tuple.elems, rules), &tuple.path);
                (
                    tree::Pat::Tuple { variant: self.variant_in(path, rules), items },
                    quote_spanned!(at=> #path(#(#copies),*)),
                )
            }
            Pat::Slice(slice) => {
                let (items, copies) = self.sequence(&slice.elems, rules);
                (tree::Pat::Slice(items), quote_spanned!(at=> [#(#copies),*]))
            }
            Pat::Struct(record) => {
                let fields = record.fields.iter().map(|field| {
                    let rules =
                        if field.colon_token.is_none() { Rules { refutable: Refutable::No, ..rules } } else { rules };
                    let (Quoted { tree, copy }, member) = (self.subpattern(&field.pat, rules), &field.member);
                    ((member_name(member), tree), quote_spanned!(at=> #member: #copy,))
                });
                let ((fields, copies), path, rest): ((_, TokenStream), _, _) =
                    (fields.unzip(), &record.path, &record.rest);
                (
                    tree::Pat::Struct { variant: self.variant_in(path, rules), fields },
                    quote_spanned!(at=> #path { #copies #rest }),
                )
            }
            Pat::Or(alternatives) => self.alternatives(alternatives, rules),
            _ => return Err(Error::new_spanned(pat, "this kind of pattern cannot be used in device code")),
        })
    }

    fn binding(&mut self, binding: &PatIdent, rules: Rules) -> Result<(tree::Pat, TokenStream)> {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        let variable = match rules
            .bound
            .map(|bound| Vec::from_iter(bound.iter().filter(|(name, _)| name == ident)))
            .as_deref()
        {
            Some([(_, variable)]) => *variable,
            Some([_, ..]) => {
                return Err(Error::new(ident.span(), "two variables of this pattern are spelled alike; rename one"));
            }
            _ => {
                let variable = tree::Variable(self.name());
                self.scope.declare(ident, variable);
                variable
            }
        };
        self.mutable.extend(mutability.map(|_| variable));
        self.captures.watched.extend(mutability.map(|_| variable));
        let by = match (by_ref.is_some(), mutability.is_some()) {
            (false, false) => BindBy::Default,
            (false, true) => BindBy::Value,
            (true, false) => BindBy::Ref,
            (true, true) => BindBy::RefMut,
        };
        let (and, copy) = subpat
            .as_ref()
            .map(|(_, pat)| self.subpattern(pat, rules))
            .map(|and| (Box::new(and.tree), and.copy))
            .unzip();
        // With `@`, the name cannot turn out to be a constant's.
        let copy = copy.unwrap_or(quote_spanned!(ident.span()=> _));
        Ok((tree::Pat::Bind { variable, by, and }, quote_spanned!(ident.span()=> #by_ref #mutability #ident @ #copy)))
    }

    fn variant_in(&mut self, path: &Path, rules: Rules) -> tree::Variant {
        // Only a parameter's pattern gets this far without a fact.
        if rules.bound.is_some() && self.is_unsure(path) {
            self.errors.push(Error::new_spanned(path, "in device code, match this with a `let` inside the body"));
        }
        self.variant(path)
    }

    /// A constant or a unit variant.
    fn named(&mut self, path: &Path, pat: &Pat, rules: Rules) -> (tree::Pat, TokenStream) {
        if is_all_capitals(last_name(path)) {
            return (tree::Pat::Equal(self.pattern_constant(pat)), pat.to_token_stream());
        }
        // With braces, it cannot turn out to be a constant or a variable.
        (
            tree::Pat::Struct { variant: self.variant_in(path, rules), fields: vec![] },
            quote_spanned!(pat.span()=> #path {}),
        )
    }

    fn comparand(&mut self, bound: &Expr) -> Result<Comparand> {
        as_literal(bound).map_or_else(|| Ok(self.pattern_constant(bound)), |literal| literal.map(Comparand::Literal))
    }

    fn pattern_constant(&mut self, path: &impl ToTokens) -> Comparand {
        let (fact, copy) = self.constant(path, path.span());
        self.preamble.extend(quote!(#copy;));
        Comparand::Constant(fact)
    }

    fn sequence(&mut self, pats: &Punctuated<Pat, Token![,]>, rules: Rules) -> (Sequence, Vec<TokenStream>) {
        let mut items = Sequence { before: vec![], rest: None, after: vec![] };
        let copies = pats.iter().map(|pat| {
            let Quoted { tree, copy } = self.subpattern(pat, rules);
            let inner = if let Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) = pat { inner } else { pat };
            match inner {
                Pat::Rest(_) => items.rest = Some(Box::new(tree)),
                _ if items.rest.is_none() => items.before.push(tree),
                _ => items.after.push(tree),
            }
            copy
        });
        let copies = copies.collect();
        (items, copies)
    }

    fn alternatives(&mut self, alternatives: &PatOr, rules: Rules) -> (tree::Pat, TokenStream) {
        let depth = self.scope.depth();
        let first = self.subpattern(&alternatives.cases[0], rules);
        let bound = self.scope.since(depth);
        let rules = Rules { bound: rules.bound.or(Some(&bound)), ..rules };
        let others = alternatives.cases.iter().skip(1).map(|case| self.subpattern(case, rules));
        let (cases, copies): (_, Vec<_>) = [first].into_iter().chain(others).map(|case| (case.tree, case.copy)).unzip();
        (tree::Pat::Or(cases), quote_spanned!(alternatives.span()=> (#(#copies)|*)))
    }
}

fn is_variable(pat: &PatIdent, refutable: Refutable) -> bool {
    let is_decorated = pat.by_ref.is_some() || pat.mutability.is_some() || pat.subpat.is_some();
    is_decorated || !is_capitalised(&pat.ident) || refutable == Refutable::No && is_all_capitals(&pat.ident)
}
