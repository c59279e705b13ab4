//! Hands SPIR-V to the driver's compiler.

use std::sync::Mutex;

use opencl3::device::Device;
use opencl3::kernel::{CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, get_kernel_sub_group_info};
use opencl3::program::Program;
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::spirv::Target;

use super::{Context, During};
use crate::backends::spirv::{self, Signature};
use crate::base::{Error, ErrorKind, Result};
use crate::driver::Dump;
use crate::driver::cache::CacheEntry;

/// A built kernel.
pub(super) struct Function {
    /// The kernel's handle, which holds the arguments of a launch until that launch is enqueued.
    pub handle: Mutex<opencl3::kernel::Kernel>,
    pub signature: Signature,
}

impl Function {
    pub(super) fn load(context: &Context, kernel: &mut Kernel, target: &Target, dump: Option<&Dump>) -> Result<Self> {
        let mut emitted = kernel.clone();
        let (module, signature) = spirv::compile(&mut emitted, target, dump);
        let device = context.handle.default_device();
        let options = if target.rounded_division { "-cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
        let Some(program) = build(context, &emitted, &module, options, signature.needs_vectors)? else {
            return Self::load(context, kernel, &Target { may_not_vectorise: true, ..*target }, dump);
        };
        *kernel = emitted;
        let handle = opencl3::kernel::Kernel::create(&program, &kernel.symbol()).during("making a kernel")?;

        let (items, most) =
            (kernel.shape.items() as usize, handle.get_work_group_size(device).during("a kernel query")?);
        if items > most {
            let text = format!("the driver can run `{}` in work-groups of {most} items, not {items}", kernel.name);
            return Err(Error::launch(text));
        }
        signature.confirm_width(&kernel.name, || {
            let (query, local) =
                (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, signature.group_size.map(|items| items as usize));
            let answer =
                get_kernel_sub_group_info(handle.get(), device, query, size_of_val(&local), local.as_ptr().cast());
            Ok(usize::from(answer.during("a sub-group query")?) as u32)
        })?;
        Ok(Self { handle: Mutex::new(handle), signature })
    }
}

/// Builds a program from the cache's binary, or else from SPIR-V. There is none if the module needs vectors, and the
/// driver has not made any.
fn build(
    context: &Context,
    kernel: &Kernel,
    module: &[u8],
    options: &str,
    needs_vectors: bool,
) -> Result<Option<Program>> {
    let device = context.handle.default_device();
    let built = |mut program: Program| match program.build(&[device], options).during("its compiler") {
        Ok(()) => Ok(program),
        Err(error) => {
            Err(spirv::build_failure(&kernel.name, &error, &program.get_build_log(device).unwrap_or_default()))
        }
    };
    let about = Device::new(device);
    let [driver, identity @ ..] =
        [about.driver_version(), about.name(), about.vendor(), about.version(), about.extensions()].map(Result::ok);
    // Virtual machines give one name to processors that differ in their vectors.
    let entry = CacheEntry::new("binary", (module, options, &driver, identity, about.native_vector_width_float().ok()));
    // SAFETY: the device is the context's, and its driver has made the binary.
    let restore = |binary: &[u8]| unsafe { Program::create_from_binary(&context.handle, &[device], &[binary]) };
    if let Some(program) = entry.load(|binary| built(restore(binary).ok()?).ok()) {
        return Ok(Some(program));
    }
    let program = built(Program::create_from_il(&context.handle, module).during("reading SPIR-V")?)?;
    // Intel's CPU runtime can fail to vectorise a kernel and still report the sub-group size that the kernel requires.
    // Only the build log tells, and a ballot in such a kernel ends the process.
    if program.get_build_log(device).unwrap_or_default().contains("was not vectorized") {
        if kernel.has_ballots_or_shuffles() {
            let text =
                format!("the driver cannot vectorise `{}`, which has collectives; please report it", kernel.name);
            return Err(Error::new(ErrorKind::Compile, text));
        }
        if needs_vectors {
            return Ok(None);
        }
    }
    entry.store(format_args!("OpenCL driver {}", driver.unwrap_or_default()), || program.get_binaries().ok()?.pop());
    Ok(Some(program))
}
