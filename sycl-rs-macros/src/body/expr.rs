//! Expressions: which rule applies to each, and the rules for those that build or name values.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind, Fact};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprPath, ExprStruct, Lit, Macro, Path, Result, Stmt, Token, Type, UnOp};

use super::position::{end, start, stretched};
use super::{Quoted, Quoter, is_all_capitals, is_capitalised, self_variable};
use crate::bounds::listed;
use crate::data::member_name;
use crate::{desugar, hiding};

/// The position of an expression, where that changes its copy.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Plain,
    /// The expression is assigned to or borrowed mutably.
    Written,
    /// The expression is a receiver or a scrutinee, so only the types tell whether it is written.
    PerhapsWritten,
    /// The expression is the operand of a cast, from which a literal takes its type.
    Cast,
}

pub(super) type Kind = Quoted<ExprKind>;

impl Context {
    /// The context of the place that this one is part of.
    pub(super) fn of_base(self) -> Self {
        if self == Self::Cast { Self::Plain } else { self }
    }
}

pub(crate) fn last_name(path: &Path) -> &syn::Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// Whether an expression's value is a literal's, perhaps negated.
pub(super) fn ends_in_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Paren(inner) => ends_in_literal(&inner.expr),
        Expr::Group(inner) => ends_in_literal(&inner.expr),
        Expr::Unary(unary) => ends_in_literal(&unary.expr),
        Expr::Block(block) => {
            block.label.is_none()
                && matches!(block.block.stmts.last(), Some(Stmt::Expr(tail, None)) if ends_in_literal(tail))
        }
        _ => false,
    }
}

/// A literal, with the sign before it if there is one. `-128_i8` is one number, and no negation that overflows.
pub(super) fn as_literal(expr: &Expr) -> Option<Result<tree::Literal>> {
    match expr {
        Expr::Lit(literal) => Some(literal_value(&literal.lit)),
        Expr::Paren(inner) => as_literal(&inner.expr),
        Expr::Group(inner) => as_literal(&inner.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => match as_literal(&unary.expr)? {
            Ok(tree::Literal::Number(digits)) if !digits.starts_with('-') => {
                Some(Ok(tree::Literal::Number(format!("-{digits}"))))
            }
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn literal_value(literal: &Lit) -> Result<tree::Literal> {
    Ok(match literal {
        Lit::Bool(value) => tree::Literal::Bool(value.value),
        Lit::Int(number) => tree::Literal::Number(number.base10_digits().into()),
        Lit::Float(number) => tree::Literal::Number(number.base10_digits().into()),
        Lit::Byte(byte) => tree::Literal::Number(byte.value().to_string()),
        _ => {
            return Err(Error::new_spanned(
                literal,
                "device code has no strings or `char`s, outside a panic's message",
            ));
        }
    })
}

impl Quoter {
    pub(super) fn expr(&mut self, expr: &Expr) -> Quoted<tree::Expr> {
        self.expr_in(expr, Context::Plain)
    }

    pub(super) fn boxed(&mut self, expr: &Expr, context: Context) -> (Box<tree::Expr>, TokenStream) {
        let Quoted { tree, copy } = self.expr_in(expr, context);
        (Box::new(tree), copy)
    }

    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> (Vec<tree::Expr>, Vec<TokenStream>) {
        exprs.into_iter().map(|expr| self.expr(expr)).map(|Quoted { tree, copy }| (tree, copy)).unzip()
    }

    /// Notes the type that an expression is coerced to. The call passes on the type that is expected of it.
    pub(super) fn coerced(&mut self, value: Quoted<tree::Expr>, at: Span) -> Quoted<tree::Expr> {
        self.coerced_to(None, value, at)
    }

    /// Does what [`coerced`](Self::coerced) does. The type that a `let` has `written` is repeated before the call sees
    /// the value, so that a mismatch gives only the host's error. A value that has failed stays without a type.
    pub(super) fn coerced_to(
        &mut self,
        written: Option<&Type>,
        value: Quoted<tree::Expr>,
        at: Span,
    ) -> Quoted<tree::Expr> {
        let Quoted { tree, copy } = value;
        use ExprKind::*;
        if matches!(
            tree.kind,
            Closure(_) | Literal(..) | Tuple(_) | Array(_) | Repeat { .. } | Construct { .. } | Compare(..) | Cast(..)
        ) {
            return Quoted { tree, copy };
        }
        let (slot, ty) = self.facts.read("witness", at);
        let tree = tree::Expr { at: tree.at, kind: Coerce(Box::new(tree), ty) };
        let value = Ident::new("__value", Span::mixed_site().located_at(at));
        let copy = match written {
            Some(ty) => quote_spanned!(at=> ({ let #value: #ty = #copy; __sycl::is(#slot, #value); #value })),
            None => quote_spanned!(at=> __sycl::is(#slot, #copy)),
        };
        Quoted { tree, copy }
    }

    /// The parts of a tuple or an array, each of which Rust coerces by itself.
    fn parts<'a>(&mut self, parts: impl IntoIterator<Item = &'a Expr>) -> (Vec<tree::Expr>, Vec<TokenStream>) {
        let part = |expr| {
            let quoted = self.expr(expr);
            self.coerced(quoted, start(expr))
        };
        parts.into_iter().map(part).map(|Quoted { tree, copy }| (tree, copy)).unzip()
    }

    /// An expression, whose copy may need the statements of the current [chain](super::chain) before it.
    pub(super) fn link(&mut self, expr: &Expr, context: Context) -> Quoted<tree::Expr> {
        let rewritten = match expr {
            Expr::Paren(inner) => {
                // To rustc, an operation starts at the parenthesis around it.
                let mut quoted = self.expr_in(&inner.expr, context);
                if matches!(*inner.expr, Expr::Binary(_) | Expr::Unary(_) | Expr::Index(_) | Expr::Paren(_)) {
                    quoted.tree.at = self.position(start(expr));
                }
                return quoted;
            }
            Expr::Group(inner) => return self.expr_in(&inner.expr, context),
            Expr::ForLoop(repetition) => Some(Ok(desugar::for_loop(repetition, &mut self.temporaries))),
            Expr::Try(attempt) => Some(Ok(desugar::question_mark(attempt, &mut self.temporaries))),
            Expr::Range(range) => Some(Ok(desugar::range(range))),
            Expr::MethodCall(call) => desugar::expect(call, &mut self.temporaries),
            Expr::Assign(assign) => desugar::destructuring(assign, &mut self.temporaries).map(Ok),
            Expr::Macro(call) => self.standard_macro(&call.mac),
            _ => None,
        };
        let at = if let Expr::MethodCall(call) = expr { call.method.span() } else { start(expr) };
        let kind = match rewritten {
            Some(Ok(rewritten)) => return self.expr(&rewritten),
            Some(Err(error)) => Err(error),
            None => self.kind(expr, context, at),
        };
        let Quoted { tree: kind, copy } = kind.unwrap_or_else(|error| {
            // In the copy, the error has a type that causes no further errors.
            Quoted { tree: ExprKind::Tuple(vec![]), copy: wrap(error.into_compile_error(), at) }
        });
        let tree = tree::Expr { kind, at: self.position(at) };
        Quoted { copy: self.note_if_copy(&tree, copy, at), tree }
    }

    /// Rewrites any macro but those that the tree has a node for.
    fn standard_macro(&mut self, mac: &Macro) -> Option<Result<Expr>> {
        let has_node = listed("panic print println eprint eprintln", last_name(&mac.path));
        let rewritten = (!has_node).then(|| desugar::standard_macro(mac, &mut self.temporaries));
        if !self.library && !matches!(rewritten, Some(Err(_))) {
            self.preamble.extend(hiding::macros::is_standard(&mac.path));
        }
        rewritten
    }

    fn kind(&mut self, expr: &Expr, context: Context, at: Span) -> Result<Kind> {
        if let Some(literal) = as_literal(expr) {
            return Ok(self.literal(literal?, expr, context, at));
        }
        let refuse = |why: &str| Err(Error::new(at, why));
        let (tree, copy) = match expr {
            Expr::Path(path) => return Ok(self.path(path, at)),
            Expr::Const(_) => {
                let (fact, copy) = self.constant(expr, at);
                (ExprKind::Constant(fact), copy)
            }
            Expr::Tuple(tuple) => {
                let (items, copies) = self.parts(&tuple.elems);
                (ExprKind::Tuple(items), quote_spanned!(at=> (#(#copies,)*)))
            }
            Expr::Array(array) if array.elems.is_empty() => {
                return refuse("write an empty array as `[value; 0]` in device code");
            }
            Expr::Array(array) => {
                let (items, copies) = self.parts(&array.elems);
                (ExprKind::Array(items), quote_spanned!(at=> [#(#copies),*]))
            }
            Expr::Repeat(repeat) => {
                let (element, count) = (self.expr(&repeat.expr), &repeat.len);
                let Quoted { tree, copy } = self.coerced(element, at);
                let (slot, len) = self.facts.read("length", at);
                (
                    ExprKind::Repeat { element: Box::new(tree), len },
                    quote_spanned!(at=> __sycl::is(#slot, [#copy; #count])),
                )
            }
            Expr::Struct(literal) => return Ok(self.struct_literal(literal, at)),
            Expr::Field(field) => {
                let ((base, copy), member) = (self.boxed(&field.base, context.of_base()), &field.member);
                self.captures.narrow_use(&base, member_name(member));
                (ExprKind::Field(base, member_name(member)), quote_spanned!(at=> #copy.#member))
            }
            Expr::Reference(reference) => {
                let (mutability, mutable) = (reference.mutability, reference.mutability.is_some());
                let (place, copy) =
                    self.boxed(&reference.expr, if mutable { Context::Written } else { Context::Plain });
                (ExprKind::Borrow { place, mutable }, quote_spanned!(at=> (&#mutability #copy)))
            }

            Expr::Index(index) => return Ok(self.index(index, context, at)),
            Expr::Unary(unary) => return Ok(self.unary(unary, context, at)),
            Expr::Binary(binary) => return Ok(self.binary(binary)),
            Expr::Assign(assign) => return Ok(self.assign(assign, at)),
            Expr::Cast(cast) => return Ok(self.cast(cast)),

            Expr::Call(call) => return self.call(call, at),
            Expr::MethodCall(call) => return Ok(self.method_call(call, at)),
            Expr::Macro(call) => return self.formatting(&call.mac, at),

            Expr::Closure(closure) => return self.closure(closure, at),
            Expr::RawAddr(_) => return refuse("device code cannot have raw pointers"),
            Expr::Async(_) | Expr::Await(_) => return refuse("device code cannot be `async`"),
            _ => return self.control(expr, context, at),
        };
        Ok(Quoted { tree, copy })
    }

    fn literal(&mut self, literal: tree::Literal, expr: &Expr, context: Context, at: Span) -> Kind {
        let (slot, ty) = self.facts.read("scalar", at);
        let copy = if context == Context::Cast {
            // A call would hide the cast's type from the literal, and a block passes it on.
            quote!(('__literal: { if false { break '__literal __sycl::get(#slot) } #expr }))
        } else {
            // The call is kept from seeing the expected type, so that a mismatch gives only the host's error.
            stretched(quote_spanned!(at=> __sycl::is(#slot, #expr)), at, end(expr), at)
        };
        Quoted { tree: ExprKind::Literal(literal, ty), copy }
    }

    /// The slot holds a closure that gives the value, so that the path is resolved where it was written.
    pub(super) fn constant(&mut self, path: &impl ToTokens, at: Span) -> (Fact, TokenStream) {
        let (slot, fact) = self.facts.read("constant", at);
        let closure = quote_spanned!(at=> || __sycl::describe(&#path));
        // The closure only names a constant, and so captures nothing, as `thunk` requires.
        (fact, quote!(({ let __closure = #closure; unsafe { __sycl::thunk(#slot, __closure) } })))
    }

    /// The variables in scope that are spelled as `path` is, and are not known to be shadowed.
    pub(super) fn candidates(&self, path: &ExprPath) -> Vec<(syn::Ident, tree::Variable)> {
        path.path.get_ident().map_or(vec![], |name| self.scope.spelled_as(name))
    }

    fn path(&mut self, path: &ExprPath, at: Span) -> Kind {
        if path.path.is_ident("self") {
            let name = self_variable(at);
            return self.path(&syn::parse_quote!(#name), at);
        }
        let (name, candidates) = (last_name(&path.path), self.candidates(path));
        candidates.iter().for_each(|&(_, variable)| self.captures.note_use(variable));
        let (tree, copy) = match &candidates[..] {
            [(_, variable)] => (ExprKind::Variable(*variable), path.to_token_stream()),
            // Under `macro_rules!`, the same spelling need not be the same variable. rustc knows which it is.
            [_, ..] => {
                let (names, variables): (Vec<_>, Vec<_>) = candidates.into_iter().unzip();
                let indices = 0..names.len();
                let choice = self.facts.add(quote!({ #(let #names = #indices;)* __sycl::Fact::Number(#name) }));
                (ExprKind::Shadowed(variables, choice), path.to_token_stream())
            }
            [] if is_all_capitals(name) => {
                let (fact, copy) = self.constant(path, at);
                (ExprKind::Constant(fact), copy)
            }
            [] if is_capitalised(name) => return self.constructor(path, at),
            [] => return self.function_value(path, at),
        };
        Quoted { tree, copy }
    }

    /// A unit value, or a tuple's constructor as a function. The pattern compiles only if the path names one of those.
    fn constructor(&mut self, path: &ExprPath, at: Span) -> Kind {
        let (value, (built, shape)) = (self.facts.slot(at), self.facts.read("shape", at));
        let proof = quote_spanned!(at=> if let #path { .. } = #value.builds(#built) {});
        let (variant, named) = self.variant_value(path, at);
        Quoted {
            tree: ExprKind::Construct { shape, variant, fields: vec![], base: None },
            copy: quote_spanned!(at=> __sycl::first(__sycl::is(#value, #named), #proof)),
        }
    }

    /// A call of a tuple's constructor, with the same proof.
    pub(super) fn construct(&mut self, path: &ExprPath, args: &Punctuated<Expr, Token![,]>, at: Span) -> Kind {
        let ((fields, copies), (slot, shape)) = (self.exprs(args), self.facts.read("shape", at));
        let fields = fields.into_iter().enumerate().map(|(index, field)| (index.to_string(), field)).collect();
        let proof = quote_spanned!(at=> if let #path(..) = __sycl::get(#slot) {});
        let (variant, named) = self.variant_value(path, at);
        Quoted {
            tree: ExprKind::Construct { shape, variant, fields, base: None },
            copy: quote_spanned!(at=> __sycl::first(__sycl::is(#slot, #named(#(#copies),*)), #proof)),
        }
    }

    fn struct_literal(&mut self, literal: &ExprStruct, at: Span) -> Kind {
        let (values, copies) = self.exprs(literal.fields.iter().map(|field| &field.expr));
        let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
        let (base, rest) = literal.rest.as_ref().map(|base| self.boxed(base, Context::Plain)).unzip();
        let (path, dots, (slot, shape)) = (&literal.path, &literal.dot2_token, self.facts.read("shape", at));
        let fields = members.iter().map(|member| member_name(member)).zip(values).collect();
        let mut copy = quote_spanned!(at=> __sycl::is(#slot, #path { #(#members: #copies,)* #dots #rest }));
        if let Some(tested) = self.variant_test(path, at) {
            copy = quote_spanned!(at=> __sycl::first(#copy, { __sycl::is(#slot, #tested); }));
        }
        Quoted { tree: ExprKind::Construct { shape, variant: self.variant(path), fields, base }, copy }
    }
}

fn wrap(tokens: TokenStream, at: Span) -> TokenStream {
    quote_spanned!(at=> ({ #tokens }))
}
