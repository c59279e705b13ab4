//! Kernels of the shapes that the optimiser treats differently, each compared with the same function on the host.
//! Few of their sizes divide into tiles.

use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result, math};
use sycl_rs_conformance::{Random, each_device};

fn numbers(len: usize, seed: u64) -> Vec<u32> {
    Random(seed).take(len).map(|bits| bits as u32).collect()
}

fn floats(len: usize, seed: u64) -> Vec<f32> {
    numbers(len, seed).into_iter().map(|bits| (bits >> 8) as f32 / 1e6 - 8.0).collect()
}

/// Checks a function of a position in a range of `rows` and `columns`, and of some inputs.
macro_rules! on_grid {
    ($queue:expr, $function:ident, [$rows:expr, $columns:expr], $x:expr, $n:expr) => {{
        let (columns, x, n): (usize, _, usize) = ($columns, $x, $n);
        let expected = Vec::from_iter((0..$rows * columns).map(|i| $function(i / columns, i % columns, &x, n)));
        let (x, mut y) = (Buffer::from(x), Buffer::zeroed(expected.len()));
        let kernel = lambda!(|item: Item<2>| {
            let [row, column] = item.id();
            y[row * columns + column] = $function(row, column, x, n);
        });
        $queue.parallel_for([$rows, columns], kernel)?;
        assert_eq!(y.to_vec()?, expected, stringify!($function));
        let kernel = lambda!(|item: Item| y[item.id()] = $function(item.id() / columns, item.id() % columns, x, n));
        $queue.parallel_for($rows * columns, kernel)?;
        assert_eq!(y.to_vec()?, expected, concat!(stringify!($function), ", in one dimension"));
    }};
}

#[test]
fn stencils_keep_their_edges() {
    #[device]
    fn clamped(row: usize, column: usize, x: &[f32], n: usize) -> f32 {
        let at = |y: i32, z: i32| x[y.clamp(0, 36) as usize * n + z.clamp(0, n as i32 - 1) as usize];
        (-2..=2).map(|dy| (-1..=1).map(|dx| at(row as i32 + dy, column as i32 + dx)).sum::<f32>()).sum()
    }

    #[device]
    fn guarded(row: usize, column: usize, x: &[u32], n: usize) -> u32 {
        let (i, left) = (row * n + column, (column + n - 1) % n);
        if row == 0 || row == 36 || column + 1 == n {
            return x[i];
        }
        x[i - n].wrapping_add(x[i + n]) ^ x[i + 1] ^ x[row * n + left].rotate_left(3)
    }

    each_device(|queue| {
        on_grid!(queue, clamped, [37, 70], floats(37 * 70, 1), 70);
        on_grid!(queue, guarded, [37, 72], numbers(37 * 72, 2), 72);
        Ok(())
    });
}

#[test]
fn loops_are_merged_only_where_their_rounds_agree() {
    #[device]
    fn product(row: usize, column: usize, x: &[f32], n: usize) -> f32 {
        x[row * n..][..n].iter().enumerate().map(|(k, a)| a * x[k * n + column]).sum()
    }

    #[device]
    fn triangular(row: usize, column: usize, x: &[u32], n: usize) -> u32 {
        (column..n).rev().step_by(3).fold(0, |hash, k| hash.rotate_left(5) ^ x[row + k])
    }

    #[device]
    fn searching(row: usize, column: usize, x: &[u32], n: usize) -> u32 {
        let (mut best, mut counts) = (0, [0_u32; 4]);
        for k in 0..n {
            let value = x[(x[row + k] as usize + column) % x.len()];
            if value.is_multiple_of(3) {
                continue;
            }
            counts[value as usize % 4] += 1;
            best = best.max(value);
            if value.is_multiple_of(61) {
                break;
            }
        }
        counts.iter().fold(best, |hash, count| hash.rotate_left(7) ^ count)
    }

    each_device(|queue| {
        on_grid!(queue, product, [21, 139], floats(139 * 139, 3), 139);
        on_grid!(queue, triangular, [9, 50], numbers(300, 4), 200);
        on_grid!(queue, searching, [9, 50], numbers(300, 5), 150);
        Ok(())
    });
}

#[test]
fn floats_of_any_size_become_indices() {
    #[device]
    fn interpolated(row: usize, column: usize, x: &[f32], n: usize) -> u64 {
        let place = x[row * n + column];
        let (cell, inside) = (place as usize, place.clamp(0.0, 30.0) as usize);
        cell as u64 ^ u64::from((x[inside + 1] - x[inside + n]).to_bits())
    }

    each_device(|queue| {
        let mut x = floats(6 * 40, 12);
        x[100..].iter_mut().step_by(17).zip([f32::NAN, 3e9, 5e12, 1e30, -1e30]).for_each(|(x, odd)| *x = odd);
        on_grid!(queue, interpolated, [6, 40], x, 40);
        Ok(())
    });
}

#[test]
fn narrow_integers_wrap_and_compare_in_their_own_types() {
    #[device]
    fn chained(row: usize, column: usize, x: &[u32], n: usize) -> [i16; 2] {
        let (mut small, mut large) = (row as i8, column as u16);
        for &word in &x[row + column..][..n] {
            small = small.wrapping_add(word as i8).max((word >> 8) as i8).wrapping_sub(i8::from(large < 9000));
            large = large.wrapping_sub((word >> 16) as u16).min(word as u16 | 0x8000) ^ small as u16;
        }
        [small.into(), large as i16]
    }

    #[device]
    fn middle(row: usize, column: usize, x: &[u16], n: usize) -> i16 {
        let [a, b, c] = [0, 1, n].map(|offset| x[row * n + column + offset] as i16);
        a.wrapping_add(b).min(b).max(a.max(b).min(c)).wrapping_neg().min(c)
    }

    each_device(|queue| {
        on_grid!(queue, chained, [9, 64], numbers(200, 6), 37);
        on_grid!(
            queue,
            middle,
            [32, 64],
            Vec::from_iter(numbers(33 * 64, 7).iter().map(|&x| (x << (x % 16)) as u16)),
            64
        );
        Ok(())
    });
}

#[test]
fn halves_are_rounded_after_each_operation() {
    #[device]
    fn compute<T: Real>(a: T, b: T) -> T {
        (a * b + a - b) * a
    }

    fn try_type<T: Real>(queue: &Queue, from_bits: fn(u16) -> T) -> sycl_rs::Result<()> {
        let step = if queue.device().has(Aspect::Emulated) { 64 } else { 1 };
        let x = Vec::from_iter((0..=u16::MAX).step_by(step).map(from_bits));
        let y = Vec::from_iter(numbers(x.len(), 8).into_iter().map(|bits| from_bits(bits as u16)));
        let (a, mut b) = (Buffer::from(&x), Buffer::from(&y));
        queue.parallel_for(x.len(), lambda!(|item: Item| b[item.id()] = compute(a[item.id()], b[item.id()])))?;
        let bits = |x: T| (!x.is_nan()).then(|| x.cast::<f32>().to_bits());
        for ((a, b), found) in x.into_iter().zip(y).zip(b.to_vec()?) {
            assert_eq!(bits(found), bits(compute(a, b)), "for {a} and {b}");
        }
        Ok(())
    }

    each_device(|queue| try_type(queue, half::f16::from_bits).and_then(|()| try_type(queue, half::bf16::from_bits)));
}

#[test]
fn parts_of_buffers_have_any_alignment() {
    each_device(|queue| {
        let bytes = Vec::from_iter(numbers(1100, 6).into_iter().map(|bits| bits as u8));
        for (from, to) in [(0, 0), (16, 3), (5, 32)] {
            let (x, mut y) = (Buffer::from(&bytes), Buffer::<u8>::zeroed(1100));
            let (x, mut part) = (x.slice(from..from + 1001), y.slice_mut(to..to + 1001));
            queue.parallel_for(1001, lambda!(|item: Item| part[item.id()] += x[item.id()] / 3))?;
            let expected = (0..1100).map(|i| if (to..to + 1001).contains(&i) { bytes[i - to + from] / 3 } else { 0 });
            assert!(y.to_vec()?.into_iter().eq(expected));
        }
        Ok(())
    });
}

#[test]
fn a_volume_has_each_item_once() {
    each_device(|queue| {
        let (mut visits, mut total) = (Buffer::<u32>::zeroed(7 * 9 * 35), Buffer::<u32>::zeroed(1));
        let count = total.atomic();
        let kernel = lambda!(|item: Item<3>| {
            let [z, y, x] = item.id();
            visits[(z * 9 + y) * 35 + x] += 1 + x as u32;
            count[0].fetch_add(1);
        });
        queue.parallel_for([7, 9, 35], kernel)?;
        assert!(visits.to_vec()?.into_iter().eq((0..7 * 9 * 35).map(|i| 1 + i % 35)));
        assert_eq!(total.to_vec()?, [7 * 9 * 35]);
        Ok(())
    });
}

/// Each item counts itself before or after a check, which fails for one.
#[test]
fn a_panic_stops_its_own_item_and_repeats_no_other() {
    #[kernel]
    fn look_up(item: Item<2>, is_early: bool, keys: &[u32], table: &[u32], counts: &mut [u32]) {
        let i = item.id()[0] * 66 + item.id()[1];
        if is_early {
            counts[i] += 1;
        }
        counts[i] += table[keys[i] as usize];
    }

    let launch = |queue: &Queue, is_early| -> Result<()> {
        let keys = Buffer::from_iter((0..20 * 66).map(|i| if i == 9 * 66 + 37 { 99 } else { 0 }));
        let mut counts = Buffer::zeroed(20 * 66);
        queue.parallel_for([20, 66], look_up(is_early, &keys, &Buffer::from([10]), &mut counts))?;
        let error = queue.wait().unwrap_err();
        let panic = error.panic().unwrap();
        assert_eq!((error.kind(), &panic.item[..]), (ErrorKind::Panic, &[9, 37][..]));
        assert_eq!(panic.message, "index out of bounds: the len is 1 but the index is 99");
        let expected = keys.to_vec()?.into_iter().map(|key| u32::from(is_early) + if key == 0 { 10 } else { 0 });
        assert!(counts.salvage()?.into_iter().eq(expected));
        Ok(())
    };
    each_device(|queue| launch(queue, false).and_then(|()| launch(queue, true)));
}

#[test]
fn an_argument_that_changes_is_not_taken_for_a_constant() {
    #[kernel]
    fn add_row(item: Item, row: usize, factor: i32, x: &[i32], sums: &mut [i32]) {
        sums[item.id()] += factor * x[row * sums.len() + item.id()];
    }

    each_device(|queue| {
        let (x, mut sums) = (Buffer::from_iter(0..5 * 100), Buffer::zeroed(100));
        let steps = [(0, 1), (0, 1), (1, 1), (4, 1), (2, -3), (3, i32::MAX >> 12)];
        steps
            .iter()
            .try_for_each(|&(row, factor)| queue.parallel_for(100, add_row(row, factor, &x, &mut sums)).map(drop))?;
        let expected =
            (0..100).map(|i| steps.iter().map(|&(row, factor)| factor * (row as i32 * 100 + i)).sum::<i32>());
        assert!(sums.to_vec()?.into_iter().eq(expected));
        queue.parallel_for(100, add_row(5, 1, &x, &mut sums))?;
        assert!(queue.wait().unwrap_err().to_string().contains("the len is 500"));
        Ok(())
    });
}

#[test]
fn fused_kernels_keep_their_own_panics() {
    each_device(|queue| {
        let (x, mut y, mut z) = (Buffer::from_iter(0..300_u32), Buffer::zeroed(300), Buffer::zeroed(300));
        let graph = queue.record(|queue| {
            queue.parallel_for(300, lambda!(|item: Item| y[item.id()] = 1000 / (x[item.id()] ^ 77)))?;
            queue.parallel_for(300, lambda!(|item: Item| z[item.id()] = x[item.id()] * 2))
        })?;
        queue.replay(&graph)?;
        assert!(z.to_vec()?.into_iter().eq((0..300).map(|i| 2 * i)));
        assert_eq!(y.to_vec().unwrap_err().panic().unwrap().item, [77]);
        Ok(())
    });
}

#[test]
fn a_fused_reduction_runs_each_item_of_the_earlier_kernel_once() {
    const N: usize = 5003;
    each_device(|queue| {
        for has_reducer in [false, true] {
            let (x, mut y, mut total) = (Buffer::from_iter(0..N as u32), Buffer::<u32>::zeroed(N), Buffer::zeroed(1));
            let graph = queue.record(|queue| {
                let add = lambda!(|item: Item| {
                    y[item.id()] += x[item.id()];
                    assert!(x[item.id()] != 4077);
                });
                queue.parallel_for(N, add)?;
                if !has_reducer {
                    return queue.transform_reduce_into(&y, &mut total, Plus, function!(|y: u32| y));
                }
                let total = total.reducer(Plus).reset();
                queue.parallel_for(N, lambda!(|item: Item| total[0].combine(y[item.id()])))
            })?;
            queue.replay(&graph)?;
            assert_eq!(total.to_vec().unwrap_err().panic().unwrap().item, [4077]);
            assert_eq!((y.salvage()?, total.salvage()?), (x.to_vec()?, vec![(0..N as u32).sum()]));
        }
        Ok(())
    });
}

#[test]
fn items_that_share_a_thread_meet_at_barriers() {
    #[kernel]
    fn transpose(item: NdItem<2>, n: usize, x: &[u32], y: &mut [u32]) {
        let ([row, column], [top, left]) = (item.local_id(), item.group_id().map(|id| 16 * id));
        let tile = item.local_array::<[u32; 17], 16>();
        if top + row < n && left + column < n {
            tile[row][column] = x[(top + row) * n + left + column];
        }
        item.barrier();
        let highest = item.sub_group().reduce(row as u32 * 16 + column as u32, Max) / item.sub_group().max_size();
        if left + row < n && top + column < n {
            assert!(x[(top + column) * n + left + row] != u32::MAX, "in sub-group {highest}");
            y[(left + row) * n + top + column] = tile[column][row];
        }
    }

    each_device(|queue| {
        let (n, mut x, range) = (83, numbers(83 * 83, 8), NdRange::new([96, 96], [16, 16]));
        let mut y = Buffer::zeroed(n * n);
        queue.parallel_for(range, transpose(n, &Buffer::from(&x), &mut y))?;
        assert!(y.to_vec()?.into_iter().eq((0..n * n).map(|i| x[i % n * n + i / n])));

        x[20 * n + 45] = u32::MAX;
        queue.parallel_for(range, transpose(n, &Buffer::from(&x), &mut y))?;
        let error = queue.wait().unwrap_err();
        assert_eq!(error.panic().unwrap().item, [16 + 13, 32 + 4]);
        assert_eq!(
            error.panic().unwrap().message,
            format!("in sub-group {}", (13 * 16 + 4) / queue.device().sub_group_size())
        );
        Ok(())
    });
}

#[test]
fn records_move_whole_and_leave_their_neighbours_alone() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Body {
        position: [f32; 3],
        id: u32,
        spin: [u16; 2],
        charge: u32,
        energy: u32,
    }

    #[device]
    fn advance(body: &mut Body, row: &[u32]) -> [u64; 4] {
        assert!(row[1] != 0);
        body.position = body.position.map(|x| x + row[0] as f32);
        body.spin = [body.spin[1], row[2] as u16];
        body.energy = body.energy.wrapping_add(row[4]);
        [row[0], row[1], body.id, row[3]].map(u64::from)
    }

    each_device(|queue| {
        let body =
            |i: u32| Body { position: [i as f32, 1.0, 2.0], id: i, spin: [1, i as u16], charge: !i, energy: 3 * i };
        let (initial, mut rows) = (Vec::from_iter((0..301).map(body)), numbers(5 * 301, 9));
        for failing in [None, Some(70)] {
            failing.into_iter().for_each(|item| rows[5 * item + 1] = 0);
            let (mut bodies, x, mut out) = (Buffer::from(&initial), Buffer::from(&rows), Buffer::zeroed(301));
            let kernel =
                lambda!(|item: Item| out[item.id()] = advance(&mut bodies[item.id()], &x[5 * item.id()..][..5]));
            let outcome = queue.parallel_for(301, kernel).and_then(|_| queue.wait());
            if let Some(item) = failing {
                assert_eq!(outcome.unwrap_err().panic().unwrap().item, [item]);
                continue;
            }
            let mut expected = initial.clone();
            let results = Vec::from_iter(expected.iter_mut().zip(rows.chunks(5)).map(|(body, row)| advance(body, row)));
            assert_eq!((bodies.to_vec()?, out.to_vec()?), (expected, results));
        }
        Ok(())
    });
}

#[test]
fn a_record_goes_where_its_own_private_array_says() {
    #[kernel]
    fn scatter(item: Item, n: usize, keys: &[u32], out: &mut [[u32; 3]]) {
        let (i, mut seen) = (item.id(), [0; 8]);
        seen[keys[i] as usize % 8] = 1;
        out[i + n * seen[0]] = [i as u32, 1, 2];
    }

    each_device(|queue| {
        let (n, keys) = (512, numbers(512, 3));
        let (mut out, mut expected) = (Buffer::zeroed(2 * n), vec![[0; 3]; 2 * n]);
        queue.parallel_for(n, scatter(n, &Buffer::from(&keys), &mut out))?;
        (0..n).for_each(|i| expected[i + n * usize::from(keys[i].is_multiple_of(8))] = [i as u32, 1, 2]);
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_record_is_stored_under_a_lock() {
    #[kernel]
    fn take_turns(item: Item, lock: &[Atomic<u32>], count: &mut [u32], out: &mut [[u32; 3]]) {
        while lock[0].ordered(MemoryOrder::Acquire, MemoryScope::Device).compare_exchange(0, 1).is_err() {}
        count[0] += 1;
        out[item.id()] = [count[0], 1, 2];
        lock[0].ordered(MemoryOrder::Release, MemoryScope::Device).store(0);
    }

    each_device(|queue| {
        let (mut lock, mut count, mut out) = (Buffer::<u32>::zeroed(1), Buffer::zeroed(1), Buffer::zeroed(128));
        queue.parallel_for(128, take_turns(&mut lock, &mut count, &mut out))?;
        let mut turns = out.to_vec()?;
        turns.sort();
        assert!(turns.into_iter().eq((1..=128).map(|turn| [turn, 1, 2])));
        Ok(())
    });
}

#[test]
fn a_panic_does_not_cut_short_the_search_of_a_fused_kernel() {
    #[kernel]
    fn look_up(item: Item, table: &[u32], out: &mut [u32]) {
        out[item.id()] = table[item.id()];
    }

    #[kernel]
    fn sum_until_zero(item: Item, n: usize, points: &[[u32; 3]], sums: &mut [u32]) {
        let column = (0..200).map(|row| points[row * n + item.id()]);
        sums[item.id()] = column.take_while(|point| point[0] != 0).map(|point| point[1] + point[2]).sum();
    }

    each_device(|queue| {
        let (n, table, points) = (128, Buffer::zeroed(127), Buffer::from(vec![[1, 2, 3]; 200 * 128]));
        let (mut out, mut sums) = (Buffer::zeroed(n), Buffer::zeroed(n));
        let graph = queue.record(|queue| {
            queue.parallel_for(n, look_up(&table, &mut out))?;
            queue.parallel_for(n, sum_until_zero(n, &points, &mut sums))
        })?;
        queue.replay(&graph)?;
        assert_eq!(sums.to_vec()?, [1000; 128]);
        assert_eq!(out.to_vec().unwrap_err().panic().unwrap().item, [127]);
        Ok(())
    });
}

#[test]
fn totals_are_the_same_in_local_memory() {
    #[kernel]
    fn tally(item: Item<2>, x: &[u32], counts: &[Atomic<u32>], extremes: &[Atomic<i32>]) {
        let value = x[item.id()[0] * item.range()[1] + item.id()[1]];
        if !value.is_multiple_of(5) {
            counts[value as usize % counts.len()].fetch_add(1);
        }
        extremes[value as usize % 3].fetch_max((value | 1 << 31) as i32);
    }

    each_device(|queue| {
        let (x, mut counts, mut extremes) = (numbers(111 * 70, 10), vec![7; 300], vec![i32::MIN + 1; 4]);
        let (mut found, mut greatest) = (Buffer::from(&counts), Buffer::from(&extremes));
        queue.parallel_for([111, 70], tally(&Buffer::from(&x), &mut found, &mut greatest))?;
        for value in x {
            counts[value as usize % 300] += u32::from(!value.is_multiple_of(5));
            extremes[value as usize % 3] = extremes[value as usize % 3].max((value | 1 << 31) as i32);
        }
        assert_eq!((found.to_vec()?, greatest.to_vec()?), (counts, extremes));
        Ok(())
    });
}

#[test]
fn fields_in_local_memory_stay_on_their_side_of_a_barrier() {
    #[kernel]
    fn pass_on(item: NdItem, out: &mut [u32]) {
        let (t, tile) = (item.local_id(), item.local_array::<[u32; 5], 9>());
        let own = &mut tile[t..][..2];
        if t == 7 {
            own[1][0] = 0;
        }
        own[0][0] = t as u32 + 1;
        item.barrier();
        let next = own[1][0];
        item.barrier();
        own[0][1] = next;
        out[t] = 10 * own[0][0] + own[0][1];
    }

    each_device(|queue| {
        let mut out = Buffer::zeroed(8);
        queue.parallel_for(NdRange::new(8, 8), pass_on(&mut out))?;
        assert_eq!(out.to_vec()?, [12, 23, 34, 45, 56, 67, 78, 80]);
        Ok(())
    });
}

#[test]
fn items_that_do_not_work_together_keep_all_their_ids() {
    #[kernel]
    fn ids(item: NdItem<2>, n: usize, out: &mut [[usize; 4]]) {
        let ([row, column], [_, group], [local, _]) = (item.global_id(), item.group_id(), item.local_id());
        if column < n {
            out[row * n + column] = [group, local, item.group_range()[1], item.sub_group().local_id() as usize];
        }
    }

    each_device(|queue| {
        let (n, mut out, width) = (45, Buffer::zeroed(18 * 45), queue.device().sub_group_size() as usize);
        queue.parallel_for(NdRange::new([18, 48], [6, 16]), ids(n, &mut out))?;
        let expected = |i: usize| [i % n / 16, i / n % 6, 3, (i / n % 6 * 16 + i % n % 16) % width];
        assert_eq!(out.to_vec()?, Vec::from_iter((0..18 * n).map(expected)));
        Ok(())
    });
}

#[test]
fn work_groups_keep_their_shape() {
    #[kernel]
    fn row_sums(item: NdItem, len: usize, x: &[u32], sums: &mut [u32]) {
        let row = &x[item.group_id() * len..][..len];
        let own = row.iter().skip(item.local_id()).step_by(item.local_range()).fold(0, |sum, x| sum + x % 1000);
        let total = item.group().reduce(own, Plus);
        if item.group().is_leader() {
            sums[item.group_id()] = total;
        }
    }

    each_device(|queue| {
        for len in [256, 1000, 20_000] {
            let (x, mut sums) = (numbers(3 * len, 7), Buffer::zeroed(3));
            queue.parallel_for(NdRange::new(3 * 64, 64), row_sums(len, &Buffer::from(&x), &mut sums))?;
            assert!(sums.to_vec()?.into_iter().eq(x.chunks(len).map(|row| row.iter().map(|x| x % 1000).sum::<u32>())));
        }
        Ok(())
    });
}

/// Some items leave a loop of barriers by a panic, in work-groups whose last sub-group is short.
#[test]
fn the_rest_of_a_work_group_outlives_a_panic() {
    const ROUNDS: usize = 150;

    #[kernel]
    fn relay(item: NdItem, keys: &[u32], table: &[u32], sums: &mut [u32]) {
        let (baton, mut sum) = (item.local_array::<u32, 1>(), 0);
        for round in 0..ROUNDS {
            if item.local_id() == 0 {
                baton[0] = round as u32;
            }
            item.barrier();
            sum += baton[0] * table[keys[item.global_id()] as usize * round];
            item.barrier();
        }
        sums[item.global_id()] = sum;
    }

    each_device(|queue| {
        let keys = Vec::from_iter((0..250).map(|i| u32::from(i % 125 == 70 || (32..64).contains(&i))));
        let (table, mut sums) = (Buffer::from([2; 10]), Buffer::zeroed(250));
        queue.parallel_for(NdRange::new(250, 125), relay(&Buffer::from(&keys), &table, &mut sums))?;
        let error = queue.wait().unwrap_err();
        assert_eq!(error.panic().unwrap().message, "index out of bounds: the len is 10 but the index is 10");
        let expected = keys.iter().map(|key| (1 - key) * (ROUNDS * (ROUNDS - 1)) as u32);
        assert!(sums.salvage()?.into_iter().eq(expected));
        Ok(())
    });
}

#[test]
fn quotients_and_roots_are_correctly_rounded() {
    #[device]
    fn compute<T: Real>(operation: u32, x: T, y: T) -> T {
        match operation {
            0 => x.sqrt(),
            1 => x.recip(),
            2 => x / y,
            _ => x / T::from_f64(0.3),
        }
    }

    macro_rules! compare {
        ($queue:expr, $float:ty, $bits:ty) => {{
            // On a GPU the first operands have all 2²⁴ significands of an `f32` between one and four.
            let count = if $queue.device().backend() == Backend::Cuda { 1 << 24 } else { 1 << 7 };
            let fraction: $bits = (1 << (<$float>::MANTISSA_DIGITS - 1)) - 1;
            let operands = |seed: u64| {
                let random = Random(seed).map(|bits| bits as $bits);
                let dense = (0..count).zip(random).map(|(i, bits)| {
                    let steps = if seed == 1 && size_of::<$float>() == 4 { i } else { bits % (2 * fraction) };
                    <$float>::to_bits(1.0) + steps
                });
                // The hardest cases lie next to powers of two.
                let hard = Random(seed + 2).take(count as usize / 16 + 100).map(|bits| {
                    let (near, bits) = (bits as $bits >> 8 & 15, bits as $bits);
                    bits & !fraction | [near, fraction - near, bits & fraction][bits as usize % 3]
                });
                Vec::from_iter(dense.chain(hard).map(<$float>::from_bits).chain([0.0, -0.0, <$float>::INFINITY]))
            };
            let (x, y) = (operands(1), operands(2));
            let (xs, ys) = (Buffer::from(&x), Buffer::from(&y));
            let mut results = Buffer::<$float>::zeroed(x.len());
            macro_rules! check {
                ($operation:literal) => {
                    let each =
                        lambda!(|item: Item| results[item.id()] = compute($operation, xs[item.id()], ys[item.id()]));
                    $queue.parallel_for(x.len(), each)?;
                    for ((found, &x), &y) in results.to_vec()?.into_iter().zip(&x).zip(&y) {
                        let expected = compute($operation, x, y);
                        let agrees = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
                        assert!(agrees, "operation {} on {x:e} and {y:e} gives {found:e}", $operation);
                    }
                };
            }
            check!(0);
            check!(1);
            check!(2);
            check!(3);
        }};
    }

    each_device(|queue| {
        compare!(queue, f32, u32);
        compare!(queue, f64, u64);
        Ok(())
    });
}

#[test]
fn math_functions_keep_their_rare_cases() {
    #[device]
    fn mixed(row: usize, column: usize, x: &[f32], n: usize) -> u32 {
        let term = |x: f32| math::exp10(x).min(1e30) + math::lgamma(x.abs()).min(1e30) + math::rsqrt(x.abs()).min(9.0);
        x[row * n + column..][..5].iter().fold(0, |hash, &x| hash.rotate_left(3) ^ term(x).to_bits())
    }

    each_device(|queue| {
        let mut x = floats(5 * 40, 11);
        x.iter_mut().step_by(23).zip([0.0, -41.0, 1e-42, 39.0, -1e9, 1.0]).for_each(|(x, rare)| *x = rare);
        on_grid!(queue, mixed, [5, 33], x, 40);
        Ok(())
    });
}
