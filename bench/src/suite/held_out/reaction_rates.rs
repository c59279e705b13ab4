//! Sums the production of a species over a mechanism's reactions, whose rates follow Arrhenius's law.

use crate::suite::prelude::*;

/// A reaction is a factor, an exponent of the temperature and an activation temperature.
#[device]
fn production(cell: usize, kelvin: &[f64], amounts: &[f64], reactions: &[[f64; 3]], partners: &[[u32; 2]]) -> f64 {
    let (t, amount) = (kelvin[cell], |species: u32| amounts[species as usize * kelvin.len() + cell]);
    let (ln_t, steps) = (t.ln(), reactions.iter().zip(partners));
    steps.map(|(&[a, b, e], &[x, y])| a * (b * ln_t - e / t).exp() * amount(x) * amount(y)).sum()
}

#[kernel(contract)]
fn rates(item: Item, out: &mut [f64], kelvin: &[f64], amounts: &[f64], reactions: &[[f64; 3]], partners: &[[u32; 2]]) {
    out[item.id()] = production(item.id(), kelvin, amounts, reactions, partners);
}

pub(super) const CUDA: &str = "
struct Reaction { double a, b, e; };
KERNEL plain(double* restrict out, const double* restrict kelvin, const double* restrict amounts,
             const Reaction* restrict reactions, const int2* restrict partners, int count, int n) {
    int cell = id_x();
    if (cell >= n) return;
    double t = kelvin[cell], ln_t = log(t), sum = 0;
    for (int k = 0; k < count; k++) {
        Reaction r = reactions[k];
        sum += r.a * exp(r.b * ln_t - r.e / t) * amounts[partners[k].x * n + cell] * amounts[partners[k].y * n + cell];
    }
    out[cell] = sum;
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, count, species) = (bench.size(300_000, 3000, 4), bench.size(200, 100, 5), 20);
    let (kelvin, amounts) = (bench.input(n, |i| 800.0 + 1500.0 * unit(i, 1))?, bench.random::<f64>(species * n, 2)?);
    let reactions = bench.input(count, |k| [unit(k, 3), unit(k, 4) - 0.5, 5000.0 * unit(k, 5)])?;
    let partners = bench.input(count, |k| [6, 7].map(|salt| (bits(k, salt) as usize % species) as u32))?;
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-12,
        ours: &|out| {
            bench
                .queue
                .parallel_for(n, rates(out, &kelvin.device, &amounts.device, &reactions.device, &partners.device))
        },
        rayon: &|out| fill(out, |i| production(i, &kelvin.host, &amounts.host, &reactions.host, &partners.host)),
        grids: &[grid([n], [256])],
        arguments: &[&kelvin, &amounts, &reactions, &partners, &count, &n],
    })
}
