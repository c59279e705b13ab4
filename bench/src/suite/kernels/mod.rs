//! Kernels of the kinds in Rodinia, PolyBench, NAS and HeCBench, written from their descriptions.

mod bfs;
mod bicg;
mod cell_lists;
mod coulomb;
mod cross_sections;
mod csr_vector;
mod euler_flux;
mod gaussian_pairs;
mod histogram;
mod hotspot;
mod lattice_boltzmann;
mod lennard_jones;
mod median;
mod pathfinder;
mod sobel;
mod syrk;
mod transpose;

rows! {
    cuda: bfs, bicg, cell_lists, coulomb, cross_sections, csr_vector, euler_flux, gaussian_pairs, histogram,
    hotspot, lattice_boltzmann, lennard_jones, median, pathfinder, sobel, syrk, transpose
}
