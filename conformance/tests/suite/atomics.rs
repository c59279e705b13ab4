//! Atomics in buffers, in local memory and on an item's own variables.

use sycl_rs::prelude::*;
use sycl_rs::{AtomicNumber, ErrorKind};
use sycl_rs_conformance::{each_device, same_as_host};

use crate::refused;

/// Has every item update the five cells. The last is a counter built on `compare_exchange`.
#[device]
fn update<T: AtomicNumber>(cells: &[Atomic<T>], x: T) {
    cells[0].fetch_add(x);
    cells[1].fetch_sub(x);
    cells[2].fetch_min(x);
    cells[3].fetch_max(x);
    let mut seen = cells[4].load();
    while let Err(actual) = cells[4].compare_exchange(seen, seen + T::ONE) {
        seen = actual;
    }
}

#[kernel]
fn contend<T: AtomicNumber>(item: NdItem, x: &[T], global: &[Atomic<T>], local: &[Atomic<T>], out: &mut [T]) {
    let i = item.local_id();
    if i < 5 {
        local[i].store(out[i]);
    }
    item.barrier();
    update(global, x[i]);
    update(local, x[i]);
    item.barrier();
    if i < 5 {
        out[i] = local[i].load();
    }
}

fn check<T: AtomicNumber>(start: T, value: impl Fn(i16) -> T) {
    let x: Vec<_> = (0..1024).map(value).collect();
    let step = |[sum, difference, least, most, count]: [T; 5], &x: &T| {
        [sum + x, difference - x, Min.combine(least, x), Max.combine(most, x), count + T::ONE]
    };
    let expected = format!("{:?}", x.iter().fold([start; 5], step));
    each_device(|queue| {
        let (mut global, mut local) = (Buffer::from([start; 5]), Buffer::from([start; 5]));
        queue.parallel_for(
            NdRange::new(1024, 1024),
            contend(&Buffer::from(&x), &mut global, &mut Local::new(5), &mut local),
        )?;
        assert_eq!([format!("{:?}", global.to_vec()?), format!("{:?}", local.to_vec()?)], [&*expected; 2]);
        Ok(())
    });
}

#[test]
fn integers() {
    check(3, |i| i32::from(i) - 700);
    check(3_000_000_000, |i| i as u32 * 1000);
    check((1 << 32) - 1, |_| 1_i64);
    check(-5, |i| i64::from(i - 700) << 33);
    check(1 << 63, |i| (i as u64) << 40);
}

#[test]
fn floats() {
    check(0.0, |_| 0.5_f32);
    check(0.0, |_| 0.5_f64);
    check(-1000.0, |i| f32::from(-1 - i % 19));
    check(-1000.0, |i| f64::from(-1 - i % 19));
}

#[test]
fn subnormals_are_kept() {
    check(f32::from_bits(5), |i| f32::from_bits(i as u32 % 3));
    check(-f32::MIN_POSITIVE, |_| f32::from_bits(1 << 14));
    check(f64::from_bits(5), |i| f64::from_bits(i as u64 % 3));
}

#[test]
fn nothing_spins_on_a_nan() {
    check(f32::NAN, f32::from);
    check(f64::NAN, f64::from);
}

#[test]
fn each_item_gets_its_own_old_value() {
    each_device(|queue| {
        let (mut cells, mut olds) = (Buffer::from([0, 0, 0, u64::MAX, 0]), Buffer::<[u64; 2]>::zeroed(63));
        let atomics = cells.atomic();
        queue.parallel_for(
            63,
            lambda!(|item: Item| {
                let i = item.id() as u64;
                olds[item.id()] = [atomics[0].fetch_add(1), atomics[1].swap(i + 1)];
                atomics[2].fetch_or(1 << i);
                atomics[3].fetch_and(!(1 << i));
                atomics[4].fetch_xor(3 << i);
            }),
        )?;
        let (cells, olds) = (cells.to_vec()?, olds.to_vec()?);
        assert_eq!(cells[2..], [u64::MAX >> 1, 1 << 63, 1 << 63 | 1]);
        for column in 0..2 {
            let mut seen: Vec<_> = olds.iter().map(|old| old[column]).chain([cells[column]]).collect();
            seen.sort_unstable();
            assert_eq!(seen, Vec::from_iter(0..64));
        }
        Ok(())
    });
}

#[test]
fn on_an_items_own_variables() {
    #[device]
    fn private(i: usize) -> ([f32; 2], [Result<f32, f32>; 2], f32) {
        let mut cells = [1.0, -0.0];
        let cell = Atomic::from_mut(&mut cells[i]);
        let exchanges = [cell.compare_exchange(0.0, 5.0), cell.compare_exchange(1.0, 7.0)];
        let old = cell.fetch_sub(0.0) + cell.fetch_max(2.0);
        cell.store(cell.swap(3.0) + cell.load());
        (cells, exchanges, old)
    }
    same_as_host!(private, [0, 1]);

    each_device(|queue| {
        let mut x = Buffer::from([1_u32]);
        let launch = queue.single_task(lambda!(|| {
            let mut own = 0;
            Atomic::from_mut(if x[0] > 0 { &mut own } else { &mut x[0] }).store(1);
        }));
        refused(launch, ErrorKind::Compile, &["atomic", "atomics.rs"]);
        Ok(())
    });
}

#[test]
fn the_last_item_to_arrive_sees_what_all_have_written() {
    #[kernel]
    fn last_sums(item: Item, order: MemoryOrder, arrived: &[Atomic<u32>], values: &mut [u64], sum: &mut [u64]) {
        values[item.id()] = item.id() as u64 + 1;
        if arrived[0].ordered(order, MemoryScope::Device).fetch_add(1) as usize + 1 == item.range() {
            sum[0] = values.iter().sum();
        }
    }

    each_device(|queue| {
        for order in [MemoryOrder::AcqRel, MemoryOrder::SeqCst] {
            let (mut arrived, mut values, mut sum) = (Buffer::zeroed(1), Buffer::zeroed(5000), Buffer::zeroed(1));
            queue.parallel_for(5000, last_sums(order, &mut arrived, &mut values, &mut sum))?;
            assert_eq!(sum.to_vec()?, [5000 * 5001 / 2]);
        }
        Ok(())
    });
}

#[test]
fn ordered_operations_give_what_relaxed_ones_do() {
    #[device]
    fn all((order, scope): (MemoryOrder, MemoryScope)) -> ([i64; 9], Result<i64, i64>) {
        let mut cell = 0;
        let it = Atomic::from_mut(&mut cell).ordered(order, scope);
        it.store(12);
        atomic_fence(order, scope);
        let (add, sub, min, max) = (it.fetch_add(3), it.fetch_sub(20), it.fetch_min(-7), it.fetch_max(6));
        let (and, or, xor) = (it.fetch_and(3), it.fetch_or(8), it.fetch_xor(3));
        ([add, sub, min, max, and, or, xor, it.swap(1), it.load()], it.compare_exchange(1, 2))
    }

    use MemoryOrder::*;
    let scopes = [MemoryScope::SubGroup, MemoryScope::WorkGroup, MemoryScope::Device];
    assert_eq!(all((Acquire, scopes[0])), ([12, 15, -5, -7, 6, 2, 10, 9, 1], Ok(1)));
    same_as_host!(all, crate::pairs(&[Relaxed, Acquire, Release, AcqRel, SeqCst], &scopes));
}
