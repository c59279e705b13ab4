//! Remembers the plans of launches, so that one which repeats costs a single look-up.

use std::any::TypeId;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{BoundKernel, LaunchPlan, Range, SliceShape};
use crate::base::{Lru, Result, lock};
use crate::compile::{Ablation, KernelTable};
use crate::device::{Device, PerDevice};

/// A device keeps at least this many plans for each kernel.
const KEPT: usize = 16;

/// The plans of each device, by the id of their kernel's function.
static PLANS: PerDevice<Mutex<FxHashMap<TypeId, LaunchPlans>>> = PerDevice::new();

/// The plans of one kernel.
#[derive(Default)]
struct LaunchPlans {
    /// Most kernels are launched in one way again and again, and comparing a key costs less than hashing it.
    latest: Option<(Key, Arc<LaunchPlan>)>,
    all: Lru<Key, Arc<LaunchPlan>, KEPT>,
}

impl LaunchPlans {
    fn get(&mut self, key: &Key) -> Option<Arc<LaunchPlan>> {
        if self.latest.as_ref().is_none_or(|(latest, _)| latest != key) {
            self.latest = Some((key.clone(), self.all.get(key)?.clone()));
        }
        self.latest.as_ref().map(|(_, plan)| plan.clone())
    }
}

/// All that a plan depends on and that the kernel's function does not decide.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Key {
    numbers: SmallVec<[usize; 20]>,
    composites: SmallVec<[(TypeId, usize); 2]>,
}

impl Key {
    /// The key is filled in place, since moving it would cost as much again.
    fn fill(&mut self, device: &Device, range: &Range, kernel: &BoundKernel) {
        let ([x, y, z], [a, b, c]) = (range.global, range.local);
        let width = kernel.options.sub_group_size.unwrap_or(0);
        self.numbers.extend_from_slice(&[device.width as usize, width, x, y, z, a, b, c]);
        for SliceShape { len, access, is_aligned, .. } in kernel.slices().map(SliceShape::of) {
            self.numbers.push(len);
            self.numbers.push(2 * access.map_or(0, |access| 1 + access as usize) + usize::from(is_aligned));
        }
        kernel.specialized.iter().for_each(|&leaf| self.numbers.push(kernel.leaves[leaf] as usize));
        kernel.composites().for_each(|composite| self.composites.push(composite));
    }
}

impl LaunchPlan {
    /// Finds the plan for a launch, or makes it.
    pub(crate) fn get(device: &Device, range: &Range, kernel: &BoundKernel) -> Result<Arc<Self>> {
        let (plans, mut key) = (PLANS.of(device.physical), Key::default());
        key.fill(device, range, kernel);
        if let Some(plan) = lock(plans).get_mut(&kernel.function.id).and_then(|plans| plans.get(&key)) {
            return Ok(plan);
        }
        let plan = Self::new(device, range, kernel, kernel.options.work_group())?;
        let mut plans = lock(plans);
        let (plan, _dropped) = plans.entry(kernel.function.id).or_default().all.get_or_insert(key, || Arc::new(plan));
        let plan = plan.clone();
        // Dropping a plan may unload a kernel, which can wait for the device.
        drop(plans);
        Ok(plan)
    }
}

/// Has the kernels that are launched on a device while `work` runs compiled without something. Earlier graphs keep
/// their kernels.
///
/// # Safety
/// If the kernels lose their checks, none of those would have failed, and `work` records no graph.
pub unsafe fn ablate<T>(device: &Device, ablation: Ablation, work: impl FnOnce() -> T) -> T {
    struct Restore<'a>(&'a Device);

    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            start_afresh(self.0, None);
        }
    }

    fn start_afresh(device: &Device, ablation: Option<Ablation>) {
        KernelTable::of(device).start_afresh(ablation);
        lock(PLANS.of(device.physical)).clear();
    }

    let _restore = Restore(device);
    start_afresh(device, Some(ablation));
    work()
}
