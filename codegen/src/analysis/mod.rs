//! Questions about a kernel that passes and back ends share.

mod addresses;
mod affine;
mod alias;
mod alignment;
mod clusters;
mod element;
mod exposure;
mod frame;
mod interval;
mod item_checks;
mod launch_facts;
mod needs;
mod partial_eval;
mod presence;
mod private;
mod ranges;
mod shapes;
mod size;
mod spaces;
#[cfg(test)]
mod tests;
mod uniformity;

pub(crate) use addresses::{Addresses, Path, Step};
use affine::linear_factors;
pub(crate) use affine::{Affine, wrap};
pub(crate) use alias::MemoryLocation;
pub(crate) use alignment::Alignments;
pub(crate) use clusters::{Cluster, Member, clusters};
pub(crate) use element::Element;
pub(crate) use exposure::exposed_slices;
pub(crate) use frame::Frame;
pub(crate) use interval::Interval;
pub(crate) use item_checks::ItemChecks;
pub use launch_facts::LaunchFacts;
pub(crate) use launch_facts::deciding_params;
pub use needs::Need;
pub(crate) use needs::needs;
pub(crate) use presence::{Items, Presence};
pub(crate) use private::PrivateAccesses;
pub(crate) use ranges::{Counted, Given, Ranges};
#[cfg(test)]
pub(crate) use shapes::Shape;
pub(crate) use shapes::Shapes;
pub(crate) use size::{MAX_INSTRUCTIONS, commonest, measure, small_nests, weight, written};
pub(crate) use spaces::{Space, Spaces};
pub(crate) use uniformity::{Rules, Spread, Uniformity};
