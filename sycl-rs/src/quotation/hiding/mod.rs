//! The library's half of the checks that a name means the same to the host and to device code. The macros' module of
//! the same name says what each is for.

mod lints;
mod names;
mod overloads;
mod steps;

pub use lints::{Excuses, NeedsDeprecation, NeedsImport, Own, standard_traits};
pub use names::twin_of;
pub use overloads::{Defaulted, NoOverload, Overload};
pub use steps::{Call, Unsized, is_first, receiver, search};

/// The type that a probe returns. Any other type shows that rustc has found another method of the probe's name.
pub struct Absent;

/// Holds for `()` with `Is = On`. Marked impls ask for that, so they do not apply where `Is = Off` is assumed.
pub trait Switch<const KEY: u64> {
    type Is;
}

pub enum On {}
pub enum Off {}

impl<const KEY: u64> Switch<KEY> for () {
    type Is = On;
}
