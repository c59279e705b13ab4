//! Values that move between lanes.

use std::fmt::Debug;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_width, widths_in_turn};

#[test]
fn neighbours_swap_any_type() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Padded(u8, f64, Option<i16>);

    fn swap<T: DeviceType + Copy + Debug + PartialEq>(value: impl Fn(u64) -> T) {
        let values: Vec<_> = Random(7).take(8).map(value).collect();
        widths_in_turn(size_of::<T>(), |queue, _| {
            let mut x = Buffer::from(&values);
            queue.parallel_for(
                NdRange::new(8, 8),
                lambda!(|item: NdItem| {
                    x[item.local_id()] = item.sub_group().permute_xor(x[item.local_id()], 1);
                }),
            )?;
            assert_eq!(x.to_vec()?, Vec::from_iter((0..8).map(|i| values[i ^ 1])));
            Ok(())
        });
    }

    swap(|r| r as i8);
    swap(|r| r as u16);
    swap(|r| half::f16::from_f32((r % 999) as f32));
    swap(|r| r as i64);
    swap(|r| r as f64);
    swap(|r| r & 1 == 0);
    swap(|r| [r as f32, -1.0, (r >> 40) as f32]);
    swap(|r| Padded(r as u8, r as f64, (r & 256 == 0).then_some(r as i16)));
    swap(|r| if r & 1 == 0 { Ok((r as u8, r as f32)) } else { Err(r) });
}

#[test]
fn parts_of_a_sub_group_number_their_own_lanes() {
    type Survey = ([u32; 4], [usize; 6]);

    macro_rules! surveys {
        ($($name:ident($part:ty))*) => {$(
            #[device]
            fn $name(part: $part, i: usize) -> Survey {
                let ids = [part.local_id(), part.size(), part.ballot(i & 1 == 0).bits() as u32, part.any(i == 9) as u32];
                let (left, right) = (part.shift_left(i, 1), part.shift_right(i, 2));
                (ids, [part.broadcast(i, 1), part.permute_xor(i, 1), left, right, part.rotate_left(i, 1), part.reverse(i)])
            }
        )*};
    }
    surveys!(of_chunk(sycl_rs::Chunk<4>) of_fragment(sycl_rs::Fragment));

    #[kernel]
    fn parts(item: NdItem, out: &mut [[Survey; 2]]) {
        let (i, sg) = (item.local_id(), item.sub_group());
        out[i] = [of_chunk(sg.chunk(), i), of_fragment(sg.split(i % 5 < 2), i)];
    }

    let expected = |i: usize, members: Vec<usize>| {
        let (lane, size) = (members.iter().position(|&member| member == i).unwrap(), members.len());
        let even: u64 = members.iter().enumerate().map(|(lane, member)| u64::from(member & 1 == 0) << lane).sum();
        let sources = [1, lane ^ 1, lane + 1, lane.wrapping_sub(2), (lane + 1) % size, size - 1 - lane];
        let ids = [lane as u32, size as u32, even as u32, members.contains(&9).into()];
        (ids, sources.map(|source| *members.get(source).unwrap_or(&i)))
    };
    each_width(|queue, width| {
        let mut out = Buffer::zeroed(71);
        queue.parallel_for(NdRange::new(71, 71), parts(&mut out))?;
        for (i, found) in out.to_vec()?.into_iter().enumerate() {
            let chunk = (0..71).filter(|j| j / 4 == i / 4).collect();
            let fragment = (0..71).filter(|j| j / width == i / width && (j % 5 < 2) == (i % 5 < 2)).collect();
            assert_eq!(found, [expected(i, chunk), expected(i, fragment)], "item {i}");
        }
        Ok(())
    });
}

#[test]
fn a_lane_with_no_source_keeps_its_own_value() {
    #[kernel]
    fn moves(item: NdItem, amounts: &[Option<u32>], out: &mut [[usize; 7]]) {
        let (i, sg) = (item.global_id(), item.sub_group());
        let Some(n) = amounts[i] else { return };
        out[i] = [
            sg.shuffle(i, n),
            sg.permute_xor(i, n),
            sg.shift_left(i, n),
            sg.shift_right(i, n),
            sg.rotate_left(i, n),
            sg.rotate_right(i, n),
            sg.reverse(i),
        ];
    }

    each_width(|queue, width| {
        for size in [128, 75] {
            // Every lane has its own amount. In the second group a third of them are absent.
            let amount = |r: u64| [1, r as u32 % 8, r as u32 % 70, u32::MAX - r as u32 % 4][(r >> 62) as usize];
            let is_there = |i: usize, r: u64| i < size || !(r >> 32).is_multiple_of(3);
            let amounts: Vec<_> =
                (0..2 * size).zip(Random(9)).map(|(i, r)| is_there(i, r).then(|| amount(r))).collect();
            let mut out = Buffer::zeroed(amounts.len());
            queue.parallel_for(NdRange::new(amounts.len(), size), moves(&Buffer::from(&amounts), &mut out))?;

            for (i, found) in out.to_vec()?.into_iter().enumerate() {
                let Some(n) = amounts[i].map(i64::from) else { continue };
                let lane = i % size % width;
                let (first, lane, lanes) = (i - lane, lane as i64, width.min(size - (i % size - lane)) as i64);
                let sources = [
                    n,
                    lane ^ n,
                    lane + n,
                    lane - n,
                    (lane + n) % lanes,
                    (lane - n).rem_euclid(lanes),
                    lanes - 1 - lane,
                ];
                let gives = |source: &i64| (0..lanes).contains(source) && amounts[first + *source as usize].is_some();
                assert_eq!(
                    found,
                    sources.map(|source| if gives(&source) { first + source as usize } else { i }),
                    "item {i} by {n}"
                );
            }
        }
        Ok(())
    });
}

#[test]
fn a_lone_lane_reduces_wide_numbers() {
    #[kernel]
    fn spread(item: NdItem, x: &mut [u64]) {
        x[item.global_id()] = item.sub_group().reduce(x[item.global_id()], Max) + 7;
    }

    each_width(|queue, _| {
        let mut x = Buffer::from([3, 5 << 32]);
        queue.parallel_for(NdRange::new(2, 1), spread(&mut x))?;
        assert_eq!(x.to_vec()?, [10, (5 << 32) + 7]);
        Ok(())
    });
}

#[test]
fn the_parts_of_a_local_id_agree_with_the_lanes() {
    #[kernel]
    fn cut(item: NdItem, parts: &mut [[usize; 5]]) {
        let id = item.local_id();
        parts[id] = [id / 96, id % 96, id >> 6, id & 63, item.sub_group().permute_xor(id, 3)];
    }

    each_width(|queue, _| {
        let mut parts = Buffer::zeroed(192);
        queue.parallel_for(NdRange::new(192, 192), cut(&mut parts))?;
        assert_eq!(parts.to_vec()?, Vec::from_iter((0..192).map(|id| [id / 96, id % 96, id >> 6, id & 63, id ^ 3])));
        Ok(())
    });
}
