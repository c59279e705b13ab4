//! Awaiting an event. A timeline has a thread that waits in the place of its futures for as long as it has any.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::thread;

use super::{Event, Timeline, task};
use crate::base::{Result, contain, lock};

/// What awaiting an [`Event`] waits on.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture(Event);

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        EventFuture(self)
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        if let Some(point) = self.0.point().filter(|point| !point.poll())
            // The task's executor is going to block, and only a wait can tell whether that would be for good.
            && !task::is_inside()
            && let Some(timeline) = point.ahead()
            && timeline.watch(point.count, context.waker())
        {
            return Poll::Pending;
        }
        Poll::Ready(self.0.wait())
    }
}

#[derive(Default)]
pub(super) struct Watchers {
    /// Each waker, with the number of steps that have to finish before it is woken.
    wakers: Vec<(u64, Waker)>,
    has_thread: bool,
}

impl Timeline {
    /// Returns whether the waker will be woken. If not, the caller has to wait.
    fn watch(self: &Arc<Self>, count: u64, waker: &Waker) -> bool {
        let (waker, mut state) = (waker.clone(), lock(&self.state));
        if state.finished >= count {
            return false;
        }
        let Watchers { wakers, has_thread } = &mut state.watchers;
        if !*has_thread {
            let this = self.clone();
            *has_thread = thread::Builder::new().name("sycl-rs waker".into()).spawn(move || this.wake_all()).is_ok();
        }
        if *has_thread && !wakers.iter().any(|(other_count, other)| *other_count == count && other.will_wake(&waker)) {
            wakers.push((count, waker));
        }
        *has_thread
    }

    /// Wakes the futures as their operations finish. It waits for one step at a time, since a future for an earlier
    /// operation can turn up at any moment.
    fn wake_all(&self) {
        loop {
            let mut state = lock(&self.state);
            let (finished, Watchers { wakers, has_thread }) = (state.finished, &mut state.watchers);
            let due = Vec::from_iter(wakers.extract_if(.., |(count, _)| *count <= finished));
            *has_thread = !wakers.is_empty();
            let is_needed = *has_thread;
            drop(state);
            due.into_iter().for_each(|(_, waker)| _ = contain(|| waker.wake()));
            if !is_needed {
                return;
            }
            self.wait(finished + 1);
        }
    }
}
