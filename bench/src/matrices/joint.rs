//! The product of two square matrices by joint matrices. Its twin is `by_wmma` in `yardstick/matrices.cu`.
#![allow(clippy::needless_range_loop, reason = "the loops are written as in the twin")]

use std::array::from_fn;

use half::f16;
use sycl_rs::matrix::{Accumulator, MatrixA, MatrixB, SIDE};
use sycl_rs::prelude::*;
use sycl_rs::{Result, Span};

const TILE: usize = 128;
const DEPTH: usize = 64;
/// The rows of local memory are longer by so many elements, which puts them into different banks.
const PADDING: usize = 8;
const A_SHAPE: [usize; 2] = [TILE, DEPTH + PADDING];
const B_SHAPE: [usize; 2] = [DEPTH, TILE + PADDING];

/// Four sub-groups make a quarter of a tile each, from terms in one half of local memory while the other is filled.
#[kernel(sub_group_size = 32)]
fn product(item: NdItem<2>, a: View<'_, f16, 2>, b: View<'_, f16, 2>, mut c: ViewMut<'_, f32, 2>) {
    let (group, lanes, [y, x]) = (item.group(), item.sub_group(), item.group_id());
    let [a_even, a_odd] = item.local_array::<[f16; A_SHAPE[0] * A_SHAPE[1]], 2>();
    let [b_even, b_odd] = item.local_array::<[f16; B_SHAPE[0] * B_SHAPE[1]], 2>();
    let mut even = (ViewMut::new(&mut a_even[..], A_SHAPE), ViewMut::new(&mut b_even[..], B_SHAPE));
    let mut odd = (ViewMut::new(&mut a_odd[..], A_SHAPE), ViewMut::new(&mut b_odd[..], B_SHAPE));
    let (top, left) = (lanes.group_id() as usize / 2 * TILE / 2, lanes.group_id() as usize % 2 * TILE / 2);

    let mut sums = [[Accumulator::filled(lanes, 0.0); 4]; 4];
    let mut add = |(a, b): &Stage<'_>| {
        #[unroll]
        for k in 0..DEPTH / SIDE {
            let b: [_; 4] = from_fn(|j| MatrixB::load(lanes, b.as_view(), [k * SIDE, left + j * SIDE]));
            #[unroll]
            for i in 0..4 {
                let a = MatrixA::load(lanes, a.as_view(), [top + i * SIDE, k * SIDE]);
                #[unroll]
                for j in 0..4 {
                    sums[i][j].add_product(a, b[j]);
                }
            }
        }
    };
    let steps = a.shape()[1] / DEPTH;
    let terms = |step: usize| {
        let terms = || step * DEPTH..(step + 1) * DEPTH;
        (a.part([y * TILE..(y + 1) * TILE, terms()]), b.part([terms(), x * TILE..(x + 1) * TILE]))
    };
    fill(group, terms(0), &mut even, || ());
    for pair in 0..steps / 2 {
        fill(group, terms(2 * pair + 1), &mut odd, || add(&even));
        fill(group, terms((2 * pair + 2) % steps), &mut even, || add(&odd));
    }
    #[unroll]
    for index in 0..16 {
        let (i, j) = (index / 4, index % 4);
        sums[i][j].store(&mut c, [y * TILE + top + i * SIDE, x * TILE + left + j * SIDE]);
    }
}

type Stage<'a> = (ViewMut<'a, f16, 2>, ViewMut<'a, f16, 2>);

#[device]
fn fill(group: WorkGroup, (a, b): (View<'_, f16, 2>, View<'_, f16, 2>), stage: &mut Stage<'_>, work: impl FnOnce()) {
    let (to_a, to_b) = (stage.0.part_mut([0..TILE, 0..DEPTH]), stage.1.part_mut([0..DEPTH, 0..TILE]));
    group.async_copy_view(a, to_a, move || group.async_copy_view(b, to_b, work));
}

/// The side of the matrices is a multiple of 128.
pub(super) fn multiply(
    queue: &Queue,
    a: &Grid<f16, 2>,
    b: &Grid<f16, 2>,
    c: &mut Grid<f32, 2, &mut Span<f32>>,
) -> Result<Event> {
    let tiles = a.shape()[0] / TILE;
    queue.parallel_for(NdRange::new([tiles, tiles * 128], [1, 128]), product(a, b, c))
}
