//! Looks energies up in a table by bisection, and interpolates five cross-sections for each.

use crate::suite::prelude::*;

#[device]
fn look_up(energy: f64, levels: &[f64], table: &[[f64; 5]]) -> [f64; 5] {
    let above = levels.partition_point(|&level| level <= energy).clamp(1, levels.len() - 1);
    let share = (energy - levels[above - 1]) / (levels[above] - levels[above - 1]);
    let (low, high) = (table[above - 1], table[above]);
    std::array::from_fn(|k| low[k] + share * (high[k] - low[k]))
}

#[kernel(contract)]
fn look_all_up(item: Item, out: &mut [[f64; 5]], energies: &[f64], levels: &[f64], table: &[[f64; 5]]) {
    out[item.id()] = look_up(energies[item.id()], levels, table);
}

pub(super) const CUDA: &str = "
KERNEL plain(double* restrict out, const double* restrict energies, const double* restrict levels,
             const double* restrict table, int len, int n) {
    int i = id_x(), low = 0, high = len - 1;
    if (i >= n) return;
    double energy = energies[i];
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (levels[middle] <= energy) low = middle; else high = middle;
    }
    double share = (energy - levels[low]) / (levels[high] - levels[low]);
    for (int k = 0; k < 5; k++)
        out[5 * i + k] = table[5 * low + k] + share * (table[5 * high + k] - table[5 * low + k]);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, len) = (bench.size(1 << 22, 1 << 17, 30), bench.size(300_000, 300_000, 19));
    let (energies, levels) = (bench.random(n, 1)?, bench.input(len, |i| (i as f64 + unit(i, 2) / 2.0) / len as f64)?);
    let table = bench.input(len, |i| std::array::from_fn(|k| unit(5 * i + k, 3)))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-13,
        ours: &|out| bench.queue.parallel_for(n, look_all_up(out, &energies.device, &levels.device, &table.device)),
        rayon: &|out| fill(out, |i| look_up(energies.host[i], &levels.host, &table.host)),
        grids: &[grid([n], [256])],
        arguments: &[&energies, &levels, &table, &len, &n],
    })
}
