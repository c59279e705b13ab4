//! A lowered kernel, and the versions that have been compiled from it.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use sycl_rs_codegen::ir::{Kernel, Source};
use sycl_rs_codegen::{Assumptions, LaunchFacts, Machine, Plan, Prepared, llvm_version};
use tracing::Span;

use super::cell::CompileCell;
use super::{CompiledKernel, run_compiler};
use crate::base::{Result, compile_error, lock};
use crate::device::PhysicalDevice;

/// Past this many versions, a launch that matches none of them keeps all its checks.
const MAX_VERSIONS: usize = 4;

/// A kernel that has been lowered for one device, one work-group shape and one set of specialised arguments.
pub(crate) struct KernelVariants {
    /// A number that tells these variants from all others.
    pub serial: u64,
    pub device: &'static PhysicalDevice,
    pub prepared: Prepared,
    /// The size and alignment of the elements of each slice argument.
    pub elements: Vec<(u64, u64)>,
    /// See [`Prepared::exposed_slices`].
    pub exposed: Vec<usize>,
    /// The leaves that are integers or `bool`s, and that the kernel uses. Only they can affect the choice of a version.
    pub integers: Vec<usize>,
    pub is_tunable: bool,
    pub has_loops: bool,
    pub prints: bool,
    /// See [`Prepared::obstacle_to_fusion`].
    pub obstacle_to_fusion: Option<&'static str>,
    /// See [`Prepared::visits`].
    pub visits: usize,
    /// See [`Prepared::weight`].
    pub weight: u64,
    /// How many searches the tuner has started for this kernel.
    pub searches: AtomicU32,
    versions: Mutex<Vec<(LaunchFacts, Arc<Version>)>>,
}

/// The code for launches with the same facts.
#[derive(Default)]
struct Version {
    first: CompileCell<CompiledKernel>,
    /// The fully optimised code for launches without a tuner, where `first` is [provisional](Kernel::is_provisional).
    lasting: CompileCell<CompiledKernel>,
}

impl KernelVariants {
    pub(super) fn new(device: &'static PhysicalDevice, prepared: Prepared, elements: Vec<(u64, u64)>) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let leaf = |source| if let Source::Leaf(leaf) = source { Some(leaf) } else { None };
        Self {
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            device,
            elements,
            exposed: prepared.exposed_slices(),
            integers: prepared.numbers().filter_map(leaf).collect(),
            is_tunable: prepared.is_tunable(device.description.target),
            has_loops: prepared.has_loops(),
            prints: prepared.prints(),
            obstacle_to_fusion: prepared.obstacle_to_fusion(),
            visits: prepared.visits(),
            weight: prepared.weight(),
            searches: AtomicU32::new(0),
            versions: Mutex::default(),
            prepared,
        }
    }

    /// Whether the kernel deals its items out to threads by itself, and so can only be the last stage of a fused kernel.
    pub(crate) fn is_reduction(&self) -> bool {
        self.visits > 0
    }

    /// The version that keeps all its checks, for launches in one part or, if `split`, in several.
    pub(crate) fn checked(&self, split: bool, has_tuner: bool) -> Result<Arc<CompiledKernel>> {
        self.version(LaunchFacts::nothing(split), has_tuner)
    }

    /// A version for a launch that the driver could take in one part, without the checks that its numbers rule out.
    pub(crate) fn for_launch(
        &self,
        groups: [u32; 3],
        is_huge: bool,
        has_tuner: bool,
        number: impl Fn(Source) -> u64,
    ) -> Result<Arc<CompiledKernel>> {
        let facts = self.prepared.facts(groups, &number).for_target(self.device.description.target);
        self.version(if is_huge { self.prepared.splittable(facts) } else { facts }, has_tuner)
    }

    fn version(&self, facts: LaunchFacts, has_tuner: bool) -> Result<Arc<CompiledKernel>> {
        let is_general = facts == LaunchFacts::nothing(facts.split);
        let mut versions = lock(&self.versions);
        let version = match versions.iter().find(|(other, _)| *other == facts) {
            Some((_, version)) => Some(version.clone()),
            None if versions.len() >= MAX_VERSIONS && !is_general => None,
            None => Some(versions.push_mut((facts.clone(), Arc::default())).1.clone()),
        };
        drop(versions);
        let Some(version) = version else { return self.checked(facts.split, has_tuner) };
        let compile = || {
            let description = &self.device.description;
            let (device, kernel) = (&description.identity.name, &self.prepared.kernel().name);
            let finish = || self.prepared.finish(&facts, description.target, has_tuner).map_err(compile_error);
            let load = || CompiledKernel::load(self.device, finish()?, None);
            match run_compiler(&tracing::info_span!("compile", device, kernel), load) {
                // A cache that was filled by launches of other sizes may still have the version that suits them all.
                Err(_) if !is_general && llvm_version().is_err() => self.checked(facts.split, has_tuner),
                loaded => loaded.map(Arc::new),
            }
        };
        let first = version.first.get_or_compile(compile)?;
        if first.ir.is_provisional && !has_tuner { version.lasting.get_or_compile(compile) } else { Ok(first) }
    }

    /// See [`Prepared::plans`].
    pub(crate) fn plans(
        &self,
        assumptions: &Assumptions,
        machine: Machine,
        parent: Option<&Plan>,
    ) -> Result<Vec<Plan>> {
        run_compiler(&Span::none(), || Ok(self.prepared.plans(assumptions, machine, parent)))
    }

    /// The version for one of the tuner's plans, unless `is_wanted` refuses the IR.
    pub(crate) fn specialised(
        &self,
        assumptions: &Assumptions,
        plan: &Plan,
        is_wanted: impl Fn(&Kernel) -> bool + Sync,
    ) -> Result<Option<CompiledKernel>> {
        let description = &self.device.description;
        let (device, kernel) = (&description.identity.name, &self.prepared.kernel().name);
        run_compiler(&tracing::info_span!("tune", device, kernel, %plan), || {
            let ir = self.prepared.specialised(assumptions, plan, description.target).map_err(compile_error)?;
            let groups = plan.tiling.map(|tiling| tiling.groups(assumptions.range));
            is_wanted(&ir).then(|| CompiledKernel::load(self.device, ir, groups)).transpose()
        })
    }
}
