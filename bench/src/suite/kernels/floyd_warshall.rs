//! One round of all shortest paths, which admits those through the node `k`.

use crate::suite::prelude::*;

#[device]
fn shortest([i, j]: [usize; 2], paths: &[u32], n: usize, k: usize) -> u32 {
    paths[i * n + j].min(paths[i * n + k] + paths[k * n + j])
}

#[kernel]
fn relax(item: Item<2>, next: &mut [u32], paths: &[u32], n: usize, k: usize) {
    let [i, j] = item.id();
    next[i * n + j] = shortest([i, j], paths, n, k);
}

pub(super) const CUDA: &str = "
KERNEL plain(unsigned* restrict next, const unsigned* restrict paths, int n, int k) {
    int i = id_y(), j = id_x();
    if (i < n && j < n) next[i * n + j] = min(paths[i * n + j], paths[i * n + k] + paths[k * n + j]);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(5000, 1500, 9);
    let (paths, k) = (bench.input(n * n, |i| bits(i, 1) as u32 % 1000)?, n / 3);
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 0.0,
        ours: &|next| bench.queue.parallel_for([n, n], relax(next, &paths.device, n, k)),
        rayon: &|next| fill_rows(next, n, |at| shortest(at, &paths.host, n, k)),
        grids: &[grid([n, n], [8, 32])],
        arguments: &[&paths, &n, &k],
    })
}
