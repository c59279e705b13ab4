//! Counts in a private table, which is moved through a function or updated in place.

use crate::suite::prelude::*;

const BINS: usize = 32;

#[device]
fn bin(value: f32) -> usize {
    value.to_bits() as usize % BINS
}

#[device]
fn counted(mut counts: [u32; BINS], value: f32) -> [u32; BINS] {
    counts[bin(value)] += 1;
    counts
}

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32]) {
    let counts = x[item.id()..][..12].iter().fold([0; BINS], |counts, &value| counted(counts, value));
    y[item.id()] = counts[bin(x[item.id()])] as f32;
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32]) {
    let mut counts = [0_u32; BINS];
    for k in 0..12 {
        counts[bin(x[item.id() + k])] += 1;
    }
    y[item.id()] = counts[bin(x[item.id()])] as f32;
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    super::on_windows(bench, idiomatic, c_like)
}
