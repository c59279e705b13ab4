//! The operations that have been submitted and not yet issued, and the threads that issue them.
//!
//! A timeline starts a worker for them when it first has one. A thread that waits does not leave it at that: it issues
//! what it is waiting for, and so a short launch on the host costs no change of thread.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::{Arc, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Brackets, Dependencies, Locked, Manner, Operation, Running, State, Subject, Timeline, Work};
use crate::driver::Stream;
use crate::slots::SLOTS;
use crate::{Error, ErrorKind, Result, lock};

/// While operations keep coming, the worker looks for them this often, which spares their submitters a system call.
const NAP: Duration = Duration::from_micros(100);
/// How long the end of the process waits for an operation that is being issued, which may be waiting for a host task.
const GRACE: Duration = Duration::from_secs(1);
/// What a program's main thread usually has, since host tasks run here.
const WORKER_STACK: usize = 8 << 20;

thread_local! {
    /// The timeline whose worker this thread is.
    static EMPLOYER: Cell<*const Timeline> = const { Cell::new(ptr::null()) };
}

#[derive(Default)]
pub(super) struct Backlog {
    pending: VecDeque<Pending>,
    /// Whether a thread has taken the operation before those, and is issuing it.
    is_busy: bool,
    /// The threads that are asleep want to know when so many operations have been issued.
    wanted: Option<u64>,
    worker: Option<JoinHandle<()>>,
    rest: Rest,
    is_closed: bool,
    /// Whether the process is ending, so that only what a thread waits for is issued.
    is_halted: bool,
}

pub(super) struct Pending {
    pub operation: Arc<Operation>,
    pub manner: Manner,
    pub after: Dependencies,
    /// There is none if its submitter is waiting to do it.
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
    pub(super) fn len(&self) -> usize {
        self.pending.len() + usize::from(self.is_busy)
    }

    /// The manner of the next operation, if that can be taken.
    fn offer(&self) -> Option<Manner> {
        self.pending.front().filter(|next| !self.is_busy && next.work.is_some()).map(|next| next.manner)
    }
}

impl Timeline {
    /// Starts the worker, if there is none yet.
    pub(super) fn hire(self: &Arc<Self>, state: &mut State) -> Result<()> {
        if state.backlog.worker.is_none() {
            let (this, builder) = (self.clone(), thread::Builder::new().name("sycl-rs queue".into()));
            let worker = builder.stack_size(WORKER_STACK).spawn(move || this.work());
            let refusal = |why| Error::new(ErrorKind::OutOfMemory, format!("cannot start a queue's thread: {why}"));
            state.backlog.worker = Some(worker.map_err(refusal)?);
        }
        Ok(())
    }

    pub(super) fn defer(&self, state: &mut State, pending: Pending) {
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
        self.refuse_own_worker();
        let mut state = lock(&self.state);
        let number = state.submitted();
        let operation = Operation::new(self, number, subject);
        self.hire(&mut state)?;
        self.defer(
            &mut state,
            Pending { operation: operation.clone(), manner: self.least_manner(), after, work: None },
        );
        while state.issued() < number {
            state = self.advance(state, number);
        }
        drop(self.issue_next(state, Some(Box::new(work))));
        Ok(operation)
    }

    /// Takes a step towards `count` issued operations, or sleeps until others have.
    pub(super) fn advance<'a>(&'a self, mut state: Locked<'a>, count: u64) -> Locked<'a> {
        if EMPLOYER.get().is_null() && state.backlog.offer().is_some_and(|manner| manner < Manner::Task) {
            return self.issue_next(state, None);
        }
        self.refuse_own_worker();
        self.call_worker(&mut state.backlog, true);
        state.backlog.wanted = Some(state.backlog.wanted.map_or(count, |wanted| wanted.min(count)));
        self.progress.wait(state).unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_own_worker(&self) -> bool {
        ptr::eq(EMPLOYER.get(), self)
    }

    fn refuse_own_worker(&self) {
        assert!(!self.is_own_worker(), "a host task cannot wait for itself, or for a later command of its queue");
    }

    /// Wakes the worker if it could take an operation, unless it will soon look by itself and there is no hurry.
    fn call_worker(&self, backlog: &mut Backlog, is_urgent: bool) {
        let Some(manner) = backlog.offer() else { return };
        if backlog.rest == Rest::Asleep || backlog.rest == Rest::Napping && (is_urgent || manner == Manner::Task) {
            backlog.rest = Rest::Awake;
            self.bell.notify_one();
        }
    }

    fn issue_next<'a>(&'a self, mut state: Locked<'a>, own_work: Option<Box<dyn Work + '_>>) -> Locked<'a> {
        let Pending { operation, manner, after, work } = state.backlog.pending.pop_front().expect("there is one");
        let work = own_work.or(work.map(|work| work as _)).expect("only its submitter takes one without work");
        let (count, is_full) = (state.issued() + 1, state.running.len() == SLOTS);
        self.leave_mark(&mut state);
        state.backlog.is_busy = true;
        drop(state);

        if manner == Manner::Task {
            // It may ask about an earlier command, and a driver's event can lag behind its stream.
            self.wait(count - 1);
        } else if is_full {
            self.wait(count - SLOTS as u64);
        }
        let issued = self.issue(&operation, manner, &after, work);

        let mut state = lock(&self.state);
        state.backlog.is_busy = false;
        let is_done = manner >= Manner::Host && issued.is_ok() || self.device.is_on_host;
        state.running.push_back(Running { operation, issued });
        if is_done {
            self.retire(&mut state, count, &Ok(()));
        }
        if state.backlog.wanted.take_if(|wanted| *wanted <= count).is_some() {
            self.progress.notify_all();
        }
        self.call_worker(&mut state.backlog, false);
        state
    }

    fn issue(
        &self,
        operation: &Operation,
        manner: Manner,
        after: &Dependencies,
        work: impl Work,
    ) -> Result<Option<Brackets>> {
        let marks = if manner < Manner::Host { after.marks(self) } else { None };
        if !marks.is_some_and(|marks| marks.iter().all(|mark| self.stream.follow(mark).is_ok())) {
            after.wait();
        }
        if manner >= Manner::Host {
            self.stream.finish()?;
        }
        self.perform(operation, |stream: &dyn Stream, slot| {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(stream, slot)));
            outcome.unwrap_or_else(|payload| Err(operation.panicked(&*payload)))
        })
    }

    fn work(self: Arc<Self>) {
        EMPLOYER.set(Arc::as_ptr(&self));
        let (mut state, mut seen) = (lock(&self.state), (0, 0));
        while !state.backlog.is_closed || state.backlog.len() > 0 {
            if state.backlog.offer().is_some() && (!state.backlog.is_halted || state.backlog.wanted.is_some()) {
                state = self.issue_next(state, None);
            } else if seen != (state.submitted(), state.issued()) || state.backlog.is_closed {
                seen = (state.submitted(), state.issued());
                state.backlog.rest = Rest::Napping;
                state = self.bell.wait_timeout(state, NAP).unwrap_or_else(PoisonError::into_inner).0;
            } else {
                state.backlog.rest = Rest::Asleep;
                state = self.bell.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            state.backlog.rest = Rest::Awake;
        }
        drop(state);
        self.finish();
    }

    /// Waits for what the driver has, and abandons the rest.
    pub(super) fn halt(&self) {
        let (mut state, start) = (lock(&self.state), Instant::now());
        state.backlog.is_halted = true;
        while state.backlog.is_busy && !self.is_own_worker() && start.elapsed() < GRACE {
            state = self.progress.wait_timeout(state, NAP).unwrap_or_else(PoisonError::into_inner).0;
        }
        let issued = state.issued();
        drop(state);
        self.wait(issued);
    }

    /// Finishes all operations, and lets the worker go. If that is who asks, it does so once its task has returned.
    pub(crate) fn close(&self) {
        if !self.is_own_worker() {
            self.finish();
        }
        let mut state = lock(&self.state);
        state.backlog.is_closed = true;
        let worker = state.backlog.worker.take().filter(|_| !self.is_own_worker());
        drop(state);
        self.bell.notify_one();
        if let Some(worker) = worker {
            worker.join().expect("it catches the panics of what it runs");
        }
    }
}
