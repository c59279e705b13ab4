//! The operations that have been submitted and not yet issued, and the threads that issue them.
//!
//! A timeline starts a worker for them when it first has one. A thread that waits does not leave it at that: it issues
//! what it is waiting for, and so a short launch on the host costs no change of thread.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::task::{self, Task, Waiting};
use super::{Dependencies, IssueMode, Locked, Operation, Point, Running, State, Subject, Timeline, Timestamps, Work};
use crate::base::{Error, ErrorKind, Result, contain, exit, lock};
use crate::driver::Stream;
use crate::driver::fault_slots::RING;

/// While operations keep coming, the worker looks for them this often, which spares their submitters a system call.
const NAP: Duration = Duration::from_micros(100);
/// The worker runs host tasks, and so has the stack that a program's main thread usually has.
const WORKER_STACK: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Backlog {
    pub pending: VecDeque<Pending>,
    /// While a thread is issuing an operation from the backlog, the points that the operation comes after.
    pub busy: Option<Vec<Point>>,
    /// The host task that is running, if that is the operation being issued.
    pub task: Option<Arc<Task>>,
    /// The threads that are asleep want to know when so many steps have been issued.
    wanted: Option<u64>,
    worker: Option<JoinHandle<()>>,
    rest: Rest,
    is_closed: bool,
    /// Whether the process is ending, so that only what the exiting thread waits for is issued.
    is_halted: bool,
}

pub(super) struct Pending {
    pub operation: Arc<Operation>,
    pub mode: IssueMode,
    /// Whether the operation is a launch that the timeline's coalescer has accepted.
    pub can_coalesce: bool,
    pub after: Dependencies,
    /// The work that issues the operation. It is `None` if the submitter is waiting to do that itself.
    pub work: Option<Box<dyn Work + Send>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Rest {
    #[default]
    Awake,
    Napping,
    Asleep,
}

impl Backlog {
    fn is_empty(&self) -> bool {
        self.pending.is_empty() && self.busy.is_none()
    }

    /// Whether a submitter may issue its operation itself.
    pub(super) fn lets_pass(&self) -> bool {
        self.is_empty() && !self.is_halted
    }

    /// Whether a submitter may issue the operation at the front.
    pub(super) fn is_open(&self) -> bool {
        self.offer().is_some() && !self.is_halted
    }

    /// Whether some thread is waiting for the backlog to be issued.
    pub(super) fn is_wanted(&self) -> bool {
        self.wanted.is_some() || self.is_closed
    }

    fn heeds_this_thread(&self) -> bool {
        !self.is_halted || exit::is_here()
    }

    /// The mode of the next operation, if that can be taken.
    fn offer(&self) -> Option<IssueMode> {
        self.pending.front().filter(|next| self.busy.is_none() && next.work.is_some()).map(|next| next.mode)
    }
}

impl State {
    /// The operations that are yet to be issued: where each starts, and what it comes after on other timelines.
    pub(super) fn unissued(&self) -> impl Iterator<Item = (u64, &[Point])> {
        let pending = self.backlog.pending.iter().map(|next| (next.operation.start, &next.after.points[..]));
        self.backlog.busy.as_deref().map(|after| (self.issued, after)).into_iter().chain(pending)
    }
}

impl Timeline {
    /// Starts the worker, if there is none yet.
    pub(super) fn start_worker(self: &Arc<Self>, state: &mut State) -> Result<()> {
        if state.backlog.worker.is_none() {
            let (this, builder) = (self.clone(), thread::Builder::new().name("sycl-rs queue".into()));
            let worker = builder.stack_size(WORKER_STACK).spawn(move || this.work());
            let refusal = |why| Error::new(ErrorKind::OutOfMemory, format!("cannot start a queue's thread: {why}"));
            state.backlog.worker = Some(worker.map_err(refusal)?);
        }
        Ok(())
    }

    pub(super) fn defer(&self, state: &mut State, pending: Pending) {
        if pending.mode == IssueMode::Task {
            task::expect();
        }
        state.backlog.pending.push_back(pending);
        self.call_worker(&mut state.backlog, false);
    }

    /// Adds an operation, waits for its turn, and issues it on this thread.
    pub(crate) fn submit_here(
        self: &Arc<Self>,
        subject: Subject,
        after: Dependencies,
        work: impl Work,
    ) -> Result<Arc<Operation>> {
        let mut state = lock(&self.state);
        // The turn is taken only once it is known to come, and other threads may get ahead during that check.
        let _waiting = loop {
            let start = state.submitted;
            drop(state);
            let waiting = Waiting::start(&[&after.points[..], &[self.point(start)]].concat())?;
            state = self.release(lock(&self.state));
            if state.submitted == start || !task::is_inside() {
                break waiting;
            }
        };
        self.start_worker(&mut state)?;
        let operation = Operation::new(self, state.submitted, 1, subject);
        state.submitted = operation.point.count;
        let mode = self.least_mode();
        self.defer(&mut state, Pending { operation: operation.clone(), mode, can_coalesce: false, after, work: None });
        while state.issued < operation.start {
            state = self.advance(state, operation.start);
        }
        drop(self.issue_next(state, Some(Box::new(work))));
        Ok(operation)
    }

    /// Takes a step towards `count` issued steps, or sleeps until others have.
    pub(super) fn advance<'a>(&'a self, mut state: Locked<'a>, count: u64) -> Locked<'a> {
        let may_issue = !task::is_worker() && state.backlog.heeds_this_thread();
        if may_issue && state.backlog.offer().is_some_and(|mode| mode < IssueMode::Task) {
            return self.issue_next(state, None);
        }
        self.want(&mut state.backlog, count);
        self.progress.wait(state).unwrap_or_else(PoisonError::into_inner)
    }

    /// Sleeps until the worker has issued `count` steps, and returns whether it has done so in time.
    pub(super) fn await_issue(&self, count: u64, timeout: Duration) -> bool {
        let is_behind = |state: &mut State| {
            if state.issued < count {
                self.want(&mut state.backlog, count);
            }
            state.issued < count
        };
        let waited = self.progress.wait_timeout_while(lock(&self.state), timeout, is_behind);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn want(&self, backlog: &mut Backlog, count: u64) {
        if backlog.heeds_this_thread() {
            self.call_worker(backlog, true);
            backlog.wanted = Some(backlog.wanted.map_or(count, |wanted| wanted.min(count)));
        }
    }

    /// Wakes the worker if it could take an operation, unless it will soon look by itself and there is no hurry.
    pub(super) fn call_worker(&self, backlog: &mut Backlog, is_urgent: bool) {
        let Some(mode) = backlog.offer() else { return };
        if backlog.rest == Rest::Asleep || backlog.rest == Rest::Napping && (is_urgent || mode == IssueMode::Task) {
            backlog.rest = Rest::Awake;
            self.bell.notify_one();
        }
    }

    fn issue_next<'a>(&'a self, mut state: Locked<'a>, own_work: Option<Box<dyn Work + '_>>) -> Locked<'a> {
        let next = &state.backlog.pending[0];
        // Only a hold could bring company to a launch that is alone.
        if next.can_coalesce
            && (state.backlog.pending.len() > 1 || self.may_hold())
            && state.has_slots_for(&next.operation)
        {
            return self.issue_run(state, true);
        }
        let Pending { operation, mode, after, work, .. } = state.backlog.pending.pop_front().expect("there is one");
        let work = own_work.or(work.map(|work| work as _)).expect("only its submitter takes one without work");
        let (count, has_slots) = (operation.point.count, state.has_slots_for(&operation));
        self.leave_event(&mut state);
        state.backlog.busy = Some(after.points.clone());
        drop(state);

        if mode == IssueMode::Task {
            // The task may ask about an earlier command, and a driver's event can lag behind its stream.
            self.wait(operation.start);
        } else if !has_slots {
            self.wait(count - RING as u64);
        }
        let issued = self.issue(&operation, mode, &after, work);
        if mode == IssueMode::Task {
            task::conclude();
        }

        let mut state = lock(&self.state);
        let is_done = mode >= IssueMode::Host && issued.is_ok() || self.device.is_on_host;
        state.add_running(Running { slot: operation.first_slot(), operation, issued, lineage: after.lineage });
        self.end_issue(state, is_done)
    }

    /// Gives up the turn to issue. If what has been issued `is_done` already, this concludes it.
    pub(super) fn end_issue<'a>(&'a self, mut state: Locked<'a>, is_done: bool) -> Locked<'a> {
        let count = state.issued;
        if is_done {
            state = self.retire(state, count, &Ok(()));
        }
        state.backlog.busy = None;
        if state.backlog.wanted.take_if(|wanted| *wanted <= count).is_some() {
            self.progress.notify_all();
        }
        self.call_worker(&mut state.backlog, false);
        state
    }

    fn issue(
        &self,
        operation: &Operation,
        mode: IssueMode,
        after: &Dependencies,
        work: impl Work,
    ) -> Result<Option<Timestamps>> {
        let events = if mode < IssueMode::Host { after.events(self) } else { None };
        if !events.is_some_and(|events| events.iter().all(|event| self.stream.wait_event(event).is_ok())) {
            after.points.iter().for_each(Point::block);
        }
        if mode >= IssueMode::Host {
            self.stream.finish()?;
        }
        self.perform(operation, |stream: &dyn Stream, slot| {
            let work = || match mode {
                IssueMode::Task => self.run_task(operation, &after.lineage, || work(stream, slot)),
                _ => work(stream, slot),
            };
            panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
                let error = operation.panicked(&*payload);
                contain(|| drop(payload));
                Err(error)
            })
        })
    }

    fn work(self: Arc<Self>) {
        task::become_worker();
        let (mut state, mut seen) = (lock(&self.state), (0, 0));
        while !state.backlog.is_closed || !state.backlog.is_empty() {
            if state.backlog.offer().is_some() && (!state.backlog.is_halted || state.backlog.wanted.is_some()) {
                state = match self.remaining_hold(&mut state) {
                    Some(time) => self.nap(state, time),
                    None => self.issue_next(state, None),
                };
            } else if seen != (state.submitted, state.issued) || state.backlog.is_closed {
                seen = (state.submitted, state.issued);
                state = self.nap(state, NAP);
            } else {
                state.backlog.rest = Rest::Asleep;
                state = self.bell.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            state.backlog.rest = Rest::Awake;
        }
        let submitted = state.submitted;
        drop(state);
        self.wait(submitted);
    }

    fn nap<'a>(&'a self, mut state: Locked<'a>, time: Duration) -> Locked<'a> {
        state.backlog.rest = Rest::Napping;
        self.bell.wait_timeout(state, time).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Gives what has been submitted until a deadline to finish.
    pub(crate) fn drain(&self, deadline: Instant) {
        let submitted = lock(&self.state).submitted;
        while let finished = self.finished.load(Ordering::Acquire)
            && finished < submitted
            && Instant::now() < deadline
        {
            if !self.poll(finished + 1) {
                thread::sleep(NAP);
            }
        }
    }

    /// Waits for what the driver has, and abandons the rest. An operation that is being issued may be waiting for a
    /// host task, and so is given only until a deadline.
    pub(crate) fn halt(&self, deadline: Instant) {
        let mut state = lock(&self.state);
        (state.backlog.is_halted, state.backlog.wanted) = (true, None);
        while state.backlog.busy.is_some() && state.backlog.task.is_none() && Instant::now() < deadline {
            state = self.progress.wait_timeout(state, NAP).unwrap_or_else(PoisonError::into_inner).0;
        }
        let issued = state.issued;
        drop(state);
        self.wait(issued);
        // A stream has work of its own as it starts.
        let _ = self.stream.finish();
    }

    /// Finishes all operations, and lets the worker go. If they wait for the host task that asks, the worker finishes
    /// them once that has returned.
    pub(crate) fn close(self: &Arc<Self>) {
        let has_finished = self.finish().is_ok();
        let mut state = lock(&self.state);
        state.backlog.is_closed = true;
        let worker = state.backlog.worker.take().filter(|_| has_finished);
        drop(state);
        self.bell.notify_one();
        if let Some(worker) = worker {
            worker.join().expect("it catches the panics of what it runs");
        }
    }
}
