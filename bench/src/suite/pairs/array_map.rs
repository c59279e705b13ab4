//! The largest square of four values, through `map` on arrays or through scalars.

use crate::suite::prelude::*;

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32]) {
    let squares = [0, 1, 3, 7].map(|k: usize| x[item.id() + k]).map(|value| (value - 0.5) * (value - 0.5));
    y[item.id()] = squares.into_iter().fold(0.0, f32::max);
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32]) {
    let i = item.id();
    let (a, b, c, d) = (x[i] - 0.5, x[i + 1] - 0.5, x[i + 3] - 0.5, x[i + 7] - 0.5);
    y[i] = 0.0_f32.max(a * a).max(b * b).max(c * c).max(d * d);
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    super::on_windows(bench, idiomatic, c_like)
}
