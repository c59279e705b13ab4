//! The back ends. Each has a function `discover`, and implements the traits of [`driver`](crate::driver).

pub(crate) mod check;
mod cpu;
mod cuda;
mod cuda_like;
mod hip;
mod immediate;
mod level_zero;
mod opencl;
mod spirv;
mod staging;

use crate::base::Result;
use crate::driver::{Backend, Candidates, Obstacle};

/// Opens a back end's driver, and lists its devices.
pub(crate) fn discover(backend: Backend) -> Result<Candidates, Obstacle> {
    match backend {
        Backend::Cuda => cuda::discover(),
        Backend::Hip => hip::discover(),
        Backend::LevelZero => level_zero::discover(),
        Backend::Cpu => cpu::discover(),
        Backend::OpenCl => opencl::discover(),
        Backend::Check => check::discover(),
    }
}
