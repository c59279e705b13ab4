//! The program as a user runs it, on a machine with no driver.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

fn command(args: &[&str]) -> Command {
    let hidden = [
        ("CUDA_VISIBLE_DEVICES", ""),
        ("HIP_VISIBLE_DEVICES", "-1"),
        ("OCL_ICD_VENDORS", "/nonexistent"),
        ("ZE_ENABLE_ALT_DRIVERS", "/nonexistent"),
    ];
    let mut command = Command::new(env!("CARGO_BIN_EXE_sycl-info"));
    command.args(args).envs(hidden);
    command
}

/// The exit status, and what was printed to standard output and to standard error.
fn run(args: &[&str]) -> (i32, String, String) {
    let output = command(args).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn printed(args: &[&str]) -> String {
    let (status, text, errors) = run(args);
    assert_eq!(status, 0, "{errors}");
    text
}

#[test]
fn devices_are_listed_with_what_is_left_out() {
    let text = printed(&[]);
    for line in [
        "cpu:0  ",
        "check:0  sycl-rs interpreter",
        "  local memory     64 KiB",
        "  matrix unit      none in use",
        "cuda  left out",
        "  remedy           ",
    ] {
        assert!(text.contains(line), "`{line}` is not in: {text}");
    }
    assert!(text.lines().all(|line| line.len() <= 100), "{text}");
}

#[test]
fn json_has_the_same() {
    let listing: Value = serde_json::from_str(&printed(&["--json"])).unwrap();
    assert_eq!(listing["devices"][0]["selector"], "cpu:0");
    let device = &listing["devices"][1];
    assert_eq!((&device["selector"], &device["local_memory_size"]), (&json!("check:0"), &json!(65536)));
    assert_eq!(device["aspects"].as_array().unwrap()[..4], ["Emulated", "Fp64", "Atomic64", "SubGroups"]);
    assert_eq!(device["matrix_combinations"], json!([]));
    let left_out = listing["left_out"].as_array().unwrap();
    // Apple's OpenCL cannot be hidden, and each of its devices is left out.
    let mut backends = Vec::from_iter(left_out.iter().map(|entry| &entry["backend"]));
    backends.dedup();
    assert_eq!(backends, ["cuda", "hip", "level-zero", "opencl"]);
    assert!(left_out.iter().all(|entry| entry["reason"].is_string() && entry["remedy"].is_string()));
}

#[test]
fn the_matrix_has_three_formats() {
    let markdown = printed(&["--matrix"]);
    assert!(
        markdown.starts_with("| feature | ")
            && markdown.contains(" (cpu:0) | sycl-rs interpreter (check:0) |\n|---|---|---|\n"),
        "{markdown}"
    );
    assert!(markdown.lines().skip(2).all(|row| row.ends_with(" | emulated |")), "{markdown}");

    let html = printed(&["--html", "--matrix"]);
    assert!(html.starts_with("<!DOCTYPE html>") && html.ends_with("</table>\n</html>\n"), "{html}");
    assert_eq!(html.matches("<td class=\"emulated\">emulated</td>").count(), markdown.matches("| emulated").count());

    let matrix: Value = serde_json::from_str(&printed(&["--matrix", "--json"])).unwrap();
    assert_eq!(
        [0, 1].map(|device| &matrix["devices"][device]["features"]["sub_group_shuffles"]),
        ["native", "emulated"]
    );
}

#[test]
fn a_wrong_command_line_is_explained() {
    for (args, why) in [
        (&["--jsno"][..], "unexpected argument '--jsno'"),
        (&["--report", "--json"], "cannot be used with"),
        (&["--html"], "not provided:\n  --matrix"),
        (&["--matrix", "--html", "--json"], "'--html' cannot be used with '--json'"),
    ] {
        let (status, text, errors) = run(args);
        assert!(status == 2 && text.is_empty() && errors.contains(why) && errors.contains("Usage:"), "{errors}");
    }
    assert!(printed(&["--help"]).contains("Usage: sycl-info"));
}

#[test]
fn a_report_has_the_devices_the_probes_and_the_versions() {
    let folder = tempfile::tempdir().unwrap();
    let output = command(&["--report"]).current_dir(&folder).output().unwrap();
    assert!(
        output.status.success() && output.stdout.ends_with(b"The report is in sycl-rs-report.json.\n"),
        "{output:?}"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let report: Value = serde_json::from_slice(&fs::read(folder.path().join("sycl-rs-report.json")).unwrap()).unwrap();
    assert_eq!(report["versions"]["sycl-rs"], env!("CARGO_PKG_VERSION"));
    assert_eq!(report["versions"]["architecture"], env::consts::ARCH);
    assert!(report["devices"][0]["driver_version"].as_str().unwrap().contains("with LLVM "), "{report}");
    assert_eq!(report["probes"][1]["features"]["panics"], "emulated");
    assert_eq!(report["left_out"][0]["backend"], "cuda");

    let (status, _, errors) = run(&["--report", folder.path().join("absent/report").to_str().unwrap()]);
    assert!(status == 1 && errors.contains("cannot write") && errors.contains("absent"), "{errors}");
}

#[test]
fn a_report_has_nothing_personal() {
    let (folder, user, host) =
        (tempfile::tempdir().unwrap(), whoami::fallible::username().unwrap(), whoami::fallible::hostname().unwrap());
    let (home, file) = (folder.path().join("Ada Lovelace"), folder.path().join("report"));
    let report = |llvm: &Path| {
        let mut command = command(&["--report"]);
        command.arg(&file).env("HOME", &home).env("USERPROFILE", &home).env("SYCL_RS_LLVM", llvm);
        assert!(command.output().unwrap().status.success());
        fs::read_to_string(&file).unwrap()
    };
    // The reason for leaving `cpu` out has the path.
    let text = report(&home.join("secret project").join(format!("llvm.{user}.{host}.so")));
    assert!(text.contains("…/llvm.<user>.<") && !text.contains("secret"), "{text}");
    for text in [text, report(&home)] {
        let private = ["Ada", "Lovelace", folder.path().file_name().unwrap().to_str().unwrap()];
        assert!(private.iter().all(|word| !text.contains(word)) && !text.contains(&format!(".{host}.so")), "{text}");
    }
}
