//! The scores of global alignments of proteins. A work-group sweeps a pair's table by anti-diagonals.

use crate::suite::prelude::*;

const LONGEST: usize = 128;
const RESIDUES: usize = 24;
const GAP: i32 = 10;

#[kernel]
fn align(item: NdItem, scores: &mut [i32], a: &[u8], b: &[u8], similarity: &[i32]) {
    let fronts = item.local_array::<[i32; LONGEST], 2>();
    let (i, len, pair) = (item.local_id(), item.local_range(), item.group_id());
    let similarity = &similarity[a[pair * len + i] as usize * RESIDUES..];
    let mut diagonal = -GAP * i as i32;
    let mut left = diagonal - GAP;
    for k in 0..2 * len - 1 {
        if k >= i && k - i < len {
            let j = k - i;
            let up = if i == 0 { -GAP * (j as i32 + 1) } else { fronts[(k + 1) % 2][i - 1] };
            left = (diagonal + similarity[b[pair * len + j] as usize]).max(up.max(left) - GAP);
            diagonal = up;
            fronts[k % 2][i] = left;
        }
        item.barrier();
    }
    if i == len - 1 {
        scores[pair] = left;
    }
}

fn by_rows(a: &[u8], b: &[u8], similarity: &[i32]) -> i32 {
    let mut row: [i32; LONGEST] = std::array::from_fn(|j| -GAP * (j as i32 + 1));
    for (i, &a) in a.iter().enumerate() {
        let (mut diagonal, mut left) = (-GAP * i as i32, -GAP * (i as i32 + 1));
        for (up, &b) in row.iter_mut().zip(b) {
            left = (diagonal + similarity[a as usize * RESIDUES + b as usize]).max(left.max(*up) - GAP);
            diagonal = std::mem::replace(up, left);
        }
    }
    row[b.len() - 1]
}

pub(super) const CUDA: &str = "
KERNEL plain(int* restrict scores, const uint8_t* restrict a, const uint8_t* restrict b,
             const int* restrict similarity, int len) {
    __shared__ int fronts[2][128];
    int i = threadIdx.x, pair = blockIdx.x, diagonal = -10 * i, left = diagonal - 10;
    similarity += a[pair * len + i] * 24;
    for (int k = 0; k < 2 * len - 1; k++) {
        int j = k - i;
        if (j >= 0 && j < len) {
            int up = i == 0 ? -10 * (j + 1) : fronts[(k + 1) % 2][i - 1];
            left = max(diagonal + similarity[b[pair * len + j]], max(up, left) - 10);
            diagonal = up;
            fronts[k % 2][i] = left;
        }
        __syncthreads();
    }
    if (i == len - 1) scores[pair] = left;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (pairs, len) = (bench.size(8192, 128, 3), bench.size(LONGEST, LONGEST, 6));
    let proteins = |salt| bench.input(pairs * len, |i| (bits(i, salt) as usize % RESIDUES) as u8);
    let (a, b) = (proteins(1)?, proteins(2)?);
    let similarity = bench.input(RESIDUES * RESIDUES, |i| (bits(i, 3) % 12) as i32 - 4)?;
    let range = NdRange::new(pairs * len, len);
    bench.compare(Case {
        output: Buffer::zeroed(pairs),
        tolerance: 0.0,
        ours: &|scores| bench.queue.parallel_for(range, align(scores, &a.device, &b.device, &similarity.device)),
        rayon: &|scores| {
            fill(scores, |i| by_rows(&a.host[i * len..][..len], &b.host[i * len..][..len], &similarity.host))
        },
        grids: &[grid([pairs * len], [len])],
        arguments: &[&a, &b, &similarity, &len],
    })
}
