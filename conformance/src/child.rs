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
/// that it prints. It starts with no device chosen and no dump.
#[track_caller]
pub fn child_says(program: &str, variables: &[(&str, &str)], words: &[&str]) -> String {
    let mut command = this_program();
    command.args(["--exact", program, "--nocapture"]).env_remove("SYCL_RS_DEVICE").env_remove("SYCL_RS_DUMP");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    words.iter().for_each(|word| assert!(text.contains(word), "`{word}` is not in: {text}"));
    text
}

/// As [`child_says`], with one more variable, on the device that has been chosen for this process.
#[track_caller]
pub fn child_on_same_device(program: &str, variable: (&str, &str)) -> String {
    // Our HIP runtime reads its kernels from the dump.
    let inherited = [("SYCL_RS_DEVICE", "SYCL_RS_DEVICE"), ("SYCL_RS_DUMP", "TEST_HIP_DUMP")];
    let inherited = inherited.map(|(name, source)| (name, env::var(source).ok()));
    let inherited = inherited.iter().filter_map(|(name, value)| Some((*name, value.as_deref()?)));
    child_says(program, &Vec::from_iter(inherited.chain([variable])), &[])
}

/// An empty folder of this name in `parent`.
pub fn scratch(parent: &str, name: &str) -> PathBuf {
    let folder = Path::new(parent).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}
