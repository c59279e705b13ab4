//! The commands that a queue runs or records.

use std::sync::Arc;

use crate::base::Result;
use crate::driver::Stream;
use crate::launch::Launch;
use crate::memory::{self, Borrow, Place, Region, Snapshot, with_regions};
use crate::timeline::{Access, Event, IssueMode, Subject, Timeline};

/// A command that owns all that it needs, and can be enqueued any number of times.
pub(crate) enum Command {
    Launch(Launch),
    /// Copies between regions of one size. The target ends up on the device, and the source need not go there.
    Copy {
        from: Region,
        to: Region,
    },
    /// Brings a region to the device.
    Prefetch(Region),
    /// Does nothing, after an event.
    Barrier(Event),
    /// Makes a graph's temporary buffer zeros again.
    Clear(Region),
    /// Gives each of some whole buffers the contents of the next, and the last one those of the first. No bytes move.
    Rotate(Vec<Region>),
}

impl Command {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Launch(launch) => launch.plan.name(),
            Self::Copy { .. } => "copy".into(),
            Self::Prefetch(_) => "prefetch".into(),
            Self::Barrier(_) => "barrier".into(),
            Self::Clear(_) => "clear".into(),
            Self::Rotate(_) => "rotate".into(),
        }
    }

    pub(crate) fn borrows(&self) -> Vec<Borrow<'_>> {
        match self {
            Self::Launch(launch) => launch.borrows().collect(),
            Self::Copy { from, to } => vec![(from, Access::Read), (to, Access::Overwrite)],
            Self::Prefetch(region) => vec![(region, Access::Read)],
            Self::Barrier(_) => Vec::new(),
            Self::Clear(region) => vec![(region, Access::Overwrite)],
            Self::Rotate(buffers) => buffers.iter().map(|buffer| (buffer, Access::Write)).collect(),
        }
    }

    /// A copy for a graph to keep. Its leaves have the values that the variables have now.
    pub(crate) fn recorded(&self) -> Self {
        match self {
            Self::Launch(launch) => Self::Launch(launch.recorded()),
            Self::Copy { from, to } => Self::Copy { from: from.recorded(), to: to.recorded() },
            Self::Prefetch(region) => Self::Prefetch(region.recorded()),
            Self::Barrier(event) => Self::Barrier(event.clone()),
            Self::Clear(region) => Self::Clear(region.recorded()),
            Self::Rotate(buffers) => Self::Rotate(buffers.iter().map(Region::recorded).collect()),
        }
    }

    /// Puts the command on a timeline, behind the transfers that it needs.
    pub(crate) fn enqueue(&self, timeline: &Arc<Timeline>, values: &mut Snapshot) -> Result<Event> {
        let device = Place::of(timeline.device());
        let nothing =
            |name, after| timeline.submit(Subject::Other(name), IssueMode::Quick, after, |_: &dyn Stream, _| Ok(()));
        match self {
            Self::Launch(launch) => launch.enqueue(timeline, values),
            Self::Copy { from, to } => {
                let source = if from.is_only_on_host(device) { Place::Host } else { device };
                let uses = [((to, Access::Overwrite), device), ((from, Access::Read), source)];
                with_regions(timeline, &uses, |ends, after| match to.size() {
                    0 => nothing("copy", after),
                    _ => memory::copy(timeline, ends[0], ends[1], after),
                })
            }
            Self::Prefetch(region) => {
                let uses = [((region, Access::Read), device)];
                with_regions(timeline, &uses, |_, after| nothing("prefetch", after))
            }
            Self::Barrier(event) => with_regions(timeline, &[], |_, mut after| {
                if let Some(point) = event.point() {
                    after.add(point, Some(timeline));
                }
                nothing("barrier", after)
            }),
            Self::Clear(region) => {
                region.clear();
                Ok(Event::default())
            }
            Self::Rotate(buffers) => {
                buffers.windows(2).for_each(|pair| pair[0].exchange(&pair[1]));
                Ok(Event::default())
            }
        }
    }
}
