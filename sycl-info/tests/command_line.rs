//! The program as a user runs it, on a machine with no driver.

use std::process::Command;

use serde_json::{Value, json};

/// The exit status, and what was printed to standard output and to standard error.
fn run(args: &[&str]) -> (i32, String, String) {
    let hidden =
        [("CUDA_VISIBLE_DEVICES", ""), ("OCL_ICD_VENDORS", "/nonexistent"), ("ZE_ENABLE_ALT_DRIVERS", "/nonexistent")];
    let output = Command::new(env!("CARGO_BIN_EXE_sycl-info")).args(args).envs(hidden).output().unwrap();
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
        "cuda  left out",
        "  remedy           To use",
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
    let left_out = listing["left_out"].as_array().unwrap();
    assert_eq!(Vec::from_iter(left_out.iter().map(|entry| &entry["backend"])), ["cuda", "level-zero", "opencl"]);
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
        (&["--html"], "not provided:\n  --matrix"),
        (&["--matrix", "--html", "--json"], "'--html' cannot be used with '--json'"),
    ] {
        let (status, text, errors) = run(args);
        assert!(status == 2 && text.is_empty() && errors.contains(why) && errors.contains("Usage:"), "{errors}");
    }
    assert!(printed(&["--help"]).contains("Usage: sycl-info"));
}
