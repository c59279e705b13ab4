//! Builds and runs the CUDA C++ yardstick. Its source is in this program, so that a packed copy needs only `nvcc`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Result;

const SOURCES: [(&str, &str); 2] = [
    ("yardstick.cu", include_str!("../yardstick/yardstick.cu")),
    ("harness.cuh", include_str!("../yardstick/harness.cuh")),
];
const FLAGS: &str = "-O3 -std=c++17 -arch=native --extended-lambda --expt-relaxed-constexpr -lcublas";

/// What the yardstick has printed.
pub(crate) struct Report {
    pub device: String,
    rows: String,
}

/// Runs some workloads. It fails if one of them gets a wrong result.
pub(crate) fn run<'a>(workloads: impl Iterator<Item = &'a str>) -> Result<Report> {
    let folder = env::current_exe()?.with_file_name("yardstick");
    build(&folder)?;
    let output = Command::new(folder.join("yardstick")).args(workloads).stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8(output.stdout)?;
    match text.split_once('\n') {
        Some((device, rows)) if output.status.success() => Ok(Report { device: device.into(), rows: rows.into() }),
        _ => Err(format!("the yardstick failed:\n{text}").into()),
    }
}

fn build(folder: &Path) -> Result<()> {
    let is_current = |(name, text): &(&str, &str)| fs::read_to_string(folder.join(name)).is_ok_and(|old| old == *text);
    if SOURCES.iter().all(is_current) && folder.join("yardstick").exists() {
        return Ok(());
    }
    eprintln!("building the yardstick in {}", folder.display());
    fs::create_dir_all(folder)?;
    let _ = fs::remove_file(folder.join("yardstick"));
    SOURCES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    let nvcc = Command::new("nvcc")
        .current_dir(folder)
        .args(["yardstick.cu", "-o", "yardstick"])
        .args(FLAGS.split(' '))
        .status();
    let status =
        nvcc.map_err(|error| format!("cannot run `nvcc`: {error}. The yardstick needs the CUDA toolkit on the PATH"))?;
    if status.success() { Ok(()) } else { Err("`nvcc` could not build the yardstick".into()) }
}

impl Report {
    /// The microseconds of one row.
    pub(crate) fn time(&self, workload: &str, variant: &str) -> Result<f64> {
        let time = |line: &str| {
            line.strip_prefix(workload)?.trim_start().strip_prefix(variant)?.split_whitespace().next()?.parse().ok()
        };
        self.rows
            .lines()
            .find_map(time)
            .ok_or_else(|| format!("the yardstick has no row `{workload}`, `{variant}`").into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rows_are_found_by_both_names() {
        let rows = "dot            shuffles + atomic           690.5 us      3110 GB/s     ok\n\
                    dot            cuBLAS                      698.0 us      3077 GB/s     ok\n";
        let report = super::Report { device: String::new(), rows: rows.into() };
        assert_eq!(report.time("dot", "cuBLAS").unwrap(), 698.0);
        assert!(report.time("triad", "cuBLAS").is_err());
    }
}
