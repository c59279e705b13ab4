//! The median of five values, by sorting an array or by a network of exchanges.

use crate::suite::prelude::*;

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32]) {
    let mut window: [u32; 5] = std::array::from_fn(|k| x[item.id() + k].to_bits());
    window.sort_unstable();
    y[item.id()] = f32::from_bits(window[2]);
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32]) {
    let (at, order) = (|k: usize| x[item.id() + k].to_bits(), |a: u32, b: u32| (a.min(b), a.max(b)));
    let ((a, b), (c, d)) = (order(at(0), at(1)), order(at(2), at(3)));
    let (low, high) = order(a.max(c), b.min(d));
    y[item.id()] = f32::from_bits(low.max(high.min(at(4))));
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    super::on_windows(bench, idiomatic, c_like)
}
