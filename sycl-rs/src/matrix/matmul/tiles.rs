//! Divides the results into tiles, each of which one work-group makes.

use sycl_rs_macros::library;

use super::Sizes;
use crate::intrinsics::{div, rem};

/// The tiles of a band of so many rows are done column by column. Those that are under way at one time then make a
/// square, and share most of what they read.
const BAND: usize = 16;

#[library]
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    /// The numbers of batches, and of the tiles down and across each.
    counts: [usize; 3],
    /// The rows and columns of a tile.
    pub shape: [usize; 2],
}

#[library]
impl Tiles {
    pub(super) fn new(sizes: Sizes, shape: [usize; 2]) -> Self {
        Self { counts: [sizes.batches, covering(sizes.rows, shape[0]), covering(sizes.columns, shape[1])], shape }
    }

    pub(super) fn count(self) -> usize {
        self.counts[0] * self.counts[1] * self.counts[2]
    }

    /// The batch, the first row and the first column of the tile with some number.
    pub(super) fn corner(self, number: usize) -> [usize; 3] {
        let [_, down, across] = self.counts;
        let (batch, number) = divide(number, down * across);
        let (band, number) = divide(number, BAND * across);
        let (x, y) = divide(number, BAND.min(down - band * BAND));
        // The limits change nothing, but let a version for known sizes drop its tests.
        [batch, (band * BAND + y).min(down - 1) * self.shape[0], x.min(across - 1) * self.shape[1]]
    }
}

/// The number of pieces that cover `len`, without a check.
#[library]
pub(super) fn covering(len: usize, piece: usize) -> usize {
    divide(len + piece - 1, piece).0
}

/// The quotient and the remainder, without a check.
#[library]
pub(super) fn divide(x: usize, y: usize) -> (usize, usize) {
    (div(x, y), rem(x, y))
}
