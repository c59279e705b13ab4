//! Neighbouring launches that a replay submits as one operation, where the driver has [such a thing](driver::Batch).

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use sycl_rs_codegen::ir::Source;

use super::launch::{Launch, Snapshot};
use crate::call::{Call, Draft};
use crate::driver::{self, Stream, Stretch};
use crate::failure::Dataflow;
use crate::memory::End;
use crate::slots::{FLAG, RECORD};
use crate::timeline::{Manner, Subject};
use crate::tuning::PATIENCE;
use crate::{Access, Device, Event, Queue, Region, Result, lock};

pub(super) struct Batch {
    /// What the launches use, each once, and last their reports. Writing those keeps the replays apart.
    uses: Vec<(Region, Access)>,
    /// For each launch, the numbers of its buffers among the uses.
    buffers: Vec<Vec<usize>>,
    dataflow: Dataflow,
    latest: Mutex<Latest>,
    native: Arc<Mutex<Native>>,
}

#[derive(Default)]
struct Latest {
    /// What the last replay has submitted as a batch.
    version: Option<Version>,
    /// How many replays have left their launches to the tuner.
    declined: u32,
}

/// The calls stay the same until a buffer moves or a variable is set.
struct Version {
    memory: Vec<Stretch>,
    values: Vec<u64>,
    calls: Arc<[Call]>,
}

struct Native {
    batch: Box<dyn driver::Batch>,
    /// What it has been set to.
    calls: Option<Arc<[Call]>>,
}

impl Batch {
    /// Whether a launch is a single call to the driver, which leaves the host nothing to do.
    pub(super) fn admits(device: &Device, Launch { fit, .. }: &Launch) -> bool {
        let kernel = fit.family.prepared.kernel();
        fit.geometry.whole(device.description().limits.groups).is_some()
            && !fit.geometry.is_huge(device)
            && !fit.family.prepared.prints()
            && !kernel.params.iter().any(|param| matches!(param.source, Source::Partials(_)))
    }

    pub(super) fn new(device: &Device, launches: &[Launch]) -> Result<Option<Self>> {
        let Some(batch) = device.physical.driver.batch()? else { return Ok(None) };
        let (mut uses, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut number = |(region, access): (&Region, Access)| {
            *numbers.entry((region.identity(), access as u8)).or_insert_with(|| {
                uses.push((region.recorded(), access));
                uses.len() - 1
            })
        };
        let numbered = |launch: &Launch| {
            let can_fail = launch.can_fail(device)?;
            launch.borrows().filter(|_| can_fail).for_each(|(region, _)| region.require_zeros());
            Ok(launch.accesses(can_fail).map(&mut number).collect())
        };
        let buffers = launches.iter().map(numbered).collect::<Result<_>>()?;
        let dataflow: Dataflow = launches.iter().flat_map(Launch::dataflow).collect();
        uses.push((Region::zeroed(dataflow.len(), RECORD + FLAG), Access::Write));
        let native = Arc::new(Mutex::new(Native { batch, calls: None }));
        Ok(Some(Self { uses, buffers, dataflow, latest: Mutex::default(), native }))
    }

    /// It declines while another thread is submitting it, as one may if the graph writes nothing. It also does while
    /// its kernels are being tuned, since that times them one by one.
    pub(super) fn submit<'a>(
        &self,
        queue: &Queue,
        launches: &'a [Launch],
        moment: &mut Snapshot<'a>,
    ) -> Option<Result<Event>> {
        let Latest { version: latest, declined } = &mut *self.latest.try_lock().ok()?;
        let is_in_tuning = |launch: &Launch| match *declined {
            ..=PATIENCE => launch.fit.is_worth_tuning(&queue.device),
            _ => launch.with_arguments(|arguments| launch.fit.is_being_tuned(arguments)),
        };
        if latest.is_none() && launches.iter().any(is_in_tuning) {
            *declined = declined.saturating_add(1);
            return None;
        }
        let uses = self.uses.iter().map(|(region, access)| ((region, *access), queue.place()));
        Some(queue.submit(uses, |ends, mut after| {
            after.lineage.dataflow = Some(self.dataflow.clone());
            let mut values = Vec::new();
            for (_, variable) in launches.iter().flat_map(|launch| &launch.variables) {
                values.extend_from_slice(moment.value(variable));
            }
            let memory = Vec::from_iter(ends.iter().map(|end| end.stretch));
            let reports = memory[memory.len() - 1];
            let same = latest.take().filter(|latest| latest.memory == memory && latest.values == values);
            let is_same = same.is_some();
            let calls = match same {
                Some(same) => same.calls,
                None => self.calls(&queue.device, launches, ends, moment)?,
            };
            let is_final = |launch: &Launch| !launch.with_arguments(|arguments| launch.fit.is_being_tuned(arguments));
            *latest =
                (is_same || launches.iter().all(is_final)).then(|| Version { memory, values, calls: calls.clone() });

            let (subject, native) = (Subject::Batch(calls.clone()), self.native.clone());
            let issue = move |stream: &dyn Stream, slot| lock(&native).issue(calls, reports, stream, slot);
            queue.timeline.submit(subject, Manner::Quick, after, issue)
        }))
    }

    fn calls<'a>(
        &self,
        device: &Device,
        launches: &'a [Launch],
        ends: &[End],
        moment: &mut Snapshot<'a>,
    ) -> Result<Arc<[Call]>> {
        let call = |(launch, buffers): (&'a Launch, &Vec<usize>)| {
            let memory = Vec::from_iter(buffers.iter().map(|&number| ends[number]));
            launch.with_arguments_at(moment, |arguments| {
                Ok(Draft::new(device, &launch.fit, arguments)?.complete(&memory, &[]))
            })
        };
        launches.iter().zip(&self.buffers).map(call).collect()
    }
}

impl Native {
    fn issue(&mut self, calls: Arc<[Call]>, reports: Stretch, stream: &dyn Stream, slot: usize) -> Result<()> {
        if !self.calls.take().is_some_and(|known| Arc::ptr_eq(&known, &calls)) {
            let launches = Call::rows(&calls).map(|(call, row)| call.whole(row.start));
            self.batch.set(&Vec::from_iter(launches), reports)?;
        }
        self.calls = Some(calls);
        self.batch.issue(stream, slot)
    }
}
