//! Products of whole matrices.

use half::{bf16, f16};
use sycl_rs::matrix::{Element, Tf32};
use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, ErrorKind, Result};
use sycl_rs_conformance::{Random, each_device};

use crate::refused;

/// A type of element, with a way to make inputs and with the step of an exact reference.
#[device]
pub(crate) trait Sample: Element {
    fn from_fraction(x: f32) -> Self;

    fn add_term(sum: Self::Sum, x: Self, y: Self) -> Self::Sum;
}

macro_rules! samples {
    ($($ty:ident = |$x:ident| $made:expr;)*) => {$(
        #[device]
        impl Sample for $ty {
            fn from_fraction($x: f32) -> Self {
                $made
            }

            fn add_term(sum: Self::Sum, x: Self, y: Self) -> Self::Sum {
                x.widen().mul_add(y.widen(), sum)
            }
        }
    )*};
}

samples! {
    f16 = |x| f16::from_f32(x);
    bf16 = |x| bf16::from_f32(x);
    Tf32 = |x| Tf32::from_f32(x);
    f32 = |x| x;
    f64 = |x| x as f64 / 3.0;
}

#[device]
impl Sample for i8 {
    fn from_fraction(x: f32) -> Self {
        (128.0 * x) as i8
    }

    fn add_term(sum: i32, x: Self, y: Self) -> i32 {
        sum.wrapping_add(x as i32 * y as i32)
    }
}

/// Whether the device rounds each step of a sum as the reference does.
pub(crate) fn is_exact<T: Element>(queue: &Queue) -> bool {
    let rounds_its_own_way = [Aspect::MatrixF16, Aspect::MatrixBf16, Aspect::MatrixTf32];
    !T::ASPECT.is_some_and(|aspect| queue.device().has(aspect) && rounds_its_own_way.contains(&aspect))
}

/// Random elements. Unless `may_round`, they are multiples of 1/32, so that no sum of their products is rounded.
pub(crate) fn matrix<T: Sample, const D: usize>(shape: [usize; D], seed: u64, may_round: bool) -> Grid<T, D> {
    let bits = if may_round { 24 } else { 6 };
    let element = |word: u64| T::from_fraction((word as i64 >> (64 - bits)) as f32 / (1 << (bits - 1)) as f32);
    Grid::new(Random(seed).take(shape.iter().product()).map(element).collect::<Buffer<T>>(), shape)
}

pub(crate) fn sum_of<T: Sample>(start: T::Sum, terms: impl IntoIterator<Item = (T, T)>) -> T::Sum {
    terms.into_iter().fold(start, |sum, (x, y)| T::add_term(sum, x, y))
}

/// The definition of a result.
#[device]
fn reference<T: Sample>(factors: [View<'_, T, 3>; 2], transposes: [bool; 2], [batch, y, x]: [usize; 3]) -> T::Sum {
    let at = |side: usize, row: usize, column: usize| {
        let batch = batch % factors[side].shape()[0];
        factors[side][if transposes[side] { [batch, column, row] } else { [batch, row, column] }]
    };
    let depth = factors[0].shape()[if transposes[0] { 1 } else { 2 }];
    (0..depth).fold(T::Sum::ZERO, |sum, k| T::add_term(sum, at(0, y, k), at(1, k, x)))
}

#[derive(Clone, Copy, Debug)]
struct Case {
    /// The number of matrices in each factor.
    counts: [usize; 2],
    /// Rows, columns and depth.
    sizes: [usize; 3],
    transposes: [bool; 2],
    /// Each grid is a part of one that has so many more elements before and after it, on both axes.
    margin: usize,
}

const fn case(sizes: [usize; 3], transposes: [bool; 2]) -> Case {
    Case { counts: [1; 2], sizes, transposes, margin: 0 }
}

const TRANSPOSES: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

/// Compares all results with the reference, and sees that nothing around them is written. The host works the
/// reference out, unless that would take it long.
fn compare<T: Sample>(queue: &Queue, case @ Case { counts, sizes, transposes, margin }: Case) -> Result<()> {
    let ([rows, columns, depth], batches) = (sizes, counts[0].max(counts[1]));
    let around = |[count, rows, columns]: [usize; 3]| [count, rows + 2 * margin, columns + 2 * margin];
    let inside = |[count, rows, columns]: [usize; 3]| [0..count, margin..margin + rows, margin..margin + columns];
    let shapes = [(0, rows, depth), (1, depth, columns)]
        .map(|(side, y, x)| if transposes[side] { [counts[side], x, y] } else { [counts[side], y, x] });
    let wholes = [0, 1].map(|side| matrix::<T, 3>(around(shapes[side]), side as u64, is_exact::<T>(queue)));
    let [a, b] = [0, 1].map(|side| wholes[side].part(inside(shapes[side])));
    let shape = [batches, rows, columns];
    let [mut found, mut expected] = [(); 2].map(|()| Grid::<T::Sum, 3>::zeroed(around(shape)));
    queue.fill(found.span_mut(), T::Sum::ONE).and(queue.fill(expected.span_mut(), T::Sum::ONE))?;

    let [left, right] = [(&a, 0), (&b, 1)].map(|(it, side)| if transposes[side] { it.transposed() } else { it.into() });
    queue.matmul(left, right, &mut found.part_mut(inside(shape)))?;

    let (mut results, len) = (expected.part_mut(inside(shape)), batches * rows * columns);
    if len * depth > 1 << 22 {
        let kernel = lambda!(|item: Item<3>| results[item.id()] = reference([a, b], transposes, item.id()));
        queue.parallel_for(shape, kernel)?;
    } else {
        let elements = [a.to_vec()?, b.to_vec()?];
        let views = [0, 1].map(|side| View::new(&elements[side][..], shapes[side]));
        let sums =
            (0..len).map(|i| reference(views, transposes, [i / columns / rows, i / columns % rows, i % columns]));
        queue.copy_grid(&Grid::new(sums.collect::<Buffer<_>>(), shape), &mut results)?;
    }
    let (found, expected) = (found.to_vec()?, expected.to_vec()?);
    let wrong = (0..found.len()).find(|&i| found[i] != expected[i]).map(|i| (i, found[i], expected[i]));
    assert_eq!(wrong, None, "for {case:?} of {}", std::any::type_name::<T>());
    Ok(())
}

/// `turn` picks the transposes, since each choice is a kernel to compile.
fn compare_small<T: Sample>(turn: usize) {
    each_device(|queue| {
        compare::<T>(queue, case([67, 35, 21], TRANSPOSES[turn]))?;
        compare::<T>(queue, Case { counts: [2, 1], margin: 1, ..case([3, 5, 33], TRANSPOSES[turn]) })
    });
}

/// An NVIDIA GPU gets every shape of tile, and several tiles for each multiprocessor. The CPU gets several blocks and
/// slabs, and the slow devices several tiles.
fn compare_large<T: Sample>(queue: &Queue, turn: usize) -> Result<()> {
    let (backend, transposes) = (queue.device().backend(), TRANSPOSES[turn]);
    if backend == Backend::Cuda {
        let large = [[256, 256, 1040], [650, 1296, 208], [1400, 1392, 80], [2000, 2032, 336], [4500, 3001, 17]];
        for (sizes, transposes) in large.into_iter().flat_map(|sizes| TRANSPOSES.map(|it| (sizes, it))) {
            compare::<T>(queue, case(sizes, transposes))?;
        }
        // On Hopper these sums are split, and the last part is short.
        compare::<T>(queue, Case { counts: [2, 1], ..case([70, 130, 9001], transposes) })?;
        compare::<T>(queue, Case { counts: [700; 2], ..case([48, 64, 32], transposes) })?;
    }
    let sizes = if matches!(backend, Backend::Cuda | Backend::Cpu) { [100, 272, 528] } else { [8, 80, 48] };
    compare::<T>(queue, Case { counts: [1, 3], margin: 16, ..case(sizes, transposes) })
}

macro_rules! types {
    ($($small:ident, $large:ident: $ty:ident, $turn:literal;)*) => {$(
        #[test]
        fn $small() {
            compare_small::<$ty>($turn);
        }

        #[test]
        fn $large() {
            each_device(|queue| compare_large::<$ty>(queue, $turn));
        }
    )*};
}

types! {
    products_of_f32_have_the_bits_of_a_plain_loop, large_ones_of_f32_too: f32, 0;
    products_of_f64_have_the_bits_of_a_plain_loop, large_ones_of_f64_too: f64, 1;
    products_of_f16_are_right, large_ones_of_f16_too: f16, 2;
    products_of_bf16_are_right, large_ones_of_bf16_too: bf16, 3;
    products_of_tf32_are_right, large_ones_of_tf32_too: Tf32, 1;
    products_of_i8_are_right, large_ones_of_i8_too: i8, 0;
}

#[test]
fn any_side_may_be_one_or_zero() {
    each_device(|queue| {
        let sizes = [[1, 1, 1], [1, 9, 4], [9, 1, 4], [3, 2, 0], [0, 2, 3], [2, 0, 3]];
        sizes.into_iter().try_for_each(|sizes| compare::<f16>(queue, case(sizes, [false; 2])))
    });
}

#[test]
fn a_narrow_product_copies_no_padding() {
    // Panels for this would take 5 GiB.
    each_device(|queue| {
        let depth = if queue.device().backend() == Backend::Cpu { 1 << 25 } else { 1 << 8 };
        let (mut a, mut c) = (Grid::<i8, 2>::zeroed([1, depth]), Grid::<i32, 2>::zeroed([1, 1]));
        queue.fill(a.span_mut(), 101).and(queue.matmul(&a, a.transposed(), &mut c))?;
        assert_eq!(c.to_vec()?, [(depth as i32).wrapping_mul(101 * 101)]);
        Ok(())
    });
}

#[test]
fn every_portable_kernel_is_free_of_races() -> Result<()> {
    let options = CheckOptions::new();
    for (options, sizes) in [
        (options.clone(), [128, 125, 17]),
        (options.clone().sub_group_sizes(&[16]), [125, 128, 17]),
        (options.without(Aspect::SubGroups).max_work_group_size(8), [25, 70, 260]),
    ] {
        compare::<i8>(&Queue::on(&Device::check(&options)?)?, case(sizes, [true, true]))?;
    }
    Ok(())
}

#[test]
fn a_sum_that_underflows_is_a_positive_zero() {
    each_device(|queue| {
        let [a, b] = [1e-200, -1e-200].map(|x: f64| Grid::new(Buffer::from([x]), [1, 1]));
        let mut c = Grid::<f64, 2>::zeroed([1, 1]);
        queue.matmul(&a, &b, &mut c)?;
        assert_eq!(c.to_vec()?[0].to_bits(), 0);
        Ok(())
    });
}

#[test]
fn infinities_and_nans_stay_in_their_own_sums() {
    each_device(|queue| {
        let a = Grid::new(Buffer::from([f32::NAN, 1.0, f32::INFINITY, 1.0, 2.0, 3.0].map(f16::from_f32)), [3, 2]);
        let (b, mut c) = (Grid::new(Buffer::from([f16::ONE; 2 * 40]), [2, 40]), Grid::<f32, 2>::zeroed([3, 40]));
        queue.matmul(&a, &b, &mut c)?;
        let c = c.to_vec()?;
        assert!(c[..40].iter().all(|sum| sum.is_nan()));
        assert_eq!(c[40..], [[f32::INFINITY; 40], [5.0; 40]].concat());
        Ok(())
    });
}

#[test]
fn a_function_gets_each_sum_with_the_old_value_and_the_index() {
    each_device(|queue| {
        let (a, b) = (matrix::<f16, 3>([2, 5, 8], 1, false), matrix::<f16, 2>([8, 7], 2, false));
        let (bias, mut c) = ((0..7).map(|x| x as f32).collect::<Buffer<_>>(), Grid::<(f32, u8), 3>::zeroed([2, 5, 7]));
        for _ in 0..2 {
            let f = function!(|(sum, (total, _), [z, y, x]): (f32, (f32, u8), [usize; 3])| {
                (total + sum + bias[x], (100 * z + 10 * y + x) as u8)
            });
            queue.matmul_with(&a, &b, &mut c, f)?;
        }
        let (a, b) = (a.to_vec()?, b.to_vec()?);
        let expected = (0..70).map(|i| {
            let sum = sum_of(0.0, (0..8).map(|k| (a[i / 7 * 8 + k], b[k * 7 + i % 7])));
            (2.0 * (sum + (i % 7) as f32), (i / 35 * 100 + i / 7 % 5 * 10 + i % 7) as u8)
        });
        assert_eq!(c.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn a_panic_in_the_function_is_reported() {
    each_device(|queue| {
        // On Hopper, a work-group has more tiles to make after the one in which it panics.
        let side = if queue.device().backend() == Backend::Cuda { 4096 } else { 8 };
        let (a, bias) = (Grid::<f16, 2>::zeroed([side, 8]), Buffer::<f32>::zeroed(3));
        let f = function!(|(sum, _, [_, x]): (f32, f32, [usize; 2])| sum + bias[x]);
        queue.matmul_with(&a, a.transposed(), &mut Grid::zeroed([side; 2]), f)?;
        refused(queue.wait(), ErrorKind::Panic, &["the len is 3", "matmul.rs"]);
        Ok(())
    });
}

#[test]
fn a_graph_replays_a_product() {
    each_device(|queue| {
        let (mut a, mut c) = (Grid::<i8, 2>::zeroed([3, 3]), Grid::<i32, 2>::zeroed([3, 3]));
        let graph = queue.record(|queue| queue.matmul(&a, &a, &mut c))?;
        for value in [2, -5] {
            queue.fill(a.span_mut(), value).and(queue.replay(&graph))?;
            assert_eq!(c.to_vec()?, [3 * i32::from(value).pow(2); 9]);
        }
        Ok(())
    });
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    each_device(|queue| {
        let (a, mut c) = (Grid::<f32, 2>::zeroed([2, 3]), Grid::<f32, 3>::zeroed([4, 2, 2]));
        refused(queue.matmul(&a, &a, &mut c), ErrorKind::InvalidLaunch, &["[2, 3] and [2, 3]", "[4, 2, 2]"]);
        refused(queue.matmul(a.transposed(), &a, &mut c), ErrorKind::InvalidLaunch, &["[3, 2] and [2, 3]"]);
        refused(queue.matmul(&a, &Grid::zeroed([2, 3, 2]), &mut c), ErrorKind::InvalidLaunch, &["and [2, 3, 2]"]);

        let (empty, side) = (Grid::<f32, 2>::zeroed([1 << 30, 0]), 1 << 30);
        let nothing = function!(|_: (f32, (), [usize; 2])| ());
        let vast = queue.matmul_with(&empty, empty.transposed(), &mut Grid::zeroed([side; 2]), nothing);
        refused(vast, ErrorKind::InvalidLaunch, &["at most 2⁴⁸"]);
        Ok(())
    });
}
