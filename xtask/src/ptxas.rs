//! NVIDIA's assembler, which checks PTX on a machine without a GPU.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use crate::process::{Run, announce};
use crate::{Result, target};

/// NVIDIA's own Python package, which is the smallest way to get it.
const PACKAGE: &str = "nvidia-cuda-nvcc==13.0.88";
const ARCHITECTURES: [&str; 2] = ["sm_75", "sm_90"];

pub(crate) fn find_or_fetch() -> Result<PathBuf> {
    let folder = target().join("tools/ptxas");
    let fetched = folder.join("nvidia/cu13/bin/ptxas");
    let knows_sm_90 = |ptxas: &PathBuf| Command::new(ptxas).args(["-arch=sm_90", "--version"]).works();
    if let Some(found) = [fetched.clone(), "ptxas".into()].into_iter().find(knows_sm_90) {
        return Ok(found);
    }

    announce(&format!("fetching {PACKAGE} into {}, for ptxas", folder.display()));
    let pip = || {
        let mut command = Command::new("python3");
        command.args(["-m", "pip", "--disable-pip-version-check"]);
        command
    };
    if !pip().arg("--version").works() {
        announce("that needs pip: installing python3-pip with apt-get, which needs root");
        let apt = |args: &[&str]| Command::new("apt-get").args(args).run();
        let installed =
            apt(&["update"]).and_then(|()| apt(&["install", "--yes", "--no-install-recommends", "python3-pip"]));
        installed.map_err(|why| format!("{why}\nInstall Python's pip, or put a CUDA toolkit's `ptxas` on the PATH"))?;
    }
    pip().args(["install", "--quiet", "--no-deps", "--upgrade", PACKAGE, "--target"]).arg(&folder).run()?;
    Ok(fetched)
}

/// Assembles the PTX that `SYCL_RS_DUMP` has left in a folder.
pub(crate) fn assemble_all(ptxas: &Path, dump: &Path) -> Result {
    let files = fs::read_dir(dump)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let assemble = |architecture: &str| -> Result {
        let suffix = format!(".{architecture}.ptx");
        let kernels: Vec<_> = files.iter().filter(|file| file.to_string_lossy().ends_with(&suffix)).collect();
        if kernels.is_empty() {
            return Err(format!("no PTX for {architecture} was written to {}", dump.display()).into());
        }
        for kernel in &kernels {
            Command::new(ptxas)
                .args(["-arch", architecture, "--warning-as-error", "-o", "/dev/null"])
                .arg(kernel)
                .run()?;
        }
        eprintln!("{} kernels assemble for {architecture}", kernels.len());
        Ok(())
    };
    thread::scope(|scope| {
        let workers = ARCHITECTURES.map(|architecture| scope.spawn(move || assemble(architecture)));
        workers.into_iter().try_for_each(|worker| worker.join().expect("it does not panic"))
    })
}
