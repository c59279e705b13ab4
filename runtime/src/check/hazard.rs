//! What the sanitizer finds, as an error.

use std::fmt;

use sycl_rs_codegen::interpreter::{self, Action, Array, Element};
use sycl_rs_codegen::ir::Location;

use crate::Error;
use crate::error::work_item;

/// A mistake in a kernel that other devices let pass, and that the `check` device reports. If a launch has several,
/// this is the first that was found.
#[doc(alias = "compute-sanitizer")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hazard {
    /// Two items access the same memory, and nothing orders them. At least one writes, and at least one is not atomic.
    #[doc(alias = "racecheck")]
    #[non_exhaustive]
    DataRace {
        /// The access that `check` ran first. Another device may run it second.
        first: Occurrence,
        /// The other.
        second: Occurrence,
    },
    /// An item reads local memory that no item of its work-group has written.
    #[doc(alias = "initcheck", alias = "uninitialized")]
    #[non_exhaustive]
    UnwrittenRead {
        /// The read, which may be an atomic update.
        read: Occurrence,
    },
    /// An item goes past a work-group barrier at which others wait, without having returned or panicked.
    #[doc(alias = "synccheck", alias = "divergent")]
    #[non_exhaustive]
    SkippedBarrier {
        /// The barrier, and one of the items that reach it.
        barrier: Occurrence,
        /// The global id of one that does not.
        skipped_by: Vec<usize>,
    },
    /// An item waits for something that no item of its own work-group, or of an earlier one, can still do.
    #[doc(alias = "hang", alias = "livelock")]
    #[non_exhaustive]
    Deadlock {
        /// The read that it repeats, which may be an atomic update.
        read: Occurrence,
    },
}

/// A work-item at a place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// The source file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The global id of the work-item, with one number for each dimension of the range.
    pub item: Vec<usize>,
}

impl Occurrence {
    fn new(interpreter::Occurrence { at: Location { file, line, column }, item }: interpreter::Occurrence) -> Self {
        Self { file, line, column, item }
    }
}

impl fmt::Display for Occurrence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{} in {}", self.file, self.line, self.column, work_item(&self.item))
    }
}

pub(super) fn report(kernel: &str, found: interpreter::Hazard) -> Error {
    let (text, hazard) = match found {
        interpreter::Hazard::DataRace(element, accesses) => {
            let [(a, first), (b, second)] = accesses.map(|(action, at)| (verb(action), Occurrence::new(at)));
            let text = format!("has a data race on {}: it is {a} at {first}, and {b} at {second}", name(element));
            (text, Hazard::DataRace { first, second })
        }
        interpreter::Hazard::UnwrittenRead(element, read) => {
            let read = Occurrence::new(read);
            let text = format!("reads unwritten local memory at {read}: {}", name(element));
            (text, Hazard::UnwrittenRead { read })
        }
        interpreter::Hazard::SkippedBarrier(barrier, skipped_by) => {
            let (barrier, other) = (Occurrence::new(barrier), work_item(&skipped_by));
            let text = format!("waits at the barrier at {barrier}, but {other} skips it and has not returned");
            (text, Hazard::SkippedBarrier { barrier, skipped_by })
        }
        interpreter::Hazard::Deadlock(read) => {
            let read = Occurrence::new(read);
            let text = format!(
                "waits for ever at {read}: what it waits for is never done, or only by a later work-group, \
                 or by an item that first waits for this one at a barrier or a collective"
            );
            (text, Hazard::Deadlock { read })
        }
    };
    Error::from_hazard(hazard, format!("kernel `{kernel}` {text}"))
}

fn verb(action: Action) -> &'static str {
    match action {
        Action::Read => "read",
        Action::Write => "written",
        Action::AtomicRead => "read atomically",
        Action::AtomicWrite => "written atomically",
    }
}

fn name(Element { array, index }: Element) -> String {
    match array {
        Array::Buffer(slice) => format!("element {index} of a buffer (slice argument {})", slice + 1),
        Array::Local(slice) => format!("element {index} of a `Local` (slice argument {})", slice + 1),
        Array::Declared(at) => format!("element {index} of the local array from {at}"),
        Array::Library => "the local memory of a collective".into(),
    }
}
