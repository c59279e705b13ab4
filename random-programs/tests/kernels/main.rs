//! Runs random, race-free kernels whose items work together on every device, and compares them with a model.
//!
//! rustc would take hours over thousands of kernels, so a seed becomes a kernel at run time. The `generator` makes it,
//! and `quote` stands in for the macros. From there on it goes through the compiler and the runtime like any other.

mod generator;
mod kernel;
mod launch;
mod library;
mod model;
mod print;
mod quote;
#[expect(dead_code, reason = "the generator of device functions uses the rest")]
#[path = "../../generator/random.rs"]
mod random;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use sycl_rs::{Queue, Result};
use sycl_rs_conformance::each_device;

/// The seeds that `SYCL_RS_SEEDS` names.
fn chosen_seeds() -> Range<u64> {
    let Ok(text) = std::env::var("SYCL_RS_SEEDS") else { return 0..100 };
    let parse = |(first, end): (&str, &str)| Some(first.trim().parse().ok()?..end.trim().parse().ok()?);
    let seeds = text.split_once("..").and_then(parse).filter(|seeds| !seeds.is_empty());
    seeds.unwrap_or_else(|| panic!("SYCL_RS_SEEDS is `{text}`, and has to be a range of some seeds, such as `0..500`"))
}

/// Returns a report if the kernel of a seed does not do what the model does. The seed also picks the sub-group size.
fn compare(queue: &Queue, seed: u64, is_shown: bool) -> Result<Option<String>> {
    let widths = queue.device().sub_group_sizes();
    let width = widths[seed as usize % widths.len()];
    let kernel = Arc::new(generator::generate(seed));
    // With `--nocapture`, this tells which kernel has crashed or hung.
    if is_shown {
        println!("{kernel}")
    } else {
        println!("seed {seed}")
    }
    let expected = model::run(&kernel, width as usize);
    let fault = match launch::launch(&Queue::on(&queue.device().with_sub_group_size(width)?)?, &kernel, seed) {
        Err(error) if error.missing_aspect().is_some() => return Err(error),
        Err(error) => Some(error.to_string()),
        Ok(buffers) => buffers.iter().find_map(|(buffer, found)| {
            let expected = &expected[buffer.number];
            let wrong = Vec::from_iter((0..buffer.len).filter(|&index| found[index] != expected[index]));
            let first = *wrong.first()?;
            Some(format!("{buffer} is wrong at {wrong:?}; the first is {}, not {}", found[first], expected[first]))
        }),
    };
    let setting = format!("SYCL_RS_SEEDS={seed}..{} on {}, with sub-groups of {width}", seed + 1, queue.device());
    Ok(fault.map(|fault| format!("{setting}: {fault}\n\n{kernel}\n")))
}

fn compare_all(seeds: &[u64]) {
    let reports = RefCell::new(Vec::new());
    each_device(|queue| {
        for &seed in seeds {
            reports.borrow_mut().extend(compare(queue, seed, seeds.len() == 1)?);
        }
        Ok(())
    });
    let reports = reports.into_inner();
    assert!(reports.is_empty(), "{} launches went wrong:\n\n{}", reports.len(), reports.join("\n"));
}

#[test]
fn random_kernels_agree_with_the_model() {
    compare_all(&Vec::from_iter(chosen_seeds()));
}

/// Without their guards, the first of these meets LLVM's fault on `cpu`, and the next four those of Intel's CPU runtime. The
/// last has a parameter that only `cpu` finds unused. A change to the generator needs new seeds here.
#[test]
fn random_kernels_agree_despite_known_faults() {
    compare_all(&[94, 105, 127, 262, 355, 6510]);
}

#[test]
fn the_kernels_have_every_kind_of_construct() {
    let texts = Vec::from_iter((0..400).map(|seed| generator::generate(seed).to_string()));
    let constructs = "local_array private input swap( *(if group().barrier sub_group().barrier while break continue \
        return fetch_add fetch_mul compare_exchange item.group().reduce broadcast sub_group().reduce _scan shuffle \
        ballot chunk split";
    for construct in constructs.split_whitespace() {
        let count = texts.iter().filter(|text| text.contains(construct)).count();
        assert!(count >= 4, "only {count} kernels have `{construct}`");
    }
}
