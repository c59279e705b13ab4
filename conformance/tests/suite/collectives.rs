//! Reductions, scans, votes and broadcasts, against a model on the host.

use std::fmt::Debug;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, each_width, widths_in_turn};

use crate::operators::{ArgMax, Compose, Peak, affine, folded};

macro_rules! six_ways {
    ($($name:ident |$item:ident| $group:expr;)*) => {$(
        #[kernel]
        fn $name<T: DeviceType + Copy, O: Operator<T> + Copy>(
            $item: NdItem<3>,
            op: O,
            init: T,
            x: &[Option<T>],
            out: &mut [[T; 6]],
        ) {
            let i = $item.global_linear_id();
            let Some(x) = x[i] else { return };
            let group = $group;
            out[i] = [
                group.reduce(x, op),
                group.inclusive_scan(x, op),
                group.exclusive_scan(x, op),
                group.reduce_with(x, init, op),
                group.inclusive_scan_with(x, init, op),
                group.exclusive_scan_with(x, init, op),
            ];
        }
    )*};
}

six_ways! {
    over_work_group |item| item.group();
    over_sub_group |item| item.sub_group();
    over_chunk |item| item.sub_group().chunk::<4>();
    over_fragment |item| item.sub_group().split(item.local_linear_id().is_multiple_of(3));
}

#[derive(Clone, Copy, Debug)]
enum Scope {
    WorkGroup,
    SubGroup,
    Chunk,
    Fragment,
}

impl Scope {
    /// What the items of a work-group that combine with each other have in common.
    fn team(self, local_id: usize, width: usize) -> (usize, bool) {
        match self {
            Self::WorkGroup => (0, false),
            Self::SubGroup => (local_id / width, false),
            Self::Chunk => (local_id / 4, false),
            Self::Fragment => (local_id / width, local_id.is_multiple_of(3)),
        }
    }
}

/// The work-group is first, since a device without sub-groups refuses the others.
const WHOLE: &[Scope] = &[Scope::WorkGroup, Scope::SubGroup];
const PARTS: &[Scope] = &[Scope::Chunk, Scope::Fragment];

/// Runs all six collectives in each scope, on three groups of a shape: a full one, a patchy one and a sparse one.
/// The operator has to be exactly associative on the values. Sizes that follow each other get different widths.
fn check_in<T, O>(scopes: &[Scope], shape: [usize; 3], op: O, value: impl Fn(u64) -> T)
where
    T: DeviceType + Copy + Debug + PartialEq,
    O: Operator<T> + DeviceType + Copy,
{
    let size: usize = shape.iter().product();
    let is_there = |index: usize, dice: u64| dice.is_multiple_of([1, 2, 19][index / size]);
    let x: Vec<_> =
        (0..3 * size).zip(Random(size as u64)).map(|(i, r)| is_there(i, r >> 40).then(|| value(r))).collect();
    let init = value(100);
    widths_in_turn(size, |queue, width| {
        let (range, input) = (NdRange::new([3 * shape[0], shape[1], shape[2]], shape), Buffer::from(&x));
        for scope in scopes {
            let mut out = Buffer::zeroed(x.len());
            let kernel = match scope {
                Scope::WorkGroup => over_work_group(op, init, &input, &mut out),
                Scope::SubGroup => over_sub_group(op, init, &input, &mut out),
                Scope::Chunk => over_chunk(op, init, &input, &mut out),
                Scope::Fragment => over_fragment(op, init, &input, &mut out),
            };
            queue.parallel_for(range, kernel)?;
            for (i, found) in out.to_vec()?.into_iter().enumerate().filter(|&(i, _)| x[i].is_some()) {
                let team = |i: usize| (i / size, scope.team(i % size, width));
                let before = |end| Vec::from_iter((0..end).filter(|&j| team(j) == team(i)).filter_map(|j| x[j]));
                let parts = [x.len(), i + 1, i].map(before);
                let expected = [op.identity(), init].map(|first| parts.each_ref().map(|part| folded(part, first, op)));
                assert_eq!(found[..], expected.concat(), "item {i} of groups of {shape:?}, in its {scope:?}");
            }
        }
        Ok(())
    });
}

fn check<T, O>(size: usize, op: O, value: impl Fn(u64) -> T)
where
    T: DeviceType + Copy + Debug + PartialEq,
    O: Operator<T> + DeviceType + Copy,
{
    check_in(WHOLE, [1, 1, size], op, value);
}

#[test]
fn short_sub_groups_and_large_groups() {
    for size in [1, 5, 45, 48, 180, 82, 139] {
        check(size, Plus, |_| 1_u32);
    }
}

#[test]
fn the_last_sub_group_sums_only_the_lanes_that_it_has() {
    each_device(|queue| {
        for size in [45, 48, 180] {
            let last = (size - 1) % queue.device().sub_group_size() as usize + 1;
            let mut out = Buffer::zeroed(size);
            let sums = lambda!(|item: NdItem| {
                out[item.local_id()] = (item.sub_group().reduce(1, Plus), item.group().reduce(1, Plus));
            });
            queue.parallel_for(NdRange::new(size, size), sums)?;
            assert_eq!(out.to_vec()?[size - 1], (last, size));
        }
        Ok(())
    });
}

#[test]
fn an_operator_that_does_not_commute() {
    (75..80).for_each(|size| check(size, Compose, affine));
}

#[test]
fn an_arg_max_over_a_struct() {
    check(73, ArgMax, Peak::from_bits);
}

#[test]
fn groups_of_two_and_three_dimensions() {
    for r in Random(3).take(2) {
        let side = |shift: u32| 2 + (r >> shift) as usize % 5;
        check_in(WHOLE, [if r & 1 == 0 { 1 } else { side(8) }, side(16), side(24)], Compose, affine);
    }
}

#[test]
fn chunks_and_fragments() {
    (70..74).for_each(|size| check_in(PARTS, [1, 1, size], Compose, affine));
    check_in(PARTS, [1, 1, 64], Plus, |r| (r % 1000) as f32);
}

#[test]
fn an_initial_value_carries_across_sub_groups() {
    each_width(|queue, _| {
        let mut out = Buffer::<i32>::zeroed(64);
        let scan = lambda!(|item: NdItem| out[item.local_id()] = item.group().inclusive_scan_with(1, 100, Plus));
        queue.parallel_for(NdRange::new(64, 64), scan)?;
        assert_eq!(out.to_vec()?, Vec::from_iter(101..=164));
        Ok(())
    });
}

#[test]
fn integer_operators() {
    check(70, Plus, |r| r as i8);
    check(71, Times, |r| r | 1);
    check(72, Min, |r| r as i16);
    check(73, Max, |r| r as u32);
    check(74, Xor, |r| r as i64);
}

#[test]
fn bit_operators() {
    check(40, And, |r| !(1_u64 << (r % 64)));
    check(41, Or, |r| 1_u16 << (r % 16));
    check(42, And, |r| r % 23 != 0);
}

#[test]
fn float_operators() {
    check(64, Plus, |r| (r % 1000) as f64 / 8.0);
    check(65, Times, |_| 2.0_f32);
    check(66, Min, |r| (r % 1000) as f32 - 500.5);
    check(67, Max, |r| (r % 1000) as f64 - 500.5);
}

#[test]
fn floats_combine_in_the_documented_order() {
    fn tree(values: &[f32], width: usize) -> f32 {
        match values {
            [only] => *only,
            _ if values.len() <= width / 2 => tree(values, width / 2),
            _ => tree(&values[..width / 2], width / 2) + tree(&values[width / 2..], width / 2),
        }
    }

    let x: Vec<_> = Random(5).take(200).map(|r| (r % 10_000) as f32 * 0.37_f32.powi((r >> 60) as i32)).collect();
    each_width(|queue, width| {
        let (input, mut out) = (Buffer::from(&x), Buffer::<f32>::zeroed(200));
        queue.parallel_for(
            NdRange::new(200, 200),
            lambda!(|item: NdItem| {
                out[item.local_id()] = item.group().reduce(input[item.local_id()], Plus);
            }),
        )?;
        assert_eq!(out.to_vec()?, [x.chunks(width).map(|lanes| tree(lanes, width)).sum::<f32>(); 200]);
        Ok(())
    });
}

#[test]
fn reductions_follow_each_other_without_barriers() {
    #[kernel]
    fn repeated(item: NdItem, rounds: u32, out: &mut [u32]) {
        let (group, mut sum) = (item.group(), 0);
        for round in 0..rounds {
            sum += group.reduce(1, Plus) + group.reduce(round, Plus) + group.reduce(item.local_id() as u32, Max);
        }
        out[item.global_id()] = sum;
    }

    each_width(|queue, _| {
        let mut out = Buffer::zeroed(1024);
        queue.parallel_for(NdRange::new(1024, 1024), repeated(3, &mut out))?;
        assert_eq!(out.to_vec()?, [3 * 1024 + 3 * 1024 + 3 * 1023; 1024]);
        Ok(())
    });
}

#[test]
fn a_broadcast_whose_result_is_dropped_does_not_race_with_the_next() {
    #[kernel]
    fn repeat(item: NdItem, rounds: usize, out: &mut [usize]) {
        let i = item.local_id();
        for round in 0..rounds {
            item.group().broadcast(i, round);
            out[i] += round;
        }
    }

    each_device(|queue| {
        let mut out = Buffer::zeroed(40);
        queue.parallel_for(NdRange::new(40, 40), repeat(3, &mut out))?;
        assert_eq!(out.to_vec()?, [3; 40]);
        Ok(())
    });
}

#[test]
fn votes_and_broadcasts_leave_out_absent_items() {
    #[kernel]
    fn vote(item: NdItem, out: &mut [([bool; 6], [u32; 4])]) {
        let (i, group, sg) = (item.local_id() as u32, item.group(), item.sub_group());
        if i & 3 == 1 {
            return;
        }
        let votes = [
            sg.any(i == 6),
            sg.all(i & 3 != 1),
            sg.none(i == 5),
            group.any(i == 66),
            group.all(i < 66),
            group.none(i == 65),
        ];
        out[i as usize] =
            (votes, [sg.broadcast(i, 2), sg.broadcast(i, 1), group.broadcast(i, 66), group.broadcast(i, 65)]);
    }

    each_width(|queue, width| {
        let (mut out, width) = (Buffer::zeroed(67), width as u32);
        queue.parallel_for(NdRange::new(67, 67), vote(&mut out))?;
        for (i, found) in (0..).zip(out.to_vec()?).filter(|(i, _)| i & 3 != 1) {
            assert_eq!(found, ([i / width == 6 / width, true, true, true, false, true], [i - i % width + 2, i, 66, i]));
        }
        Ok(())
    });
}
