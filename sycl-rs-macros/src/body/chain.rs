//! Chains of method calls and binary operators.
//!
//! The copy of a link is several times as deep as the original, and rustc recurses for each level. So a long chain's
//! copy is cut into statements.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use sycl_rs_syntax as tree;
use syn::Expr;

use super::expr::Context;
use super::position::start;
use super::{Quoted, Quoter, is_update};

/// The number of links in one statement.
const LINKS: usize = 8;

/// The chain that the current expression is a link of.
#[derive(Default)]
pub(super) struct Chain {
    /// The number of links that follow the current one.
    later: usize,
    /// The statements for the earlier links.
    statements: TokenStream,
}

impl Quoter {
    /// The copy binds as tightly as a method call.
    pub(super) fn expr_in(&mut self, expr: &Expr, context: Context) -> Quoted<tree::Expr> {
        let outer = std::mem::take(&mut self.chain);
        let Quoted { tree, copy } = self.link(expr, context);
        let Chain { statements, .. } = std::mem::replace(&mut self.chain, outer);
        let copy = if statements.is_empty() { copy } else { quote_spanned!(start(expr)=> ({ #statements #copy })) };
        Quoted { tree, copy }
    }

    /// A receiver, or the left operand of an operator.
    pub(super) fn head(&mut self, expr: &Expr, context: Context) -> (Box<tree::Expr>, TokenStream) {
        match expr {
            Expr::MethodCall(_) => {}
            Expr::Binary(binary) if !is_update(&binary.op) => {}
            _ => return self.boxed(expr, context),
        }
        self.chain.later += 1;
        let is_cut = self.chain.later.is_multiple_of(LINKS);
        let Quoted { tree, mut copy } = self.link(expr, context);
        if is_cut {
            self.chain.statements.extend(quote!(let mut __chain = #copy;));
            copy = quote!(__chain);
        }
        (Box::new(tree), copy)
    }
}
