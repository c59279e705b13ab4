//! `SYCL_RS_DUMP`: writes each kernel's code to a folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};

use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::Architecture;

/// Where one kernel's files go.
pub(crate) struct Dump {
    folder: PathBuf,
    /// The kernel's name, and a hash that tells its versions apart.
    stem: String,
}

impl Dump {
    /// Writes the IR, if a dump is wanted.
    pub(crate) fn start(kernel: &Kernel) -> Option<Self> {
        let folder = env::var_os("SYCL_RS_DUMP").filter(|folder| !folder.is_empty())?.into();
        let (ir, mut hasher) = (kernel.to_string(), DefaultHasher::new());
        ir.hash(&mut hasher);
        let dump = Self { folder, stem: format!("{}-{:08x}", kernel.name, hasher.finish() as u32) };
        dump.write("ir", &ir);
        Some(dump)
    }

    pub(crate) fn write_ptx(&self, Architecture(sm): Architecture, ptx: &str) {
        self.write(&format!("sm_{sm}.ptx"), ptx);
    }

    /// A dump is an aid, so its failure does not stop the program.
    fn write(&self, extension: &str, text: &str) {
        let path = self.folder.join(format!("{}.{extension}", self.stem));
        if let Err(why) = fs::create_dir_all(&self.folder).and_then(|()| fs::write(&path, text)) {
            eprintln!("sycl-rs: SYCL_RS_DUMP: cannot write {}: {why}", path.display());
        }
    }
}
