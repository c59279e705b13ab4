//! PTX for NVIDIA GPUs, through LLVM.
//!
//! A work-group is launched as a one-dimensional block, or [as several](is_divisible). The last axis of the range is
//! the grid's `x`, which is the only one without a low limit. All local memory is dynamic shared memory, so that no
//! 48 KiB limit applies to a part of it.

mod assembly;
mod async_copy;
mod dialect;
mod early_start;
mod entry;
mod errata;
mod lines;
mod matrix;
mod native;
mod subnormals;

use std::hash::Hash;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetData, TargetMachine, TargetTriple};

pub use self::dialect::Dialect;
pub use self::early_start::starting_early;
use crate::ir::{Fence, Inst, Kernel, Op, Source};
use crate::{Error, llvm};

/// The only sub-group width.
pub const WARP: u32 = 32;
/// The limit along a grid's `x`.
pub const MOST_BLOCKS: u32 = i32::MAX as u32;

/// A GPU generation, as ten times its compute capability: 90 is `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Architecture(pub u32);

impl Architecture {
    /// The first whose threads run independently of their warp, which the generated code relies on.
    pub const OLDEST: Self = Self(70);

    /// The newest architecture that we write for and that this one runs, with the first version of PTX that has the
    /// instructions which we use on it. LLVM's own default is too old for those.
    fn baseline(self) -> (u32, u32) {
        let known = [(90, 78), (89, 78), (86, 71), (80, 70), (75, 65)];
        known.into_iter().find(|&(sm, _)| sm <= self.0).unwrap_or((70, 63))
    }
}

/// A kernel's name in PTX. It is mangled as in C++, so that it clashes with no reserved word, and profilers show it as
/// it is in Rust.
pub fn symbol(kernel: &Kernel) -> String {
    let name = kernel.title().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("_Z{}{name}v", name.len())
}

/// Whether each work-group may be launched as a power of two of smaller blocks, which are neighbours along `x`.
pub fn is_divisible(kernel: &Kernel) -> bool {
    let needs_group = |inst: &Inst| {
        inst.op.scope().is_some() || matches!(inst.op, Op::Ptx(_) | Op::Fence(Fence { is_device_wide: false, .. }))
    };
    // A plan has picked the size of a tiled kernel's groups by measuring.
    kernel.is_plain
        && !kernel.has_tiles
        && kernel.shape.items().is_power_of_two()
        && kernel.local_memory() == 0
        && !kernel.params.iter().any(|param| matches!(param.source, Source::Local(_)))
        && !kernel.body.any_inst(needs_group)
}

/// All that [`emit`] depends on, but for LLVM.
pub fn inputs(kernel: &Kernel, architecture: Architecture) -> impl Hash {
    (kernel, lines::positions(kernel), architecture.baseline())
}

/// Compiles a kernel to PTX.
pub fn emit(kernel: &Kernel, architecture: Architecture) -> Result<String, Error> {
    let bug = |why: String| llvm::refusal(kernel, why);
    let llvm = llvm::load_for("NVPTX")?;
    let packs = has_pairs(kernel);
    // Pairs of integers came with PTX 8.0, which an older driver refuses. A kernel with tiles that is not fused is a
    // tuned version, and so can be done without.
    let least_version = if packs && kernel.stages.is_empty() && architecture >= Architecture(90) { 80 } else { 0 };
    let machine = target_machine(architecture, least_version).ok_or_else(|| bug("it has no NVPTX target".into()))?;

    let context = Context::create();
    let module = llvm::module(&context, &machine, kernel);
    // A GPU has no 64-bit integer unit, but LLVM's layout lists that width as native, and so LLVM would widen operations.
    let layout = module.get_data_layout().as_str().to_string_lossy().replace("n16:32:64", "n16:32");
    module.set_data_layout(&TargetData::create(&layout).get_data_layout());
    entry::define(llvm, &context, &module, &subnormals::keep(kernel), architecture);
    module.verify().map_err(|why| bug(why.to_string()))?;

    let ptx = llvm::watched(&context, || {
        // LLVM can work out the alignment of an address, and so merge neighbouring accesses,
        // only once it knows the space.
        llvm::optimise(&machine, &module, "function(infer-address-spaces),default<O3>")?;
        if packs {
            llvm::optimise(&machine, &module, "function(slp-vectorizer,instcombine<no-verify-fixpoint>,early-cse)")?;
        }
        llvm::write(&machine, &module, FileType::Assembly)
    });
    let ptx = ptx.map_err(bug)?;
    let ptx = errata::avoid(String::from_utf8_lossy(ptx.as_slice()).trim_end_matches('\0'));
    Ok(if kernel.spends_registers { for_groups(&ptx, 1) } else { ptx })
}

/// Tells the assembler to use the registers that let so many work-groups share a multiprocessor, unless it has been
/// told a number already. Left to itself it often keeps to 32, and then starts few loads at once.
pub fn for_groups(ptx: &str, groups: u32) -> String {
    let block_size = ["\n.reqntid", "\n.maxntid"].into_iter().find_map(|directive| ptx.find(directive));
    match block_size.filter(|_| !ptx.contains("\n.minnctapersm")) {
        Some(at) => format!("{}\n.minnctapersm {groups}{}", &ptx[..at], &ptx[at..]),
        None => ptx.into(),
    }
}

/// Whether a thread's items may share instructions that work on two numbers of 16 bits.
fn has_pairs(kernel: &Kernel) -> bool {
    let is_narrow = |inst: &Inst| match inst.op {
        Op::Binary(_) => inst.args[0].ty().is_integer() && inst.args[0].ty().size() <= 2,
        op => matches!(op, Op::ToHalf | Op::ToBfloat),
    };
    kernel.has_tiles && kernel.body.any_inst(is_narrow)
}

fn target_machine(architecture: Architecture, least_version: u32) -> Option<TargetMachine> {
    let (sm, ptx) = architecture.baseline();
    let triple = TargetTriple::create("nvptx64-nvidia-cuda");
    Target::from_triple(&triple).ok()?.create_target_machine(
        &triple,
        &format!("sm_{sm}"),
        &format!("+ptx{}", ptx.max(least_version)),
        OptimizationLevel::Aggressive,
        RelocMode::Default,
        CodeModel::Default,
    )
}
