//! Divides a run of launches into groups, and finds a fused kernel for each group.
//!
//! A group is at most one round of the program's loop: it ends before a launch that repeats one of its members, and
//! before one that repeats the first launch of the burst. So which kernels get compiled does not depend on how many
//! launches happen to be waiting.

use std::sync::Arc;

use super::investment::Investment;
use super::{Unit, fingerprint};
use crate::base::Lru;
use crate::driver::MemoryRange;
use crate::graph::fusion::{self, Footprints, Group, Member, is_dropped, is_reset};
use crate::launch::{Call, LaunchPlan};
use crate::timeline::Extent;

/// Fusing is worth its compilation once it would have saved passes over this many items.
const PRICE: f64 = (1 << 26) as f64;
/// Starting a launch costs about as much as a pass over this many items.
const LAUNCH: usize = 1 << 18;

/// Whether a launch is fused without being recorded. One with loops is not bound by its passes through memory, and has
/// more to gain from the version that the tuner finds for it alone. A reduction keeps its loops and its versions.
pub(super) fn accepts(plan: &LaunchPlan) -> bool {
    (plan.variants.is_reduction() || !plan.variants.has_loops) && fusion::obstacle(plan).is_none()
}

/// What tells fused plans apart: the recipe of a group, and its temporaries.
type PlanKey = (Vec<u64>, Vec<usize>);

#[derive(Default)]
pub(super) struct Fuser {
    /// The analyses, by the serial number of a plan.
    analyses: Lru<u64, Analysis, 256, 4096>,
    plans: Lru<PlanKey, Investment<Arc<LaunchPlan>>, 64, 256>,
}

/// The footprints of a plan's launches, for any value of the leaves that have been seen to change.
struct Analysis {
    leaves: Vec<Option<u64>>,
    footprints: Option<Footprints>,
}

impl Fuser {
    /// The units for the launches of a run. If the run `goes_on` past them, some are left for the next chunk.
    ///
    /// The cut then comes before the last group in the second half whose first launch has the least fingerprint. That
    /// depends only on the launches, so the chunks of a loop soon start at the same point of a round, and repeat.
    pub(super) fn chunk<'a>(
        &mut self,
        mut calls: &'a [Arc<Call>],
        opener: Option<&Call>,
        goes_on: bool,
    ) -> Vec<Unit<'a>> {
        let mut groups = Vec::with_capacity(calls.len());
        while !calls.is_empty() {
            let (len, group) = self.group(calls, opener);
            groups.push((calls.split_off(..len).expect("a group is part of the run"), group));
        }
        if goes_on {
            let cuts = (groups.len().div_ceil(2)..groups.len()).rev();
            groups.truncate(cuts.min_by_key(|&cut| fingerprint(&groups[cut].0[0])).unwrap_or(groups.len()));
        }
        let mut units = Vec::with_capacity(groups.len());
        groups.into_iter().for_each(|(members, group)| self.add_units(members, group, &mut units));
        units
    }

    /// The units for the first group of a run. Further groups follow while all are short, so that they share the cost of
    /// a turn, but not the last, which later launches may yet join.
    pub(super) fn first_units<'a>(&mut self, mut calls: &'a [Arc<Call>], opener: Option<&Call>) -> Vec<Unit<'a>> {
        let (mut units, mut items) = (Vec::with_capacity(calls.len()), 0_usize);
        while !calls.is_empty() {
            let (len, group) = self.group(calls, opener);
            items = calls[..len].iter().map(|call| call.plan.range.items()).fold(items, usize::saturating_add);
            if !units.is_empty() && (len == calls.len() || items > LAUNCH) {
                break;
            }
            self.add_units(calls.split_off(..len).expect("a group is part of the run"), group, &mut units);
        }
        units
    }

    fn add_units<'a>(&mut self, members: &'a [Arc<Call>], group: Option<Box<Group>>, units: &mut Vec<Unit<'a>>) {
        match group.and_then(|group| self.fused(members, *group)) {
            Some(unit) => units.push(unit),
            None => units.extend(members.iter().map(Unit::alone)),
        }
    }

    /// The number of launches that the first group of a run spans, and that group unless its launch is alone. The number
    /// includes the resets that pass the group.
    #[inline]
    fn group(&mut self, calls: &[Arc<Call>], opener: Option<&Call>) -> (usize, Option<Box<Group>>) {
        let first = &calls[0].plan;
        if accepts(first) && !first.variants.is_reduction() && !is_reset(first) {
            self.gather(calls, opener)
        } else {
            (1, None)
        }
    }

    /// As [`group`](Self::group), for a first launch that others may join.
    fn gather(&mut self, calls: &[Arc<Call>], opener: Option<&Call>) -> (usize, Option<Box<Group>>) {
        let (mut len, mut group) = (1, Group::default());
        for (number, next) in calls.iter().enumerate().skip(1).take_while(|(_, next)| accepts(&next.plan)) {
            let mut earlier = calls[..number].iter().map(|call| &**call).chain(opener);
            if earlier.any(|call| call.plan.serial == next.plan.serial && call.memory == next.memory)
                || takes_over(next, &calls[..number])
            {
                break;
            }
            if number == 1 {
                group.push(self.member(&calls[0]));
            }
            if is_reset(&next.plan) {
                if group.lets_pass(&extent(&next.memory[0])) {
                    continue;
                }
                break;
            }
            let member = self.member(next);
            if group.admits(&member).is_err() {
                break;
            }
            group.push(member);
            len = number + 1;
        }
        (len, (len > 1).then(|| Box::new(group)))
    }

    fn member(&mut self, Call { plan, leaves, memory, .. }: &Call) -> Member {
        let first = || Analysis { leaves: leaves.iter().copied().map(Some).collect(), footprints: None };
        let (analysis, _) = self.analyses.get_or_insert(plan.serial, first);
        for (known, bits) in analysis.leaves.iter_mut().zip(leaves) {
            if known.take_if(|known| known != bits).is_some() {
                analysis.footprints = None;
            }
        }
        let footprints = analysis.footprints.get_or_insert_with(|| Footprints::of(plan, &analysis.leaves));
        Member::new(plan, memory.iter().map(extent), footprints)
    }

    /// One unit for the members of a group, if their fused kernel is ready.
    fn fused<'a>(&mut self, members: &'a [Arc<Call>], group: Group) -> Option<Unit<'a>> {
        let stages = Vec::from_iter(members.iter().filter(|member| !is_reset(&member.plan)));
        let leaves = Vec::from_iter(stages.iter().flat_map(|stage| &stage.leaves).copied());
        let origins = Vec::from_iter(group.origins());
        let fresh = |stage: usize, buffer| stages[stage].fresh.iter().find(|fresh| fresh.number == buffer);
        let temporaries = group.temporaries(|stage, buffer| fresh(stage, buffer)?.final_uses());

        let items = members[0].plan.range.items().max(LAUNCH);
        // A group that has been met only once may never come again.
        let share = ((stages.len() - 1) as f64 * items as f64 / PRICE).min(0.5);
        let (investment, _) = self.plans.get_or_insert((group.recipe(), temporaries.clone()), Investment::default);
        let plan = investment.get(share, || {
            let (leaves, temporaries) = (leaves.clone(), temporaries.clone());
            move || group.compile(&leaves, &temporaries)
        })?;
        let (compiled, search) = plan.choose(&leaves).ok()?;

        // The totals of reproducible reducers follow the buffers.
        let last = stages[stages.len() - 1];
        let buffers = origins.iter().map(|&(stage, buffer)| stages[stage].memory[buffer]);
        let memory = buffers.chain(last.memory[last.plan.slices.len()..].iter().copied());
        let is_needed = |origin| !temporaries.iter().any(|&slice| origins[slice] == origin && is_dropped(plan, slice));
        let mut in_memory = Vec::new();
        for (stage, call) in stages.iter().enumerate() {
            in_memory.extend(call.fresh.iter().filter(|fresh| is_needed((stage, fresh.number))));
        }
        Some(Unit::fused(members, Call::new(plan, compiled, search, &leaves, memory), in_memory))
    }
}

/// Buffers are told apart by their allocations, since one may have taken over the memory of another.
fn extent(memory: &MemoryRange) -> Extent {
    Extent { buffer: memory.base as u64, bytes: memory.offset..memory.offset + memory.size }
}

/// Whether a launch has a new buffer, or the partial totals of a reducer, in memory that earlier launches use for
/// another buffer. Neither the zeros nor the totals may be written before those launches have finished.
fn takes_over(launch: &Call, earlier: &[Arc<Call>]) -> bool {
    launch
        .fresh
        .iter()
        .map(|fresh| extent(&launch.memory[fresh.number]))
        .any(|new| earlier.iter().flat_map(|call| &call.memory).any(|old| extent(old).overlaps(&new)))
}
