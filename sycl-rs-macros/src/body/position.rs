//! Source positions of expressions, by the rules that rustc has for panics.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sycl_rs_syntax::Position;
use syn::spanned::Spanned;
use syn::token::Paren;
use syn::{Expr, ExprRange};

use super::{Quoter, last_name};

/// The span of an expression's first token. `Spanned` would print the whole expression to find it.
pub(super) fn start(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(assign) => start(&assign.left),
        Expr::Binary(binary) => start(&binary.left),
        Expr::Call(call) => start(&call.func),
        Expr::Cast(cast) => start(&cast.expr),
        Expr::Field(field) => start(&field.base),
        Expr::Index(index) => start(&index.expr),
        Expr::MethodCall(call) => start(&call.receiver),
        Expr::Block(block) => block.block.brace_token.span.open(),
        Expr::Paren(inner) => inner.paren_token.span.open(),
        Expr::Unsafe(block) => block.unsafe_token.span,
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(choice) => choice.match_token.span,
        Expr::ForLoop(repetition) => repetition.for_token.span,
        Expr::Loop(repetition) => repetition.loop_token.span,
        Expr::While(repetition) => repetition.while_token.span,
        _ => expr.span(),
    }
}

/// The span of an expression's last token, or of the group that it ends with.
pub(super) fn end(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(binary) => end(&binary.right),
        Expr::Unary(unary) => end(&unary.expr),
        Expr::Reference(reference) => end(&reference.expr),
        Expr::Group(inner) => end(&inner.expr),
        Expr::Call(call) => call.paren_token.span.join(),
        Expr::MethodCall(call) => call.paren_token.span.join(),
        Expr::Index(index) => index.bracket_token.span.join(),
        Expr::Paren(inner) => inner.paren_token.span.join(),
        Expr::Field(field) => field.member.span(),
        Expr::Cast(cast) => cast.ty.span(),
        Expr::Path(path) => last_name(&path.path).span(),
        Expr::Closure(closure) => end(&closure.body),
        Expr::Block(block) => block.block.brace_token.span.join(),
        Expr::Struct(literal) => literal.brace_token.span.join(),
        Expr::Range(ExprRange { end: Some(last), .. }) => end(last),
        _ => start(expr),
    }
}

/// Calls a function of the library in place of an expression, and over just its source text. A type error in the copy
/// is then the very error that the host's code has, which rustc shows once.
pub(super) fn in_place_of(expr: &Expr, function: TokenStream, arguments: TokenStream, at: Span) -> TokenStream {
    let first = at.located_at(start(expr));
    let function = function.into_iter().map(|mut token| {
        token.set_span(first);
        token
    });
    let arguments = quote_spanned!(at.located_at(end(expr))=> (#arguments));
    quote!(#(#function)* #arguments)
}

/// Gives a value's copy the source text from `first` to `last`, for the same reason as [`in_place_of`].
pub(super) fn stretched(copy: TokenStream, first: Span, last: Span, at: Span) -> TokenStream {
    let tuple = quote_spanned!(at.located_at(first)=> (#copy,));
    let field = syn::Index { index: 0, span: at.located_at(last) };
    quote_spanned!(at=> #tuple.#field)
}

/// A variable, moved to the last token of an expression.
pub(super) fn at_end(variable: &Ident, expr: &Expr) -> Ident {
    let mut moved = variable.clone();
    moved.set_span(variable.span().located_at(end(expr)));
    moved
}

/// Reads a variable that holds a reference to an expression, over that expression's source text.
pub(super) fn dereferenced(variable: &Ident, expr: &Expr) -> TokenStream {
    let variable = at_end(variable, expr);
    quote_spanned!(variable.span().located_at(start(expr))=> *#variable)
}

/// A list of arguments over the source text of the original's, where rustc reports that one is missing.
pub(super) fn argument_list(values: impl IntoIterator<Item: ToTokens>, original: Paren, at: Span) -> TokenStream {
    let values = values.into_iter();
    quote_spanned!(at.located_at(original.span.join())=> (#(#values),*))
}

impl Quoter {
    pub(super) fn position(&mut self, at: Span) -> Position {
        let (at, files) = (at.unwrap(), &mut self.files);
        let name = at.file();
        let file = files.iter().position(|file| *file == name).unwrap_or_else(|| {
            files.push(name);
            files.len() - 1
        });
        Position { file: file as u32, line: at.line() as u32, column: at.column() as u32 }
    }
}
