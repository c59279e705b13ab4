//! Tiles that a sub-group holds, and what can be done to them element by element.

use std::fmt;
use std::marker::PhantomData;

use sycl_rs_macros::library;

use super::layout::{Share, confirm_lanes, each_place, line, position, share_of};
use crate::SubGroup;
use crate::intrinsics::same;
use crate::sealed::Sealed;

/// The part that a [`JointMatrix`] plays in a product: [`Left`], [`Right`] or [`Sums`].
#[doc(alias = "use")]
pub trait Role: Sealed {
    /// Whether the tile's lines are its columns.
    #[doc(hidden)]
    const __IS_TRANSPOSED: bool;
}

macro_rules! roles {
    ($($(#[$doc:meta])* $alias:ident = $role:ident, $is_transposed:literal;)*) => {$(
        $(#[$doc])*
        pub type $alias<T> = JointMatrix<T, $role>;

        #[doc = concat!("The [`Role`] of [`", stringify!($alias), "`].")]
        #[derive(Clone, Copy, Debug)]
        pub enum $role {}

        impl Sealed for $role {}

        impl Role for $role {
            const __IS_TRANSPOSED: bool = $is_transposed;
        }
    )*};
}

roles! {
    /// The left factor of a product.
    #[doc(alias = "matrix_a")]
    MatrixA = Left, false;
    /// The right factor of a product.
    #[doc(alias = "matrix_b")]
    MatrixB = Right, true;
    /// Sums of products.
    Accumulator = Sums, false;
}

/// A tile of 16 × 16 elements that the lanes of a sub-group hold together. An index is `[row, column]`.
///
/// All lanes have to make the same calls with the same arguments. The elements of a lane that is absent are neither
/// loaded nor stored, and count as zeros in a product.
///
/// # Panics
/// Making a tile panics unless sub-groups have 32 or 64 lanes, and none of them is short.
#[doc(alias = "joint_matrix", alias = "wmma", alias = "fragment", alias = "cooperative_matrix")]
#[library]
pub struct JointMatrix<T, R> {
    pub(super) share: Share<T>,
    _holder: Holder<R>,
}

/// No `DeviceType`, so that a lane's share cannot come out of a buffer.
struct Holder<R>(PhantomData<R>);

impl<R> Clone for Holder<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Holder<R> {}

#[library]
impl<T: Copy, R> Clone for JointMatrix<T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, R> Copy for JointMatrix<T, R> {}

impl<T, R> fmt::Debug for JointMatrix<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("JointMatrix").finish_non_exhaustive()
    }
}

#[library]
impl<T: Copy, R: Role> JointMatrix<T, R> {
    /// A tile whose elements are all `value`.
    #[doc(alias = "joint_matrix_fill", alias = "fill_fragment")]
    pub fn filled(group: SubGroup, value: T) -> Self {
        Self::from_fn(group, |_| value)
    }

    /// A tile of what `element` gives for each index. The lane that holds an element makes the call.
    pub fn from_fn(_group: SubGroup, mut element: impl FnMut([usize; 2]) -> T) -> Self {
        confirm_lanes();
        Self::of(share_of(|half, place| element(Self::index(half, place))))
    }

    /// A tile of what `f` makes of each element.
    #[doc(alias = "joint_matrix_apply", alias = "joint_matrix_copy")]
    pub fn map<U: Copy>(self, mut f: impl FnMut(T) -> U) -> JointMatrix<U, R> {
        JointMatrix::of(share_of(|half, place| f(self.share[half][place])))
    }

    /// A tile of the pairs of elements that have one index.
    pub fn zip<U: Copy>(self, other: JointMatrix<U, R>) -> JointMatrix<(T, U), R> {
        JointMatrix::of(share_of(|half, place| (self.share[half][place], other.share[half][place])))
    }

    /// A tile that has each element after its index.
    pub fn enumerate(self) -> JointMatrix<([usize; 2], T), R> {
        JointMatrix::of(share_of(|half, place| (Self::index(half, place), self.share[half][place])))
    }

    /// Calls `f` once for each element, in the lane that holds it.
    pub fn for_each(self, mut f: impl FnMut(T)) {
        each_place(|half, place| f(self.share[half][place]));
    }

    pub(super) fn of(share: Share<T>) -> Self {
        Self { share, _holder: same(()) }
    }

    fn index(half: usize, place: usize) -> [usize; 2] {
        if R::__IS_TRANSPOSED { [position(place), line(half)] } else { [line(half), position(place)] }
    }
}

#[library]
impl<T: Copy> JointMatrix<T, Sums> {
    /// The same elements as the left factor of another product. No element moves between lanes.
    pub fn into_left(self) -> MatrixA<T> {
        JointMatrix::of(self.share)
    }
}
