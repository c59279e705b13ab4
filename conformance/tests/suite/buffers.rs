//! Parts of buffers, and the host's access to them.

use std::mem;

use ndarray::{Array, array, s};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Span};
use sycl_rs_conformance::{Gate, each_device, slow_copy};

use crate::refused;

#[kernel]
fn add_id(item: Item, x: &mut [u32]) {
    x[item.id()] += item.id() as u32;
}

fn number(queue: &Queue, x: &mut Span<u32>) -> sycl_rs::Result<Event> {
    queue.parallel_for(x.len(), add_id(x))
}

#[test]
fn a_kernel_sees_only_its_part() {
    each_device(|queue| {
        let mut x = Buffer::from([100; 7]);
        number(queue, &mut x.slice_mut(1..=3))?;
        number(queue, &mut x.slice_mut(3..).slice_mut(2..))?;
        number(queue, &mut x.slice_mut(7..))?;
        assert_eq!(x.to_vec()?, [100, 100, 101, 102, 100, 100, 101]);

        queue.parallel_for(3, add_id(&mut x.slice_mut(..2)))?;
        refused(queue.wait(), ErrorKind::Panic, &["the len is 2 but the index is 2"]);
        assert_eq!(x.slice(2..).to_vec()?, [101, 102, 100, 100, 101]);
        Ok(())
    });
}

/// A wide load that assumed the buffer's own alignment would fault here.
#[test]
fn parts_start_at_any_element() {
    each_device(|queue| {
        let (bytes, rows) = (Buffer::from_iter(0..40_u8), Buffer::from_iter((0..40_u8).map(|i| [f32::from(i); 4])));
        for start in [1, 2, 3, 5] {
            let (bytes, rows, mut sums) = (bytes.slice(start..), rows.slice(start..), Buffer::<f32>::zeroed(40));
            let mut part = sums.slice_mut(start..start + 32);
            queue.parallel_for(
                32,
                lambda!(|item: Item| {
                    let [a, b, c, d] = rows[item.id()];
                    part[item.id()] = a + b + c + d + f32::from(bytes[item.id()]);
                }),
            )?;
            let expected = (0..40).map(|i| if (start..start + 32).contains(&i) { 5.0 * i as f32 } else { 0.0 });
            assert_eq!(sums.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[test]
fn one_kernel_takes_both_halves() {
    #[kernel]
    fn exchange(item: Item, a: &mut [u32], b: &mut [u32]) {
        mem::swap(&mut a[item.id()], &mut b[item.id()]);
    }

    each_device(|queue| {
        let mut x = Buffer::from_iter(0..5);
        let (mut front, mut back) = x.split_at_mut(2);
        queue.parallel_for(2, exchange(&mut front, &mut back))?;
        assert_eq!(x.to_vec()?, [2, 3, 0, 1, 4]);
        Ok(())
    });
}

#[test]
fn chunks_go_to_different_devices() {
    each_device(|queue| {
        let queues = [queue.device().clone()].into_iter().chain(Device::all()).map(|device| Queue::on(&device));
        let (queues, mut x) = (queues.collect::<Result<Vec<_>, _>>()?, Buffer::from([10; 11]));
        x.chunks_mut(3).zip(queues.iter().cycle()).try_for_each(|(mut chunk, on)| number(on, &mut chunk).map(drop))?;
        number(queue, &mut x)?;
        assert_eq!(x.to_vec()?, Vec::from_iter((0..11).map(|i| 10 + i % 3 + i)));
        Ok(())
    });
}

#[test]
fn algorithms_and_views_take_parts() {
    each_device(|queue| {
        let (mut x, mut totals) = (Buffer::from_iter(0..10_u32), Buffer::<u32>::zeroed(4));
        queue.fill(&mut x.slice_mut(..2), 50)?;
        assert_eq!(queue.reduce(&x.slice(1..4), Plus)?, 55);

        let (mut counts, mut sums) = totals.split_at_mut(2);
        let (counts, sums) = (counts.atomic(), sums.reducer(Plus));
        queue.parallel_for(
            10,
            lambda!(|item: Item| {
                counts[1].fetch_add(1);
                sums[1].combine(x[item.id()]);
            }),
        )?;
        assert_eq!(totals.to_vec()?, [0, 10, 0, 144]);
        Ok(())
    });
}

#[test]
#[should_panic = "range end index 4 out of range for slice of length 3"]
fn a_part_past_the_end_panics_as_a_slice_does() {
    Buffer::from([1, 2, 3]).slice(1..4);
}

#[test]
fn the_host_reads_and_writes_parts_between_kernels() {
    each_device(|queue| {
        let mut x = Buffer::zeroed(6);
        number(queue, &mut x)?;
        x.slice_mut(1..3).copy_from_slice(&[70, 80])?;
        x.slice_mut(2..5).write()?.reverse();
        number(queue, &mut x)?;
        assert_eq!((&*x.slice(..2).read()?, &*x.read()?), (&[0, 71][..], &[0, 71, 6, 6, 84, 10][..]));

        refused(x.copy_from_slice(&[1]), ErrorKind::InvalidLaunch, &["1", "6"]);
        refused(queue.copy(&Buffer::from([1]), &mut x), ErrorKind::InvalidLaunch, &["1", "6"]);
        assert_eq!(x.into_vec()?, [0, 71, 6, 6, 84, 10]);
        Ok(())
    });
}

#[test]
fn guards_convert_elements_that_are_not_plain() {
    each_device(|queue| {
        let mut x = Buffer::from([(true, None), (false, Some(2_u16))]);
        x.write()?[0].1 = Some(7);
        queue.parallel_for(2, lambda!(|item: Item| x[item.id()].0 = x[item.id()].1 == Some(2)))?;
        assert_eq!(*x.read()?, [(false, Some(7)), (true, Some(2))]);
        Ok(())
    });
}

#[test]
fn a_device_on_the_host_works_in_the_vector_itself() {
    each_device(|queue| {
        let vec = vec![1; 1000];
        let (address, mut x) = (vec.as_ptr(), Buffer::from(vec));
        number(queue, &mut x)?;
        let is_in_place = x.read()?.as_ptr() == address;
        let vec = x.into_vec()?;
        assert_eq!(vec, Vec::from_iter(1..=1000));
        if matches!(queue.device().backend(), Backend::Cpu | Backend::Check) {
            assert!(is_in_place && vec.as_ptr() == address);
        }
        Ok(())
    });
}

#[test]
fn a_read_waits_for_the_kernel_that_writes() {
    each_device(|queue| {
        let mut y = Buffer::zeroed(2);
        queue.single_task(slow_copy(50_000, &Buffer::from([5]), &mut y))?;
        assert_eq!(*y.read()?, [5, 50_000]);
        Ok(())
    });
}

#[test]
fn a_write_waits_for_the_kernel_that_reads() {
    each_device(|queue| {
        let (mut x, mut y) = (Buffer::from([5]), Buffer::zeroed(2));
        queue.single_task(slow_copy(50_000, &x, &mut y))?;
        x.write()?[0] = 6;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![6], vec![5, 50_000]));
        Ok(())
    });
}

#[test]
fn a_read_does_not_wait_for_other_readers() {
    each_device(|queue| {
        let (x, mut y, gate) = (Buffer::from([5]), Buffer::zeroed(2), Gate::close(queue)?);
        queue.single_task(slow_copy(1, &x, &mut y))?;
        let guard = x.read()?;
        drop(gate);
        assert_eq!((y.to_vec()?, guard[0]), (vec![5, 1], 5));
        Ok(())
    });
}

#[test]
fn forgotten_guards_and_parts_leave_the_buffer_whole() {
    each_device(|queue| {
        let (mut x, mut flags) = (Buffer::from([1, 2]), Buffer::from([false]));
        let mut guard = x.write()?;
        guard[0] = 5;
        mem::forget(guard);
        mem::forget(x.read()?);
        mem::forget(x.slice_mut(1..));
        number(queue, &mut x)?;
        assert_eq!(x.into_vec()?, [5, 3]);

        // This guard holds a copy, which never gets back.
        let mut guard = flags.write()?;
        guard[0] = true;
        mem::forget(guard);
        assert_eq!(flags.to_vec()?, [false]);
        Ok(())
    });
}

#[test]
fn a_buffer_that_cannot_fit_leaves_the_others_and_the_queue_usable() {
    each_device(|queue| {
        let (mut x, mut huge) = (Buffer::from([1, 2]), Buffer::<u32>::zeroed(1 << 58));
        let kernel = lambda!(|| (x[0], huge[0]) = (9, 9));
        refused(queue.single_task(kernel), ErrorKind::OutOfMemory, &["1152921504606846976 bytes"]);
        refused(huge.to_vec(), ErrorKind::OutOfMemory, &["1152921504606846976 bytes"]);
        refused(queue.prefetch(&Buffer::<u32>::zeroed(usize::MAX).slice(..1)), ErrorKind::OutOfMemory, &["2⁶⁴"]);
        number(queue, &mut x)?;
        assert_eq!(x.to_vec()?, [1, 3]);
        Ok(())
    });
}

#[test]
fn memory_that_is_used_again_starts_as_zeros() {
    each_device(|queue| {
        for _ in 0..3 {
            let mut x = Buffer::zeroed(1000);
            number(queue, &mut x.slice_mut(500..))?;
            assert_eq!(x.to_vec()?, Vec::from_iter((0..1000_u32).map(|i| i.saturating_sub(500))));
            queue.fill(&mut x, 7)?;
        }
        Ok(())
    });
}

#[test]
fn arrays_are_in_row_major_order() {
    each_device(|queue| {
        let whole = Array::from_iter(0..12).into_shape_with_order([3, 4]).unwrap();
        let mut x = Buffer::from(whole.clone().slice_move(s![1..2, ..]));
        number(queue, &mut x)?;
        assert_eq!(x.to_array([2, 2])?, array![[4, 6], [8, 10]]);
        assert_eq!(Buffer::from(whole.clone().reversed_axes()).to_array([4, 3])?, whole.t());
        assert_eq!(Buffer::from(&whole.slice(s![..;2, 3])).to_vec()?, [3, 11]);
        refused(x.to_array([3, 2]), ErrorKind::InvalidLaunch, &["4 elements", "[3, 2]"]);
        Ok(())
    });
}

/// A small read follows its writer on the stream, and goes through a block of 64 KiB.
#[test]
fn a_read_right_after_a_launch_sees_what_that_has_written() {
    each_device(|queue| {
        let mut x = Buffer::<u8>::zeroed(70_000);
        for (round, len) in (1..).zip([1, 3, 4097, 65_535, 65_536, 65_537]) {
            let mut part = x.slice_mut(5..5 + len);
            queue.parallel_for(len, lambda!(|item: Item| part[item.id()] = (item.id() as u8).wrapping_add(round)))?;
            let expected = Vec::from_iter((0..len).map(|i| (i as u8).wrapping_add(round)));
            // The second read finds the stream idle.
            assert!(part.to_vec()? == expected && part.to_vec()? == expected);
        }
        Ok(())
    });
}

/// These are large enough to move in pieces on several threads, and to skip the host's copy.
#[test]
fn large_transfers_arrive_whole_and_in_order() {
    each_device(|queue| {
        let len = (5 << 20) + 12_345;
        let numbers = |first: u32| Vec::from_iter(first..first + len as u32);
        let (mut x, mut seen) = (Buffer::from(numbers(0)), Buffer::zeroed(2));
        let mut look = |x: &Buffer<u32>, at: usize| queue.single_task(lambda!(|| seen[at] = x[len - 1]));
        queue.single_task(lambda!(|| x[0] += 0))?;
        assert!(x.to_vec()? == numbers(0));

        // A kernel that has yet to run must still find the old elements.
        let gate = Gate::close(queue)?;
        look(&x, 0)?;
        let opener = std::thread::spawn(|| drop(gate));
        x.copy_from_slice(&numbers(10))?;
        look(&x, 1)?.wait()?;
        opener.join().unwrap();
        assert_eq!(seen.to_vec()?, [len as u32 - 1, len as u32 + 9]);

        let mut expected = numbers(10);
        expected[3..len - 7].copy_from_slice(&numbers(20)[10..]);
        x.slice_mut(3..len - 7).copy_from_slice(&expected[3..len - 7])?;
        assert!(x.to_vec()? == expected && *x.read()? == *expected);
        Ok(())
    });
}
