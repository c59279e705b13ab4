//! Slots, and the table of facts that is read from them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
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
    /// For each of those, the index of the first fact that may read it.
    first_readers: Vec<usize>,
    slots: usize,
    /// For each group, inner ones first, the first fact that may read it and the statement that unpacks it.
    groups: Vec<(usize, TokenStream)>,
    /// Whether the function needs a reader of callees to itself. `Quote::callee_through` says why.
    has_own_reader: bool,
}

/// A variable for readers: an integer whose type stays open until all else has been inferred.
pub(super) fn late(at: Span) -> Ident {
    Ident::new("__late", Span::mixed_site().located_at(at))
}

impl Facts {
    pub(super) fn add(&mut self, reader: TokenStream) -> Fact {
        self.readers.push(reader);
        Fact(self.readers.len() as u32 - 1)
    }

    /// Reads a callee from its slot. `may_chain` says that the callee may start a long chain of calls.
    pub(super) fn callee(&mut self, slot: &Ident, may_chain: bool) -> TokenStream {
        self.has_own_reader |= may_chain;
        if !may_chain {
            quote_spanned!(slot.span()=> __sycl::callee(#slot))
        } else {
            quote_spanned!(slot.span()=> __read_callee(#slot))
        }
    }

    pub(super) fn slot(&mut self, at: Span) -> Ident {
        self.slots += 1;
        let slot = format_ident!("__slot{}", self.slots, span = at);
        self.loose.push(slot.clone());
        self.first_readers.push(self.readers.len());
        slot
    }

    /// A slot, and the fact that the function `reader` makes of it.
    pub(super) fn read(&mut self, reader: &str, at: Span) -> (Ident, Fact) {
        let (slot, reader) = (self.slot(at), Ident::new(reader, at));
        let fact = self.add(quote_spanned!(at=> __sycl::#reader(#slot)));
        (slot, fact)
    }

    /// Marks where a group or a closure could start.
    pub(super) fn mark(&self) -> usize {
        self.loose.len()
    }

    /// Gives a closure slots of its own, with the types of those that have been made for it since `mark`. If it captured
    /// them, its type would name each closure inside it several times, and grow exponentially with their depth. The
    /// update syntax joins two types, and captures nothing when no field is left to take.
    pub(super) fn uncaptured(&self, mark: usize) -> TokenStream {
        let slots = &self.loose[mark..];
        quote!(#(let #slots = __sycl::Slot { 0: __sycl::any(), ..#slots };)*)
    }

    /// If enough slots have been made since `mark`, packs them into one, and returns the statement that unpacks them.
    fn group(&mut self, mark: usize) -> Option<TokenStream> {
        let members = (self.loose.len() - mark >= GROUP).then(|| self.loose.split_off(mark))?;
        let (group, fresh) = (self.slot(Span::call_site()), members.iter().map(fresh));
        // The group takes the place of its first member.
        self.first_readers.truncate(mark + 1);
        let unpack = quote!(let (#(#members,)*) = __sycl::is(#group, (#(#fresh,)*)););
        self.groups.push((self.first_readers[mark], unpack.clone()));
        Some(unpack)
    }

    /// The statements that go before the copy, and the expression for the table that goes after it. That ends with
    /// `statements`, which can use any slot.
    ///
    /// Borrow checking is quadratic in the number of live variables. So the table is filled a piece at a time, and each
    /// group is unpacked just before the piece that needs it.
    pub(super) fn finish(self, statements: TokenStream) -> (TokenStream, TokenStream) {
        let Self { readers, loose, mut groups, has_own_reader, .. } = self;
        let reader = has_own_reader.then(|| {
            quote! {
                fn __read_callee<Q: __sycl::Quote>(_: __sycl::Slot<Q>) -> __sycl::Fact {
                    fn quote<Q: __sycl::Quote>() -> __sycl::Quotation { Q::body()() }
                    __sycl::Fact::Callee(Q::callee_through(quote::<Q>))
                }
            }
        });
        groups.reverse();
        groups.sort_by_key(|&(first_reader, _)| first_reader);
        let (mut groups, mut pieces) = (groups.into_iter().peekable(), TokenStream::new());
        for (piece, end) in readers.chunks(GROUP).zip((GROUP..).step_by(GROUP)) {
            while let Some((_, unpack)) = groups.next_if(|&(first_reader, _)| first_reader < end) {
                pieces.extend(unpack);
            }
            pieces.extend(quote!(__sycl::append(&mut __facts, &[#(#piece),*]);));
        }
        pieces.extend(groups.map(|(_, unpack)| unpack));
        let (fresh, late) = (loose.iter().map(fresh), late(Span::call_site()));
        let table = quote!({ #reader let (#late, mut __facts) = (0, __sycl::Vec::new()); #pieces #statements __facts });
        (quote!(#(let #loose = #fresh;)*), table)
    }
}

/// The copies of a block's statements, with their slots in groups, and those groups in groups.
pub(super) struct Statements {
    /// For each level of grouping, where its next group would start and the statements that the group would have. The
    /// last level is innermost.
    levels: [(usize, TokenStream); 3],
}

impl Statements {
    pub(super) fn new(facts: &Facts) -> Self {
        Self { levels: std::array::from_fn(|_| (facts.mark(), TokenStream::new())) }
    }

    pub(super) fn push(&mut self, statement: TokenStream, facts: &mut Facts) {
        self.levels[2].1.extend(statement);
        for level in [2, 1] {
            let Some(unpack) = facts.group(self.levels[level].0) else { break };
            let statements = std::mem::take(&mut self.levels[level].1);
            self.levels[level - 1].1.extend([unpack, statements]);
            self.levels[level..].iter_mut().for_each(|(mark, _)| *mark = facts.mark());
        }
    }
}

impl ToTokens for Statements {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.levels.iter().map(|(_, statements)| statements.clone()));
    }
}

/// A slot's first value. rustc may blame an error about its type on this.
fn fresh(slot: &Ident) -> TokenStream {
    quote_spanned!(slot.span()=> __sycl::slot())
}
