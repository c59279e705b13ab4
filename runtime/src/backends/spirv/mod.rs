//! What the OpenCL and Level Zero back ends share.

mod module;
mod survey;

pub(crate) use module::{Argument, Signature, build_failure, compile};
pub(crate) use survey::{Floats, INTEL, ITEMS_PER_UNIT, Survey};
