//! Prices European calls on binomial trees. A work-group folds a tree in local memory, with an item for each leaf.

use crate::suite::prelude::*;

const MOST_LEAVES: usize = 256;
const RATE: f64 = 0.02;
const VOLATILITY: f64 = 0.3;

#[device]
struct Tree {
    spot: f64,
    strike: f64,
    steps: usize,
    jump: f64,
    up: f64,
    down: f64,
}

#[device]
impl Tree {
    fn new([spot, strike, years]: [f64; 3], steps: usize) -> Self {
        let dt = years / steps as f64;
        let (jump, growth) = (VOLATILITY * dt.sqrt(), (RATE * dt).exp());
        let rise = jump.exp();
        let chance = (growth - 1.0 / rise) / (rise - 1.0 / rise);
        Self { spot, strike, steps, jump, up: chance / growth, down: (1.0 - chance) / growth }
    }

    fn payoff(&self, leaf: usize) -> f64 {
        (self.spot * (self.jump * (2.0 * leaf as f64 - self.steps as f64)).exp() - self.strike).max(0.0)
    }
}

#[kernel(contract)]
fn price(item: NdItem, prices: &mut [f64], calls: &[[f64; 3]], steps: usize) {
    let values = item.local_array::<f64, MOST_LEAVES>();
    let (i, tree) = (item.local_id(), Tree::new(calls[item.group_id()], steps));
    values[i] = tree.payoff(i);
    for level in (1..=steps).rev() {
        item.barrier();
        let value = if i < level { tree.up * values[i + 1] + tree.down * values[i] } else { 0.0 };
        item.barrier();
        if i < level {
            values[i] = value;
        }
    }
    if i == 0 {
        prices[item.group_id()] = values[0];
    }
}

fn by_levels(tree: Tree) -> f64 {
    let mut values: [f64; MOST_LEAVES] = std::array::from_fn(|leaf| tree.payoff(leaf));
    for level in (1..=tree.steps).rev() {
        for i in 0..level {
            values[i] = tree.up * values[i + 1] + tree.down * values[i];
        }
    }
    values[0]
}

pub(super) const CUDA: &str = "
struct Call { double spot, strike, years; };
KERNEL plain(double* restrict prices, const Call* restrict calls, int steps) {
    __shared__ double values[256];
    int i = threadIdx.x;
    Call call = calls[blockIdx.x];
    double dt = call.years / steps, jump = 0.3 * sqrt(dt), growth = exp(0.02 * dt), rise = exp(jump);
    double chance = (growth - 1 / rise) / (rise - 1 / rise), up = chance / growth, down = (1 - chance) / growth;
    values[i] = fmax(call.spot * exp(jump * (2.0 * i - steps)) - call.strike, 0.0);
    for (int level = steps; level > 0; level--) {
        __syncthreads();
        double value = i < level ? up * values[i + 1] + down * values[i] : 0;
        __syncthreads();
        if (i < level) values[i] = value;
    }
    if (i == 0) prices[blockIdx.x] = values[0];
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, steps) = (bench.size(4096, 128, 3), bench.size(254, 254, 6));
    let calls = bench.input(n, |i| [5.0 + 25.0 * unit(i, 1), 1.0 + 30.0 * unit(i, 2), 0.25 + 10.0 * unit(i, 3)])?;
    let leaves = steps + 1;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-9,
        ours: &|prices| bench.queue.parallel_for(NdRange::new(n * leaves, leaves), price(prices, &calls.device, steps)),
        rayon: &|prices| fill(prices, |i| by_levels(Tree::new(calls.host[i], steps))),
        grids: &[grid([n * leaves], [leaves])],
        arguments: &[&calls, &steps],
    })
}
