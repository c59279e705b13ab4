//! A buffer's bytes: where they are, and what is using them.
//!
//! A [`Region`] is a range of a `storage`. That has a replica in each [`Place`] where it has been used, and knows which
//! ranges of each are up to date. A replica's `allocation` knows which operations use it, and from that come all
//! dependencies. Allocations are kept in a `pool`, and a `transfer` moves bytes between them. The buffers of graphs
//! also have `loans`.

mod allocation;
mod block;
mod loans;
mod pool;
mod ranges;
mod region;
mod storage;
mod transfer;

use std::ptr;

pub(crate) use block::Block;
pub(crate) use loans::Holder;
pub use loans::Loans;
pub(crate) use pool::Pool;
pub use region::Region;
pub use region::next_serial;
pub(crate) use transfer::{End, copy};

use crate::device::Physical;
use crate::{Error, ErrorKind, Result};

/// What an operation does with a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It only reads.
    Read,
    /// It may read and write.
    Write,
    /// It writes every byte, and reads none of what was there.
    Overwrite,
}

/// Who is to reach some memory.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// The host, and the devices that run on it.
    Host,
    Device(&'static Physical),
}

impl Place {
    pub(crate) fn of(device: &'static Physical) -> Self {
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

fn out_of_host_memory(size: u128) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("the host has no memory for {size} bytes"))
}

/// An empty vector with room for `len` elements, or an error where `Vec::with_capacity` would end the process.
pub fn host_vec<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    vec.try_reserve_exact(len).map(|()| vec).map_err(|_| out_of_host_memory(len as u128 * size_of::<T>() as u128))
}
