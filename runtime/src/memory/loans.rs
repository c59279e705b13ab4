//! Rust's rule for borrows, kept at run time for the buffers of graphs, which are replayed without a borrow.
//!
//! A buffer has no ledger until it is recorded. A use that began before then cannot clash with the graph, since both
//! had a borrow at once.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use crate::base::{Bytes, Error, ErrorKind, Ranges, Result, lock};
use crate::timeline::Access;

/// Records who is using which bytes of a buffer.
#[derive(Default)]
pub(super) struct Ledger(Mutex<Vec<Entry>>);

/// All that one user has claimed.
struct Entry {
    holder: (u64, Holder),
    used: Ranges,
    written: Ranges,
}

/// The kinds of user.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holder {
    /// Anything that has a borrow.
    Program,
    /// A graph's commands, from when they are recorded until the graph is complete.
    Recording(ThreadId),
    /// A graph's commands, while a replay submits them.
    Replay,
}

/// The claims of one user, which last until this value is dropped. They do not clash with each other.
#[must_use]
pub struct Loans {
    kind: Holder,
    /// The user's number, which is drawn at its first claim.
    id: Option<u64>,
    ledgers: Vec<Arc<Ledger>>,
}

impl Loans {
    pub(crate) fn new(kind: Holder) -> Self {
        Self { kind, id: None, ledgers: Vec::new() }
    }

    pub(super) fn claim(&mut self, ledger: &Arc<Ledger>, bytes: &Bytes, access: Access) -> Result<()> {
        static HOLDERS: AtomicU64 = AtomicU64::new(0);
        let id = *self.id.get_or_insert_with(|| HOLDERS.fetch_add(1, Ordering::Relaxed));
        let (holder, writes, mut entries) = ((id, self.kind), access != Access::Read, lock(&ledger.0));
        // The compiler has seen to the program's own uses, though a guard that was forgotten leaves its entry.
        let is_other = |old: &Entry| old.holder != holder && [old.holder.1, self.kind] != [Holder::Program; 2];
        let clashes = |old: &&Entry| is_other(old) && if writes { &old.used } else { &old.written }.overlaps(bytes);
        if let Some(old) = entries.iter().find(clashes) {
            return Err(clash(old.holder.1));
        }
        let own = entries.iter().position(|old| old.holder == holder).unwrap_or_else(|| {
            self.ledgers.push(ledger.clone());
            entries.push(Entry { holder, used: Ranges::default(), written: Ranges::default() });
            entries.len() - 1
        });
        entries[own].used.insert(bytes.clone());
        if writes {
            entries[own].written.insert(bytes.clone());
        }
        Ok(())
    }
}

impl Drop for Loans {
    fn drop(&mut self) {
        self.ledgers.iter().for_each(|ledger| lock(&ledger.0).retain(|entry| Some(entry.holder.0) != self.id));
    }
}

fn clash(holder: Holder) -> Error {
    let busy = |text| Error::new(ErrorKind::Busy, text);
    match holder {
        Holder::Program => {
            busy("a buffer of the graph is borrowed by a guard from `read` or `write`, or by another thread")
        }
        Holder::Replay => busy("a buffer is used while another thread is replaying a graph that has it"),
        Holder::Recording(thread) if thread != thread::current().id() => {
            busy("a buffer is used while another thread is recording a graph that has it")
        }
        Holder::Recording(_) => Error::recording(
            "a buffer is used outside a graph while that is being recorded; recorded commands run only when it is \
             replayed",
        ),
    }
}
