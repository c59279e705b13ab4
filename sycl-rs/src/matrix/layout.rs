//! Which lane holds which element of a tile.
//!
//! A tile is 16 *lines* of 16 elements. The lines are its rows, except in a right factor, where they are its columns.
//! Each lane has a *share*, which is some *places* in each of two lines. With 32 lanes this is the layout of the sums of
//! NVIDIA's `mma`. Factors of every type have it too, since the terms of a sum can be numbered in any way that both
//! factors agree on. With 64 lanes, the odd positions of a line move to the upper 32 lanes.

use sycl_rs_macros::library;

use crate::DeviceType;
use crate::device::mask::{first_lanes, has};
use crate::device::work_group::items;
use crate::intrinsics::{lane, shuffle, width};

/// A lane's elements. With 64 lanes, only the first two places of each line are in use.
pub(crate) type Share<T> = [[T; 4]; 2];

/// The distance between a lane's two lines.
pub(super) const HALF: usize = super::SIDE / 2;

/// The size of the sub-groups in which a matrix unit multiplies.
pub(super) const UNIT_LANES: u32 = 32;

/// Panics unless every sub-group has the lanes for a tile. The answer is a constant.
#[library]
pub(super) fn confirm_lanes() {
    let (width, items) = (width(), items());
    assert!(width >= 32, "a joint matrix needs sub-groups of 32 or 64 lanes, and these have {width}");
    assert!(items % width == 0, "a joint matrix needs full sub-groups, and {items} items are no multiple of {width}");
}

#[library]
pub(super) fn is_wide() -> bool {
    width() == 64
}

/// The number of places that a lane has in each of its lines.
#[library]
pub(super) fn places() -> usize {
    if is_wide() { 2 } else { 4 }
}

/// This lane's first or second line.
#[library]
pub(super) fn line(half: usize) -> usize {
    (lane() % 32 / 4) as usize + HALF * half
}

/// The half of a line that a place lies in. It is the same for all lanes.
#[library]
pub(super) fn half_of(place: usize) -> usize {
    2 * place / places()
}

/// The position along a line of one of this lane's places.
#[library]
pub(super) fn position(place: usize) -> usize {
    let odd = if is_wide() { lane() as usize / 32 } else { place % 2 };
    2 * (lane() % 4) as usize + odd + HALF * half_of(place)
}

/// Makes a share of what `element` gives for each half and place.
#[library]
pub(super) fn share_of<T: Copy>(mut element: impl FnMut(usize, usize) -> T) -> Share<T> {
    let mut share = [[element(0, 0); 4]; 2];
    each_place(|half, place| {
        if half + place > 0 {
            share[half][place] = element(half, place);
        }
    });
    share
}

#[library]
pub(super) fn each_place(mut visit: impl FnMut(usize, usize)) {
    let places = places();
    #[unroll]
    for index in 0..2 * places {
        visit(index / places, index % places);
    }
}

/// The `x` of another lane, or `otherwise` if that is not among the `present` ones.
#[library]
pub(super) fn from_lane<T: DeviceType + Copy>(x: T, source: u32, present: u64, otherwise: T) -> T {
    let received = shuffle(x, source);
    if is_full(present) | has(present, source) { received } else { otherwise }
}

/// Whether no lane is absent. The compiler can often tell.
#[library]
pub(super) fn is_full(present: u64) -> bool {
    present == first_lanes(width())
}
