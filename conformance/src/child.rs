//! Tests of what a program does in another environment, which run their own executable again.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A command that runs this program again. An emulator that has to start it names itself in `SYCL_RS_TEST_EMULATOR`.
pub fn this_program() -> Command {
    let mut words = env::var_os("SYCL_RS_TEST_EMULATOR").into_iter().chain([env::current_exe().unwrap().into()]);
    let mut command = Command::new(words.next().expect("the program is there"));
    command.args(words);
    command
}

/// Runs the test named `program` in a new process, and checks that it passes and prints all of `words`. Returns all
/// that it prints. It starts with no device chosen, and with no dump but the one that our HIP runtime needs.
#[track_caller]
pub fn child_says(program: &str, variables: &[(&str, &str)], words: &[&str]) -> String {
    let mut command = this_program();
    command.args(["--exact", program, "--nocapture"]).env_remove("SYCL_RS_DEVICE").env_remove("SYCL_RS_DUMP");
    // Our HIP runtime reads its kernels from a dump.
    command.envs(env::var_os("TEST_HIP_DUMP").map(|dump| ("SYCL_RS_DUMP", dump)));
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    words.iter().for_each(|word| assert!(text.contains(word), "`{word}` is not in: {text}"));
    text
}

/// As [`child_says`], with one more variable, on the device that has been chosen for this process.
#[track_caller]
pub fn child_on_same_device(program: &str, variable: (&str, &str)) -> String {
    let device = env::var("SYCL_RS_DEVICE").ok();
    let device = device.as_deref().map(|device| ("SYCL_RS_DEVICE", device));
    child_says(program, &Vec::from_iter(device.into_iter().chain([variable])), &[])
}

/// An empty folder of this name in `parent`.
pub fn scratch(parent: &str, name: &str) -> PathBuf {
    let folder = Path::new(parent).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}
