//! Hands buffers to cuBLAS through cudarc, between two kernels and without a copy or a wait. It needs the feature
//! `cudarc`, an NVIDIA GPU and the CUDA toolkit.

use std::error::Error;

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemv, GemvConfig};
use sycl_rs::prelude::*;

const N: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = Device::all().into_iter().find(|device| device.backend() == Backend::Cuda);
    let queue = Queue::on(&gpu.ok_or("there is no NVIDIA GPU; `sycl-info` says why")?)?;
    // SAFETY: the handle keeps the stream. It is used only inside `cudarc`, and is dropped before the queue.
    let blas = unsafe { queue.cudarc((), |stream, ()| CudaBlas::new(stream.clone())) }??;

    // A lower triangle of ones, in the column-major order of BLAS. Multiplying by it gives running totals.
    let mut triangle = Buffer::<f64>::zeroed(N * N);
    queue.parallel_for(N * N, lambda!(|item: Item| triangle[item.id()] = f64::from(item.id() % N >= item.id() / N)))?;

    let (odd, mut squares) = (Buffer::from_iter((0..N).map(|i| (2 * i + 1) as f64)), Buffer::<f64>::zeroed(N));
    let n = N as i32;
    let product = GemvConfig { trans: CUBLAS_OP_N, m: n, n, alpha: 1.0, lda: n, incx: 1, beta: 0.0, incy: 1 };
    // SAFETY: cuBLAS works on the queue's stream, and the sizes are those of the buffers.
    unsafe { queue.cudarc((&triangle, &odd, &mut squares), |_, (a, x, mut y)| blas.gemv(product, &a, &x, &mut y)) }??;

    let sum = queue.reduce(&squares, Plus)?;
    println!("the first {N} squares add up to {sum}");
    assert_eq!(sum, (N * (N + 1) * (2 * N + 1) / 6) as f64);
    Ok(())
}
