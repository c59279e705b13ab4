//! Holds back what other threads submit to a queue while that is recording.
//!
//! Such a thread may merely share the queue. It may also be a helper of the recorded code, whose command would run at
//! once and be missing from the graph. The two differ only in that the recording waits for a helper. So the submission
//! waits for the recording to end, and both fail if that stands still.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::base::{Error, Result, lock};
use crate::timeline::is_in_host_task;

/// How long the recorded code may submit nothing while another thread waits for it.
const STANDSTILL: Duration = Duration::from_secs(2);

/// Keeps other threads from submitting to a queue while it records. The queue's clones share the gate.
#[derive(Default)]
pub(crate) struct Gate {
    recordings: AtomicUsize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// How many calls on the recording queue have begun and ended. A call takes long if it compiles.
    begun: u64,
    ended: u64,
    refusals: u64,
}

/// Keeps a gate closed for one recording.
pub(super) struct Closing {
    gate: Arc<Gate>,
    earlier_refusals: u64,
}

impl Gate {
    /// Waits until the queue is not recording.
    pub(crate) fn pass(&self) -> Result<()> {
        let is_held = || self.recordings.load(Ordering::Relaxed) > 0;
        // A host task is no helper, and the recorded code may be waiting for its output.
        if !is_held() || is_in_host_task() {
            return Ok(());
        }
        let mut state = lock(&self.state);
        while is_held() {
            let seen = state.ended;
            state = self
                .changed
                .wait_timeout_while(state, STANDSTILL, |_| is_held())
                .unwrap_or_else(PoisonError::into_inner)
                .0;
            if is_held() && state.begun == seen {
                state.refusals += 1;
                return Err(refusal());
            }
        }
        Ok(())
    }

    /// Runs a call on the queue that records.
    pub(crate) fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        lock(&self.state).begun += 1;
        let outcome = call();
        lock(&self.state).ended += 1;
        outcome
    }
}

impl Closing {
    pub(super) fn new(gate: &Arc<Gate>) -> Self {
        let state = lock(&gate.state);
        gate.recordings.fetch_add(1, Ordering::Relaxed);
        Self { gate: gate.clone(), earlier_refusals: state.refusals }
    }

    /// Fails if a submission has been refused meanwhile, whatever its thread has made of that.
    pub(super) fn confirm(&self) -> Result<()> {
        if lock(&self.gate.state).refusals == self.earlier_refusals { Ok(()) } else { Err(refusal()) }
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        let _state = lock(&self.gate.state);
        self.gate.recordings.fetch_sub(1, Ordering::Relaxed);
        self.gate.changed.notify_all();
    }
}

fn refusal() -> Error {
    Error::recording(
        "another thread submits to a queue while that records a graph, and the recording seems to be waiting for it; \
         the threads of the closure have to submit to the queue that `record` gives it",
    )
}
