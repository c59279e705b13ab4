//! Gives what `SYCL_RS_DUMP` has collected to the vendors' compilers, which need no GPU.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{Job, side_by_side};
use crate::{Result, root};

/// Intel's GPUs, each with its sub-group sizes and whether it has `f64`.
const INTEL_GPUS: [(&str, &[u32], bool); 2] = [("pvc", &[16, 32], true), ("dg2", &[8, 16, 32], false)];

/// Intel's compiler takes as long to start as to compile a small module.
const BATCH: usize = 16;

/// The files with this ending, less those that are copies of another.
fn distinct(dump: &Path, ending: &str) -> Result<BTreeMap<Vec<u8>, PathBuf>> {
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

pub(crate) fn assemble_ptx(ptxas: &Path, dump: &Path) -> Result {
    ["sm_75", "sm_90"].into_iter().try_for_each(|architecture| {
        let assemble = |file: &Path| {
            let mut command = Command::new(ptxas);
            command.args(["-arch", architecture, "--warning-as-error", "-o", "/dev/null"]).arg(file);
            command
        };
        let kernels = distinct(dump, &format!(".{architecture}.ptx"))?;
        let written = root().join("runtime/src/cuda/collect.ptx");
        each(kernels.values().chain([&written]), assemble, &format!("kernels assemble for {architecture}"))
    })
}

pub(crate) fn compile_spirv(dump: &Path) -> Result {
    let modules = distinct(dump, ".spv")?;
    let validate = |file: &Path| {
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", "spv1.4"]).arg(file);
        command
    };
    each(modules.values(), validate, "modules are valid")?;

    INTEL_GPUS.into_iter().try_for_each(|(gpu, widths, has_fp64)| {
        let suited = modules.iter().filter(|(bytes, _)| {
            let (width, uses_fp64) = requirements(bytes);
            width.is_none_or(|width| widths.contains(&width)) && (has_fp64 || !uses_fp64)
        });
        let suited = Vec::from_iter(suited.map(|(_, file)| file));
        let batches = suited.chunks(BATCH).enumerate().map(|(number, files)| ocloc(gpu, files, dump, number));
        side_by_side(batches.collect::<Result<_>>()?)?;
        eprintln!("{} modules compile for {gpu}", suited.len());
        Ok(())
    })
}

/// Compiles some modules in one process, and fails if any does.
fn ocloc(gpu: &str, files: &[&PathBuf], dump: &Path, number: usize) -> Result<Job> {
    let line = |file: &&PathBuf| {
        let name = file.file_name().unwrap_or_default().display();
        format!(
            "-spirv_input -device {gpu} -options -ze-fp32-correctly-rounded-divide-sqrt -out_dir {gpu} -file {name}\n"
        )
    };
    let (list, mut command) = (format!("{gpu}-{number}.txt"), Command::new("ocloc"));
    fs::write(dump.join(&list), String::from_iter(files.iter().map(line)))?;
    command.current_dir(dump).arg("multi").arg(list);
    Ok(Job::quiet(command))
}

/// The sub-group size that a module requires, and whether it declares `f64`.
fn requirements(module: &[u8]) -> (Option<u32>, bool) {
    const HEADER: usize = 5;
    const FLOAT64: [u32; 2] = [2 << 16 | 17, 10];
    const EXECUTION_MODE: u32 = 4 << 16 | 16;
    const SUBGROUP_SIZE: u32 = 35;
    let words = Vec::from_iter(module.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let (mut rest, mut width, mut uses_fp64) = (&words[HEADER..], None, false);
    while let Some(instruction) = rest.first().and_then(|first| rest.split_off(..(first >> 16) as usize)) {
        uses_fp64 |= instruction == FLOAT64;
        if let &[EXECUTION_MODE, _, SUBGROUP_SIZE, size] = instruction {
            width = Some(size);
        }
    }
    (width, uses_fp64)
}
