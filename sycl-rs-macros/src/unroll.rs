//! `#[unroll]` on a loop. Rust has no such attribute, so it becomes a call at the top of the loop's body, which does
//! nothing on the host.

use quote::quote;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprForLoop, ExprLoop, ExprWhile, Meta, Stmt, parse_quote_spanned};

use crate::Sycl;

pub(crate) fn rewrite(expr: &mut Expr) {
    let (Expr::ForLoop(ExprForLoop { attrs, body, .. })
    | Expr::While(ExprWhile { attrs, body, .. })
    | Expr::Loop(ExprLoop { attrs, body, .. })) = expr
    else {
        return;
    };
    for attr in attrs.extract_if(.., |attr| attr.path().is_ident("unroll")) {
        let rounds = match &attr.meta {
            Meta::Path(_) => Ok(quote!({ usize::MAX })),
            _ => attr.parse_args::<Expr>().map(|rounds| quote!({ #rounds })),
        };
        let statement: Stmt = match rounds {
            Ok(rounds) => parse_quote_spanned!(attr.span()=> #Sycl::__private::unroll::<#rounds>();),
            Err(_) => {
                let error = Error::new_spanned(&attr, "write `#[unroll]`, or `#[unroll(N)]` with a constant `usize`");
                Stmt::Expr(Expr::Verbatim(error.into_compile_error()), Some(Default::default()))
            }
        };
        body.stmts.insert(0, statement);
    }
}
