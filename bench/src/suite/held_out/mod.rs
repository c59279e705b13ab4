//! More kernels of those kinds. Do not tune the compiler on them: they show what it does for code that it has not seen.

mod back_propagation;
mod binomial_options;
mod convolution_3d;
mod fft;
mod hashing;
mod ising;
mod lu;
mod mandelbrot;
mod multigrid;
mod needleman_wunsch;
mod pooling;
mod tiled_product;

rows! {
    cuda: back_propagation, binomial_options, convolution_3d, fft, hashing, ising, lu, mandelbrot, multigrid,
    needleman_wunsch, pooling, tiled_product
}
