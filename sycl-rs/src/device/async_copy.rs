//! Copies that go on while a work-group does something else.
//!
//! The destination stays borrowed until the copy has ended, so the closure cannot see it half done. A device without the
//! instructions copies first, with plain loads and stores. That is also what the sanitizer watches.

use sycl_rs_macros::library;

use super::joint::Share;
use super::work_group::items;
use crate::intrinsics::{any_absent, can_copy_piece, copy_piece, div, is_plain, local_linear_id, rem, wait_for_pieces};
use crate::{Aspect, DeviceType, View, ViewMut, WorkGroup, this_device};

/// The bytes that one instruction copies.
const PIECE: usize = 16;

/// The active items share the work, and all of them must give the same arguments.
#[library]
impl WorkGroup {
    /// Copies `from` to `to` while the items run `work`, and returns what that gives. It ends with a barrier, after
    /// which every item sees the whole copy. It does not start with one, so a barrier has to part it from what other
    /// items have done to `to`, and from their stores to `from`.
    ///
    /// The copy takes no time from `work` on a device with [`Aspect::AsyncCopy`], if it goes from a buffer to local
    /// memory, its elements are numbers, and both slices start and end at multiples of 16 bytes.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// #[kernel]
    /// fn reverse(item: NdItem, x: &[u32], y: &mut [u32]) {
    ///     let tile = item.local_array::<u32, 64>();
    ///     let i = item.group().async_copy(x, &mut tile[..], || 63 - item.local_id());
    ///     y[item.local_id()] = tile[i];
    /// }
    ///
    /// let (x, mut y) = ((0..64).collect::<Buffer<u32>>(), Buffer::zeroed(64));
    /// Queue::new()?.parallel_for(NdRange::new(64, 64), reverse(&x, &mut y))?;
    /// assert_eq!(y.to_vec()?[0], 63);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the lengths differ.
    #[doc(alias = "async_work_group_copy", alias = "memcpy_async", alias = "cp.async")]
    pub fn async_copy<T: DeviceType + Copy, R>(self, from: &[T], to: &mut [T], work: impl FnOnce() -> R) -> R {
        let shapes = [[1, from.len()], [1, to.len()]];
        self.async_copy_view(View::new(from, shapes[0]), ViewMut::new(to, shapes[1]), work)
    }

    /// Does an [`async_copy`](Self::async_copy) of each row of a view, such as a [`part`](View::part) of a matrix.
    ///
    /// # Panics
    /// If the shapes differ.
    pub fn async_copy_view<T: DeviceType + Copy, R>(
        self,
        from: View<'_, T, 2>,
        mut to: ViewMut<'_, T, 2>,
        work: impl FnOnce() -> R,
    ) -> R {
        let (source, shape @ [rows, columns]) = (from.shape(), to.shape());
        let is_equal = (source[0] == rows) & (source[1] == columns);
        assert!(is_equal, "cannot copy elements of the shape {source:?} to the shape {shape:?}");
        let (is_whole, has_aspect) = (!any_absent(), this_device::has(Aspect::AsyncCopy));
        let everyone = Share { rank: local_linear_id() as usize, count: items() as usize };
        let Share { rank, count } = if is_whole { everyone } else { self.share() };
        if is_whole
            && const { T::__LEAVES == 1 }
            && is_plain::<T>()
            && has_aspect
            && has_whole_pieces(from, to.as_view())
        {
            let len = const { len_of_piece::<T>() };
            each_index(everyone, [rows, div(columns, len)], |y, x| {
                copy_piece(to.at_mut([y, x * len]), from.at([y, x * len]))
            });
        } else {
            let mut index = rank;
            #[unroll(1)]
            while index < rows * columns {
                let at = [div(index, columns), rem(index, columns)];
                (*to.at_mut(at), index) = (*from.at(at), index + count);
            }
        }
        let result = work();
        if has_aspect {
            wait_for_pieces();
        }
        self.barrier();
        result
    }
}

/// The elements in a piece.
const fn len_of_piece<T>() -> usize {
    match PIECE.checked_div(size_of::<T>()) {
        Some(len @ 1..) => len,
        _ => 1,
    }
}

/// Whether every row of both views is a run of pieces that can be copied. The first two rows show the alignment of all.
#[library]
fn has_whole_pieces<T>(from: View<'_, T, 2>, to: View<'_, T, 2>) -> bool {
    let [rows, columns] = to.shape();
    let is_aligned = |row: usize| can_copy_piece(to.at([row, 0]), from.at([row, 0]));
    rows > 0
        && columns > 0
        && rem(columns, const { len_of_piece::<T>() }) == 0
        && is_aligned(0) & is_aligned(1.min(rows - 1))
}

/// Deals the indices of a shape out to the items in turn.
#[library]
fn each_index(Share { rank, count }: Share, [rows, columns]: [usize; 2], mut visit: impl FnMut(usize, usize)) {
    let (len, keeps_column) = (rows * columns, rem(count, columns) == 0);
    #[unroll]
    for round in 0..div(len + count - 1, count) {
        // In the first form, the compiler sees that an item's addresses are at constant distances.
        let (first_row, index) =
            if keeps_column { (round * div(count, columns), rank) } else { (0, round * count + rank) };
        if round * count + rank < len {
            visit(first_row + div(index, columns), rem(index, columns));
        }
    }
}
