//! One round of PageRank on a small graph, in which each page gathers from those that link to it.

use crate::suite::prelude::*;

#[device]
fn rank(page: usize, ranks: &[f32], degrees: &[u32], starts: &[u32], links: &[u32]) -> f32 {
    let sources = links[starts[page] as usize..starts[page + 1] as usize].iter().map(|&source| source as usize);
    0.15 + 0.85 * sources.map(|source| ranks[source] / degrees[source] as f32).sum::<f32>()
}

#[kernel(contract)]
fn round(item: Item, next: &mut [f32], ranks: &[f32], degrees: &[u32], starts: &[u32], links: &[u32]) {
    next[item.id()] = rank(item.id(), ranks, degrees, starts, links);
}

pub(super) const CUDA: &str = "
KERNEL plain(float* restrict next, const float* restrict ranks, const int* restrict degrees, const int* restrict starts,
             const int* restrict links, int n) {
    int page = id_x();
    if (page >= n) return;
    float sum = 0;
    for (int e = starts[page]; e < starts[page + 1]; e++) sum += ranks[links[e]] / degrees[links[e]];
    next[page] = 0.15f + 0.85f * sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(100_000, 50_000, 20);
    let (starts, links) = bench.graph(n, 31)?;
    let (ranks, degrees) = (bench.random(n, 1)?, bench.input(n, |i| 1 + bits(i, 2) as u32 % 31)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-6,
        ours: &|next| {
            bench.queue.parallel_for(n, round(next, &ranks.device, &degrees.device, &starts.device, &links.device))
        },
        rayon: &|next| fill(next, |page| rank(page, &ranks.host, &degrees.host, &starts.host, &links.host)),
        grids: &[grid([n], [256])],
        arguments: &[&ranks, &degrees, &starts, &links, &n],
    })
}
