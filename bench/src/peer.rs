//! Builds what to compare with. Its source is in ours, so that a packed copy needs only the compiler.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::Result;

/// Returns the path of a C++ program. `toolkit` is what provides the compiler.
pub(crate) fn build(name: &str, sources: &[(&str, &str)], command: &str, toolkit: &str) -> Result<PathBuf> {
    build_file(name, name, sources, &format!("{command} -o {name}"), toolkit)
}

/// Returns the path of a crate's dynamic library.
pub(crate) fn build_crate(name: &str, sources: &[(&str, &str)]) -> Result<PathBuf> {
    let library = format!("release/{}{name}{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    build_file(name, &library, sources, "cargo build --release --locked --target-dir .", "Rust")
}

/// Runs a command in a folder that has the sources, unless its `output` there is up to date.
fn build_file(name: &str, output: &str, sources: &[(&str, &str)], command: &str, toolkit: &str) -> Result<PathBuf> {
    let folder = env::current_exe()?.with_file_name(name);
    let output = folder.join(output);
    let is_current = |(name, text): &(&str, &str)| fs::read_to_string(folder.join(name)).is_ok_and(|old| old == *text);
    if sources.iter().all(is_current) && output.exists() {
        return Ok(output);
    }
    eprintln!("building {}", output.display());
    fs::create_dir_all(&folder)?;
    let _ = fs::remove_file(&output);
    sources.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    let (compiler, args) = command.split_once(' ').unwrap_or((command, ""));
    let status = Command::new(compiler).current_dir(folder).args(args.split_whitespace()).status();
    let status = status.map_err(|error| format!("cannot run `{compiler}`: {error}. Put {toolkit} on the PATH"))?;
    if status.success() { Ok(output) } else { Err(format!("`{compiler}` could not build {name}").into()) }
}
