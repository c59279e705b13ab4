//! A load under a condition gives what the memory held before the store that follows it.

use std::mem::swap;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, widths_in_turn};

/// Three sub-groups of 32, of which the last is short.
const ITEMS: usize = 80;

/// What each item holds once the odd ones have exchanged their number for the contents of `cell(i)`.
fn held(cell: impl Fn(usize) -> usize) -> Vec<u32> {
    (0..ITEMS).map(|i| if i.is_multiple_of(2) { 3 * i } else { 1000 + cell(i) } as u32).collect()
}

#[device]
fn exchange_if_odd(i: usize, x: &mut [u32], cells: &mut [u32], cell: usize) {
    let mut held = x[i];
    if i.is_multiple_of(2) {
        held *= 3;
    } else {
        swap(&mut held, &mut cells[cell]);
    }
    x[i] = held;
}

/// On `cpu` these steps give a vector, a longer vector with gaps, and a gather.
#[test]
fn some_items_exchange_with_local_memory_or_a_buffer() {
    #[kernel]
    fn exchange(item: NdItem, #[specialize] step: usize, x: &mut [u32], cells: &mut [u32]) {
        let i = item.local_id();
        cells[i * step] = (1000 + i * step) as u32;
        item.barrier();
        exchange_if_odd(i, x, cells, i * step);
    }

    for step in [1, 2, 7] {
        widths_in_turn(step, |queue, _| {
            let (range, len) = (NdRange::new(ITEMS, ITEMS), ITEMS * step);
            let [mut x, mut y] = [(); 2].map(|()| Buffer::from_iter(0..ITEMS as u32));
            queue.parallel_for(range, exchange(step, &mut x, &mut Local::new(len)))?;
            queue.parallel_for(range, exchange(step, &mut y, &mut Buffer::zeroed(len)))?;
            assert_eq!([x.to_vec()?, y.to_vec()?], [(); 2].map(|()| held(|i| i * step)), "a step of {step}");
            Ok(())
        });
    }
}

/// On `cpu` the loop is scalar code, for which LLVM's loop vectoriser makes masks of its own.
#[test]
fn one_item_exchanges_in_a_loop() {
    #[device]
    fn exchange_some(odd: &[u32], x: &mut [u32], cells: &mut [u32]) {
        for ((&odd, x), cell) in odd.iter().zip(x).zip(cells) {
            let mut held = *x;
            if odd == 0 {
                held = held.wrapping_mul(3);
            } else {
                swap(&mut held, cell);
            }
            *x = held;
        }
    }

    #[kernel]
    fn in_local_memory(_: NdItem, odd: &[u32], old: &[u32], x: &mut [u32], cells: &mut [u32]) {
        cells.copy_from_slice(old);
        exchange_some(odd, x, cells);
    }

    #[kernel]
    fn in_private_memory(odd: &[u32], old: &[u32], x: &mut [u32], new: &mut [u32]) {
        let mut cells = [0; ITEMS];
        cells.copy_from_slice(old);
        exchange_some(odd, x, &mut cells);
        new.copy_from_slice(&cells);
    }

    each_device(|queue| {
        let numbers = |f: fn(u32) -> u32| Buffer::from_iter((0..ITEMS as u32).map(f));
        let (odd, old, mut new) = (numbers(|i| i % 2), numbers(|i| 1000 + i), Buffer::zeroed(ITEMS));
        let (mut x, mut y, mut cells) = (numbers(|i| i), numbers(|i| i), Local::new(ITEMS));
        queue.parallel_for(NdRange::new(1, 1), in_local_memory(&odd, &old, &mut x, &mut cells))?;
        queue.single_task(in_private_memory(&odd, &old, &mut y, &mut new))?;
        assert_eq!([x.to_vec()?, y.to_vec()?], [(); 2].map(|()| held(|i| i)));
        Ok(())
    });
}
