//! Moves a tile between a slice and the arrays of a work-group's items.

use sycl_rs_macros::library;

use super::work_group::{entry, items};
use crate::WorkGroup;
use crate::intrinsics::{local_linear_id, sub_slice};

macro_rules! arrangements {
    ($($(#[$load_doc:meta])* $load:ident, $(#[$store_doc:meta])* $store:ident = |$n:ident| $steps:expr;)*) => {
        /// A *tile* is the first `N` elements of a slice for each item of the group. The slice may be shorter. None of
        /// these methods waits for another item.
        #[library]
        impl WorkGroup {$(
            $(#[$load_doc])*
            pub fn $load<T: Copy, const $n: usize>(self, tile: &[T], fill: T) -> [T; $n] {
                let mut own = [fill; $n];
                each_place::<$n>($steps, tile.len(), |place, index| {
                    *entry(&mut own, place) = sub_slice(tile, index, 1)[0];
                });
                own
            }

            $(#[$store_doc])*
            pub fn $store<T: Copy, const $n: usize>(self, tile: &mut [T], mut own: [T; $n]) {
                each_place::<$n>($steps, tile.len(), |place, index| *entry(tile, index) = *entry(&mut own, place));
            }
        )*}
    };
}

arrangements! {
    /// Gives each item `N` consecutive elements of a tile, with `fill` for those past the slice's end.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// #[kernel]
    /// fn sort_fours(item: NdItem, x: &mut [u32]) {
    ///     let (group, start) = (item.group(), item.group_id() * item.local_range() * 4);
    ///     let mut own: [u32; 4] = group.load(&x[start..], u32::MAX);
    ///     own.sort();
    ///     group.store(&mut x[start..], own);
    /// }
    ///
    /// let mut x = Buffer::from([4, 3, 2, 1, 9, 8]);
    /// Queue::new()?.parallel_for(NdRange::new(32, 32), sort_fours(&mut x))?;
    /// assert_eq!(x.to_vec()?, [1, 2, 3, 4, 8, 9]);
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    #[doc(alias = "group_load", alias = "BlockLoad")]
    load,
    /// Puts each item's elements where [`load`](Self::load) takes them from, but for those past the slice's end.
    #[doc(alias = "group_store", alias = "BlockStore")]
    store = |N| (N, 1);

    /// Deals the elements of a tile out to the items in turn, with `fill` for those past the slice's end. Neighbouring
    /// items read neighbouring elements, which is faster than [`load`](Self::load) where their order does not matter.
    load_striped,
    /// Puts each item's elements where [`load_striped`](Self::load_striped) takes them from, but for those past the
    /// slice's end.
    store_striped = |N| (1, items() as usize);
}

/// Visits the places of an item's array whose index in the tile is below `len`. In a whole tile one test serves them
/// all, so that the accesses start together.
#[library]
fn each_place<const N: usize>((per_item, per_place): (usize, usize), len: usize, mut visit: impl FnMut(usize, usize)) {
    let index = |place: usize| local_linear_id() as usize * per_item + place * per_place;
    if items() as usize * N <= len {
        #[unroll]
        for place in 0..N {
            visit(place, index(place));
        }
    } else {
        #[unroll]
        for place in 0..N {
            if index(place) < len {
                visit(place, index(place));
            }
        }
    }
}
