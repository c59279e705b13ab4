//! What modules declare, and what Intel's GPU compiler makes of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{child_says, scratch};

#[kernel]
fn apart<T: Real>(item: Item, a: T, x: &mut [T]) {
    x[item.id()] = a * x[item.id()] + x[0];
}

#[kernel(contract)]
fn fused(item: Item, a: f32, x: &mut [f32]) {
    x[item.id()] = a * x[item.id()] + x[0];
}

#[kernel]
fn grouped(item: NdItem, x: &[Atomic<f64>]) {
    x[0].fetch_add(item.sub_group().shift_left(x[1].load(), 1));
}

#[test]
fn program() -> sycl_rs::Result<()> {
    let queue = Queue::new()?;
    queue.parallel_for(1, apart(2.0_f32, &mut Buffer::zeroed(1)))?;
    queue.parallel_for(1, fused(2.0, &mut Buffer::zeroed(1)))?;
    queue.parallel_for(NdRange::new(32, 32), grouped(&mut Buffer::zeroed(2)))?;
    queue.wait()
}

static DUMP: LazyLock<PathBuf> = LazyLock::new(|| {
    let dump = scratch(env!("CARGO_TARGET_TMPDIR"), "machine-code");
    child_says(
        "machine_code::program",
        &[("SYCL_RS_DEVICE", "level-zero"), ("SYCL_RS_DUMP", dump.to_str().unwrap())],
        &[],
    );
    dump
});

/// The one file in a folder whose name has this start and this end.
fn file(folder: &Path, start: &str, end: &str) -> PathBuf {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let [name] = &Vec::from_iter(names.filter(|name| name.starts_with(start) && name.ends_with(end)))[..] else {
        panic!("{} has not exactly one {start}*{end}", folder.display())
    };
    folder.join(name)
}

/// The mnemonics of the instructions whose result is an `f32`.
fn float_instructions(kernel: &str, gpu: &str) -> BTreeSet<String> {
    let folder = scratch(env!("CARGO_TARGET_TMPDIR"), &format!("{kernel}-{gpu}"));
    let mut ocloc = Command::new("ocloc");
    ocloc
        .args(["compile", "-spirv_input", "-device", gpu, "-file"])
        .arg(file(&DUMP, kernel, ".spv"))
        .current_dir(&folder);
    assert!(
        ocloc.env("IGC_ShaderDumpEnable", "1").env("IGC_DumpToCustomDir", &folder).output().unwrap().status.success()
    );

    let listing = fs::read_to_string(file(&folder, "OCL", ".asm")).unwrap();
    let mnemonic = |line: &str| {
        // An optional predicate, the mnemonic, the execution size, and the destination with its type.
        let words = Vec::from_iter(line.split_whitespace().skip_while(|word| word.starts_with('(')));
        matches!(words[..], [_, _, destination, ..] if destination.ends_with(":f")).then(|| words[0].to_owned())
    };
    listing.lines().filter_map(mnemonic).collect()
}

#[test]
fn a_multiplication_and_an_addition_stay_apart_unless_contracted() {
    for gpu in ["pvc", "dg2"] {
        let (apart, fused) = (float_instructions("apart", gpu), float_instructions("fused", gpu));
        assert!(apart.contains("mul") && apart.contains("add") && !apart.contains("mad"), "{gpu}: {apart:?}");
        assert!(fused.contains("mad") && !fused.contains("mul"), "{gpu}: {fused:?}");
    }
}

#[test]
fn a_module_declares_only_what_its_kernel_uses() {
    let declared = |kernel| {
        let output = Command::new("spirv-dis").arg(file(&DUMP, kernel, ".spv")).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let names = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("OpCapability ").or(line.strip_prefix("; Version: ")));
        Vec::from_iter(BTreeSet::from_iter(names)).join(" ")
    };
    assert_eq!(declared("apart"), "1.0 Addresses Int64 Int8 Kernel");
    assert_eq!(
        declared("grouped"),
        "1.1 Addresses AtomicFloat64AddEXT Float64 Groups Int64 Int64Atomics Int8 Kernel SubgroupDispatch \
         SubgroupShuffleINTEL"
    );
}
