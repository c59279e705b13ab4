//! What the tests need from Linux.

use std::fs;

/// NVIDIA's driver.
pub const CUDA: &str = "libcuda.so.1";
/// AMD's runtimes.
pub const HIP: [&str; 2] = ["libamdhip64.so.7", "libamdhip64.so.6"];
/// Level Zero's loader.
pub const LEVEL_ZERO: &str = "libze_loader.so.1";
/// OpenCL's loader.
pub const OPENCL: &str = "libOpenCL.so.1";
/// The variable that names a folder of drivers, for a program that calls [`use_library_path`](super::use_library_path).
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
/// The variables that lead to the user's caches, the first that counts first, each with the rest of the way.
pub const CACHE_HOMES: &[(&str, &str)] = &[("XDG_CACHE_HOME", ""), ("HOME", ".cache")];

/// The memory that this process holds now.
pub fn resident_bytes() -> usize {
    status_bytes("VmRSS:")
}

/// The most memory that this process has held.
pub fn peak_bytes() -> usize {
    status_bytes("VmHWM:")
}

/// Makes [`peak_bytes`] the same as [`resident_bytes`], for as long as the result lives.
pub fn reset_peak() -> Vec<u8> {
    fs::write("/proc/self/clear_refs", "5").unwrap();
    Vec::new()
}

fn status_bytes(field: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

/// The names of this process's threads.
pub fn thread_names() -> Vec<String> {
    let files = fs::read_dir("/proc/self/task").unwrap().flatten().map(|task| task.path().join("comm"));
    files.flat_map(fs::read_to_string).collect()
}
