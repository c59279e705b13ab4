//! Keeps a program from running so far ahead of a queue that it fills the memory with what is waiting.
//!
//! A host task that holds a queue up may be waiting for the very thread that submits. So the limits stretch while
//! such a task runs, and only at the stretched ones does a submission fail, if the task is doing nothing.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::task::{PATIENCE, Task};
use super::{MOST_BETWEEN_EVENTS, State, Timeline};
use crate::base::exit::Foreign;
use crate::base::{Error, ErrorKind, Result, lock};
use crate::driver::fault_slots::{MAX_ROW, RING};

/// A queue is crowded with this many unfinished steps. One more operation still finds fault slots then.
pub(super) const MOST_UNFINISHED: u64 = (RING - MAX_ROW) as u64;
/// A queue is also crowded if the number and the size of its deferred frees are over both of these limits.
/// Two allocations let the host prepare one while the device uses another.
const MAX_DEFERRED_FREES: usize = 2;
const MAX_BYTES: usize = 128 << 20;
/// The stretched limit on steps. That on bytes is a quarter of the device's memory.
const MOST_BEHIND_TASK: u64 = 1 << 18;
/// A task is taken to be stuck if it works for less than a hundredth of this long a wait.
const STUCK: Duration = Duration::from_secs(10);

/// The value that frees an allocation when the last timeline lets go of it.
pub(crate) type Owner = Arc<Mutex<Foreign<Box<dyn Any + Send>>>>;

#[derive(Default)]
pub(super) struct BackPressure {
    /// The allocations that the program has dropped and unfinished operations use.
    deferred_frees: VecDeque<DeferredFree>,
    bytes: usize,
    /// The limits are stretched for as long as this task runs.
    held_up_by: Weak<Task>,
}

struct DeferredFree {
    /// The allocation is kept until this many steps have finished.
    until: u64,
    size: usize,
    owner: Owner,
}

impl BackPressure {
    pub(super) fn free_finished(&mut self, finished: u64) {
        while let Some(free) = self.deferred_frees.pop_front_if(|free| free.until <= finished) {
            self.bytes -= free.size;
        }
    }

    fn is_stretched(&self) -> bool {
        self.held_up_by.strong_count() > 0
    }
}

impl Timeline {
    /// If the queue is crowded, how many steps have to finish to relieve it.
    fn relief(&self, state: &State) -> Option<u64> {
        let (steps, bytes) = match state.pressure.is_stretched() {
            true => (MOST_BEHIND_TASK, MAX_BYTES.max(self.device.description.limits.global_memory / 4)),
            false => (MOST_UNFINISHED, MAX_BYTES),
        };
        if state.submitted - state.finished >= steps {
            Some(state.finished + MOST_BETWEEN_EVENTS)
        } else {
            (state.pressure.deferred_frees.len() > MAX_DEFERRED_FREES && state.pressure.bytes > bytes)
                .then(|| state.pressure.deferred_frees[0].until)
        }
    }

    /// Waits while the queue is crowded. Call this before a submission, when no lock is held.
    pub(crate) fn apply_back_pressure(self: &Arc<Self>) -> Result<()> {
        self.confirm_usable()?;
        if !self.is_crowded.load(Ordering::Relaxed) {
            return Ok(());
        }
        lock(&self.state).burst.set_stalled(true);
        let outcome = self.await_relief();
        lock(&self.state).burst.set_stalled(false);
        outcome
    }

    fn await_relief(self: &Arc<Self>) -> Result<()> {
        loop {
            let state = lock(&self.state);
            let (Some(count), is_stretched) = (self.relief(&state), state.pressure.is_stretched()) else {
                return Ok(());
            };
            drop(state);
            if is_stretched {
                self.wait_unless_stuck(count)?;
            } else if let Err(task) = self.wait_unless(count, |task| task.since.elapsed() >= PATIENCE) {
                let state = &mut *lock(&self.state);
                state.pressure.held_up_by = Arc::downgrade(&task);
                self.note_crowding(state);
            }
        }
    }

    fn wait_unless_stuck(self: &Arc<Self>, count: u64) -> Result<()> {
        let mut last_active = BTreeMap::new();
        let is_stuck = |task: &Arc<Task>| {
            let now = (Instant::now(), task.processor_time());
            let (since, used) = last_active.entry(task.since).or_insert(now);
            if task.is_waiting() || now.1.saturating_sub(*used) > STUCK / 100 {
                (*since, *used) = now;
            }
            task.is_current() || since.elapsed() >= STUCK
        };
        self.wait_unless(count, is_stuck).map_err(|_| {
            let text = format!(
                "the queue is full, with {MOST_BEHIND_TASK} commands or a quarter of the device's memory in dropped \
                 buffers, behind a host task that is not moving on; let the task end before submitting more"
            );
            Error::new(ErrorKind::Deadlock, text)
        })
    }

    /// Waits until the timeline has freed every dropped allocation that it keeps, unless a stuck host task prevents
    /// that.
    pub(crate) fn await_deferred_frees(self: &Arc<Self>) {
        let last = lock(&self.state).pressure.deferred_frees.iter().map(|free| free.until).max();
        if let Some(count) = last {
            let _ = self.wait_unless_stuck(count);
        }
    }

    pub(super) fn note_crowding(&self, state: &State) {
        self.is_crowded.store(self.relief(state).is_some(), Ordering::Relaxed);
    }

    pub(super) fn keep(&self, until: u64, size: usize, owner: &Owner) {
        let state = &mut *lock(&self.state);
        let BackPressure { deferred_frees, bytes, .. } = &mut state.pressure;
        if until <= state.finished {
            return;
        }
        match deferred_frees.back_mut().filter(|last| Arc::ptr_eq(&last.owner, owner)) {
            Some(last) => last.until = last.until.max(until),
            None => {
                deferred_frees.push_back(DeferredFree { until, size, owner: owner.clone() });
                *bytes += size;
            }
        }
        self.note_crowding(state);
    }
}
