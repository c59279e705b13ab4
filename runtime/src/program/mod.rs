//! Compiles a kernel when a device is first asked to run it.
//!
//! A kernel has a [`Family`] for each work-group shape and each set of specialised arguments. A family has a
//! [`Program`] for each set of checks that its launches have been found not to need. The drivers keep what is slow to
//! make in the [`cache`].

pub(crate) mod cache;
mod families;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use sycl_rs_codegen::ir::{Kernel, Source};
use sycl_rs_codegen::{Assumptions, Machine, Plan, Prepared, Settled, llvm_version};
use tracing::{Dispatch, Span, dispatcher};

pub use families::{Ablation, ablate};
pub(crate) use families::{Families, Part};

use crate::device::Physical;
use crate::driver::Executable;
use crate::dump::Dump;
use crate::error::compile_error;
use crate::recent::Recent;
use crate::tuning::Tuner;
use crate::{Error, ErrorKind, Result, exit, lock};

/// The compiler recurses once for each level of nesting and inlining, and a caller's stack may be small.
const COMPILER_STACK: usize = 256 << 20;
/// CUDA's limit on an item's own arrays, in bytes. It holds on every device, so that kernels stay portable.
const MAX_PRIVATE_MEMORY: u64 = 512 << 10;
/// Past this many programs, a launch that matches none of them keeps all its checks.
const MAX_PROGRAMS: usize = 4;

pub(crate) struct Family {
    /// No other has it.
    serial: u64,
    pub prepared: Prepared,
    /// The size and alignment of the elements of each slice argument.
    pub elements: Vec<(u64, u64)>,
    /// See [`Prepared::exposed_slices`].
    pub exposed: Vec<usize>,
    /// The leaves that are integers or `bool`s, and that the kernel uses.
    pub integers: Vec<usize>,
    pub is_tunable: bool,
    pub has_loops: bool,
    pub tuner: Tuner,
    programs: Mutex<Vec<(Settled, Arc<Program>)>>,
    /// The two among them that keep all their checks, for launches in one part and in several.
    checked: [OnceLock<Arc<Program>>; 2],
    /// The groups and numbers of the last launches that were analysed, and their programs.
    latest: Mutex<Recent<Analysed, 8>>,
}

struct Analysed {
    groups: [u32; 3],
    numbers: Vec<u64>,
    program: Arc<Program>,
}

/// A kernel that a device can run.
pub(crate) struct Program {
    pub kernel: Kernel,
    pub executable: exit::Foreign<Box<Executable>>,
    /// The bytes of local memory that the kernel declares.
    pub local_memory: usize,
    /// Whether a launch may end early, by a panic or a hazard.
    pub can_fail: bool,
    /// The groups to launch, if the version has dealt out its range in a way of its own.
    pub groups: Option<[u32; 3]>,
}

/// Runs the compiler on a thread of its own. Threads that race to compile one thing each do, and keep the first result.
fn compile<T: Send>(span: &Span, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // The caller may have a subscriber for its thread alone.
    let subscriber = dispatcher::get_default(Dispatch::clone);
    let work = || exit::on_behalf(|| dispatcher::with_default(&subscriber, || span.in_scope(work)));
    let failed = |why: &str| Error::new(ErrorKind::Compile, why);
    exit::postpone(|| {
        thread::scope(|scope| {
            let compiler = thread::Builder::new().name("sycl-rs compiler".into()).stack_size(COMPILER_STACK);
            let compiler = compiler.spawn_scoped(scope, work);
            let compiler = compiler.map_err(|why| failed(&format!("cannot start the compiler's thread: {why}")))?;
            compiler.join().map_err(|_| failed("internal compiler error, please report it: the compiler panicked"))?
        })
    })
}

impl Family {
    fn new(device: &Physical, prepared: Prepared, elements: Vec<(u64, u64)>) -> Self {
        static FAMILIES: AtomicU64 = AtomicU64::new(0);
        let leaf = |source| if let Source::Leaf(leaf) = source { Some(leaf) } else { None };
        Self {
            serial: FAMILIES.fetch_add(1, Ordering::Relaxed),
            elements,
            exposed: prepared.exposed_slices(),
            integers: prepared.numbers().filter_map(leaf).collect(),
            is_tunable: prepared.is_tunable(device.processor()),
            has_loops: prepared.has_loops(),
            tuner: Tuner::default(),
            programs: Mutex::default(),
            checked: Default::default(),
            latest: Mutex::default(),
            prepared,
        }
    }

    /// See [`Prepared::plans`].
    pub(crate) fn plans(&self, assumptions: &Assumptions, machine: Machine) -> Result<Vec<Plan>> {
        compile(&Span::none(), || Ok(self.prepared.plans(assumptions, machine)))
    }

    /// The program for a plan, unless that does not suit the kernel, or its IR is not `is_wanted`.
    pub(crate) fn specialised(
        &self,
        device: &'static Physical,
        assumptions: &Assumptions,
        plan: &Plan,
        is_wanted: impl Fn(&Kernel) -> bool + Sync,
    ) -> Result<Option<Arc<Program>>> {
        let (name, kernel) = (&device.description.identity.name, &self.prepared.kernel().name);
        compile(&tracing::info_span!("tune", device = name, kernel, %plan), || {
            let kernel = self.prepared.specialised(assumptions, plan, device.processor()).map_err(compile_error)?;
            let groups = plan.tiling.map(|tiling| tiling.groups(assumptions.range));
            kernel.filter(&is_wanted).map(|kernel| Program::build(device, kernel, groups).map(Arc::new)).transpose()
        })
    }

    /// A program that keeps all its checks.
    pub(crate) fn checked(&self, device: &'static Physical, split: bool) -> Result<Arc<Program>> {
        let cell = &self.checked[usize::from(split)];
        if let Some(program) = cell.get() {
            return Ok(program.clone());
        }
        self.program(device, Settled::nothing(split)).map(|program| cell.get_or_init(|| program).clone())
    }

    /// A program for a launch that the driver could take in one part, without the checks that its numbers settle.
    pub(crate) fn fitted(
        &self,
        device: &'static Physical,
        groups: [u32; 3],
        is_huge: bool,
        number: impl Fn(Source) -> u64,
    ) -> Result<Arc<Program>> {
        let numbers = || self.prepared.numbers().map(&number);
        let is_same = |earlier: &Analysed| earlier.groups == groups && numbers().eq(earlier.numbers.iter().copied());
        if let Some(latest) = lock(&self.latest).find(is_same) {
            return Ok(latest.program.clone());
        }
        let settled = self.prepared.settle(groups, &number);
        let program = self.program(device, if is_huge { self.prepared.splittable(settled) } else { settled })?;
        lock(&self.latest).add(Analysed { groups, numbers: numbers().collect(), program: program.clone() });
        Ok(program)
    }

    fn program(&self, device: &'static Physical, settled: Settled) -> Result<Arc<Program>> {
        let programs = lock(&self.programs);
        if let Some((_, program)) = programs.iter().find(|(other, _)| *other == settled) {
            return Ok(program.clone());
        }
        let is_full = programs.len() >= MAX_PROGRAMS;
        drop(programs);
        let is_general = [false, true].map(Settled::nothing).contains(&settled);
        if is_full && !is_general {
            return self.checked(device, settled.split);
        }
        let (name, kernel) = (&device.description.identity.name, &self.prepared.kernel().name);
        let span = tracing::info_span!("compile", device = name, kernel);
        let finish = || self.prepared.finish(&settled, device.processor()).map_err(compile_error);
        let program = match compile(&span, || Program::build(device, finish()?, None)) {
            // A cache that was filled by launches of other sizes may still have the program that suits them all.
            Err(_) if !is_general && llvm_version().is_err() => self.checked(device, settled.split)?,
            built => Arc::new(built?),
        };
        let mut programs = lock(&self.programs);
        if programs.iter().all(|(other, _)| *other != settled) {
            programs.push((settled, program.clone()));
        }
        Ok(program)
    }
}

impl Program {
    fn build(device: &'static Physical, mut kernel: Kernel, groups: Option<[u32; 3]>) -> Result<Self> {
        let sizes = kernel.params.iter().map(|param| param.var.ty.size());
        let has_offset = |source: Source| source.is_buffer() && device.driver.takes_offsets();
        let offsets = kernel.params.iter().filter(|param| has_offset(param.source)).map(|_| 8);
        let bytes = sizes.chain(offsets).fold(0, |end: u64, size| end.next_multiple_of(size) + size);
        let most = device.description.limits.parameters as u64;
        if bytes > most {
            return Err(Error::launch(format!(
                "the arguments of `{}` take {bytes} bytes, and the most is {most}; \
                 pass large ones in a buffer",
                kernel.name
            )));
        }
        let private = kernel.private_memory();
        if private > MAX_PRIVATE_MEMORY {
            return Err(Error::launch(format!(
                "each item of `{}` needs {private} bytes for its variables, and the most is {MAX_PRIVATE_MEMORY}; \
                 use a buffer",
                kernel.name
            )));
        }
        let dump = Dump::start(&kernel);
        let executable = exit::Foreign::new(device.driver.load(&mut kernel, dump.as_ref())?);
        exit::watch(device);
        let can_fail = kernel.can_panic() || device.driver.sanitizes();
        Ok(Self { executable, local_memory: kernel.local_memory() as usize, can_fail, groups, kernel })
    }
}
