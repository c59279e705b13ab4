//! A test that watches the memory of its process, and so has one to itself.

use sycl_rs::prelude::*;
use sycl_rs_conformance::each_device;

fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

#[test]
fn dropped_buffers_are_freed_without_a_wait() {
    const SIZE: usize = 64 << 20;
    each_device(|queue| {
        let mut sum = Buffer::<u8>::zeroed(1);
        let mut add = || {
            let input = Buffer::from(vec![1_u8; SIZE]);
            queue.single_task(lambda!(|| sum[0] += input[SIZE - 1])).map(drop)
        };
        add()?;
        let before = resident_bytes();
        (0..16).try_for_each(|_| add())?;
        assert!(resident_bytes().saturating_sub(before) < 4 * SIZE);
        assert_eq!(sum.to_vec()?, [17]);
        Ok(())
    });
}
