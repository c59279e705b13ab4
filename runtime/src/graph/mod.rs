//! Commands that are recorded once, and submitted many times.
//!
//! A `recording` keeps each command, and runs none. At its end, `repetition` checks that the commands are all that a
//! replay needs, apart from a `rotation` of buffers. Then `fusion` merges neighbouring launches, and every kernel is
//! compiled. A replay enqueues the commands as the program would have, except that neighbouring launches may go to the
//! driver as one `batch`. A `gate` keeps the commands of other threads from going missing during a recording.
//!
//! `coalesce` brings the same fusion and the same native graphs to launches that nobody has recorded.

mod batch;
mod coalesce;
mod fusion;
mod gate;
mod recording;
mod repetition;
mod rotation;

use std::sync::Arc;
use std::{fmt, iter};

use batch::Batch;
pub(crate) use coalesce::coalescer;
pub(crate) use gate::Gate;
pub(crate) use recording::{Recording, nested_recording, record, refuse_while_recording};

use crate::base::{Error, Result};
use crate::command::Command;
use crate::device::Device;
use crate::driver::fault_slots::MAX_ROW;
use crate::launch::Launch;
use crate::memory::premises::Premises;
use crate::memory::{Holder, Loans, Region, Snapshot};
use crate::timeline::{Access, Event, Sequence, Timeline};

/// The commands that have been recorded, fused and compiled.
pub struct Graph {
    device: Device,
    segments: Vec<Segment>,
    /// What the commands use, each region once.
    uses: Vec<(Region, Access)>,
    premises: Premises,
}

/// What a replay enqueues at a time.
enum Segment {
    Command(Command),
    Batch(Batch),
}

impl Segment {
    /// Gathers neighbouring launches into batches, where the driver takes such.
    fn of(device: &Device, commands: Vec<Command>) -> Result<Vec<Self>> {
        let driver = &device.physical.driver;
        let (mut segments, mut commands) = (Vec::new(), commands.into_iter().peekable());
        while commands.peek().is_some() {
            let mut slots = 0;
            let mut is_admitted = |command: &Command| {
                let Command::Launch(Launch { plan, .. }) = command else { return false };
                slots += plan.variants.prepared.kernel().fault_slots();
                slots <= MAX_ROW && plan.is_self_contained
            };
            let next =
                || if let Command::Launch(launch) = commands.next_if(&mut is_admitted)? { Some(launch) } else { None };
            let launches = Vec::from_iter(iter::from_fn(next));
            match launches.len() {
                0 => segments.extend(commands.next().map(Self::Command)),
                2.. if driver.has_native_graphs() => {
                    segments.push(Self::Batch(Batch::new(launches, driver.native_graph()?)?));
                }
                _ => segments.extend(launches.into_iter().map(Command::Launch).map(Self::Command)),
            }
        }
        Ok(segments)
    }

    fn len(&self) -> usize {
        if let Self::Batch(batch) = self { batch.launches.len() } else { 1 }
    }
}

impl Graph {
    /// Fails if the graph is for another device, or if something has changed that its recording read on the host.
    pub(crate) fn confirm_fit_for(&self, device: &Device) -> Result<()> {
        if self.device != *device {
            let text = format!("a graph that was recorded for {:?} cannot run on {device:?}", self.device);
            return Err(Error::launch(text));
        }
        self.premises.confirm()
    }

    /// Copies of the commands, for another graph to keep.
    fn commands(&self) -> impl Iterator<Item = Command> {
        self.segments.iter().flat_map(|segment| match segment {
            Segment::Command(command) => vec![command.recorded()],
            Segment::Batch(batch) => batch.launches.iter().map(Launch::recorded).map(Command::Launch).collect(),
        })
    }

    /// Puts all the commands on a timeline.
    pub(crate) fn enqueue(&self, timeline: &Arc<Timeline>) -> Result<Event> {
        let mut values = Snapshot::default();
        if self.segments.is_empty() {
            return Command::Barrier(Event::default()).enqueue(timeline, &mut values);
        }
        let commands = || self.segments.iter().map(Segment::len).sum::<usize>();
        let _span = tracing::debug_span!("replay", commands = commands()).entered();
        let (mut loans, mut sequence) = (Loans::new(Holder::Replay), Sequence::default());
        self.uses.iter().try_for_each(|(region, access)| region.claim(&mut loans, *access))?;
        for segment in &self.segments {
            match segment {
                Segment::Command(command) => sequence.push(command.enqueue(timeline, &mut values)?),
                Segment::Batch(batch) => batch.enqueue(timeline, &mut values, &mut sequence)?,
            }
        }
        Ok(sequence.event())
    }
}

/// Lists the commands, with those that have been fused as one.
impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = Vec::from_iter(self.commands().map(|command| command.name()));
        f.debug_struct("Graph").field("device", &self.device).field("commands", &names).finish()
    }
}
