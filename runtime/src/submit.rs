//! The commands that are not kernels, and the steps that all commands share.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::driver::{Kind, Native, Stream, Stretch};
use crate::graph::{Step, refuse_while_recording};
use crate::memory::{self, Access, End, Holder, Loans, Place};
use crate::timeline::{Dependencies, Manner, Operation, Subject};
use crate::{Aspect, Error, ErrorKind, Event, Queue, Region, Result};

/// What a command does with a region.
pub type Borrow<'a> = (&'a Region, Access);

/// Where each of the regions that a command has borrowed starts, and its number of elements.
pub type Addresses<'a> = &'a mut dyn Iterator<Item = (*mut u8, usize)>;

impl Queue {
    /// Brings each region to its place, and has `add` put an operation on the timeline that uses them there.
    pub(crate) fn submit<'a>(
        &self,
        uses: impl Iterator<Item = (Borrow<'a>, Place)> + Clone,
        add: impl FnOnce(&[End], Dependencies) -> Result<Arc<Operation>>,
    ) -> Result<Event> {
        self.admit()?;
        self.timeline.make_room()?;
        let (mut ends, mut after) = (SmallVec::<[End; 8]>::new(), Dependencies::default());
        let mut loans = Loans::new(Holder::Program);
        for ((region, access), place) in uses.clone() {
            region.borrow(&mut loans, access)?;
            ends.push(region.prepare(&self.timeline, place, access, &mut after)?);
        }
        let operation = add(&ends, after)?;
        uses.for_each(|((region, access), place)| region.note(place, access, &operation));
        Ok(Event::of(operation))
    }

    /// Waits until a command can be submitted without going missing from a graph, or fails.
    pub(crate) fn admit(&self) -> Result<()> {
        self.timeline.confirm_usable()?;
        refuse_while_recording()?;
        self.hold.pass()
    }

    pub(crate) fn place(&self) -> Place {
        Place::of(self.device.physical)
    }

    fn pause(&self, name: &'static str, after: Dependencies) -> Result<Arc<Operation>> {
        self.timeline.submit(Subject::Other(name), Manner::Quick, after, |_: &dyn Stream, _| Ok(()))
    }

    /// A command that does nothing, after an event.
    pub fn depends_on(&self, event: &Event) -> Result<Event> {
        if let Some(recording) = &self.recording {
            return recording.add(event.point().map(|_| Step::After(event.clone())));
        }
        event.confirm_submitted()?;
        self.submit([].into_iter(), |_, mut after| {
            event.point().inspect(|point| after.add(point, Some(&self.timeline)));
            self.pause("barrier", after)
        })
    }

    /// Brings a region to the device.
    pub fn prefetch(&self, region: &Region) -> Result<Event> {
        if let Some(recording) = &self.recording {
            return recording.add([Step::Prefetch(region.recorded())]);
        }
        self.submit([((region, Access::Read), self.place())].into_iter(), |_, after| self.pause("prefetch", after))
    }

    /// Copies between regions of one size. The target ends up on the device, and the source need not go there.
    pub fn copy(&self, from: &Region, to: &Region) -> Result<Event> {
        assert_eq!(from.size(), to.size());
        if let Some(recording) = &self.recording {
            return recording.add([Step::Copy { from: from.recorded(), to: to.recorded() }]);
        }
        let source = if from.is_only_on_host(self.place()) { Place::Host } else { self.place() };
        let uses = [((to, Access::Overwrite), self.place()), ((from, Access::Read), source)];
        self.submit(uses.into_iter(), |ends, after| match to.size() {
            0 => self.pause("copy", after),
            _ => memory::copy(&self.timeline, ends[0], ends[1], after),
        })
    }

    /// Has the queue's own thread run `task`, with the regions on the host.
    pub fn host_task(
        &self,
        borrows: &[Borrow],
        task: Box<dyn FnOnce(Addresses) -> Result<()> + Send>,
    ) -> Result<Event> {
        self.refuse_to_record("a host task")?;
        self.submit(borrows.iter().map(|&borrow| (borrow, Place::Host)), |ends, after| {
            let lent = lend(borrows, ends);
            self.timeline
                .submit(Subject::Task, Manner::Task, after, move |_: &dyn Stream, _| task(&mut addresses(&lent)))
        })
    }

    /// Has this thread run `work`, with the regions on the device, when it can add to the driver's stream.
    pub fn native(&self, borrows: &[Borrow], work: impl FnOnce(Native, Addresses)) -> Result<Event> {
        self.refuse_to_record("native work")?;
        self.submit(borrows.iter().map(|&borrow| (borrow, self.place())), |ends, after| {
            if !self.device.physical.driver.buffers_have_addresses()
                && ends.iter().any(|end| end.stretch.kind == Kind::Buffer)
            {
                let text = format!("an ordinary buffer has no address on {}; use `Queue::malloc_device`", self.device);
                return Err(Error::new(ErrorKind::Unsupported, text));
            }
            let (lent, mut work) = (lend(borrows, ends), Some(work));
            self.timeline.submit_here(Subject::Task, after, |stream: &dyn Stream, _| {
                stream.lend(&mut |native| work.take().expect("it is lent once")(native, &mut addresses(&lent)))
            })
        })
    }

    /// Zeros in unified shared memory of the kind that one of the three aspects stands for.
    pub fn malloc(&self, aspect: Aspect, len: usize, stride: usize) -> Result<Region> {
        let (kind, name) = match aspect {
            Aspect::UsmDeviceAllocations => (Kind::Device, "device"),
            Aspect::UsmHostAllocations => (Kind::Pinned, "host"),
            Aspect::UsmSharedAllocations => (Kind::Shared, "shared"),
            _ => unreachable!("it is no kind of memory"),
        };
        self.device.require(aspect, || format!("`malloc_{name}` is called"))?;
        self.timeline.make_room()?;
        Region::at_home(&self.timeline, kind, len, stride)
    }
}

fn lend(borrows: &[Borrow], ends: &[End]) -> Vec<(Stretch, usize)> {
    ends.iter().zip(borrows).map(|(end, (region, _))| (end.stretch, region.len())).collect()
}

fn addresses(lent: &[(Stretch, usize)]) -> impl Iterator<Item = (*mut u8, usize)> {
    lent.iter().map(|&(stretch, len)| (stretch.start().cast(), len))
}
