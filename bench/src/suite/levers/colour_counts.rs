//! Counts the pixels of an image by their colours, at three bits for each channel. Every item adds to the totals itself.

use crate::suite::prelude::*;

const COLOURS: usize = 512;

#[device]
fn colour([red, green, blue, _]: [u8; 4]) -> usize {
    usize::from(red >> 5) << 6 | usize::from(green >> 5) << 3 | usize::from(blue >> 5)
}

#[kernel]
fn count(item: Item, totals: &[Atomic<u32>], pixels: &[[u8; 4]]) {
    totals[colour(pixels[item.id()])].fetch_add(1);
}

fn count_by_chunks(totals: &mut [u32], pixels: &[[u8; 4]]) {
    let count = |chunk: &[[u8; 4]]| {
        let mut counts = [0; COLOURS];
        chunk.iter().for_each(|&pixel| counts[colour(pixel)] += 1);
        counts
    };
    for counts in Vec::from_par_iter(pixels.par_chunks(1 << 16).map(count)) {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total = total.wrapping_add(count));
    }
}

pub(super) const CUDA: &str = "
KERNEL plain(unsigned* restrict totals, const uchar4* restrict pixels, int n) {
    int i = id_x();
    if (i >= n) return;
    uchar4 pixel = pixels[i];
    atomicAdd(&totals[(pixel.x >> 5) << 6 | (pixel.y >> 5) << 3 | pixel.z >> 5], 1);
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(3840 * 2160, 1920 * 1080, 700);
    let pixels = bench.input(n, |i| (bits(i, 1) as u32).to_le_bytes())?;
    bench.compare(Case {
        output: Buffer::zeroed(COLOURS),
        tolerance: 0.0,
        ours: &|totals| bench.queue.parallel_for(n, count(totals, &pixels.device)),
        rayon: &|totals| count_by_chunks(totals, &pixels.host),
        grids: &[grid([n], [256])],
        arguments: &[&pixels, &n],
    })
}
