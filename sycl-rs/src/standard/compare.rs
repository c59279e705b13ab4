//! Equality and order.

use std::cmp::{Ordering, Reverse};

use sycl_rs_macros::standard;

use super::operators::{Op, op, tag};
use super::receiver::family;
use crate::host::data::for_each_tuple;
use crate::intrinsics;

#[standard]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Ordering {
    Less,
    Equal,
    Greater,
}

family!(Orderings: [] Ordering => Ordering);

#[standard(Orderings)]
impl Ordering {
    fn is_lt(self) -> bool {
        matches!(self, Ordering::Less)
    }

    fn is_eq(self) -> bool {
        matches!(self, Ordering::Equal)
    }

    fn is_gt(self) -> bool {
        matches!(self, Ordering::Greater)
    }

    fn is_ge(self) -> bool {
        !self.is_lt()
    }

    fn is_ne(self) -> bool {
        !self.is_eq()
    }

    fn is_le(self) -> bool {
        !self.is_gt()
    }

    fn reverse(self) -> Ordering {
        ordering(self.is_gt(), self.is_lt())
    }

    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

#[standard]
pub(super) fn ordering(less: bool, greater: bool) -> Ordering {
    if less {
        Ordering::Less
    } else if greater {
        Ordering::Greater
    } else {
        Ordering::Equal
    }
}

/// `partial_cmp` where it is called by name. The operators are instructions.
#[standard]
pub(super) fn compare_scalars<T: PartialOrd>(x: &T, y: &T) -> Option<Ordering> {
    if *x <= *y || *x > *y { Some(ordering(*x < *y, *x > *y)) } else { None }
}

#[standard]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `Ord` in device code",
    note = "for a type of yours, put #[device] on the impl, or above the #[derive]"
)]
pub trait OrdTwin: Ord + Op<tag::PartialOrd, Self> + Op<tag::PartialEq, Self> {
    /// Whether `<`, `min` and `max` are instructions, and so are sure to agree with `cmp`.
    const BUILT_IN: bool = false;

    fn cmp(&self, other: &Self) -> Ordering;

    fn min(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other < self { other } else { self }
    }

    fn max(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other < self { self } else { other }
    }

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Sized,
    {
        assert!(min <= max);
        match () {
            () if self < min => min,
            () if self > max => max,
            () => self,
        }
    }
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        #[standard]
        impl Ord for $ty {
            const BUILT_IN: bool = true;

            fn cmp(&self, other: &Self) -> Ordering {
                ordering(*self < *other, *self > *other)
            }

            fn min(self, other: Self) -> Self {
                intrinsics::min(self, other)
            }

            fn max(self, other: Self) -> Self {
                intrinsics::max(self, other)
            }

            fn clamp(self, min: Self, max: Self) -> Self {
                assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
                intrinsics::min(intrinsics::max(self, min), max)
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

#[standard]
impl Ord for bool {
    fn cmp(&self, other: &Self) -> Ordering {
        ordering(*self < *other, *self > *other)
    }
}

#[standard]
impl<T: Ord + ?Sized> Ord for &T {
    const BUILT_IN: bool = T::BUILT_IN;

    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&**self, &**other)
    }
}

#[standard]
impl<T: Ord + ?Sized> Ord for &mut T {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&**self, &**other)
    }
}

#[standard]
#[derive(Clone, PartialEq)]
struct Reverse<T>(T);

#[standard]
impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&other.0, &self.0)
    }
}

#[standard]
impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&other.0, &self.0)
    }
}

#[standard]
impl<T: PartialEq> PartialEq for [T] {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(x, y)| *x == *y)
    }
}

#[standard]
impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        for (x, y) in self.iter().zip(other) {
            match PartialOrd::partial_cmp(x, y) {
                Some(Ordering::Equal) => {}
                unequal => return unequal,
            }
        }
        Some(self.len().cmp(&other.len()))
    }
}

#[standard]
impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &Self) -> Ordering {
        for (x, y) in self.iter().zip(other) {
            match Ord::cmp(x, y) {
                Ordering::Equal => {}
                unequal => return unequal,
            }
        }
        self.len().cmp(&other.len())
    }
}

#[standard]
impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_slice(), other.as_slice())
    }
}

// A reference to an array is held as one to a slice.
macro_rules! as_slices {
    ($($left:ty: $tag:ident<$right:ty>;)*) => {$(
        op!([T, const N: usize] $left: $tag<$right> = <[T] as Op<tag::$tag, [T]>>::callee(),
            where [T]: Op<tag::$tag, [T]>);
    )*};
}
as_slices! {
    [T; N]: PartialEq<[T; N]>;
    [T; N]: PartialEq<[T]>;
    [T; N]: PartialEq<&[T]>;
    [T; N]: PartialEq<&mut [T]>;
    [T]: PartialEq<[T; N]>;
    &[T]: PartialEq<[T; N]>;
    &mut [T]: PartialEq<[T; N]>;
    [T; N]: PartialOrd<[T; N]>;
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[standard]
        impl<$($name: PartialEq),*> PartialEq for ($($name,)*) {
            fn eq(&self, other: &Self) -> bool {
                true $(&& self.$index == other.$index)*
            }
        }

        #[standard]
        impl<$($name: PartialOrd),*> PartialOrd for ($($name,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(match PartialOrd::partial_cmp(&self.$index, &other.$index) {
                    Some(Ordering::Equal) => {}
                    unequal => return unequal,
                })*
                Some(Ordering::Equal)
            }
        }

        #[standard]
        impl<$($name: Ord),*> Ord for ($($name,)*) {
            fn cmp(&self, other: &Self) -> Ordering {
                $(match Ord::cmp(&self.$index, &other.$index) {
                    Ordering::Equal => {}
                    unequal => return unequal,
                })*
                Ordering::Equal
            }
        }
    };
}
for_each_tuple!(tuple);
