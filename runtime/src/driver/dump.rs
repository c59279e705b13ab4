//! Writes each kernel's code to the folder in `SYCL_RS_DUMP`, and its IR after each pass to that in
//! `SYCL_RS_DUMP_PASSES`.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use sycl_rs_codegen::PassObserver;
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::Architecture;

use crate::base::setting;

/// Where one kernel's files go.
pub(crate) struct Dump {
    folder: PathBuf,
    /// The kernel's name, and a hash that tells its versions apart.
    stem: String,
}

impl Dump {
    /// Writes the IR, if a dump is wanted.
    pub(crate) fn start(kernel: &Kernel) -> Option<Self> {
        Self::of(&kernel.name, "ir", kernel)
    }

    /// Writes the source of some kernel, if a dump is wanted.
    pub(crate) fn of(name: &str, extension: &str, source: impl ToString) -> Option<Self> {
        let folder = setting::folder("SYCL_RS_DUMP", || Some("sycl-rs-dump".into()), false)?;
        let source = source.to_string();
        let dump = Self { folder, stem: format!("{name}-{:08x}", hash(source.as_bytes())) };
        dump.write(extension, &source);
        Some(dump)
    }

    pub(crate) fn write_ptx(&self, Architecture(sm): Architecture, ptx: &str) {
        self.write(&format!("sm_{sm}.ptx"), ptx);
    }

    /// Devices differ in their SPIR-V for one kernel, so the name has a second hash.
    pub(crate) fn write_spirv(&self, module: &[u8]) {
        self.write(&format!("{:08x}.spv", hash(module)), module);
    }

    /// A file appears whole, even if several threads or processes write it. A dump is an aid, so its failure does not stop
    /// the program.
    pub(crate) fn write(&self, extension: &str, contents: impl AsRef<[u8]>) {
        static DRAFTS: AtomicU32 = AtomicU32::new(0);
        let path = self.folder.join(format!("{}.{extension}", self.stem));
        let draft = self.folder.join(format!(".{}-{}", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed)));
        let written = fs::create_dir_all(&self.folder).and_then(|()| fs::write(&draft, contents));
        if let Err(why) = written.and_then(|()| fs::rename(&draft, &path)) {
            let _ = fs::remove_file(draft);
            eprintln!("sycl-rs: for a dump, cannot write {}: {why}", path.display());
        }
    }
}

/// Writes the IR after each pass that changes it, if that is wanted. The files are numbered in the order of the passes.
pub(crate) fn pass_observer() -> Option<PassObserver> {
    static FILES: AtomicU32 = AtomicU32::new(0);
    fn folder() -> Option<PathBuf> {
        setting::folder("SYCL_RS_DUMP_PASSES", || Some("sycl-rs-passes".into()), false)
    }
    folder().and(Some(|pass, kernel| {
        let stem = format!("{:04}-{}", FILES.fetch_add(1, Ordering::Relaxed), kernel.name);
        if let Some(folder) = folder() {
            Dump { folder, stem }.write(&format!("{pass}.ir"), kernel.to_string());
        }
    }))
}

fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish() as u32
}
