//! Keeps allocations for another use, since a driver takes longer to make one than many kernels take to run.
//!
//! An allocation comes back as soon as its buffer is dropped, with the operations that still use it. A queue can have
//! it again at once if they are all its own, since it runs in order.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use super::Place;
use super::allocation::Allocation;
use crate::base::{Error, ErrorKind, Result, exit, lock, out_of_host_memory};
use crate::device::{Device, PerDevice, PhysicalDevice};
use crate::driver::{HostMemory, Limits, Memory, MemoryKind};
use crate::timeline::Timeline;

const MAX_KEPT: usize = 256;
/// The most bytes that a pool keeps of the host's memory. Of a device's own it keeps a quarter.
const MAX_ON_HOST: usize = 1 << 30;

/// The allocations that are kept for one place, the newest first.
type Pool = Mutex<VecDeque<Allocation>>;

fn pool(place: Place) -> MutexGuard<'static, VecDeque<Allocation>> {
    static HOST: Pool = Mutex::new(VecDeque::new());
    static DEVICES: PerDevice<Pool> = PerDevice::new();
    lock(if let Place::Device(device) = place { DEVICES.of(device) } else { &HOST })
}

/// Frees all that is kept for a place.
fn trim(place: Place) {
    let kept = std::mem::take(&mut *pool(place));
    drop(kept);
}

impl Device {
    /// Frees the memory of dropped buffers, which is otherwise kept for new ones. That is of use before another library
    /// or program needs the room; a buffer that would not fit does it by itself.
    #[doc(alias = "cudaMemPoolTrimTo", alias = "empty_cache")]
    pub fn trim_memory_pool(&self) {
        trim(Place::of(self.physical));
    }
}

/// A size that is at most an eighth larger, so that similar ones can share.
fn size_class(size: usize) -> usize {
    let step = (size.checked_next_power_of_two().unwrap_or(usize::MAX) / 16).clamp(256, 2 << 20);
    size.max(1).checked_next_multiple_of(step).unwrap_or(size)
}

/// At least `size` bytes, which `by`, or else the host, can use without waiting. Also says whether they are all zeros.
pub(super) fn take(place: Place, kind: MemoryKind, size: usize, by: Option<&Timeline>) -> Result<(Allocation, bool)> {
    let class = match place {
        Place::Host => size_class(size),
        Place::Device(device) => size_class(size).min(device.description.limits.buffer_size),
    };
    let mut kept = pool(place);
    let found = kept.iter().position(|spare| spare.size() == class && spare.kind() == kind && spare.is_free_for(by));
    if let Some(spare) = found.and_then(|index| kept.remove(index)) {
        return Ok((spare, false));
    }
    drop(kept);

    let is_full = |error: &Error| error.kind() == ErrorKind::OutOfMemory;
    let memory = allocate(place, kind, class).or_else(|error| {
        if !is_full(&error) {
            return Err(error);
        }
        trim(place);
        allocate(place, kind, class)
    });
    let memory = memory.map_err(|error| match place {
        _ if !is_full(&error) => error,
        Place::Device(device) if kind != MemoryKind::Pinned => no_room(device, size),
        _ => out_of_host_memory(size as u128),
    })?;
    Ok((Allocation::new(memory, place), place == Place::Host))
}

fn allocate(place: Place, kind: MemoryKind, size: usize) -> Result<Memory> {
    let _span = tracing::debug_span!("allocate", bytes = size, ?kind).entered();
    match place {
        Place::Host => {
            HostMemory::zeroed(size).map(|block| Memory::new(block.start().expose_provenance(), size, kind, block))
        }
        Place::Device(device) => exit::postpone(|| device.allocator()?.allocate(size, kind)),
    }
}

/// If memory runs out, tries again once the device has finished with all that the program has dropped. `attempt` keeps
/// no lock meanwhile, since that may take a host task which needs it.
#[inline]
pub(super) fn retry_when_full<T>(device: &'static PhysicalDevice, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    match attempt() {
        Err(error) if error.kind() == ErrorKind::OutOfMemory && !device.is_on_host => {
            Timeline::all_on(device).iter().for_each(Timeline::await_deferred_frees);
            attempt()
        }
        outcome => outcome,
    }
}

pub(super) fn give_back(allocation: Allocation) {
    let most = match allocation.maker {
        Place::Device(device)
            if allocation.kind() != MemoryKind::Pinned && !device.description.target.has_thread_per_group =>
        {
            device.description.limits.global_memory / 4
        }
        _ => MAX_ON_HOST,
    };
    // A vector that the program has made is the program's allocator's to keep.
    if allocation.size() > most || allocation.maker == Place::Host && !allocation.is_owned_by::<HostMemory>() {
        return;
    }
    let (is_pinned, mut kept) = (allocation.kind() == MemoryKind::Pinned, pool(allocation.maker));
    kept.push_front(allocation);
    let mut bytes = 0;
    let fit = kept.iter().take(MAX_KEPT).take_while(|spare| {
        bytes += if (spare.kind() == MemoryKind::Pinned) == is_pinned { spare.size() } else { 0 };
        bytes <= most
    });
    let fit = fit.count();
    let oldest = kept.split_off(fit);
    drop(kept);
    drop(oldest);
}

/// Fails if a buffer is too large for a device, however empty that is.
pub(super) fn confirm_fit(device: &'static PhysicalDevice, size: usize) -> Result<()> {
    if size > device.description.limits.buffer_size { Err(no_room(device, size)) } else { Ok(()) }
}

fn no_room(device: &'static PhysicalDevice, size: usize) -> Error {
    let Limits { global_memory: total, buffer_size: most, .. } = device.description.limits;
    let size = if size == usize::MAX { "over 2⁶⁴".into() } else { size.to_string() };
    let largest = if most < total { format!(", and takes at most {most} in one buffer") } else { String::new() };
    let text =
        format!("{} has no room for a buffer of {size} bytes; it has {total} in all{largest}", Device::from(device));
    Error::new(ErrorKind::OutOfMemory, text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn size_classes_waste_little() {
        let classes = [0, 1, 257, 65_536, 65_537, (1 << 36) + 1, usize::MAX].map(super::size_class);
        assert_eq!(classes, [256, 256, 512, 65_536, 73_728, (1 << 36) + (2 << 20), usize::MAX]);
    }
}
