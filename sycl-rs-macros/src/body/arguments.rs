//! The arguments of a call that the copy makes twice: first to the host's function, and then to its twin.
//!
//! Both calls take variables. Most arguments are evaluated into those *ahead* of the calls, so that the first call has
//! the original's types and spans, and with them its errors. But an argument such as a closure takes its type from the
//! parameter. It stays *in place*, in a last call of the twin, and so do those after it, which keeps rustc's order.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sycl_rs_syntax as tree;
use syn::punctuated::Punctuated;
use syn::token::Paren;
use syn::{Expr, ExprReference, Token};

use super::position::{argument_list, at_end, dereferenced, end, start, stretched};
use super::{Quoted, Quoter};

pub(super) struct Arguments {
    /// The statements that declare the variables.
    pub declarations: TokenStream,
    /// For each argument, an expression that reads its variable.
    pub variables: Vec<TokenStream>,
    /// The copies of the last arguments, which stay in place.
    in_place: Vec<TokenStream>,
    parentheses: Paren,
}

impl Quoter {
    pub(super) fn arguments(
        &mut self,
        args: &Punctuated<Expr, Token![,]>,
        parentheses: Paren,
        at: Span,
    ) -> (Vec<tree::Expr>, Arguments) {
        let (mut trees, mut declarations, mut variables, mut in_place) = (vec![], quote!(), vec![], vec![]);
        for (index, arg) in args.iter().enumerate() {
            let (variable, closures) = (format_ident!("__passed{index}", span = at), self.closures.len());
            let Quoted { tree, copy } = self.expr(arg);
            if in_place.is_empty() && has_own_type(&tree) {
                // A closure around the call must not take this for a move, where the host only borrows again.
                declarations.extend(quote_spanned!(at=> let &#variable = &#copy;));
            } else {
                declarations.extend(quote_spanned!(at=> let #variable = __sycl::any();));
                // The variable's type may have to tell apart the impls of a generic trait. But a closure takes its
                // signature from the callee's bounds, which a call around it would hide.
                let is_closure = self.closures.len() > closures && !matches!(arg, Expr::Call(_) | Expr::MethodCall(_));
                let noted = quote_spanned!(at=> __sycl::is(__sycl::slot_of(&#variable), #copy));
                in_place.push(if is_closure { copy } else { noted });
            }
            variables.push(read(&variable, arg, in_place.is_empty()));
            trees.push(tree);
        }
        (trees, Arguments { declarations, variables, in_place, parentheses })
    }
}

/// Whether the copy of an expression makes no use of the type that is expected of it.
fn has_own_type(expr: &tree::Expr) -> bool {
    use tree::ExprKind::*;
    match &expr.kind {
        Borrow { place, .. } => has_own_type(place),
        Literal(..) | Constant(_) | Function(_) | Variable(_) | Shadowed(..) => true,
        Field(..) | Index { .. } | Deref(_) | Call(..) | MethodCall(..) => true,
        Unary(..) | Binary(..) | Compare(..) | And(..) | Or(..) | Cast(..) => true,
        _ => false,
    }
}

/// Reads an argument's variable. The result has the argument's outer form, since rustc's hints depend on that.
fn read(variable: &Ident, arg: &Expr, is_ahead: bool) -> TokenStream {
    let at = variable.span();
    let first = at.located_at(start(arg));
    match arg {
        Expr::Lit(_) => at_end(variable, arg).into_token_stream(),
        Expr::Path(path) if path.path.get_ident().is_some() => at_end(variable, arg).into_token_stream(),
        Expr::Reference(ExprReference { mutability, expr, .. }) if is_ahead => {
            let referent = dereferenced(variable, expr);
            quote_spanned!(first=> &#mutability #referent)
        }
        Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) => {
            let variable = at_end(variable, arg);
            quote_spanned!(first=> *&#variable)
        }
        _ => stretched(variable.to_token_stream(), first, end(arg), at),
    }
}

impl Arguments {
    pub(super) fn list(&self, values: impl IntoIterator<Item: ToTokens>, at: Span) -> TokenStream {
        argument_list(values, self.parentheses, at)
    }

    /// The list for the last call of the twin, if there has to be one. It starts with some of `values`.
    pub(super) fn last_list(&self, values: &[impl ToTokens], at: Span) -> Option<TokenStream> {
        let ahead = values[..values.len() - self.in_place.len()].iter().map(ToTokens::to_token_stream);
        (!self.in_place.is_empty()).then(|| self.list(ahead.chain(self.in_place.iter().cloned()), at))
    }
}
