//! Kernels that each gain from one known transformation, which their second CUDA kernel applies by hand.

mod blur;
mod colour_counts;
mod k_means;
mod laplace;
mod map_f16;
mod map_f32;
mod map_u8;
mod mat_vec;
mod particles;
mod product;
mod softmax;

rows! { cuda: blur, colour_counts, k_means, laplace, map_f16, map_f32, map_u8, mat_vec, particles, product, softmax }
