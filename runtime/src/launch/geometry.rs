//! Divides a range into work-groups, within a device's limits.

use sycl_rs_codegen::ir::GroupShape;
use sycl_rs_codegen::quote::Indexing;

use super::Options;
use crate::base::{Aspect, Error, Result};
use crate::compile::CompiledKernel;
use crate::device::Device;

/// The work-group size for plain ranges.
pub(crate) const DEFAULT_GROUP: usize = 256;

/// The items of a launch. Axes that are not in use come first, and are 1.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// The kind of range, and its number of dimensions.
    pub indexing: Indexing,
    /// The number of items along each axis.
    pub global: [usize; 3],
    /// The number of items of a work-group along each axis. Only an nd-range has that.
    pub local: [usize; 3],
}

#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub shape: GroupShape,
    /// The work-groups of the range along each axis.
    pub groups: [usize; 3],
    /// The groups that the driver is given. They are fewer if each stands in for many work-groups.
    pub launched: [usize; 3],
    /// The most items that one of those may stand in for, since even a launch that has panicked waits for it.
    longest_run: usize,
}

fn product(axes: [usize; 3]) -> Option<usize> {
    if axes.contains(&0) { Some(0) } else { axes.into_iter().try_fold(1, usize::checked_mul) }
}

impl Options {
    /// A work-group of the size that the kernel requires, if it requires one.
    pub(crate) fn work_group(&self) -> Option<[usize; 3]> {
        let along = |axis: usize| self.work_group_size.iter().rev().nth(2 - axis).copied().unwrap_or(1);
        (!self.work_group_size.is_empty()).then(|| std::array::from_fn(along))
    }
}

impl Range {
    /// The number of items, or `usize::MAX` if there are more.
    #[inline]
    pub(crate) fn items(&self) -> usize {
        self.global.into_iter().fold(1, usize::saturating_mul)
    }

    pub(crate) fn one_group(indexing: Indexing, group: [usize; 3]) -> Self {
        Self { indexing, global: group, local: group }
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.indexing.axes().len()
    }

    /// Prints the sizes along the axes as the user wrote them.
    fn show(&self, axes: [usize; 3]) -> String {
        match &axes[3 - self.dimensions()..] {
            [one] => one.to_string(),
            several => format!("{several:?}"),
        }
    }

    /// A plain range gets the `given` groups, or else groups of at most `preferred` items, which is a power of two.
    pub(crate) fn divide(
        &self,
        options: &Options,
        device: &Device,
        given: Option<[usize; 3]>,
        preferred: usize,
    ) -> Result<Geometry> {
        let limits = &device.description().limits;
        let refuse = |text: String| Err(Error::launch(text));
        let (required, dimensions) = (options.work_group_size, self.dimensions());
        if required.len() > 1 && required.len() != dimensions {
            return refuse(format!("the kernel requires work-groups of {required:?}, and has {dimensions} dimensions"));
        }
        let local = match (self.indexing, given) {
            (Indexing::NdRange(_), _) => self.local,
            (Indexing::Range(_), Some(shape)) => shape,
            (Indexing::Range(dimensions), None) => {
                default_group(self.global, dimensions, preferred.min(1 << limits.work_group_size.ilog2()))
            }
            (Indexing::Single, _) => [1; 3],
        };
        let (global_text, local_text) = (|| self.show(self.global), || self.show(local));

        let size = product(local).unwrap_or(usize::MAX);
        if !(1..=limits.work_group_size).contains(&size) {
            let most = limits.work_group_size;
            return refuse(format!("a work-group of {} is impossible: {device} takes 1 to {most} items", local_text()));
        }
        match *required {
            [items] if items != size => {
                return refuse(format!("the kernel requires work-groups of {items} items, not {}", local_text()));
            }
            [_, _, ..] if options.work_group() != Some(local) => {
                return refuse(format!("the kernel requires work-groups of {required:?}, not {}", local_text()));
            }
            _ => {}
        }
        let groups: [usize; 3] = std::array::from_fn(|axis| self.global[axis].div_ceil(local[axis]));
        if product(self.global).is_none_or(|items| items > limits.items) {
            return refuse(format!("the range {} is too large: {device} takes {} items", global_text(), limits.items));
        }
        if groups[2] > limits.groups[2] as usize && !groups.contains(&0) {
            return refuse(format!(
                "the range {} is too large: {device} takes {} work-groups along the last axis",
                global_text(),
                limits.groups[2]
            ));
        }
        if matches!(self.indexing, Indexing::NdRange(_))
            && (0..3).any(|axis| !self.global[axis].is_multiple_of(local[axis]))
        {
            return refuse(format!(
                "the global range {} is not a multiple of the local range {}; `NdRange::covering` rounds it up",
                global_text(),
                local_text()
            ));
        }

        let default = if matches!(self.indexing, Indexing::Range(_)) { plain_width(device) } else { device.width };
        let width = options.sub_group_size.map_or(Ok(default), |size| device.offered_width(size))?;
        let shape = GroupShape { local: local.map(|items| items as u32), width };
        let longest_run = if device.has(Aspect::Emulated) { 1 << 19 } else { 1 << 24 };
        Ok(Geometry { shape, groups, launched: groups, longest_run })
    }
}

/// The sub-group size for a plain range, whose items cannot see it. More than 16 lanes overflow a CPU's registers.
pub(crate) fn plain_width(device: &Device) -> u32 {
    if device.description().target.has_thread_per_group && device.sub_group_sizes().contains(&16) {
        device.width.min(16)
    } else {
        device.width
    }
}

/// The work-group size for a plain range of so many items. A CPU pays for each group that it starts, but each of its
/// cores needs several. There are only two sizes, since a kernel is compiled for each.
pub(crate) fn plain_group(device: &Device, items: usize) -> usize {
    const LARGE: usize = 1024;
    const FOR_EACH_CORE: usize = 4;
    match device.description().target.has_thread_per_group {
        true if items >= LARGE * FOR_EACH_CORE * device.max_compute_units() => LARGE,
        true => plain_width(device) as usize,
        false => DEFAULT_GROUP,
    }
}

/// A group whose rows are long enough to be read whole, and which is otherwise as square as the range allows. Only
/// powers of two are used, so that few shapes get compiled.
fn default_group(global: [usize; 3], dimensions: usize, size: usize) -> [usize; 3] {
    const ROW: usize = 64;
    if dimensions == 1 {
        return [1, 1, size];
    }
    let mut local = [1, 1, global[2].min(ROW).min(size).next_power_of_two()];
    while local.iter().product::<usize>() < size {
        let Some(axis) = (0..3).rev().filter(|&axis| local[axis] < global[axis]).min_by_key(|&axis| local[axis]) else {
            break;
        };
        local[axis] *= 2;
    }
    local
}

/// The items in a dispatch of a huge launch. They take a millisecond or more, beside which starting one costs nothing.
fn dispatch_items(device: &Device) -> usize {
    (device.description().limits.resident_items << 12).max(1 << 25)
}

/// The sides of a box of at most `most` groups that goes nearly evenly into `groups`. The first axis is the last to
/// be cut.
fn cut(groups: [usize; 3], mut most: usize) -> [usize; 3] {
    groups.map(|groups| {
        let side = groups.div_ceil(groups.div_ceil(most));
        most = (most / side).max(1);
        side
    })
}

impl Geometry {
    /// Launches at most this many groups, or as many more as keep each of them short enough to wait for after a panic.
    pub(crate) fn coarsen(&mut self, most: usize) {
        // The fastest axis is the first to be merged, so that each group reads on in order.
        let groups = self.groups.map(|groups| groups.max(1));
        self.launched = cut(groups, most.max(self.items().div_ceil(self.longest_run)));
    }

    /// The geometry for a version of the kernel, which may divide the range into groups of its own.
    pub(crate) fn of(self, compiled: &CompiledKernel) -> Self {
        let Some(groups) = compiled.groups.map(|groups| groups.map(|count| count as usize)) else { return self };
        Self { shape: compiled.ir.shape, groups, launched: groups, ..self }
    }

    /// The number of items in all groups.
    fn items(&self) -> usize {
        self.groups.into_iter().fold(self.shape.items() as usize, usize::saturating_mul)
    }

    /// Whether a launch runs so long that it is split into dispatches, between which a panic can end it. The
    /// devices on the host look for a panic between groups.
    pub(crate) fn is_huge(&self, device: &Device) -> bool {
        self.items() > dispatch_items(device) && !device.physical.is_on_host
    }

    /// Whether every launch goes to the driver in one call.
    pub(crate) fn is_one_dispatch(&self, device: &Device) -> bool {
        self.whole(device.description().limits.groups).is_some() && !self.is_huge(device)
    }

    /// The most groups along each axis of a dispatch.
    pub(crate) fn largest_dispatch(&self, device: &Device) -> [u32; 3] {
        /// A dispatch of groups that each stand in for many still has to fill the device several times.
        const WAVES: usize = 4;
        let limits = &device.description().limits;
        if !self.is_huge(device) {
            return limits.groups;
        }
        let by_items = self.launched.iter().product::<usize>() / (self.items() / dispatch_items(device) + 1);
        let resident = match device.description().target.has_thread_per_group {
            true => limits.compute_units,
            false => limits.resident_items.div_ceil(self.shape.items() as usize),
        };
        let most = by_items.max(WAVES * resident);
        // Whole rows come first, so that the groups start in their usual order.
        let [x, y, z] = self.launched;
        let rows_first = cut([z, y, x], most);
        std::array::from_fn(|axis| rows_first[2 - axis].min(limits.groups[axis] as usize) as u32)
    }

    /// The groups, if one launch by the driver can have them all.
    pub(crate) fn whole(&self, most: [u32; 3]) -> Option<[u32; 3]> {
        (0..3).all(|axis| self.launched[axis] <= most[axis] as usize).then(|| self.launched.map(|count| count as u32))
    }

    /// The driver's launches that together cover the range, each as its first group and its number of groups.
    pub(crate) fn dispatches(self, most: [u32; 3]) -> impl Iterator<Item = ([usize; 3], [u32; 3])> {
        let groups = self.launched;
        let starts = move |axis: usize| (0..groups[axis]).step_by(most[axis] as usize);
        starts(0).flat_map(move |x| starts(1).flat_map(move |y| starts(2).map(move |z| [x, y, z]))).map(move |first| {
            (first, std::array::from_fn(|axis| (groups[axis] - first[axis]).min(most[axis] as usize) as u32))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::default_group;

    #[test]
    fn default_groups_follow_the_range() {
        assert_eq!(default_group([1, 1, 3], 1, 256), [1, 1, 256]);
        assert_eq!(default_group([512, 512, 512], 3, 256), [2, 2, 64]);
        assert_eq!(default_group([1, 2_000_000, 1], 2, 256), [1, 256, 1]);
        assert_eq!(default_group([1, 256, 5], 2, 256), [1, 32, 8]);
        assert_eq!(default_group([1, 1, 1000], 2, 256), [1, 1, 256]);
        assert_eq!(default_group([1, 0, 0], 2, 256), [1, 1, 1]);
        assert_eq!(default_group([1, 100, 100], 2, 32), [1, 1, 32]);
    }
}
