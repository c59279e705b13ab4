//! Kernels that ask more than a device has, and choosing a device for them.

use std::path::Path;
use std::process::Command;

use sycl_rs::prelude::*;
use sycl_rs_conformance::child_says;

use crate::{ARC, NO_CUDA};

/// The line of the only `f64` in [`widened`].
const LINE: u32 = line!() + 4;

#[device]
fn widened(x: f32) -> f32 {
    (f64::from(x) * 0.1) as f32
}

#[kernel]
fn double(item: Item, x: &mut [f32]) {
    x[item.id()] = widened(x[item.id()]);
}

/// A kernel whose only `f64` disappears once constants are folded.
#[kernel]
fn single<T: Real>(item: Item, x: &mut [T]) {
    x[item.id()] /= T::from_f64(2.0);
}

/// Tries each kernel on the default device, and prints what happens.
#[test]
fn program() -> sycl_rs::Result<()> {
    let (queue, mut x) = (Queue::new()?, Buffer::from([20.0_f32, 1.0]));
    println!("emulated: {}", queue.device().has(Aspect::Fp64Emulated));
    let report = |name: &str, launch: sycl_rs::Result<Event>| match launch {
        Ok(_) => println!("{name} runs"),
        Err(error) => println!("{name}: {:?} {:?}: {error}", error.kind(), error.missing_aspect()),
    };
    report("double", queue.parallel_for(1, double(&mut x)));
    report("single", queue.parallel_for(1, single(&mut x)));
    println!("x is {}", x.to_vec()?[0].round());

    let chosen = |queue: sycl_rs::Result<Queue>| {
        queue.map_or_else(|error| error.to_string(), |queue| queue.device().backend().to_string())
    };
    println!("for single: {}", chosen(Queue::for_kernel(&single(&mut x))));
    println!("for double: {}", chosen(Queue::for_kernel(&double(&mut x))));
    println!("for 64 lanes: {}", chosen(Queue::for_kernel(&lambda!(sub_group_size = 64, |_: NdItem| x[0] = 0.0))));
    let tile = Local::<u8>::new(100 << 10);
    println!("for a large tile: {}", chosen(Queue::for_kernel(&lambda!(|item: NdItem| tile[item.local_id()] = 0))));
    println!("with Fp64: {}", chosen(Queue::with_aspects(&[Aspect::Fp64])));
    println!("with both: {}", chosen(Queue::with_aspects(&[Aspect::Gpu, Aspect::Fp64])));
    Ok(())
}

#[test]
fn without_fp64_one_kernel_runs_and_the_other_names_its_line() {
    let place = format!("kernel `double` uses `f64` at {}:{LINE}:", file!());
    let refusal = ["double: Unsupported Some(Fp64)", &place, "dg2 (level-zero) lacks Aspect::Fp64"];
    let remedies = ["NEO_FP64_EMULATION=1", "OverrideDefaultFP64Settings=1", "IGC_EnableDPEmulation=1"];
    child_says("aspects::program", &[NO_CUDA, ARC], &[&refusal[..], &remedies, &["single runs", "x is 10"]].concat());
}

#[test]
fn emulated_fp64_runs_and_says_so() {
    let words = ["double runs", "x is 1\n", "with both: level-zero"];
    assert!(child_says("aspects::program", &[NO_CUDA], &words).contains("emulated: false"));
    assert!(child_says("aspects::program", &[NO_CUDA, (ARC.0, "dg2-emulating")], &words).contains("emulated: true"));
}

#[test]
fn a_queue_takes_the_best_device_that_will_do() {
    let choices =
        ["for single: level-zero", "for double: cpu", "for 64 lanes: cpu", "for a large tile: cpu", "with Fp64: cpu"];
    let none = ["with both: no device will do", "(level-zero) lacks Aspect::Fp64", "(opencl) lacks Aspect::Gpu"];
    child_says("aspects::program", &[NO_CUDA, ARC], &[&choices[..], &none].concat());

    let named = [NO_CUDA, ARC, ("SYCL_RS_DEVICE", "level-zero")];
    child_says("aspects::program", &named, &["for double: SYCL_RS_DEVICE=level-zero: no device will do"]);
}

#[test]
fn the_matrix_tells_native_from_emulated_and_absent() {
    let sycl_info = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug/sycl-info");
    let output = Command::new(sycl_info).arg("--matrix").envs([NO_CUDA, ARC]).output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{table}");
    for row in [
        "| f64 with the host's bits | absent | native | native | emulated |",
        "| f32 atomic add | native | emulated | native | emulated |",
        "| short sub-groups | native | native | native | emulated |",
    ] {
        assert!(table.contains(row), "{table}");
    }
}
