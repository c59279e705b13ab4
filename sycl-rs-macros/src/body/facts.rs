//! Slots, and the table of facts that is read from them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use sycl_rs_syntax::Fact;

/// Type checking is quadratic in the number of undecided slots, so they are declared this many at a time, just before
/// they are used.
const GROUP: usize = 64;

#[derive(Default)]
pub(super) struct Facts {
    /// An expression for each fact.
    readers: Vec<TokenStream>,
    /// Slots that belong to no group yet.
    loose: Vec<Ident>,
    slots: usize,
    /// The statement that unpacks each group, innermost first.
    groups: Vec<TokenStream>,
}

impl Facts {
    pub(super) fn add(&mut self, reader: TokenStream) -> Fact {
        self.readers.push(reader);
        Fact(self.readers.len() as u32 - 1)
    }

    pub(super) fn slot(&mut self, at: Span) -> Ident {
        self.slots += 1;
        let slot = format_ident!("__slot{}", self.slots, span = at);
        self.loose.push(slot.clone());
        slot
    }

    /// A slot, and the fact that the function `reader` makes of it.
    pub(super) fn read(&mut self, reader: &str, at: Span) -> (Ident, Fact) {
        let (slot, reader) = (self.slot(at), Ident::new(reader, at));
        let fact = self.add(quote_spanned!(at=> __sycl::#reader(#slot)));
        (slot, fact)
    }

    /// Marks where a group could start.
    pub(super) fn mark(&self) -> usize {
        self.loose.len()
    }

    /// If enough slots have been made since `mark`, packs them into one, and returns the statement that unpacks them.
    pub(super) fn group(&mut self, mark: usize) -> Option<TokenStream> {
        let members = (self.loose.len() - mark >= GROUP).then(|| self.loose.split_off(mark))?;
        let (group, fresh) = (self.slot(Span::call_site()), members.iter().map(|_| quote!(__sycl::slot())));
        self.groups.push(quote!(let (#(#members,)*) = __sycl::is(#group, (#(#fresh,)*));));
        self.groups.last().cloned()
    }

    /// The statements that go before the copy, and the expression for the table that goes after it.
    pub(super) fn finish(self) -> (TokenStream, TokenStream) {
        let Self { readers, loose, groups, .. } = self;
        let groups = groups.iter().rev();
        (quote!(#(let #loose = __sycl::slot();)*), quote!({ #(#groups)* ::std::vec::Vec::from([#(#readers),*]) }))
    }
}
