//! Compiles a row's CUDA C++ with nvcc, and launches it through NVIDIA's driver on the buffers that our side reads.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::{array, fs, ptr};

use libloading::Library;
use sycl_rs::prelude::*;

use super::bench::Input;
use crate::{Result, peer};

const COMPILER: &str = "nvcc kernel.cu -cubin -O3 -std=c++17 -arch=native";
const STREAM_NON_BLOCKING: u32 = 1;

type Handle = *mut c_void;
type LaunchKernel =
    unsafe extern "C" fn(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const u64, *const c_void) -> i32;

/// Returns the path of the machine code, which is kept from run to run.
pub(super) fn compile(row: &str, source: &str) -> Result<PathBuf> {
    let text = [include_str!("common.cuh"), source].concat();
    peer::build(&format!("cuda-{row}"), &[("kernel.cu", &text)], COMPILER, "the CUDA toolkit")
}

/// Blocks and their threads, along x, y and z.
#[derive(Clone, Copy)]
pub(super) struct Grid([u32; 3], [u32; 3]);

/// The blocks that cover some threads. The last axis is x, as in a range.
pub(super) fn grid<const D: usize>(threads: [usize; D], block: [usize; D]) -> Grid {
    let xyz = |sizes: [usize; D]| array::from_fn(|axis| sizes.iter().nth_back(axis).map_or(1, |&size| size as u32));
    Grid(xyz(array::from_fn(|axis| threads[axis].div_ceil(block[axis]))), xyz(block))
}

pub(super) trait Argument {
    /// The value's bytes, from the lowest.
    fn word(&self, queue: &Queue) -> Result<u64>;
}

/// A size is an `int`.
impl Argument for usize {
    fn word(&self, _: &Queue) -> Result<u64> {
        Ok(i32::try_from(*self)? as u64)
    }
}

impl Argument for f32 {
    fn word(&self, _: &Queue) -> Result<u64> {
        Ok(self.to_bits().into())
    }
}

impl Argument for f64 {
    fn word(&self, _: &Queue) -> Result<u64> {
        Ok(self.to_bits())
    }
}

impl<T: DeviceType> Argument for Input<T> {
    fn word(&self, queue: &Queue) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the closure adds no work.
        unsafe { queue.native(&self.device, |_, start| address = start as u64) }?.wait()?;
        Ok(address)
    }
}

/// Calls a function of the driver, whose parameters have the types of the arguments.
macro_rules! call {
    ($module:expr, $name:literal $(, $argument:expr => $type:ty)*) => {
        check($name, $module.driver.get::<unsafe extern "C" fn($($type),*) -> i32>($name)?($($argument),*))
    };
}

fn check(function: &str, status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(format!("{function} has returned error {status}").into()) }
}

/// A row's kernels, loaded into the queue's context, with a stream of their own. The process's end frees both.
pub(super) struct Module<'a> {
    queue: &'a Queue,
    driver: Library,
    context: Handle,
    module: Handle,
    stream: Handle,
}

impl<'a> Module<'a> {
    pub(super) fn load(queue: &'a Queue, path: &Path) -> Result<Self> {
        let (image, [mut context, module, stream]) = (fs::read(path)?, [ptr::null_mut(); 3]);
        // SAFETY: the closure adds no work. The driver is open already, those are its functions' types, and nvcc has
        // made the image.
        unsafe {
            queue.native((), |native, ()| context = native.context)?;
            let mut this = Self { queue, driver: Library::new("libcuda.so.1")?, context, module, stream };
            this.enter()?;
            call!(this, "cuModuleLoadData", &mut this.module => &mut Handle, image.as_ptr() => *const u8)?;
            call!(this, "cuStreamCreate", &mut this.stream => &mut Handle, STREAM_NON_BLOCKING => u32)?;
            Ok(this)
        }
    }

    /// Brings an output to the device, tells the queue that it changes there, and returns its address.
    pub(super) fn lend<T: DeviceType>(&self, output: &mut Buffer<T>) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the closure adds no work.
        unsafe { self.queue.native(output, |_, start| address = start as u64) }?.wait()?;
        self.enter().map(|()| address)
    }

    /// The buffers must be from `malloc_device`, and live for as long as the kernel is launched.
    pub(super) fn bind<T: DeviceType>(
        &self,
        name: &CStr,
        grid: Grid,
        output: &mut Buffer<T>,
        arguments: &[&dyn Argument],
    ) -> Result<Kernel> {
        let mut words = arguments.iter().map(|argument| argument.word(self.queue)).collect::<Result<Vec<_>>>()?;
        words.insert(0, self.lend(output)?);
        let (pointers, mut function) = (words.iter().map(ptr::from_ref).collect(), ptr::null_mut());
        // SAFETY: those are the functions' types.
        let launch = unsafe {
            call!(self, "cuModuleGetFunction", &mut function => _, self.module => Handle, name.as_ptr() => _)?;
            *self.driver.get::<LaunchKernel>("cuLaunchKernel")?
        };
        Ok(Kernel { launch, function, stream: self.stream, grid, pointers, _words: words })
    }

    /// Returns once the kernels have finished, and leaves this thread ready to launch more.
    pub(super) fn wait(&self) -> Result<()> {
        self.enter()?;
        // SAFETY: that is the function's type.
        unsafe { call!(self, "cuStreamSynchronize", self.stream => Handle) }
    }

    fn enter(&self) -> Result<()> {
        // SAFETY: that is the function's type, and the queue keeps the context alive.
        unsafe { call!(self, "cuCtxSetCurrent", self.context => Handle) }
    }
}

/// A kernel with its grid and its arguments.
pub(super) struct Kernel {
    launch: LaunchKernel,
    function: Handle,
    stream: Handle,
    grid: Grid,
    pointers: Vec<*const u64>,
    /// What `pointers` point to.
    _words: Vec<u64>,
}

impl Kernel {
    pub(super) fn launch(&self) -> Result<()> {
        let Self { launch, function, stream, grid: Grid([x, y, z], [a, b, c]), .. } = *self;
        // SAFETY: a row gives an argument for each of its kernel's parameters, and the queue is idle meanwhile.
        let status = unsafe { launch(function, x, y, z, a, b, c, 0, stream, self.pointers.as_ptr(), ptr::null()) };
        check("cuLaunchKernel", status)
    }
}
