//! Views of several dimensions, and the grids that fill them.

use std::ops::Range;

use ndarray::{Array2, Array3, s};
use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, same_as_host};

use crate::refused;

fn numbered([depth, height, width]: [usize; 3]) -> Array3<u32> {
    Array3::from_shape_fn([depth, height, width], |(z, y, x)| (100 * z + 10 * y + x) as u32)
}

#[test]
fn each_axis_is_checked_as_on_the_host() {
    #[device]
    fn read(index: [usize; 3]) -> (Option<u32>, u32) {
        let elements: [u32; 24] = std::array::from_fn(|i| i as u32);
        let view = View::new(&elements, [2, 3, 4]);
        (view.get(index).copied(), view[index])
    }
    same_as_host!(read, [[0, 0, 0], [1, 2, 3], [1, 0, 2], [2, 0, 0], [0, 3, 0], [0, 0, 4], [0, usize::MAX, 0]]);

    #[device]
    fn write((shape, [top, bottom], y, x): ([usize; 2], [usize; 2], usize, usize)) -> ([u8; 12], bool) {
        let mut elements = [0; 12];
        let mut all = ViewMut::new(&mut elements, [1, shape[0], shape[1]]);
        let mut plane = all.plane_mut(0);
        let mut part = plane.part_mut([top..bottom, 1..3]);
        let is_inside = part.get_mut([x, y]).map(|element| *element = 1).is_some();
        part.row_mut(y).iter_mut().for_each(|element| *element += 2);
        part[[y, x]] += part.as_view().row(0).len() as u8 + part.part([0..1, 1..2])[[0, 0]];
        (elements, is_inside)
    }
    let (wide, tall, huge) = ([3, 4], [4, 3], [1 << 63, 2]);
    let shapes = [wide, tall, [6, 2], [5, 2], huge, [0, 12]].map(|shape| (shape, [1, 3], 1, 0));
    let ranges = [[0, 4], [2, 1], [3, 3], [2, 3]].map(|rows| (wide, rows, 0, 1));
    let indices = [(2, 0), (0, 2), (usize::MAX, 0)].map(|(y, x)| (tall, [0, 2], y, x));
    same_as_host!(write, [&shapes[..], &ranges, &indices].concat());
}

#[test]
fn a_stencil_reads_and_writes_grids() {
    #[kernel]
    fn difference(item: Item<3>, from: View<'_, u32, 3>, mut to: ViewMut<'_, u32, 3>) {
        let [z, y, x] = item.id();
        to[[z, y, x]] = from[[z + 1, y + 1, x + 1]] * 2 - from.plane(z).row(y)[x];
    }

    each_device(|queue| {
        let array = numbered([3, 4, 37]);
        let (from, mut to) = (Grid::from(&array), Grid::zeroed([3, 4, 37]));
        queue.parallel_for([2, 3, 36], difference(&from, &mut to.part_mut([1..3, 0..3, 1..37])))?;
        let mut expected = Array3::zeros([3, 4, 37]);
        let values = &array.slice(s![1.., 1.., 1..]) * 2 - array.slice(s![..2, ..3, ..36]);
        expected.slice_mut(s![1.., ..3, 1..]).assign(&values);
        assert_eq!(to.to_array()?, expected);

        // The flat index would be inside the buffer.
        queue.parallel_for([1, 1, 37], difference(&from, &mut to))?;
        refused(queue.wait(), ErrorKind::Panic, &["the len of axis 2 is 37 but the index is 37", "views.rs"]);
        Ok(())
    });
}

#[test]
fn parts_are_read_and_copied_as_ndarray_does() {
    each_device(|queue| {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let shape = [(); 3].map(|()| random.usize(1..7));
            let lengths = shape.map(|len| random.usize(..=len));
            let mut place = || -> [Range<usize>; 3] {
                std::array::from_fn(|axis| {
                    let start = random.usize(..=shape[axis] - lengths[axis]);
                    start..start + lengths[axis]
                })
            };
            let (source, target, array) = (place(), place(), numbered(shape));
            let slice = |[z, y, x]: [Range<usize>; 3]| s![z, y, x];
            let (from, mut to) = (Grid::from(array.clone()), Grid::zeroed(shape));
            assert_eq!(from.part(source.clone()).to_array()?, array.slice(slice(source.clone())));

            queue.copy_grid(&from.part(source.clone()), &mut to.part_mut(target.clone()))?;
            let mut expected = Array3::zeros(shape);
            expected.slice_mut(slice(target)).assign(&array.slice(slice(source)));
            assert_eq!(to.to_array()?, expected);
        }
        let copy = queue.copy_grid(&Grid::<u8, 2>::zeroed([2, 3]), &mut Grid::zeroed([3, 2]));
        refused(copy, ErrorKind::InvalidLaunch, &["[2, 3]", "[3, 2]"]);
        Ok(())
    });
}

#[test]
fn grids_are_captured_and_bundled() {
    struct Heat {
        old: Grid<f32, 2>,
        new: Grid<f32, 2>,
    }

    #[device(from = &mut Heat)]
    struct Fields<'a> {
        old: View<'a, f32, 2>,
        new: ViewMut<'a, f32, 2>,
    }

    #[kernel]
    fn transpose(item: NdItem<2>, mut fields: Fields<'_>, tile: &mut [f32]) {
        let ([y, x], mut tile) = (item.local_id(), ViewMut::new(tile, item.local_range()));
        tile[[y, x]] = fields.old[item.global_id()];
        item.barrier();
        fields.new[item.global_id()] = tile[[x, y]];
    }

    each_device(|queue| {
        let array = Array2::from_shape_fn([4, 4], |(y, x)| ((4 * y + x) * (4 * y + x)) as f32);
        let mut heat = Heat { old: Grid::from(&array), new: Grid::zeroed([4, 4]) };
        queue.parallel_for(NdRange::new([4, 4], [4, 4]), transpose(&mut heat, &mut Local::new(16)))?;
        assert_eq!(heat.new.to_array()?, array.t());

        let mut flat = Buffer::<f32>::zeroed(16);
        let mut roots = Grid::new(&mut flat, [4, 4]);
        let kernel = lambda!(|item: Item<2>| {
            let [y, x] = item.id();
            roots.row_mut(y)[x] = heat.new[[x, y]].sqrt() + heat.new.shape()[0] as f32;
        });
        queue.parallel_for([4, 4], kernel)?;
        assert_eq!(flat.to_vec()?, Vec::from_iter((4..20_u8).map(f32::from)));
        Ok(())
    });
}

#[test]
#[should_panic = "5 elements do not have the shape [2, 3]"]
fn a_grid_needs_as_many_elements_as_its_shape_has() {
    Grid::new(Buffer::<u8>::zeroed(5), [2, 3]);
}
