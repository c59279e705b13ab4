//! Looks keys up in a B-tree whose nodes lie level by level.

use crate::suite::prelude::*;

const ORDER: usize = 8;

/// A node holds the least key under each of its children.
#[device]
fn find(key: u32, nodes: &[[u32; ORDER]], height: usize) -> u32 {
    let child = |node: usize| nodes[node][1..].iter().take_while(|&&least| least <= key).count();
    (0..height).fold(0, |node, _| node * ORDER + 1 + child(node)) as u32
}

#[kernel]
fn look_up(item: Item, leaves: &mut [u32], keys: &[u32], nodes: &[[u32; ORDER]], height: usize) {
    leaves[item.id()] = find(keys[item.id()], nodes, height);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint32_t* restrict leaves, const uint32_t* restrict keys, const uint32_t* restrict nodes, int height,
             int n) {
    int i = id_x(), node = 0;
    if (i >= n) return;
    for (int level = 0; level < height; level++) {
        int child = 0;
        while (child < 7 && nodes[node * 8 + child + 1] <= keys[i]) child++;
        node = node * 8 + 1 + child;
    }
    leaves[i] = node;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, height) = (bench.size(4_000_000, 50_000, 9), bench.size(6, 5, 2));
    let first_of = |level: u32| (ORDER.pow(level) - 1) / (ORDER - 1);
    let nodes = bench.input(first_of(height as u32), |node| {
        let level = (node * (ORDER - 1) + 1).ilog(ORDER);
        let span = (1 << u32::BITS) / ORDER.pow(level + 1);
        std::array::from_fn(|child| (((node - first_of(level)) * ORDER + child) * span) as u32)
    })?;
    let keys = bench.input(n, |i| bits(i, 1) as u32)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|leaves| bench.queue.parallel_for(n, look_up(leaves, &keys.device, &nodes.device, height)),
        rayon: &|leaves| fill(leaves, |i| find(keys.host[i], &nodes.host, height)),
        grids: &[grid([n], [256])],
        arguments: &[&keys, &nodes, &height, &n],
    })
}
