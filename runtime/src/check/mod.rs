//! The `check` device: the compiler's interpreter, run on one thread.

mod hazard;
mod options;
mod variable;

use std::slice;
use std::sync::Mutex;

pub use hazard::{Hazard, Occurrence};
pub use options::CheckOptions;
use sycl_rs_codegen::interpreter::{self, Argument, Buffer, Program};
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::ptx::{self, Architecture};
use sycl_rs_codegen::spirv::{self, Target};

use crate::device::Physical;
use crate::discovery::{Candidates, Obstacle};
use crate::driver::{Driver, Executable, Launch, Param, Stream, own};
use crate::dump::Dump;
use crate::error::compile_error;
use crate::immediate::{Faults, Immediate};
use crate::{Device, Error, ErrorKind, Result, lock, setting};

pub(crate) fn discover() -> Result<Candidates, Obstacle> {
    let text = setting::words("SYCL_RS_CHECK").unwrap_or_default();
    let device = variable::parse(&text).and_then(|options| physical(&options));
    Ok(vec![device.map_err(|why| Obstacle::new(format!("SYCL_RS_CHECK={text}: {why}"), "Correct it or unset it"))])
}

fn physical(options: &CheckOptions) -> Result<Physical, String> {
    Ok(Physical::new(options.describe()?, Check { sanitizes: options.sanitize }))
}

impl Device {
    /// A `check` device with these options, whatever `SYCL_RS_CHECK` says. Equal options give the same device.
    ///
    /// # Errors
    /// [`ErrorKind::NoDevice`], if the options describe a device that cannot exist.
    #[doc(alias = "compute-sanitizer", alias = "racecheck", alias = "initcheck", alias = "synccheck")]
    pub fn check(options: &CheckOptions) -> Result<Self> {
        static MADE: Mutex<Vec<(CheckOptions, &Physical)>> = Mutex::new(Vec::new());
        let mut made = lock(&MADE);
        if let Some(&(_, device)) = made.iter().find(|(other, _)| other == options) {
            return Ok(device.into());
        }
        let refuse = |why| Error::new(ErrorKind::NoDevice, format!("no `check` device has these options: {why}"));
        let device: &Physical = Box::leak(Box::new(physical(options).map_err(refuse)?));
        made.push((options.clone(), device));
        Ok(device.into())
    }
}

struct Check {
    sanitizes: bool,
}

impl Driver for Check {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        // So that a GPU's code can be read and compiled on a machine that has none.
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
        Ok(Box::new(Program::new(kernel)))
    }

    fn stream(&self, _is_timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Immediate::new(interpret)))
    }

    fn sanitizes(&self) -> bool {
        self.sanitizes
    }
}

fn interpret(launch: &Launch, faults: &mut Faults) -> Result<()> {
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
        // SAFETY: the host's memory is initialised, and it is kept as a `Stretch` has to be.
        Param::Read(it) => add(Buffer::Read(unsafe { slice::from_raw_parts(it.start().cast(), it.size) })),
        // SAFETY: as above.
        Param::Write(it) => add(Buffer::Write(unsafe { slice::from_raw_parts_mut(it.start().cast(), it.size) })),
    });
    let arguments = &arguments.collect::<Vec<_>>();
    let &Launch { groups, local_memory, .. } = launch;
    let program = own::<Program>(launch.executable);
    let found = program
        .run(interpreter::Launch { groups, local_memory, arguments, buffers: &mut buffers })
        .map_err(compile_error)?;
    // An earlier part of the same launch may have found one.
    faults.hazard = faults.hazard.take().or(found.map(|found| hazard::report(program.name(), found)));
    Ok(())
}
