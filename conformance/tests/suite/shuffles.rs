//! Values that move between lanes.

use std::fmt::Debug;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_width};

#[test]
fn neighbours_swap_any_type() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Padded(u8, f64, Option<i16>);

    fn swap<T: DeviceType + Copy + Debug + PartialEq>(value: impl Fn(u64) -> T) {
        let values: Vec<_> = Random(7).take(8).map(value).collect();
        each_width(|queue, _| {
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
    swap(|r| r as i64);
    swap(|r| r as f64);
    swap(|r| r & 1 == 0);
    swap(|r| [r as f32, -1.0, (r >> 40) as f32]);
    swap(|r| Padded(r as u8, r as f64, (r & 256 == 0).then_some(r as i16)));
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
