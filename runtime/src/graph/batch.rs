//! Neighbouring launches that a replay enqueues as one operation, and that go to the driver as one [`NativeGraph`].

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use sycl_rs_codegen::fault::Record;

use crate::base::{Result, lock};
use crate::driver::fault_slots::{FLAG, RECORD};
use crate::driver::{MemoryRange, NativeGraph, Stream};
use crate::launch::{Call, Launch, Params};
use crate::memory::{Borrow, Place, Region, Snapshot, with_regions};
use crate::timeline::{Access, Cause, Dataflow, Event, IssueMode, Kernels, Sequence, Subject, Timeline};
use crate::tuning::{PATIENCE, Tuner};

pub(super) struct Batch {
    pub launches: Vec<Launch>,
    /// What the launches use, each region once, and last their fault slots. Writing those keeps the replays apart.
    uses: Vec<(Region, Access)>,
    /// For each launch, the numbers of its buffers among the uses.
    buffers: Vec<Vec<usize>>,
    dataflow: Dataflow,
    latest: Mutex<Latest>,
    native: Arc<Mutex<Loaded>>,
}

#[derive(Default)]
struct Latest {
    /// The calls that the last replay has enqueued as a batch.
    resolved: Option<Resolved>,
    /// How many replays have left their launches to the tuner.
    declined: u32,
}

/// The calls of a replay. They stay the same until a buffer moves or a variable is set.
struct Resolved {
    memory: Vec<MemoryRange>,
    values: Vec<u64>,
    calls: Arc<Calls>,
}

struct Calls(Vec<Call>);

/// The driver's graph, with the calls that it has been set to.
struct Loaded {
    graph: Box<dyn NativeGraph>,
    calls: Option<Arc<Calls>>,
}

impl Batch {
    pub(super) fn new(launches: Vec<Launch>, graph: Box<dyn NativeGraph>) -> Result<Self> {
        let (mut uses, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut number = |(region, access): Borrow| {
            *numbers.entry((region.identity(), access as u8)).or_insert_with(|| {
                uses.push((region.recorded(), access));
                uses.len() - 1
            })
        };
        let numbered = |Launch { plan, buffers, leaves, variables, .. }: &Launch| {
            // Other values of a variable may need the checks that these do not.
            let can_fail = plan.first_version(leaves)?.can_fail || !variables.is_empty();
            if can_fail {
                buffers.iter().for_each(Region::require_zeros);
            }
            Ok(buffers.iter().zip(plan.accesses(can_fail).iter().copied()).map(&mut number).collect())
        };
        let buffers = launches.iter().map(numbered).collect::<Result<_>>()?;
        let dataflow: Dataflow = launches.iter().flat_map(Launch::stage_uses).collect();
        uses.push((Region::zeroed(dataflow.len(), RECORD + FLAG), Access::Write));
        let native = Arc::new(Mutex::new(Loaded { graph, calls: None }));
        Ok(Self { launches, uses, buffers, dataflow, latest: Mutex::default(), native })
    }

    /// Enqueues the launches. They go one by one while the tuner wants to time them, and while another thread is
    /// enqueuing the batch, which can happen if the graph writes nothing.
    pub(super) fn enqueue(&self, timeline: &Arc<Timeline>, values: &mut Snapshot, events: &mut Sequence) -> Result<()> {
        if let Ok(mut latest) = self.latest.try_lock() {
            let is_in_tuning = |tuner: &Tuner| latest.declined <= PATIENCE || tuner.is_searching();
            if latest.resolved.is_some() || !self.tuners().any(is_in_tuning) {
                return self.enqueue_whole(timeline, values, &mut latest.resolved).map(|event| events.push(event));
            }
            latest.declined = latest.declined.saturating_add(1);
        }
        self.launches.iter().try_for_each(|launch| launch.enqueue(timeline, values).map(|event| events.push(event)))
    }

    fn tuners(&self) -> impl Iterator<Item = &Tuner> {
        self.launches.iter().filter_map(|launch| launch.plan.tuner.as_ref())
    }

    fn enqueue_whole(
        &self,
        timeline: &Arc<Timeline>,
        snapshot: &mut Snapshot,
        latest: &mut Option<Resolved>,
    ) -> Result<Event> {
        let place = Place::of(timeline.device());
        let uses = Vec::from_iter(self.uses.iter().map(|(region, access)| ((region, *access), place)));
        with_regions(timeline, &uses, |ends, mut after| {
            after.lineage.dataflow = Some(self.dataflow.clone());
            let mut values = Vec::new();
            for (_, variable) in self.launches.iter().flat_map(|launch| &launch.variables) {
                values.extend_from_slice(snapshot.value(variable));
            }
            let memory = Vec::from_iter(ends.iter().map(|end| end.range));
            let reports = memory[memory.len() - 1];
            let (calls, is_final) = match latest.take().filter(|old| old.memory == memory && old.values == values) {
                Some(same) => (same.calls, true),
                None => (self.calls(&memory, snapshot)?, !self.tuners().any(Tuner::is_searching)),
            };
            *latest = is_final.then(|| Resolved { memory, values, calls: calls.clone() });

            let (subject, native) = (Subject::Kernels(calls.clone()), self.native.clone());
            let issue = move |stream: &dyn Stream, slot| lock(&native).issue(calls, reports, stream, slot);
            timeline.submit(subject, IssueMode::Quick, after, issue)
        })
    }

    fn calls(&self, memory: &[MemoryRange], values: &mut Snapshot) -> Result<Arc<Calls>> {
        let call = |(launch, buffers): (&Launch, &Vec<usize>)| {
            let leaves = launch.leaves_at(values);
            let (compiled, _) = launch.plan.choose(&leaves)?;
            Ok(Call::new(&launch.plan, compiled, None, &leaves, buffers.iter().map(|&number| memory[number])))
        };
        self.launches.iter().zip(&self.buffers).map(call).collect::<Result<_>>().map(|calls| Arc::new(Calls(calls)))
    }
}

/// Pairs each call with its fault slots, which count from 0.
fn with_slots<'a>(calls: impl IntoIterator<Item = &'a Call>) -> impl Iterator<Item = (&'a Call, Range<usize>)> {
    calls.into_iter().scan(0, |end, call| {
        let start = std::mem::replace(end, *end + call.compiled.ir.fault_slots());
        Some((call, start..*end))
    })
}

/// Makes a driver's graph run these calls from now on.
pub(super) fn set_calls<'a>(
    graph: &mut dyn NativeGraph,
    calls: impl IntoIterator<Item = &'a Call> + Clone,
    reports: MemoryRange,
) -> Result<()> {
    let params = Vec::from_iter(calls.clone().into_iter().enumerate().map(|(position, call)| {
        let mut params = Params::new();
        call.params(&call.compiled, || position % 2 == 1, &mut params);
        params
    }));
    let dispatches = with_slots(calls).zip(&params);
    let dispatches = dispatches.map(|((call, slots), params)| call.dispatch(&call.compiled, params, slots.start));
    graph.set(&dispatches.collect::<Result<Vec<_>>>()?, reports)
}

impl Kernels for Calls {
    fn name(&self) -> &str {
        "graph"
    }

    fn panic(&self, step: usize, record: &Record) -> Option<Cause> {
        let (call, slots) = with_slots(&self.0).find(|(_, slots)| slots.contains(&step))?;
        call.panic(step - slots.start, record)
    }
}

impl Loaded {
    fn issue(&mut self, calls: Arc<Calls>, reports: MemoryRange, stream: &dyn Stream, slot: usize) -> Result<()> {
        if !self.calls.take().is_some_and(|known| Arc::ptr_eq(&known, &calls)) {
            set_calls(&mut *self.graph, &calls.0, reports)?;
        }
        self.calls = Some(calls);
        self.graph.issue(stream, slot)
    }
}
