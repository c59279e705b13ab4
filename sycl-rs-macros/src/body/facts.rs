//! Slots, and the table of facts that is read from them.

use std::ops::Range;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sycl_rs_syntax::Fact;
use syn::Index;

/// Type checking is quadratic in the number of undecided slots, so they are declared this many at a time, just before
/// they are used.
const GROUP: usize = 64;
/// LLVM's time is quadratic in the length of a block, so the facts after these are read in functions of their own.
const INLINE: usize = 8 * GROUP;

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
        let first_reader = self.first_readers.drain(mark..).min()?;
        let (group, fresh) = (self.slot(Span::call_site()), members.iter().map(fresh));
        self.first_readers[mark] = first_reader;
        let unpack = quote!(let (#(#members,)*) = __sycl::is(#group, (#(#fresh,)*)););
        self.groups.push((first_reader, unpack.clone()));
        Some(unpack)
    }

    /// Takes the copies of the bodies of a `match`, each with the marks around its slots, and groups those if they are
    /// many. Arms share no scope, so the first of a group unpacks it, and each of the others picks its own slots.
    pub(super) fn group_arms(&mut self, bodies: Vec<(TokenStream, Range<usize>)>) -> Vec<TokenStream> {
        if bodies.iter().map(|(_, marks)| marks.len()).sum::<usize>() < 4 * GROUP {
            return bodies.into_iter().map(|(body, _)| body).collect();
        }
        // The slots of the bodies move behind those of the patterns and guards, which stay loose.
        let mut take =
            |marks: Range<usize>| Vec::from_iter(self.loose.drain(marks.clone()).zip(self.first_readers.drain(marks)));
        let mut arms = Vec::from_iter(bodies.into_iter().rev().map(|(body, marks)| (body, take(marks))));
        let mut copies = Vec::with_capacity(arms.len());
        let (mut mark, mut waiting) = (self.mark(), Vec::new());
        while let Some((body, slots)) = arms.pop() {
            let start = self.mark() - mark;
            waiting.push((body, Vec::from_iter(slots.iter().map(|(slot, _)| slot.clone())), start));
            for (slot, first_reader) in slots {
                self.loose.push(slot);
                self.first_readers.push(first_reader);
            }
            let Some(unpack) = self.group(mark) else { continue };
            let (group, mut unpack) = (&self.loose[mark], Some(unpack));
            copies.extend(waiting.drain(..).map(|(body, slots, start)| {
                let fields = (start..).map(Index::from);
                let prelude = unpack.take().unwrap_or_else(|| quote!(#(let #slots = __sycl::get(#group).#fields;)*));
                quote!({ #prelude (#body) })
            }));
            mark = self.mark();
        }
        copies.into_iter().chain(waiting.into_iter().map(|(body, ..)| body)).collect()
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
            let piece = quote!([#(#piece),*]);
            let piece = if end > INLINE { quote!(__sycl::first(#[inline(never)] move || #piece, ())()) } else { piece };
            pieces.extend(quote!(__sycl::append(&mut __facts, &#piece);));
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

/// A slot's first value. rustc may blame an error about its type on this. It is no call, since a debug build would
/// compile the function once for each type.
fn fresh(slot: &Ident) -> TokenStream {
    quote_spanned!(slot.span()=> __sycl::Slot(__sycl::PhantomData))
}
