//! The instructions that work on two numbers of 16 bits, which a tuned version gets on NVIDIA's GPUs.

use half::{bf16, f16};
use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_conformance::os;

use crate::ptx_of;

#[kernel]
fn axpy<T: Real>(item: Item, a: T, x: &[T], y: &mut [T]) {
    y[item.id()] = a * x[item.id()] + y[item.id()];
}

#[kernel]
fn middle(item: Item, x: &[u16], y: &[u16], z: &mut [u16]) {
    let (a, b) = (x[item.id()], y[item.id()]);
    z[item.id()] = a.min(b).max(a.max(b).min(z[item.id()]));
}

/// What the case runs, on the stand-in for the driver.
#[test]
fn program() -> Result<()> {
    os::use_library_path();
    let (queue, len) = (Queue::new()?, 4096);
    queue.parallel_for(len, axpy(f16::PI, &Buffer::zeroed(len), &mut Buffer::zeroed(len)))?;
    queue.parallel_for(len, axpy(bf16::PI, &Buffer::zeroed(len), &mut Buffer::zeroed(len)))?;
    queue.parallel_for(len, middle(&Buffer::zeroed(len), &Buffer::zeroed(len), &mut Buffer::zeroed(len)))?;
    queue.wait()
}

#[test]
fn a_threads_items_share_instructions_that_round_as_the_host_does() {
    let ptx = ptx_of("halves::program", "halves-90", &[("SYCL_RS_TUNE", "plan=0")]);
    for instruction in ["mul.rn.f16x2", "add.rn.f16x2", "mul.rn.bf16x2", "add.rn.bf16x2", "min.u16x2", "max.u16x2"] {
        assert!(ptx.contains(instruction), "`{instruction}` is not in: {ptx}");
    }
    assert!(!ptx.contains("fma."), "{ptx}");
}
