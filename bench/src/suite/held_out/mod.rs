//! More kernels of those kinds. Do not tune the compiler on them: they show what it does for code that it has not seen.

mod block_match;
mod convolution;
mod covariance;
mod edit_distance;
mod fdtd;
mod floyd_warshall;
mod layer_norm;
mod page_rank;
mod su3;

rows! { cuda: block_match, convolution, covariance, edit_distance, fdtd, floyd_warshall, layer_norm, page_rank, su3 }
