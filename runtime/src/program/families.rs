//! Finds the family for a command, or lowers it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use sycl_rs_codegen::ir::Math;
use sycl_rs_codegen::quote::{Entry, Indexing, Parameter};
use sycl_rs_codegen::{Prepared, Specialisation, Stage};
use tracing::field;

use super::{Family, compile};
use crate::error::compile_error;
use crate::recent::Recent;
use crate::{Argument, Command, Device, Result, lock};

/// A device keeps this many families of each kernel, and as many fused kernels in all.
const MAX_FAMILIES: usize = 64;

/// A device's kernels.
#[derive(Default)]
pub(crate) struct Families {
    /// By their function. Every launch looks here, and so neither hashes nor allocates.
    written: Mutex<BTreeMap<TypeId, Recent<Version, MAX_FAMILIES>>>,
    fused: Mutex<Recent<(Recipe, Arc<Family>), MAX_FAMILIES>>,
    ablation: Mutex<Option<Ablation>>,
}

/// What the benchmark leaves out of kernels, to find what it costs or gains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ablation {
    /// All that can panic.
    Checks,
    /// The option `contract`.
    Contraction,
}

/// Has the kernels that are launched on a device while `work` runs compiled without something.
/// Earlier graphs keep theirs.
///
/// # Safety
/// If that is their checks, none of them would have failed, and `work` records no graph.
pub unsafe fn ablate<T>(device: &Device, ablation: Ablation, work: impl FnOnce() -> T) -> T {
    struct Restore<'a>(&'a Families);

    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            self.0.start_afresh(None);
        }
    }

    let restore = Restore(&device.physical.families);
    restore.0.start_afresh(Some(ablation));
    work()
}

struct Version {
    /// The functions among its arguments.
    given: Vec<TypeId>,
    specialisation: Specialisation,
    family: Arc<Family>,
}

/// One of the kernels that are to be fused. See [`Stage`].
pub(crate) struct Part<'a> {
    pub family: &'a Family,
    pub slices: &'a [usize],
    pub first_leaf: usize,
}

/// Each part's serial number and slices, and whether each slice is written.
type Recipe = (Vec<(u64, Vec<usize>)>, Vec<bool>);

impl Families {
    fn start_afresh(&self, ablation: Option<Ablation>) {
        *lock(&self.ablation) = ablation;
        lock(&self.written).clear();
    }

    /// Fails if the device cannot run the kernel.
    pub(crate) fn get(
        device: &Device,
        command: &Command,
        indexing: Indexing,
        specialisation: Specialisation,
    ) -> Result<Arc<Family>> {
        let (families, id) = (&device.physical.families.written, command.function.id);
        let find = |versions: &mut Recent<Version, MAX_FAMILIES>| {
            let suits =
                |it: &Version| it.specialisation == specialisation && given(command).eq(it.given.iter().copied());
            versions.find(suits).map(|version| version.family.clone())
        };
        if let Some(family) = lock(families).get_mut(&id).and_then(find) {
            return Ok(family);
        }
        let family = Arc::new(lower(device, command, indexing, &specialisation)?);
        let mut families = lock(families);
        let versions = families.entry(id).or_default();
        if let Some(family) = find(versions) {
            return Ok(family);
        }
        let old = versions.add(Version { given: given(command).collect(), specialisation, family: family.clone() });
        drop(families);
        if old.is_some() {
            let kernel = &family.prepared.kernel().name;
            tracing::warn!("`{kernel}` has over {MAX_FAMILIES} versions, so the one unused for longest is dropped");
        }
        Ok(family)
    }

    /// The kernel that does the work of several.
    pub(crate) fn fused(
        device: &Device,
        parts: &[Part],
        indexing: Indexing,
        written: Vec<bool>,
    ) -> Result<Arc<Family>> {
        let recipe: Recipe = (parts.iter().map(|part| (part.family.serial, part.slices.to_vec())).collect(), written);
        let (known, written) = (&device.physical.families.fused, &recipe.1);
        if let Some((_, family)) = lock(known).find(|(other, _)| *other == recipe) {
            return Ok(family.clone());
        }
        let mut elements = vec![(0, 1); written.len()];
        for part in parts {
            part.slices.iter().zip(&part.family.elements).for_each(|(&slice, &element)| elements[slice] = element);
        }
        let stages = parts.iter().map(|&Part { family, slices, first_leaf }| Stage {
            kernel: &family.prepared,
            slices,
            first_leaf,
        });
        let stages = Vec::from_iter(stages);
        let span = tracing::info_span!("fuse", device = device.name());
        let fuse = || Prepared::fused(&stages, indexing, &|slice| written[slice]).map_err(compile_error);
        let family = Arc::new(compile(&span, || Ok(Family::new(device.physical, fuse()?, elements)))?);
        let _old = lock(known).add((recipe, family.clone()));
        Ok(family)
    }
}

fn given(command: &Command) -> impl Iterator<Item = TypeId> {
    command.arguments.iter().filter_map(|argument| match argument {
        Argument::Function(function, _) => Some(function.id),
        _ => None,
    })
}

#[cold]
fn lower(device: &Device, command: &Command, indexing: Indexing, specialisation: &Specialisation) -> Result<Family> {
    let params = command.arguments.iter().map(Argument::describe).collect();
    let aspects = device.description().aspects.iter().fold(0, |bits, &aspect| bits | 1 << aspect as u32);
    let ablation = *lock(&device.physical.families.ablation);
    let math = if ablation == Some(Ablation::Contraction) { Math::Exact } else { command.options.math };
    let (function, backends) = (command.function, 1 << device.backend() as u32);
    let sanitize = device.physical.driver.sanitizes();
    let entry = Entry { function, indexing, params, math, backends, aspects, sanitize };
    let span = tracing::info_span!("lower", device = device.name(), kernel = field::Empty);
    compile(&span, || {
        let mut prepared = Prepared::new(&entry, specialisation).map_err(compile_error)?;
        if ablation == Some(Ablation::Checks) {
            prepared = prepared.without_checks().map_err(compile_error)?;
        }
        let name = &prepared.kernel().name;
        span.record("kernel", name);
        prepared.needs().iter().try_for_each(|&(need, at)| device.meet(name, need, at))?;
        let elements = entry.params.iter().filter_map(Parameter::element).map(|ty| (ty.size, ty.slice_align()));
        Ok(Family::new(device.physical, prepared, elements.collect()))
    })
}
