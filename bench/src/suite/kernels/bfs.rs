//! One level of a breadth-first search, in which each unseen node looks for a neighbour on the frontier.

use crate::suite::prelude::*;

const UNSEEN: u8 = u8::MAX;

#[device]
fn level(node: usize, levels: &[u8], starts: &[u32], edges: &[u32], depth: u8) -> u8 {
    let neighbours = || edges[starts[node] as usize..starts[node + 1] as usize].iter();
    if levels[node] == UNSEEN && neighbours().any(|&other| levels[other as usize] == depth) {
        depth + 1
    } else {
        levels[node]
    }
}

#[kernel]
fn expand(item: Item, next: &mut [u8], levels: &[u8], starts: &[u32], edges: &[u32], depth: u8) {
    next[item.id()] = level(item.id(), levels, starts, edges, depth);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint8_t* restrict next, const uint8_t* restrict levels, const int* restrict starts,
             const int* restrict edges, int depth, int n) {
    int node = id_x();
    if (node >= n) return;
    uint8_t level = levels[node];
    if (level == 255)
        for (int e = starts[node]; e < starts[node + 1]; e++)
            if (levels[edges[e]] == depth) { level = depth + 1; break; }
    next[node] = level;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, depth) = (bench.size(1 << 22, 1 << 18, 60), 3);
    let (starts, edges) = bench.graph(n, 15)?;
    let levels = bench.input(n, |i| Some(bits(i, 1) as u8 % 16).filter(|&level| level <= depth).unwrap_or(UNSEEN))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|next| bench.queue.parallel_for(n, expand(next, &levels.device, &starts.device, &edges.device, depth)),
        rayon: &|next| fill(next, |node| level(node, &levels.host, &starts.host, &edges.host, depth)),
        grids: &[grid([n], [256])],
        arguments: &[&levels, &starts, &edges, &usize::from(depth), &n],
    })
}
