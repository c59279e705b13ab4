//! Collects a graph's commands.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{Graph, Stage, Step, fusion};
use crate::memory::{Holder, Loans, next_serial};
use crate::{Access, Error, Event, Queue, Region, Result, lock};

thread_local! {
    /// Whether this thread has a recorder.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
}

/// What a thread submits elsewhere while it records would run once, and be missing from the graph.
pub(crate) fn refuse_while_recording() -> Result<()> {
    let text = "a graph is being recorded; submit to the queue that `record` gives its closure";
    if IS_RECORDING.get() { Err(Error::launch(text)) } else { Ok(()) }
}

/// It is dropped by the thread that has made it.
pub(crate) struct Recording {
    /// The serial number of the first buffer that is made while it lasts.
    start: u64,
    draft: Mutex<Draft>,
}

struct Draft {
    steps: Vec<Step>,
    /// They keep the program from relying on what the steps have not done, and from changing what those are to see.
    loans: Loans,
}

impl Recording {
    /// Adds all the steps, or none.
    pub(crate) fn add(&self, steps: impl IntoIterator<Item = Step>) -> Result<Event> {
        let (steps, draft) = (Vec::from_iter(steps), &mut *lock(&self.draft));
        let mut borrows = steps.iter().flat_map(Step::borrows);
        borrows.try_for_each(|(region, access)| region.claim(&mut draft.loans, access))?;
        draft.steps.extend(steps);
        Ok(Event::recorded())
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        IS_RECORDING.set(false);
    }
}

impl Queue {
    /// A queue on the same device, which records what is submitted to it for [`into_graph`](Self::into_graph).
    pub fn recorder(&self) -> Result<Self> {
        if self.recording.is_some() || IS_RECORDING.replace(true) {
            return Err(Error::launch("a graph cannot be recorded while another graph is; replay it there instead"));
        }
        let draft = Mutex::new(Draft { steps: Vec::new(), loans: Loans::new(Holder::Recording) });
        let recording = Some(Recording { start: next_serial(), draft });
        Ok(Self { device: self.device.clone(), timeline: self.timeline.clone(), recording })
    }

    /// Fuses and compiles what a [`recorder`](Self::recorder) has recorded.
    pub fn into_graph(self) -> Result<Graph> {
        let Recording { start, draft } = self.recording.as_ref().expect("it is a recorder");
        let recorded = std::mem::take(&mut lock(draft).steps);
        if recorded.iter().any(|step| matches!(step, Step::Launch(launch) if launch.is_outdated())) {
            return Err(Error::launch(
                "a variable is set while a graph that has used it is being recorded; a replay has one value",
            ));
        }
        let restore = temporaries(&recorded, *start).into_iter().map(restoring);
        let mut steps = restore.collect::<Result<Vec<_>>>()?;
        steps.extend(fusion::fuse(&self.device, recorded));

        let mut uses = BTreeMap::new();
        for step in &steps {
            if let Step::Launch(launch) = step {
                launch.with_arguments(|arguments| launch.fit.program(&self.device, arguments))?;
            }
            for (region, access) in step.borrows() {
                uses.entry((region.identity(), access == Access::Read)).or_insert_with(|| (region.recorded(), access));
            }
        }
        let stages = Stage::of(&self.device, steps)?;
        Ok(Graph { device: self.device.clone(), stages, uses: uses.into_values().collect() })
    }

    /// Fails if the queue is a recorder.
    pub(crate) fn refuse_to_record(&self, what: &str) -> Result<()> {
        self.recording.as_ref().map_or(Ok(()), |_| Err(Error::launch(format!("{what} cannot be recorded in a graph"))))
    }
}

/// The buffers that the steps write, and that the program has made and dropped again since the serial number `start`.
fn temporaries(steps: &[Step], start: u64) -> Vec<Region> {
    let mut buffers = BTreeMap::<u64, Vec<(&Region, Access)>>::new();
    for (region, access) in steps.iter().flat_map(Step::borrows) {
        buffers.entry(region.serial()).or_default().push((region, access));
    }
    let is_temporary = |uses: &&Vec<(&Region, Access)>| {
        uses[0].0.sharers() == uses.len() && uses.iter().any(|&(_, access)| access != Access::Read)
    };
    buffers.range(start..).map(|(_, uses)| uses).filter(is_temporary).map(|uses| uses[0].0.recorded_whole()).collect()
}

/// A step that puts back what a buffer holds now.
fn restoring(buffer: Region) -> Result<Step> {
    Ok(if buffer.is_blank() {
        Step::Clear(buffer)
    } else {
        Step::Copy { from: buffer.snapshot()?.recorded(), to: buffer }
    })
}
