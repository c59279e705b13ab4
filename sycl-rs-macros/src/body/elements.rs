//! Finds how the methods that a closure calls on the elements of a capture borrow those.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use sycl_rs_syntax::{Expr, ExprKind, Variable};

use super::Quoter;

/// A parameter of which that is asked.
pub(super) struct Watched {
    variable: Variable,
    /// The slot, outside the quotation, for the type of an index and the strongest of the borrows.
    answer: Ident,
    index: Option<Ident>,
    borrows: Vec<Ident>,
}

impl Watched {
    pub(super) fn new(variable: Variable, answer: Ident) -> Self {
        Self { variable, answer, index: None, borrows: Vec::new() }
    }

    fn is(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Variable(variable) => *variable == self.variable,
            ExprKind::Deref(reference) => self.is(reference),
            _ => false,
        }
    }

    /// Whether a place is one or more of its elements, or a part of one.
    fn holds(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Index { base, .. } => self.is(base) || self.holds(base),
            ExprKind::Field(base, _) | ExprKind::Deref(base) => self.holds(base),
            _ => false,
        }
    }

    /// The statement that fills in the answer.
    pub(super) fn finish(self) -> TokenStream {
        let Self { answer, index, borrows, .. } = self;
        // The index is missing only if the body has an error.
        let index = index.map_or(quote!(__sycl::slot::<usize>()), |index| quote!(#index));
        quote!(__sycl::pair(#answer, #index, __sycl::slot::<__sycl::Shared>() #(.or(#borrows))*);)
    }
}

impl Quoter {
    /// `index` is the slot for an index into `base`.
    pub(super) fn watch_index(&mut self, base: &Expr, index: &Ident) {
        if let Some(watched) = self.watched.iter_mut().find(|watched| watched.is(base)) {
            watched.index.get_or_insert_with(|| index.clone());
        }
    }

    /// If the receiver is an element of a watched parameter, the call that notes how the twin borrows it.
    pub(super) fn watch_call(&mut self, receiver: &Expr, at: Span) -> Option<TokenStream> {
        let watched = self.watched.iter_mut().find(|watched| watched.holds(receiver))?;
        let slot = watched.borrows.push_mut(self.facts.slot(at));
        Some(quote_spanned!(at=> .borrows(#slot)))
    }
}
