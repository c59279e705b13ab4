//! Sends a sequence of launches that repeats to the driver as one native graph.

use std::hash::Hasher;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHasher;

use super::investment::Investment;
use super::{Unit, WINDOW, fingerprint};
use crate::base::{Lru, Result, lock};
use crate::device::PhysicalDevice;
use crate::driver::fault_slots::{FLAG, RECORD};
use crate::driver::{Memory, MemoryKind, MemoryRange, NativeGraph, Stream};
use crate::graph::batch::set_calls;
use crate::launch::Call;

/// Launching a graph costs about as much as this many launches, if its faults have to be collected.
const FEWEST: usize = 4;
/// A sequence gets a graph when it has been met this often.
const SIGHTINGS: f64 = 4.0;

pub(super) struct Replayer {
    device: &'static PhysicalDevice,
    /// The graphs, by the length of a sequence and a hash of its fingerprints. A collision only makes a graph change
    /// its nodes.
    graphs: Lru<(usize, u64), Investment<Mutex<Option<Replay>>>, 64, 256>,
    /// The fault slots that all the graphs share, since their stream runs them one after another.
    reports: Option<Memory>,
}

/// A driver's graph, with the calls that it has been set to.
struct Replay {
    graph: Box<dyn NativeGraph>,
    calls: Vec<Arc<Call>>,
}

fn is_same(one: &Call, other: &Call) -> bool {
    Arc::ptr_eq(&one.compiled, &other.compiled)
        && Arc::ptr_eq(&one.plan, &other.plan)
        && (&one.leaves, &one.memory) == (&other.leaves, &other.memory)
}

impl Replay {
    fn set(&mut self, calls: Vec<Arc<Call>>, reports: MemoryRange) -> Result<()> {
        self.calls = calls;
        set_calls(&mut *self.graph, self.calls.iter().map(|call| &**call), reports)
    }
}

impl Replayer {
    pub(super) fn new(device: &'static PhysicalDevice) -> Self {
        Self { device, graphs: Lru::default(), reports: None }
    }

    /// Issues some units as a graph, if there is one for them. Otherwise this issues nothing, and returns `None`.
    pub(super) fn replay(&mut self, units: &[Unit], stream: &dyn Stream, slot: usize) -> Option<Result<()>> {
        if units.len() < FEWEST || units.iter().any(Unit::is_trial) {
            return None;
        }
        let (device, reports, mut hasher) = (self.device, self.reports(stream).ok()?, FxHasher::default());
        let each_call = || units.iter().flat_map(Unit::calls);
        let len = each_call().inspect(|call| hasher.write_u64(fingerprint(call))).count();
        let calls = || Vec::from_iter(each_call().cloned());
        let (investment, _dropped) = self.graphs.get_or_insert((len, hasher.finish()), Investment::default);
        let mut built = lock(investment.get(SIGHTINGS.recip(), || {
            let calls = calls();
            move || {
                let mut replay = Replay { graph: device.driver.native_graph()?, calls: Vec::new() };
                replay.set(calls, reports).map(|()| Mutex::new(Some(replay)))
            }
        })?);
        let replay = built.as_mut()?;
        let is_current = each_call().zip(&replay.calls).all(|(call, known)| is_same(call, known));
        if !is_current && replay.set(calls(), reports).is_err() {
            *built = None;
            return None;
        }
        let _span = tracing::debug_span!("replay", commands = units.len()).entered();
        Some(replay.graph.issue(stream, slot))
    }

    fn reports(&mut self, stream: &dyn Stream) -> Result<MemoryRange> {
        if let Some(reports) = &self.reports {
            return Ok(reports.whole);
        }
        let reports = self.device.allocator()?.allocate(WINDOW * (RECORD + FLAG), MemoryKind::Buffer)?;
        stream.zero(reports.whole).map(|()| self.reports.insert(reports).whole)
    }
}
