//! Compiles a kernel the first time that a device is asked to run it.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;

use sycl_rs_codegen::ir::{GroupShape, Kernel};
use sycl_rs_codegen::quote::{Entry, Indexing, Parameter};
use sycl_rs_codegen::{Specialisation, compile};

use crate::driver::{Driver, Executable};
use crate::dump::Dump;
use crate::error::compile_error;
use crate::{Argument, Command, Error, ErrorKind, Result, Slice, lock};

/// The compiler recurses once for each level of nesting and inlining, and a caller's stack may be small.
const COMPILER_STACK: usize = 256 << 20;
/// CUDA's limit on a launch's parameters, in bytes. It holds on every device, so that kernels stay portable.
const MAX_PARAMETERS: u64 = 4096;

/// A kernel that a device can run.
pub(crate) struct Program {
    pub kernel: Kernel,
    pub executable: Box<Executable>,
    /// The bytes of local memory that the kernel declares.
    pub local_memory: usize,
    /// The size and alignment of the elements of each slice argument.
    pub elements: Vec<(usize, usize)>,
}

/// A device's programs.
#[derive(Default)]
pub(crate) struct Programs(Mutex<HashMap<(TypeId, Specialisation), Arc<Program>>>);

impl Programs {
    pub(crate) fn get(
        &self,
        driver: &dyn Driver,
        command: &Command,
        indexing: Indexing,
        shape: GroupShape,
    ) -> Result<Arc<Program>> {
        let local_slices = command.slices().enumerate().filter(|(_, (_, slice))| matches!(slice, Slice::Local));
        let specialisation = Specialisation { shape, local_slices: local_slices.map(|(index, _)| index).collect() };
        let key = (command.function.id, specialisation);
        if let Some(program) = lock(&self.0).get(&key) {
            return Ok(program.clone());
        }

        // Threads that race here each compile, and all use the first result.
        let params = command.arguments.iter().map(Argument::describe).collect();
        let entry = Entry { function: command.function, indexing, params, math: command.options.math };
        let failed = |why: &str| Error::new(ErrorKind::Compile, why);
        let program = thread::scope(|scope| {
            let compiler = thread::Builder::new().name("sycl-rs compiler".into()).stack_size(COMPILER_STACK);
            let compiler = compiler.spawn_scoped(scope, || Program::build(driver, &entry, &key.1));
            let compiler = compiler.map_err(|why| failed(&format!("cannot start the compiler's thread: {why}")))?;
            compiler.join().map_err(|_| failed("internal compiler error, please report it: the compiler panicked"))?
        })?;
        Ok(lock(&self.0).entry(key).or_insert(Arc::new(program)).clone())
    }
}

impl Program {
    fn build(driver: &dyn Driver, entry: &Entry, specialisation: &Specialisation) -> Result<Self> {
        let kernel = compile(entry, specialisation).map_err(compile_error)?;
        let sizes = kernel.params.iter().map(|param| param.var.ty.size());
        let bytes = sizes.fold(0, |end: u64, size| end.next_multiple_of(size) + size);
        if bytes > MAX_PARAMETERS {
            return Err(Error::launch(format!(
                "the arguments of `{}` take {bytes} bytes, and the most is {MAX_PARAMETERS}; pass large ones in a buffer",
                kernel.name
            )));
        }
        let elements = entry.params.iter().filter_map(|param| match param {
            Parameter::Read(ty) | Parameter::Write(ty) => Some((ty.size as usize, ty.align as usize)),
            Parameter::Value(_) => None,
        });
        Ok(Self {
            executable: driver.load(&kernel, Dump::start(&kernel).as_ref())?,
            local_memory: kernel.local_memory() as usize,
            elements: elements.collect(),
            kernel,
        })
    }
}
