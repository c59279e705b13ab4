//! Hashes keys of different lengths, by multiplying and rotating 64-bit words.

use crate::suite::prelude::*;

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

#[device]
fn digest(key: &[u8]) -> u32 {
    let mix = |state: u64, word: u64| (state ^ word.wrapping_mul(ODD)).rotate_left(27).wrapping_mul(ODD);
    let (words, tail) = key.as_chunks::<8>();
    let state = words.iter().fold(key.len() as u64, |state, word| mix(state, u64::from_le_bytes(*word)));
    let state = mix(state, tail.iter().fold(0_u64, |word, &byte| (word << 8) | u64::from(byte)));
    (state ^ (state >> 32)) as u32
}

#[kernel]
fn hash_keys(item: Item, digests: &mut [u32], bytes: &[u8], starts: &[u32]) {
    let i = item.id();
    digests[i] = digest(&bytes[starts[i] as usize..starts[i + 1] as usize]);
}

pub(super) const CUDA: &str = "
__device__ uint64_t mix(uint64_t state, uint64_t word) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    state ^= word * odd;
    return (state << 27 | state >> 37) * odd;
}
KERNEL plain(uint32_t* restrict digests, const uint8_t* restrict bytes, const int* restrict starts, int n) {
    int i = id_x();
    if (i >= n) return;
    int at = starts[i], end = starts[i + 1];
    uint64_t state = end - at, tail = 0;
    for (; at + 8 <= end; at += 8) {
        uint64_t word;
        memcpy(&word, bytes + at, 8);
        state = mix(state, word);
    }
    for (; at < end; at++) tail = tail << 8 | bytes[at];
    state = mix(state, tail);
    digests[i] = state ^ state >> 32;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1_000_000, 60_000, 9);
    let starts = bench.input(n + 1, |i| (64 * i + bits(i, 1) as usize % 60) as u32)?;
    let bytes = bench.input(64 * (n + 1), |i| bits(i, 2) as u8)?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|digests| bench.queue.parallel_for(n, hash_keys(digests, &bytes.device, &starts.device)),
        rayon: &|digests| fill(digests, |i| digest(&bytes.host[starts.host[i] as usize..starts.host[i + 1] as usize])),
        grids: &[grid([n], [256])],
        arguments: &[&bytes, &starts, &n],
    })
}
