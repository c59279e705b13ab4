//! Lists the devices that sycl-rs can use and those that it cannot, or tries each feature on each device.

mod listing;
mod matrix;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use listing::Listing;
use matrix::Matrix;

/// Lists each device with its aspects and limits, and each driver or device that is left out, with the reason and the
/// remedy.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
struct Options {
    /// Run a small kernel for each feature on each device, and print whether it is native, emulated or absent there
    #[arg(long)]
    matrix: bool,
    /// Print the matrix as Markdown (the default)
    #[arg(long, group = "format", requires = "matrix")]
    markdown: bool,
    /// Print the matrix as an HTML page
    #[arg(long, group = "format", requires = "matrix")]
    html: bool,
    /// Print JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Write the devices, the results of --matrix and the versions to a file that you can send us. It has no user name,
    /// host name or folder
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "sycl-rs-report.json")]
    #[arg(conflicts_with_all = ["matrix", "format"])]
    report: Option<PathBuf>,
}

const EXIT_STATUS: &str =
    "The exit status is 1 if a feature gives a wrong result or fails, and 2 for a wrong command line.";

fn main() -> ExitCode {
    let Options { matrix, html, json, report, .. } = Options::parse();
    let matrix = match &report {
        None => matrix.then(Matrix::probe),
        Some(file) => match report::write(file) {
            Ok(matrix) => Some(matrix),
            Err(why) => {
                eprintln!("sycl-info: cannot write {}: {why}", file.display());
                return ExitCode::FAILURE;
            }
        },
    };
    let mut text = match &matrix {
        None if json => format!("{:#}\n", Listing::new().json()),
        None => Listing::new().to_string(),
        Some(matrix) if json => format!("{:#}\n", matrix.json()),
        Some(matrix) if html => matrix.html(),
        Some(matrix) => matrix.markdown(),
    };
    text.extend(report.map(|file| format!("\nThe report is in {}.\n", file.display())));
    let is_sound = matrix.as_ref().is_none_or(Matrix::is_sound);
    match io::stdout().write_all(text.as_bytes()) {
        Err(why) if why.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("sycl-info: cannot write the output: {why}");
            ExitCode::FAILURE
        }
        _ if is_sound => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
