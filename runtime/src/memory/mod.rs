//! A buffer's bytes: where they are, and what is using them.
//!
//! A [`Region`] is a range of a `storage`. That has a replica in each [`Place`] where it has been used, and knows which
//! ranges of each are up to date. A replica's `allocation` knows which operations use it, and from that come all
//! dependencies. Allocations are kept in a `pool`, and a `transfer` moves bytes between them. A storage's `writers`
//! tell whether a failure has spoiled its bytes. The buffers of graphs also have `loans`, and a `fresh` buffer leaves
//! its zeros to its first launch.

mod allocation;
mod fresh;
mod loans;
mod pool;
pub(crate) mod premises;
mod region;
mod storage;
mod transfer;
mod variable;
mod writers;

use std::ptr;
use std::sync::Arc;

pub(crate) use fresh::Fresh;
pub(crate) use loans::Holder;
pub use loans::Loans;
pub use region::{Region, next_serial};
use smallvec::SmallVec;
pub(crate) use transfer::{Endpoint, copy};
pub(crate) use variable::Snapshot;
pub use variable::Variable;

use crate::base::{Result, out_of_host_memory};
use crate::device::PhysicalDevice;
use crate::driver::prefer_huge_pages;
use crate::timeline::{Access, Dependencies, Event, Operation, Timeline};

/// A region, and what a command does with it.
pub type Borrow<'a> = (&'a Region, Access);

/// Brings each region to its place, and has `submit` put an operation on the timeline that uses the regions there.
/// Every command goes through this function on its way to a timeline.
pub(crate) fn with_regions(
    timeline: &Arc<Timeline>,
    uses: &[(Borrow, Place)],
    submit: impl FnOnce(&[Endpoint], Dependencies) -> Result<Arc<Operation>>,
) -> Result<Event> {
    timeline.apply_back_pressure()?;
    let (mut ends, mut after) = (SmallVec::<[Endpoint; 8]>::new(), Dependencies::default());
    let mut loans = Loans::new(Holder::Program);
    for &((region, access), place) in uses {
        region.borrow(&mut loans, access)?;
        ends.push(pool::retry_when_full(timeline.device(), || region.prepare(timeline, place, access, &mut after))?);
    }
    let operation = submit(&ends, after)?;
    for &((region, access), place) in uses {
        region.note(place, access, &operation);
    }
    Ok(Event::of(operation))
}

/// A side that has to reach some memory: the host, or a device with memory of its own.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// The host, and the devices that run on it.
    Host,
    Device(&'static PhysicalDevice),
}

impl Place {
    pub(crate) fn of(device: &'static PhysicalDevice) -> Self {
        if device.is_on_host { Self::Host } else { Self::Device(device) }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Device(one), Self::Device(other)) => ptr::eq(one, other),
            (one, other) => matches!((one, other), (Self::Host, Self::Host)),
        }
    }
}

/// An empty vector with room for `len` elements, or an error where `Vec::with_capacity` would end the process.
pub fn host_vec<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::<T>::new();
    vec.try_reserve_exact(len).map_err(|_| out_of_host_memory(len as u128 * size_of::<T>() as u128))?;
    prefer_huge_pages(vec.as_mut_ptr().cast(), len * size_of::<T>());
    Ok(vec)
}
