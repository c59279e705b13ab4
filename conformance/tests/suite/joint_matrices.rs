//! Tiles that a sub-group holds.

use std::array;

use half::{bf16, f16};
use sycl_rs::ErrorKind;
use sycl_rs::matrix::{Accumulator, Element, MatrixA, MatrixB, PerRow, SIDE, Tf32};
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, each_width};

use crate::matmul::{Sample, is_exact, matrix, sum_of};
use crate::operators::{Compose, affine, folded};
use crate::refused;

/// The order in which a sum gets its terms.
const ORDER: [usize; SIDE] = [0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15];

/// Runs a test with the range of one sub-group, at each size that can hold a tile.
fn each_holder(test: impl Fn(&Queue, NdRange) -> sycl_rs::Result<()>) {
    each_width(|queue, width| if width < 32 { Ok(()) } else { test(queue, NdRange::new(width, width)) });
}

fn indices() -> impl Iterator<Item = [usize; 2]> {
    (0..SIDE * SIDE).map(|i| [i / SIDE, i % SIDE])
}

/// Multiplies two tiles from a buffer, the same from local memory, and then their transposes from there.
#[kernel]
fn products<T: Element>(item: NdItem, tiles: View<'_, T, 2>, mut out: ViewMut<'_, T::Sum, 2>) {
    let (group, mut local) = (item.sub_group(), ViewMut::new(&mut item.local_array::<T, 512>()[..], [SIDE, 2 * SIDE]));
    let (a, b) = (MatrixA::load(group, tiles, [1, 2]), MatrixB::load(group, tiles, [0, 17]));
    a.store(&mut local, [0, 0]);
    b.store(&mut local, [0, SIDE]);
    group.barrier();
    let local = local.as_view();
    let factors = [
        (a, b),
        (MatrixA::load(group, local, [0, 0]), MatrixB::load(group, local, [0, SIDE])),
        (MatrixA::load_transposed(group, local, [0, SIDE]), MatrixB::load_transposed(group, local, [0, 0])),
    ];
    let mut sums = Accumulator::filled(group, T::Sum::ONE);
    #[unroll(1)]
    for (a, b) in factors {
        sums.add_product(a, b);
    }
    sums.store(&mut out, [0, 0]);
}

/// `turn` picks the size of the sub-groups on a device with a compiler, if that offers both.
fn multiply<T: Sample>(turn: usize) {
    each_holder(|queue, range| {
        let (device, other) = (queue.device(), [64, 32][turn % 2]);
        let has_both = [32, 64].iter().all(|size| device.sub_group_sizes().contains(size));
        if has_both && device.sub_group_size() == other && !device.has(Aspect::Emulated) {
            return Ok(());
        }
        let (tiles, mut out) = (matrix::<T, 2>([17, 33], 1, is_exact::<T>(queue)), Grid::zeroed([SIDE; 2]));
        queue.parallel_for(range, products::<T>(&tiles, &mut out))?;
        let all = tiles.to_vec()?;
        let terms = |y: usize, x: usize| ORDER.map(|k| (all[(1 + y) * 33 + 2 + k], all[k * 33 + 17 + x]));
        let expected = indices().map(|[y, x]| sum_of(T::Sum::ONE, [terms(y, x), terms(y, x), terms(x, y)].concat()));
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn tiles_of_halves_are_multiplied() {
    multiply::<f16>(0);
    multiply::<bf16>(1);
}

#[test]
fn so_are_tiles_of_the_other_types() {
    multiply::<Tf32>(0);
    multiply::<f32>(1);
    multiply::<i8>(0);
    multiply::<f64>(0);
}

#[test]
fn a_tile_may_reach_beyond_a_view_if_it_is_filled_or_clipped() {
    #[kernel]
    fn shift(item: NdItem, from: View<'_, u32, 2>, mut to: ViewMut<'_, u32, 2>, corner: [usize; 2]) {
        MatrixB::load_or(item.sub_group(), from, corner, 7).store_clipped(&mut to, [1, 0]);
    }

    each_holder(|queue, range| {
        for [top, left] in [[2, 3], [usize::MAX, 0]] {
            let (from, mut to) = (Grid::new((100..145).collect::<Buffer<u32>>(), [5, 9]), Grid::zeroed([12, 18]));
            queue.parallel_for(range, shift(&from, &mut to, [top, left]))?;
            let expected = (0..12 * 18).map(|i| match (i / 18, i % 18) {
                (0, _) | (_, SIDE..) => 0,
                (y, x) if top < 5 && top + y - 1 < 5 && left + x < 9 => (100 + (top + y - 1) * 9 + left + x) as u32,
                _ => 7,
            });
            assert_eq!(to.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[kernel]
fn copy(item: NdItem, mut grid: ViewMut<'_, f32, 2>, from: [usize; 2], to: [usize; 2]) {
    let tile = Accumulator::load(item.sub_group(), grid.as_view(), from);
    item.barrier();
    tile.store(&mut grid, to);
}

#[test]
fn any_other_tile_outside_its_view_panics() {
    each_holder(|queue, range| {
        for (from, to, words) in [
            ([2, 0], [0, 0], "axis 0 is 17 but the tile starts at 2"),
            ([1, 4], [0, 5], "axis 1 is 20 but the tile starts at 5"),
            ([0, usize::MAX], [0, 0], "axis 1 is 20 but the tile starts at 18446744073709551615"),
        ] {
            queue.parallel_for(range, copy(&mut Grid::zeroed([17, 20]), from, to))?;
            refused(queue.wait(), ErrorKind::Panic, &["tile out of bounds", words, "joint_matrices.rs"]);
        }
        Ok(())
    });
}

#[test]
fn a_sub_group_that_is_narrow_or_short_panics() {
    each_width(|queue, width| {
        queue.parallel_for(NdRange::new(40, 40), copy(&mut Grid::zeroed([SIDE; 2]), [0; 2], [0; 2]))?;
        let words = if width < 32 { "sub-groups of 32 or 64 lanes" } else { "40 items are no multiple" };
        refused(queue.wait(), ErrorKind::Panic, &[words, "joint_matrices.rs"]);
        Ok(())
    });
}

#[test]
fn rows_are_reduced_in_order_and_spread() {
    type Map = (u32, u32);

    #[kernel]
    fn reduce(item: NdItem, maps: View<'_, Map, 2>, mut out: ViewMut<'_, (Map, usize, usize), 2>) {
        let tile = Accumulator::load(item.sub_group(), maps, [0, 0]);
        let rows = tile.reduce_rows(Compose).zip(PerRow::from_fn(item.sub_group(), |row| row).map(|row| 2 * row));
        rows.spread().enumerate().map(|([_, column], (total, row))| (total, row, column)).store(&mut out, [0, 0]);
    }

    each_holder(|queue, range| {
        let (maps, mut out) = (Vec::from_iter(Random(2).take(256).map(affine)), Grid::zeroed([SIDE; 2]));
        queue.parallel_for(range, reduce(&Grid::new(Buffer::from(&maps), [SIDE; 2]), &mut out))?;
        let expected =
            indices().map(|[y, x]| (folded(&maps[y * SIDE..][..SIDE], Compose.identity(), Compose), 2 * y, x));
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn the_elements_of_absent_lanes_are_zeros_and_are_not_stored() {
    /// Each output is 1 where a lane is present. The last two then add a product and a row's total.
    #[kernel]
    fn partial(item: NdItem, absent: u64, mut out: ViewMut<'_, f32, 3>) {
        let (group, ones) = (item.sub_group(), item.local_array::<f16, 256>());
        let mut ones = ViewMut::new(&mut ones[..], [SIDE; 2]);
        MatrixA::filled(group, f16::ONE).store(&mut ones, [0, 0]);
        group.barrier();
        let b = MatrixB::filled(group, f16::ONE);
        if absent >> group.local_id() & 1 == 1 {
            return;
        }
        let (a, mut sums) = (MatrixA::load(group, ones.as_view(), [0, 0]), Accumulator::filled(group, 1.0));
        let totals = sums.reduce_rows(Plus).spread();
        a.map(|x| x.to_f32()).store(&mut out.plane_mut(0), [0, 0]);
        b.map(|x| x.to_f32()).store(&mut out.plane_mut(1), [0, 0]);
        sums.add_product(a, b);
        sums.store(&mut out.plane_mut(2), [0, 0]);
        totals.store(&mut out.plane_mut(3), [0, 0]);
    }

    each_holder(|queue, range| {
        for absent in Random(3).take(2).chain([0]) {
            let mut out = Grid::zeroed([4, SIDE, SIDE]);
            queue.parallel_for(range, partial(absent, &mut out))?;
            let (out, width) = (out.to_vec()?, queue.device().sub_group_size());
            let [a, b, sums, totals] = array::from_fn(|plane| &out[plane * 256..][..256]);
            let present = (!absent << (64 - width)).count_ones();
            assert_eq!([a, b].map(|tile| tile.iter().sum::<f32>()), [(present * 256 / width) as f32; 2]);
            for (i, [y, x]) in indices().enumerate() {
                let over_terms = |term: &dyn Fn(usize) -> f32| (0..SIDE).map(term).sum::<f32>();
                assert_eq!(sums[i], a[i] * (1.0 + over_terms(&|k| a[y * SIDE + k] * b[k * SIDE + x])));
                assert_eq!(totals[i], a[i] * over_terms(&|k| a[y * SIDE + k]));
            }
        }
        Ok(())
    });
}

#[test]
fn sums_become_a_left_factor() {
    #[kernel]
    fn chain(item: NdItem, mut out: ViewMut<'_, i32, 2>) {
        let group = item.sub_group();
        let first = Accumulator::from_fn(group, |[y, x]| 3 * y as i32 - x as i32);
        let mut sums = first.zip(Accumulator::filled(group, 1000)).map(|(x, scale)| x * scale);
        let reverse = MatrixB::from_fn(group, |[y, x]| (y + x == SIDE - 1) as i8);
        sums.add_product(first.map(|x| x as i8).into_left(), reverse);
        sums.store(&mut out, [0, 0]);
    }

    each_holder(|queue, range| {
        let mut out = Grid::zeroed([SIDE; 2]);
        queue.parallel_for(range, chain(&mut out))?;
        let expected =
            indices().map(|index| index.map(|i| i as i32)).map(|[y, x]| 1000 * (3 * y - x) + 3 * y - (15 - x));
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn tf32_rounds_to_the_nearest_with_ties_to_even() {
    let odd_nan = f32::from_bits(0x7f80_0001);
    let given = [2049.0, 2049.01, 2051.0, -2053.0, f32::MAX, f32::from_bits(0x3000), -0.0, odd_nan];
    let rounded = [2048.0, 2050.0, 2052.0, -2052.0, f32::INFINITY, f32::from_bits(0x4000), -0.0, f32::NAN];
    each_device(|queue| {
        let mut x = Buffer::from(given);
        queue.transform_in_place(&mut x, function!(|x: f32| Tf32::from_f32(x).to_f32()))?;
        assert_eq!(format!("{:?}", x.to_vec()?), format!("{rounded:?}"));
        Ok(())
    });
}
