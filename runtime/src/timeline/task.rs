//! Host tasks, and the waits that they can make endless.
//!
//! An operation comes only after earlier ones, so operations alone form no cycle. A host task can wait for a later one.
//! Each wait inside a task therefore first searches the wait-for graph, and fails if that leads back to the task.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Lineage, Operation, Point, Timeline};
use crate::base::{Error, ErrorKind, Result, lock};
use crate::os::ThreadClock;

/// How often a thread that waits behind host tasks looks at what they are doing.
pub(super) const PATIENCE: Duration = Duration::from_millis(100);

/// The host tasks of the process that have been submitted and have not ended.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
    /// The task that this thread is running.
    static CURRENT: RefCell<Option<Arc<Task>>> = const { RefCell::new(None) };
}

/// A host task while it runs.
pub(super) struct Task {
    /// The number of steps before the task on its timeline.
    start: u64,
    pub since: Instant,
    /// The clock that measures the processor time of the task's thread.
    clock: ThreadClock,
    waits_for: Mutex<Vec<Point>>,
}

pub(super) fn expect() {
    UNFINISHED.fetch_add(1, Ordering::Relaxed);
}

pub(super) fn conclude() {
    UNFINISHED.fetch_sub(1, Ordering::Relaxed);
}

pub(super) fn become_worker() {
    IS_WORKER.set(true);
}

/// Whether this thread is a timeline's worker.
pub(super) fn is_worker() -> bool {
    IS_WORKER.get()
}

/// Whether this thread is running a host task.
pub(crate) fn is_inside() -> bool {
    current().is_some()
}

fn current() -> Option<Arc<Task>> {
    is_worker().then(|| CURRENT.try_with(|task| task.borrow().clone()).ok()?)?
}

impl Task {
    pub(super) fn is_current(self: &Arc<Self>) -> bool {
        current().is_some_and(|current| Arc::ptr_eq(&current, self))
    }

    /// Whether the task is waiting for a command, which will end.
    pub(super) fn is_waiting(&self) -> bool {
        !lock(&self.waits_for).is_empty()
    }

    pub(super) fn processor_time(&self) -> Duration {
        self.clock.read()
    }
}

/// The running tasks that have to end before all of some points can be passed.
fn holding_up(mut points: Vec<Point>) -> Vec<Arc<Task>> {
    let (mut searched, mut tasks) = (BTreeMap::new(), Vec::new());
    while let Some(point) = points.pop() {
        let Some(timeline) = point.ahead() else { continue };
        let done = searched.entry(Arc::as_ptr(&timeline)).or_insert(0);
        let new = *done..point.count;
        if new.is_empty() {
            continue;
        }
        *done = point.count;
        let state = lock(&timeline.state);
        points.extend(state.unissued().filter(|(start, _)| new.contains(start)).flat_map(|(_, after)| after).cloned());
        if let Some(task) = state.backlog.task.as_ref().filter(|task| new.contains(&task.start)) {
            points.extend_from_slice(&lock(&task.waits_for));
            tasks.push(task.clone());
        }
    }
    tasks
}

/// While this guard lives, the host task of this thread, if there is one, counts as waiting.
pub(super) struct Waiting(Option<Arc<Task>>);

impl Waiting {
    /// Fails if the points cannot be passed while this thread waits for them.
    pub(super) fn start(points: &[Point]) -> Result<Self> {
        /// Of two tasks that start to wait for each other at once, just the second fails.
        static SEARCH: Mutex<()> = Mutex::new(());
        points.iter().try_for_each(Point::confirm_reachable)?;
        let Some(task) = current() else { return Ok(Self(None)) };
        let _search = lock(&SEARCH);
        if holding_up(points.to_vec()).iter().any(Task::is_current) {
            return Err(Error::new(
                ErrorKind::Deadlock,
                "a host task cannot wait for itself, for a later command of its queue, or for a command of another \
                 queue that has to come after it; give the task a queue of its own, or do that work after the task",
            ));
        }
        lock(&task.waits_for).extend_from_slice(points);
        Ok(Self(Some(task)))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.iter().for_each(|task| lock(&task.waits_for).clear());
    }
}

impl Timeline {
    /// Runs a host task on the worker, unless its data is spoiled. All that it comes after has finished.
    pub(super) fn run_task(
        &self,
        operation: &Operation,
        lineage: &Lineage,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        struct Inside<'a>(&'a Timeline);

        impl Drop for Inside<'_> {
            fn drop(&mut self) {
                CURRENT.set(None);
                lock(&self.0.state).backlog.task = None;
            }
        }

        let clock = ThreadClock::current();
        let task = Arc::new(Task { start: operation.start, since: Instant::now(), clock, waits_for: Mutex::default() });
        lock(&self.state).backlog.task = Some(task.clone());
        CURRENT.set(Some(task));
        let _inside = Inside(self);
        let Some(failure) = lineage.spoiled() else { return work() };
        // What the task has captured is the program's, and may wait as it is dropped.
        drop(work);
        Err(failure.error().noting("a host task that was to use its output has not run"))
    }

    /// Waits as [`wait`](Self::wait) does, but returns early with a task that is in the way and that `gives_up` picks.
    pub(super) fn wait_unless(
        self: &Arc<Self>,
        count: u64,
        mut gives_up: impl FnMut(&Arc<Task>) -> bool,
    ) -> Result<(), Arc<Task>> {
        while UNFINISHED.load(Ordering::Relaxed) > 0 && !self.await_issue(count, PATIENCE) {
            if let Some(task) = holding_up(vec![self.point(count)]).into_iter().find(&mut gives_up) {
                return Err(task);
            }
        }
        self.wait(count);
        Ok(())
    }
}
