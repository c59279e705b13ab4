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

/// Asks whether `T` is in a family.
pub struct Member<Family, T: ?Sized>(PhantomData<(Family, T)>);

pub fn member<Family, T: ?Sized>(_: &T) -> Member<Family, T> {
    Member(PhantomData)
}

impl<Family, T: In<Family> + ?Sized> Member<Family, T> {
    /// The receiver for the host's call, on which the family has stand-ins for the host's methods.
    pub fn __for_host<'a>(self) -> &'a mut Receiver<T> {
        never_run()
    }
}

/// Leaves a receiver that is outside the family as it is.
pub trait NoMember<T: ?Sized>: Sized {
    fn __for_host<'a>(self) -> &'a mut T {
        never_run()
    }
}

impl<Family, T: ?Sized> NoMember<T> for Member<Family, T> {}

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
