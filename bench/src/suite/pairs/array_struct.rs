//! Steps of an oscillator, with a struct around an array or with scalars.

use std::array::from_fn;

use crate::suite::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Vector<const N: usize>([f32; N]);

#[device]
impl<const N: usize> Vector<N> {
    fn plus(self, factor: f32, other: Self) -> Self {
        Self(from_fn(|k| self.0[k] + factor * other.0[k]))
    }

    fn dot(self, other: Self) -> f32 {
        self.0.iter().zip(other.0).map(|(a, b)| a * b).sum()
    }
}

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32]) {
    let load = |first: usize| Vector::<3>(from_fn(|k| x[item.id() + first + k]));
    let (mut p, mut v) = (load(0), load(3));
    for _ in 0..8 {
        v = v.plus(-0.1, p);
        p = p.plus(0.1, v);
    }
    y[item.id()] = p.dot(v);
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32]) {
    let i = item.id();
    let (mut px, mut py, mut pz, mut vx, mut vy, mut vz) = (x[i], x[i + 1], x[i + 2], x[i + 3], x[i + 4], x[i + 5]);
    for _ in 0..8 {
        (vx, vy, vz) = (vx - 0.1 * px, vy - 0.1 * py, vz - 0.1 * pz);
        (px, py, pz) = (px + 0.1 * vx, py + 0.1 * vy, pz + 0.1 * vz);
    }
    y[i] = px * vx + py * vy + pz * vz;
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    super::on_windows(bench, idiomatic, c_like)
}
