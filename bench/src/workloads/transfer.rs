//! Copies between a device and pinned memory, or a `Vec`.

use sycl_rs::prelude::*;

use super::{Launch, checked};
use crate::Result;
use crate::harness::{check, host_stream, stream, unit};

pub(crate) fn to_host(queue: &Queue, size: usize) -> Result<Launch<'_>> {
    copy(queue, stream(queue, size, 1)?, queue.malloc_host(size)?)
}

pub(crate) fn to_device(queue: &Queue, size: usize) -> Result<Launch<'_>> {
    let mut pinned = queue.malloc_host(size)?;
    pinned.copy_from_slice(&host_stream(size, 1))?;
    copy(queue, pinned, Buffer::zeroed(size))
}

/// Each call makes a new `Vec`, and drops the one before.
pub(crate) fn to_vec(queue: &Queue, size: usize) -> Result<Launch<'_>> {
    let x = stream(queue, size, 1)?;
    checked(Vec::new(), move |vec| x.to_vec().map(|new| *vec = new), |vec| check(vec, 0.0, |i| unit(i, 1)))
}

pub(crate) fn from_vec(queue: &Queue, size: usize) -> Result<Launch<'_>> {
    let vec = host_stream(size, 1);
    let send = move |x: &mut Buffer<f64>| x.copy_from_slice(&vec).and_then(|()| queue.prefetch(x)?.wait());
    checked(stream(queue, size, 2)?, send, |x| check(&x.to_vec()?, 0.0, |i| unit(i, 1)))
}

fn copy(queue: &Queue, from: Buffer<f64>, to: Buffer<f64>) -> Result<Launch<'_>> {
    checked(to, move |to| queue.copy(&from, to), |to| check(&to.read()?, 0.0, |i| unit(i, 1)))
}
