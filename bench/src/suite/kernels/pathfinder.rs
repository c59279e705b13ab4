//! One row of the cheapest path down a grid. The launch is so small that its overhead counts.

use crate::suite::prelude::*;

#[device]
fn cheapest(j: usize, above: &[i32], wall: &[i32]) -> i32 {
    wall[j] + above[j.saturating_sub(1)].min(above[j]).min(above[(j + 1).min(above.len() - 1)])
}

#[kernel]
fn descend(item: Item, costs: &mut [i32], above: &[i32], wall: &[i32]) {
    costs[item.id()] = cheapest(item.id(), above, wall);
}

pub(super) const CUDA: &str = "
KERNEL plain(int* restrict costs, const int* restrict above, const int* restrict wall, int n) {
    int j = id_x();
    if (j < n) costs[j] = wall[j] + min(min(above[max(j - 1, 0)], above[j]), above[min(j + 1, n - 1)]);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1_000_000, 100_000, 50);
    let (above, wall) =
        (bench.input(n, |i| (bits(i, 1) % 1000) as i32)?, bench.input(n, |i| (bits(i, 2) % 10) as i32)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|costs| bench.queue.parallel_for(n, descend(costs, &above.device, &wall.device)),
        rayon: &|costs| fill(costs, |j| cheapest(j, &above.host, &wall.host)),
        grids: &[grid([n], [256])],
        arguments: &[&above, &wall, &n],
    })
}
