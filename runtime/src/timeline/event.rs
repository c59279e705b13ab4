//! The program's handle on a command.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Operation, Point, Profile, ToldBy};
use crate::base::{Error, ErrorKind, Result};

/// A command that has been submitted. The default is one that has finished.
///
/// An event can be awaited, on any executor, with the result of [`wait`](Self::wait). Dropping it does not stop the
/// command.
#[doc(alias = "cudaEvent_t")]
#[derive(Clone, Default)]
pub struct Event {
    /// The operations of one timeline that make up the command, in order. Only the last is ever waited for.
    earlier: Vec<Arc<Operation>>,
    last: Option<Part>,
    /// Whether the command is in a graph, and so has not been submitted.
    is_recorded: bool,
}

/// An event's handle on its last operation. The handle lets the timeline see that the operation may be waited for.
struct Part(Arc<Operation>);

impl Part {
    fn new(operation: Arc<Operation>) -> Self {
        operation.events.fetch_add(1, Ordering::Relaxed);
        Self(operation)
    }
}

impl Clone for Part {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        self.0.events.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The commands so far of one that is many, which are submitted to one queue in order. Nothing can wait for them yet.
#[derive(Default)]
pub(crate) struct Sequence(Vec<Arc<Operation>>);

impl Sequence {
    pub(crate) fn push(&mut self, event: Event) {
        self.0.extend(event.operations().cloned());
    }

    pub(crate) fn event(mut self) -> Event {
        Event { last: self.0.pop().map(Part::new), earlier: self.0, is_recorded: false }
    }
}

/// The event of a command that is two others, submitted to one queue in this order.
pub fn joined(first: Event, second: Event) -> Event {
    let (is_recorded, mut both) = (second.is_recorded, Sequence::default());
    [first, second].into_iter().for_each(|event| both.push(event));
    Event { is_recorded, ..both.event() }
}

impl Event {
    pub(crate) fn of(operation: Arc<Operation>) -> Self {
        Self { last: Some(Part::new(operation)), ..Self::default() }
    }

    pub(crate) fn recorded() -> Self {
        Self { is_recorded: true, ..Self::default() }
    }

    pub(crate) fn confirm_submitted(&self) -> Result<()> {
        let refusal = || Error::recording("a recorded command cannot be waited for; wait for the graph's replay");
        if self.is_recorded { Err(refusal()) } else { Ok(()) }
    }

    fn operations(&self) -> impl DoubleEndedIterator<Item = &Arc<Operation>> {
        self.earlier.iter().chain(self.last.as_ref().map(|Part(operation)| operation))
    }

    /// Where the command ends.
    pub(crate) fn point(&self) -> Option<&Point> {
        self.last.as_ref().map(|Part(operation)| &operation.point)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.operations().map(Arc::as_ptr).eq(other.operations().map(Arc::as_ptr))
    }

    /// Blocks until the command has finished.
    ///
    /// # Errors
    /// If the command itself failed, as a kernel that panics does, each time that this is called. Also if it has only
    /// been recorded in a graph, or if it waits for the host task that calls this.
    #[doc(alias = "wait_and_throw", alias = "cudaEventSynchronize")]
    pub fn wait(&self) -> Result<()> {
        self.confirm_submitted()?;
        self.point().map_or(Ok(()), Point::wait)?;
        let failures = || self.operations().flat_map(|operation| operation.failures());
        failures().for_each(|failure| failure.tell(ToldBy::Event));
        failures().next().map_or(Ok(()), |first| Err(first.error()))
    }

    /// Whether the command has finished, well or badly. This does not wait.
    #[doc(alias = "command_execution_status", alias = "cudaEventQuery")]
    pub fn is_finished(&self) -> bool {
        !self.is_recorded && self.point().is_none_or(Point::poll)
    }

    /// Waits for the command, and returns when it ran.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait), or if its queue is not one from `Queue::profiling`.
    #[doc(alias = "get_profiling_info", alias = "cudaEventElapsedTime")]
    pub fn profile(&self) -> Result<Profile> {
        self.wait()?;
        match [self.operations().next(), self.operations().next_back()].map(|operation| operation?.profile()) {
            [Some(first), Some(last)] => Ok(Profile { start: first.start, end: last.end }),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                "the command was not timed; make its queue with `Queue::profiling`",
            )),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let command = self.operations().next().map(|operation| operation.name());
        f.debug_struct("Event").field("command", &command).finish_non_exhaustive()
    }
}
