//! Keeps a program from running so far ahead of a queue that it fills the memory with what is waiting.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::{MOST_BETWEEN_MARKS, State, Timeline};
use crate::lock;
use crate::slots::SLOTS;

/// A queue is crowded if its burdens are over both of these.
/// Two let the host prepare one while the device uses another.
const MAX_BURDENS: usize = 2;
const MAX_BYTES: usize = 128 << 20;

/// What frees an allocation when the last timeline lets go of it.
pub(crate) type Owner = Arc<Mutex<Box<dyn Any + Send>>>;

/// The allocations that the program has dropped and unfinished operations use.
#[derive(Default)]
pub(super) struct Burdens {
    kept: VecDeque<Burden>,
    bytes: usize,
}

struct Burden {
    /// It is kept until so many operations have finished.
    until: u64,
    size: usize,
    owner: Owner,
}

impl Burdens {
    pub(super) fn shed(&mut self, finished: u64) {
        while let Some(burden) = self.kept.pop_front_if(|burden| burden.until <= finished) {
            self.bytes -= burden.size;
        }
    }
}

impl State {
    /// If the queue is crowded, how many operations have to finish to relieve it.
    fn relief(&self) -> Option<u64> {
        let Burdens { kept, bytes } = &self.burdens;
        if self.submitted() - self.finished >= SLOTS as u64 {
            Some(self.finished + MOST_BETWEEN_MARKS)
        } else {
            (kept.len() > MAX_BURDENS && *bytes > MAX_BYTES).then(|| kept[0].until)
        }
    }
}

impl Timeline {
    /// Waits while the queue is crowded. It comes before a submission, when no lock is held.
    pub(crate) fn make_room(&self) {
        while self.is_crowded.load(Ordering::Relaxed) && !self.is_own_worker() {
            let Some(count) = lock(&self.state).relief() else { return };
            self.wait(count);
        }
    }

    /// Waits until it keeps no allocation.
    pub(crate) fn shed_burdens(&self) {
        let last = lock(&self.state).burdens.kept.iter().map(|burden| burden.until).max();
        last.filter(|_| !self.is_own_worker()).inspect(|&count| self.wait(count));
    }

    pub(super) fn note_crowding(&self, state: &State) {
        self.is_crowded.store(state.relief().is_some(), Ordering::Relaxed);
    }

    pub(super) fn keep(&self, until: u64, size: usize, owner: &Owner) {
        let state = &mut *lock(&self.state);
        let Burdens { kept, bytes } = &mut state.burdens;
        if until <= state.finished {
            return;
        }
        match kept.back_mut().filter(|last| Arc::ptr_eq(&last.owner, owner)) {
            Some(last) => last.until = last.until.max(until),
            None => {
                kept.push_back(Burden { until, size, owner: owner.clone() });
                *bytes += size;
            }
        }
        self.note_crowding(state);
    }
}
