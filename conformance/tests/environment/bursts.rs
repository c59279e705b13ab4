//! Which launches a queue holds back to merge them.

use std::env;
use std::time::{Duration, Instant};

use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_conformance::os;

use crate::{ptx_in, ptx_of};

/// The name of the two kernels, once they are fused.
const FUSED: &str = "raise_flip";

#[kernel]
fn raise(item: Item, x: &mut [u8]) {
    x[item.id()] |= 1;
}

#[kernel]
fn flip(item: Item, x: &mut [u8]) {
    x[item.id()] ^= 2;
}

/// What the case runs, on the stand-in for the driver: a loop that does some work of its own after each launch.
#[test]
fn program() -> Result<()> {
    let Some(dump) = env::var_os("SYCL_RS_DUMP").filter(|_| env::var_os("FAKE_CUDA_BLOCKS").is_some()) else {
        return Ok(());
    };
    os::use_library_path();
    let (queue, mut x) = (Queue::new()?, Buffer::zeroed(1 << 27));
    let work = |event: Event| {
        drop(event);
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(20) {}
    };
    let start = Instant::now();
    while !ptx_in(&dump).contains(FUSED) && start.elapsed() < Duration::from_secs(60) {
        for _ in 0..10 {
            queue.parallel_for(x.len(), raise(&mut x)).map(work)?;
            queue.parallel_for(x.len(), flip(&mut x)).map(work)?;
        }
        queue.wait()?;
    }
    Ok(())
}

#[test]
fn long_launches_are_fused_although_the_program_pauses_between_them() {
    let ptx = ptx_of("bursts::program", "bursts", &[("SYCL_RS_TUNE", "off"), ("FAKE_CUDA_BLOCKS", "1000000")]);
    assert!(ptx.contains(FUSED), "{ptx}");
}
