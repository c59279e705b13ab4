//! Takes a queue's operations from their submission to their end.
//!
//! A timeline counts *steps*. An operation is one step, or one for each of its kernels if it has several.
//!
//! An operation is *submitted* when it gets its number, *issued* when its driver has it, and *finished* when the host
//! knows that it has run. Most are issued by the thread that submits them. One that would keep that thread waiting
//! joins the `backlog`, and so do all after it until that is empty again. Launches that come in a `burst` wait there
//! too.
//!
//! An operation costs no driver event. The timeline learns of its end when someone waits for the stream, or from an
//! event that it has recorded where one is likely to be of use.

mod access;
mod back_pressure;
mod backlog;
mod burst;
mod clock;
mod event;
mod failure;
mod future;
mod lineage;
mod operation;
mod point;
mod shutdown;
mod task;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

pub use access::Access;
pub(crate) use access::Extent;
pub(crate) use back_pressure::Owner;
use back_pressure::{BackPressure, MOST_UNFINISHED};
use backlog::{Backlog, Pending};
use burst::Burst;
pub(crate) use burst::{Coalescer, HoldPolicy, Issued, Run};
use clock::Clock;
pub use clock::Profile;
pub(crate) use event::Sequence;
pub use event::{Event, joined};
pub(crate) use failure::{Cause, Failure, UNNOTICED, report_to_reader};
use failure::{Failures, ToldBy};
pub use future::EventFuture;
use future::Watchers;
pub(crate) use lineage::Dataflow;
use lineage::{Damage, Lineage};
use operation::Faults;
pub(crate) use operation::{Kernels, Operation, Subject};
pub(crate) use point::{Dependencies, Point};
pub(crate) use shutdown::shut_down_at_exit;
pub(crate) use task::is_inside as is_in_host_task;

use crate::base::{Process, Result, exit, lock};
use crate::device::{PerDevice, PhysicalDevice};
use crate::driver::fault_slots::RING;
use crate::driver::{DriverEvent, MemoryRange, Stream};

/// A driver event is recorded at least once in this many steps, so that fault slots can be used again without emptying
/// the stream.
const MOST_BETWEEN_EVENTS: u64 = MOST_UNFINISHED / 4;

/// The number of timelines in the process.
static TIMELINES: AtomicUsize = AtomicUsize::new(0);
/// The timelines of each device.
static ON_DEVICE: PerDevice<Mutex<Vec<Weak<Timeline>>>> = PerDevice::new();
static CLOCKS: PerDevice<Clock> = PerDevice::new();

pub(crate) struct Timeline {
    device: &'static PhysicalDevice,
    stream: exit::Foreign<Box<dyn Stream>>,
    is_timed: bool,
    coalescer: Option<exit::Foreign<Box<dyn Coalescer>>>,
    process: Process,
    state: Mutex<State>,
    /// This field and the next mirror `state`, and can be read without its lock.
    finished: AtomicU64,
    is_crowded: AtomicBool,
    /// Threads wait here for the backlog to be issued.
    progress: Condvar,
    /// The worker waits here for work.
    bell: Condvar,
}

#[derive(Default)]
struct State {
    /// The numbers of steps that have been submitted, issued and finished.
    submitted: u64,
    issued: u64,
    finished: u64,
    running: VecDeque<Running>,
    backlog: Backlog,
    burst: Burst,
    /// How many steps had been issued when [`Timeline::leave_event`] last ran.
    paced: u64,
    /// The driver events that have been recorded on the stream, each with the number of steps before it.
    events: VecDeque<(u64, Arc<dyn DriverEvent>)>,
    failed: Failures,
    pressure: BackPressure,
    watchers: Watchers,
}

type Locked<'a> = MutexGuard<'a, State>;

struct Running {
    operation: Arc<Operation>,
    /// The first of the fault slots that the operation has been issued with.
    slot: usize,
    issued: Result<Option<Timestamps>>,
    lineage: Lineage,
}

/// The driver events before and after an operation that is timed.
type Timestamps = [Arc<dyn DriverEvent>; 2];

/// How much issuing an operation asks of a thread, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum IssueMode {
    /// The work adds to the stream, and returns at once.
    Quick,
    /// The work adds to the stream, but may take long.
    Slow,
    /// The host does all the work, once the stream is empty.
    Host,
    /// As `Host`, but the work is the program's own code, which a thread that merely waits must not be made to run.
    Task,
}

/// The closure that issues an operation. It is given the stream, and the first of the operation's fault slots. For a
/// launch it calls `Call::issue`, and it is dropped unrun if the launch is merged with others.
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

    /// The first driver event that has at least `count` steps before it.
    fn event_after(&self, count: u64) -> Option<&(u64, Arc<dyn DriverEvent>)> {
        self.events.get(self.events.partition_point(|&(before, _)| before < count))
    }
}

impl Timeline {
    /// Makes a timeline with a new stream. One that `is_timed` measures each operation by itself, and so has no coalescer.
    pub(crate) fn new(
        device: &'static PhysicalDevice,
        is_timed: bool,
        coalescer: Option<Box<dyn Coalescer>>,
    ) -> Result<Arc<Self>> {
        device.confirm_usable()?;
        exit::postpone(|| Self::start(device, is_timed, coalescer.filter(|_| !is_timed)))
    }

    fn start(
        device: &'static PhysicalDevice,
        is_timed: bool,
        coalescer: Option<Box<dyn Coalescer>>,
    ) -> Result<Arc<Self>> {
        let stream = exit::Foreign::new(device.driver.stream(is_timed)?);
        if is_timed {
            CLOCKS.of(device).start(&**stream)?;
        }
        let timeline = Arc::new(Self {
            device,
            stream,
            is_timed,
            coalescer: coalescer.map(exit::Foreign::new),
            process: Process::current(),
            state: Mutex::default(),
            finished: AtomicU64::new(0),
            is_crowded: AtomicBool::new(false),
            progress: Condvar::new(),
            bell: Condvar::new(),
        });
        TIMELINES.fetch_add(1, Ordering::Relaxed);
        let mut all = lock(ON_DEVICE.of(device));
        if all.is_empty() {
            shut_down_at_exit(device);
        }
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&timeline));
        Ok(timeline)
    }

    /// The timelines of a device that are still alive.
    pub(crate) fn all_on(device: &'static PhysicalDevice) -> Vec<Arc<Self>> {
        lock(ON_DEVICE.of(device)).iter().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn device(&self) -> &'static PhysicalDevice {
        self.device
    }

    /// Whether the timeline was made before a `fork`. Its threads are then gone, and may have left its lock taken.
    pub(crate) fn is_inherited(&self) -> bool {
        self.process.is_ancestor()
    }

    pub(crate) fn confirm_usable(&self) -> Result<()> {
        self.process.confirm("the queue was made")
    }

    fn point(self: &Arc<Self>, count: u64) -> Point {
        Point { timeline: Arc::downgrade(self), count }
    }

    /// Adds an operation, and never waits. An error means that none has been added.
    pub(crate) fn submit(
        self: &Arc<Self>,
        subject: Subject,
        mode: IssueMode,
        after: Dependencies,
        work: impl Work + Send + 'static,
    ) -> Result<Arc<Operation>> {
        after.points.iter().try_for_each(Point::confirm_reachable)?;
        let can_coalesce = self.can_coalesce(&subject, &after);
        let mode = self.least_mode().max(mode);
        let events = match mode {
            IssueMode::Quick if after.is_empty() => Some(Vec::new()),
            IssueMode::Quick => after.events(self),
            _ => None,
        };
        let mut state = lock(&self.state);
        let is_held = can_coalesce && self.may_hold() && self.holds(&mut state);
        if !is_held {
            state = self.release(state);
        }
        let operation = Operation::new(self, state.submitted, after.lineage.steps(), subject);
        let events = events.filter(|_| !is_held && state.backlog.lets_pass() && state.has_slots_for(&operation));
        let is_opener = events.is_some() || state.submitted == state.finished;
        match events {
            Some(events) => {
                self.leave_event(&mut state);
                events.iter().try_for_each(|event| self.stream.wait_event(event))?;
                let (slot, issued) = (operation.first_slot(), Ok(self.perform(&operation, work)?));
                state.add_running(Running { operation: operation.clone(), slot, issued, lineage: after.lineage });
            }
            None => {
                self.start_worker(&mut state)?;
                let (operation, work) = (operation.clone(), Some(Box::new(work) as _));
                self.defer(&mut state, Pending { operation, mode, can_coalesce, after, work });
            }
        }
        state.submitted = operation.point.count;
        self.note_crowding(&state);
        if can_coalesce {
            self.note_in_burst(&mut state.burst, &operation.subject, is_held, is_opener);
        }
        if is_held {
            drop(self.release_if_full(state));
        }
        Ok(operation)
    }

    fn least_mode(&self) -> IssueMode {
        if self.device.is_on_host { IssueMode::Host } else { IssueMode::Quick }
    }

    /// Records a driver event after the issued steps, if someone may wait for those and not for the next ones.
    fn leave_event(&self, state: &mut State) {
        let (count, Some(last)) = (state.issued, state.running.back()) else { return };
        let earlier = std::mem::replace(&mut state.paced, count);
        if last.operation.has_event()
            || TIMELINES.load(Ordering::Relaxed) > 1
            || count / MOST_BETWEEN_EVENTS > earlier / MOST_BETWEEN_EVENTS
        {
            self.driver_event(state, count);
        }
    }

    /// A driver event after the first `count` steps, which have been issued. If there is none, the caller has to wait
    /// for the whole stream.
    fn driver_event(&self, state: &mut State, count: u64) -> Option<Arc<dyn DriverEvent>> {
        if state.event_after(count).is_none() {
            state.events.push_back((state.issued, self.stream.record_event().ok()?));
        }
        state.event_after(count).map(|(_, event)| event.clone())
    }

    fn perform(&self, operation: &Operation, work: impl Work) -> Result<Option<Timestamps>> {
        let event = || self.is_timed.then(|| self.stream.record_event()).transpose();
        let start = event()?;
        let slot = operation.first_slot();
        let end = work(&**self.stream, slot).and_then(|()| event());
        let end = end.inspect_err(|_| self.abandon(slot..slot + operation.steps()))?;
        Ok(start.zip(end).map(Timestamps::from))
    }

    /// Cleans up after an issue that has failed. Some of its work may have got under way, and must not outlive its
    /// memory or leave records in its fault slots.
    fn abandon(&self, slots: Range<usize>) {
        let _ = self.stream.finish().and_then(|()| self.take_faults(slots));
    }

    /// The records that a finished operation has left in its slots, each with the number of its step.
    fn take_faults(&self, slots: Range<usize>) -> Result<Faults> {
        let mut records = Vec::new();
        for (step, slot) in slots.enumerate() {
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
            let (event, issued) = (state.event_after(count).cloned(), state.issued);
            drop(state);
            let (reached, waited) = match event {
                Some((before, event)) => (before, event.wait()),
                None => (issued, self.stream.finish()),
            };
            state = self.retire(lock(&self.state), reached, &waited);
        }
    }

    /// If the stream ends after `count` steps, waits for those and for a copy from the device behind them. Returns
    /// whether it has done so. A failure is left for an ordinary wait to find.
    fn download(&self, count: u64, to: MemoryRange, from: MemoryRange) -> bool {
        let is_last = self.release(lock(&self.state)).issued == count;
        let is_done = is_last && matches!(self.stream.download(to, from), Some(Ok(())));
        if is_done {
            drop(self.retire(lock(&self.state), count, &Ok(())));
        }
        is_done
    }

    /// Whether the first `count` steps have finished. This asks the driver, and does not wait.
    fn poll(&self, count: u64) -> bool {
        let mut state = lock(&self.state);
        let issued = state.issued;
        if (state.finished + 1..=issued).contains(&count) {
            let _ = self.driver_event(&mut state, count);
            state = match state.event_after(count).cloned() {
                Some((before, event)) if event.is_reached() => self.retire(state, before, &event.wait()),
                Some(_) => state,
                // A stream that cannot record an event has failed, and says so at once.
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
            // The stream has waited for another, and the host has yet to learn how that one's operation has ended.
            if let Some(source) = state.running[0].lineage.unknown().cloned() {
                self.finished.store(state.finished, Ordering::Release);
                drop(state);
                source.block();
                state = lock(&self.state);
                continue;
            }
            let Running { operation, slot, issued, lineage } = state.running.pop_front().expect("it has been issued");
            let ended = waited.clone().and(issued).and_then(|timestamps| {
                let profile = timestamps.map(|timestamps| CLOCKS.of(self.device).read(timestamps)).transpose()?;
                Ok((profile, self.take_faults(slot..slot + operation.steps())?))
            });
            operation.conclude(ended, &lineage);
            operation.failures().iter().for_each(|failure| state.failed.add(failure.clone()));
            state.finished = operation.point.count;
        }
        let finished = state.finished;
        while state.events.pop_front_if(|(before, _)| *before <= finished).is_some() {}
        state.pressure.free_finished(finished);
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
