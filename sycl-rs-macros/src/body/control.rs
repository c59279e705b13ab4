//! Blocks, statements, branches and loops.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use sycl_rs_syntax::{self as tree, ExprKind};
use syn::{BinOp, Block, Error, Expr, ExprIf, ExprMacro, ExprMatch, Label, Lifetime, Local, Pat, Result, Stmt, Token};

use super::expr::{Context, Kind};
use super::facts::Statements;
use super::pattern::Refutable;
use super::variants::has_alternatives;
use super::{Quoted, Quoter, refusals};

/// A loop or a labelled block.
pub(super) struct Target {
    name: Option<Lifetime>,
    is_loop: bool,
    label: tree::Label,
}

impl Quoter {
    pub(super) fn control(&mut self, expr: &Expr, context: Context, at: Span) -> Result<Kind> {
        let (tree, copy) = match expr {
            Expr::Block(block) if block.label.is_none() => {
                let Quoted { tree, copy } = self.block(&block.block, context == Context::Cast);
                (tree.kind, copy)
            }
            Expr::Block(block) => {
                let (label, Quoted { tree, copy }) =
                    self.within(&block.label, false, |this| this.block(&block.block, false))?;
                let name = &block.label;
                (ExprKind::Labelled(label, Box::new(tree)), quote!(#name #copy))
            }
            // The copy is left safe. Twins need no `unsafe`, so rustc refuses what else would, such as a `static mut`.
            Expr::Unsafe(block) => {
                let Quoted { tree, copy } = self.block(&block.block, false);
                (tree.kind, copy)
            }
            Expr::Loop(repetition) => self.repetition(&repetition.label, None, &repetition.body, at)?,
            Expr::While(repetition) => {
                self.repetition(&repetition.label, Some(&repetition.cond), &repetition.body, at)?
            }
            Expr::If(branch) => self.conditional(branch),
            Expr::Match(choice) => self.choice(choice),
            Expr::Break(jump) => {
                let (label, name) = (self.target(jump.label.as_ref(), at)?, &jump.label);
                let (value, copy) = jump.expr.as_ref().map(|value| self.boxed(value, Context::Plain)).unzip();
                (ExprKind::Break(label, value), quote_spanned!(at=> break #name #copy))
            }
            Expr::Continue(jump) => (ExprKind::Continue(self.target(jump.label.as_ref(), at)?), jump.to_token_stream()),
            Expr::Return(jump) => {
                let (value, copy) = jump.expr.as_ref().map(|value| self.boxed(value, Context::Plain)).unzip();
                (ExprKind::Return(value), quote_spanned!(at=> return #copy))
            }
            _ => return Err(Error::new(at, "this kind of expression cannot be used in device code")),
        };
        Ok(Quoted { tree, copy: quote_spanned!(at=> (#copy)) })
    }

    /// Quotes a block. `cast` says that the block is the operand of a cast.
    pub(super) fn block(&mut self, block: &Block, cast: bool) -> Quoted<tree::Expr> {
        self.errors.extend(refusals::hidden_variables(block, &self.scope));
        let outer_preamble = std::mem::take(&mut self.preamble);
        // An item can give a name another meaning.
        let has_items = block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Item(_)));
        let outer_variants = has_items.then(|| std::mem::take(&mut self.variants));
        let (mut stmts, mut tail) = (Vec::new(), None);
        let mut copy = Statements::new(&self.facts);
        self.scoped(|this| {
            for (index, stmt) in block.stmts.iter().enumerate() {
                let mut expression = |expr: &Expr, semicolon: Option<Token![;]>| {
                    if semicolon.is_none() && index + 1 == block.stmts.len() {
                        let (tree, copy) = this.boxed(expr, if cast { Context::Cast } else { Context::Plain });
                        tail = Some(tree);
                        return copy;
                    }
                    let Quoted { tree, copy } = this.expr(expr);
                    stmts.push(tree::Stmt::Expr(tree));
                    if semicolon.is_some() { quote!(#copy;) } else { quote!(let (): () = #copy;) }
                };
                let text = match stmt {
                    Stmt::Item(item) => item.to_token_stream(),
                    Stmt::Expr(expr, semicolon) => expression(expr, *semicolon),
                    Stmt::Macro(call) => {
                        expression(&Expr::Macro(ExprMacro { attrs: vec![], mac: call.mac.clone() }), call.semi_token)
                    }
                    Stmt::Local(local) => {
                        let Quoted { tree, copy } = this.local(local);
                        stmts.push(tree);
                        copy
                    }
                };
                let preamble = std::mem::take(&mut this.preamble);
                copy.push(quote!(#preamble #text), &mut this.facts);
            }
        });
        self.preamble = outer_preamble;
        if let Some(variants) = outer_variants {
            self.variants = variants;
        }
        let at = block.brace_token.span.join();
        Quoted {
            tree: tree::Expr { kind: ExprKind::Block(stmts, tail), at: self.position(at) },
            copy: quote_spanned!(at=> { #copy }),
        }
    }

    fn local(&mut self, local: &Local) -> Quoted<tree::Stmt> {
        let (pat, annotation) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pat => (pat, None),
        };
        let init = local.init.as_ref();
        let diverge = init.and_then(|init| init.diverge.as_ref());
        let mut value =
            init.map(|init| self.scrutinee(&init.expr, matches!(pat, Pat::Ident(it) if it.subpat.is_none())));
        let variants = if diverge.is_some() || has_alternatives(pat) { self.pattern_variants(pat) } else { quote!() };
        if let Some(ty) = annotation {
            value = value.map(|value| self.coerced_to(Some(ty), value, local.let_token.span));
            if !variants.is_empty() {
                self.preamble.extend(quote!({ let __matched: &mut #ty = __sycl::any(); #variants }));
            }
        } else if let Some(value) = &mut value {
            value.copy = matched(&value.copy, variants);
        }
        let (value, value_copy) = value.map(|Quoted { tree, copy }| (tree, copy)).unzip();
        let (otherwise, else_copy) = diverge.map(|(_, block)| self.boxed(block, Context::Plain)).unzip();
        let refutable = if diverge.is_some() { Refutable::Yes } else { Refutable::No };
        let Quoted { tree: pat, copy } = self.pattern_for(value.as_ref(), pat, refutable);

        let annotation = annotation.map(|ty| quote!(: #ty));
        let (value_copy, else_copy) =
            (value_copy.map(|copy| quote!(= #copy)), else_copy.map(|copy| quote!(else { #copy })));
        Quoted {
            tree: tree::Stmt::Let { pat, init: value, otherwise: otherwise.map(|block| *block) },
            copy: quote_spanned!(local.let_token.span=> let #copy #annotation #value_copy #else_copy;),
        }
    }

    /// A condition, whose `let`s bind for the rest of the enclosing scope and cannot be put in parentheses.
    fn condition(&mut self, expr: &Expr) -> Quoted<tree::Expr> {
        let (kind, copy) = match expr {
            Expr::Let(binding) => {
                let Quoted { tree: scrutinee, copy } = self.scrutinee(&binding.expr, false);
                let (value, keyword) = (matched(&copy, self.pattern_variants(&binding.pat)), binding.let_token);
                let Quoted { tree, copy } = self.pattern_for(Some(&scrutinee), &binding.pat, Refutable::Yes);
                (ExprKind::Let(tree, Box::new(scrutinee)), quote!(#keyword #copy = #value))
            }
            Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => {
                let (left, right, op) = (self.condition(&chain.left), self.condition(&chain.right), chain.op);
                let (a, b) = (left.copy, right.copy);
                (ExprKind::And(Box::new(left.tree), Box::new(right.tree)), quote!(#a #op #b))
            }
            _ => return self.expr(expr),
        };
        Quoted { tree: tree::Expr { kind, at: self.position(super::position::start(expr)) }, copy }
    }

    fn conditional(&mut self, branch: &ExprIf) -> (ExprKind, TokenStream) {
        let (condition, then) =
            self.scoped(|this| (this.condition(&branch.cond), this.block(&branch.then_branch, false)));
        // The copy of an `else if` is no deeper than the original, so that rustc's stack allows as long a chain.
        let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| match &**otherwise {
            Expr::If(next) => {
                let (kind, copy) = self.conditional(next);
                (Box::new(tree::Expr { kind, at: self.position(next.if_token.span) }), quote!(else #copy))
            }
            block => {
                let (tree, copy) = self.boxed(block, Context::Plain);
                (tree, quote!(else { #copy }))
            }
        });
        let (otherwise, c) = otherwise.unzip();
        let (keyword, a, b) = (branch.if_token, condition.copy, then.copy);
        (ExprKind::If(Box::new(condition.tree), Box::new(then.tree), otherwise), quote!(#keyword #a #b #c))
    }

    fn choice(&mut self, choice: &ExprMatch) -> (ExprKind, TokenStream) {
        let Quoted { tree: scrutinee, copy } = self.scrutinee(&choice.expr, false);
        let value = matched(&copy, choice.arms.iter().map(|arm| self.pattern_variants(&arm.pat)).collect());
        let arms = choice.arms.iter().map(|arm| {
            self.scoped(|this| {
                let (pat, guard) = match &arm.pat {
                    Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
                    pat => (pat, None),
                };
                let Quoted { tree: pat, copy: pattern } = this.pattern_for(Some(&scrutinee), pat, Refutable::Yes);
                let (guard, test) = guard
                    .map(|guard| this.condition(guard))
                    .map(|Quoted { tree, copy }| (tree, quote!(if #copy)))
                    .unzip();
                let mark = this.facts.mark();
                let Quoted { tree: body, copy } = this.expr(&arm.body);
                (tree::Arm { pat, guard, body }, quote!(#pattern #test), (copy, mark..this.facts.mark()))
            })
        });
        let (arms, heads, bodies): (_, Vec<_>, _) = arms.collect();
        let (bodies, keyword) = (self.facts.group_arms(bodies), choice.match_token);
        (ExprKind::Match(Box::new(scrutinee), arms), quote!(#keyword #value { #(#heads => #bodies,)* }))
    }

    fn repetition(
        &mut self,
        name: &Option<Label>,
        condition: Option<&Expr>,
        body: &Block,
        at: Span,
    ) -> Result<(ExprKind, TokenStream)> {
        let (label, (condition, body)) = self.within(name, true, |this| {
            this.scoped(|this| (condition.map(|condition| this.condition(condition)), this.block(body, false)))
        })?;
        let (condition, head) = match condition {
            Some(Quoted { tree, copy }) => (Some(Box::new(tree)), quote_spanned!(at=> while #copy)),
            None => (None, quote_spanned!(at=> loop)),
        };
        let copy = body.copy;
        Ok((ExprKind::Loop { label, condition, body: Box::new(body.tree) }, quote!(#name #head #copy)))
    }

    fn within<T>(
        &mut self,
        name: &Option<Label>,
        is_loop: bool,
        quote: impl FnOnce(&mut Self) -> T,
    ) -> Result<(tree::Label, T)> {
        let name = name.as_ref().map(|label| label.name.clone());
        // Under `macro_rules!`, the spelling would not say which of the two a jump means.
        if name.is_some() && self.targets.iter().any(|outer| outer.name == name) {
            return Err(Error::new_spanned(
                name,
                "in device code, give this label another name than the one around it",
            ));
        }
        let label = tree::Label(self.name());
        self.targets.push(Target { name, is_loop, label });
        let result = quote(self);
        self.targets.pop();
        Ok((label, result))
    }

    fn target(&self, name: Option<&Lifetime>, at: Span) -> Result<tree::Label> {
        let is_meant = |target: &&Target| if name.is_some() { target.name.as_ref() == name } else { target.is_loop };
        let target = self.targets.iter().rev().find(is_meant);
        target.map(|target| target.label).ok_or_else(|| Error::new(at, "there is no such loop around this"))
    }
}

/// The copy of a scrutinee, with statements that see it as `*__matched`.
fn matched(copy: &TokenStream, statements: TokenStream) -> TokenStream {
    if statements.is_empty() {
        return copy.clone();
    }
    quote!((*{ let __matched = __sycl::place(__sycl::slot(), &#copy); #statements __matched }))
}
