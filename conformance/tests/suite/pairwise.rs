//! Reductions, scans and reproducible reducers combine in one order, whatever the device.

use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, Result};
use sycl_rs_conformance::{Random, each_device, widths_in_turn};

/// Its result tells any two orders apart, and shows each use of the identity.
#[device]
#[derive(Clone, Copy)]
struct Scramble;

#[device]
impl Operator<u32> for Scramble {
    fn identity(&self) -> u32 {
        1
    }

    fn combine(&self, left: u32, right: u32) -> u32 {
        (left.rotate_left(7) ^ right).wrapping_mul(0x9e37_79b9)
    }
}

/// The levels of the pairwise tree, from the elements up to their total.
fn tree<T: Copy>(values: &[T], op: &impl Operator<T>) -> Vec<Vec<T>> {
    let total = |pair: &[T]| if let &[left, right] = pair { op.combine(left, right) } else { pair[0] };
    let above = |level: &Vec<T>| (level.len() > 1).then(|| level.chunks(2).map(total).collect());
    std::iter::successors(Some(values.to_vec()), above).collect()
}

fn total<T: Copy>(values: &[T], op: &impl Operator<T>) -> T {
    op.combine(op.identity(), tree(values, op).pop().unwrap()[0])
}

/// What comes before each element, and before the end.
fn prefixes<T: Copy>(values: &[T], op: &impl Operator<T>) -> Vec<T> {
    let (tree, mut prefixes) = (tree(values, op), vec![op.identity()]);
    for end in 1..=values.len() {
        let level = end.trailing_zeros() as usize;
        prefixes.push(op.combine(prefixes[end & (end - 1)], tree[level][(end >> level) - 1]));
    }
    prefixes
}

fn follows_the_tree(queue: &Queue, lengths: &[usize]) -> Result<()> {
    for &len in lengths {
        let x = Vec::from_iter(Random(len as u64).take(len).map(|r| r as u32));
        let (mut input, mut output, prefixes) = (Buffer::from(&x), Buffer::zeroed(len), prefixes(&x, &Scramble));
        assert_eq!(queue.reduce(&input, Scramble)?, total(&x, &Scramble), "the total of {len}");
        queue.inclusive_scan(&input, &mut output, Scramble)?;
        queue.exclusive_scan_in_place(&mut input, Scramble)?;
        assert!(output.to_vec()? == prefixes[1..], "the inclusive scan of {len}");
        assert!(input.to_vec()? == prefixes[..len], "the exclusive scan of {len}");
    }
    Ok(())
}

/// Each lacks something that shapes the tiles.
fn small_devices() -> impl Iterator<Item = Queue> {
    let narrow = |items| CheckOptions::new().max_work_group_size(items);
    let options = [narrow(4), narrow(24).sub_group_sizes(&[8]), narrow(1).without(Aspect::SubGroups)];
    options.into_iter().map(|options| Queue::on(&Device::check(&options).unwrap()).unwrap())
}

#[test]
fn reductions_and_scans_follow_one_tree() {
    widths_in_turn(0, |queue, _| follows_the_tree(queue, &[1, 777, 8192, 9001]));
    each_device(|queue| {
        // The long ones have several levels of bands. A CPU scans the last two in two passes.
        let is_emulated = queue.device().has(Aspect::Emulated);
        follows_the_tree(queue, if is_emulated { &[2, 33_001] } else { &[1_000_001, 1 << 20, 3_000_001] })
    });
    small_devices().for_each(|queue| follows_the_tree(&queue, &[3, 512, 2049, 4500]).unwrap());
}

fn floats(len: usize) -> Vec<f32> {
    Random(6).take(len).map(|r| (r % 10_000) as f32 * 0.37_f32.powi((r >> 60) as i32) - 900.0).collect()
}

/// What the algorithms by key and by segment scan: whether a run starts, and the total since the last one did.
#[device]
struct Restarting<O>(O);

#[device]
impl<T, O: Operator<T>> Operator<(bool, T)> for Restarting<O> {
    fn identity(&self) -> (bool, T) {
        (false, self.0.identity())
    }

    fn combine(&self, left: (bool, T), right: (bool, T)) -> (bool, T) {
        if right.0 { right } else { (left.0, self.0.combine(left.1, right.1)) }
    }
}

/// The runs start at multiples of `unit`, which on a CPU is a chunk, and beside them. Many are short, and one is long.
fn runs_follow_the_tree(
    queue: &Queue,
    unit: usize,
    scans: bool,
    op: impl Operator<u32> + DeviceType + Copy,
) -> Result<()> {
    for len in [2 * unit, 7 * unit + 13] {
        let is_head = |i: usize, r: u64| match i / unit {
            0 | 6 => i == 0 || r.is_multiple_of(5),
            1 => i == unit || r.is_multiple_of(200),
            _ => i == 3 * unit - 1,
        };
        let marked = Vec::from_iter(Random(7).take(len).enumerate().map(|(i, r)| (is_head(i, r), (r >> 32) as u32)));
        let scanned = Vec::from_iter(prefixes(&marked, &Restarting(op)).into_iter().map(|(_, total)| total));
        let heads = Vec::from_iter((0..len).filter(|&i| marked[i].0));
        let offsets = [&heads[..], &[len]].concat();
        let totals = Vec::from_iter(offsets[1..].iter().map(|&end| scanned[end]));
        let keys = Buffer::from_iter((0..len).map(|i| heads[heads.partition_point(|&head| head <= i) - 1]));
        let (values, mut output) = (Buffer::from_iter(marked.iter().map(|&(_, x)| x)), Buffer::zeroed(len));

        if scans {
            queue.inclusive_scan_by_key(&keys, &values, &mut output, op)?;
            assert!(output.to_vec()? == scanned[1..], "the inclusive scan of {len}");
            queue.exclusive_scan_by_key(&keys, &values, &mut output, op)?;
            let restarted = (0..len).map(|i| if marked[i].0 { op.identity() } else { scanned[i] });
            assert!(output.to_vec()?.into_iter().eq(restarted), "the exclusive scan of {len}");
        }
        let (firsts, by_key) = queue.reduce_by_key(&keys, &values, op)?;
        assert!(firsts.to_vec()? == heads && by_key.to_vec()? == totals, "the runs of {len}");
        let (mut by_segment, mut distinct) = (Buffer::zeroed(totals.len()), Buffer::zeroed(len));
        queue.segmented_reduce(&values, &Buffer::from(offsets), &mut by_segment, op)?;
        assert!(by_segment.to_vec()? == totals, "the segments of {len}");
        assert_eq!(queue.unique(&keys, &mut distinct)?, heads.len());
        assert!(distinct.to_vec()? == [&heads[..], &vec![0; len - heads.len()]].concat(), "the keys of {len}");
    }
    Ok(())
}

#[test]
fn so_do_runs_and_segments() {
    each_device(|queue| {
        if !queue.device().has(Aspect::Cpu) {
            return runs_follow_the_tree(queue, 128, true, Scramble);
        }
        // A CPU has its own scans by key only for an operator that cannot show the order.
        runs_follow_the_tree(queue, 4096, false, Scramble)?;
        runs_follow_the_tree(queue, 4096, true, Plus)
    });
}

#[test]
fn so_do_floats_and_the_totals_of_runs() {
    let (x, run) = (floats(10_000), 2500);
    let marked = Vec::from_iter(x.iter().enumerate().map(|(i, &x)| (i % run == 0, x)));
    let of_runs = Vec::from_iter(prefixes(&marked, &Restarting(Plus)).iter().step_by(run).skip(1).map(|sum| sum.1));
    each_device(|queue| {
        let (mut values, keys) = (Buffer::from(&x), Buffer::from_iter((0..x.len()).map(|i| i / run)));
        assert_eq!(queue.reduce(&values, Plus)?, total(&x, &Plus));
        assert_eq!(queue.reduce_by_key(&keys, &values, Plus)?.1.to_vec()?, of_runs);
        queue.inclusive_scan_in_place(&mut values, Plus)?;
        assert!(values.to_vec()? == prefixes(&x, &Plus)[1..]);
        Ok(())
    });
}

#[test]
fn the_least_and_the_greatest_of_zeros_are_the_first() {
    each_device(|queue| {
        for first in [0.0_f32, -0.0] {
            let zeros = Buffer::from_iter([f32::NAN, first].into_iter().chain([-first; 99]));
            assert_eq!(
                [queue.reduce(&zeros, Min)?, queue.reduce(&zeros, Max)?].map(f32::to_bits),
                [first.to_bits(); 2]
            );
        }
        Ok(())
    });
}

#[test]
fn a_reproducible_reducer_has_one_order_for_a_range() {
    /// Each launched group takes so many consecutive groups, and each of its items adds up its own values.
    fn expected(x: &[f32], size: usize, run: usize) -> f32 {
        let of_item = |stretch: &[f32], id| stretch.iter().skip(id).step_by(size).fold(0.0, |sum, x| sum + x);
        let of_group = |stretch| total(&Vec::from_iter((0..size).map(|id| of_item(stretch, id))), &Plus);
        total(&Vec::from_iter(x.chunks(size * run).map(of_group)), &Plus)
    }

    let x = floats(45_005);
    widths_in_turn(1, |queue, _| {
        let (input, mut plain, mut grouped) = (Buffer::from(&x), Buffer::zeroed(1), Buffer::zeroed(1));
        let sum = plain.reducer(Plus).reproducible();
        queue.parallel_for(9001, lambda!(|item: Item| sum[0].combine(input[item.id()])))?;
        assert_eq!(plain.to_vec()?, [expected(&x[..9001], 256, 1)]);

        let sum = grouped.reducer(Plus).reproducible();
        let kernel = lambda!(|item: NdItem| sum[0].combine(input[item.global_id()]));
        queue.parallel_for(NdRange::new(x.len(), 5), kernel)?;
        assert_eq!(grouped.to_vec()?, [expected(&x, 5, 3)]);
        Ok(())
    });
}

#[test]
fn errors_do_not_add_up() {
    each_device(|queue| {
        let len = if queue.device().has(Aspect::Emulated) { 1 << 14 } else { 1 << 25 };
        let is_close =
            |sum: f32, count: usize| (f64::from(sum) / (count as f64 * f64::from(0.1_f32)) - 1.0).abs() < 4e-7;
        let (mut tenths, mut reduced) = (Buffer::zeroed(len), Buffer::zeroed(1));
        queue.fill(&mut tenths, 0.1_f32)?;
        assert_eq!(queue.reduce(&tenths, Plus)?, 0.1 * len as f32);

        let sum = reduced.reducer(Plus).reproducible();
        queue.parallel_for(len, lambda!(|item: Item| sum[0].combine(tenths[item.id()])))?;
        assert!(is_close(reduced.to_vec()?[0], len));

        queue.inclusive_scan_in_place(&mut tenths, Plus)?;
        assert!(tenths.read()?.iter().zip(1..).step_by(997).all(|(&sum, count)| is_close(sum, count)));
        Ok(())
    });
}
