//! Takes a queue's operations from their submission to their end.
//!
//! A timeline counts *steps*. An operation is one step, or one for each of its kernels if it has several.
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
mod future;
mod operation;
mod point;
mod room;
mod task;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use backlog::{Backlog, Pending};
pub(crate) use clock::Clock;
pub use clock::Profile;
pub(crate) use event::Sequence;
pub use event::{Event, joined};
pub use future::EventFuture;
use future::Watchers;
use operation::Faults;
pub(crate) use operation::{Operation, Subject};
pub(crate) use point::{Dependencies, Point};
pub(crate) use room::Owner;
use room::{MOST_UNFINISHED, Room};
pub(crate) use task::is_inside as is_in_host_task;

use crate::device::Physical;
use crate::driver::{Mark, Stream};
use crate::failure::{Failures, Lineage};
use crate::fork::Process;
use crate::slots::RING;
use crate::{Result, exit, lock};

/// So that fault slots can be used again without emptying the stream.
const MOST_BETWEEN_MARKS: u64 = MOST_UNFINISHED / 4;

/// How many there are in the process.
static TIMELINES: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct Timeline {
    device: &'static Physical,
    stream: exit::Foreign<Box<dyn Stream>>,
    is_timed: bool,
    process: Process,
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
    /// How many steps have come so far.
    submitted: u64,
    issued: u64,
    finished: u64,
    running: VecDeque<Running>,
    backlog: Backlog,
    /// Each with the number of steps before it.
    marks: VecDeque<(u64, Arc<dyn Mark>)>,
    failed: Failures,
    room: Room,
    watchers: Watchers,
}

type Locked<'a> = MutexGuard<'a, State>;

struct Running {
    operation: Arc<Operation>,
    issued: Result<Option<Brackets>>,
    lineage: Lineage,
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

/// It is given the stream, and the first of its fault slots.
pub(crate) trait Work: FnOnce(&dyn Stream, usize) -> Result<()> {}

impl<F: FnOnce(&dyn Stream, usize) -> Result<()>> Work for F {}

impl State {
    fn has_slots_for(&self, operation: &Operation) -> bool {
        operation.point.count - self.finished <= RING as u64
    }

    fn add_running(&mut self, running: Running) {
        self.issued = running.operation.point.count;
        self.running.push_back(running);
    }

    /// The first mark that has at least `count` steps before it.
    fn mark_after(&self, count: u64) -> Option<&(u64, Arc<dyn Mark>)> {
        self.marks.get(self.marks.partition_point(|&(before, _)| before < count))
    }
}

impl Timeline {
    pub(crate) fn new(device: &'static Physical, is_timed: bool) -> Result<Arc<Self>> {
        device.confirm_usable()?;
        exit::postpone(|| Self::start(device, is_timed))
    }

    fn start(device: &'static Physical, is_timed: bool) -> Result<Arc<Self>> {
        let stream = exit::Foreign::new(device.driver.stream(is_timed)?);
        if is_timed {
            device.clock.start(&**stream)?;
        }
        let (process, (state, finished, is_crowded, progress, bell)) = (Process::current(), Default::default());
        let timeline =
            Arc::new(Self { device, stream, is_timed, process, state, finished, is_crowded, progress, bell });
        TIMELINES.fetch_add(1, Ordering::Relaxed);
        let mut all = lock(&device.timelines);
        if all.is_empty() {
            exit::watch(device);
        }
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&timeline));
        Ok(timeline)
    }

    pub(crate) fn device(&self) -> &'static Physical {
        self.device
    }

    /// Whether it was made before a `fork`. Its threads are then gone, and may have left its lock taken.
    pub(crate) fn is_inherited(&self) -> bool {
        self.process.is_ancestor()
    }

    pub(crate) fn confirm_usable(&self) -> Result<()> {
        self.process.confirm("the queue was made")
    }

    fn point(self: &Arc<Self>, count: u64) -> Point {
        Point { timeline: Arc::downgrade(self), count }
    }

    /// Adds an operation, and never waits. After an error there is none.
    pub(crate) fn submit(
        self: &Arc<Self>,
        subject: Subject,
        manner: Manner,
        after: Dependencies,
        work: impl Work + Send + 'static,
    ) -> Result<Arc<Operation>> {
        after.points.iter().try_for_each(Point::confirm_reachable)?;
        let manner = self.least_manner().max(manner);
        let marks = if manner == Manner::Quick { after.marks(self) } else { None };
        let state = &mut *lock(&self.state);
        let operation = Operation::new(self, state.submitted, after.lineage.steps(), subject);
        match marks.filter(|_| state.backlog.lets_pass() && state.has_slots_for(&operation)) {
            Some(marks) => {
                self.leave_mark(state);
                marks.iter().try_for_each(|mark| self.stream.follow(mark))?;
                let issued = Ok(self.perform(&operation, work)?);
                state.add_running(Running { operation: operation.clone(), issued, lineage: after.lineage });
            }
            None => {
                self.hire(state)?;
                self.defer(state, Pending { operation: operation.clone(), manner, after, work: Some(Box::new(work)) });
            }
        }
        state.submitted = operation.point.count;
        self.note_crowding(state);
        Ok(operation)
    }

    fn least_manner(&self) -> Manner {
        if self.device.is_on_host { Manner::Host } else { Manner::Quick }
    }

    /// Sets what has been issued apart from what is about to be, if someone may wait for the one and not the other.
    fn leave_mark(&self, state: &mut State) {
        let (count, Some(last)) = (state.issued, state.running.back()) else { return };
        if last.operation.has_event()
            || TIMELINES.load(Ordering::Relaxed) > 1
            || count / MOST_BETWEEN_MARKS > last.operation.start / MOST_BETWEEN_MARKS
        {
            self.mark(state, count);
        }
    }

    /// A mark after the first `count` steps, which have been issued. Without one, the whole stream is waited for.
    fn mark(&self, state: &mut State, count: u64) -> Option<Arc<dyn Mark>> {
        if state.mark_after(count).is_none() {
            state.marks.push_back((state.issued, self.stream.mark().ok()?));
        }
        state.mark_after(count).map(|(_, mark)| mark.clone())
    }

    fn perform(&self, operation: &Operation, work: impl Work) -> Result<Option<Brackets>> {
        let mark = || self.is_timed.then(|| self.stream.mark()).transpose();
        let start = mark()?;
        let end = work(&**self.stream, operation.slots().start).and_then(|()| mark()).inspect_err(|_| {
            // Some of the work may have got under way, and must not outlive its memory or soil the slots.
            let _ = self.stream.finish().and_then(|()| self.take_faults(operation));
        })?;
        Ok(start.zip(end).map(Brackets::from))
    }

    /// The records that a finished operation has left, each with the number of its step.
    fn take_faults(&self, operation: &Operation) -> Result<Faults> {
        let mut records = Vec::new();
        for (step, slot) in operation.slots().enumerate() {
            records.extend(self.stream.take_fault(slot)?.map(|record| (step, record)));
        }
        Ok(records)
    }

    /// Blocks until the first `count` steps have finished. Other threads can go on submitting meanwhile.
    fn wait(&self, count: u64) {
        let mut state = lock(&self.state);
        while state.finished < count {
            if state.issued < count {
                state = self.advance(state, count);
                continue;
            }
            let (mark, issued) = (state.mark_after(count).cloned(), state.issued);
            drop(state);
            let (reached, waited) = match mark {
                Some((before, mark)) => (before, mark.wait()),
                None => (issued, self.stream.finish()),
            };
            state = self.retire(lock(&self.state), reached, &waited);
        }
    }

    /// Whether the first `count` steps have finished. It asks the driver, and does not wait.
    fn poll(&self, count: u64) -> bool {
        let mut state = lock(&self.state);
        let issued = state.issued;
        if (state.finished + 1..=issued).contains(&count) {
            let _ = self.mark(&mut state, count);
            state = match state.mark_after(count).cloned() {
                Some((before, mark)) if mark.is_reached() => self.retire(state, before, &mark.wait()),
                Some(_) => state,
                // A stream that cannot be marked has failed, and says so at once.
                None => self.retire(state, issued, &self.stream.finish()),
            };
        }
        state.finished >= count
    }

    /// Blocks until all that has been submitted has finished, or fails if that would be for good.
    pub(crate) fn finish(self: &Arc<Self>) -> Result<()> {
        self.confirm_usable()?;
        let submitted = lock(&self.state).submitted;
        self.point(submitted).wait()
    }

    /// Concludes the first `count` steps, for which the stream has been waited for.
    fn retire<'a>(&'a self, mut state: Locked<'a>, count: u64, waited: &Result<()>) -> Locked<'a> {
        while state.finished < count {
            // The stream has followed another, and the host has yet to learn how that one's operation has ended.
            if let Some(source) = state.running[0].lineage.unknown().cloned() {
                self.finished.store(state.finished, Ordering::Release);
                drop(state);
                source.block();
                state = lock(&self.state);
                continue;
            }
            let Running { operation, issued, lineage } = state.running.pop_front().expect("it has been issued");
            let ended = waited.clone().and(issued).and_then(|brackets| {
                let profile = brackets.map(|brackets| self.device.clock.read(brackets)).transpose()?;
                Ok((profile, self.take_faults(&operation)?))
            });
            operation.conclude(ended, &lineage);
            operation.failures().iter().for_each(|failure| state.failed.add(failure.clone()));
            state.finished = operation.point.count;
        }
        let finished = state.finished;
        while state.marks.pop_front_if(|(before, _)| *before <= finished).is_some() {}
        state.room.shed(finished);
        self.finished.store(finished, Ordering::Release);
        self.note_crowding(&state);
        state
    }

    /// The operations that have failed since the last call.
    pub(crate) fn take_failures(&self) -> Failures {
        std::mem::take(&mut lock(&self.state).failed)
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        TIMELINES.fetch_sub(1, Ordering::Relaxed);
        if !self.is_inherited() {
            self.take_failures().print_unnoticed();
        }
    }
}
