//! Local memory, and what barriers make visible.

use sycl_rs::ErrorKind::{Compile, InvalidLaunch};
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, each_width};

use crate::refused;

#[test]
fn a_tile_is_transposed() {
    #[kernel]
    fn transpose(item: NdItem<2>, x: &[u32], y: &mut [u32]) {
        let tile = item.local_array::<[u32; 9], 8>();
        let ([row, column], [down, across], [height, width]) = (item.local_id(), item.group_id(), item.global_range());
        tile[row][column] = x[item.global_linear_id()];
        item.barrier();
        y[(across * 8 + row) * height + down * 8 + column] = tile[column][row] + width as u32;
    }

    each_width(|queue, _| {
        let mut y = Buffer::zeroed(16 * 24);
        queue.parallel_for(NdRange::new([16, 24], [8, 8]), transpose(&(0..16 * 24).collect::<Buffer<_>>(), &mut y))?;
        assert_eq!(y.to_vec()?, Vec::from_iter((0..16 * 24).map(|i| i % 16 * 24 + i / 16 + 24)));
        Ok(())
    });
}

#[test]
fn a_reload_after_a_barrier_sees_a_neighbours_store() {
    #[kernel]
    fn pass_on(item: NdItem, x: &mut [u32], out: &mut [[u32; 3]]) {
        let (i, sg) = (item.local_id(), item.sub_group());
        let mine = &x[i];
        let first = *mine;
        item.barrier();
        x[(i + 37) % 96] = first + 100;
        item.barrier();
        let second = x[i];
        sg.barrier();
        x[i ^ 1] = second + 100;
        sg.barrier();
        out[i] = [first, second, x[i]];
    }

    each_width(|queue, _| {
        let mut out = Buffer::zeroed(96);
        queue.parallel_for(NdRange::new(96, 96), pass_on(&mut (0..96).collect::<Buffer<_>>(), &mut out))?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..96).map(|i| [i, (i + 59) % 96 + 100, ((i ^ 1) + 59) % 96 + 200])));
        Ok(())
    });
}

#[test]
fn allocations_are_aligned_and_apart() {
    #[device]
    fn fresh(item: NdItem, value: u8) -> &'static [u8] {
        let bytes = item.local_array::<u8, 3>();
        bytes[item.local_id()] = value;
        bytes
    }

    #[kernel]
    fn fill(item: NdItem, bytes: &mut [u8], doubles: &mut [f64], out: &mut [f64]) {
        let (i, first, second) = (item.local_id(), fresh(item, 1), fresh(item, 2));
        (bytes[i], doubles[i]) = (4, 8.0);
        item.barrier();
        out[i] = f64::from(first[2 - i] + second[2 - i] + bytes[2 - i]) + doubles[2 - i];
    }

    each_device(|queue| {
        let (range, mut out) = (NdRange::new(3, 3), Buffer::zeroed(3));
        queue.parallel_for(range, fill(&mut Local::new(3), &mut Local::new(3), &mut out))?;
        assert_eq!(out.to_vec()?, [15.0; 3]);

        // The same parameter can be a buffer.
        let mut doubles = Buffer::zeroed(3);
        queue.parallel_for(range, fill(&mut Local::new(3), &mut doubles, &mut out))?;
        assert_eq!((doubles.to_vec()?, out.to_vec()?), (vec![8.0; 3], vec![15.0; 3]));
        Ok(())
    });
}

#[test]
fn a_reference_can_lead_to_any_memory() {
    const TABLE: [u32; 2] = [40, 41];

    #[kernel]
    fn choose(item: NdItem, x: &[u32], out: &mut [u32]) {
        let (i, local, private) = (item.local_id(), item.local_array::<u32, 8>(), [30, 31]);
        local[i] = 20 + i as u32;
        item.barrier();
        let places: [&[u32]; 4] = [x, local, &private, &TABLE];
        out[i] = places[i / 2][i % 2];
    }

    each_device(|queue| {
        let mut out = Buffer::zeroed(8);
        queue.parallel_for(NdRange::new(8, 8), choose(&Buffer::from([10, 11]), &mut out))?;
        assert_eq!(out.to_vec()?, [10, 11, 20, 21, 30, 31, 40, 41]);
        Ok(())
    });
}

#[test]
fn more_than_48_kib_runs_and_more_than_the_device_has_does_not() {
    #[kernel]
    fn sum(item: NdItem, extra: &mut [u32], out: &mut [u32]) {
        let (large, mut sum) = (item.local_array::<u32, { 12 * 1024 }>(), 0);
        for i in (item.local_id()..large.len()).step_by(64) {
            large[i] = 1;
        }
        extra[extra.len() - 1 - item.local_id()] = 1;
        item.barrier();
        for i in (63 - item.local_id()..large.len()).step_by(64) {
            sum += large[i];
        }
        out[item.local_id()] = item.group().reduce(sum + extra[extra.len() - 64 + item.local_id()], Plus);
    }

    each_device(|queue| {
        let (range, mut out, most) = (NdRange::new(64, 64), Buffer::zeroed(64), queue.device().local_memory_size());
        // The reduction takes five bytes for each sub-group.
        let declared = (48 * 1024 + 5 * 64 / queue.device().sub_group_size() as usize).next_multiple_of(4);
        let too_much = queue.parallel_for(range, sum(&mut Local::new(most / 4), &mut out));
        refused(too_much, InvalidLaunch, &[&format!("needs {} bytes", most + declared), &format!("has {most}")]);
        refused(
            queue.parallel_for(range, sum(&mut Local::new(usize::MAX), &mut out)),
            InvalidLaunch,
            &["local memory"],
        );
        queue.parallel_for(range, sum(&mut Local::new((most - declared) / 4), &mut out))?;
        assert_eq!(out.to_vec()?, [12 * 1024 + 64; 64]);
        Ok(())
    });
}

#[test]
fn local_array_in_a_loop_is_refused() {
    #[device]
    fn scratch(item: NdItem) {
        item.local_array::<u32, 4>()[0] = 1;
    }

    each_device(|queue| {
        let launch = queue.parallel_for(
            NdRange::new(1, 1),
            lambda!(|item: NdItem| {
                for _ in 0..2 {
                    scratch(item);
                }
            }),
        );
        refused(launch, Compile, &["`local_array` in a loop", "local_memory.rs"]);
        Ok(())
    });
}

/// Intel's CPU runtime gets the private arrays of such a group in local memory, beside the kernel's own.
#[test]
fn a_group_of_one_sub_group_keeps_its_private_arrays_apart() {
    #[device]
    fn mix(id: usize) -> u32 {
        let mut rows: [[u32; 3]; 5] = std::array::from_fn(|row| [row as u32, id as u32, 0]);
        rows.swap(id % 5, id % 3);
        rows[id % 4][id % 3] += 7;
        rows.iter().flatten().fold(0, |hash, x| hash.rotate_left(3) ^ x)
    }

    #[kernel]
    fn reverse(item: NdItem, out: &mut [u32]) {
        let (i, last, tile) = (item.local_id(), item.local_range() - 1, item.local_array::<u32, 64>());
        tile[i] = item.sub_group().permute_xor(mix(item.global_id()), 1);
        if item.group().any(i == last) {
            out[item.global_id()] = tile[last - i];
        }
    }

    each_width(|queue, width| {
        let mut out = Buffer::zeroed(3 * width);
        queue.parallel_for(NdRange::new(3 * width, width), reverse(&mut out))?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..3 * width).map(|id| mix(id ^ (width - 1) ^ 1))));
        Ok(())
    });
}
