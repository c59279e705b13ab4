//! Kernels of the kinds in Rodinia, PolyBench, NAS and HeCBench, written from their descriptions.

mod adi;
mod bfs;
mod bicg;
mod block_match;
mod cell_lists;
mod convolution;
mod coulomb;
mod covariance;
mod cross_sections;
mod csr_vector;
mod edit_distance;
mod elimination;
mod ellpack;
mod euler_flux;
mod fdtd;
mod floyd_warshall;
mod gaussian_pairs;
mod gemver;
mod gesummv;
mod histogram;
mod hotspot;
mod lattice_boltzmann;
mod layer_norm;
mod lennard_jones;
mod median;
mod n_body;
mod nearest_neighbours;
mod page_rank;
mod particle_filter;
mod pathfinder;
mod ray_casting;
mod resize;
mod sobel;
mod srad;
mod stream_cluster;
mod su3;
mod syrk;
mod transpose;

rows! {
    cuda: adi, bfs, bicg, block_match, cell_lists, convolution, coulomb, covariance, cross_sections, csr_vector,
    edit_distance, elimination, ellpack, euler_flux, fdtd, floyd_warshall, gaussian_pairs, gemver, gesummv,
    histogram, hotspot, lattice_boltzmann, layer_norm, lennard_jones, median, n_body, nearest_neighbours, page_rank,
    particle_filter, pathfinder, ray_casting, resize, sobel, srad, stream_cluster, su3, syrk, transpose
}
