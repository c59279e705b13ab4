//! More kernels of those kinds. Do not tune the compiler on them: they show what it does for code that it has not seen.

mod b_tree;
mod cholesky;
mod cipher;
mod dct;
mod doitgen;
mod fir;
mod life;
mod mri;
mod reaction_rates;
mod shallow_water;
mod triangles;
mod wavelet;

rows! {
    cuda: b_tree, cholesky, cipher, dct, doitgen, fir, life, mri, reaction_rates, shallow_water, triangles, wavelet
}
