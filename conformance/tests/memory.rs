//! Tests that watch the memory of their process, and so have one to themselves and take turns.

use std::alloc::System;
use std::sync::Mutex;

use cap::Cap;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, each_device, os};

const SIZE: usize = 64 << 20;

/// Counts what the program has allocated. Unlike the resident size, that does not depend on how far the program has run
/// ahead of a driver.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

static TURN: Mutex<()> = Mutex::new(());

#[test]
fn dropped_buffers_are_freed_without_a_wait() {
    let _turn = TURN.lock();
    each_device(|queue| {
        let mut sum = Buffer::<u8>::zeroed(1);
        let mut add = || {
            let input = Buffer::from(vec![1_u8; SIZE]);
            queue.single_task(lambda!(|| sum[0] += input[SIZE - 1])).map(drop)
        };
        add()?;
        let before = os::resident_bytes();
        (0..16).try_for_each(|_| add())?;
        assert!(os::resident_bytes().saturating_sub(before) < 4 * SIZE);
        assert_eq!(sum.to_vec()?, [17]);
        Ok(())
    });
}

/// What the whole process has taken of an NVIDIA GPU's memory. The other devices at hand have theirs in the host's.
fn gpu_bytes(queue: &Queue) -> sycl_rs::Result<usize> {
    type Query = extern "C" fn(&mut usize, &mut usize) -> i32;
    let (mut free, mut total) = (0, 0);
    if queue.device().backend() == Backend::Cuda {
        // SAFETY: the driver is open, the function has that type, and it adds no work.
        unsafe {
            let driver = libloading::Library::new(os::CUDA).unwrap();
            let query = *driver.get::<Query>("cuMemGetInfo_v2").unwrap();
            queue.native((), |_, ()| assert_eq!(query(&mut free, &mut total), 0))?;
        }
    }
    Ok(total - free)
}

#[test]
fn a_million_launches_leave_memory_flat() {
    #[kernel]
    fn add(x: &[u32], sum: &mut [u32]) {
        sum[0] += x[0] + 1;
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let (other, mut x, mut sum) = (Queue::on(queue.device())?, Buffer::zeroed(1), Buffer::zeroed(1));
        let mut after = |launches| {
            for launch in 0..launches {
                // Now and then there is a new buffer, and an order to keep with another queue.
                if launch % 100 == 0 {
                    x = Buffer::zeroed(1);
                    other.prefetch(&x)?;
                }
                queue.single_task(add(&x, &mut sum))?;
            }
            gpu_bytes(queue).map(|on_gpu| [os::resident_bytes(), on_gpu])
        };
        let sizes = (0..21).map(|_| after(50_000)).collect::<sycl_rs::Result<Vec<_>>>()?;
        for side in 0..2 {
            // A leak shows in most rounds, and a driver's queue that has reached a new length in few.
            let mut growth = Vec::from_iter(sizes.windows(2).map(|pair| pair[1][side].saturating_sub(pair[0][side])));
            growth.sort_unstable();
            assert!(growth[growth.len() / 2] < 8 * 50_000, "{sizes:?}");
        }
        assert_eq!(sum.to_vec()?, [1_050_000]);
        Ok(())
    });
}

#[test]
fn launches_that_keep_failing_leave_memory_flat() {
    #[kernel]
    fn fail(x: &mut [u32]) {
        x[1] = 1;
    }

    let _turn = TURN.lock();
    each_device(|queue| {
        let mut kept = Buffer::zeroed(1);
        let mut after = |launches| {
            (0..launches).try_for_each(|_| queue.single_task(fail(&mut kept)).map(drop))?;
            (0..launches).try_for_each(|_| queue.single_task(fail(&mut Buffer::zeroed(1))).map(drop))?;
            queue.depends_on(&Event::default())?.wait().map(|()| HEAP.allocated())
        };
        let (before, after) = (after(5000)?, after(25_000)?);
        // Each failure has a record of 256 bytes, so keeping them would take 12 MiB.
        assert!(after < before + (2 << 20), "from {before} to {after}");
        assert!(queue.wait().unwrap_err().to_string().contains("(59999 later commands failed too)"));
        Ok(())
    });
}

#[test]
fn a_queue_behind_a_task_that_never_ends_is_full_at_last() -> sycl_rs::Result<()> {
    let _turn = TURN.lock();
    let queue = Queue::new()?;
    let gate = Gate::close(&queue)?;
    let (taken, error) = (0..).find_map(|taken| Some((taken, queue.depends_on(&gate.event).err()?))).unwrap();
    assert_eq!((taken, error.kind()), ((1 << 18) - 1, sycl_rs::ErrorKind::Deadlock), "{error}");
    drop(gate);
    queue.depends_on(&Event::default())?.wait()
}

#[test]
fn the_cpu_device_copies_no_vector_and_keeps_nothing_for_each_item() -> sycl_rs::Result<()> {
    #[kernel]
    fn reverse_and_add(item: NdItem, x: &mut [u8], sum: &[Reducer<u64, Plus>]) {
        let (tile, own) = (item.local_array::<u8, 64>(), x[item.global_id()]);
        tile[item.local_id()] = own;
        item.barrier();
        x[item.global_id()] = own + tile[63 - item.local_id()];
        sum[0].combine(x[item.global_id()].into());
    }

    let _turn = TURN.lock();
    let queue = Queue::on(&Device::all().into_iter().find(|device| device.backend() == Backend::Cpu).unwrap())?;
    let growth = |len: usize| {
        let (mut x, mut sum) = (Buffer::from(vec![1_u8; len]), Buffer::zeroed(1));
        let (_ballast, before) = (os::reset_peak(), os::peak_bytes());
        queue.parallel_for(NdRange::new(len, 64), reverse_and_add(&mut x, &mut sum))?;
        assert_eq!(sum.to_vec()?, [2 * len as u64]);
        Ok::<_, sycl_rs::Error>(os::peak_bytes().saturating_sub(before))
    };
    // The first compiles the kernel and starts the threads.
    growth(SIZE / 10 / 64 * 64)?;
    assert!(growth(SIZE)? < SIZE / 8);
    Ok(())
}
