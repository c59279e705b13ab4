//! Tests that need Intel's OpenCL CPU runtime, the Level Zero loader with our test driver, PoCL 3.1, `spirv-dis` and
//! `ocloc`. `cargo xtask vendors` fetches them, and sets the environment that makes the first two the only drivers.
//! The tests in `hip` need ROCm's libraries, and a stage of their own runs them.

mod aspects;
mod gpu;
mod hip;
mod level_zero;
mod machine_code;
mod opencl;

/// The test driver's pose as a GPU without `f64`.
const ARC: (&str, &str) = ("TEST_DRIVER_POSE", "dg2");
const NO_LEVEL_ZERO: (&str, &str) = ("ZE_ENABLE_ALT_DRIVERS", "/nonexistent");
const NO_CUDA: (&str, &str) = ("CUDA_VISIBLE_DEVICES", "");
