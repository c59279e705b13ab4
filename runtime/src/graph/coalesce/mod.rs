//! Fuses and replays launches that nobody has recorded.
//!
//! A timeline hands over a run of launches that have arrived while its device was busy. The `fuser` divides the run
//! into `unit`s that are one kernel each, and the `replayer` sends a sequence that it has met before as one native
//! graph. Both build what they need in the background, once it has been wanted often enough, and until then the
//! launches go singly.

mod fuser;
mod investment;
mod replayer;
mod unit;

use std::any::Any;
use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use fuser::Fuser;
use replayer::Replayer;
use rustc_hash::FxBuildHasher;
use sycl_rs_codegen::fault::MAX_STAGES;
use unit::Unit;

use crate::base::{Aspect, Result, lock, setting};
use crate::device::PhysicalDevice;
use crate::driver::Stream;
use crate::launch::Call;
use crate::memory::Fresh;
use crate::timeline::{Coalescer, HoldPolicy, Issued, Kernels, Run};

/// The most launches in a native graph. A longer one would save little more, and its first launch would wait longer.
const WINDOW: usize = 48;
/// A program that takes longer than this between two launches keeps up with no driver, and gains nothing from a graph.
const GAP: Duration = Duration::from_micros(8);
/// This is long enough for a window to fill at the pace of a driver.
const DELAY: Duration = Duration::from_micros(200);
/// About the most items with a few words each that the fastest GPUs get through.
const ITEMS_PER_MICROSECOND: usize = 1 << 18;
/// No launch is thought to take longer than this, which bounds what a wrong guess costs.
const LONGEST_DURATION: Duration = Duration::from_millis(1);
/// What replaces the gap and the delay in the forced mode, so that even a slow program's launches are merged.
const FORCED_DELAY: Duration = Duration::from_millis(5);

/// What `SYCL_RS_COALESCE` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Off,
    On,
    /// For tests: everything is built when it is first met, on the thread that has met it.
    Forced,
}

static MODE: LazyLock<Mode> = LazyLock::new(|| match setting::words("SYCL_RS_COALESCE").as_deref() {
    None => Mode::On,
    Some("force") => Mode::Forced,
    Some(word) if let Some(is_on) = setting::switch(word) => [Mode::Off, Mode::On][usize::from(is_on)],
    Some(word) => {
        eprintln!(
            "sycl-rs: SYCL_RS_COALESCE={word} is neither `on`, `off` nor `force`, so launches are merged as usual"
        );
        Mode::On
    }
});

/// The coalescer for a new queue, if it is to have one.
pub(crate) fn coalescer(device: &'static PhysicalDevice) -> Option<Box<dyn Coalescer>> {
    let (gap, delay) = match *MODE {
        Mode::Off => return None,
        Mode::On if device.description.aspects.contains(&Aspect::Emulated) => return None,
        // Launches for the host's processor wait in the backlog anyway while it is busy.
        Mode::On if device.is_on_host => (Duration::ZERO, Duration::ZERO),
        Mode::On => (GAP, DELAY),
        Mode::Forced => (FORCED_DELAY, FORCED_DELAY),
    };
    let replayer = device.driver.has_native_graphs().then(|| Mutex::new(Replayer::new(device)));
    let window = if replayer.is_some() { WINDOW } else { MAX_STAGES };
    let (policy, fuser) = (HoldPolicy { window, gap, delay }, Mutex::default());
    Some(Box::new(LaunchMerger { is_on_host: device.is_on_host, policy, fuser, replayer }))
}

struct LaunchMerger {
    is_on_host: bool,
    policy: HoldPolicy,
    fuser: Mutex<Fuser>,
    replayer: Option<Mutex<Replayer>>,
}

/// A hash of a launch's version, plan and memory. It leaves out the leaves, which a loop may change in each round.
fn fingerprint(call: &Call) -> u64 {
    FxBuildHasher.hash_one((Arc::as_ptr(&call.compiled), call.plan.serial, &call.memory))
}

fn call(launch: Arc<dyn Kernels>) -> Arc<Call> {
    Arc::<dyn Any + Send + Sync>::downcast(launch).expect("only calls are accepted")
}

impl Coalescer for LaunchMerger {
    fn policy(&self) -> HoldPolicy {
        self.policy
    }

    fn accepts(&self, launch: &dyn Kernels) -> bool {
        let is_useful =
            |Call { plan, .. }: &Call| plan.is_mergeable && (self.replayer.is_some() || fuser::accepts(plan));
        (launch as &dyn Any).downcast_ref().is_some_and(is_useful)
    }

    fn duration(&self, launch: &dyn Kernels) -> Duration {
        let items = |call: &Call| call.plan.range.items();
        let items = (launch as &dyn Any).downcast_ref().filter(|_| !self.is_on_host).map_or(0, items);
        Duration::from_micros((items / ITEMS_PER_MICROSECOND) as u64).min(LONGEST_DURATION)
    }

    fn issue(&self, Run { launches, opener, slot, may_block }: Run, stream: &dyn Stream) -> Issued {
        if self.is_on_host && !may_block {
            return Issued::default();
        }
        let (calls, opener) = (Vec::from_iter(launches.into_iter().map(call)), opener.map(call));
        let mut fuser = lock(&self.fuser);
        let units = match &self.replayer {
            Some(_) => fuser.chunk(&calls, opener.as_deref(), calls.len() == WINDOW),
            None => fuser.first_units(&calls, opener.as_deref()),
        };
        if !may_block && units.iter().any(Unit::is_trial) {
            return Issued::default();
        }
        let mut issued = Issued { places: Vec::with_capacity(calls.len()), ..Issued::default() };
        // A native graph holds only kernels, so it ends before a zeroing.
        for units in units.chunk_by(|_, next| !next.fresh().any(Fresh::owes_zeros)) {
            if !self.issue_sequence(units, stream, slot, &mut issued) {
                break;
            }
        }
        issued
    }
}

impl LaunchMerger {
    /// Issues units of which only the first may have buffers to zero, as a graph or else singly. Returns false as soon as
    /// the run has to end, as when the driver refuses a call. `slot` is the first of the whole run.
    fn issue_sequence(&self, units: &[Unit], stream: &dyn Stream, slot: usize, issued: &mut Issued) -> bool {
        if let Err(error) = Fresh::write_zeros(units[0].fresh(), stream) {
            return account(&units[..1], Err(error), issued);
        }
        let first = slot + issued.places.len();
        match self.replayer.as_ref().and_then(|replayer| lock(replayer).replay(units, stream, first)) {
            Some(outcome) => account(units, outcome, issued),
            None => units.chunks(1).all(|one| {
                let slot = slot + issued.places.len();
                // The host's stream keeps only its latest launch's faults, so the run ends with one that has any.
                account(one, one[0].issue(stream, slot), issued) && !(self.is_on_host && stream.has_fault(slot))
            }),
        }
    }
}

/// Notes that some units have gone to the driver together, and returns whether it has accepted them.
fn account(units: &[Unit], outcome: Result<()>, issued: &mut Issued) -> bool {
    issued.refusal = outcome.err().map(|error| (issued.places.len(), error));
    issued.is_merged |= units.len() > 1 || units[0].is_fused();
    units.iter().for_each(|unit| unit.account(&mut issued.places));
    issued.refusal.is_none()
}
