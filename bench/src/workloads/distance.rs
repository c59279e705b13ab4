//! The squared distance between two vectors: one kernel leaves their difference, and a reduction reads that.

use sycl_rs::prelude::*;

use super::{Launch, checked};
use crate::Result;
use crate::harness::{check, stream, unit};

#[kernel]
fn subtract(item: Item, difference: &mut [f64], b: &[f64], c: &[f64]) {
    difference[item.id()] = b[item.id()] - c[item.id()];
}

#[kernel(contract)]
fn add_squares(item: Item, x: &[f64], #[reset] out: &Reducer<f64, Plus>) {
    out.combine(x[item.id()] * x[item.id()]);
}

/// The difference is in a buffer that the program keeps.
pub(crate) fn kept(queue: &Queue, n: usize) -> Result<Launch<'_>> {
    prepare(queue, n, Buffer::zeroed(n), move |b, c, difference, out| {
        queue.parallel_for(n, subtract(difference, b, c))?;
        queue.transform_reduce_into(&*difference, out, Plus, function!(contract, |x: f64| x * x))
    })
}

/// The difference is in a new buffer each time, which nothing else reads.
pub(crate) fn temporary(queue: &Queue, n: usize) -> Result<Launch<'_>> {
    prepare(queue, n, (), move |b, c, (), out| {
        let mut difference = Buffer::zeroed(n);
        queue.parallel_for(n, subtract(&mut difference, b, c))?;
        queue.parallel_for(n, add_squares(&difference, out))
    })
}

fn prepare<'a, State: 'a>(
    queue: &Queue,
    n: usize,
    state: State,
    distance: impl Fn(&Buffer<f64>, &Buffer<f64>, &mut State, &mut Buffer<f64>) -> sycl_rs::Result<Event> + 'a,
) -> Result<Launch<'a>> {
    let (b, c) = (stream(queue, n, 1)?, stream(queue, n, 2)?);
    let launch = move |(state, out): &mut (State, Buffer<f64>)| distance(&b, &c, state, out);
    checked((state, Buffer::zeroed(1)), launch, |(_, out)| {
        check(&out.to_vec()?, 1e-9, |_| (0..n).map(|i| (unit(i, 1) - unit(i, 2)).powi(2)).sum())
    })
}
