//! Collects a graph's commands.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem;
use std::sync::{Mutex, MutexGuard};

use super::hold::Holding;
use super::repetition::{self, Run};
use super::{Graph, Stage, Step, fusion, premises};
use crate::memory::{Holder, Loans, next_serial};
use crate::{Access, Error, Event, Queue, Region, Result, lock};

thread_local! {
    /// Whether this thread has a recorder.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn is_recording() -> bool {
    IS_RECORDING.get()
}

/// What a thread submits elsewhere while it records would run once, and be missing from the graph.
pub(crate) fn refuse_while_recording() -> Result<()> {
    let text = "a graph is being recorded; submit to the queue that `record` gives its closure";
    if is_recording() { Err(Error::recording(text)) } else { Ok(()) }
}

/// It is dropped by the thread that has made it.
pub(crate) struct Recording(Mutex<Draft>);

struct Draft {
    /// What the recorded code submitted the first time, and what it is submitting now.
    earlier: Run,
    run: Run,
    /// They keep the program from relying on what the steps have not done, and from changing what those are to see.
    loans: Loans,
    /// It lasts until the recorded code has run twice.
    holding: Option<Holding>,
}

impl Recording {
    /// Adds all the steps, or none.
    pub(crate) fn add(&self, steps: impl IntoIterator<Item = Step>) -> Result<Event> {
        let (steps, draft) = (Vec::from_iter(steps), &mut *lock(&self.0));
        let mut borrows = steps.iter().flat_map(Step::borrows);
        borrows.try_for_each(|(region, access)| region.claim(&mut draft.loans, access))?;
        draft.run.steps.extend(steps);
        Ok(Event::recorded())
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        IS_RECORDING.set(false);
        premises::stop_noting();
    }
}

impl Queue {
    /// A queue on the same device, which records what is submitted to it for [`into_graph`](Self::into_graph).
    pub fn recorder(&self) -> Result<Self> {
        self.timeline.confirm_usable()?;
        if self.recording.is_some() || IS_RECORDING.replace(true) {
            return Err(Error::recording("a graph cannot be recorded while another graph is; replay it there instead"));
        }
        let (run, holding) = (Run { start: next_serial(), steps: Vec::new() }, Some(Holding::new(&self.hold)));
        let draft = Draft { earlier: Run::default(), run, loans: Loans::new(Holder::Recording), holding };
        let recording = Some(Recording(Mutex::new(draft)));
        Ok(Self { device: self.device.clone(), timeline: self.timeline.clone(), recording, hold: self.hold.clone() })
    }

    fn draft(&self) -> MutexGuard<'_, Draft> {
        lock(&self.recording.as_ref().expect("it is a recorder").0)
    }

    /// Tells a [`recorder`](Self::recorder) that the code which it records is about to run for the second time.
    pub fn record_again(&self) -> Result<()> {
        let draft = &mut *self.draft();
        premises::start_noting();
        draft.earlier = mem::replace(&mut draft.run, Run { start: next_serial(), steps: Vec::new() });
        draft.holding.iter().try_for_each(Holding::confirm)
    }

    /// Fuses and compiles what a [`recorder`](Self::recorder) has recorded, if that was the same both times.
    pub fn into_graph(self) -> Result<Graph> {
        let [earlier, run] = {
            let draft = &mut *self.draft();
            draft.holding.take().iter().try_for_each(Holding::confirm)?;
            [&mut draft.earlier, &mut draft.run].map(mem::take)
        };
        let premises = premises::stop_noting();
        premises.confirm()?;
        if earlier
            .steps
            .iter()
            .chain(&run.steps)
            .any(|step| matches!(step, Step::Launch(launch) if launch.is_outdated()))
        {
            return Err(Error::recording(
                "a variable is set while a graph that has used it is being recorded; a replay has one value",
            ));
        }
        repetition::confirm(&earlier, &run)?;
        drop(earlier);
        let restore = temporaries(&run).into_iter().map(restoring);
        let mut steps = restore.collect::<Result<Vec<_>>>()?;
        steps.extend(fusion::fuse(&self.device, run.steps));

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
        Ok(Graph { device: self.device.clone(), stages, uses: uses.into_values().collect(), premises })
    }

    /// Fails if the queue is a recorder.
    pub(crate) fn refuse_to_record(&self, what: &str) -> Result<()> {
        self.recording
            .as_ref()
            .map_or(Ok(()), |_| Err(Error::recording(format!("{what} cannot be recorded in a graph"))))
    }
}

/// What a run writes of the buffers that it has made, which another run would make anew.
fn temporaries(run: &Run) -> Vec<Region> {
    let mut buffers = run.own_buffers();
    buffers.values_mut().for_each(|uses| uses.retain(|&(_, access)| access != Access::Read));
    buffers.values().flat_map(|writes| repetition::distinct(writes)).map(Region::recorded).collect()
}

/// A step that puts back what a region holds now.
fn restoring(region: Region) -> Result<Step> {
    Ok(if region.is_blank() {
        Step::Clear(region)
    } else {
        Step::Copy { from: region.snapshot()?.recorded(), to: region }
    })
}
