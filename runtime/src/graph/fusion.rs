//! Merges neighbouring launches, if each item touches only its own elements of the buffers that they share.
//!
//! No item then depends on another, so it can go from one kernel to the next without waiting for the rest. The last
//! launch may be a reduction, whose items are the elements that it reads.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use sycl_rs_codegen::fault::MAX_STAGES;
use sycl_rs_codegen::ir::Source;
use sycl_rs_codegen::quote::Indexing;
use sycl_rs_codegen::{Footprint, LaunchFacts, LaunchInfo, Role};

use crate::base::Result;
use crate::command::Command;
use crate::compile::{FusedPart, KernelTable};
use crate::launch::{Launch, LaunchPlan, SliceShape};
use crate::memory::Region;
use crate::timeline::{Access, Extent};

/// The most instructions that a reduction takes in, counting each copy. The tuner does more for long kernels alone.
const MOST_COPIED: u64 = 4096;

/// The buffers that start as zeros and that only some commands can reach, each by its serial number with the number of
/// its uses.
pub(super) type Temporaries = BTreeMap<u64, usize>;

/// The commands of a recording, once its launches are fused.
#[derive(Default)]
pub(super) struct Fused {
    pub commands: Vec<Command>,
    /// The serial numbers of the temporaries that no launch touches any more.
    pub dropped: Vec<u64>,
}

pub(super) fn fuse(commands: Vec<Command>, temporaries: &Temporaries) -> Fused {
    let (mut fused, mut group, mut launches) = (Fused::default(), Group::default(), Vec::<Launch>::new());
    for command in commands {
        let Command::Launch(launch) = command else {
            fused.merge(&mut group, &mut launches, temporaries);
            fused.commands.push(command);
            continue;
        };
        if is_reset(&launch.plan) && group.lets_pass(&launch.buffers[0].extent()) {
            fused.commands.push(Command::Launch(launch));
            continue;
        }
        let is_variable = |leaf| launch.variables.iter().any(|(leaves, _)| leaves.contains(&leaf));
        let leaves = launch.leaves.iter().enumerate().map(|(leaf, &bits)| (!is_variable(leaf)).then_some(bits));
        let footprints = Footprints::of(&launch.plan, &Vec::from_iter(leaves));
        let member = Member::new(&launch.plan, launch.buffers.iter().map(Region::extent), &footprints);
        if let Some(last) = launches.last()
            && let Err(why) = group.admits(&member)
        {
            tracing::info!("`{}` is not fused with `{}`: {why}", launch.plan.name(), last.plan.name());
            fused.merge(&mut group, &mut launches, temporaries);
        }
        group.push(member);
        launches.push(launch);
    }
    fused.merge(&mut group, &mut launches, temporaries);
    fused
}

impl Fused {
    /// Empties a group, and adds one launch for its `launches`, or all of them if that would be too much for the device.
    fn merge(&mut self, group: &mut Group, launches: &mut Vec<Launch>, temporaries: &Temporaries) {
        let (group, mut launches) = (std::mem::take(group), std::mem::take(launches));
        if let [first, _, ..] = &launches[..] {
            match fused_launch(&group, &launches, temporaries, &mut self.dropped) {
                Ok(fused) => launches = vec![fused],
                Err(why) => tracing::info!("`{}` is not fused with the kernels after it: {why}", first.plan.name()),
            }
        }
        self.commands.extend(launches.into_iter().map(Command::Launch));
    }
}

fn fused_launch(
    group: &Group,
    launches: &[Launch],
    temporaries: &Temporaries,
    dropped: &mut Vec<u64>,
) -> Result<Launch> {
    let (mut leaves, mut variables) = (Vec::new(), Vec::new());
    for launch in launches {
        let first = leaves.len();
        leaves.extend(&launch.leaves);
        variables.extend(launch.variables.iter().map(|(at, it)| (first + at.start..first + at.end, it.clone())));
    }
    let buffers = Vec::from_iter(group.origins().map(|(member, buffer)| launches[member].buffers[buffer].recorded()));
    let unseen =
        group.temporaries(|member, buffer| temporaries.get(&launches[member].buffers[buffer].serial()).copied());
    let plan = group.compile(&leaves, &unseen)?;

    let mut dataflow = Vec::from_iter(launches.iter().flat_map(Launch::stage_uses));
    for slice in unseen.into_iter().filter(|&slice| is_dropped(&plan, slice)) {
        dropped.push(buffers[slice].serial());
        // The variables that stand for the buffer start afresh, whatever an earlier replay has spoiled.
        let (member, buffer) = group.slices[slice].origin;
        dataflow[member][buffer].1 = Access::Overwrite;
    }
    Ok(Launch { plan, buffers, leaves, variables, dataflow: Some(dataflow.into()) })
}

/// Whether a fused kernel does without the memory of one of its temporaries.
pub(super) fn is_dropped(fused: &LaunchPlan, temporary: usize) -> bool {
    fused.variants.prepared.kernel().params.iter().all(|param| param.source != Source::WriteBuffer(temporary))
}

/// Whether a launch only sets a buffer to a constant, and cannot fail. Such a launch resets a reducer, and so comes
/// between a reduction and the kernels before it.
pub(super) fn is_reset(plan: &LaunchPlan) -> bool {
    matches!(plan.slices[..], [SliceShape { access: Some(Access::Overwrite), .. }])
        && plan.leaves == 0
        && plan.is_self_contained
        && plan.first_version(&[]).is_ok_and(|version| !version.can_fail)
}

/// A launch as fusion sees it.
pub(super) struct Member {
    plan: Arc<LaunchPlan>,
    range: Option<[usize; 3]>,
    /// Where each slice is, and which of its elements an item touches. It is empty if the launch cannot be fused.
    slices: Vec<(Extent, Footprint)>,
    obstacle: Option<&'static str>,
}

impl Member {
    /// `extents` tells the launch's buffers apart.
    pub(super) fn new(plan: &Arc<LaunchPlan>, extents: impl Iterator<Item = Extent>, footprints: &Footprints) -> Self {
        let slices = extents.zip(footprints.slices.iter().copied()).collect();
        Self { plan: plan.clone(), range: footprints.range, slices, obstacle: obstacle(plan) }
    }

    /// The facts that a reduction may rely on when it runs the launch's items, whatever the leaves.
    fn item_facts(&self) -> Option<LaunchFacts> {
        let leaves = vec![None; self.plan.leaves];
        with_info(&self.plan, &leaves, |launch| self.plan.variants.prepared.item_facts(launch))?
    }
}

/// The items of a launch, and which elements of each slice an item touches.
#[derive(Default)]
pub(super) struct Footprints {
    range: Option<[usize; 3]>,
    slices: Vec<Footprint>,
}

impl Footprints {
    /// The result holds whatever the values of the leaves that are not given. A launch that cannot be fused is not
    /// analysed.
    pub(super) fn of(plan: &LaunchPlan, leaves: &[Option<u64>]) -> Self {
        let prepared = &plan.variants.prepared;
        let analyse = |launch: &LaunchInfo| Self { range: Some(launch.range), slices: prepared.footprints(launch) };
        obstacle(plan).is_none().then(|| with_info(plan, leaves, analyse)).flatten().unwrap_or_default()
    }
}

/// Lends the numbers of a launch to an analysis, unless it is a reduction whose items those numbers leave open.
fn with_info<T>(plan: &LaunchPlan, leaves: &[Option<u64>], analyse: impl FnOnce(&LaunchInfo) -> T) -> Option<T> {
    let variants = &plan.variants;
    let elements = &Vec::from_iter(variants.elements.iter().map(|&(size, _)| size));
    let number = &|source| if let Source::Leaf(leaf) = source { leaves[leaf] } else { Some(plan.number(&[], source)) };
    let range = if variants.is_reduction() { variants.prepared.visited_range(number)? } else { plan.range.global };
    Some(analyse(&LaunchInfo { range, elements, number }))
}

/// Why a launch cannot join a group.
pub(super) enum Refusal<'a> {
    Obstacle(&'a LaunchPlan, &'static str),
    OtherRange,
    OtherGroups,
    Full,
    TooLong,
    /// This reason and the next name a slice of the launch by its number.
    OtherPart(usize),
    SharedElements(usize),
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Obstacle(plan, why) => write!(f, "`{}` {why}", plan.name()),
            Self::OtherRange => write!(f, "their ranges differ"),
            Self::OtherGroups => write!(f, "their work-groups differ"),
            Self::Full => write!(f, "that is the last of {MAX_STAGES} that are fused already"),
            Self::TooLong => write!(f, "the kernels before the reduction have loops, or are too long to copy into it"),
            Self::OtherPart(slice) => {
                write!(f, "its slice number {} is another part of a buffer that they share", slice + 1)
            }
            Self::SharedElements(slice) => {
                write!(f, "an item may touch another's elements of its slice number {}", slice + 1)
            }
        }
    }
}

/// Why a launch is not fused with any other, as the rest of a sentence about it.
pub(super) fn obstacle(LaunchPlan { range, slices, variants, .. }: &LaunchPlan) -> Option<&'static str> {
    // A fused kernel runs to its end after a panic, which must not take much longer than a pass over its buffers.
    let most_items = slices.iter().map(|slice| slice.len).fold(1 << 24, usize::max).saturating_mul(2);
    match () {
        () if range.global.iter().product::<usize>() > most_items => Some("has far more items than elements"),
        () if range.indexing == Indexing::Single => Some("is a single task"),
        () if slices.iter().any(|slice| slice.access.is_none()) => Some("has local memory"),
        () if slices.iter().any(|slice| slice.reducer.is_some()) && !variants.is_reduction() => {
            Some("has a reducer with an nd-range, or one that updates its buffer directly")
        }
        () => variants.obstacle_to_fusion,
    }
}

/// Neighbouring launches that can be one kernel.
#[derive(Default)]
pub(super) struct Group {
    /// Each member with the number of each of its slices among those of the group.
    members: Vec<(Member, Vec<usize>)>,
    /// The slices of all members, each once.
    slices: Vec<SharedSlice>,
}

struct SharedSlice {
    shape: SliceShape,
    extent: Extent,
    /// The size and alignment of an element.
    element: (u64, u64),
    /// What an item touches in all the members.
    footprint: Footprint,
    /// The first member that has the slice, and the slice's number there.
    origin: (usize, usize),
}

impl SharedSlice {
    /// Whether a member's slice has the very same elements.
    fn is_slice_of(&self, member: &Member, slice: usize) -> bool {
        self.extent == member.slices[slice].0
            && self.shape.len == member.plan.slices[slice].len
            && self.element == member.plan.variants.elements[slice]
    }
}

impl Group {
    /// Fails with the reason why a launch cannot join the group, which is not empty.
    pub(super) fn admits<'a>(&'a self, new: &'a Member) -> Result<(), Refusal<'a>> {
        let (first, plan) = (&self.members[0].0, &new.plan);
        if let Some((member, why)) = [first, new].into_iter().find_map(|member| Some((member, member.obstacle?))) {
            return Err(Refusal::Obstacle(&member.plan, why));
        }
        if let Some(last) = self.reduction() {
            return Err(Refusal::Obstacle(&last.plan, "is a reduction, which can only come last"));
        }
        let range = new.range.filter(|_| new.range == first.range).ok_or(Refusal::OtherRange)?;
        if plan.variants.is_reduction() {
            self.fits_inside(plan, range)?;
        } else if plan.range.indexing != first.plan.range.indexing {
            return Err(Refusal::OtherRange);
        } else if plan.geometry.shape != first.plan.geometry.shape {
            return Err(Refusal::OtherGroups);
        }
        if self.members.len() == MAX_STAGES {
            return Err(Refusal::Full);
        }
        for (slice, (extent, footprint)) in new.slices.iter().enumerate() {
            let SliceShape { access, reducer, .. } = plan.slices[slice];
            // No item has a reducer's elements to itself. Reducers that are not shared also keep their order, which
            // is that of their partial totals.
            let is_shared = |earlier: &SharedSlice| earlier.extent == *extent || earlier.extent.overlaps(extent);
            if reducer.is_some() && self.slices.iter().any(is_shared) {
                return Err(Refusal::SharedElements(slice));
            }
            let conflicts = |earlier: &&SharedSlice| {
                earlier.extent.overlaps(extent) && [access, earlier.shape.access] != [Some(Access::Read); 2]
            };
            for earlier in self.slices.iter().filter(conflicts) {
                if !earlier.is_slice_of(new, slice) {
                    return Err(Refusal::OtherPart(slice));
                }
                if !earlier.footprint.join(*footprint).is_own(range) {
                    return Err(Refusal::SharedElements(slice));
                }
            }
        }
        Ok(())
    }

    /// The last member, if that is a reduction.
    fn reduction(&self) -> Option<&Member> {
        self.members.last().map(|(last, _)| last).filter(|last| last.plan.variants.is_reduction())
    }

    /// Fails unless a reduction over the members' range can run their items.
    fn fits_inside(&self, reduction: &LaunchPlan, range: [usize; 3]) -> Result<(), Refusal<'static>> {
        let is_plain = self.members[0].0.plan.range.indexing == Indexing::Range(reduction.range.dimensions());
        if !is_plain || range.iter().any(|&count| u32::try_from(count).is_err()) {
            return Err(Refusal::OtherRange);
        }
        let kernels = || self.members.iter().map(|(member, _)| &member.plan.variants);
        let copied = kernels().map(|kernel| kernel.weight).sum::<u64>() * reduction.variants.visits as u64;
        if copied > MOST_COPIED || kernels().any(|kernel| kernel.has_loops) { Err(Refusal::TooLong) } else { Ok(()) }
    }

    /// Whether a [reset](is_reset) of some bytes is to run ahead of the group, so that its reduction can join.
    pub(super) fn lets_pass(&self, reset: &Extent) -> bool {
        self.members.first().is_some_and(|(first, _)| first.obstacle.is_none())
            && self.reduction().is_none()
            && !self.slices.iter().any(|shared| shared.extent.overlaps(reset))
    }

    pub(super) fn push(&mut self, member: Member) {
        let numbers = (0..member.slices.len()).map(|slice| self.share(&member, slice)).collect();
        self.members.push((member, numbers));
    }

    /// Returns the number that a slice of the next member has in the group.
    fn share(&mut self, member: &Member, slice: usize) -> usize {
        let (shape, (extent, footprint)) = (member.plan.slices[slice], member.slices[slice].clone());
        let Some(number) = self.slices.iter().position(|shared| shared.is_slice_of(member, slice)) else {
            let (element, origin) = (member.plan.variants.elements[slice], (self.members.len(), slice));
            self.slices.push(SharedSlice { shape, extent, element, footprint, origin });
            return self.slices.len() - 1;
        };
        let shared = &mut self.slices[number];
        shared.footprint = shared.footprint.join(footprint);
        if shared.shape.access == Some(Access::Read) && shape.access != Some(Access::Read) {
            shared.shape.access = Some(Access::Write);
        }
        number
    }

    /// Numbers that are equal for two groups just when those have the same fused plan.
    pub(super) fn recipe(&self) -> Vec<u64> {
        let members = self.members.iter();
        members
            .flat_map(|(member, slices)| {
                [member.plan.serial].into_iter().chain(slices.iter().map(|&slice| slice as u64))
            })
            .collect()
    }

    /// For each buffer of the fused kernel, a member that has it and its number there.
    pub(super) fn origins(&self) -> impl Iterator<Item = (usize, usize)> {
        self.slices.iter().map(|shared| shared.origin)
    }

    /// The slices that only pass values from one member to another. For a member's buffer that starts as zeros and that
    /// the program has dropped, `uses` gives the number of its uses by any command.
    pub(super) fn temporaries(&self, uses: impl Fn(usize, usize) -> Option<usize>) -> Vec<usize> {
        let is_unseen = |&slice: &usize| {
            let (member, buffer) = self.slices[slice].origin;
            uses(member, buffer).is_some_and(|uses| self.passes_on(slice) == Some(uses))
        };
        (0..self.slices.len()).filter(is_unseen).collect()
    }

    /// The number of a slice's uses, if the first of them writes it and each item has one element to itself.
    fn passes_on(&self, slice: usize) -> Option<usize> {
        let SharedSlice { footprint, origin: (first, number), .. } = self.slices[slice];
        let Member { plan, range, .. } = &self.members[first].0;
        let uses = self.members.iter().flat_map(|(_, slices)| slices).filter(|&&used| used == slice);
        let is_written = plan.slices[number].access != Some(Access::Read);
        (is_written && footprint.is_own_element((*range)?)).then(|| uses.count())
    }

    /// Compiles the fused kernel for these leaves, which are those of all members, one after another. `temporaries`
    /// lists the slices that have [that role](Role::Temporary).
    pub(super) fn compile(&self, leaves: &[u64], temporaries: &[usize]) -> Result<Arc<LaunchPlan>> {
        let (last, mut parts, mut first_leaf) = (&self.members[self.members.len() - 1].0.plan, Vec::new(), 0);
        for (member @ Member { plan, .. }, slices) in &self.members {
            let is_inside = last.variants.is_reduction() && !plan.variants.is_reduction();
            let item_facts = is_inside.then(|| member.item_facts().expect("the reduction has admitted the range"));
            parts.push(FusedPart { variants: &plan.variants, slices, first_leaf, item_facts });
            first_leaf += plan.leaves;
        }
        let role = |(slice, shared): (usize, &SharedSlice)| match shared.shape.access {
            Some(Access::Read) => Role::Read,
            _ if temporaries.contains(&slice) => Role::Temporary,
            _ => Role::Written,
        };
        let roles = Vec::from_iter(self.slices.iter().enumerate().map(role));
        let variants = KernelTable::of(&last.device).fused(&last.device, &parts, last.range.indexing, &roles)?;
        let plan = last.with_kernel(variants, self.slices.iter().map(|shared| shared.shape).collect(), leaves.len());
        plan.first_version(leaves)?;
        let temporaries = temporaries.iter().filter(|&&slice| is_dropped(&plan, slice)).count();
        tracing::info!(temporaries, "`{}` is fused from {} kernels", plan.name(), self.members.len());
        Ok(Arc::new(plan))
    }
}
