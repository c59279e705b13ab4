//! Lets a launch name other launches that do the same work, for the tuner to try in its place.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use smallvec::SmallVec;
use sycl_rs_codegen::Assumptions;

use super::{Argument, BoundKernel, LaunchPlan, Range, Slice};
use crate::base::{Error, Lru, Result, lock};
use crate::compile::{CompiledKernel, KernelVariants};
use crate::device::Device;
use crate::memory::Region;
use crate::tuning::Alternative;

/// A launch that gives the same results as another one, the *favourite*. If it wins, it runs with the favourite's
/// buffers and leaves. So the two may differ only in their kernel, their range, their specialised arguments and the
/// lengths of their local memory.
pub struct Rival {
    name: String,
    device: Device,
    range: Range,
    kernel: BoundKernel<'static>,
    /// A rival is lowered in the background, when the tuner first wants it.
    plan: OnceLock<LaunchPlan>,
}

impl Rival {
    /// `name` tells a reader of the tuner's messages how the rival differs. It holds on to no buffer.
    pub fn new(name: String, device: &Device, range: Range, kernel: BoundKernel) -> Self {
        let BoundKernel { function, options, arguments, leaves, specialized, .. } = kernel;
        let arguments = arguments.into_iter().map(without_memory).collect();
        let kernel = BoundKernel { function, options, arguments, leaves, specialized, variables: Vec::new() };
        Self { name, device: device.clone(), range, kernel, plan: OnceLock::new() }
    }

    fn has_arguments_of(&self, favourite: &LaunchPlan, leaves: &[u64]) -> bool {
        let BoundKernel { leaves: own, specialized, .. } = &self.kernel;
        let buffers = self.kernel.slices().map(|(_, len, slice)| slice.buffer().map(|(_, access)| (len, access)));
        buffers.eq(favourite.slices.iter().map(|slice| slice.access.map(|access| (slice.len, access))))
            && own.len() == leaves.len()
            && (0..own.len()).all(|leaf| own[leaf] == leaves[leaf] || specialized.contains(&leaf))
    }
}

fn without_memory(argument: Argument) -> Argument<'static> {
    static NOWHERE: LazyLock<Region> = LazyLock::new(|| Region::scratch(0, 1));
    let moved = |slice| match slice {
        Slice::Read(_) => Slice::Read(&NOWHERE),
        Slice::Write(_) => Slice::Write(&NOWHERE),
        Slice::Overwrite(_) => Slice::Overwrite(&NOWHERE),
        Slice::Reduce(..) => unreachable!("a launch with a reducer has no rivals"),
        Slice::Local(serial) => Slice::Local(serial),
    };
    match argument {
        Argument::Value(ty) => Argument::Value(ty),
        Argument::Slice(element, len, slice) => Argument::Slice(element, len, moved(slice)),
        Argument::Function(function, count) => Argument::Function(function, count),
        Argument::Bundle(id, ty, count) => Argument::Bundle(id, ty, count),
    }
}

impl Alternative for Rival {
    fn name(&self) -> &str {
        &self.name
    }

    fn lower(&self) -> Result<(&KernelVariants, Assumptions)> {
        let Self { device, range, kernel, plan, .. } = self;
        let plan = match plan.get() {
            Some(plan) => plan,
            None => LaunchPlan::new(device, range, kernel, kernel.options.work_group())
                .map(|new| plan.get_or_init(|| new))?,
        };
        plan.confirm_local_memory()?;
        if plan.geometry.is_one_dispatch(device) && plan.variants.is_tunable {
            Ok((&plan.variants, plan.assumptions()))
        } else {
            Err(Error::launch("such a launch is not tuned"))
        }
    }
}

/// A plan's copies that have rivals, by the numbers from which those were made.
pub(super) type Contests = Mutex<Lru<SmallVec<[usize; 4]>, Arc<LaunchPlan>, 16>>;

impl LaunchPlan {
    /// The copy of this plan whose tuner also tries some rivals. Those have to follow from the plan and from `key`.
    pub(crate) fn against(
        self: Arc<Self>,
        leaves: &[u64],
        key: &[usize],
        rivals: impl FnOnce() -> Result<Vec<Rival>>,
    ) -> Result<Arc<Self>> {
        if self.tuner.is_none() {
            return Ok(self);
        }
        let key = SmallVec::from_slice(key);
        if let Some(plan) = lock(&self.contests).get(&key) {
            return Ok(plan.clone());
        }
        let mut plan = self.with_kernel(self.variants.clone(), self.slices.clone(), self.leaves);
        plan.rivals = rivals()?.into_iter().map(Arc::new).collect();
        assert!(plan.rivals.iter().all(|rival| rival.has_arguments_of(&self, leaves)), "a rival has other arguments");
        plan.tuner =
            plan.tuner.map(|tuner| tuner.with_alternatives(plan.rivals.iter().map(|rival| rival.clone() as _)));

        let mut contests = lock(&self.contests);
        let (plan, _dropped) = contests.get_or_insert(key, || Arc::new(plan));
        let plan = plan.clone();
        // Dropping a plan may unload a kernel, which can wait for the device.
        drop(contests);
        Ok(plan)
    }

    /// The plan that has the work-groups and the local memory for a version: this one, or a rival's.
    #[inline]
    pub(super) fn of(&self, version: &CompiledKernel) -> &Self {
        version.alternative.map_or(self, |number| self.rivals[number].plan.get().expect("it has been compiled"))
    }
}
