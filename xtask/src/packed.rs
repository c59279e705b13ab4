//! Runs what [`pack`](crate::pack) has made, on a machine with a GPU and no Rust.

use std::env;
use std::process::Command;

use crate::pack::{BENCH, CUBLAS, INFO, LLVM, PROGRAMS, SUITES, TESTS};
use crate::process::{Run, announce};
use crate::{EXAMPLES, Result, USAGE};

/// The tests whose items work together.
const SHARING: [&str; 12] = [
    "absent::",
    "algorithms::",
    "async_copies::",
    "atomics::",
    "collectives::",
    "joint::",
    "joint_matrices::",
    "local_memory::",
    "masks::",
    "matmul::products",
    "reducers::",
    "shuffles::",
];

/// The tests that launch millions of items, which would take `racecheck` many minutes. Smaller tests run the same
/// library code.
const LARGE: [&str; 2] = ["any_length_and_type", "a_panic_stops_only"];

/// The tests that keep the GPU busy for long. `memcheck` runs one kernel at a time, so all other tests would wait for
/// minutes.
const LONG: [&str; 2] = ["overtake", "matmul::large"];

pub(crate) fn run(steps: &[&str]) -> Result {
    if !steps.iter().all(|step| ["test", "memcheck", "racecheck", "synccheck", "bench"].contains(step)) {
        return Err(USAGE.into());
    }
    let folder = env::current_exe()?.parent().ok_or("this program is in no folder")?.to_owned();
    if folder.join(LLVM).with_added_extension("xz").exists() {
        Command::new("tar").args(["--extract", "--file", PROGRAMS]).current_dir(&folder).run()?;
        Command::new("xz").args(["--decompress", "--force"]).arg(folder.join(LLVM).with_added_extension("xz")).run()?;
    }

    // Unless told otherwise, insist on the GPU, so that its absence is a failure and not a pass on `check`.
    let device = env::var_os("SYCL_RS_DEVICE").unwrap_or_else(|| "cuda".into());
    let on_device = |command: &mut Command| {
        command.env("SYCL_RS_LLVM", folder.join(LLVM)).env("SYCL_RS_DEVICE", &device).env("SYCL_RS_CACHE", "off").run()
    };
    let packed = |name: &str| Command::new(folder.join(name));
    for &step in steps {
        announce(step);
        match step {
            "test" => {
                on_device(&mut packed(INFO)).and_then(|()| on_device(packed(INFO).arg("--matrix")))?;
                SUITES.iter().try_for_each(|suite| on_device(packed(suite).arg("--quiet")))?;
                TESTS.iter().try_for_each(|test| on_device(packed(test).arg("--quiet")))?;
                EXAMPLES.iter().try_for_each(|example| on_device(&mut packed(example)))?;
            }
            "bench" => {
                on_device(packed(BENCH).arg("--chart=performance.svg"))?;
                on_device(packed(BENCH).arg("matrices"))?;
                on_device(packed(BENCH).arg("--first-launch"))?;
                on_device(&mut packed(CUBLAS))?;
            }
            tool => {
                let mut sanitizer = Command::new("compute-sanitizer");
                sanitizer.args(["--error-exitcode=1", "--tool", tool]).arg(folder.join(SUITES[0])).arg("--quiet");
                if tool == "memcheck" {
                    sanitizer.args(LONG.iter().flat_map(|test| ["--skip", test]));
                } else {
                    sanitizer.args(SHARING);
                }
                if tool == "racecheck" {
                    // It can hang when several threads wait for their streams at once.
                    sanitizer.arg("--test-threads=1").args(LARGE.iter().flat_map(|test| ["--skip", test]));
                }
                on_device(&mut sanitizer)?;
            }
        }
    }
    Ok(())
}
