//! The variation within a window, through arrays from `from_fn` or through scalars.

use std::array::from_fn;

use crate::suite::prelude::*;

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32]) {
    let window: [f32; 12] = from_fn(|k| x[item.id() + k]);
    let steps: [f32; 11] = from_fn(|k| (window[k + 1] - window[k]).abs());
    y[item.id()] = steps.iter().sum();
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32]) {
    let (mut last, mut sum) = (x[item.id()], 0.0);
    for k in 1..12 {
        let next = x[item.id() + k];
        sum += (next - last).abs();
        last = next;
    }
    y[item.id()] = sum;
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    super::on_windows(bench, idiomatic, c_like)
}
