//! Moves tiles between views and sub-groups.

use sycl_rs_macros::library;

use super::layout::{HALF, confirm_lanes, is_full};
use super::{JointMatrix, Role, SIDE};
use crate::intrinsics::{ballot, can_load_matrix, is_plain, lane, load_matrix, transmute};
use crate::{Aspect, DeviceType, SubGroup, View, ViewMut, this_device};

/// `corner` is the index in the view of the tile's first element. [`View::new`] makes a view of a slice or of local
/// memory.
#[library]
impl<T: DeviceType + Copy, R: Role> JointMatrix<T, R> {
    /// Loads a tile.
    ///
    /// # Panics
    /// If the tile does not lie within the view.
    #[doc(alias = "joint_matrix_load", alias = "load_matrix_sync")]
    pub fn load(group: SubGroup, view: View<'_, T, 2>, corner: [usize; 2]) -> Self {
        Self::read(group, view, corner, false)
    }

    /// Loads the transpose of the tile that [`load`](Self::load) would, as for a matrix in column-major order.
    ///
    /// # Panics
    /// If the tile does not lie within the view.
    #[doc(alias = "col_major")]
    pub fn load_transposed(group: SubGroup, view: View<'_, T, 2>, corner: [usize; 2]) -> Self {
        Self::read(group, view, corner, true)
    }

    /// Loads a tile, with `fill` for the elements that lie outside the view.
    #[doc(alias = "joint_matrix_load_checked")]
    pub fn load_or(group: SubGroup, view: View<'_, T, 2>, corner: [usize; 2], fill: T) -> Self {
        Self::from_fn(group, |index| view.get(beyond(corner, index)).copied().unwrap_or(fill))
    }

    /// Stores the tile. Each lane writes its own elements, so another lane can read them only after a barrier.
    ///
    /// # Panics
    /// If the tile does not lie within the view.
    #[doc(alias = "joint_matrix_store", alias = "store_matrix_sync")]
    pub fn store(self, view: &mut ViewMut<'_, T, 2>, corner: [usize; 2]) {
        confirm_inside(view.shape(), corner);
        self.enumerate().for_each(|([y, x], element)| *view.at_mut([corner[0] + y, corner[1] + x]) = element);
    }

    /// Stores those of the tile's elements that lie within the view.
    #[doc(alias = "joint_matrix_store_checked")]
    pub fn store_clipped(self, view: &mut ViewMut<'_, T, 2>, corner: [usize; 2]) {
        self.enumerate().for_each(|(index, element)| {
            if let Some(place) = view.get_mut(beyond(corner, index)) {
                *place = element;
            }
        });
    }

    fn read(group: SubGroup, view: View<'_, T, 2>, corner: [usize; 2], is_transposed: bool) -> Self {
        confirm_lanes();
        confirm_inside(view.shape(), corner);
        let at = |[y, x]: [usize; 2], swaps: bool| {
            view.at(if swaps { [corner[0] + x, corner[1] + y] } else { [corner[0] + y, corner[1] + x] })
        };
        if const { size_of::<T>() == 2 && T::__LEAVES == 1 } && is_plain::<T>() && this_device::has(Aspect::MatrixF16) {
            let (present, lines_are_columns) = (ballot(true), is_transposed != R::__IS_TRANSPOSED);
            // Each lane names one row in memory of a quarter of the tile.
            let (quarter, row) = (lane() as usize / HALF, lane() as usize % HALF);
            let [line, position] = [quarter / 2 * HALF, quarter % 2 * HALF];
            let start =
                if lines_are_columns { at([line, position + row], true) } else { at([line + row, position], false) };
            if is_full(present) & can_load_matrix(start) {
                let bits =
                    if lines_are_columns { load_matrix::<T, true>(start) } else { load_matrix::<T, false>(start) };
                return Self::of(transmute(bits));
            }
        }
        Self::from_fn(group, |index| *at(index, is_transposed))
    }
}

#[library]
fn confirm_inside(shape: [usize; 2], corner: [usize; 2]) {
    #[unroll]
    for axis in 0..2 {
        let (start, len) = (corner[axis], shape[axis]);
        assert!(
            start < len.saturating_sub(SIDE - 1),
            "tile out of bounds: the len of axis {axis} is {len} but the tile starts at {start}"
        );
    }
}

/// The index in a view of a tile's element. It does not wrap.
#[library]
fn beyond([top, left]: [usize; 2], [y, x]: [usize; 2]) -> [usize; 2] {
    [top.min(usize::MAX - SIDE) + y, left.min(usize::MAX - SIDE) + x]
}
