//! Draws normal pairs from a 46-bit congruential generator, and counts them by square rings.

use crate::suite::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Tally {
    sums: [f64; 2],
    rings: [u32; 10],
}

impl Element for Tally {
    fn numbers(self) -> impl Iterator<Item = f64> {
        self.sums.numbers().chain(self.rings.numbers())
    }
}

#[device]
fn tally(stream: usize, pairs: usize) -> Tally {
    let mut state = (stream as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 18 | 1;
    let mut draw = || {
        state = state.wrapping_mul(1_220_703_125) % (1 << 46);
        state as f64 / (1_u64 << 45) as f64 - 1.0
    };
    let mut tally = Tally { sums: [0.0; 2], rings: [0; 10] };
    for _ in 0..pairs {
        let (u, v) = (draw(), draw());
        let t = u * u + v * v;
        if t <= 1.0 {
            let scale = (-2.0 * t.ln() / t).sqrt();
            let (x, y) = (u * scale, v * scale);
            tally.rings[(x.abs().max(y.abs()) as usize).min(9)] += 1;
            tally.sums = [tally.sums[0] + x, tally.sums[1] + y];
        }
    }
    tally
}

#[kernel(contract)]
fn sample(item: Item, tallies: &mut [Tally], pairs: usize) {
    tallies[item.id()] = tally(item.id(), pairs);
}

pub(super) const CUDA: &str = "
struct Tally { double sums[2]; unsigned rings[10]; };
__device__ double draw(uint64_t& state) {
    state = state * 1220703125 % (1ull << 46);
    return state * 0x1p-45 - 1;
}
KERNEL plain(Tally* tallies, int pairs, int n) {
    int i = id_x();
    if (i >= n) return;
    uint64_t state = i * 0x9e3779b97f4a7c15ull >> 18 | 1;
    double sx = 0, sy = 0;
    unsigned rings[10] = {};
    for (int k = 0; k < pairs; k++) {
        double u = draw(state), v = draw(state), t = u * u + v * v;
        if (t <= 1) {
            double scale = sqrt(-2 * log(t) / t), x = u * scale, y = v * scale;
            rings[min(int(fmax(fabs(x), fabs(y))), 9)]++;
            sx += x, sy += y;
        }
    }
    tallies[i].sums[0] = sx, tallies[i].sums[1] = sy;
    for (int k = 0; k < 10; k++) tallies[i].rings[k] = rings[k];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, pairs) = (bench.size(1 << 19, 1 << 12, 9), 128);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-9,
        ours: &|tallies| bench.queue.parallel_for(n, sample(tallies, pairs)),
        rayon: &|tallies| fill(tallies, |stream| tally(stream, pairs)),
        grids: &[grid([n], [128])],
        arguments: &[&pairs, &n],
    })
}
