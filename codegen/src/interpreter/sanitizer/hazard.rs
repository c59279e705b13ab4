//! What the sanitizer finds.

use crate::ir::Location;

/// A mistake in a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// Two accesses of which neither happens before the other, in the order in which they were run.
    DataRace(Element, [(Action, Occurrence); 2]),
    /// A read of local memory that the work-group has not written.
    UnwrittenRead(Element, Occurrence),
    /// A barrier at which one item has waited, and the global id of another that has gone on without it.
    SkippedBarrier(Occurrence, Vec<usize>),
    /// A read that an item repeats for ever, because nothing that its work-group can still do will end the wait.
    Deadlock(Occurrence),
}

/// An item at a place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// The place in the source.
    pub at: Location,
    /// The global id, with one number for each dimension of the range.
    pub item: Vec<usize>,
}

/// What an access does. An atomic update counts as a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Action {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

/// An element of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// The array that has the element.
    pub array: Array,
    /// The element's index in that array.
    pub index: u64,
}

/// A piece of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Array {
    /// The n-th slice argument, which is a buffer.
    Buffer(usize),
    /// The n-th slice argument, which is local memory.
    Local(usize),
    /// The local array that is declared here.
    Declared(Location),
    /// The local memory of a collective or a reducer, as bytes.
    Library,
}
