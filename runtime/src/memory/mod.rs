//! A buffer's bytes: where they are, and what is using them.
//!
//! A [`Region`] is a range of a `storage`. That has a replica in each [`Place`] where it has been used, and knows which
//! ranges of each are up to date. A replica's `allocation` knows which operations use it, and from that come all
//! dependencies. Allocations are kept in a `pool`, and a `transfer` moves bytes between them. A storage's `writers` tell
//! whether a failure has spoiled its bytes. The buffers of graphs also have `loans`.

mod allocation;
mod block;
mod loans;
mod pool;
mod range_map;
mod ranges;
mod region;
mod storage;
mod transfer;
mod writers;

use std::ops::Range;
use std::ptr;

pub(crate) use block::Block;
pub(crate) use loans::Holder;
pub use loans::Loans;
pub(crate) use pool::Pool;
pub(crate) use range_map::RangeMap;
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
    /// It may write, and reads none of what was there.
    Store,
    /// It writes every byte, and reads none of what was there.
    Overwrite,
    /// The same, unless it fails part of the way. The rest of the bytes must then be the buffer's own.
    TryOverwrite,
}

impl Access {
    /// Whether the operation's results may depend on what was there.
    pub(crate) fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    /// Whether nothing is left of what was there, if the operation succeeds.
    fn replaces(self) -> bool {
        matches!(self, Self::Overwrite | Self::TryOverwrite)
    }
}

/// Some bytes of a buffer. Unlike a [`Region`], it does not keep the buffer alive.
#[derive(Clone)]
pub(crate) struct Extent {
    /// The buffer's serial number.
    pub buffer: u64,
    pub bytes: Range<usize>,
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
