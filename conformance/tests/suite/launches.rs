//! Ranges, ids and limits.

use sycl_rs::ErrorKind::{InvalidLaunch, OutOfMemory, Unsupported};
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, each_width};

use crate::refused;

#[test]
fn every_item_of_a_range_runs_once() {
    #[kernel]
    fn line(item: Item, visits: &[Atomic<u32>]) {
        assert_eq!((item.linear_id(), item.range() + 1), (item.id(), visits.len()));
        visits[item.id()].fetch_add(1);
    }

    #[kernel]
    fn plane(item: Item<2>, visits: &[Atomic<u32>]) {
        let ([y, x], [_, width]) = (item.id(), item.range());
        assert!(x < width && item.linear_id() == y * width + x);
        visits[item.linear_id()].fetch_add(1);
    }

    #[kernel]
    fn volume(item: Item<3>, visits: &[Atomic<u32>]) {
        let ([z, y, x], [_, height, width]) = (item.id(), item.range());
        assert!(x < width && y < height && item.linear_id() == (z * height + y) * width + x);
        visits[item.linear_id()].fetch_add(1);
    }

    /// There is one element more than items, which has to stay untouched.
    fn check(items: usize, launch: impl Fn(&mut Buffer<u32>) -> sycl_rs::Result<Event>) -> sycl_rs::Result<()> {
        let mut visits = Buffer::zeroed(items + 1);
        launch(&mut visits)?;
        assert!(visits.to_vec()?.iter().enumerate().all(|(index, &count)| count == u32::from(index < items)));
        Ok(())
    }

    each_device(|queue| {
        for n in [0, 1, 256, 10_007] {
            check(n, |visits| queue.parallel_for(n, line(visits)))?;
        }
        for range in [[2_000_000, 1], [256, 5], [3, 700], [0, 9]] {
            check(range[0] * range[1], |visits| queue.parallel_for(range, plane(visits)))?;
        }
        for range in [[5, 7, 67], [300, 1, 1]] {
            check(range.iter().product(), |visits| queue.parallel_for(range, volume(visits)))?;
        }
        Ok(())
    });
}

#[test]
fn ids_of_an_nd_range() {
    #[kernel]
    fn ids(item: NdItem<3>, out: &mut [([[usize; 3]; 6], [usize; 2])]) {
        let ids = [
            item.global_id(),
            item.local_id(),
            item.group_id(),
            item.global_range(),
            item.local_range(),
            item.group_range(),
        ];
        out[item.global_linear_id()] = (ids, [item.local_linear_id(), item.group_linear_id()]);
    }

    each_device(|queue| {
        // The last two have more groups, or more items, along a slow axis than one CUDA launch can. `check` has
        // those limits too, unless it looks for hazards.
        let queue = &sycl_rs_conformance::unsanitized(queue)?;
        for (local, groups) in [([2, 3, 4], [5, 1, 2]), ([1, 1, 1], [1, 65_540, 1]), ([128, 1, 2], [2, 2, 1])] {
            let global: [usize; 3] = std::array::from_fn(|axis| local[axis] * groups[axis]);
            let linear = |id: [usize; 3], range: [usize; 3]| (id[0] * range[1] + id[1]) * range[2] + id[2];
            let mut out = Buffer::zeroed(global.iter().product());
            queue.parallel_for(NdRange::new(global, local), ids(&mut out))?;
            for (index, found) in out.to_vec()?.into_iter().enumerate() {
                let id = [index / (global[1] * global[2]), index / global[2] % global[1], index % global[2]];
                let within = std::array::from_fn(|axis| id[axis] % local[axis]);
                let group = std::array::from_fn(|axis| id[axis] / local[axis]);
                assert_eq!(
                    found,
                    ([id, within, group, global, local, groups], [linear(within, local), linear(group, groups)])
                );
            }
        }
        Ok(())
    });
}

#[test]
fn sub_groups_are_runs_of_the_linear_id() {
    #[kernel]
    fn layout(item: NdItem<2>, out: &mut [[u32; 6]]) {
        let sg = item.sub_group();
        let leaders = u32::from(sg.is_leader()) + 2 * u32::from(item.group().is_leader());
        out[item.local_linear_id()] =
            [sg.local_id(), sg.size(), sg.max_size(), sg.group_id(), sg.group_count(), leaders];
    }

    each_width(|queue, width| {
        let (mut out, width) = (Buffer::zeroed(45), width as u32);
        queue.parallel_for(NdRange::new([9, 5], [9, 5]), layout(&mut out))?;
        for (i, found) in (0..).zip(out.to_vec()?) {
            let leaders = u32::from(i % width == 0) + 2 * u32::from(i == 0);
            assert_eq!(
                found,
                [i % width, width.min(45 - i / width * width), width, i / width, 45_u32.div_ceil(width), leaders]
            );
        }
        Ok(())
    });
}

#[test]
fn options_are_honoured_or_refused() {
    const WIDTH: u32 = 32;

    #[kernel(sub_group_size = WIDTH, work_group_size = 96)]
    fn sizes(item: NdItem, out: &mut [usize]) {
        if item.group().is_leader() {
            (out[0], out[1]) = (item.sub_group().max_size() as usize, item.local_range());
        }
    }

    each_width(|queue, _| {
        let mut out = Buffer::zeroed(2);
        if !queue.device().sub_group_sizes().contains(&WIDTH) {
            refused(queue.parallel_for(NdRange::new(96, 96), sizes(&mut out)), Unsupported, &["of 32"]);
            return Ok(());
        }
        refused(queue.parallel_for(NdRange::new(64, 64), sizes(&mut out)), InvalidLaunch, &["96", "64"]);
        refused(queue.parallel_for(1, lambda!(sub_group_size = 3, |_: Item| out[0] = 1)), Unsupported, &["of 3", "32"]);
        refused(queue.device().with_sub_group_size(128), Unsupported, &["of 128"]);
        queue.parallel_for(NdRange::new(96, 96), sizes(&mut out))?;
        assert_eq!(out.to_vec()?, [32, 96]);
        queue.parallel_for(2, lambda!(work_group_size = 7, |item: Item| out[item.id()] += 1))?;
        assert_eq!(out.to_vec()?, [33, 97]);
        Ok(())
    });
}

#[test]
fn a_work_group_can_be_required_to_have_a_shape() {
    #[kernel(work_group_size = [2, 3])]
    fn shape(item: NdItem<2>, out: &mut [[usize; 2]]) {
        out[item.global_linear_id()] = item.local_range();
    }

    each_device(|queue| {
        let mut out = Buffer::zeroed(6);
        refused(
            queue.parallel_for(NdRange::new([3, 2], [3, 2]), shape(&mut out)),
            InvalidLaunch,
            &["[2, 3], not [3, 2]"],
        );
        refused(
            queue.parallel_for(4, lambda!(work_group_size = [2; 2], |_: Item| {})),
            InvalidLaunch,
            &["1 dimensions"],
        );
        assert_eq!(queue.kernel_info(&shape(&mut out))?.max_work_group_size, 6);
        queue.parallel_for(NdRange::new([2, 3], [2, 3]), shape(&mut out))?;
        let mut copy = queue.duplicate(&out)?;
        queue.parallel_for(
            [1, 5],
            lambda!(work_group_size = [2; 2], |item: Item<2>| copy[item.linear_id()] = item.id()),
        )?;
        assert_eq!(out.to_vec()?, [[2, 3]; 6]);
        assert_eq!(copy.slice(4..).to_vec()?, [[0, 4], [2, 3]]);
        Ok(())
    });
}

#[test]
fn impossible_ranges_are_refused_and_lose_nothing() {
    #[kernel]
    fn mark(_: NdItem<2>, out: &mut [u8]) {
        out[0] = 2;
    }

    each_device(|queue| {
        let (mut out, too_many) = (Buffer::from([1]), queue.device().max_work_group_size() + 1);
        let mut launch = |range| queue.parallel_for(range, mark(&mut out));
        refused(launch(NdRange::new([4, 10], [2, 4])), InvalidLaunch, &["[4, 10]", "[2, 4]", "covering"]);
        refused(launch(NdRange::covering([1, 1], [1, too_many])), InvalidLaunch, &[&too_many.to_string()]);
        refused(launch(NdRange::covering([4, 4], [0, 4])), InvalidLaunch, &["[0, 4]"]);
        refused(launch(NdRange::new([1, 1], [usize::MAX; 2])), InvalidLaunch, &["impossible"]);
        refused(launch(NdRange::new([usize::MAX; 2], [1, 1])), InvalidLaunch, &["too large"]);
        refused(launch(NdRange::covering([1, usize::MAX], [1, 2])), InvalidLaunch, &["too large"]);
        assert_eq!(out.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn ids_go_past_32_bits_or_meet_the_devices_limit() {
    each_device(|queue| {
        let mut largest = Buffer::<usize>::zeroed(1);
        let launch = queue.parallel_for(
            (1 << 32) + 1,
            lambda!(|item: Item| {
                if item.id() + 1000 > item.range() {
                    Atomic::from_mut(&mut largest[0]).fetch_max(item.id());
                }
            }),
        );
        if queue.device().has(Aspect::Emulated) {
            refused(launch, InvalidLaunch, &["4294967297", "4294967296"]);
        } else {
            assert_eq!(launch.and_then(|_| largest.to_vec())?, [1 << 32]);
        }
        Ok(())
    });
}

#[test]
fn buffers_go_past_4_gb_or_meet_the_devices_limit() {
    #[kernel]
    fn mark(large: &mut [u8]) {
        (large[0], large[large.len() - 1]) = (1, 2);
    }

    each_device(|queue| {
        let (size, mut ends) = (5_000_000_000, Buffer::<[u8; 3]>::zeroed(1));
        let mut large = Buffer::zeroed(size);
        let launch = queue.single_task(mark(&mut large));
        if queue.device().max_buffer_size() < size {
            refused(launch, OutOfMemory, &["5000000000"]);
        } else {
            launch?;
            queue.single_task(lambda!(|| ends[0] = [large[0], large[(size - 1) % (1 << 32)], large[size - 1]]))?;
            assert_eq!(ends.to_vec()?, [[1, 0, 2]]);
        }
        refused(queue.single_task(mark(&mut Buffer::zeroed(1 << 50))), OutOfMemory, &["1125899906842624"]);
        refused(Buffer::<u64>::zeroed(usize::MAX).to_vec(), OutOfMemory, &["host"]);
        Ok(())
    });
}
