//! Fused attention on joint matrices, after Dao's FlashAttention-2. The scores never reach memory: each sub-group keeps
//! a running softmax of its queries while the keys and values pass through local memory.
//!
//!     cargo run --release --example attention [HEADS LENGTH]

use std::array::from_fn;
use std::thread;
use std::time::{Duration, Instant};

use half::f16;
use sycl_rs::math::approx;
use sycl_rs::matrix::{Accumulator, MatrixA, MatrixB, PerRow, SIDE};
use sycl_rs::prelude::*;
use sycl_rs::random::Philox;

/// The length of a query, a key and a value, and the tiles that one spans.
const WIDTH: usize = 64;
const ACROSS: usize = WIDTH / SIDE;
/// The tiles of queries that a sub-group has, and the queries of a work-group.
const DOWN: usize = 2;
const SUB_GROUPS: usize = 4;
const QUERIES: usize = SUB_GROUPS * DOWN * SIDE;
/// The keys that local memory has at a time, and their tiles.
const KEYS: usize = 64;
const ALONG: usize = KEYS / SIDE;
/// Longer rows put the starts of a tile's rows into different banks of local memory.
const PITCH: usize = WIDTH + 8;
/// A weight is at most 2 to this power, which an `f16` holds.
const MAX_EXPONENT: f32 = 8.0;

/// What a tile of queries has gathered so far.
#[device]
#[derive(Clone, Copy)]
struct Softmax {
    /// The logarithm of the weight that counts as 1.
    level: PerRow<f32>,
    /// The weights, added up but for the last step, which goes along each row.
    weights: Accumulator<f32>,
    values: [Accumulator<f32>; ACROSS],
}

#[device]
impl Softmax {
    fn new(group: SubGroup) -> Self {
        let zeros = Accumulator::filled(group, 0.0);
        Self { level: PerRow::from_fn(group, |_| f32::NEG_INFINITY), weights: zeros, values: [zeros; ACROSS] }
    }

    /// Turns scores into weights. The totals are rescaled only if a weight would be too large, which soon becomes rare.
    fn weigh(&mut self, group: SubGroup, scores: [Accumulator<f32>; ALONG]) -> [MatrixA<f16>; ALONG] {
        let (scale, mut highest) = (std::f32::consts::LOG2_E / (WIDTH as f32).sqrt(), scores[0]);
        let exponents = |scores: Accumulator<f32>, level: PerRow<f32>| {
            scores.zip(level.spread()).map(|(score, level)| score.mul_add(scale, -level))
        };
        each::<1, { ALONG - 1 }>(|_, key| highest = highest.zip(scores[key + 1]).map(|(x, y)| x.max(y)));
        let mut is_too_large = false;
        exponents(highest, self.level).for_each(|exponent| is_too_large |= exponent > MAX_EXPONENT);
        if group.any(is_too_large) {
            self.rescale(self.level.zip(highest.reduce_rows(Max)).map(|(old, new)| old.max(new * scale)));
        }
        unrolled(|key| {
            let weights = exponents(scores[key], self.level).map(approx::exp2);
            self.weights = self.weights.zip(weights).map(|(total, weight)| total + weight);
            weights.map(f16::from_f32).into_left()
        })
    }

    fn rescale(&mut self, level: PerRow<f32>) {
        let factors = self.level.zip(level).map(|(old, new)| approx::exp2(old - new)).spread();
        let scaled = |tile: Accumulator<f32>| tile.zip(factors).map(|(x, factor)| x * factor);
        (self.level, self.weights) = (level, scaled(self.weights));
        each::<1, ACROSS>(|_, x| self.values[x] = scaled(self.values[x]));
    }

    fn store(&self, out: &mut ViewMut<'_, f16, 2>, top: usize) {
        let shares = self.weights.reduce_rows(Plus).map(|total| 1.0 / total).spread();
        #[unroll]
        for x in 0..ACROSS {
            self.values[x].zip(shares).map(|(sum, share)| f16::from_f32(sum * share)).store(out, [top, x * SIDE]);
        }
    }
}

/// Each view has a row for every token of every head, and a head has `length` tokens.
#[kernel]
fn attention(
    item: NdItem<2>,
    length: usize,
    q: View<'_, f16, 2>,
    k: View<'_, f16, 2>,
    v: View<'_, f16, 2>,
    mut out: ViewMut<'_, f16, 2>,
) {
    let (group, lanes, [head, block]) = (item.group(), item.sub_group(), item.group_id());
    let mut keys = ViewMut::new(&mut item.local_array::<f16, { KEYS * PITCH }>()[..], [KEYS, PITCH]);
    let mut values = ViewMut::new(&mut item.local_array::<f16, { KEYS * PITCH }>()[..], [KEYS, PITCH]);
    let from = |step: usize| [head * length + step * KEYS..head * length + (step + 1) * KEYS, 0..WIDTH];

    let top = head * length + block * QUERIES + lanes.group_id() as usize * DOWN * SIDE;
    let queries: [[MatrixA<f16>; ACROSS]; DOWN] =
        group.async_copy_view(k.part(from(0)), keys.part_mut([0..KEYS, 0..WIDTH]), || {
            unrolled(|y| unrolled(|x| MatrixA::load(lanes, q, [top + y * SIDE, x * SIDE])))
        });
    let (mut softmax, steps) = ([Softmax::new(lanes); DOWN], length / KEYS);
    for step in 0..steps {
        let mut scores = [[Accumulator::filled(lanes, 0.0); ALONG]; DOWN];
        group.async_copy_view(v.part(from(step)), values.part_mut([0..KEYS, 0..WIDTH]), || {
            each::<ACROSS, ALONG>(|x, key| {
                let tile = MatrixB::load_transposed(lanes, keys.as_view(), [key * SIDE, x * SIDE]);
                each::<1, DOWN>(|_, y| scores[y][key].add_product(queries[y][x], tile));
            });
        });
        group.async_copy_view(k.part(from((step + 1) % steps)), keys.part_mut([0..KEYS, 0..WIDTH]), || {
            let weights: [_; DOWN] = unrolled(|y| softmax[y].weigh(lanes, scores[y]));
            each::<ALONG, ACROSS>(|key, x| {
                let tile = MatrixB::load(lanes, values.as_view(), [key * SIDE, x * SIDE]);
                each::<1, DOWN>(|_, y| softmax[y].values[x].add_product(weights[y][key], tile));
            });
        });
    }
    each::<1, DOWN>(|_, y| softmax[y].store(&mut out, top + y * SIDE));
}

/// Two loops, unrolled so that the tiles that they index stay in registers.
#[device]
fn each<const OUTER: usize, const INNER: usize>(mut visit: impl FnMut(usize, usize)) {
    #[unroll]
    for index in 0..OUTER * INNER {
        visit(index / INNER, index % INNER);
    }
}

/// As `from_fn`, but unrolled for the same reason.
#[device]
fn unrolled<T: Copy, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let mut array = [element(0); N];
    #[unroll]
    for before in 0..N - 1 {
        array[before + 1] = element(before + 1);
    }
    array
}

/// The definition, for one query and the keys and values of its head.
fn attend(query: &[f16], keys: &[f16], values: &[f16]) -> [f64; WIDTH] {
    let dot = |key: &[f16]| query.iter().zip(key).map(|(x, y)| x.to_f64() * y.to_f64()).sum::<f64>();
    let weights = Vec::from_iter(keys.chunks(WIDTH).map(|key| (dot(key) / (WIDTH as f64).sqrt()).exp()));
    let total = weights.iter().sum::<f64>();
    from_fn(|x| weights.iter().zip(values.chunks(WIDTH)).map(|(weight, row)| weight * row[x].to_f64() / total).sum())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<usize>, _>>()?;
    let (heads, length) = match numbers[..] {
        [] => (2, QUERIES),
        [heads, length] if heads > 0 && length > 0 && length % QUERIES == 0 => (heads, length),
        _ => return Err(format!("give a number of heads, and a length that is a multiple of {QUERIES}").into()),
    };

    let (queue, shape) = (Queue::new()?, [heads * length, WIDTH]);
    let [mut q, mut k, mut v, mut out] = from_fn(|_| Grid::<f16, 2>::zeroed(shape));
    for (seed, grid) in [(0, &mut q), (1, &mut k), (2, &mut v)] {
        let normal = function!(|i: usize| f16::from_f32(Philox::new(seed, i as u64).normal()));
        queue.transform(0..shape[0] * WIDTH, grid.span_mut(), normal)?;
    }
    let items = SUB_GROUPS * queue.device().sub_group_size() as usize;
    let range = NdRange::new([heads, length / QUERIES * items], [1, items]);
    let mut time = |launches: u32| {
        let start = Instant::now();
        (0..launches).try_for_each(|_| queue.parallel_for(range, attention(length, &q, &k, &v, &mut out)).map(drop))?;
        queue.wait().map(|()| start.elapsed() / launches)
    };
    time(1)?;
    if !numbers.is_empty() {
        // The tuner makes a version for these sizes meanwhile.
        for _ in 0..200 {
            time(1)?;
            thread::sleep(Duration::from_millis(20));
        }
        time(20)?;
        let mut times = (0..9).map(|_| time(10)).collect::<Result<Vec<_>, _>>()?;
        times.sort();
        println!("a launch takes {:?} on {}", times[4], queue.device());
    }

    let [q, k, v, out] = [q.to_vec()?, k.to_vec()?, v.to_vec()?, out.to_vec()?];
    for token in (0..shape[0]).step_by((shape[0] / 64) | 1) {
        let (row, head) = (token * WIDTH..(token + 1) * WIDTH, token / length * length * WIDTH);
        let expected = attend(&q[row.clone()], &k[head..][..length * WIDTH], &v[head..][..length * WIDTH]);
        for (found, expected) in out[row].iter().zip(expected) {
            assert!((found.to_f64() - expected).abs() < 1e-3, "token {token} has {found}, and should have {expected}");
        }
    }
    println!("attention over {heads} heads of {length} tokens is right");
    Ok(())
}
