//! Takes a freshly lowered kernel to the form that targets accept. `pipeline` lists the passes in their order.

mod clean_up;
mod coalesce;
mod coarsen;
mod combine_bounds;
mod contract;
mod converge;
mod dce;
mod demote_atomics;
mod eliminate_checks;
mod eliminate_loads;
mod estimates;
mod hoist_loads;
mod if_convert;
mod interchange;
mod interleave;
mod jump_threading;
mod lower_faults;
mod lower_prints;
mod mem2reg;
mod narrow;
mod notes;
mod pipeline;
mod poll_faults;
mod privatise;
mod promote;
mod propagate;
mod rebuild_addresses;
mod reshape;
mod reverse_groups;
mod schedule;
mod schedule_loads;
mod simplify;
mod speculate;
mod speculative_unroll;
mod stage_private;
mod unroll;
mod versioning;

pub(crate) use clean_up::tidy;
use clean_up::{Converged, clean_up, optimise};
pub(crate) use coarsen::dissolve_groups;
pub(crate) use demote_atomics::refuse_mixed_atomics;
pub(crate) use eliminate_checks::eliminate_checks;
pub(crate) use if_convert::if_convert;
pub(crate) use interleave::interleave_private;
pub use pipeline::PassObserver;
pub(crate) use pipeline::{CANONICALISE, Context, FINISH, OPTIMISE, SPECIALISE, verify_for_target};
#[cfg(test)]
pub(crate) use pipeline::{PARTS, Pass};
pub(crate) use poll_faults::waiting_loops;
pub(crate) use privatise::accumulators;
pub(crate) use promote::has_narrow_extremes;
pub(crate) use reshape::assume;
pub(crate) use schedule::may_spin;
pub(crate) use speculate::has_rare_cases;
pub(crate) use stage_private::stage_private;

/// The most local memory that a kernel may have once a plan has moved buffers or arrays there, in bytes.
const MAX_LOCAL_MEMORY: u64 = 32 << 10;
