//! Tests of the Level Zero back end that the conformance suite does not cover.

use std::time::{Duration, Instant};

use sycl_rs::prelude::*;
use sycl_rs_conformance::child_says;

use crate::{ARC, NO_LEVEL_ZERO};

const DEVICE: (&str, &str) = ("SYCL_RS_DEVICE", "level-zero");
const POSE: &str = ARC.0;
const TRACE: (&str, &str) = ("TEST_DRIVER_TRACE", "");

/// Passes a buffer back and forth between two queues, with a panic now and then.
#[test]
fn program() {
    let run = || {
        let (queues, mut x) = ([Queue::new()?, Queue::new()?], Buffer::<u32>::zeroed(1));
        for (round, queue) in queues.iter().cycle().take(300).enumerate() {
            queue.single_task(lambda!(|| x[0] += 1))?;
            if round % 100 == 99 {
                let mut spoilt = Buffer::<u32>::zeroed(1);
                let event = queue.single_task(lambda!(|| spoilt[x[0] as usize] = 1))?;
                assert!(event.wait().is_err() && queue.wait().is_err());
            }
        }
        x.to_vec()
    };
    println!("{:?}", run().map_err(|error| (error.kind(), error)));
    Device::all().iter().for_each(Device::trim_memory_pool);
}

/// The list for copies and the compiled kernels last as long as the process.
#[test]
fn the_validation_layer_finds_no_leak() {
    let words = ["Ok([300])", "Check balance of create/destroy calls"];
    let report = child_says("level_zero::program", &[DEVICE, ("ZEL_ENABLE_BASIC_LEAK_CHECKER", "1")], &words);
    for line in report.lines().filter(|line| line.contains("LEAK")) {
        let is_lasting = ["zeModuleDestroy", "zeKernelDestroy"].iter().any(|call| line.contains(call))
            || line.contains("zeCommandListDestroy") && line.ends_with("= 1");
        assert!(is_lasting, "{report}");
    }
}

#[test]
fn a_failed_build_comes_with_its_log() {
    let words = ["Err((Compile, cannot build `lambda`", "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE", "out of registers"];
    child_says("level_zero::program", &[DEVICE, ("TEST_DRIVER_BUILD_LOG", "error: out of registers")], &words);
}

#[test]
fn a_loader_without_a_driver_is_left_out() {
    child_says("level_zero::program", &[DEVICE, NO_LEVEL_ZERO], &["NoDevice", "finds no driver", "libze-intel-gpu1"]);
}

/// The lines of the driver's trace that have a prefix, with the prefix removed.
fn traced<'t>(text: &'t str, start: &str) -> Vec<&'t str> {
    text.lines().filter_map(|line| line.split_once("driver: ")?.1.strip_prefix(start)).collect()
}

#[test]
fn atomics_reach_the_hosts_memory_only_where_it_has_them() {
    // The first place is that of the atomics, and the second that of a buffer which is written plainly.
    for (gpu, places) in [("pvc", "[Device, Host"), ("dg2", "[Device, Host"), ("bmg", "[Host, Host")] {
        let text = child_says("gpu::atomics_work_on_the_hosts_memory", &[DEVICE, TRACE, (POSE, gpu)], &[]);
        assert!(traced(&text, "launch on ")[0].starts_with(places), "{gpu}: {text}");
    }
}

#[test]
fn only_a_huge_buffer_gets_the_kernel_with_wide_offsets() {
    let text = child_says("gpu::a_part_of_a_huge_buffer_is_reached", &[DEVICE, TRACE, ARC], &[]);
    let (before, after) = text.split_once("launch on").unwrap();
    assert_eq!(traced(before, "build with "), ["``"]);
    assert_eq!(traced(after, "build with ").last(), Some(&"`-ze-opt-greater-than-4GB-buffer-required`"));
}

#[test]
fn large_copies_have_an_engine_of_their_own_and_lists_are_in_order_where_they_can_be() {
    let run = |gpu| child_says("gpu::copies_and_kernels_keep_their_order", &[DEVICE, TRACE, (POSE, gpu)], &[]);
    for (gpu, engine, is_in_order) in [("dg2", "copy", "false"), ("tgllp", "compute", "false"), ("bmg", "copy", "true")]
    {
        let text = run(gpu);
        let (copies, lists) = (traced(&text, "transfer of 4194304 on "), traced(&text, "list on engine "));
        assert!(!copies.is_empty() && copies.iter().all(|on| *on == engine), "{gpu}: {text}");
        assert!(lists.iter().all(|list| list.ends_with(is_in_order)), "{gpu}: {text}");
    }
}

/// Does what `CASE` says, on a device that misbehaves.
#[test]
fn trouble() -> sycl_rs::Result<()> {
    let (queue, mut x) = (Queue::new()?, Buffer::<u32>::zeroed(1));
    match std::env::var("CASE").as_deref() {
        Ok("pool") => {
            // The first buffer stays in the pool, where the second has no use for it.
            for mebibytes in [6, 8, 12] {
                let outcome = queue.malloc_device::<u8>(mebibytes << 20).and_then(|_| queue.wait());
                println!("{mebibytes} MiB: {:?}", outcome.map_err(|error| error.kind()));
            }
        }
        Ok("hang") => {
            let (event, start) = (queue.single_task(lambda!(|| x[0] = 1))?, Instant::now());
            while !event.is_finished() && start.elapsed() < Duration::from_secs(20) {
                std::thread::sleep(Duration::from_millis(10));
            }
            println!("finished: {}, {:?}", event.is_finished(), queue.wait());
        }
        Ok("group") => {
            println!("{:?}", queue.kernel_info(&lambda!(|item: NdItem| x[0] = item.local_id() as u32))?);
        }
        _ => (0..3).try_for_each(|rank| Queue::for_rank(rank).map(|queue| println!("{rank}: {}", queue.device())))?,
    }
    Ok(())
}

#[test]
fn the_pool_makes_room_although_the_driver_backs_memory_late() {
    let words = ["6 MiB: Ok", "8 MiB: Ok", "12 MiB: Err(OutOfMemory)"];
    child_says("level_zero::trouble", &[DEVICE, ("CASE", "pool"), ("TEST_DRIVER_ROOM", "10000000")], &words);
}

#[test]
fn polling_finds_a_hang() {
    let words = ["finished: true", "ZE_RESULT_ERROR_DEVICE_LOST"];
    child_says("level_zero::trouble", &[DEVICE, ("CASE", "hang"), ("TEST_DRIVER_HANGS", "")], &words);
}

#[test]
fn kernel_info_finds_the_largest_group_that_the_driver_takes() {
    let variables = [DEVICE, ("CASE", "group"), ("TEST_DRIVER_GROUP_SIZE", "256")];
    child_says("level_zero::trouble", &variables, &["max_work_group_size: 256"]);
}

#[test]
fn ranks_pass_over_an_integrated_gpu() {
    let words = ["0: test driver posing as dg2", "1: test driver posing as pvc", "2: test driver posing as dg2"];
    child_says("level_zero::trouble", &[DEVICE, (POSE, "tgllp,dg2,pvc")], &words);
}
