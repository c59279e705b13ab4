//! Counts the neighbours that each node of a graph shares with its own, by merging sorted lists.

use std::cmp::Ordering;

use crate::suite::prelude::*;

#[device]
fn shared(a: &[u32], b: &[u32]) -> u32 {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        match a[i].cmp(&b[j]) {
            Ordering::Less => i += 1,
            Ordering::Greater => j += 1,
            Ordering::Equal => (i, j, count) = (i + 1, j + 1, count + 1),
        }
    }
    count
}

#[device]
fn triangles_at(node: usize, starts: &[u32], edges: &[u32]) -> u32 {
    let neighbours = |node: usize| &edges[starts[node] as usize..starts[node + 1] as usize];
    neighbours(node).iter().map(|&other| shared(neighbours(node), neighbours(other as usize))).sum()
}

#[kernel]
fn count(item: Item, counts: &mut [u32], starts: &[u32], edges: &[u32]) {
    counts[item.id()] = triangles_at(item.id(), starts, edges);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint32_t* restrict counts, const int* restrict starts, const int* restrict edges, int n) {
    int node = id_x(), count = 0;
    if (node >= n) return;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        int other = edges[edge], i = starts[node], j = starts[other];
        while (i < starts[node + 1] && j < starts[other + 1]) {
            if (edges[i] < edges[j]) i++;
            else if (edges[i] > edges[j]) j++;
            else i++, j++, count++;
        }
    }
    counts[node] = count;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(500_000, 5000, 12);
    let (mut starts, mut edges) = (vec![0], Vec::new());
    for node in 0..n {
        edges.extend((node + 1..n.min(node + 48)).filter(|&other| bits(node, other as u64).is_multiple_of(4)));
        starts.push(edges.len());
    }
    let (starts, edges) = (bench.input(n + 1, |i| starts[i] as u32)?, bench.input(edges.len(), |k| edges[k] as u32)?);
    bench.compare(Case {
        output: Buffer::from(vec![u32::MAX; n]),
        tolerance: 0.0,
        ours: &|counts| bench.queue.parallel_for(n, count(counts, &starts.device, &edges.device)),
        rayon: &|counts| fill(counts, |node| triangles_at(node, &starts.host, &edges.host)),
        grids: &[grid([n], [256])],
        arguments: &[&starts, &edges, &n],
    })
}
