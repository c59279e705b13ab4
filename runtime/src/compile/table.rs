//! Finds the lowered kernel for a launch, or lowers it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use sycl_rs_codegen::ir::Math;
use sycl_rs_codegen::quote::{Entry, Indexing, Parameter, Quoted};
use sycl_rs_codegen::{LaunchFacts, Prepared, Role, Sources, Specialisation, Stage};
use tracing::{Span, field};

use super::cell::CompileCell;
use super::{KernelVariants, run_compiler};
use crate::base::{Lru, Result, compile_error, lock};
use crate::device::{Device, PerDevice};
use crate::driver::cache::CacheEntry;
use crate::driver::pass_observer;

/// A device keeps at least this many specialisations of each kernel, and as many fused kernels in all.
const KEPT: usize = 64;

/// A queue fuses kernels unasked, and so must not make the table grow without limit.
const MOST_FUSED: usize = 1024;

type Cache<K> = Lru<K, Arc<CompileCell<KernelVariants>>, KEPT>;

/// The functions and bundles among a kernel's arguments, and what the kernel is specialised for.
type Key = (Vec<(TypeId, usize)>, Specialisation);

/// The kernels that have been lowered for a device.
#[derive(Default)]
pub(crate) struct KernelTable {
    /// The kernels that the program has written, by the id of their function.
    written: Mutex<BTreeMap<TypeId, Cache<Key>>>,
    fused: Mutex<Lru<Recipe, Arc<CompileCell<KernelVariants>>, KEPT, MOST_FUSED>>,
    ablation: Mutex<Option<Ablation>>,
}

/// What the benchmark leaves out of kernels, to find what it costs or gains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ablation {
    /// Everything that can panic.
    Checks,
    /// The option `contract`.
    Contraction,
}

/// A kernel as a launch asks for it.
pub(crate) struct Request<'a> {
    pub function: Quoted,
    /// The id of each function and bundle among its arguments, with the number of arguments that it holds.
    pub composites: Vec<(TypeId, usize)>,
    pub indexing: Indexing,
    pub math: Math,
    pub specialisation: Specialisation,
    /// Describes the parameters. That takes time, and is needed only for lowering.
    pub params: &'a dyn Fn() -> Vec<Parameter>,
}

/// One of the kernels that are to be fused. See [`Stage`].
pub(crate) struct FusedPart<'a> {
    pub variants: &'a KernelVariants,
    pub slices: &'a [usize],
    pub first_leaf: usize,
    /// For a kernel that is to run inside a reduction, its [`Prepared::item_facts`].
    pub item_facts: Option<LaunchFacts>,
}

/// The serial number, the slices and the facts of each part of a fused kernel, and the role of each slice.
type Recipe = (Vec<(u64, Vec<usize>, Option<LaunchFacts>)>, Vec<Role>);

impl KernelTable {
    pub(crate) fn of(device: &Device) -> &'static Self {
        static TABLES: PerDevice<KernelTable> = PerDevice::new();
        TABLES.of(device.physical)
    }

    /// Forgets all kernels, and lowers later ones with this ablation.
    pub(crate) fn start_afresh(&self, ablation: Option<Ablation>) {
        *lock(&self.ablation) = ablation;
        lock(&self.written).clear();
    }

    /// Fails if the device cannot run the kernel.
    pub(crate) fn get(&self, device: &Device, request: &Request) -> Result<Arc<KernelVariants>> {
        let key = (request.composites.clone(), request.specialisation.clone());
        let mut written = lock(&self.written);
        let (cell, dropped) = written.entry(request.function.id).or_default().get_or_insert(key, Arc::default);
        let cell = cell.clone();
        drop(written);
        let variants = cell.get_or_compile(|| self.lower(device, request).map(Arc::new))?;
        if dropped.is_some() {
            let kernel = &variants.prepared.kernel().name;
            tracing::warn!("`{kernel}` has over {KEPT} specialisations, so the one unused for longest is dropped");
        }
        Ok(variants)
    }

    /// The kernel that does the work of several. `roles` has an entry for each of its slices.
    pub(crate) fn fused(
        &self,
        device: &Device,
        parts: &[FusedPart],
        indexing: Indexing,
        roles: &[Role],
    ) -> Result<Arc<KernelVariants>> {
        let describe = |part: &FusedPart| (part.variants.serial, part.slices.to_vec(), part.item_facts.clone());
        let recipe = (parts.iter().map(describe).collect(), roles.into());
        let mut fused = lock(&self.fused);
        let (cell, _dropped) = fused.get_or_insert(recipe, Arc::default);
        let cell = cell.clone();
        drop(fused);
        cell.get_or_compile(|| {
            let (mut elements, mut stages) = (vec![(0, 1); roles.len()], Vec::new());
            for &FusedPart { variants, slices, first_leaf, ref item_facts } in parts {
                slices.iter().zip(&variants.elements).for_each(|(&slice, &element)| elements[slice] = element);
                stages.push(Stage { kernel: variants.prepared.for_fusion(item_facts.as_ref()), slices, first_leaf });
            }
            run_compiler(&tracing::info_span!("fuse", device = device.name()), || {
                let prepared = Prepared::fused(&stages, indexing, roles, pass_observer()).map_err(compile_error)?;
                Ok(Arc::new(KernelVariants::new(device.physical, prepared, elements)))
            })
        })
    }

    #[cold]
    fn lower(&self, device: &Device, request: &Request) -> Result<KernelVariants> {
        let &Request { function, indexing, ref specialisation, .. } = request;
        let aspects = device.description().aspects.iter().fold(0, |bits, &aspect| bits | 1 << aspect as u32);
        let ablation = *lock(&self.ablation);
        let math = if ablation == Some(Ablation::Contraction) { Math::Exact } else { request.math };
        let (backends, sanitize) = (1 << device.backend() as u32, device.physical.driver.sanitizes());
        let entry = Entry { function, indexing, params: (request.params)(), math, backends, aspects, sanitize };
        let span = tracing::info_span!("lower", device = device.name(), kernel = field::Empty, restored = field::Empty);
        run_compiler(&span, || {
            let mut prepared = prepare(&entry, specialisation, &span)?;
            if ablation == Some(Ablation::Checks) {
                prepared = prepared.without_checks().map_err(compile_error)?;
            }
            let name = &prepared.kernel().name;
            span.record("kernel", name);
            prepared.needs().iter().try_for_each(|&(need, at)| device.meet(name, need, at))?;
            let elements = entry.params.iter().filter_map(Parameter::element).map(|ty| (ty.size, ty.slice_align()));
            Ok(KernelVariants::new(device.physical, prepared, elements.collect()))
        })
    }
}

/// Lowers and optimises a kernel, unless the disk cache has the result.
fn prepare(entry: &Entry, specialisation: &Specialisation, span: &Span) -> Result<Prepared> {
    let observer = pass_observer();
    let lower = || Prepared::new(entry, specialisation, observer).map_err(compile_error);
    if !CacheEntry::is_on() || entry.sanitize || observer.is_some() {
        return lower();
    }
    let sources = Sources::of(entry, specialisation);
    let cached = CacheEntry::within(Span::none(), "ir", &sources);
    if let Some(prepared) = cached.load(|bytes| Prepared::restore(&sources, bytes)) {
        span.record("restored", true);
        return Ok(prepared);
    }
    let prepared = lower()?;
    cached.store("sycl-rs", || prepared.save(&sources));
    Ok(prepared)
}
