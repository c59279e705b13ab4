//! Quotes a function's body.
//!
//! Each piece of syntax gives two things: its node in the [tree](sycl_rs_syntax), and its *copy*. The copy is the same
//! code with slots threaded through it, where rustc leaves the types and callees that it infers. It sits behind a
//! `loop {}`, so that it is type-checked but neither borrow-checked nor compiled.

mod arguments;
mod call;
mod callee;
mod chain;
mod closure;
mod control;
mod elements;
mod expr;
mod facts;
mod method;
mod operator;
mod overflow;
mod pattern;
mod position;
mod refusals;
mod scope;
mod variants;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use sycl_rs_syntax as tree;
use syn::{Block, Error, Pat, Type};

pub(crate) use expr::last_name;
pub(crate) use operator::is_update;
pub(crate) use refusals::{direct_recursion, parameter_type, without_heap};

use crate::Author;
use crate::Sycl;
use crate::desugar::Temporaries;
use crate::hiding::calls::Calls;
use chain::Chain;
use closure::Captures;
use elements::Watched;
use facts::Facts;
use pattern::Refutable;
use scope::Scope;

/// A function to be quoted.
pub(crate) struct Function<'a> {
    pub name: String,
    pub params: Vec<Param>,
    /// The return type, unless it cannot be written again, as with `impl Trait`.
    pub returns: Option<Type>,
    pub block: &'a Block,
    pub author: Author,
    pub track_caller: bool,
    pub inherits_overflow_checks: bool,
}

pub(crate) struct Param {
    pub pat: Pat,
    /// An expression for a slot of its type.
    pub slot: TokenStream,
    /// A slot in which to note how the methods that are called on its elements borrow them.
    pub calls: Option<Ident>,
}

impl<'a> Function<'a> {
    pub(crate) fn kernel(name: String, params: Vec<Param>, block: &'a Block) -> Self {
        let returns = Some(syn::parse_quote!(()));
        Self {
            name,
            params,
            returns,
            block,
            author: Author::User,
            track_caller: false,
            inherits_overflow_checks: false,
        }
    }
}

impl Param {
    pub(crate) fn written(pat: Pat, ty: &Type) -> Self {
        Self { pat, slot: quote!(__sycl::slot::<#ty>()), calls: None }
    }
}

/// The most parameters of a function for which the library has a `Signature`.
const MAX_SIGNATURE: usize = 12;

/// The name of `self` in a copy, where the keyword would name the twin's own receiver.
pub(crate) fn self_variable(at: Span) -> Ident {
    Ident::new("__self", Span::mixed_site().located_at(at))
}

/// Whether a name starts with a capital. Without name resolution, that is what tells a variant or a constant from a
/// variable. The copy checks each such guess, so a wrong one does not compile.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

fn is_all_capitals(name: &Ident) -> bool {
    is_capitalised(name) && !name.to_string().contains(char::is_lowercase)
}

/// A node of the tree, and its copy.
struct Quoted<T> {
    tree: T,
    copy: TokenStream,
}

#[derive(Default)]
struct Quoter {
    facts: Facts,
    files: Vec<String>,
    scope: Scope,
    /// The loops and labelled blocks around the current expression, outermost first.
    targets: Vec<control::Target>,
    chain: Chain,
    captures: Captures,
    /// The fact for each path to a variant that has one, by its text.
    variants: HashMap<String, tree::Fact>,
    /// The variables that are declared `mut`.
    mutable: HashSet<tree::Variable>,
    closures: Vec<tree::Closure>,
    watched: Vec<Watched>,
    /// The number of variables and labels so far.
    names: u32,
    temporaries: Temporaries,
    /// Statements of the copy that have to go before the current one.
    preamble: TokenStream,
    errors: Vec<Error>,
    /// The library hides no name, so its copies go without the checks for that.
    library: bool,
    calls: Calls,
}

/// An expression for a closure that builds the function's quotation. It expects a slot `__result` for the return type.
pub(crate) fn quote(function: Function) -> TokenStream {
    let Function { name, params, returns, block, author, track_caller, inherits_overflow_checks } = function;
    let library = author == Author::Library;
    let mut quoter = Quoter { errors: refusals::unsupported_syntax(block), library, ..Quoter::default() };

    let mut bindings = TokenStream::new();
    let params = params.into_iter().map(|Param { pat, slot, calls }| {
        let (depth, Quoted { tree, copy }) = (quoter.scope.depth(), quoter.pattern(&pat, Refutable::No));
        let watched = calls.zip(quoter.scope.since(depth).pop());
        quoter.watched.extend(watched.map(|(answer, (_, variable))| Watched::new(variable, answer)));
        bindings.extend(quote!(let #copy = __sycl::get(#slot);));
        (tree, quoter.facts.add(quote!(__sycl::witness(#slot))))
    });
    let params = params.collect();
    let Quoted { tree: body, copy } = quoter.block(block, false);
    let (returns, copy) = match returns {
        Some(ty) => (quote!(#ty), copy),
        None => (quote!(_), quote!(__sycl::is(__result, #copy))),
    };

    let output = quoter.facts.add(quote!(__sycl::witness(__result)));
    let checks = if library { quote!(false) } else { overflow::overflow_checks() };
    let overflow_checks = (!inherits_overflow_checks).then(|| quoter.facts.add(quote!(__sycl::Fact::Flag(#checks))));
    let tree = tree::Function {
        name,
        params,
        output,
        body,
        closures: quoter.closures,
        track_caller: track_caller || library,
        library,
        overflow_checks,
        copies: quoter.captures.copies,
    };

    let (tree, files) = (Literal::byte_string(&tree.encode()), &quoter.files);
    let errors = quoter.errors.into_iter().map(Error::into_compile_error);
    let statements = quoter.watched.into_iter().map(Watched::finish).chain(quoter.calls.finish());
    let (declarations, facts) = quoter.facts.finish(statements.collect());
    quote! {
        move || {
            use #Sycl::__private::{self as __sycl, methods::*};
            #(#errors)*
            #declarations
            if false {
                loop {}
                __sycl::returns(__result, || -> #returns { loop {} #bindings #copy });
            }
            __sycl::Quotation { tree: #tree, files: &[#(#files),*], facts: #facts }
        }
    }
}

impl Quoter {
    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names - 1
    }

    fn scoped<T>(&mut self, quote: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.scope.depth();
        let result = quote(self);
        self.scope.truncate(depth);
        result
    }
}
