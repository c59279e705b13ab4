//! The edit distance from each of many reads to one short pattern.

use crate::suite::prelude::*;

const PATTERN: usize = 24;

#[device]
fn distance(read: &[u8], pattern: &[u8]) -> u16 {
    let mut row: [u16; PATTERN] = std::array::from_fn(|j| j as u16 + 1);
    for (i, base) in read.iter().enumerate() {
        let (mut diagonal, mut left) = (i as u16, i as u16 + 1);
        for (cell, wanted) in row.iter_mut().zip(&pattern[..PATTERN]) {
            left = (diagonal + u16::from(base != wanted)).min(left.min(*cell) + 1);
            diagonal = std::mem::replace(cell, left);
        }
    }
    row[PATTERN - 1]
}

#[kernel]
fn distances(item: Item, out: &mut [u16], reads: &[u8], pattern: &[u8], len: usize) {
    out[item.id()] = distance(&reads[item.id() * len..][..len], pattern);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint16_t* restrict out, const uint8_t* restrict reads, const uint8_t* restrict pattern, int len, int n) {
    int r = id_x(), row[24];
    if (r >= n) return;
    for (int j = 0; j < 24; j++) row[j] = j + 1;
    for (int i = 0; i < len; i++) {
        int base = reads[r * len + i], diagonal = i, left = i + 1;
        for (int j = 0; j < 24; j++) {
            left = min(diagonal + (base != pattern[j]), min(left, row[j]) + 1);
            diagonal = row[j], row[j] = left;
        }
    }
    out[r] = row[23];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, len) = (bench.size(1_000_000, 8000, 5), 36);
    let bases = |count, salt| bench.input(count, |i| b"ACGT"[bits(i, salt) as usize % 4]);
    let (reads, pattern) = (bases(n * len, 1)?, bases(PATTERN, 2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for(n, distances(out, &reads.device, &pattern.device, len)),
        rayon: &|out| fill(out, |i| distance(&reads.host[i * len..][..len], &pattern.host)),
        grids: &[grid([n], [256])],
        arguments: &[&reads, &pattern, &len, &n],
    })
}
