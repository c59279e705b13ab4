//! Commands that are recorded once, and submitted many times.
//!
//! A queue that has a `recording` keeps each command as a [`Step`], and runs none. At the end, `repetition` checks that
//! the steps are all that a replay needs, `fusion` merges neighbouring launches, and every kernel is compiled. A replay
//! submits the steps as the program would have, but for the launches that make up a `batch`, if its `premises` still
//! hold. A `hold` keeps the commands of other threads from going missing.

mod batch;
mod fusion;
mod hold;
mod launch;
mod premises;
mod recording;
mod repetition;

use std::{fmt, iter};

use batch::Batch;
pub(crate) use hold::Hold;
pub(crate) use launch::Launch;
use launch::Snapshot;
pub use launch::Variable;
use premises::Premises;
pub(crate) use premises::note_read;
pub(crate) use recording::{Recording, is_recording, refuse_while_recording};

use crate::memory::{Holder, Loans};
use crate::slots::MAX_ROW;
use crate::timeline::Sequence;
use crate::{Access, Borrow, Device, Error, Event, Queue, Region, Result};

/// What a [recorder](Queue::recorder) has recorded.
pub struct Graph {
    device: Device,
    stages: Vec<Stage>,
    /// What they use, each once.
    uses: Vec<(Region, Access)>,
    premises: Premises,
}

enum Stage {
    Step(Step),
    Batch(Vec<Launch>, Batch),
}

pub(crate) enum Step {
    Launch(Launch),
    Copy {
        from: Region,
        to: Region,
    },
    Prefetch(Region),
    After(Event),
    /// Makes a temporary zeros again.
    Clear(Region),
}

impl Step {
    fn name(&self) -> String {
        match self {
            Self::Launch(launch) => launch.fit.name(),
            Self::Copy { .. } => "copy".into(),
            Self::Prefetch(_) => "prefetch".into(),
            Self::After(_) => "barrier".into(),
            Self::Clear(_) => "clear".into(),
        }
    }

    fn borrows(&self) -> Vec<Borrow<'_>> {
        match self {
            Self::Launch(launch) => launch.borrows().collect(),
            Self::Copy { from, to } => vec![(from, Access::Read), (to, Access::Overwrite)],
            Self::Prefetch(region) => vec![(region, Access::Read)],
            Self::After(_) => Vec::new(),
            Self::Clear(region) => vec![(region, Access::Overwrite)],
        }
    }

    fn duplicate(&self) -> Self {
        match self {
            Self::Launch(launch) => Self::Launch(launch.duplicate()),
            Self::Copy { from, to } => Self::Copy { from: from.recorded(), to: to.recorded() },
            Self::Prefetch(region) => Self::Prefetch(region.recorded()),
            Self::After(event) => Self::After(event.clone()),
            Self::Clear(region) => Self::Clear(region.recorded()),
        }
    }

    fn submit<'a>(&'a self, queue: &Queue, moment: &mut Snapshot<'a>) -> Result<Event> {
        match self {
            Self::Launch(launch) => launch.submit(queue, moment),
            Self::Copy { from, to } => queue.copy(from, to),
            Self::Prefetch(region) => queue.prefetch(region),
            Self::After(event) => queue.depends_on(event),
            Self::Clear(region) => {
                region.clear();
                Ok(Event::default())
            }
        }
    }
}

impl Stage {
    fn of(device: &Device, steps: Vec<Step>) -> Result<Vec<Self>> {
        let (mut stages, mut steps) = (Vec::new(), steps.into_iter().peekable());
        while steps.peek().is_some() {
            let mut slots = 0;
            let mut is_admitted = |step: &Step| {
                let Step::Launch(launch) = step else { return false };
                slots += launch.fit.family.prepared.kernel().fault_slots();
                slots <= MAX_ROW && Batch::admits(device, launch)
            };
            let next = || if let Step::Launch(launch) = steps.next_if(&mut is_admitted)? { Some(launch) } else { None };
            let launches = Vec::from_iter(iter::from_fn(next));
            match launches.len() {
                0 => stages.extend(steps.next().map(Self::Step)),
                2.. if let Some(batch) = Batch::new(device, &launches)? => stages.push(Self::Batch(launches, batch)),
                _ => stages.extend(launches.into_iter().map(Step::Launch).map(Self::Step)),
            }
        }
        Ok(stages)
    }

    fn commands(&self) -> usize {
        if let Self::Batch(launches, _) = self { launches.len() } else { 1 }
    }

    fn duplicate(&self) -> Vec<Step> {
        match self {
            Self::Step(step) => vec![step.duplicate()],
            Self::Batch(launches, _) => launches.iter().map(Launch::duplicate).map(Step::Launch).collect(),
        }
    }

    fn submit<'a>(&'a self, queue: &Queue, moment: &mut Snapshot<'a>, sequence: &mut Sequence) -> Result<()> {
        let mut add = |event: Result<Event>| event.map(|event| sequence.push(event));
        match self {
            Self::Step(step) => add(step.submit(queue, moment)),
            Self::Batch(launches, batch) => match batch.submit(queue, launches, moment) {
                Some(event) => add(event),
                None => launches.iter().try_for_each(|launch| add(launch.submit(queue, moment))),
            },
        }
    }
}

impl Queue {
    /// Submits a graph's commands.
    pub fn replay(&self, graph: &Graph) -> Result<Event> {
        if graph.device != self.device {
            let text = format!("a graph that was recorded for {:?} cannot run on {:?}", graph.device, self.device);
            return Err(Error::launch(text));
        }
        graph.premises.confirm()?;
        if let Some(recording) = &self.recording {
            graph.premises.pass_on();
            return recording.add(graph.stages.iter().flat_map(Stage::duplicate));
        }
        self.admit()?;
        if graph.stages.is_empty() {
            return self.depends_on(&Event::default());
        }
        let _span = tracing::debug_span!("replay", commands = graph.stages.iter().map(Stage::commands).sum::<usize>())
            .entered();
        let (mut loans, mut sequence, mut moment) =
            (Loans::new(Holder::Replay), Sequence::default(), Snapshot::default());
        graph.uses.iter().try_for_each(|(region, access)| region.claim(&mut loans, *access))?;
        graph.stages.iter().try_for_each(|stage| stage.submit(self, &mut moment, &mut sequence))?;
        Ok(sequence.event())
    }
}

/// It lists the commands, with those that have been fused as one.
impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = self.stages.iter().flat_map(|stage| match stage {
            Stage::Step(step) => vec![step.name()],
            Stage::Batch(launches, _) => launches.iter().map(|launch| launch.fit.name()).collect(),
        });
        f.debug_struct("Graph").field("device", &self.device).field("commands", &Vec::from_iter(names)).finish()
    }
}
