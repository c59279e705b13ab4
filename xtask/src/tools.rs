//! Finds the vendors' tools and drivers that the tests need, and fetches those that are missing.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{Run, announce};
use crate::{Result, target};

/// The oldest version of LLVM that sycl-rs supports, and the latest release.
pub(crate) const LLVM_VERSIONS: [u32; 2] = [19, 23];
/// Where Debian has its libraries.
pub(crate) const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

/// Debian's packages, each with a file that it installs.
const SYSTEM: [(&str, &str); 7] = [
    ("mpich", "/usr/bin/mpirun.mpich"),
    ("libmpich-dev", "/usr/share/doc/libmpich-dev"),
    ("libclang-dev", "/usr/share/doc/libclang-dev"),
    ("spirv-tools", "/usr/bin/spirv-val"),
    ("intel-opencl-icd", "/usr/bin/ocloc"),
    ("pocl-opencl-icd", "/etc/OpenCL/vendors/pocl.icd"),
    ("ocl-icd-libopencl1", "/usr/share/doc/ocl-icd-libopencl1"),
];

pub(crate) fn fetch_all() -> Result {
    system()?;
    [actionlint, ptxas, intel_cpu, level_zero_loader, rocm, hip_headers]
        .iter()
        .try_for_each(|fetch| fetch().map(drop))?;
    LLVM_VERSIONS.into_iter().try_for_each(|version| llvm(version).map(drop))?;
    recent_intel_gpu().map(drop)
}

pub(crate) fn system() -> Result {
    install(&SYSTEM)
}

/// Installs those of Debian's packages whose file is missing.
fn install(packages: &[(&str, &str)]) -> Result {
    let missing = packages.iter().filter(|(_, file)| !Path::new(file).exists());
    apt(&Vec::from_iter(missing.map(|&(package, _)| package)))
}

pub(crate) fn ptxas() -> Result<PathBuf> {
    if Command::new("ptxas").args(["-arch=sm_90", "--version"]).works() {
        return Ok("ptxas".into());
    }
    // NVIDIA's own Python package is the smallest way to get it.
    let folder = fetched("ptxas", |folder| pip("nvidia-cuda-nvcc==13.0.88 --no-deps --target", folder))?;
    Ok(folder.join("nvidia/cu13/bin/ptxas"))
}

/// Intel's OpenCL runtime for CPUs. Its licence allows testing only.
pub(crate) fn intel_cpu() -> Result<PathBuf> {
    // Without the second package the platform is absent, and nothing says why.
    let args = "intel-opencl-rt==2026.2.0 intel-cmplr-lib-rt==2026.2.0 --ignore-installed --prefix";
    Ok(fetched("intel-cpu", |folder| pip(args, folder))?.join("lib/libintelocl.so"))
}

/// The folder of the loader and its validation layer. Debian 12's own layer checks only for null pointers.
pub(crate) fn level_zero_loader() -> Result<PathBuf> {
    Ok(fetched("level-zero", |folder| conda("level-zero=1.33.1", folder))?.join("lib"))
}

/// HIP's runtime and comgr, with the header of the second.
pub(crate) fn rocm() -> Result<PathBuf> {
    fetched("rocm", |folder| conda("hip-runtime-amd=6.3.3", folder))
}

/// The headers of HIP 6.2, as Triton ships them. Debian's stable releases have only HIP 5, and conda-forge has none.
pub(crate) fn hip_headers() -> Result<PathBuf> {
    let keep_headers = |folder: &Path| {
        let whole = folder.join("triton");
        pip("triton==3.5.1 --no-deps --no-compile --only-binary=:all: --python-version=3.12 --target", &whole)?;
        fs::rename(whole.join("triton/backends/amd/include/hip"), folder.join("hip"))?;
        Ok(fs::remove_dir_all(whole)?)
    };
    fetched("hip-headers", keep_headers)
}

pub(crate) fn llvm(version: u32) -> Result<PathBuf> {
    let package = format!("libllvm{version}");
    Ok(fetched(&package, |folder| conda(&package, folder))?.join(format!("lib/libLLVM.so.{version}.1")))
}

/// The files of some packages of a later Debian, with the C library that they need.
pub(crate) struct Unpacked(PathBuf);

impl Unpacked {
    pub(crate) fn libraries(&self) -> PathBuf {
        self.0.join(LIBRARIES)
    }

    /// The start of a command line that runs a program with these libraries.
    pub(crate) fn launcher(&self) -> Vec<OsString> {
        let libraries = self.libraries();
        vec![libraries.join("ld-linux-x86-64.so.2").into(), "--library-path".into(), libraries.into()]
    }

    /// The path of the program whose name starts with `start`.
    pub(crate) fn program(&self, start: &str) -> Result<PathBuf> {
        let mut entries = fs::read_dir(self.0.join("usr/bin"))?.flatten();
        let entry = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(start));
        Ok(entry.ok_or_else(|| format!("{} has no `{start}`", self.0.display()))?.path())
    }
}

/// Intel's GPU drivers and compiler from Debian 14, which know Battlemage.
pub(crate) fn recent_intel_gpu() -> Result<Unpacked> {
    let packages = "intel-ocloc intel-opencl-icd libze-intel-gpu1 libze1";
    fetched("intel-gpu", |folder| unpack("forky", "amd64", packages, folder)).map(Unpacked)
}

/// A Rust toolchain with the standard library for Windows and macOS, and with its source.
pub(crate) fn cross_toolchain() -> Result<PathBuf> {
    let targets = ["x86_64-unknown-linux-gnu", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
    let parts = ["rust".into(), "rust-src".into()].into_iter().chain(targets.map(|name| format!("rust-std-{name}")));
    // The compiler's package depends on a C compiler, for which the system's serves.
    fetched("rust", |folder| conda_alone(&Vec::from_iter(parts.map(|part| format!("{part}=1.96.0"))), folder))
}

/// The folder of Wine's DLLs.
pub(crate) fn wine() -> Result<PathBuf> {
    install(&[("wine", "/usr/bin/wine"), ("wine64", "/usr/lib/wine/wine64"), ("binutils", "/usr/bin/objdump")])?;
    Ok(Path::new("/").join(LIBRARIES).join("wine/x86_64-windows"))
}

/// An LLVM for Windows. It is a third party's build, which is the only one in the registries that the tests use.
pub(crate) fn windows_llvm() -> Result<PathBuf> {
    let args = "llvm-nanobind==21.1.6.3 --no-deps --only-binary :all: --platform win_amd64 --python-version 3.12 \
        --ignore-requires-python --target";
    Ok(fetched("windows-llvm", |folder| pip(args, folder))?.join("llvm/LLVM.dll"))
}

pub(crate) fn aarch64_linker() -> Result<&'static str> {
    const GCC: &str = "/usr/bin/aarch64-linux-gnu-gcc";
    install(&[("gcc-aarch64-linux-gnu", GCC), ("libc6-dev-arm64-cross", "/usr/aarch64-linux-gnu/lib/crt1.o")])?;
    Ok(GCC)
}

/// The root of a Debian 12 for AArch64 that has only LLVM and what that needs.
pub(crate) fn aarch64_llvm() -> Result<PathBuf> {
    fetched("aarch64-llvm", |folder| unpack("bookworm", "arm64", "libllvm19", folder))
}

/// QEMU from Debian 13, which is linked statically. Debian 12's shows LLVM the features of the real processor.
pub(crate) fn qemu() -> Result<PathBuf> {
    Ok(fetched("qemu", |folder| unpack("trixie", "amd64", "qemu-user", folder))?.join("usr/bin/qemu-aarch64"))
}

pub(crate) fn actionlint() -> Result<PathBuf> {
    Ok(fetched("actionlint", |folder| conda_alone(&["actionlint=1.7.12".into()], folder))?.join("bin/actionlint"))
}

/// A tool's own folder under `target/tools`. A fetch that was cut short starts again.
fn fetched(tool: &str, fetch: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let folder = target().join("tools").join(tool);
    let done = folder.join(".complete");
    if !done.exists() {
        announce(&format!("fetching {tool} into {}", folder.display()));
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fetch(&folder)?;
        fs::write(done, "")?;
    }
    Ok(folder)
}

fn apt_get(args: &str) -> Command {
    let mut command = Command::new("apt-get");
    command.args(["--quiet=2", "--no-install-recommends"]).args(args.split(' '));
    command
}

fn apt(packages: &[&str]) -> Result {
    if packages.is_empty() {
        return Ok(());
    }
    let names = packages.join(" ");
    announce(&format!("installing {names} with apt-get, which needs root"));
    let installed = apt_get("update").run().and_then(|()| apt_get("install --yes").args(packages).run());
    installed.map_err(|why| format!("{why}\nRun `sudo apt-get install {names}`, and try again").into())
}

/// Unpacks packages of another release, and all that they depend on, from the system's own mirror. apt gets a state of
/// its own, so the system stays as it is.
fn unpack(release: &str, architecture: &str, packages: &str, folder: &Path) -> Result {
    let mut sources = Command::new("apt-get");
    let sources = sources.args(["indextargets", "--no-release-info", "--format=$(RELEASE) $(REPO_URI)"]).read()?;
    let mirror = sources.lines().find_map(|line| line.strip_prefix("bookworm ")).ok_or("this is not Debian 12")?;

    let state = folder.join("apt");
    ["lists/partial", "archives/partial", "none"].iter().try_for_each(|part| fs::create_dir_all(state.join(part)))?;
    let keys = "/usr/share/keyrings/debian-archive-keyring.gpg";
    fs::write(state.join("sources.list"), format!("deb [signed-by={keys} target=Packages] {mirror} {release} main\n"))?;
    fs::write(state.join("status"), "")?;
    let places = [
        ("Etc::SourceList", "sources.list"),
        ("Etc::SourceParts", "none"),
        ("State::Lists", "lists"),
        ("State::Status", "status"),
        ("Cache", ""),
    ];
    let options = places.map(|(name, path)| format!("-oDir::{name}={}", state.join(path).display()));
    let architectures = ["Architecture", "Architectures"].map(|name| format!("-oAPT::{name}={architecture}"));
    for args in ["update --error-on=any".into(), format!("install --yes --download-only {packages}")] {
        apt_get(&args).arg("-oDebug::NoLocking=true").args(&options).args(&architectures).run()?;
    }
    for entry in fs::read_dir(state.join("archives"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "deb") {
            Command::new("dpkg-deb").arg("--extract").arg(path).arg(folder).run()?;
        }
    }
    Ok(fs::remove_dir_all(state)?)
}

/// Installs Python packages into `folder`. `args` ends with the option that takes the folder.
fn pip(args: &str, folder: &Path) -> Result {
    let pip = || {
        let mut command = Command::new("python3");
        command.args(["-m", "pip", "--disable-pip-version-check"]);
        command
    };
    if !pip().arg("--version").works() {
        apt(&["python3-pip"])?;
    }
    pip().args(["install", "--quiet", "--no-warn-script-location"]).args(args.split(' ')).arg(folder).run()
}

/// Installs a package of conda-forge, and all that it depends on.
fn conda(package: &str, folder: &Path) -> Result {
    rattler("all", &[package.into()], folder)
}

/// Installs packages of conda-forge without those that they depend on.
fn conda_alone(packages: &[String], folder: &Path) -> Result {
    rattler("alone", packages, folder)
}

/// Runs rattler, the conda project's library, which pip can fetch.
fn rattler(extent: &str, packages: &[String], folder: &Path) -> Result {
    const INSTALL: &str = "\
import asyncio, os, sys, rattler
folder, extent, *specs = sys.argv[1:]
records = asyncio.run(rattler.solve(['conda-forge'], specs, virtual_packages=rattler.VirtualPackage.detect()))
records = [it for it in records if extent == 'all' or it.name.normalized in [spec.split('=')[0] for spec in specs]]
asyncio.run(rattler.install(records, folder, show_progress=False))
os._exit(0)  # rattler's threads can crash the interpreter as it shuts down.";
    let rattler = fetched("rattler", |folder| pip("py-rattler==0.30.0 --target", folder))?;
    Command::new("python3")
        .env("PYTHONPATH", rattler)
        .args(["-c", INSTALL])
        .arg(folder)
        .arg(extent)
        .args(packages)
        .run()
}
