//! Sorting and searching, against the standard library's.

use std::cmp::{Ordering, Reverse};

use half::f16;
use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, ErrorKind, SortKey};
use sycl_rs_conformance::{Random, each_device, unsanitized, widths_in_turn};

use crate::refused;

/// Lengths around those of the device's tiles and buckets, for pairs of 8 bytes, and one that has several.
fn lengths(queue: &Queue) -> &'static [usize] {
    match queue.device() {
        device if device.has(Aspect::Emulated) => &[0, 1, 768, 1023, 1024, 1025, 2047],
        device if device.has(Aspect::Cpu) => &[0, 1, 2, 2047, 2048, 2879, 2880, 4095, 4096, 70_001],
        _ => &[0, 1, 2, 2816, 2817, 8191, 8192, 8193, 16_383, 300_001],
    }
}

fn longest(queue: &Queue) -> usize {
    *lengths(queue).last().unwrap()
}

fn draws<T>(len: usize, value: impl Fn(u64) -> T) -> Vec<T> {
    Random(len as u64).take(len).map(value).collect()
}

/// Sorts keys with their indices, which shows that the sort is stable and has moved the right bits.
fn check_pairs<K: DeviceType + Copy, B: PartialEq>(
    keys: &[K],
    sort: impl FnOnce(&mut Buffer<K>, &mut Buffer<u32>) -> sycl_rs::Result<Event>,
    compare: impl Fn(&K, &K) -> Ordering,
    bits: impl Fn(K) -> B,
) -> sycl_rs::Result<()> {
    let mut expected = Vec::from_iter(0..keys.len() as u32);
    let (mut sorted, mut indices) = (Buffer::from(keys), Buffer::from(&expected));
    sort(&mut sorted, &mut indices)?;
    expected.sort_by(|&i, &j| compare(&keys[i as usize], &keys[j as usize]));
    assert!(indices.to_vec()? == expected, "the values of {} pairs", keys.len());
    let is_right = sorted.to_vec()?.into_iter().zip(expected).all(|(key, i)| bits(key) == bits(keys[i as usize]));
    assert!(is_right, "the keys of {} pairs", keys.len());
    Ok(())
}

#[test]
fn floats_are_sorted_stably_at_every_length() {
    const SPECIAL: [f32; 6] = [f32::NAN, -f32::NAN, 0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY];
    each_device(|queue| {
        lengths(queue).iter().try_for_each(|&len| {
            let keys =
                draws(len, |r| SPECIAL.get(r as usize % 16).copied().unwrap_or(f32::from_bits((r >> 32) as u32)));
            check_pairs(&keys, |keys, values| queue.sort_by_key(keys, values, Ascending), f32::total_cmp, f32::to_bits)
        })
    });
}

#[test]
fn bytes_are_sorted_downwards_at_every_width() {
    widths_in_turn(1, |queue, _| {
        let keys = draws(longest(queue), |r| r as i8);
        check_pairs(&keys, |keys, values| queue.sort_by_key(keys, values, Descending), |a, b| b.cmp(a), |key| key)
    });
}

fn check_keys<K: SortKey + PartialEq>(
    queue: &Queue,
    mut keys: Vec<K>,
    compare: fn(&K, &K) -> Ordering,
) -> sycl_rs::Result<()> {
    // The sorted part has neighbours that must stay as they are.
    let (mut sorted, inner) = (Buffer::from(&keys), 1..keys.len() - 1);
    queue.sort(&mut sorted.slice_mut(inner.clone()))?;
    keys[inner].sort_by(compare);
    assert!(sorted.to_vec()? == keys, "{} keys of {}", keys.len(), std::any::type_name::<K>());
    Ok(())
}

/// Clusters within clusters, which no few bits tell apart.
fn clustered(r: u64) -> i64 {
    let level = |shift: u64, bits: u64| ((r >> shift) % 3) << bits;
    (level(0, 62) | level(8, 40) | level(16, 20) | ((r >> 32) % 50)) as i64
}

#[test]
fn keys_of_any_size_and_spread() {
    each_device(|queue| {
        let len = if queue.device().has(Aspect::Emulated) { 1100 } else { longest(queue) };
        check_keys(queue, draws(len, clustered), i64::cmp)?;
        check_keys(queue, draws(len, |r| r as i64 >> (r % 64)), i64::cmp)?;
        check_keys(queue, draws(len, |r| f16::from_f32(r as i16 as f32 / 7.0)), f16::total_cmp)
    });
}

#[test]
fn bytes_without_values_are_sorted_both_ways() {
    let sorts = |queue: &Queue, len: usize| {
        check_keys(queue, draws(len, |r| r % 3 == 0), bool::cmp)?;
        let mut keys = draws(len, |r| (r as i8) | 1);
        let mut sorted = Buffer::from(&keys);
        queue.sort_by(&mut sorted, Descending)?;
        keys.sort_by_key(|&key| Reverse(key));
        assert!(sorted.to_vec()? == keys);
        queue.sort(&mut sorted.slice_mut(..0)).map(drop)
    };
    each_device(|queue| match queue.device() {
        device if device.backend() == Backend::Check => {
            sorts(&Queue::on(&Device::check(&CheckOptions::like(device).without(Aspect::Atomic64))?)?, 17_000)
        }
        _ => sorts(queue, longest(queue)),
    });
}

/// `check` takes a CPU's sort if it cannot take a GPU's, and so looks for races there too.
#[test]
fn a_small_device_sorts_in_buckets() {
    each_device(|queue| {
        if queue.device().backend() != Backend::Check {
            return check_keys(queue, vec![7_i64; 10_000], i64::cmp);
        }
        let small = CheckOptions::like(queue.device()).without(Aspect::Atomic64);
        check_keys(&Queue::on(&Device::check(&small)?)?, draws(4200, clustered), i64::cmp)
    });
}

#[test]
fn a_comparison_sorts_stably_at_every_length() {
    each_device(|queue| {
        lengths(queue).iter().try_for_each(|&len| {
            let order = function!(|(a, b): ((u8, i16), (u8, i16))| (Reverse(a.0), a.1).cmp(&(Reverse(b.0), b.1)));
            let keys = draws(len, |r| (r as u8 % 16, (r >> 8) as i16 % 20));
            let compare = |a: &(u8, i16), b: &(u8, i16)| b.0.cmp(&a.0).then(a.1.cmp(&b.1));
            check_pairs(&keys, |keys, values| queue.sort_by_key(keys, values, order), compare, |key| key)
        })
    });
}

#[test]
fn large_elements_move_once() {
    each_device(|queue| {
        let keys = draws(300, |r| [r % 9, r, !r, r >> 3, r >> 9]);
        let (by_key, by_pair) =
            (function!(|x: [u64; 5]| x[0] as u8), function!(|(x, y): ([u64; 5], [u64; 5])| x[0].cmp(&y[0])));
        let compare = |x: &[u64; 5], y: &[u64; 5]| x[0].cmp(&y[0]);
        check_pairs(&keys, |keys, values| queue.sort_by_key(keys, values, by_key), compare, |key| key)?;
        check_pairs(&keys, |keys, values| queue.sort_by_key(keys, values, by_pair), compare, |key| key)?;

        let (mut expected, mut sorted) = (keys.clone(), Buffer::from(keys));
        queue.sort_by(&mut sorted, function!(|x: [u64; 5]| x[0] as u8))?;
        expected.sort_by(compare);
        assert!(sorted.to_vec()? == expected);
        Ok(())
    });
}

#[test]
fn a_bad_comparison_fails_or_keeps_every_element() {
    each_device(|queue| {
        let mut keys = draws(longest(queue), |r| r as u32);
        let order = |wrong: u32| {
            function!(|(a, b): (u32, u32)| {
                assert!(a != wrong && b != wrong, "this key has no order");
                if wrong == 0 { (a.wrapping_sub(b) as i32).cmp(&0) } else { a.cmp(&b) }
            })
        };
        // The others would race with an item that has panicked, and read what it has left unwritten.
        let (queue, mut sorted) = (unsanitized(queue)?, Buffer::from(&keys));
        queue.sort_by(&mut sorted, order(keys[900]))?;
        refused(sorted.to_vec(), ErrorKind::Panic, &["has no order"]);

        let mut sorted = Buffer::from(&keys);
        queue.sort_by(&mut sorted, order(0))?;
        match sorted.to_vec() {
            Ok(mut kept) => assert!((kept.sort(), keys.sort(), kept == keys).2),
            failure => _ = refused(failure, ErrorKind::Panic, &["not a total order"]),
        }
        Ok(())
    });
}

#[test]
fn a_recorded_argsort_follows_its_keys_and_their_failures() {
    each_device(|queue| {
        let len = longest(queue).min(20_000);
        let (mut keys, mut indices) = (Buffer::<i8>::zeroed(len), Buffer::<u32>::zeroed(len));
        let graph = queue.record(|queue| queue.argsort(&keys, &mut indices, Ascending))?;
        for shift in [0, 8] {
            let (fresh, mut expected) = (draws(len, |r| (r >> shift) as i8), Vec::from_iter(0..len as u32));
            keys.copy_from_slice(&fresh)?;
            queue.replay(&graph)?;
            expected.sort_by_key(|&i| fresh[i as usize]);
            assert!(indices.to_vec()? == expected && keys.to_vec()? == fresh);
        }
        queue.single_task(lambda!(|| keys[len] = 0))?;
        queue.argsort(&keys, &mut indices, Ascending)?;
        refused(indices.to_vec(), ErrorKind::Panic, &["out of bounds"]);

        let kind = ErrorKind::InvalidLaunch;
        refused(
            queue.sort_by_key(&mut keys.slice_mut(..2), &mut indices.slice_mut(..3), Ascending),
            kind,
            &["2 and 3"],
        );
        refused(queue.lower_bound(0..256, 0..1, &mut Buffer::<u8>::zeroed(1), Ascending), kind, &["`u8`", "256"]);
        Ok(())
    });
}

#[test]
fn an_argsort_takes_wide_keys_and_every_kind_of_order() {
    fn check<'a>(
        queue: &Queue,
        keys: &[i32],
        order: impl sycl_rs::Order<'a, i32>,
        rank: fn(i32) -> i64,
    ) -> sycl_rs::Result<()> {
        let (mut indices, mut expected) = (Buffer::<u32>::zeroed(keys.len()), Vec::from_iter(0..keys.len() as u32));
        queue.argsort(&Buffer::from(keys), &mut indices, order)?;
        expected.sort_by_key(|&i| rank(keys[i as usize]));
        assert!(indices.to_vec()? == expected);
        Ok(())
    }
    each_device(|queue| {
        let keys = draws(if queue.device().has(Aspect::Emulated) { 1100 } else { 20_000 }, |r| r as i32 >> (r >> 59));
        check(queue, &keys, Descending, |x| -i64::from(x))?;
        check(queue, &keys, function!(|x: i32| x as i16), |x| (x as i16).into())?;
        check(queue, &keys[..300], function!(|(a, b): (i32, i32)| (a % 7).cmp(&(b % 7))), |x| (x % 7).into())
    });
}

#[test]
fn a_comparison_sorts_segments_that_straddle_its_tiles() {
    each_device(|queue| {
        // Segments of every scale, some empty, with a bound and without one where two tiles meet.
        let len = if queue.device().has(Aspect::Emulated) { 2400 } else { 70_001 };
        let mut offsets = draws(60, |r| (r % len) as usize >> (r >> 61));
        offsets.retain(|offset| !(len / 4..len * 3 / 4).contains(&(*offset as u64)));
        offsets.extend([0, 0, len as usize]);
        offsets.extend([768 * 3, 2879 * 20, 2816 * 21].into_iter().filter(|&tile| tile < len as usize));
        offsets.sort_unstable();
        let keys = draws(len as usize, |r| r as u32 % 1000);
        let segment = |index: u32| offsets.partition_point(|&offset| offset <= index as usize);
        let mut expected = Vec::from_iter(0..len as u32);
        expected.sort_by_key(|&i| (segment(i), keys[i as usize] / 10));

        let (mut sorted, mut values) = (Buffer::from(&keys), Buffer::from_iter(0..len as u32));
        let order = || function!(|(a, b): (u32, u32)| (a / 10).cmp(&(b / 10)));
        queue.segmented_sort_by_key(&mut sorted, &mut values, &Buffer::from(&offsets), order())?;
        assert!(values.to_vec()? == expected);
        assert!(sorted.to_vec()?.into_iter().eq(expected.iter().map(|&i| keys[i as usize])));

        offsets.swap(2, 50);
        offsets[55] = usize::MAX;
        queue.segmented_sort_by_key(&mut sorted, &mut values, &Buffer::from(offsets), order())?;
        refused(sorted.to_vec(), ErrorKind::Panic, &["offset"]);
        Ok(())
    });
}

#[test]
fn segments_are_sorted_apart() {
    each_device(|queue| {
        // Many short segments, and between them one that is longer than a CPU's chunk.
        let len = if queue.device().has(Aspect::Emulated) { 900 } else { 90_001 };
        let mut many = draws(len / 30, |r| (r % len as u64) as u32);
        many.retain(|&offset| !(len / 3..len / 2).contains(&(offset as usize)));
        many.extend([0, len as u32]);
        many.sort_unstable();
        for offsets in [vec![0, 0, 1, 300, 300, 333, 700, 700], many] {
            let len = offsets[offsets.len() - 1];
            let keys = draws(len as usize, |r| (r as i32 >> 1) >> (r >> 59));
            let mut expected = Vec::from_iter(keys.iter().copied().zip(0_u32..));
            offsets
                .windows(2)
                .for_each(|ends| expected[ends[0] as usize..ends[1] as usize].sort_by_key(|pair| -pair.0));
            let (mut alone, mut sorted, offsets) = (Buffer::from(&keys), Buffer::from(keys), Buffer::from(offsets));
            let mut values = Buffer::from_iter(0..len);
            queue.segmented_sort(&mut alone, &offsets, Descending)?;
            queue.segmented_sort_by_key(&mut sorted, &mut values, &offsets, Descending)?;
            assert!((sorted.to_vec()?, values.to_vec()?) == expected.into_iter().unzip());
            assert!(alone.to_vec()? == sorted.to_vec()?);

            // This order sorts all keys at once, as a radix sort of long segments does.
            let mut alone = Buffer::from(draws(len as usize, |r| (r as i32 >> 1) >> (r >> 59)));
            queue.segmented_sort(&mut alone, &offsets, function!(|x: i32| -x))?;
            assert!(alone.to_vec()? == sorted.to_vec()?);

            queue.segmented_sort(&mut alone, &offsets.slice(..offsets.len() - 2), Ascending)?;
            refused(alone.to_vec(), ErrorKind::Panic, &["the last offset of the segments"]);
        }
        Ok(())
    });
}

#[test]
fn bounds_are_partition_points() {
    each_device(|queue| {
        let wanted = Vec::from_iter(-2..42);
        for len in [0, 1, 2, 7, 8, 100] {
            let mut sorted = draws(len, |r| (r % 40) as i32);
            sorted.sort_by_key(|&x| Reverse(x));
            let (on_device, needles) = (Buffer::from(&sorted), Buffer::from(&wanted));
            let (mut lower, mut upper) = (Buffer::<usize>::zeroed(44), Buffer::<usize>::zeroed(44));
            queue.lower_bound(&on_device, &needles, &mut lower, Descending)?;
            queue.upper_bound(&on_device, &needles, &mut upper, function!(|x: i32| -x))?;
            let points = |x: &i32| (sorted.partition_point(|y| y > x), sorted.partition_point(|y| y >= x));
            assert_eq!((lower.to_vec()?, upper.to_vec()?), wanted.iter().map(points).unzip());
        }
        Ok(())
    });
}

/// Sorts each tile of 200 by the tens of its numbers.
#[kernel]
fn sort_tiles(item: NdItem, x: &mut [u32], spare: &mut [u32]) {
    let (group, start) = (item.group(), item.group_id() * 200);
    let (tile, len) = (item.local_array::<u32, 200>(), (x.len() - start).min(200));
    group.store(&mut tile[..len], group.load::<_, 4>(&x[start..], 0));
    group.joint_sort_by(&mut tile[..len], &mut spare[start..], |a, b| (a / 10).cmp(&(b / 10)));
    group.store_striped(&mut x[start..], group.load_striped::<_, 4>(&tile[..len], 0));
}

#[test]
fn a_group_loads_sorts_and_stores() {
    each_device(|queue| {
        let mut x = draws(401, |r| (r % 500) as u32);
        let (mut sorted, mut spare) = (Buffer::from(&x), Buffer::zeroed(401));
        queue.parallel_for(NdRange::new(150, 50), sort_tiles(&mut sorted, &mut spare))?;
        x.chunks_mut(200).for_each(|tile| tile.sort_by_key(|x| x / 10));
        assert_eq!(sorted.to_vec()?, x);
        Ok(())
    });
}

#[test]
fn a_sub_group_sorts_without_its_absent_lanes() {
    each_device(|queue| {
        let mut x = draws(150, |r| r as i16);
        let (mut sorted, mut spare) = (Buffer::from(&x), Buffer::<i16>::zeroed(150));
        let kernel = lambda!(|item: NdItem| {
            if item.local_id() != 1 {
                item.sub_group().joint_sort(&mut sorted[..], &mut spare[..]);
            }
        });
        let lanes = queue.device().sub_group_size() as usize;
        queue.parallel_for(NdRange::new(lanes, lanes), kernel)?;
        x.sort();
        assert_eq!(sorted.to_vec()?, x);
        Ok(())
    });
}
