//! Keeps the precedence of a `macro_rules!` expression.
//!
//! rustc ignores the invisible group around an `$e:expr` that has been through a procedural macro. With `$e` as
//! `x + 1`, `x * $e` would become `x * x + 1`, on the host too.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Macro, parse_quote};

pub(crate) fn item(item: &mut Item) {
    Parenthesise.visit_item_mut(item);
}

pub(crate) fn block(block: &mut Block) {
    Parenthesise.visit_block_mut(block);
}

struct Parenthesise;

fn binds_loosely(expr: &Expr) -> bool {
    use Expr::*;
    match expr {
        Group(group) => binds_loosely(&group.expr),
        _ => matches!(
            expr,
            Assign(_) | Binary(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Struct(_) | Unary(_)
        ),
    }
}

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && binds_loosely(&group.expr)
        {
            let inner = &group.expr;
            *expr = parse_quote!((#inner));
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        // Tokens that are left alone keep their spacing, which shows in the messages of assertions.
        if let Some(tokens) = parenthesise(mac.tokens.clone()) {
            mac.tokens = tokens;
        }
    }
}

/// Returns nothing if nothing has to change.
fn parenthesise(tokens: TokenStream) -> Option<TokenStream> {
    let mut changed = false;
    let tokens = tokens.into_iter().map(|token| {
        let TokenTree::Group(group) = &token else { return token };
        let inner = parenthesise(group.stream());
        let is_loose =
            group.delimiter() == Delimiter::None && syn::parse2(group.stream()).is_ok_and(|e| binds_loosely(&e));
        if !is_loose && inner.is_none() {
            return token;
        }
        changed = true;
        let delimiter = if is_loose { Delimiter::Parenthesis } else { group.delimiter() };
        Group::new(delimiter, inner.unwrap_or_else(|| group.stream())).into()
    });
    let tokens = tokens.collect();
    changed.then_some(tokens)
}
