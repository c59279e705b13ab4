//! Takes a kernel with its arguments to a timeline.
//!
//! A launch has three forms, each more concrete than the last:
//!
//! | form | has |
//! |---|---|
//! | [`BoundKernel`] | the kernel and its arguments, as the program has given them |
//! | [`Launch`] | its own handles on the buffers, and a [`LaunchPlan`]: the work-groups and the lowered kernel |
//! | [`Call`] | the compiled version, and the buffers' memory on the device |

mod arguments;
mod call;
mod geometry;
mod log;
mod plan;
mod plan_cache;
mod reduction;
mod rivals;

use std::borrow::Cow;
use std::sync::Arc;

pub use arguments::{Argument, BoundKernel, Options, Slice};
pub(crate) use call::{Call, Params};
pub use geometry::Range;
pub(crate) use plan::{LaunchPlan, SliceShape};
pub use plan_cache::ablate;
pub use reduction::{for_shuffling, streaming_range};
pub use rivals::Rival;
use smallvec::SmallVec;
use sycl_rs_codegen::quote::{Indexing, Quoted};
use sycl_rs_codegen::types::Ty;

use crate::base::{Error, Result};
use crate::compile::CompiledKernel;
use crate::device::Device;
use crate::driver::Stream;
use crate::memory::{Borrow, Fresh, Place, Region, Snapshot, Variable, with_regions};
use crate::timeline::{Access, Dataflow, Event, Extent, IssueMode, Subject, Timeline, joined};
use crate::tuning::Search;

/// A launch that owns its arguments, and so can be submitted at once or kept in a graph.
pub(crate) struct Launch {
    pub plan: Arc<LaunchPlan>,
    /// The buffer of each slice argument that is not local memory.
    pub buffers: Vec<Region>,
    pub leaves: Vec<u64>,
    /// Each variable takes the place of some of the leaves.
    pub variables: Vec<(std::ops::Range<usize>, Variable)>,
    /// For a fused kernel, what each of its stages uses.
    pub dataflow: Option<Dataflow>,
}

/// The totals that the groups of a reproducible reducer leave, for a second launch to gather.
struct Partials<'a> {
    element: fn() -> Ty,
    gather: Quoted,
    totals: Region,
    target: &'a Region,
}

impl Launch {
    /// Fails if the range or the arguments do not suit the kernel or the device.
    pub(crate) fn new(device: &Device, range: &Range, kernel: BoundKernel) -> Result<Self> {
        let plan = LaunchPlan::get(device, range, &kernel)?;
        if let Some(slice) = kernel.aliased_slice() {
            let what = if slice.buffer().is_some() { "buffer" } else { "`Local`" };
            return Err(Error::launch(format!("`{}` is given the same {what} twice, and may write it", plan.name())));
        }
        let mut buffers = Vec::with_capacity(plan.slices.len());
        for (.., slice) in kernel.slices() {
            if let Some((region, _)) = slice.buffer() {
                buffers.push(region.share());
            }
        }
        let variables =
            kernel.variables.iter().map(|&(ref leaves, variable)| (leaves.clone(), variable.clone())).collect();
        Ok(Self { plan, buffers, leaves: kernel.leaves, variables, dataflow: None })
    }

    /// The launches that come before a kernel, for those of its reducers that start from their identity.
    #[inline]
    pub(crate) fn resets(device: &Device, kernel: &BoundKernel) -> Result<Vec<Self>> {
        let reset = |(element, len, slice)| {
            let Slice::Reduce(region, _, Some(reset)) = slice else { return None };
            let kernel = BoundKernel::of_slices(reset(), vec![Argument::Slice(element, len, Slice::Overwrite(region))]);
            Some(Self::new(device, &Range { indexing: Indexing::Range(1), global: [1, 1, len], local: [1; 3] }, kernel))
        };
        kernel.slices().filter_map(reset).collect()
    }

    /// Compiles the kernel and allocates its memory on the device, for which [`enqueue`](Self::enqueue) could refuse it.
    /// Nothing is submitted.
    pub(crate) fn reserve(&self, timeline: &Arc<Timeline>) -> Result<()> {
        let leaves = self.leaves_at(&mut Snapshot::default());
        self.plan.confirm_compiles(&leaves)?;
        self.buffers.iter().try_for_each(|region| region.reserve(timeline))?;
        if self.plan.is_self_contained {
            return Ok(());
        }
        // These go back to the pool, where the launch finds them.
        let (partials, log) = (self.partials(), log::new(&self.plan.first_version(&leaves)?.ir));
        partials.iter().map(|partials| &partials.totals).chain(&log).try_for_each(|region| region.reserve(timeline))
    }

    /// Whether the range has no items.
    pub(crate) fn is_empty(&self) -> bool {
        self.plan.geometry.groups.contains(&0)
    }

    /// A copy for a graph to keep. Its leaves have the values that the variables have now.
    pub(crate) fn recorded(&self) -> Self {
        Self {
            plan: self.plan.clone(),
            buffers: self.buffers.iter().map(Region::recorded).collect(),
            leaves: self.leaves_at(&mut Snapshot::default()).into(),
            variables: self.variables.clone(),
            dataflow: self.dataflow.clone(),
        }
    }

    /// What each stage of the kernel uses, whether it has one stage or several.
    pub(crate) fn stage_uses(&self) -> Vec<Vec<(Extent, Access)>> {
        let own =
            || vec![self.buffers.iter().map(Region::extent).zip(self.plan.accesses(true).iter().copied()).collect()];
        self.dataflow.as_deref().map_or_else(own, <[_]>::to_vec)
    }

    /// The buffers, each with what the kernel declares to do with it.
    pub(crate) fn borrows(&self) -> impl Iterator<Item = Borrow<'_>> {
        self.buffers.iter().zip(self.plan.slices.iter().filter_map(|slice| slice.access))
    }

    /// The leaves, with the values that the variables have in a snapshot.
    pub(crate) fn leaves_at(&self, values: &mut Snapshot) -> Cow<'_, [u64]> {
        let mut leaves = Cow::from(&self.leaves);
        for (place, variable) in &self.variables {
            leaves.to_mut()[place.clone()].copy_from_slice(values.value(variable));
        }
        leaves
    }

    /// Compiles the kernel if that has not been done, brings its buffers to the device, and puts it on a timeline.
    pub(crate) fn enqueue(&self, timeline: &Arc<Timeline>, values: &mut Snapshot) -> Result<Event> {
        let (plan, leaves) = (&self.plan, self.leaves_at(values));
        let (compiled, search) = plan.choose(&leaves)?;
        let _span = tracing::debug_span!("launch", kernel = compiled.ir.name, device = plan.device.name()).entered();
        if plan.is_self_contained {
            return self.enqueue_call(timeline, compiled, search, &leaves, &[]);
        }
        let (partials, log) = (self.partials(), log::new(&compiled.ir));
        let own = Vec::from_iter(partials.iter().map(|partials| &partials.totals).chain(&log));
        let event = self.enqueue_call(timeline, compiled.clone(), search, &leaves, &own)?;
        if let Some(log) = log {
            // Waiting keeps the kernel's lines in order with the host's, and on the thread that asked for them.
            log::print(&compiled.ir, &log)?;
        }
        partials.into_iter().try_fold(event, |event, partials| {
            Ok(joined(event, partials.gathering(&plan.device)?.enqueue(timeline, values)?))
        })
    }

    /// `own` is the memory that the launch writes besides its buffers.
    fn enqueue_call(
        &self,
        timeline: &Arc<Timeline>,
        compiled: Arc<CompiledKernel>,
        search: Option<Arc<Search>>,
        leaves: &[u64],
        own: &[&Region],
    ) -> Result<Event> {
        let (place, mut uses) = (Place::of(timeline.device()), SmallVec::<[_; 8]>::new());
        for (region, &access) in self.buffers.iter().zip(self.plan.accesses(compiled.can_fail)) {
            uses.push(((region, access), place));
        }
        own.iter().for_each(|&region| uses.push(((region, Access::Write), place)));
        if compiled.can_fail {
            uses.iter().for_each(|((region, _), _)| region.require_zeros());
        }
        let may_be_merged = timeline.coalesces() && self.plan.is_mergeable;
        let mut fresh = if may_be_merged { Fresh::among(&mut uses) } else { Vec::new() };
        with_regions(timeline, &uses, |ends, mut after| {
            after.lineage.dataflow.clone_from(&self.dataflow);
            let mode = if compiled.ir.split || search.is_some() { IssueMode::Slow } else { IssueMode::Quick };
            fresh.iter_mut().for_each(|buffer| buffer.locate(&uses, ends));
            let memory = ends.iter().map(|end| end.range);
            let call = Arc::new(Call { fresh, ..Call::new(&self.plan, compiled, search, leaves, memory) });
            timeline.submit(Subject::Kernels(call.clone()), mode, after, move |stream: &dyn Stream, slot| {
                Fresh::write_zeros(&call.fresh, stream)?;
                call.issue(stream, slot)
            })
        })
    }

    fn partials(&self) -> Vec<Partials<'_>> {
        let buffers = self.plan.slices.iter().filter(|slice| slice.access.is_some()).zip(&self.buffers);
        let reproducible = |(slice, target): (&SliceShape, _)| {
            let ((element, gather), groups) = (slice.gather()?, self.plan.geometry.launched.iter().product());
            Some(Partials { element, gather, totals: Region::scratch(groups, element().size as usize), target })
        };
        buffers.filter_map(reproducible).collect()
    }
}

impl Partials<'_> {
    /// The launch that combines the totals into the reducer's buffer.
    fn gathering(&self, device: &Device) -> Result<Launch> {
        let totals = Argument::Slice(self.element, self.totals.len(), Slice::Write(&self.totals));
        let target = Argument::Slice(self.element, 1, Slice::Write(self.target));
        let kernel = BoundKernel::of_slices(self.gather, vec![totals, target]);
        Launch::new(device, &Range::one_group(Indexing::NdRange(1), [1, 1, streaming_range(device).1]), kernel)
    }
}
