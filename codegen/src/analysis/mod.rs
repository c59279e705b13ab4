//! Questions about a kernel that passes and back ends share.

mod affine;
mod alignment;
mod bounds;
mod element;
mod exhaustion;
mod exposure;
mod footprint;
mod frame;
mod interval;
mod known;
mod needs;
mod presence;
mod ranges;
mod size;
mod spaces;
mod uniformity;

pub(crate) use affine::Affine;
pub(crate) use alignment::Alignments;
pub(crate) use bounds::{deciding_params, settle};
pub(crate) use element::{Element, Elements};
pub(crate) use exhaustion::Exhaustion;
pub(crate) use exposure::exposed_slices;
pub(crate) use footprint::footprints;
pub use footprint::{Circumstances, Footprint};
pub(crate) use frame::Frame;
pub(crate) use interval::Interval;
pub use needs::Need;
pub(crate) use needs::needs;
pub(crate) use presence::{Items, Presence};
pub(crate) use ranges::{Counted, Given, Ranges};
pub(crate) use size::{MAX_INSTRUCTIONS, commonest, measure, small_nests, written};
pub(crate) use spaces::{Space, Spaces};
pub(crate) use uniformity::{Rules, Spread, Uniformity};
