//! Merges neighbouring launches, if each item touches only its own elements of the buffers that they share.
//!
//! No item then depends on another, so it can go from one kernel to the next without waiting for the rest.

use sycl_rs_codegen::fault::MAX_STAGES;
use sycl_rs_codegen::ir::Source;
use sycl_rs_codegen::quote::Indexing;
use sycl_rs_codegen::{Circumstances, Footprint};

use super::{Launch, Step};
use crate::command::{Backing, Bound};
use crate::fit::Fit;
use crate::program::{Families, Part};
use crate::{Access, Device, Region, Result};

pub(super) fn fuse(device: &Device, steps: Vec<Step>) -> Vec<Step> {
    let (mut fused, mut run) = (Vec::new(), Run::default());
    for step in steps {
        let Step::Launch(launch) = step else {
            fused.extend(std::mem::take(&mut run).finish(device).chain([step]));
            continue;
        };
        let footprints = footprints(&launch);
        if let Some(last) = run.stages.last()
            && let Err(why) = run.admits(&launch, &footprints)
        {
            tracing::info!("`{}` is not fused with `{}`: {why}", launch.fit.name(), last.launch.fit.name());
            fused.extend(std::mem::take(&mut run).finish(device));
        }
        run.push(launch, &footprints);
    }
    fused.extend(run.finish(device));
    fused
}

fn footprints(launch: &Launch) -> Vec<Footprint> {
    let Fit { range, family, .. } = &launch.fit;
    let elements = Vec::from_iter(family.elements.iter().map(|&(size, _)| size));
    let varies =
        |source| matches!(source, Source::Leaf(leaf) if launch.variables.iter().any(|(it, _)| it.contains(&leaf)));
    launch.with_arguments(|arguments| {
        let number = |source| (!varies(source)).then(|| launch.fit.number(arguments, source));
        family.prepared.footprints(&Circumstances { range: range.global, elements: &elements, number: &number })
    })
}

/// Why a launch is not fused with any other.
fn obstacle(launch: &Launch) -> Result<(), String> {
    let Fit { range, family, .. } = &launch.fit;
    let has = |test: fn(&Backing<Region>) -> bool| launch.slices.iter().any(|slice| test(&slice.memory));
    // A fused kernel runs to its end after a panic, which must not take much longer than a pass over its buffers.
    let most_items = launch.slices.iter().map(|slice| slice.len).fold(1 << 24, usize::max).saturating_mul(2);
    let why = match () {
        () if range.global.iter().product::<usize>() > most_items => Some("has far more items than elements"),
        () if range.indexing == Indexing::Single => Some("is a single task"),
        () if has(|memory| matches!(memory, Backing::Reduce(..))) => Some("has a reducer"),
        () if has(|memory| matches!(memory, Backing::Local(_))) => Some("has local memory"),
        () => family.prepared.obstacle_to_fusion(),
    };
    why.map_or(Ok(()), |why| Err(format!("`{}` {why}", launch.fit.name())))
}

/// Launches that can be one.
#[derive(Default)]
struct Run {
    stages: Vec<Stage>,
    /// Each that the stages have, once. If there is local memory among them, there is only one stage.
    slices: Vec<Shared>,
}

struct Stage {
    launch: Launch,
    /// The number of each of its slices among those of the run.
    slices: Vec<usize>,
}

struct Shared {
    slice: Bound<Region>,
    /// Of all the stages.
    footprint: Footprint,
}

impl Shared {
    fn buffer(&self) -> Option<(&Region, Access)> {
        self.slice.borrowed().buffer()
    }
}

impl Run {
    fn admits(&self, launch: &Launch, footprints: &[Footprint]) -> Result<(), String> {
        let (first, fit) = (&self.stages[0].launch, &launch.fit);
        obstacle(first).and_then(|()| obstacle(launch))?;
        if (fit.range.indexing, fit.range.global) != (first.fit.range.indexing, first.fit.range.global) {
            return Err("their ranges differ".into());
        }
        if fit.geometry.shape != first.fit.geometry.shape {
            return Err("their work-groups differ".into());
        }
        if self.stages.len() == MAX_STAGES {
            return Err(format!("that is the last of {MAX_STAGES} that are fused already"));
        }
        for (number, ((region, access), &footprint)) in (1..).zip(launch.borrows().zip(footprints)) {
            for earlier in &self.slices {
                let Some((other, other_access)) = earlier.buffer() else { continue };
                if !other.overlaps(region) || [access, other_access] == [Access::Read; 2] {
                    continue;
                }
                if other.identity() != region.identity() {
                    return Err(format!("its slice number {number} is another part of a buffer that they share"));
                }
                if !earlier.footprint.join(footprint).is_own(fit.range.global) {
                    return Err(format!("an item may touch another's elements of its slice number {number}"));
                }
            }
        }
        Ok(())
    }

    fn push(&mut self, launch: Launch, footprints: &[Footprint]) {
        let slices = launch.slices.iter().zip(footprints).map(|(slice, &footprint)| self.share(slice, footprint));
        let slices = slices.collect();
        self.stages.push(Stage { launch, slices });
    }

    /// Returns the slice's number.
    fn share(&mut self, slice: &Bound<Region>, footprint: Footprint) -> usize {
        let find = |(region, access): (_, Access)| {
            let is_same =
                |it: &Shared| it.buffer().is_some_and(|(other, _)| other.identity() == Region::identity(region));
            Some((self.slices.iter().position(is_same)?, region, access))
        };
        let Some((number, region, access)) = slice.borrowed().buffer().and_then(find) else {
            self.slices.push(Shared { slice: slice.map(Region::recorded), footprint });
            return self.slices.len() - 1;
        };
        let shared = &mut self.slices[number];
        shared.footprint = shared.footprint.join(footprint);
        if matches!(shared.slice.memory, Backing::Read(_)) && access != Access::Read {
            shared.slice.memory = Backing::Write(region.recorded());
        }
        number
    }

    fn finish(self, device: &Device) -> impl Iterator<Item = Step> + use<> {
        let fused = (self.stages.len() > 1).then(|| self.fused(device)).and_then(|fused| {
            let first = self.stages[0].launch.fit.name();
            fused.inspect_err(|why| tracing::info!("`{first}` is not fused with the kernels after it: {why}")).ok()
        });
        let launches =
            fused.map_or_else(|| self.stages.into_iter().map(|stage| stage.launch).collect(), |one| vec![one]);
        launches.into_iter().map(Step::Launch)
    }

    /// Fails if the kernel is too much for the device.
    fn fused(&self, device: &Device) -> Result<Launch> {
        let (mut leaves, mut variables, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for Stage { launch, slices } in &self.stages {
            let first_leaf = leaves.len();
            parts.push(Part { family: &launch.fit.family, slices, first_leaf });
            leaves.extend(&launch.leaves);
            let moved = |(place, variable): &(std::ops::Range<usize>, _)| {
                (first_leaf + place.start..first_leaf + place.end, Clone::clone(variable))
            };
            variables.extend(launch.variables.iter().map(moved));
        }
        let written = self.slices.iter().map(|shared| !matches!(shared.slice.memory, Backing::Read(_))).collect();
        let Fit { range, geometry, .. } = self.stages[0].launch.fit;
        let fit = Fit { range, geometry, family: Families::fused(device, &parts, range.indexing, written)? };
        let slices = self.slices.iter().map(|shared| shared.slice.map(Region::recorded)).collect();
        let stages = Some(self.stages.iter().flat_map(|stage| stage.launch.dataflow()).collect());
        let launch = Launch { fit, slices, leaves, variables, stages };
        launch.with_arguments(|arguments| launch.fit.program(device, arguments))?;
        tracing::info!("`{}` is fused from {} kernels", launch.fit.name(), self.stages.len());
        Ok(launch)
    }
}
