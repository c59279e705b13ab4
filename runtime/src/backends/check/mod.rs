//! The `check` device: the compiler's interpreter, run on one thread.

mod hazard;
mod options;
mod variable;

use std::slice;

pub use options::CheckOptions;
use sycl_rs_codegen::interpreter::{self, Argument, Buffer, Bytecode};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::{self, Architecture};
use sycl_rs_codegen::spirv::{self, Target};

use crate::backends::immediate::{FaultSlots, Immediate};
use crate::base::{Result, compile_error, setting};
use crate::driver::{Candidate, Candidates, Dispatch, Driver, Dump, Executable, Obstacle, Param, Stream, own};

pub(super) fn discover() -> Result<Candidates, Obstacle> {
    let text = setting::words("SYCL_RS_CHECK").unwrap_or_default();
    let device = variable::parse(&text).and_then(|options| candidate(&options));
    Ok(vec![device.map_err(|why| Obstacle::new(format!("SYCL_RS_CHECK={text}: {why}"), "Correct it or unset it"))])
}

/// The device that these options describe, or the reason why there is none.
pub(crate) fn candidate(options: &CheckOptions) -> Result<Candidate, String> {
    Ok(Candidate::new(options.describe()?, Check { sanitizes: options.sanitize }))
}

struct Check {
    sanitizes: bool,
}

impl Driver for Check {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        // A dump also gets the code for GPUs, so that it can be read and compiled on a machine that has none.
        if let Some(dump) = dump.filter(|_| kernel.shape.width == ptx::WARP) {
            let kernel = &*kernel.unsanitized();
            dump.write_spirv(&spirv::emit(&mut kernel.clone(), &Target::INTEL_GPU).bytes);
            for architecture in [Architecture(75), Architecture(90)] {
                match ptx::emit(kernel, architecture) {
                    Ok(text) => dump.write_ptx(architecture, &text),
                    Err(why @ sycl_rs_codegen::Error::NoLlvm(_)) => eprintln!("sycl-rs: SYCL_RS_DUMP: {why}"),
                    Err(error) => return Err(compile_error(error)),
                }
            }
        }
        Ok(Box::new(Bytecode::new(kernel)))
    }

    fn stream(&self, _is_timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Immediate::new(interpret)))
    }

    fn sanitizes(&self) -> bool {
        self.sanitizes
    }
}

fn interpret(launch: &Dispatch, faults: &mut FaultSlots) -> Result<()> {
    let (flags, records) = (&mut faults.flags[..launch.slots], faults.records[..launch.slots].as_flattened_mut());
    let mut buffers =
        vec![Buffer::Write(bytemuck::cast_slice_mut(flags)), Buffer::Write(bytemuck::cast_slice_mut(records))];
    let mut add = |buffer| {
        buffers.push(buffer);
        Argument::Buffer(buffers.len() - 1)
    };
    let arguments = launch.params.iter().map(|param| match *param {
        Param::Bits(bits) => Argument::Bits(bits),
        Param::FaultFlag => Argument::Buffer(0),
        Param::FaultRecord => Argument::Buffer(1),
        // SAFETY: the host's memory is initialised, and it is kept as a `MemoryRange` has to be.
        Param::Read(it) => add(Buffer::Read(unsafe { slice::from_raw_parts(it.start().cast(), it.size) })),
        // SAFETY: as above.
        Param::Write(it) => add(Buffer::Write(unsafe { slice::from_raw_parts_mut(it.start().cast(), it.size) })),
    });
    let arguments = &arguments.collect::<Vec<_>>();
    let &Dispatch { groups, local_memory, .. } = launch;
    let bytecode = own::<Bytecode>(launch.executable);
    let found = bytecode
        .run(interpreter::Invocation { groups, local_memory, arguments, buffers: &mut buffers })
        .map_err(compile_error)?;
    // An earlier part of the same launch may have found one.
    faults.hazard = faults.hazard.take().or(found.map(|found| hazard::report(bytecode.name(), found)));
    Ok(())
}
