//! Device code for the standard library.
//!
//! Rust's own bodies cannot be quoted, so each supported method is written again under `#[standard]`, with the same
//! signature and the same panics. These bodies are type-checked but never borrow-checked, and their arithmetic wraps
//! unless they say `#[inherit_overflow_checks]`.

mod array;
pub(crate) mod compare;
#[cfg(feature = "num-complex")]
mod complex;
mod convert;
pub(crate) mod float;
pub mod forward;
pub mod functions;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "half")]
mod half;
mod heap;
mod int128;
pub(crate) mod integer;
pub(crate) mod iterator;
mod maybe_uninit;
#[cfg(feature = "num-traits")]
pub(crate) mod num_traits;
pub(crate) mod operators;
mod option;
pub(crate) mod question_mark;
pub(crate) mod range;
pub(crate) mod receiver;
mod result;
mod slice;
mod stand_in;
mod values;

#[cfg(not(feature = "num-traits"))]
pub(crate) mod num_traits {
    /// Without the feature, a bound `num_traits::Float` gives device code nothing, and asks for nothing.
    pub trait FloatTwin {}

    impl<T> FloatTwin for T {}
}

/// The traits that hold the twins of methods.
pub(crate) mod methods {
    pub use super::array::ArraysMethods as _;
    pub use super::compare::{OrdTwin as _, OrderingsMethods as _};
    #[cfg(feature = "num-complex")]
    pub use super::complex::{ComplexMethods as _, ComplexMethodsList as _};
    pub use super::float::{FloatsMethods as _, FunctionsMethods as _};
    pub use super::forward::{Clone as _, Default as _, IntoIterator as _, PartialOrd as _};
    pub use super::forward::{From as _, Into as _, TryFrom as _, TryInto as _};
    #[cfg(feature = "glam")]
    pub use super::glam::methods::*;
    #[cfg(feature = "half")]
    pub use super::half::ClassesMethods as _;
    #[cfg(feature = "half")]
    pub use super::half::{Conversions as _, ConversionsList as _, HalvesMethods as _, HalvesMethodsList as _};
    pub use super::heap::{Allocated as _, Namesake as _};
    pub use super::heap::{BoxTwin as _, CollectTwin as _, CollectionTwin as _, ToStringTwin as _, ToVecTwin as _};
    pub use super::int128::{Int128Methods as _, Int128MethodsList as _};
    pub use super::int128::{SignedInt128Methods as _, SignedInt128MethodsList as _};
    pub use super::integer::methods::*;
    pub use super::iterator::{DoubleEndedIteratorTwin as _, ExactSizeIteratorTwin as _, IteratorTwin as _};
    pub use super::iterator::{PeekablesMethods as _, ProductTwin as _, SumTwin as _};
    pub use super::maybe_uninit::{MaybeUninitMethods as _, MaybeUninitMethodsList as _, Uninit as _};
    pub use super::operators::{Fallback as _, OtherIndex as _};
    pub use super::option::{BoolsMethods as _, OptionsMethods as _};
    pub use super::range::{InclusiveRangesMethods as _, RangesMethods as _};
    pub use super::receiver::NoMember as _;
    pub use super::result::ResultsMethods as _;
    pub use super::slice::methods::*;
}
