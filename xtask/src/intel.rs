//! Intel's GPUs, and the drivers that stand in for them.

use std::path::Path;

use crate::device::Device;
use crate::{Result, target, tools};

pub(crate) struct Gpu {
    /// The GPU's name in Intel's driver and in `ocloc`.
    pub name: &'static str,
    /// The numbers of slices, subslices per slice and execution units per subslice. The capture mode has no usable
    /// default.
    shape: &'static str,
    pub widths: &'static [u32],
    pub has_fp64: bool,
    /// Whether Debian 12's driver is too old for the GPU.
    pub is_recent: bool,
}

/// Iris Xe, Arc A770, Data Center GPU Max and Arc B580.
pub(crate) const GPUS: [Gpu; 4] = [
    Gpu { name: "tgllp", shape: "1x6x16", widths: &[8, 16, 32], has_fp64: false, is_recent: false },
    Gpu { name: "dg2", shape: "8x4x16", widths: &[8, 16, 32], has_fp64: false, is_recent: false },
    Gpu { name: "pvc", shape: "8x8x8", widths: &[16, 32], has_fp64: true, is_recent: false },
    Gpu { name: "bmg", shape: "5x4x8", widths: &[16, 32], has_fp64: true, is_recent: true },
];

/// Makes Intel's CPU runtime the only OpenCL driver, and our test driver the only one of Level Zero.
pub(crate) fn on_cpu_runtime(backend: &str) -> Result<Device> {
    Ok(validated(backend)
        .with("OCL_ICD_VENDORS", tools::intel_cpu()?)
        .with("LD_LIBRARY_PATH", tools::level_zero_loader()?)
        .with("ZE_ENABLE_ALT_DRIVERS", target().join("debug/liblevel_zero_test_driver.so")))
}

fn validated(backend: &str) -> Device {
    Device::new(backend).with("ZE_ENABLE_VALIDATION_LAYER", "1").with("ZE_ENABLE_PARAMETER_VALIDATION", "1")
}

impl Gpu {
    /// Our test driver, which runs kernels on the CPU.
    pub(crate) fn posed(&self) -> Result<Device> {
        Ok(self.name_for(on_cpu_runtime("level-zero")?))
    }

    /// Intel's real driver in its capture mode, which builds and launches kernels, but runs none.
    pub(crate) fn captured(&self, backend: &str) -> Result<Device> {
        let mut device = validated(backend)
            .with("NEOReadDebugKeys", "1")
            .with("SetCommandStreamReceiver", "1")
            .with("AUBDumpCaptureFileName", "/dev/null")
            .with("ProductFamilyOverride", self.name)
            .with("HardwareInfoOverride", self.shape)
            // A wait would otherwise spin on a time that only a running kernel writes.
            .with("EnableTimestampWaitForQueues", "0")
            .with("EnableTimestampWaitForEvents", "0");
        let libraries = if self.is_recent {
            let recent = tools::recent_intel_gpu()?;
            // Debian builds this driver without the library that writes captures, and it has no room for global heaps.
            device = device.with("UseAubStream", "0").with("UseExternalAllocatorForSshAndDsh", "0");
            device = device.with("NEO_CACHE_PERSISTENT", "0").through(recent.launcher());
            recent.libraries()
        } else {
            tools::system()?;
            device = device.with("LD_LIBRARY_PATH", tools::level_zero_loader()?);
            Path::new("/").join(tools::LIBRARIES)
        };
        let device = device.with("OCL_ICD_VENDORS", libraries.join("intel-opencl/libigdrcl.so"));
        Ok(self.name_for(device.with("ZE_ENABLE_ALT_DRIVERS", libraries.join("libze_intel_gpu.so.1"))))
    }

    fn name_for(&self, device: Device) -> Device {
        let device = device.with("TEST_DRIVER_POSE", self.name).noting(&format!("as {}", self.name));
        device.refusing(if self.has_fp64 { &[] } else { &["lacks Aspect::Fp64", "takes 1 to 512 items"] })
    }
}
