//! Programs that end with work pending.

use std::{env, mem};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, child_on_same_device, each_device, slow_copy};

/// It leaves work pending only as the child of the test below.
#[test]
fn program() {
    each_device(|queue| {
        let (queue, x, mut y) = (Queue::on(queue.device())?, Buffer::from([5]), Buffer::zeroed(2));
        let launches = env::var("PENDING").map_or(0, |launches| launches.parse().unwrap());
        queue.single_task(slow_copy(1, &x, &mut y))?;
        assert_eq!(y.to_vec()?, [5, 1]);
        for _ in 0..launches {
            queue.single_task(slow_copy(200_000, &x, &mut y))?;
            queue.copy(&y, &mut Buffer::zeroed(2))?;
        }
        if launches > 1 {
            mem::forget(Gate::close(&queue)?);
            queue.single_task(slow_copy(1, &x, &mut y))?;
        }
        mem::forget(queue);
        Ok(())
    });
}

#[test]
fn a_program_exits_cleanly_with_work_pending() {
    for launches in ["1", "200"] {
        let said = child_on_same_device("exits::program", ("PENDING", launches));
        assert!(!said.contains("sycl-rs:"), "{said}");
    }
}
