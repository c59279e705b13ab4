//! The product of two tiles: on a matrix unit, or else over shuffles.

use sycl_rs_macros::library;

use super::element::accumulate;
use super::layout::{HALF, Share, each_place, from_lane, half_of, is_wide, line, places, position};
use super::{Element, JointMatrix, MatrixA, MatrixB, Sums};
use crate::intrinsics::{ballot, matrix_mul_add};

#[library]
impl<S: Copy> JointMatrix<S, Sums> {
    /// Adds `a × b` to the sums.
    ///
    /// Each sum gets its terms in the order 0, 2, 4, 6, 1, 3, 5, 7 and then likewise from 8 to 15, by `mul_add`. Sums of
    /// `i32` wrap. The exception is a matrix unit for `f16`, `bf16` or [`Tf32`](super::Tf32), which adds several exact
    /// products at once and may truncate their total, so that its last bits are the device's own.
    #[doc(alias = "joint_matrix_mad", alias = "mma_sync", alias = "mul_add")]
    pub fn add_product<T: Element<Sum = S>>(&mut self, a: MatrixA<T>, b: MatrixB<T>) {
        if T::__has_unit() {
            self.share = matrix_mul_add(a.share, b.share, self.share);
        } else {
            over_shuffles(&mut self.share, a.share, b.share);
        }
    }
}

/// The number of the term that a sum gets at some turn.
#[library]
pub(super) fn term_of_turn(turn: usize) -> usize {
    turn % 4 * 2 + turn / 4 % 2 + turn / HALF * HALF
}

#[library]
fn over_shuffles<T: Element>(sums: &mut Share<T::Sum>, mut a: Share<T>, mut b: Share<T>) {
    let present = ballot(true);
    // A round takes the first place of each lane that shares a line. The places then move up, so that no share is
    // indexed at run time. The loops stay, since compilers are slow over many shuffles.
    let holders = if is_wide() { 8 } else { 4 };
    #[unroll(1)]
    for _ in 0..places() {
        #[unroll(1)]
        for holder in 0..holders {
            let term = |own: [T; 4], line: usize| {
                let source = (line % HALF) as u32 * 4 + holder % 4 + holder / 4 * 32;
                from_lane(own[0], source, present, T::__ZERO).widen()
            };
            let left = [term(a[0], line(0)), term(a[1], line(1))];
            let mut right = [left[0]; 4];
            #[unroll]
            for place in 0..places() {
                right[place] = term(b[half_of(place)], position(place));
            }
            each_place(|half, place| accumulate(&mut sums[half][place], left[half], right[place]));
        }
        let moved_up = |[first, second, third, fourth]: [T; 4]| [second, third, fourth, first];
        (a, b) = (a.map(moved_up), b.map(moved_up));
    }
}
