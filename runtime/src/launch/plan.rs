//! Everything about a launch that does not depend on its buffers' addresses or on the values of its arguments.

use std::sync::{Arc, Mutex, OnceLock};

use smallvec::SmallVec;
use sycl_rs_codegen::ir::Source;
use sycl_rs_codegen::quote::{Quoted, Reduction};
use sycl_rs_codegen::types::Ty;
use sycl_rs_codegen::{Assumptions, Specialisation};

use super::geometry::Geometry;
use super::reduction::SliceLayout;
use super::rivals::Contests;
use super::{Argument, BoundKernel, Range, Rival, Slice};
use crate::base::{Error, Lru, Result, lock};
use crate::compile::{CompiledKernel, KernelTable, KernelVariants, Request};
use crate::device::Device;
use crate::driver::Description;
use crate::memory::next_serial;
use crate::timeline::Access;
use crate::tuning::{Choice, Search, Tuner};

/// The bytes that a driver may add to the local memory that a kernel declares.
const ADDED_LOCAL_MEMORY: usize = 16;

/// The work-groups and the lowered kernel with which a device runs a launch. A plan suits every launch of its kernel
/// that has the same range, slices of the same shapes, and the same specialised arguments.
pub(crate) struct LaunchPlan {
    /// A number that no other plan has.
    pub serial: u64,
    pub device: Device,
    pub range: Range,
    pub geometry: Geometry,
    pub variants: Arc<KernelVariants>,
    pub slices: Vec<SliceShape>,
    /// The number of leaves in the arguments that are values.
    pub leaves: usize,
    /// Whether a launch can be merged with others: it is a single dispatch, and has no prints for the host to wait for.
    pub is_mergeable: bool,
    /// Whether a launch is mergeable and needs no second launch, as a reproducible reducer does.
    pub is_self_contained: bool,
    /// The tuner, if the launches are long enough to be worth tuning.
    pub tuner: Option<Tuner>,
    /// The launches that the tuner tries in this one's place.
    pub(super) rivals: Vec<Arc<Rival>>,
    pub(super) contests: Contests,
    /// See [`accesses`](Self::accesses).
    accesses: [Vec<Access>; 2],
    /// The first version of all launches, if no leaf can affect the choice.
    only_version: OnceLock<Arc<CompiledKernel>>,
    /// The first versions of the latest launches, by their integer leaves, if those can affect the choice.
    first_versions: Mutex<Lru<SmallVec<[u64; 4]>, Arc<CompiledKernel>, 8>>,
}

/// A slice argument without its memory.
#[derive(Clone, Copy)]
pub(crate) struct SliceShape {
    pub len: usize,
    /// What the kernel declares to do with the buffer. Local memory has none.
    pub access: Option<Access>,
    /// Whether the slice starts at a multiple of 16 bytes into its buffer.
    pub is_aligned: bool,
    pub reducer: Option<Reducer>,
}

/// The element type and the kind of a reducer.
type Reducer = (fn() -> Ty, fn() -> Reduction);

impl SliceShape {
    #[inline]
    pub(super) fn of((element, len, memory): (fn() -> Ty, usize, Slice)) -> Self {
        Self {
            len,
            access: memory.buffer().map(|(_, access)| access),
            is_aligned: memory.buffer().is_some_and(|(region, _)| region.is_aligned()),
            reducer: if let Slice::Reduce(_, reduction, _) = memory { Some((element, reduction)) } else { None },
        }
    }

    /// For a reproducible reducer, its element type and the kernel that gathers the totals of its groups.
    pub(crate) fn gather(&self) -> Option<(fn() -> Ty, Quoted)> {
        let (element, reduction) = self.reducer?;
        if let Reduction::Reproducible { gather, .. } = reduction() { Some((element, gather)) } else { None }
    }
}

impl LaunchPlan {
    /// Lowers the kernel if that has not been done. A plain range gets work-groups of the shape `group`, if one is
    /// given.
    pub(crate) fn new(device: &Device, range: &Range, kernel: &BoundKernel, group: Option<[usize; 3]>) -> Result<Self> {
        let items = range.items();
        let with_layout = |layout: SliceLayout| {
            let mut geometry = range.divide(&kernel.options, device, group, layout.group_size(device, items))?;
            if let Some(most) = layout.launched_groups(device, items, geometry.shape.items() as usize) {
                geometry.coarsen(most);
            }
            let constants = kernel.specialized.iter().map(|&leaf| (leaf, kernel.leaves[leaf])).collect();
            let request = Request {
                function: kernel.function,
                composites: kernel.composites().collect(),
                indexing: range.indexing,
                math: kernel.options.math,
                specialisation: Specialisation { shape: geometry.shape, placements: layout.placements, constants },
                params: &|| kernel.arguments.iter().map(Argument::describe).collect(),
            };
            let variants = KernelTable::of(device).get(device, &request)?;
            let slices = kernel.slices().map(SliceShape::of).collect();
            Ok(Self::from_parts(device, *range, geometry, variants, slices, kernel.leaves.len()))
        };
        let layout = SliceLayout::new(device, kernel, items, true)?;
        let is_coarse = layout.is_coarse();
        let plan = with_layout(layout)?;
        // The kernel's own local memory comes before the working memory of its reducers.
        if is_coarse && plan.local_memory(plan.declared_local_memory() + ADDED_LOCAL_MEMORY).is_err() {
            return with_layout(SliceLayout::new(device, kernel, items, false)?);
        }
        Ok(plan)
    }

    /// A new plan with this one's work-groups, as for a kernel that has been fused from this plan's and others.
    pub(crate) fn with_kernel(&self, variants: Arc<KernelVariants>, slices: Vec<SliceShape>, leaves: usize) -> Self {
        Self::from_parts(&self.device, self.range, self.geometry, variants, slices, leaves)
    }

    fn from_parts(
        device: &Device,
        range: Range,
        geometry: Geometry,
        variants: Arc<KernelVariants>,
        slices: Vec<SliceShape>,
        leaves: usize,
    ) -> Self {
        let (is_one_dispatch, lengths) = (geometry.is_one_dispatch(device), slices.iter().map(|slice| slice.len));
        let is_mergeable = is_one_dispatch && !variants.prints;
        let access = |can_fail, (number, slice): (usize, &SliceShape)| {
            Some(match slice.access? {
                Access::Write if slice.reducer.is_none() && !variants.exposed.contains(&number) => Access::Store,
                Access::Overwrite if can_fail => Access::TryOverwrite,
                declared => declared,
            })
        };
        let accesses = |can_fail| slices.iter().enumerate().filter_map(|slice| access(can_fail, slice)).collect();
        Self {
            accesses: [false, true].map(accesses),
            only_version: OnceLock::new(),
            serial: next_serial(),
            device: device.clone(),
            is_mergeable,
            is_self_contained: is_mergeable && slices.iter().all(|it| it.gather().is_none()),
            tuner: is_one_dispatch.then(|| Tuner::new(&variants, range.global, lengths)).flatten(),
            rivals: Vec::new(),
            contests: Mutex::default(),
            first_versions: Mutex::default(),
            range,
            geometry,
            variants,
            slices,
            leaves,
        }
    }

    pub(crate) fn name(&self) -> String {
        self.variants.prepared.kernel().title()
    }

    /// The bytes of local memory that the kernel declares, before a driver adds any.
    fn declared_local_memory(&self) -> usize {
        self.variants.prepared.kernel().local_memory() as usize
    }

    /// The number of buffers among the slices before one.
    #[inline]
    pub(super) fn buffers_before(&self, slice: usize) -> usize {
        if self.has_locals() { self.slices[..slice].iter().filter(|it| it.access.is_some()).count() } else { slice }
    }

    fn has_locals(&self) -> bool {
        self.accesses[0].len() < self.slices.len()
    }

    /// The bytes that each `Local` takes in a work-group's memory, behind the `declared` ones, by the slice's number.
    pub(super) fn locals(&self, declared: usize) -> impl Iterator<Item = (usize, std::ops::Range<u128>)> {
        let slices = self.slices.iter().zip(&self.variants.elements).enumerate();
        slices.filter(|(_, (slice, _))| slice.access.is_none()).scan(declared as u128, |end, (number, slice)| {
            let (&SliceShape { len, .. }, &(size, align)) = slice;
            let start = end.next_multiple_of(align.into());
            *end = start + len as u128 * u128::from(size);
            Some((number, start..*end))
        })
    }

    /// The bytes of local memory that a work-group needs in all. Fails if the device has fewer.
    pub(crate) fn local_memory(&self, declared: usize) -> Result<usize> {
        let last = self.has_locals().then(|| self.locals(declared).last()).flatten();
        let (device, needed) = (&self.device, last.map_or(declared as u128, |(_, bytes)| bytes.end));
        let most = device.local_memory_size();
        if needed > most as u128 {
            let text = format!("`{}` needs {needed} bytes of local memory, and {device} has {most}", self.name());
            return Err(Error::launch(text));
        }
        Ok(needed as usize)
    }

    /// Fails if the device has too little local memory for the kernel, as far as that is known without compiling it.
    pub(crate) fn confirm_local_memory(&self) -> Result<()> {
        self.local_memory(self.declared_local_memory()).map(drop)
    }

    /// What the kernel does with each of its buffers, going by what its code shows and by whether it `can_fail`.
    pub(crate) fn accesses(&self, can_fail: bool) -> &[Access] {
        &self.accesses[usize::from(can_fail)]
    }

    /// The bits of a parameter that is not an address.
    #[inline]
    pub(crate) fn number(&self, leaves: &[u64], source: Source) -> u64 {
        let Geometry { groups, launched, .. } = &self.geometry;
        (match source {
            Source::Leaf(leaf) => return leaves[leaf],
            Source::Length(slice) | Source::OpaqueLength(slice) => self.slices[slice].len,
            Source::Range(axis) => self.range.global[axis],
            // A launch that goes to the driver in several parts changes this for the later ones.
            Source::FirstGroup(_) => 0,
            Source::Groups(axis) => groups[axis],
            Source::GroupsEach(axis) => groups[axis].div_ceil(launched[axis]),
            Source::Launched(axis) => launched[axis],
            _ => unreachable!("an address is no number"),
        }) as u64
    }

    /// The version of the kernel that a launch with these leaves runs until the tuner has found a better one.
    pub(crate) fn first_version(&self, leaves: &[u64]) -> Result<Arc<CompiledKernel>> {
        if let Some(only) = self.only_version.get() {
            return Ok(only.clone());
        }
        let Description { limits, analysed_from, .. } = self.device.description();
        let whole = self.geometry.whole(limits.groups);
        let analysed = whole.filter(|_| self.range.items() >= *analysed_from);
        let mut key = SmallVec::new();
        if analysed.is_some() {
            key.extend(self.variants.integers.iter().map(|&leaf| leaves[leaf]));
        }
        if let Some(known) = lock(&self.first_versions).get(&key) {
            return Ok(known.clone());
        }
        let has_tuner = self.tuner.is_some();
        let compiled = match analysed {
            Some(groups) => {
                let is_huge = self.geometry.is_huge(&self.device);
                self.variants.for_launch(groups, is_huge, has_tuner, |source| self.number(leaves, source))?
            }
            None => self.variants.checked(whole.is_none(), has_tuner)?,
        };
        self.local_memory(compiled.local_memory)?;
        if key.is_empty() {
            return Ok(self.only_version.get_or_init(|| compiled).clone());
        }
        Ok(lock(&self.first_versions).get_or_insert(key, || compiled).0.clone())
    }

    /// Fails if the kernel cannot be compiled for the device. One version tells that for all leaves.
    pub(super) fn confirm_compiles(&self, leaves: &[u64]) -> Result<()> {
        if self.only_version.get().is_none() && lock(&self.first_versions).is_empty() {
            self.first_version(leaves)?;
        }
        Ok(())
    }

    /// Counts a launch with these leaves. Returns the version to run, and the search that wants to time the launch.
    pub(crate) fn choose(&self, leaves: &[u64]) -> Result<(Arc<CompiledKernel>, Option<Arc<Search>>)> {
        let choice = self.tuner.as_ref().map(|tuner| tuner.choose(leaves, || self.assumptions())).transpose()?;
        Ok(match choice {
            None | Some(Choice::First) => (self.first_version(leaves)?, None),
            Some(Choice::Tuned(tuned)) if self.of(&tuned).local_memory(tuned.local_memory).is_ok() => (tuned, None),
            Some(Choice::Tuned(_)) => (self.first_version(leaves)?, None),
            Some(Choice::Trial(search)) => (self.first_version(leaves)?, Some(search)),
        })
    }

    /// What the tuner may assume of every launch with this plan.
    pub(super) fn assumptions(&self) -> Assumptions {
        let exactly = |source| (source, self.number(&[], source)..=self.number(&[], source));
        let axes = (0..3).flat_map(|axis| {
            [Source::Range, Source::FirstGroup, Source::Groups, Source::GroupsEach, Source::Launched].map(|it| it(axis))
        });
        // The host's memory may be a `Vec` of the program's, which need be no more aligned than its elements.
        let is_aligned = |&slice: &usize| self.slices[slice].is_aligned && !self.device.physical.is_on_host;
        Assumptions {
            range: self.range.global.map(|items| items as u32),
            groups: self.geometry.launched.map(|count| count as u32),
            numbers: axes.chain((0..self.slices.len()).map(Source::Length)).map(exactly).collect(),
            aligned: (0..self.slices.len()).filter(is_aligned).collect(),
        }
    }
}
