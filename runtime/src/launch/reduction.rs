//! Chooses where a launch's reducers do their work, and how many work-groups that leaves.

use sycl_rs_codegen::Placement;
use sycl_rs_codegen::quote::Reduction;

use super::geometry::{DEFAULT_GROUP, plain_group, plain_width};
use super::{BoundKernel, Slice};
use crate::base::{Error, Result};
use crate::device::Device;

/// The longest array that each item keeps to itself. Each element costs a work-group reduction at the end.
const MAX_REGISTERS: usize = 8;
/// The most local memory that one copy takes. More would leave a GPU too few groups to hide its latency.
const MAX_COPY: usize = 32 << 10;
/// A group's copy is worth joining to the buffer only after this many updates for each element.
const UPDATES_PER_ELEMENT: usize = 4;
/// Groups for each that the device can hold, which evens out the end when fewer fit than was thought.
const WAVES: usize = 4;
/// The launched groups of a reproducible reducer. They fix its order, so they are those of a large GPU on any device.
const REPRODUCIBLE_GROUPS: usize = 4096;
/// The most groups that each of those stands in for. An item combines their values in a row, where errors add up.
const LONGEST_RUN: usize = 64;

/// Where the slices of a launch are.
pub(crate) struct SliceLayout {
    /// The placements of the slices that are not simply buffers, by the slices' numbers.
    pub placements: Vec<(usize, Placement)>,
    /// The length of the longest that has copies.
    longest_copy: Option<usize>,
    /// Whether the groups must not depend on the device.
    is_reproducible: bool,
}

impl SliceLayout {
    /// `items` is the size of the range. Without `has_room` in local memory, what can goes straight to its buffer.
    pub(crate) fn new(device: &Device, kernel: &BoundKernel, items: usize, has_room: bool) -> Result<Self> {
        let mut layout = Self { placements: Vec::new(), longest_copy: None, is_reproducible: false };
        for (index, (element, len, memory)) in kernel.slices().enumerate() {
            let placement = match memory {
                Slice::Read(_) | Slice::Write(_) | Slice::Overwrite(_) => continue,
                Slice::Local(_) => Placement::Local,
                Slice::Reduce(_, reduction, _) if matches!(reduction(), Reduction::Reproducible { .. }) => {
                    if len != 1 {
                        return Err(Error::launch(format!("a reproducible reducer takes 1 element, not {len}")));
                    }
                    layout.is_reproducible = true;
                    Placement::Registers(1)
                }
                Slice::Reduce(..) if !has_room => continue,
                Slice::Reduce(..) if len <= MAX_REGISTERS => Placement::Registers(len as u64),
                Slice::Reduce(..) => {
                    let most = MAX_COPY.min(device.local_memory_size() / 2) / element().size as usize;
                    // Only powers of two, so that few versions get compiled.
                    let capacity = len.checked_next_power_of_two().filter(|&capacity| capacity <= most);
                    let Some(capacity) = capacity.filter(|_| items / UPDATES_PER_ELEMENT >= len) else {
                        continue;
                    };
                    layout.longest_copy = layout.longest_copy.max(Some(len));
                    Placement::Copies(capacity as u64)
                }
            };
            layout.placements.push((index, placement));
        }
        Ok(layout)
    }

    fn has_copies(&self) -> bool {
        self.longest_copy.is_some()
    }

    pub(crate) fn is_coarse(&self) -> bool {
        self.placements.iter().any(|(_, placement)| placement.is_coarse())
    }

    /// The work-group size for a plain range.
    pub(crate) fn group_size(&self, device: &Device, items: usize) -> usize {
        match self.is_coarse() {
            true if self.is_reproducible => DEFAULT_GROUP,
            // The fewer copies there are, the less there is to join.
            true if self.has_copies() && !device.description().target.has_thread_per_group => 1024,
            true => streaming_group(device, plain_width(device)),
            false => plain_group(device, items),
        }
    }

    /// The most groups that a driver is to launch, if each is to stand in for many.
    pub(crate) fn launched_groups(&self, device: &Device, items: usize, group_size: usize) -> Option<usize> {
        // The sanitizer gains nothing from fewer groups, and would be slow to give up after a panic.
        let is_wanted = self.is_reproducible || !device.physical.driver.sanitizes();
        (self.is_coarse() && is_wanted).then(|| match self.longest_copy {
            _ if self.is_reproducible => REPRODUCIBLE_GROUPS.max(items.div_ceil(group_size).div_ceil(LONGEST_RUN)),
            Some(len) => resident_groups(device, group_size).min(items / UPDATES_PER_ELEMENT / len).max(1),
            None => (WAVES * resident_groups(device, group_size)).max(1),
        })
    }
}

/// The size for groups whose items step through memory together. A CPU runs each vector of lanes to its end before the
/// next, and so reads in order only if that is the whole group.
fn streaming_group(device: &Device, width: u32) -> usize {
    if device.description().target.has_thread_per_group {
        width as usize
    } else {
        DEFAULT_GROUP.min(1 << device.max_work_group_size().ilog2())
    }
}

fn resident_groups(device: &Device, group_size: usize) -> usize {
    device.description().limits.resident_items.div_ceil(group_size)
}

/// How many groups, of how many items, keep a device busy while they step through memory. Their sub-groups are full.
pub fn streaming_range(device: &Device) -> (usize, usize) {
    let size = streaming_group(device, device.sub_group_size());
    (WAVES * resident_groups(device, size), size)
}

/// The device with the sub-group size that suits a kernel which shuffles much, and gives the same results at any size.
pub fn for_shuffling(device: &Device) -> Result<Device> {
    let widest = device.description().target.widest_native_shuffle.unwrap_or(u32::MAX);
    let narrower = device.sub_group_sizes().iter().copied().filter(|&size| size <= widest.min(device.sub_group_size()));
    device.with_sub_group_size(narrower.max().unwrap_or(device.sub_group_size()))
}
