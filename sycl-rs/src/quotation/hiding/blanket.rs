//! Checks calls that reach a blanket impl. Such an impl does not name the types that it covers, so it cannot look for
//! their inherent methods, and a call cannot name them either.

use super::{Absent, Call};
use crate::quotation::slot::{Slot, never_run};
use crate::quotation::twin::{Blanket, ByMut, ByRef, ByValue};
use crate::standard::forward::Via;

/// A struct or an enum of the user's, which may have inherent methods that nothing knows of.
pub trait Own {}

/// A `self` that such a method could have too. `Kind` only keeps the impls apart.
pub trait Contested<Kind> {}

impl<T: Own> Contested<()> for ByValue<T> {}
impl<T: Own> Contested<()> for ByRef<T> {}
impl<T: Own> Contested<()> for ByMut<T> {}
impl<T: Own> Contested<&()> for ByValue<&T> {}
impl<T: Own> Contested<&mut ()> for ByValue<&mut T> {}

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "device code cannot tell this method of a blanket impl from an unmarked inherent one of `{Self}`",
    label = "call it as `Trait::method(..)`, or from a function that is generic over the type"
)]
pub trait HasNoInherentMethods {}

/// Refuses such a call of a marked trait's method.
pub trait FromBlanket<R: ?Sized, Kind>: Sized {
    fn has_known_impl(self)
    where
        R: HasNoInherentMethods,
    {
    }
}

impl<R: ?Sized, This: Contested<Kind>, Kind> FromBlanket<R, Kind> for Slot<Call<R, This, Blanket>> {}

/// Any type has `into` and `try_into` for this one. An inherent method of those names gives another, and the error then
/// shows this one's name.
pub struct NotHiddenByAnUnmarkedInherentMethod<T>(T);

impl<T> From<T> for NotHiddenByAnUnmarkedInherentMethod<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

/// Gives the value on which to try that.
pub trait Conversion<T, Kind>: Sized {
    fn converted_value(self) -> T {
        never_run()
    }
}

impl<Tag, T, R, Kind> Conversion<T, Kind> for Slot<Via<Tag, T, R>> where ByValue<T>: Contested<Kind> {}

/// Method lookup comes to these second.
pub trait NotContested {
    fn has_known_impl(&self) {}

    fn converted_value(&self) -> Absent {
        Absent
    }
}

impl<T> NotContested for Slot<T> {}
