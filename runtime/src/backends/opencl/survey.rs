//! Asks a device what it can do. A version string proves nothing: NVIDIA's says 3.0, and it takes no SPIR-V.

use opencl3::device::{self as cl, Device};
use sycl_rs_codegen::spirv::{FloatAtomics, SubGroups};

use super::During;
use crate::backends::spirv::{Floats, ITEMS_PER_UNIT, Survey};
use crate::base::{Aspect, Result};
use crate::driver::{Backend, Identity, Limits, Obstacle};

// The queries of extensions, which opencl3 does not name.
const SUB_GROUP_SIZES: u32 = 0x4108;
const UNIFIED_MEMORY: [u32; 4] = [0x4190, 0x4191, 0x4192, 0x4194];
const F32_ATOMICS: u32 = 0x4231;
const F64_ATOMICS: u32 = 0x4232;

struct Questions<'a> {
    platform: &'a str,
    device: &'a Device,
    extensions: String,
    /// The versions of SPIR-V, and of other languages, that it takes.
    languages: String,
}

pub(super) fn survey(platform: &str, device: &Device) -> Result<Survey, Obstacle> {
    let name = ask(device.name())?.trim().to_owned();
    // A device from before OpenCL 2.1 does not know the question.
    let languages = device.il_version().unwrap_or_default();
    let refuse = |lack: &str, remedy| Err(Obstacle::new(format!("{name}, of {platform}, {lack}"), remedy));
    if !languages.contains("SPIR-V") {
        let remedy = match ask(device.vendor_id())? {
            0x10de => "Use this GPU through `cuda`",
            _ => "Install a driver that does, such as Intel's, or a PoCL that was built with SPIR-V",
        };
        return refuse("takes no SPIR-V", remedy);
    }
    if !ask(device.available())? || !ask(device.compiler_available())? {
        return refuse("is not available, or has no compiler", "Check it with `clinfo`");
    }
    if ask(device.address_bits())? != 64 || !ask(device.endian_little())? {
        return refuse("is not a 64-bit little-endian device", "Use another device");
    }
    Ok(Questions { platform, device, extensions: ask(device.extensions())?, languages }.survey(name)?)
}

fn ask<T>(answer: opencl3::Result<T>) -> Result<T> {
    answer.during("a device query")
}

impl Questions<'_> {
    fn survey(&self, name: String) -> Result<Survey> {
        let device = self.device;
        let kind = match ask(device.dev_type())? {
            kind if kind & cl::CL_DEVICE_TYPE_GPU != 0 => Aspect::Gpu,
            kind if kind & cl::CL_DEVICE_TYPE_CPU != 0 => Aspect::Cpu,
            _ => Aspect::Accelerator,
        };
        let driver = format!("{} {}", self.platform, ask(device.driver_version())?);
        let identity = Identity { name, vendor: ask(device.vendor())?, driver, backend: Backend::OpenCl };
        let compute_units = ask(device.max_compute_units())? as usize;
        let limits = Limits {
            compute_units,
            resident_items: compute_units * ITEMS_PER_UNIT,
            work_group_size: ask(device.max_work_group_size())?.min(ask(device.max_work_item_sizes())?[0]),
            local_memory: ask(device.local_mem_size())? as usize,
            private_memory: Limits::PRIVATE_MEMORY,
            global_memory: ask(device.global_mem_size())? as usize,
            buffer_size: ask(device.max_mem_alloc_size())? as usize,
            parameters: ask(device.max_parameter_size())?,
            groups: [i32::MAX as u32; 3],
            items: isize::MAX as usize,
        };
        // Emulated `f64` shows here, and not among the extensions.
        let double = device.double_fp_config().unwrap_or(0);
        let [host, on_device, shared, system] =
            UNIFIED_MEMORY.map(|query| self.bits("cl_intel_unified_shared_memory", query));
        Ok(Survey {
            identity,
            limits,
            vendor_id: ask(device.vendor_id())?,
            kind,
            is_integrated: device.host_unified_memory().unwrap_or(false),
            fp16: self.has("cl_khr_fp16"),
            fp32: self.floats(ask(device.single_fp_config())?, F32_ATOMICS)?,
            fp64: (double != 0).then(|| self.floats(double, F64_ATOMICS)).transpose()?,
            atomic64: self.has("cl_khr_int64_base_atomics") && self.has("cl_khr_int64_extended_atomics"),
            profiling: ask(device.queue_on_host_properties())? & opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE != 0,
            sub_groups: self.sub_groups(kind)?,
            // Program-scope variables and generic pointers are both part of OpenCL 2, which lacks the query for the
            // latter.
            generic_pointers: device.max_global_variable_size().is_ok_and(|size| size > 0)
                && device.generic_address_space_support().unwrap_or(true),
            unified_memory: [host?, on_device?, shared?, system?],
        })
    }

    fn has(&self, extension: &str) -> bool {
        self.extensions.split_whitespace().any(|listed| listed == extension)
    }

    /// The answer to an extension's query, as 64-bit words. There are none without the extension.
    fn words(&self, extension: &str, query: u32) -> Result<Vec<u64>> {
        let bytes = if self.has(extension) { ask(self.device.get_data(query))? } else { Vec::new() };
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect())
    }

    fn bits(&self, extension: &str, query: u32) -> Result<u64> {
        Ok(self.words(extension, query)?.first().copied().unwrap_or(0))
    }

    fn floats(&self, config: u64, atomics: u32) -> Result<Floats> {
        let has = |bits| config & bits == bits;
        Ok(Floats {
            is_ieee: has(cl::CL_FP_DENORM | cl::CL_FP_INF_NAN | cl::CL_FP_ROUND_TO_NEAREST),
            is_soft: has(cl::CL_FP_SOFT_FLOAT),
            rounded_division: has(cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            atomics: FloatAtomics(self.bits("cl_ext_float_atomics", atomics)? as u32),
        })
    }

    /// `cl_khr_subgroups` is no guide: Intel's CPU runtime and Arc GPUs have sub-groups without listing it.
    fn sub_groups(&self, kind: Aspect) -> Result<Result<(SubGroups, Vec<u32>), String>> {
        let sizes = self.words("cl_intel_required_subgroup_size", SUB_GROUP_SIZES)?;
        let sizes: Vec<_> = sizes.into_iter().map(|size| size as u32).collect();
        let has_khronos = self.has("cl_khr_subgroup_shuffle") && self.has("cl_khr_subgroup_ballot");
        Ok(if self.platform == "Portable Computing Language" && kind == Aspect::Cpu {
            Err("PoCL lists sub-groups, but gives wrong results in a short one and after a branch".into())
        } else if sizes.is_empty() {
            Err("Its driver does not let a kernel choose a sub-group size".into())
        } else if has_khronos && self.languages.contains("SPIR-V_1.3") {
            Ok((SubGroups::Khronos, sizes))
        } else if self.has("cl_intel_spirv_subgroups") {
            Ok((SubGroups::Intel, sizes))
        } else {
            Err("Its driver has no shuffle or no ballot".into())
        })
    }
}
