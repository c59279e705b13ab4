//! What the recorded code has read on the host. Its commands may depend on that, and are right only while it holds.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Region, Variable, next_serial};
use crate::base::{Error, Result};

thread_local! {
    /// The premises of the recording that this thread is making, from the second call of its code on.
    static NOTED: RefCell<Option<Notes>> = const { RefCell::new(None) };
}

struct Notes {
    /// What the recorded code makes itself has serial numbers above this, and starts afresh in each call.
    start: u64,
    premises: Premises,
}

#[derive(Default)]
pub(crate) struct Premises {
    /// The variables that were read, each with the value that it had.
    variables: Vec<(Variable, Vec<u64>)>,
    /// A flag for each read of a buffer, which is raised when the elements that were read are written.
    buffers: Vec<Arc<AtomicBool>>,
}

pub(crate) fn start_noting() {
    NOTED.set(Some(Notes { start: next_serial(), premises: Premises::default() }));
}

pub(crate) fn stop_noting() -> Premises {
    NOTED.take().map(|notes| notes.premises).unwrap_or_default()
}

/// Adds to the premises, if this thread is recording and what has this serial number is older than that.
fn note(serial: u64, add: impl FnOnce(&mut Premises)) {
    // A buffer may be read while its thread's variables are being destroyed. No recording is under way then.
    let _ = NOTED.try_with(|notes| {
        if let Some(notes) = notes.borrow_mut().as_mut().filter(|notes| serial < notes.start) {
            add(&mut notes.premises);
        }
    });
}

pub(super) fn note_read(region: &Region) {
    note(region.serial(), |premises| region.watch(premises.buffers.push_mut(Arc::default())));
}

pub(super) fn note_value(variable: &Variable, value: &[u64]) {
    note(variable.serial, |premises| premises.variables.push((variable.clone(), value.to_vec())));
}

impl Premises {
    /// Adds these premises to those of the recording in which their graph is being replayed.
    pub(crate) fn pass_on(&self) {
        note(0, |premises| {
            premises.variables.extend_from_slice(&self.variables);
            premises.buffers.extend_from_slice(&self.buffers);
        });
    }

    pub(crate) fn confirm(&self) -> Result<()> {
        let refuse = |what, remedy| {
            Err(Error::recording(format!(
                "the graph was recorded with {what} on the host, and that has changed since; a replay would still use \
                 the old value, so record again, or {remedy}"
            )))
        };
        if self.variables.iter().any(|(variable, old)| variable.with(|new| new != old)) {
            return refuse("a `Variable` that was read by `get`", "give the kernel the `Variable` itself");
        }
        if self.buffers.iter().any(|is_written| is_written.load(Ordering::Relaxed)) {
            return refuse("a buffer that was read", "read the buffer in the kernel");
        }
        Ok(())
    }
}
