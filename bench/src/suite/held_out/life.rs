//! A generation of Conway's game of life, on a torus.

use crate::suite::prelude::*;

#[device]
fn lives([y, x]: [usize; 2], cells: &[u8], n: usize) -> u8 {
    let around = |i: usize| [(i + n - 1) % n, i, (i + 1) % n];
    let count: u8 = around(y).into_iter().flat_map(|v| around(x).map(|u| cells[v * n + u])).sum();
    u8::from(count == 3 || count == 4 && cells[y * n + x] == 1)
}

#[kernel]
fn step(item: Item<2>, next: &mut [u8], cells: &[u8], n: usize) {
    let [y, x] = item.id();
    next[y * n + x] = lives([y, x], cells, n);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint8_t* restrict next, const uint8_t* restrict cells, int n) {
    int y = id_y(), x = id_x(), count = 0;
    if (y >= n || x >= n) return;
    int rows[] = {(y + n - 1) % n, y, (y + 1) % n}, columns[] = {(x + n - 1) % n, x, (x + 1) % n};
    for (int v : rows)
        for (int u : columns) count += cells[v * n + u];
    next[y * n + x] = count == 3 || count == 4 && cells[y * n + x] == 1;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(6000, 800, 7);
    let cells = bench.input(n * n, |i| u8::from(bits(i, 1).is_multiple_of(3)))?;
    bench.compare(Case {
        output: Buffer::zeroed(n * n),
        tolerance: 0.0,
        ours: &|next| bench.queue.parallel_for([n, n], step(next, &cells.device, n)),
        rayon: &|next| fill_rows(next, n, |at| lives(at, &cells.host, n)),
        grids: &[grid([n, n], [8, 32])],
        arguments: &[&cells, &n],
    })
}
