//! The residual of Poisson's equation on a padded cube, from a cell and its neighbours across edges and corners.

use crate::suite::prelude::*;

#[device]
fn operator(u: &[f64], c: usize, side: usize) -> f64 {
    let (y, z) = (side, side * side);
    let faces = |c: usize| u[c - y] + u[c + y] + u[c - z] + u[c + z];
    let diagonals = |c: usize| u[c - z - y] + u[c - z + y] + u[c + z - y] + u[c + z + y];
    let edges = diagonals(c) + faces(c - 1) + faces(c + 1);
    let corners = diagonals(c - 1) + diagonals(c + 1);
    -8.0 / 3.0 * u[c] + 1.0 / 6.0 * edges + 1.0 / 12.0 * corners
}

#[kernel(contract)]
fn residual(item: Item<3>, r: &mut [f64], u: &[f64], v: &[f64], side: usize) {
    let [i, j, k] = item.id();
    let c = ((i + 1) * side + j + 1) * side + k + 1;
    r[c] = v[c] - operator(u, c, side);
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict r, const double* restrict u, const double* restrict v, int side) {
    int i = id_z() + 1, j = id_y() + 1, k = id_x() + 1, y = side, z = side * side, c = i * z + j * y + k;
    if (i >= side - 1 || j >= side - 1 || k >= side - 1) return;
    auto faces = [&](int c) { return u[c - y] + u[c + y] + u[c - z] + u[c + z]; };
    auto diagonals = [&](int c) { return u[c - z - y] + u[c - z + y] + u[c + z - y] + u[c + z + y]; };
    double edges = diagonals(c) + faces(c - 1) + faces(c + 1), corners = diagonals(c - 1) + diagonals(c + 1);
    r[c] = v[c] - (-8.0 / 3 * u[c] + 1.0 / 6 * edges + 1.0 / 12 * corners);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(256, 64, 4);
    let side = n + 2;
    let (u, v) = (bench.random::<f64>(side.pow(3), 1)?, bench.random::<f64>(side.pow(3), 2)?);
    let one_plane = |(i, plane): (usize, &mut [f64])| {
        for j in 1..n + 1 {
            for k in 1..n + 1 {
                let c = (i * side + j) * side + k;
                plane[j * side + k] = v.host[c] - operator(&u.host, c, side);
            }
        }
    };
    bench.compare(Case {
        output: Buffer::zeroed(side.pow(3)),
        tolerance: 1e-13,
        ours: &|r| bench.queue.parallel_for([n; 3], residual(r, &u.device, &v.device, side)),
        rayon: &|r| r.par_chunks_mut(side * side).enumerate().skip(1).take(n).for_each(one_plane),
        grids: &[grid([n; 3], [1, 4, 64])],
        arguments: &[&u, &v, &side],
    })
}
