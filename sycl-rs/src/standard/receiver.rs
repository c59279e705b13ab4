//! Gives the twins of standard methods the priority that inherent methods have.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::quotation::slot::never_run;

/// Stands in for the receiver of a method with a standard name. If the standard twins do not apply, lookup goes on to
/// the receiver itself.
pub struct Receiver<T: ?Sized>(PhantomData<T>);

pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T> {
    Receiver(PhantomData)
}

impl<T: ?Sized> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        never_run()
    }
}

impl<T: ?Sized> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        never_run()
    }
}

/// A type whose method calls reach `Target`, which has the methods of `Family`.
pub trait In<Family> {
    type Target: ?Sized;
}

/// Declares a family that includes the references to its members.
macro_rules! family {
    ($family:ident: $([$($generics:tt)*] $member:ty => $target:ty),*) => {
        pub enum $family {}

        $(impl<$($generics)*> $crate::__private::In<$family> for $member {
            type Target = $target;
        })*

        impl<R: $crate::__private::In<$family> + ?Sized> $crate::__private::In<$family> for &R {
            type Target = R::Target;
        }

        impl<R: $crate::__private::In<$family> + ?Sized> $crate::__private::In<$family> for &mut R {
            type Target = R::Target;
        }
    };
}
pub(super) use family;
