//! Operators. Each stays in the copy, so that inference is the host's, and slots on its operands give its callee.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sycl_rs_syntax::{BinaryOp, CompareOp, ExprKind, Fact, UnaryOp};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprAssign, ExprBinary, ExprCast, ExprIndex, ExprUnary, Type, UnOp};

use super::expr::{Context, Kind, ends_in_literal};
use super::facts::late;
use super::position::{in_place_of, start};
use super::{Quoted, Quoter};

enum Class {
    And,
    Or,
    Compare(CompareOp),
    Compute(BinaryOp),
    Update(BinaryOp),
}

fn classify(op: &BinOp) -> Class {
    macro_rules! table {
        (compare: $($compare:ident)*; compute: $($compute:ident $update:ident),*) => {
            match op {
                BinOp::And(_) => Class::And,
                BinOp::Or(_) => Class::Or,
                $(BinOp::$compare(_) => Class::Compare(CompareOp::$compare),)*
                $(BinOp::$compute(_) => Class::Compute(BinaryOp::$compute),
                BinOp::$update(_) => Class::Update(BinaryOp::$compute),)*
                _ => unreachable!("Rust has no other binary operator"),
            }
        };
    }
    table! {
        compare: Eq Ne Lt Le Gt Ge;
        compute: Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign, BitAnd BitAndAssign,
            BitOr BitOrAssign, BitXor BitXorAssign, Shl ShlAssign, Shr ShrAssign
    }
}

/// Whether an operator is a compound assignment, such as `+=`.
pub(crate) fn is_update(op: &BinOp) -> bool {
    matches!(classify(op), Class::Update(_))
}

/// The copy of an operand, which notes its type in a slot.
fn as_value(operand: &Expr, slot: &Ident, copy: &TokenStream) -> TokenStream {
    in_place_of(operand, quote!(__sycl::is), quote!(#slot, #copy), slot.span())
}

/// Does what [`as_value`] does for an operand that is not moved.
fn as_place(operand: &Expr, slot: &Ident, copy: &TokenStream) -> TokenStream {
    in_place_of(operand, quote!(*__sycl::place), quote_spanned!(slot.span()=> #slot, &#copy), slot.span())
}

impl Quoter {
    /// The callee of the standard trait `tag` for the types in two slots.
    fn operator(&mut self, tag: &str, [left, right]: &[impl ToTokens; 2], at: Span) -> Fact {
        let read = Ident::new(if tag.starts_with("Index") { "index_callee" } else { "callee" }, at);
        let (tag, late) = (format_ident!("{tag}", span = at), late(at));
        self.facts.add(quote_spanned!(at=> __sycl::operator(#late, __sycl::tag::#tag, #left, #right).#read()))
    }

    fn operand_slots(&mut self, at: Span) -> [Ident; 2] {
        [self.facts.slot(at), self.facts.slot(at)]
    }

    pub(super) fn unary(&mut self, ExprUnary { op, expr, .. }: &ExprUnary, context: Context, at: Span) -> Kind {
        let (kind, tag) = match op {
            UnOp::Neg(_) => (UnaryOp::Neg, "Neg"),
            UnOp::Not(_) => (UnaryOp::Not, "Not"),
            _ => {
                let (reference, copy) = self.boxed(expr, context.of_base());
                return Quoted { tree: ExprKind::Deref(reference), copy: quote_spanned!(at=> (#op #copy)) };
            }
        };
        if ends_in_literal(expr) {
            let (operand, copy) = self.boxed(expr, context);
            return Quoted { tree: ExprKind::Unary(kind, operand, None), copy: quote_spanned!(at=> (#op #copy)) };
        }
        let (operand, copy) = self.boxed(expr, Context::Plain);
        let slot = self.facts.slot(at);
        let callee = self.operator(tag, &[quote!(#slot), quote!(__sycl::slot::<()>())], at);
        Quoted {
            tree: ExprKind::Unary(kind, operand, Some(callee)),
            // The tuple keeps the type that is expected of the result from the operand, which may be a reference.
            copy: quote_spanned!(at=> (#op (__sycl::is(#slot, #copy),).0)),
        }
    }

    pub(super) fn binary(&mut self, ExprBinary { left: first, op, right: second, .. }: &ExprBinary) -> Kind {
        let (class, at) = (classify(op), op.span());
        let (left, a) =
            if is_update(op) { self.boxed(first, Context::Written) } else { self.head(first, Context::Plain) };
        let (right, b) = self.boxed(second, Context::Plain);
        let logical = |tree| Quoted { tree, copy: quote_spanned!(at=> (#a #op #b)) };
        let (tree, [a, b]) = match class {
            Class::And => return logical(ExprKind::And(left, right)),
            Class::Or => return logical(ExprKind::Or(left, right)),
            Class::Compare(kind) => {
                let tag = if matches!(kind, CompareOp::Eq | CompareOp::Ne) { "PartialEq" } else { "PartialOrd" };
                let slots @ [l, r] = &self.operand_slots(at);
                let tree = ExprKind::Compare(kind, left, right, self.operator(tag, slots, at));
                (tree, [as_place(first, l, &a), as_place(second, r, &b)])
            }
            Class::Compute(kind) => {
                let slots @ [l, r] = &self.operand_slots(at);
                let tree = ExprKind::Binary(kind, left, right, self.operator(&format!("{kind:?}"), slots, at));
                (tree, [as_value(first, l, &a), as_value(second, r, &b)])
            }
            Class::Update(kind) => {
                let slots @ [l, r] = &self.operand_slots(at);
                let callee = self.operator(&format!("{kind:?}Assign"), slots, at);
                let primitive = self.facts.add(quote_spanned!(at=> __sycl::Probe(#l, #r).are_primitive()));
                let tree = ExprKind::Update { op: kind, place: left, value: right, callee, primitive };
                (tree, [as_place(first, l, &a), as_value(second, r, &b)])
            }
        };
        Quoted { tree, copy: quote_spanned!(at=> (#a #op #b)) }
    }

    pub(super) fn index(
        &mut self,
        ExprIndex { expr, bracket_token, index: key, .. }: &ExprIndex,
        context: Context,
        at: Span,
    ) -> Kind {
        let ((base, a), (index, b)) = (self.boxed(expr, context.of_base()), self.boxed(key, Context::Plain));
        let slots @ [l, r] = &self.operand_slots(at);
        self.watch_index(&base, r);
        let read = self.operator("Index", slots, at);
        let write = match context {
            Context::Written => Some(self.operator("IndexMut", slots, at)),
            Context::PerhapsWritten => {
                Some(self.facts.add(quote_spanned!(at=> __sycl::Probe(#l, #r).index_mut_callee())))
            }
            Context::Plain | Context::Cast => None,
        };
        let (a, b) = (as_place(expr, l, &a), as_value(key, r, &b));
        let brackets = quote_spanned!(at.located_at(bracket_token.span.join())=> [#b]);
        let copy = quote_spanned!(at=> (#a) #brackets);
        let bracket = self.position(bracket_token.span.open());
        Quoted { tree: ExprKind::Index { base, index, bracket, read, write }, copy }
    }

    pub(super) fn assign(&mut self, ExprAssign { left, eq_token, right, .. }: &ExprAssign, at: Span) -> Kind {
        let ((place, a), mut value) = (self.boxed(left, Context::Written), self.expr(right));
        // A variable that is declared without a value gets its type from the first.
        if matches!(place.kind, ExprKind::Variable(_) | ExprKind::Shadowed(..)) {
            value = self.coerced(value, at);
        }
        let (value, b) = (Box::new(value.tree), value.copy);
        Quoted { tree: ExprKind::Assign(place, value), copy: quote_spanned!(at=> (#a #eq_token #b)) }
    }

    pub(super) fn cast(&mut self, ExprCast { expr, as_token, ty, .. }: &ExprCast) -> Kind {
        let (operand, copy) = self.boxed(expr, if ends_in_literal(expr) { Context::Cast } else { Context::Plain });
        let at = ty.span();
        let is_coercion = matches!(**ty, Type::Reference(_));
        let (slot, to) = self.facts.read(if is_coercion { "witness" } else { "scalar" }, at);
        let tree = if is_coercion { ExprKind::Coerce(operand, to) } else { ExprKind::Cast(operand, to) };
        let start = at.located_at(start(expr));
        let (note, arguments) = (quote_spanned!(start=> __sycl::is), quote_spanned!(at=> (#slot, #copy #as_token #ty)));
        Quoted { tree, copy: quote!(#note #arguments) }
    }
}
