//! The names of the vendors' libraries on each system, and how a user gets them.

const fn by_system<T: Copy>(linux: T, windows: T, macos: T) -> T {
    if cfg!(windows) {
        windows
    } else if cfg!(target_os = "macos") {
        macos
    } else {
        linux
    }
}

const NONE_FOR_MACOS: &str = "There is none for macOS, where kernels run on `cpu`";

pub(crate) const CUDA: &str = by_system("libcuda.so.1", "nvcuda.dll", "libcuda.dylib");
pub(crate) const GET_CUDA: &str = {
    let install = "To use an NVIDIA GPU, install its driver; no CUDA toolkit is needed";
    by_system(install, install, NONE_FOR_MACOS)
};
pub(crate) const REPAIR_CUDA: &str = by_system(
    "If it is the CUDA toolkit's stub, take its `stubs` folder out of LD_LIBRARY_PATH; otherwise update NVIDIA's driver",
    "Update NVIDIA's driver",
    NONE_FOR_MACOS,
);

/// The runtimes of ROCm 7 and 6.
pub(crate) const HIP: [&str; 2] =
    by_system(["libamdhip64.so.7", "libamdhip64.so.6"], ["amdhip64_7.dll", "amdhip64_6.dll"], ["libamdhip64.dylib"; 2]);
/// Versions 3 and 2 of ROCm's linker.
pub(crate) const COMGR: [&str; 2] = by_system(
    ["libamd_comgr.so.3", "libamd_comgr.so.2"],
    ["amd_comgr_3.dll", "amd_comgr_2.dll"],
    ["libamd_comgr.dylib"; 2],
);
/// The variable that names ROCm's folder, and where the libraries are in that.
pub(crate) const ROCM: (&str, &str) = by_system(("ROCM_PATH", "lib"), ("HIP_PATH", "bin"), ("ROCM_PATH", "lib"));
pub(crate) const GET_HIP: &str = by_system(
    "To use an AMD GPU, install the HIP runtime of ROCm 6 or 7, and set ROCM_PATH if it is in an unusual place",
    "To use an AMD GPU, install AMD's graphics driver, which includes HIP",
    NONE_FOR_MACOS,
);
pub(crate) const CHECK_HIP: &str = by_system(
    "Check `rocminfo`, HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and that you may open /dev/kfd",
    "Check `hipInfo` and HIP_VISIBLE_DEVICES",
    NONE_FOR_MACOS,
);

pub(crate) const LEVEL_ZERO: &str = by_system("libze_loader.so.1", "ze_loader.dll", "libze_loader.1.dylib");
pub(crate) const GET_LEVEL_ZERO: &str = by_system(
    "To use an Intel GPU, install Intel's compute runtime (libze-intel-gpu1) and the loader (libze1), and check that \
     you may open /dev/dri/renderD*",
    "To use an Intel GPU, install Intel's graphics driver, which includes the loader",
    NONE_FOR_MACOS,
);

/// The name is only for messages, since cl3 opens the library.
pub(crate) const OPENCL: &str = by_system("libOpenCL.so.1", "OpenCL.dll", "OpenCL.framework");
pub(crate) const GET_OPENCL: &str = by_system(
    "To use an Intel GPU or a CPU, install an OpenCL driver that takes SPIR-V, such as intel-opencl-icd or Intel's CPU \
     runtime",
    "To use an Intel GPU or a CPU, install an OpenCL driver that takes SPIR-V, such as Intel's graphics driver or its \
     CPU runtime",
    NONE_FOR_MACOS,
);
