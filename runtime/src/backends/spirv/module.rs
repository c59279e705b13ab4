//! Compiles a kernel to a module, and works out the arguments of a launch.

use std::ffi::CString;

use sycl_rs_codegen::ir::{Kernel, Scalar};
use sycl_rs_codegen::spirv::{self, Base, Target};

use crate::base::{Error, ErrorKind, Result};
use crate::driver::fault_slots::{FLAG, RECORD};
use crate::driver::{Dispatch, Dump, MemoryRange, Param};

/// All that a driver has to know of a module to launch it.
pub(crate) struct Signature {
    pub symbol: CString,
    /// The items of a work-group along each axis of the launch.
    pub group_size: [u32; 3],
    /// The parameters that go through [`Staging`](crate::backends::staging::Staging).
    pub staged: Vec<usize>,
    /// Whether the results are right only if the driver vectorises the kernel.
    pub needs_vectors: bool,
    /// The sub-group size that the kernel requires.
    width: Option<u32>,
    types: Vec<Scalar>,
    bases: Vec<Base>,
}

/// One argument of a launch.
pub(crate) enum Argument {
    /// The first so many of these bytes.
    Bytes([u8; 8], usize),
    /// The whole allocation that this is in.
    Buffer(MemoryRange),
    /// Local memory of this size.
    Local(usize),
    /// The fault flags of all slots.
    FaultFlags,
    /// The fault records of all slots.
    FaultRecords,
}

/// Compiles a kernel to the bytes of a module.
pub(crate) fn compile(kernel: &mut Kernel, target: &Target, dump: Option<&Dump>) -> (Vec<u8>, Signature) {
    let spirv::Module { bytes, bases, group_size, width, staged, needs_vectors } = spirv::emit(kernel, target);
    if let Some(dump) = dump {
        dump.write_spirv(&bytes);
    }
    let symbol = CString::new(kernel.symbol()).expect("a symbol is letters and digits");
    let types = kernel.params.iter().map(|param| param.var.ty).collect();
    (bytes, Signature { symbol, group_size, staged, needs_vectors, width, types, bases })
}

impl Signature {
    pub(crate) fn arguments<'a>(&'a self, launch: &'a Dispatch) -> impl Iterator<Item = Argument> {
        let offset = |size: usize| Argument::Bytes(((launch.slot * size) as u64).to_le_bytes(), 8);
        let params = launch.params.iter().zip(&self.types).map(move |(param, ty)| match *param {
            Param::Bits(bits) => Argument::Bytes(bits.to_le_bytes(), ty.size() as usize),
            Param::Read(memory) | Param::Write(memory) => Argument::Buffer(memory),
            Param::FaultFlag => offset(FLAG),
            Param::FaultRecord => offset(RECORD),
        });
        let offsets = launch.params.iter().filter_map(|param| match param {
            Param::Read(memory) | Param::Write(memory) => {
                Some(Argument::Bytes((memory.offset as u64).to_le_bytes(), 8))
            }
            _ => None,
        });
        params.chain(offsets).chain(self.bases.iter().map(|base| match base {
            // Drivers refuse a size of zero.
            Base::Local => Argument::Local(launch.local_memory.max(4)),
            Base::FaultFlags => Argument::FaultFlags,
            Base::FaultRecords => Argument::FaultRecords,
        }))
    }

    pub(crate) fn can_panic(&self) -> bool {
        self.bases.contains(&Base::FaultRecords)
    }

    /// Refuses a kernel that its driver has built with other sub-groups than it asked for. Intel's CPU runtime does
    /// that without a word when it cannot vectorise.
    pub(crate) fn confirm_width(&self, name: &str, built: impl FnOnce() -> Result<u32>) -> Result<()> {
        let Some(width) = self.width else { return Ok(()) };
        match built()? {
            built if built == width || (self.group_size[0]..width).contains(&built) => Ok(()),
            built => Err(Error::new(
                ErrorKind::Compile,
                format!("the driver gave `{name}` sub-groups of {built} in place of {width}; please report it"),
            )),
        }
    }
}

/// The error for a module that a driver could not build.
pub(crate) fn build_failure(name: &str, error: &Error, log: &str) -> Error {
    Error::new(ErrorKind::Compile, format!("cannot build `{name}`: {error}\n{}", log.trim()).trim_end())
}
