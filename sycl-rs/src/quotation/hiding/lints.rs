//! Satisfies the lints of a call's check wherever they do not apply to its twin.
//!
//! Each excuse has two methods. Lookup tries the one that takes `self` first, and that one leaves the lint to the host's
//! call. Every other twin comes to the one that takes `&self`, and calling that satisfies the lint.

use std::marker::PhantomData;

use crate::quotation::twin::origin;

/// A struct or an enum of the user's, which may have inherent methods that have no twins, or a reference to one.
pub trait Own {}

impl<T: Own + ?Sized> Own for &T {}
impl<T: Own + ?Sized> Own for &mut T {}

/// The excuses of a call that has the receiver `R`, and whose twin has this [`origin`].
pub struct Excuses<R: ?Sized, Origin>(PhantomData<(Origin, R)>);

pub trait NeedsDeprecation: Sized {
    fn excuse_deprecation(self) {}
}

impl<R: ?Sized> NeedsDeprecation for Excuses<R, origin::UserTrait> {}

pub trait NeedsImport: Sized {
    fn excuse_import(self) {}
}

impl<R: Own + ?Sized> NeedsImport for Excuses<R, origin::Standard> {}

impl<R: ?Sized, Origin> Excuses<R, Origin> {
    #[deprecated(since = "TBD")]
    pub fn excuse_deprecation(&self) {}
}

/// What the check imports: the standard traits that have twins of methods, and the excuse for calling none of those.
pub mod standard_traits {
    pub use std::prelude::rust_2024::{Clone as _, Into as _, Ord as _, PartialOrd as _, TryInto as _};
    pub use std::prelude::rust_2024::{DoubleEndedIterator as _, ExactSizeIterator as _};
    pub use std::prelude::rust_2024::{IntoIterator as _, Iterator as _};

    pub use super::ExcusesImport as _;
}

pub trait ExcusesImport {
    fn excuse_import(&self) {}
}

impl<R: ?Sized, Origin> ExcusesImport for Excuses<R, Origin> {}
