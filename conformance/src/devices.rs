//! Runs a test on every device.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

use sycl_rs::{Aspect, Backend, CheckOptions, Device, Error, ErrorKind, Queue, Result};

/// Every device, or only the one that `SYCL_RS_DEVICE` names. If that one is missing, every test fails.
static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let devices = match std::env::var_os("SYCL_RS_DEVICE") {
        Some(_) => vec![Queue::new().expect("the chosen device is there").device().clone()],
        None => Device::all(),
    };
    let names: Vec<_> =
        devices.iter().map(|device| format!("{device} at widths {:?}", device.sub_group_sizes())).collect();
    announce(&format!("running on {}", names.join(", and ")));
    devices
});

/// Prints a line that the test runner does not capture.
fn announce(text: &str) {
    std::io::stderr().write_all(format!("conformance: {text}\n").as_bytes()).expect("standard error is open");
}

/// Whether the driver runs kernels. In its capture mode, which this variable of its own turns on, Intel's does not.
pub fn kernels_run() -> bool {
    std::env::var_os("SetCommandStreamReceiver").is_none()
}

/// Takes a test as far as its first wrong result. An error that no wrong result explains still fails it, even if the
/// test has unwrapped that.
fn ignoring_results(test: impl FnOnce() -> Result<()>) -> Result<()> {
    const ERRORS: [&str; 4] = ["driver failed", "cannot build", "please report it", "` uses "];
    let is_error = |message: &String| ERRORS.iter().any(|error| message.contains(error));
    match panic::catch_unwind(AssertUnwindSafe(test)) {
        Ok(Err(error)) if error.panic().is_some() || error.kind() == ErrorKind::OutOfMemory => Ok(()),
        Ok(outcome) => outcome,
        Err(panic) if panic.downcast_ref().is_some_and(is_error) => panic::resume_unwind(panic),
        Err(_) => Ok(()),
    }
}

/// Whether the error is the right answer of a device that lacks an aspect, or the work-groups of 1024 that tests use.
fn is_refusal(device: &Device, error: &Error) -> bool {
    let limit = device.max_work_group_size();
    error.missing_aspect().is_some_and(|aspect| !device.has(aspect))
        || limit < 1024 && error.to_string().ends_with(&format!("takes 1 to {limit} items"))
}

fn run(device: &Device, test: &impl Fn(&Queue) -> Result<()>) {
    // Shown only if the test fails.
    println!("on {device:?}");
    let run = || Queue::on(device).and_then(|queue| test(&queue).and_then(|()| queue.wait()));
    match if kernels_run() { run() } else { ignoring_results(run) } {
        Err(error) if is_refusal(device, &error) => {
            announce(&format!("REFUSED {}: {error}", std::thread::current().name().unwrap_or("a test")));
        }
        outcome => outcome.unwrap(),
    }
}

/// Runs a test with a queue on each device. A failure that the test leaves in the queue fails it. If the device
/// refuses a kernel for lack of an aspect or of room in a work-group, that is the right answer there, and is printed.
pub fn each_device(test: impl Fn(&Queue) -> Result<()>) {
    DEVICES.iter().for_each(|device| run(device, &test));
}

/// The same, once for each sub-group size, which the test is told.
pub fn each_width(test: impl Fn(&Queue, usize) -> Result<()>) {
    DEVICES.iter().for_each(|device| at_widths(device, device.sub_group_sizes(), &test));
}

/// As [`each_width`], for a test with many kernels. A device with a compiler, which takes long, gets only the width
/// that `turn` picks.
pub fn widths_in_turn(turn: usize, test: impl Fn(&Queue, usize) -> Result<()>) {
    for device in DEVICES.iter() {
        let widths = device.sub_group_sizes();
        let picked = std::slice::from_ref(&widths[turn % widths.len()]);
        at_widths(device, if device.has(Aspect::Emulated) { widths } else { picked }, &test);
    }
}

/// A queue on the same device, for a kernel that has a hazard on purpose.
pub fn unsanitized(queue: &Queue) -> Result<Queue> {
    let device = queue.device();
    if device.backend() != Backend::Check {
        return Queue::on(device);
    }
    let lenient = Device::check(&CheckOptions::like(device).sanitize(false))?;
    Queue::on(&lenient.with_sub_group_size(device.sub_group_size())?)
}

fn at_widths(device: &Device, widths: &[u32], test: &impl Fn(&Queue, usize) -> Result<()>) {
    for &width in widths {
        run(&device.with_sub_group_size(width).unwrap(), &|queue| test(queue, width as usize));
    }
}
