//! What a program can submit, and the one function that runs or records it.

use super::Queue;
use crate::base::{Error, ErrorKind, Result};
use crate::command::Command;
use crate::driver::{MemoryKind, MemoryRange, Native, Stream};
use crate::graph::{Graph, refuse_while_recording};
use crate::launch::{BoundKernel, Launch, Range, Rival};
use crate::memory::{Borrow, Endpoint, Place, Region, Snapshot, with_regions};
use crate::timeline::{Event, IssueMode, Subject};

/// The start and the number of elements of each region that a command has borrowed.
pub type Addresses<'a> = &'a mut dyn Iterator<Item = (*mut u8, usize)>;

type HostTask = Box<dyn FnOnce(Addresses) -> Result<()> + Send>;

enum Submission<'a> {
    Command(Command),
    /// The commands of a graph.
    Replay(&'a Graph),
    /// The program's own code, which the queue's thread runs with the regions on the host.
    HostTask(&'a [Borrow<'a>], HostTask),
    /// The program's own code, which the submitting thread runs with the regions on the device.
    Native(&'a [Borrow<'a>], Box<dyn FnOnce(Native, Addresses) + 'a>),
}

impl Queue {
    /// Submits a kernel.
    pub fn launch(&self, range: &Range, kernel: BoundKernel) -> Result<Event> {
        let plan = || Ok((Launch::resets(self.device(), &kernel)?, Launch::new(self.device(), range, kernel)?));
        let (resets, launch) = self.planning(plan)?;
        // A launch that is refused must not have reset its reducers.
        if !resets.is_empty() && !launch.is_empty() && self.recording.is_none() {
            launch.reserve(self.timeline())?;
        }
        resets.into_iter().try_for_each(|reset| self.submit_launch(reset).map(drop))?;
        self.submit_launch(launch)
    }

    /// Submits a kernel without reducers. If it repeats, the fastest of its rivals may take its place. Those are asked
    /// for once, and so have to follow from `key` and from the kernel, its range and the lengths of its slices.
    pub fn launch_against(
        &self,
        range: &Range,
        kernel: BoundKernel,
        key: &[usize],
        rivals: impl FnOnce() -> Result<Vec<Rival>>,
    ) -> Result<Event> {
        let launch = self.planning(|| Launch::new(self.device(), range, kernel))?;
        self.submit_launch(Launch { plan: launch.plan.against(&launch.leaves, key, rivals)?, ..launch })
    }

    #[inline]
    fn planning<T>(&self, plan: impl FnOnce() -> Result<T>) -> Result<T> {
        self.timeline().confirm_usable()?;
        if self.recording.is_some() { self.shared.gate.during(plan) } else { plan() }
    }

    fn submit_launch(&self, launch: Launch) -> Result<Event> {
        let command = if launch.is_empty() { Command::Barrier(Event::default()) } else { Command::Launch(launch) };
        self.enqueue_or_record(Submission::Command(command))
    }

    /// Submits a command that does nothing, after an event.
    pub fn depends_on(&self, event: &Event) -> Result<Event> {
        if self.recording.is_none() {
            event.confirm_submitted()?;
        }
        self.enqueue_or_record(Submission::Command(Command::Barrier(event.clone())))
    }

    /// Brings a region to the device.
    pub fn prefetch(&self, region: &Region) -> Result<Event> {
        self.enqueue_or_record(Submission::Command(Command::Prefetch(region.share())))
    }

    /// Copies between regions of one size. The target ends up on the device, and the source need not go there.
    pub fn copy(&self, from: &Region, to: &Region) -> Result<Event> {
        assert_eq!(from.size(), to.size());
        self.enqueue_or_record(Submission::Command(Command::Copy { from: from.share(), to: to.share() }))
    }

    /// Submits a graph's commands.
    pub fn replay(&self, graph: &Graph) -> Result<Event> {
        graph.confirm_fit_for(self.device())?;
        self.enqueue_or_record(Submission::Replay(graph))
    }

    /// Has the queue's own thread run `task`, with the regions on the host.
    pub fn host_task(&self, borrows: &[Borrow], task: HostTask) -> Result<Event> {
        self.enqueue_or_record(Submission::HostTask(borrows, task))
    }

    /// Has this thread run `work`, with the regions on the device, when it can add to the driver's stream.
    pub fn native(&self, borrows: &[Borrow], work: impl FnOnce(Native, Addresses)) -> Result<Event> {
        self.enqueue_or_record(Submission::Native(borrows, Box::new(work)))
    }

    /// Adds a submission to the queue's recording if it has one, and otherwise to its timeline.
    fn enqueue_or_record(&self, submission: Submission) -> Result<Event> {
        if let Some(recording) = &self.recording {
            let refuse = |what| Err(Error::recording(format!("{what} cannot be recorded in a graph")));
            return match submission {
                Submission::Command(command) => recording.add(vec![command.recorded()]),
                Submission::Replay(graph) => recording.add_graph(graph),
                Submission::HostTask(..) => refuse("a host task"),
                Submission::Native(..) => refuse("native work"),
            };
        }
        self.timeline().confirm_usable()?;
        refuse_while_recording()?;
        self.shared.gate.pass()?;
        match submission {
            Submission::Command(command) => command.enqueue(self.timeline(), &mut Snapshot::default()),
            Submission::Replay(graph) => graph.enqueue(self.timeline()),
            Submission::HostTask(borrows, task) => self.enqueue_host_task(borrows, task),
            Submission::Native(borrows, work) => self.enqueue_native(borrows, work),
        }
    }

    fn enqueue_host_task(&self, borrows: &[Borrow], task: HostTask) -> Result<Event> {
        with_regions(self.timeline(), &at(Place::Host, borrows), |ends, after| {
            let lent = lend(borrows, ends);
            let work = move |_: &dyn Stream, _| task(&mut addresses(&lent));
            self.timeline().submit(Subject::Task, IssueMode::Task, after, work)
        })
    }

    fn enqueue_native(&self, borrows: &[Borrow], work: impl FnOnce(Native, Addresses)) -> Result<Event> {
        let (device, place) = (self.device(), Place::of(self.device().physical));
        with_regions(self.timeline(), &at(place, borrows), |ends, after| {
            if !device.physical.driver.buffers_have_addresses()
                && ends.iter().any(|end| end.range.kind == MemoryKind::Buffer)
            {
                let text = format!("an ordinary buffer has no address on {device}; use `Queue::malloc_device`");
                return Err(Error::new(ErrorKind::Unsupported, text));
            }
            let (lent, mut work) = (lend(borrows, ends), Some(work));
            self.timeline().submit_here(Subject::Task, after, |stream: &dyn Stream, _| {
                stream.lend(&mut |native| work.take().expect("it is lent once")(native, &mut addresses(&lent)))
            })
        })
    }
}

fn at<'a>(place: Place, borrows: &[Borrow<'a>]) -> Vec<(Borrow<'a>, Place)> {
    borrows.iter().map(|&borrow| (borrow, place)).collect()
}

fn lend(borrows: &[Borrow], ends: &[Endpoint]) -> Vec<(MemoryRange, usize)> {
    ends.iter().zip(borrows).map(|(end, (region, _))| (end.range, region.len())).collect()
}

fn addresses(lent: &[(MemoryRange, usize)]) -> impl Iterator<Item = (*mut u8, usize)> {
    lent.iter().map(|&(range, len)| (range.start().cast(), len))
}
