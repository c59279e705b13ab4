//! Source positions of expressions, by the rules that rustc has for panics.

use proc_macro2::Span;
use sycl_rs_syntax::Position;
use syn::Expr;
use syn::spanned::Spanned;

use super::Quoter;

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
