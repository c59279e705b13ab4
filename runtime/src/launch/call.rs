//! A launch whose version, leaves and memory are all known, and how it goes to a driver.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use sycl_rs_codegen::Cancellation;
use sycl_rs_codegen::fault::{Fault, Record};
use sycl_rs_codegen::ir::Source;

use super::LaunchPlan;
use crate::base::Result;
use crate::compile::CompiledKernel;
use crate::driver::{Dispatch, MemoryRange, Param, Stream};
use crate::memory::Fresh;
use crate::timeline::{Cause, Kernels};
use crate::tuning::Search;

/// The values of a kernel's parameters, in their order.
pub(crate) type Params = SmallVec<[Param; 32]>;

/// A launch that is ready for its stream.
pub(crate) struct Call {
    pub plan: Arc<LaunchPlan>,
    pub compiled: Arc<CompiledKernel>,
    /// The search that wants to pick the version when the launch is issued, and to time it.
    pub search: Option<Arc<Search>>,
    pub leaves: SmallVec<[u64; 4]>,
    /// The buffers, then the partial totals of the reproducible reducers, and last the log if there is one.
    pub memory: SmallVec<[MemoryRange; 4]>,
    /// The parts of that memory which no operation has used before. Their zeros are written ahead of the call.
    pub fresh: Vec<Fresh>,
    /// The kernel that has run in place of `compiled`, if any. The fault record refers to its sites.
    pub substitute: OnceLock<Arc<CompiledKernel>>,
}

impl Call {
    #[inline]
    pub(crate) fn new(
        plan: &Arc<LaunchPlan>,
        compiled: Arc<CompiledKernel>,
        search: Option<Arc<Search>>,
        leaves: &[u64],
        ranges: impl Iterator<Item = MemoryRange>,
    ) -> Self {
        let (leaves, memory) = (SmallVec::from_slice(leaves), ranges.collect());
        Self { plan: plan.clone(), compiled, search, leaves, memory, fresh: Vec::new(), substitute: OnceLock::new() }
    }

    /// Appends the parameters that a version of the kernel takes. `is_reversed` is asked only if that has two directions.
    pub(crate) fn params(&self, version: &CompiledKernel, is_reversed: impl Fn() -> bool, params: &mut Params) {
        let plan = self.plan.of(version);
        for param in &version.ir.params {
            params.push(match param.source {
                Source::ReadBuffer(slice) => Param::Read(self.memory[plan.buffers_before(slice)]),
                Source::WriteBuffer(slice) => Param::Write(self.memory[plan.buffers_before(slice)]),
                Source::Local(slice) => {
                    let local = plan.locals(version.local_memory).find(|&(other, _)| other == slice);
                    Param::Bits(local.expect("the slice is local memory").1.start as u64)
                }
                Source::Partials(slice) => {
                    let earlier = plan.slices[..slice].iter().filter_map(|it| it.gather()).count();
                    Param::Write(self.memory[plan.buffers_before(plan.slices.len()) + earlier])
                }
                Source::Reversed => Param::Bits(is_reversed().into()),
                Source::FaultFlag => Param::FaultFlag,
                Source::FaultRecord => Param::FaultRecord,
                Source::Log => Param::Write(self.memory[self.memory.len() - 1]),
                source => Param::Bits(plan.number(&self.leaves, source)),
            });
        }
    }

    /// Returns the direction that starts where the device's last launch has ended, whose data is still in the cache.
    fn turn_around(&self) -> bool {
        self.plan.device.physical.goes_backwards.fetch_not(Ordering::Relaxed)
    }

    /// The dispatch that runs a version over the whole range, with the fault slots from `slot` on.
    pub(crate) fn dispatch<'a>(
        &self,
        version: &'a CompiledKernel,
        params: &'a [Param],
        slot: usize,
    ) -> Result<Dispatch<'a>> {
        let plan = self.plan.of(version);
        Ok(Dispatch {
            executable: &**version.executable,
            groups: plan.geometry.of(version).launched.map(|count| count as u32),
            local_memory: plan.local_memory(version.local_memory)?.next_multiple_of(4),
            params,
            slot,
            slots: version.ir.fault_slots(),
        })
    }

    /// Adds the launch to a stream.
    pub(crate) fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()> {
        if let Some(search) = &self.search {
            return self.issue_trial(search, stream, slot);
        }
        let mut params = Params::new();
        self.params(&self.compiled, || self.turn_around(), &mut params);
        if self.compiled.ir.split {
            return self.issue_split(stream, &mut params, slot);
        }
        stream.launch(&self.dispatch(&self.compiled, &params, slot)?)
    }

    /// Issues a launch that has too many groups for one dispatch, or that is long enough to be given up after a panic.
    /// To give up, the host stays only one dispatch ahead of the device, so this may take long.
    fn issue_split(&self, stream: &dyn Stream, params: &mut [Param], slot: usize) -> Result<()> {
        let (LaunchPlan { device, geometry, .. }, ir) = (&*self.plan, &self.compiled.ir);
        let (can_give_up, mut previous) = (Cancellation::of(ir).is_some(), None);
        for (first_group, groups) in geometry.dispatches(geometry.largest_dispatch(device)) {
            if can_give_up && first_group != [0; 3] {
                previous.replace(stream.record_event()?).map(|event| event.wait()).transpose()?;
                if stream.has_fault(slot) {
                    break;
                }
            }
            for (param, declared) in params.iter_mut().zip(&ir.params) {
                if let Source::FirstGroup(axis) = declared.source {
                    *param = Param::Bits(first_group[axis] as u64);
                }
            }
            stream.launch(&Dispatch { groups, ..self.dispatch(&self.compiled, params, slot)? })?;
        }
        Ok(())
    }

    /// Issues the version that a search picks now, and times it if the search asks for that.
    fn issue_trial(&self, search: &Arc<Search>, stream: &dyn Stream, slot: usize) -> Result<()> {
        search.try_one(|tuned, is_timed| {
            let tuned = tuned.filter(|tuned| self.plan.of(tuned).local_memory(tuned.local_memory).is_ok());
            let version = tuned.map_or(&self.compiled, |tuned| self.substitute.get_or_init(|| tuned));
            let mut params = Params::new();
            self.params(version, || self.turn_around(), &mut params);
            let dispatch = self.dispatch(version, &params, slot)?;
            if !is_timed {
                return stream.launch(&dispatch).map(|()| None);
            }
            stream.time(&dispatch).map(|time| (!stream.has_fault(slot)).then_some(time))
        })
    }
}

impl Kernels for Call {
    fn name(&self) -> &str {
        &self.compiled.ir.name
    }

    fn panic(&self, _step: usize, record: &Record) -> Option<Cause> {
        let fault = Fault::read(&self.substitute.get().unwrap_or(&self.compiled).ir, record)?;
        Some(Cause::Panic(Box::new(fault), self.plan.range.dimensions()))
    }
}
