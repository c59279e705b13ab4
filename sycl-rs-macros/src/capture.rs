//! Finds what a kernel closure captures.
//!
//! A capture is a free variable with its whole path of fields, such as `self.config.dt`. Writes are found by their
//! syntax, but for those of a method on an element, which are left to the types. A missed write makes the capture
//! read-only, so it is a compile error and never a wrong result.

use proc_macro2::Ident;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, Item, Local, Macro, Pat, PatIdent, Type, UnOp, parse_quote};

use crate::body::{is_capitalised, is_update, self_variable};
use crate::data::member_name;
use crate::{desugar, format, standard};

pub(crate) struct Capture {
    pub place: Expr,
    /// The variable that stands for the place in the body.
    pub name: Ident,
    pub usage: Usage,
}

/// The ways in which a closure uses a place, weakest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    #[default]
    Read,
    /// The closure calls a method on an element, which is a write if the method takes `&mut self`.
    ElementCall,
    Write,
}

/// Replaces each path of fields by its capture's name.
pub(crate) fn extract(item: Option<&Pat>, body: &mut Block) -> Vec<Capture> {
    let mut finder = Finder::default();
    item.cloned().iter_mut().for_each(|pat| finder.visit_pat_mut(pat));
    finder.visit_block_mut(body);
    finder.captures
}

#[derive(Default)]
struct Finder {
    locals: Vec<Ident>,
    captures: Vec<Capture>,
    /// The variable and the fields of each capture.
    paths: Vec<(Ident, String)>,
    /// The usage of the next expression to be visited.
    usage: Usage,
}

impl Finder {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.locals.len();
        visit(self);
        self.locals.truncate(depth);
    }

    fn visit_place(&mut self, expr: &mut Expr, usage: Usage) {
        self.usage = usage;
        self.visit_expr_mut(expr);
    }

    /// The free variable at the start of a path of fields, and those fields as text.
    fn path_of(&self, expr: &Expr) -> Option<(Ident, String)> {
        match expr {
            Expr::Group(group) => self.path_of(&group.expr),
            Expr::Field(field) => {
                self.path_of(&field.base).map(|(root, path)| (root, format!("{path}.{}", member_name(&field.member))))
            }
            Expr::Path(path) => match path.path.get_ident()? {
                name if name == "self" => Some((self_variable(name.span()), String::new())),
                name => (!is_capitalised(name) && !self.locals.contains(name)).then(|| (name.clone(), String::new())),
            },
            _ => None,
        }
    }

    /// The capture's name has the hygiene of its variable, so two that are only spelled alike cannot be merged unseen.
    fn capture(&mut self, expr: &mut Expr, root: Ident, fields: String, usage: Usage) {
        let known = self.paths.iter().position(|(other, path)| *other == root && *path == fields);
        let index = known.unwrap_or(self.captures.len());
        let name = if fields.is_empty() { root.clone() } else { format_ident!("{root}__{index}", span = root.span()) };
        let place = std::mem::replace(expr, parse_quote!(#name));
        if known.is_none() {
            self.paths.push((root, fields));
            self.captures.push(Capture { place, name, usage });
        }
        self.captures[index].usage = self.captures[index].usage.max(usage);
    }
}

/// Whether a place is an element, or a part of one.
fn is_element(place: &Expr) -> bool {
    match place {
        Expr::Index(_) => true,
        Expr::Field(field) => is_element(&field.base),
        Expr::Paren(inner) => is_element(&inner.expr),
        Expr::Group(inner) => is_element(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)) && is_element(&unary.expr),
        _ => false,
    }
}

impl VisitMut for Finder {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let usage = std::mem::take(&mut self.usage);
        if let Some((root, fields)) = self.path_of(expr) {
            return self.capture(expr, root, fields, usage);
        }
        let write_if = |condition| if condition { Usage::Write } else { Usage::Read };
        // The parts of a tuple, an array or a call are places only on the left of a destructuring assignment.
        let of_parts = write_if(usage == Usage::Write);
        match expr {
            Expr::Assign(assign) => {
                self.visit_place(&mut assign.left, Usage::Write);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary) => {
                self.visit_place(&mut binary.left, write_if(is_update(&binary.op)));
                self.visit_expr_mut(&mut binary.right);
            }
            Expr::Reference(reference) => {
                self.visit_place(&mut reference.expr, write_if(reference.mutability.is_some()))
            }
            Expr::MethodCall(call) => {
                let usage =
                    if is_element(&call.receiver) { Usage::ElementCall } else { write_if(standard::mutates(call)) };
                self.visit_place(&mut call.receiver, usage);
                call.args.iter_mut().for_each(|arg| self.visit_expr_mut(arg));
            }
            Expr::Index(index) => {
                self.visit_place(&mut index.expr, usage);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::Field(field) => self.visit_place(&mut field.base, usage),
            Expr::Paren(inner) => self.visit_place(&mut inner.expr, usage),
            Expr::Group(inner) => self.visit_place(&mut inner.expr, usage),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.visit_place(&mut unary.expr, usage),
            Expr::Tuple(tuple) => tuple.elems.iter_mut().for_each(|part| self.visit_place(part, of_parts)),
            Expr::Array(array) => array.elems.iter_mut().for_each(|part| self.visit_place(part, of_parts)),
            Expr::Struct(literal) if usage == Usage::Write => {
                literal.fields.iter_mut().for_each(|field| self.visit_place(&mut field.expr, usage));
            }
            Expr::Call(call) => {
                if !matches!(*call.func, Expr::Path(_) | Expr::Group(_)) {
                    self.visit_expr_mut(&mut call.func);
                }
                call.args.iter_mut().for_each(|arg| self.visit_place(arg, of_parts));
            }
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Const(_) => {}

            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.visit_pat_mut(&mut binding.pat);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::ForLoop(repetition) => {
                self.visit_expr_mut(&mut repetition.expr);
                self.scoped(|this| {
                    this.visit_pat_mut(&mut repetition.pat);
                    this.visit_block_mut(&mut repetition.body);
                });
            }
            Expr::While(_) | Expr::Closure(_) => self.scoped(|this| visit_mut::visit_expr_mut(this, expr)),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        let name = desugar::macro_name(mac);
        if name == "matches"
            && let Ok((mut scrutinee, mut pat)) = desugar::matches_arguments(mac)
        {
            self.visit_expr_mut(&mut scrutinee);
            self.scoped(|this| this.visit_pat_mut(&mut pat));
            mac.tokens = quote!(#scrutinee, #pat);
        } else if name != "cfg"
            && let Ok(mut args) = desugar::arguments(mac)
        {
            let named: Vec<_> = args.iter().filter_map(|arg| Some(format::named(arg)?.0.clone())).collect();
            for arg in &mut args {
                let implicit = format::literal(arg).map(format::names).unwrap_or_default();
                implicit
                    .iter()
                    .filter(|name| !named.contains(name))
                    .for_each(|name| self.visit_expr_mut(&mut parse_quote!(#name)));
                self.visit_expr_mut(if let Expr::Assign(named) = arg { &mut named.right } else { arg });
            }
            mac.tokens = args.into_token_stream();
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, pat: &mut PatIdent) {
        self.locals.push(pat.ident.clone());
        visit_mut::visit_pat_ident_mut(self, pat);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_type_mut(&mut self, _: &mut Type) {}
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
