//! Gives what `SYCL_RS_DUMP` has collected to the vendors' compilers, which need no GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, ExecutionMode};

use crate::intel::{GPUS, Gpu};
use crate::process::{Job, launched, side_by_side};
use crate::stage::Depth;
use crate::{Result, root, target, tools};

/// The modules for each `ocloc` process, which takes as long to start as to compile a small module.
const BATCH: usize = 16;

/// The paths of the files with this ending, by their contents, so that duplicates count once.
pub(crate) fn distinct(dump: &Path, ending: &str) -> Result<BTreeMap<Vec<u8>, PathBuf>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(dump)? {
        let path = entry?.path();
        if path.to_string_lossy().ends_with(ending) {
            files.insert(fs::read(&path)?, path);
        }
    }
    if files.is_empty() {
        Err(format!("no `{ending}` file was written to {}", dump.display()).into())
    } else {
        Ok(files)
    }
}

/// Runs a tool on each file.
fn each<'a>(files: impl Iterator<Item = &'a PathBuf>, tool: impl Fn(&Path) -> Command, outcome: &str) -> Result {
    let jobs = Vec::from_iter(files.map(|file| Job::quiet(tool(file))));
    let count = jobs.len();
    side_by_side(jobs)?;
    eprintln!("{count} {outcome}");
    Ok(())
}

fn assembling(ptxas: &Path, architecture: &str, file: &Path) -> Command {
    let mut command = Command::new(ptxas);
    command.args(["-arch", architecture, "--warning-as-error", "-o", "/dev/null"]).arg(file);
    command
}

/// Assembles the PTX that `conformance/tests/environment/matrices.rs` has left for each of NVIDIA's architectures.
pub(crate) fn assemble_matrices() -> Result {
    let ptxas = tools::ptxas()?;
    ["75", "80", "89", "90a", "100a", "120a"].into_iter().try_for_each(|architecture| {
        let dump = target().join(format!("tmp/matrices-{}", architecture.trim_end_matches('a')));
        let assemble = |file: &Path| assembling(&ptxas, &format!("sm_{architecture}"), file);
        each(
            distinct(&dump, ".ptx")?.values(),
            assemble,
            &format!("kernels with matrices assemble for sm_{architecture}"),
        )
    })
}

/// Assembles a dump's PTX with `ptxas`. In a sampled run, each architecture gets half of the kernels.
pub(crate) fn assemble_ptx(dump: &Path, depth: Depth) -> Result {
    let ptxas = tools::ptxas()?;
    ["sm_75", "sm_90"].into_iter().enumerate().try_for_each(|(number, architecture)| {
        let assemble = |file: &Path| assembling(&ptxas, architecture, file);
        let kernels = BTreeSet::from_iter(distinct(dump, &format!(".{architecture}.ptx"))?.into_values());
        let written = root().join("runtime/src/backends/cuda/collect.ptx");
        let files = depth.share(number, 2).of(&kernels).chain([&written]);
        each(files, assemble, &format!("kernels assemble for {architecture}"))
    })
}

pub(crate) fn validate_spirv(dump: &Path) -> Result {
    tools::system()?;
    let validate = |file: &Path| {
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", "spv1.4"]).arg(file);
        command
    };
    each(distinct(dump, ".spv")?.values(), validate, "modules are valid")
}

pub(crate) fn compile_spirv(dump: &Path, depth: Depth) -> Result {
    let modules = distinct(dump, ".spv")?.into_iter().map(|(binary, file)| Ok((Requirements::of(&binary)?, file)));
    let modules = modules.collect::<Result<Vec<_>>>()?;
    GPUS.iter().enumerate().try_for_each(|(number, gpu)| {
        let suited = modules.iter().filter(|(requirements, _)| requirements.are_met_by(gpu));
        let suited = Vec::from_iter(depth.share(number, 12).of(suited).map(|(_, file)| file));
        let batches = suited.chunks(BATCH).enumerate().map(|(number, files)| ocloc(gpu, files, dump, number));
        side_by_side(batches.collect::<Result<_>>()?)?;
        eprintln!("{} modules compile for {}", suited.len(), gpu.name);
        Ok(())
    })
}

/// Compiles some modules in one process, and fails if any does.
fn ocloc(&Gpu { name: gpu, is_recent, .. }: &Gpu, files: &[&PathBuf], dump: &Path, number: usize) -> Result<Job> {
    let line = |file: &&PathBuf| {
        format!("-spirv_input -device {gpu} -out_dir {gpu} -file {}\n", file.file_name().unwrap_or_default().display())
    };
    let list = format!("{gpu}-{number}.txt");
    fs::write(dump.join(&list), String::from_iter(files.iter().map(line)))?;
    let mut command = Command::new("ocloc");
    if is_recent {
        let recent = tools::recent_intel_gpu()?;
        command = launched(&recent.launcher(), recent.program("ocloc")?.as_ref());
    }
    command.current_dir(dump).arg("multi").arg(list);
    Ok(Job::quiet(command))
}

/// What a module requires of a GPU.
struct Requirements {
    sub_group_size: Option<u32>,
    fp64: bool,
}

impl Requirements {
    fn of(binary: &[u8]) -> Result<Self> {
        let module = rspirv::dr::load_bytes(binary).map_err(|error| error.to_string())?;
        let sub_group_size = module.execution_modes.iter().find_map(|mode| match mode.operands[1..] {
            [Operand::ExecutionMode(ExecutionMode::SubgroupSize), Operand::LiteralBit32(size)] => Some(size),
            _ => None,
        });
        let fp64 = module.capabilities.iter().any(|declared| declared.operands == [Capability::Float64.into()]);
        Ok(Self { sub_group_size, fp64 })
    }

    fn are_met_by(&self, gpu: &Gpu) -> bool {
        self.sub_group_size.is_none_or(|size| gpu.widths.contains(&size)) && (gpu.has_fp64 || !self.fp64)
    }
}
