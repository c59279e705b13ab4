//! Copies that go on while a work-group computes.

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, widths_in_turn};

use crate::refused;

#[test]
fn two_buffers_take_turns() {
    #[kernel]
    fn sums(item: NdItem, x: &[u32], out: &mut [u32]) {
        let (group, id) = (item.group(), item.local_id());
        let ([even, odd], mut sum) = (item.local_array::<[u32; 200], 2>(), 0);
        group.async_copy(&x[..200], &mut even[..], || ());
        for start in (0..x.len() - 200).step_by(400) {
            sum += group.async_copy(&x[start + 200..][..200], &mut odd[..], || even[199 - id]);
            sum += group.async_copy(&x[start + 400..][..200], &mut even[..], || odd[199 - id]);
        }
        out[id] = sum;
    }

    widths_in_turn(1, |queue, _| {
        let (x, mut out) = ((0..1000).collect::<Buffer<u32>>(), Buffer::zeroed(40));
        queue.parallel_for(NdRange::new(40, 40), sums(&x, &mut out))?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..40).map(|id| 1200 + 4 * (199 - id))));
        Ok(())
    });
}

/// Copies a part of a matrix into local memory, and from there to `out`. Every item whose id is `absent` modulo 3 leaves
/// first.
#[kernel]
fn through<T: DeviceType + Copy>(item: NdItem, from: View<'_, T, 2>, mut out: ViewMut<'_, T, 2>, absent: usize) {
    let (local, [rows, columns]) = (item.local_array::<T, 256>(), out.shape());
    if item.local_id() % 3 == absent {
        return;
    }
    let mut local = ViewMut::new(&mut local[..], [8, 32]);
    item.group().async_copy_view(from, local.part_mut([0..rows, 0..columns]), || ());
    item.group().async_copy_view(local.part([0..rows, 0..columns]), out.part_mut([0..rows, 0..columns]), || ());
}

fn copy_parts<T: DeviceType + Copy + PartialEq + std::fmt::Debug>(turn: usize, element: fn(usize) -> T) {
    widths_in_turn(turn, |queue, _| {
        // Only in the first two can every row be copied in pieces of 16 bytes.
        for (pitch, left, shape @ [rows, columns], absent) in [
            (40, 8, [8, 32], 3),
            (40, 0, [7, 24], 0),
            (40, 1, [8, 32], 3),
            (41, 0, [8, 32], 1),
            (40, 0, [3, 9], 3),
            (40, 0, [0, 8], 3),
            (40, 0, [8, 0], 3),
        ] {
            let whole = Grid::new((0..8 * pitch).map(element).collect::<Buffer<T>>(), [8, pitch]);
            let (part, mut out) = (whole.part([0..rows, left..left + columns]), Grid::zeroed(shape));
            queue.parallel_for(NdRange::new(20, 20), through::<T>(&part, &mut out, absent))?;
            assert_eq!(out.to_vec()?, part.to_vec()?);
        }
        Ok(())
    });
}

#[test]
fn the_items_that_are_there_copy_any_part_of_a_view() {
    copy_parts(2, |i| i as u16);
    copy_parts(3, |i| (i as u8, i % 2 == 0, i as f32));
}

#[test]
fn an_element_may_have_another_size_on_the_host() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(u32)]
    enum Spin {
        Down,
        Up,
    }

    copy_parts(4, |i| if i % 3 == 0 { Spin::Up } else { Spin::Down });
}

#[test]
fn a_copy_to_another_shape_panics() {
    each_device(|queue| {
        queue
            .parallel_for(NdRange::new(20, 20), through::<u16>(&Grid::zeroed([2, 3]), &mut Grid::zeroed([3, 2]), 3))?;
        refused(queue.wait(), ErrorKind::Panic, &["the shape [2, 3] to the shape [3, 2]", "async_copies.rs"]);
        Ok(())
    });
}
