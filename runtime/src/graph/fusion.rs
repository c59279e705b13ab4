//! Merges neighbouring launches, if each item touches only its own elements of the buffers that they share.
//!
//! No item then depends on another, so it can go from one kernel to the next without waiting for the rest.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use sycl_rs_codegen::fault::MAX_STAGES;
use sycl_rs_codegen::ir::Source;
use sycl_rs_codegen::quote::Indexing;
use sycl_rs_codegen::{Footprint, LaunchInfo, Role};

use crate::base::Result;
use crate::command::Command;
use crate::compile::{FusedPart, KernelTable};
use crate::launch::{Launch, LaunchPlan, SliceShape};
use crate::memory::Region;
use crate::timeline::{Access, Extent};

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
        let is_variable = |leaf| launch.variables.iter().any(|(leaves, _)| leaves.contains(&leaf));
        let leaves = launch.leaves.iter().enumerate().map(|(leaf, &bits)| (!is_variable(leaf)).then_some(bits));
        let footprints = footprints(&launch.plan, &Vec::from_iter(leaves));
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
    let is_unseen = |&slice: &usize| {
        temporaries.get(&buffers[slice].serial()).is_some_and(|&uses| group.passes_on(slice) == Some(uses))
    };
    let unseen = Vec::from_iter((0..buffers.len()).filter(is_unseen));
    let plan = group.compile(&leaves, &unseen)?;

    let mut dataflow = Vec::from_iter(launches.iter().flat_map(Launch::stage_uses));
    let params = &plan.variants.prepared.kernel().params;
    for slice in unseen.into_iter().filter(|&slice| params.iter().all(|it| it.source != Source::WriteBuffer(slice))) {
        dropped.push(buffers[slice].serial());
        // The variables that stand for the buffer start afresh, whatever an earlier replay has spoiled.
        let (member, buffer) = group.slices[slice].origin;
        dataflow[member][buffer].1 = Access::Overwrite;
    }
    Ok(Launch { plan, buffers, leaves, variables, dataflow: Some(dataflow.into()) })
}

/// A launch as fusion sees it.
pub(super) struct Member {
    plan: Arc<LaunchPlan>,
    /// Where each slice is, and which of its elements an item touches. It is empty if the launch cannot be fused.
    slices: Vec<(Extent, Footprint)>,
    obstacle: Option<&'static str>,
}

impl Member {
    /// `extents` tells the launch's buffers apart.
    pub(super) fn new(plan: &Arc<LaunchPlan>, extents: impl Iterator<Item = Extent>, footprints: &[Footprint]) -> Self {
        Self { plan: plan.clone(), slices: extents.zip(footprints.iter().copied()).collect(), obstacle: obstacle(plan) }
    }
}

/// Which elements of each slice an item touches, whatever the values of the leaves that are not given. A launch that
/// cannot be fused is not analysed.
pub(super) fn footprints(plan: &LaunchPlan, leaves: &[Option<u64>]) -> Vec<Footprint> {
    if obstacle(plan).is_some() {
        return Vec::new();
    }
    let elements = Vec::from_iter(plan.variants.elements.iter().map(|&(size, _)| size));
    let number = |source| if let Source::Leaf(leaf) = source { leaves[leaf] } else { Some(plan.number(&[], source)) };
    plan.variants.prepared.footprints(&LaunchInfo { range: plan.range.global, elements: &elements, number: &number })
}

/// Why a launch cannot join a group.
pub(super) enum Refusal<'a> {
    Obstacle(&'a LaunchPlan, &'static str),
    OtherRange,
    OtherGroups,
    Full,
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
        () if slices.iter().any(|slice| slice.reducer.is_some()) => Some("has a reducer"),
        () if slices.iter().any(|slice| slice.access.is_none()) => Some("has local memory"),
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
        if (plan.range.indexing, plan.range.global) != (first.plan.range.indexing, first.plan.range.global) {
            return Err(Refusal::OtherRange);
        }
        if plan.geometry.shape != first.plan.geometry.shape {
            return Err(Refusal::OtherGroups);
        }
        if self.members.len() == MAX_STAGES {
            return Err(Refusal::Full);
        }
        for (slice, (extent, footprint)) in new.slices.iter().enumerate() {
            let access = plan.slices[slice].access;
            let conflicts = |earlier: &&SharedSlice| {
                earlier.extent.overlaps(extent) && [access, earlier.shape.access] != [Some(Access::Read); 2]
            };
            for earlier in self.slices.iter().filter(conflicts) {
                if !earlier.is_slice_of(new, slice) {
                    return Err(Refusal::OtherPart(slice));
                }
                if !earlier.footprint.join(*footprint).is_own(plan.range.global) {
                    return Err(Refusal::SharedElements(slice));
                }
            }
        }
        Ok(())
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

    /// The number of a slice's uses, if the first of them writes it and each item has one element to itself.
    fn passes_on(&self, slice: usize) -> Option<usize> {
        let SharedSlice { footprint, origin: (first, number), .. } = self.slices[slice];
        let plan = &self.members[first].0.plan;
        let uses = self.members.iter().flat_map(|(_, slices)| slices).filter(|&&used| used == slice);
        let is_written = plan.slices[number].access != Some(Access::Read);
        (is_written && footprint.is_own_element(plan.range.global)).then(|| uses.count())
    }

    /// Compiles the fused kernel for these leaves, which are those of all members, one after another. `temporaries`
    /// lists the slices that have [that role](Role::Temporary).
    pub(super) fn compile(&self, leaves: &[u64], temporaries: &[usize]) -> Result<Arc<LaunchPlan>> {
        let (first, mut parts, mut first_leaf) = (&self.members[0].0.plan, Vec::new(), 0);
        for (Member { plan, .. }, slices) in &self.members {
            parts.push(FusedPart { variants: &plan.variants, slices, first_leaf });
            first_leaf += plan.leaves;
        }
        let role = |(slice, shared): (usize, &SharedSlice)| match shared.shape.access {
            Some(Access::Read) => Role::Read,
            _ if temporaries.contains(&slice) => Role::Temporary,
            _ => Role::Written,
        };
        let roles = Vec::from_iter(self.slices.iter().enumerate().map(role));
        let variants = KernelTable::of(&first.device).fused(&first.device, &parts, first.range.indexing, &roles)?;
        let plan = first.fused(variants, self.slices.iter().map(|shared| shared.shape).collect(), leaves.len());
        plan.first_version(leaves)?;
        tracing::info!("`{}` is fused from {} kernels", plan.name(), self.members.len());
        Ok(Arc::new(plan))
    }
}
