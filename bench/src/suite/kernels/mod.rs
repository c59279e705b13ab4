//! Kernels of the kinds in Rodinia, PolyBench, NAS and HeCBench, written from their descriptions.

mod adi;
mod back_propagation;
mod bfs;
mod bicg;
mod binomial_options;
mod block_match;
mod cell_lists;
mod convolution;
mod convolution_3d;
mod coulomb;
mod covariance;
mod cross_sections;
mod csr_vector;
mod edit_distance;
mod elimination;
mod ellpack;
mod euler_flux;
mod fdtd;
mod fft;
mod floyd_warshall;
mod gaussian_pairs;
mod gemver;
mod gesummv;
mod hashing;
mod histogram;
mod hotspot;
mod ising;
mod lattice_boltzmann;
mod layer_norm;
mod lennard_jones;
mod lu;
mod mandelbrot;
mod median;
mod multigrid;
mod n_body;
mod nearest_neighbours;
mod needleman_wunsch;
mod page_rank;
mod particle_filter;
mod pathfinder;
mod pooling;
mod ray_casting;
mod resize;
mod sobel;
mod srad;
mod stream_cluster;
mod su3;
mod syrk;
mod tiled_product;
mod transpose;

rows! {
    cuda: adi, back_propagation, bfs, bicg, binomial_options, block_match, cell_lists, convolution, convolution_3d,
    coulomb, covariance, cross_sections, csr_vector, edit_distance, elimination, ellpack, euler_flux, fdtd, fft,
    floyd_warshall, gaussian_pairs, gemver, gesummv, hashing, histogram, hotspot, ising, lattice_boltzmann, layer_norm,
    lennard_jones, lu, mandelbrot, median, multigrid, n_body, nearest_neighbours, needleman_wunsch, page_rank,
    particle_filter, pathfinder, pooling, ray_casting, resize, sobel, srad, stream_cluster, su3, syrk, tiled_product,
    transpose
}
