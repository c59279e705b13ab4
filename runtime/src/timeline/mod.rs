//! Takes a queue's operations from their submission to their end.
//!
//! An operation is *submitted* when it gets its number, *issued* when its driver has it, and *finished* when the host
//! knows that it has run. Most are issued by the thread that submits them. One that would keep that thread waiting
//! joins the `backlog`, and so do all after it until that is empty again.
//!
//! An operation costs no driver event. The timeline learns of its end when someone waits for the stream, or from a mark
//! that it has left where one is likely to be of use.

mod backlog;
mod clock;
mod event;
mod exit;
mod future;
mod operation;
mod point;
mod room;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use backlog::{Backlog, Pending};
pub(crate) use clock::Clock;
pub use clock::Profile;
pub(crate) use event::Sequence;
pub use event::{Event, joined};
pub(crate) use exit::settle_at_exit;
pub use future::EventFuture;
use future::Watchers;
pub(crate) use operation::{Failures, Operation, Subject};
pub(crate) use point::{Dependencies, Point};
use room::Burdens;
pub(crate) use room::Owner;

use crate::device::Physical;
use crate::driver::{Mark, Stream};
use crate::slots::SLOTS;
use crate::{Result, lock};

/// So that fault slots can be used again without emptying the stream.
const MOST_BETWEEN_MARKS: u64 = SLOTS as u64 / 4;

/// How many there are in the process.
static TIMELINES: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct Timeline {
    device: &'static Physical,
    stream: Box<dyn Stream>,
    is_timed: bool,
    state: Mutex<State>,
    /// Copies of what `state` says, for those who would rather not lock it.
    finished: AtomicU64,
    is_crowded: AtomicBool,
    /// Where threads wait for the backlog, and where its worker waits for work.
    progress: Condvar,
    bell: Condvar,
}

#[derive(Default)]
struct State {
    /// How many operations have finished. It is the number of the first in `running`.
    finished: u64,
    running: VecDeque<Running>,
    backlog: Backlog,
    /// Each with the number of operations before it.
    marks: VecDeque<(u64, Arc<dyn Mark>)>,
    failed: Failures,
    burdens: Burdens,
    watchers: Watchers,
}

type Locked<'a> = MutexGuard<'a, State>;

struct Running {
    operation: Arc<Operation>,
    issued: Result<Option<Brackets>>,
}

/// The marks before and after an operation that is timed.
type Brackets = [Arc<dyn Mark>; 2];

/// What it takes to issue an operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Manner {
    /// Its work adds to the stream, and returns.
    Quick,
    /// The same, but it may take long.
    Slow,
    /// The host does all its work, once the stream is empty.
    Host,
    /// The same, and that is the program's own code, which a thread that merely waits must not be made to run.
    Task,
}

/// It is given the stream, and a fault slot.
pub(crate) trait Work: FnOnce(&dyn Stream, usize) -> Result<()> {}

impl<F: FnOnce(&dyn Stream, usize) -> Result<()>> Work for F {}

impl State {
    fn issued(&self) -> u64 {
        self.finished + self.running.len() as u64
    }

    fn submitted(&self) -> u64 {
        self.issued() + self.backlog.len() as u64
    }

    /// The first mark that has at least `count` operations before it.
    fn mark_after(&self, count: u64) -> Option<&(u64, Arc<dyn Mark>)> {
        self.marks.get(self.marks.partition_point(|&(before, _)| before < count))
    }
}

impl Timeline {
    pub(crate) fn new(device: &'static Physical, is_timed: bool) -> Result<Arc<Self>> {
        let stream = device.driver.stream(is_timed)?;
        if is_timed {
            device.clock.start(&*stream)?;
        }
        let (state, finished, is_crowded, progress, bell) = Default::default();
        let timeline = Arc::new(Self { device, stream, is_timed, state, finished, is_crowded, progress, bell });
        TIMELINES.fetch_add(1, Ordering::Relaxed);
        let mut all = lock(&device.timelines);
        if all.is_empty() {
            settle_at_exit(device);
        }
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&timeline));
        Ok(timeline)
    }

    pub(crate) fn device(&self) -> &'static Physical {
        self.device
    }

    /// Adds an operation, and never waits. After an error there is none.
    pub(crate) fn submit(
        self: &Arc<Self>,
        subject: Subject,
        manner: Manner,
        after: Dependencies,
        work: impl Work + Send + 'static,
    ) -> Result<Arc<Operation>> {
        let manner = self.least_manner().max(manner);
        let marks = if manner == Manner::Quick { after.marks(self) } else { None };
        let state = &mut *lock(&self.state);
        let operation = Operation::new(self, state.submitted(), subject);
        match marks.filter(|_| state.backlog.len() == 0 && state.running.len() < SLOTS) {
            Some(marks) => {
                self.leave_mark(state);
                marks.iter().try_for_each(|mark| self.stream.follow(mark))?;
                let brackets = self.perform(&operation, work)?;
                state.running.push_back(Running { operation: operation.clone(), issued: Ok(brackets) });
            }
            None => {
                self.hire(state)?;
                self.defer(state, Pending { operation: operation.clone(), manner, after, work: Some(Box::new(work)) });
            }
        }
        self.note_crowding(state);
        Ok(operation)
    }

    fn least_manner(&self) -> Manner {
        if self.device.is_on_host { Manner::Host } else { Manner::Quick }
    }

    /// Sets what has been issued apart from what is about to be, if someone may wait for the one and not the other.
    fn leave_mark(&self, state: &mut State) {
        let (count, Some(last)) = (state.issued(), state.running.back()) else { return };
        if last.operation.has_event()
            || TIMELINES.load(Ordering::Relaxed) > 1
            || count.is_multiple_of(MOST_BETWEEN_MARKS)
        {
            self.mark(state, count);
        }
    }

    /// A mark after the first `count` operations, which have been issued. Without one, the whole stream is waited for.
    fn mark(&self, state: &mut State, count: u64) -> Option<Arc<dyn Mark>> {
        if state.mark_after(count).is_none() {
            state.marks.push_back((state.issued(), self.stream.mark().ok()?));
        }
        state.mark_after(count).map(|(_, mark)| mark.clone())
    }

    fn perform(&self, operation: &Operation, work: impl Work) -> Result<Option<Brackets>> {
        let (slot, mark) = (operation.slot(), || self.is_timed.then(|| self.stream.mark()).transpose());
        let start = mark()?;
        let end = work(&*self.stream, slot).and_then(|()| mark()).inspect_err(|_| {
            // Some of the work may have got under way, and must not outlive its memory or soil the slot.
            let _ = self.stream.finish().and_then(|()| self.stream.take_fault(slot));
        })?;
        Ok(start.zip(end).map(Brackets::from))
    }

    /// Blocks until the first `count` operations have finished. Other threads can go on submitting meanwhile.
    fn wait(&self, count: u64) {
        let mut state = lock(&self.state);
        while state.finished < count {
            if state.issued() < count {
                state = self.advance(state, count);
                continue;
            }
            let (mark, issued) = (state.mark_after(count).cloned(), state.issued());
            drop(state);
            let (reached, waited) = match mark {
                Some((before, mark)) => (before, mark.wait()),
                None => (issued, self.stream.finish()),
            };
            state = lock(&self.state);
            self.retire(&mut state, reached, &waited);
        }
    }

    /// Whether the first `count` operations have finished. It asks the driver, and does not wait.
    fn poll(&self, count: u64) -> bool {
        let state = &mut *lock(&self.state);
        if (state.finished + 1..=state.issued()).contains(&count) {
            let _ = self.mark(state, count);
            match state.mark_after(count).cloned() {
                Some((before, mark)) if mark.is_reached() => self.retire(state, before, &mark.wait()),
                Some(_) => {}
                // A stream that cannot be marked has failed, and says so at once.
                None => self.retire(state, state.issued(), &self.stream.finish()),
            }
        }
        state.finished >= count
    }

    /// Blocks until all that has been submitted has finished.
    pub(crate) fn finish(&self) {
        let submitted = lock(&self.state).submitted();
        self.wait(submitted);
    }

    /// Concludes the first `count` operations, for which the stream has been waited for.
    fn retire(&self, state: &mut State, count: u64, waited: &Result<()>) {
        while state.finished < count {
            let Running { operation, issued } = state.running.pop_front().expect("it has been issued");
            let outcome = waited.clone().and(issued).and_then(|brackets| {
                let profile = brackets.map(|brackets| self.device.clock.read(brackets)).transpose()?;
                Ok((profile, self.stream.take_fault(operation.slot())?))
            });
            operation.conclude(outcome);
            state.failed.note(operation);
            state.finished += 1;
        }
        while state.marks.pop_front_if(|(before, _)| *before <= state.finished).is_some() {}
        state.burdens.shed(state.finished);
        self.finished.store(state.finished, Ordering::Release);
        self.note_crowding(state);
    }

    /// The operations that have failed since the last call.
    pub(crate) fn take_failures(&self) -> Failures {
        std::mem::take(&mut lock(&self.state).failed)
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        TIMELINES.fetch_sub(1, Ordering::Relaxed);
        self.take_failures().print_unnoticed();
    }
}
