//! Work-groups.

use std::marker::PhantomData;

use sycl_rs_macros::library;

use super::collectives::derived_collectives;
use super::joint::Share;
use super::sub_group::sub_group;
use crate::intrinsics::{
    self, ballot, lane, local_linear_id, local_range, presence_barrier, same, scratch, sub_group_id, sub_slice,
};
use crate::{Backend, DeviceType, Integer, Operator, this_device};

/// The items that share local memory and barriers.
///
/// A collective involves the items that reach it together. An item is *absent* if it has returned, panicked or taken
/// another branch. Nothing waits for an absent item, and it counts as the identity.
///
/// Reductions and scans combine each [`SubGroup`](crate::SubGroup) in its own order, and then the sub-groups from first
/// to last. Each call in a kernel takes one value and one byte of local memory for every sub-group.
#[doc(alias = "group", alias = "thread_block")]
#[derive(Clone, Copy, Debug)]
pub struct WorkGroup(PhantomData<()>);

#[library]
impl WorkGroup {
    /// Whether this item's linear local id is 0.
    #[doc(alias = "leader")]
    pub fn is_leader(self) -> bool {
        local_linear_id() == 0
    }

    /// Waits for the group, and lets its items see what each other has written, in local memory and in buffers.
    #[doc(alias = "group_barrier", alias = "__syncthreads")]
    pub fn barrier(self) {
        intrinsics::work_group_barrier();
    }

    /// Whether `predicate` holds for any active item.
    #[doc(alias = "any_of_group", alias = "__syncthreads_or")]
    pub fn any(self, predicate: bool) -> bool {
        intrinsics::work_group_any(predicate)
    }

    /// The `x` of the item whose linear local id is `from`, or this item's own if that one is absent.
    ///
    /// All items must give the same `from`, or the result is unspecified.
    #[doc(alias = "group_broadcast")]
    pub fn broadcast<T: DeviceType + Copy>(self, x: T, from: usize) -> T {
        let (shared, is_source) = (scratch::<T>(), local_linear_id() as usize == from);
        if is_source {
            shared[0] = x;
        }
        // The vote is a barrier too. The compiler drops a vote that decides nothing, so the read has to depend on it.
        let received = if self.any(is_source) { shared[0] } else { x };
        // The next call must not overwrite the value too soon.
        self.barrier();
        received
    }

    fn total<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
        let part = if is_alone() { x } else { sub_group().total(x, op) };
        self.across(part, sub_group().group_count(), op).unwrap_or(part)
    }

    fn running<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> T {
        let within = if is_alone() { x } else { sub_group().running(x, op) };
        after(self.across(within, sub_group_id(), op), within, op)
    }

    fn preceding<T: DeviceType + Copy>(self, x: T, op: &impl Operator<T>) -> Option<T> {
        let within = if is_alone() { x } else { sub_group().running(x, op) };
        let earlier = self.across(within, sub_group_id(), op);
        match if is_alone() { None } else { sub_group().tree().previous(within) } {
            Some(previous) => Some(after(earlier, previous, op)),
            None => earlier,
        }
    }

    pub(super) fn share(self) -> Share {
        let (own, counts, present) =
            (Share::among(if is_alone() { 1 } else { ballot(true) }), scratch::<u8>(), scratch::<bool>());
        if own.rank == 0 {
            *entry(counts, sub_group_id()) = own.count as u8;
        }
        presence_barrier(present);
        let (mut before, mut count) = (0, 0);
        #[unroll(1)]
        for other in 0..sub_group().group_count() {
            before = if other == sub_group_id() { count } else { before };
            count += if *entry(present, other) { u32::from(*entry(counts, other)) } else { 0 };
        }
        self.barrier();
        Share { rank: before as usize + own.rank, count: count as usize }
    }

    /// Combines the `part` of the last lane of each of the first `count` sub-groups.
    fn across<T: DeviceType + Copy>(self, part: T, count: u32, op: &impl Operator<T>) -> Option<T> {
        let (parts, present) = (scratch::<T>(), scratch::<bool>());
        if is_alone() || ballot(true) >> lane() == 1 {
            *entry(parts, sub_group_id()) = part;
        }
        presence_barrier(present);
        let total = if this_device::is(Backend::Cpu) {
            self.shared_total(parts, present, count, op)
        } else {
            fold(parts, present, count, op, |_, _| ())
        };
        self.barrier();
        total
    }

    /// Combines the parts in the last sub-group, for all the others. Where sub-groups take turns on one core, it would
    /// cost too much for each to go through all parts.
    fn shared_total<T: Copy>(
        self,
        parts: &mut [T],
        present: &mut [bool],
        count: u32,
        op: &impl Operator<T>,
    ) -> Option<T> {
        let (mut first, mut last) = (0, sub_group().group_count() - 1);
        while !*entry(present, first) {
            first += 1;
        }
        while !*entry(present, last) {
            last -= 1;
        }
        if sub_group_id() == last {
            fold(parts, present, count, op, |part, total| *part = total);
        }
        self.barrier();
        if first < count { Some(*entry(parts, count - 1)) } else { None }
    }
}

derived_collectives!([] WorkGroup);

#[library]
pub(super) fn work_group() -> WorkGroup {
    same(())
}

#[library]
pub(crate) fn items() -> u32 {
    (local_range(0) * local_range(1) * local_range(2)) as u32
}

/// Whether the device lacks sub-groups. The collectives of a work-group then do without theirs.
#[library]
pub(crate) fn is_alone() -> bool {
    intrinsics::width() == 1
}

/// An element that needs no bounds check, such as a sub-group's in a scratch slice.
#[library]
pub(crate) fn entry<T, I: Integer>(slice: &mut [T], index: I) -> &mut T {
    &mut sub_slice(slice, index.cast(), 1)[0]
}

/// Combines those of the first `count` parts that are present.
/// From the first of them on, `note` gets each running total.
#[library]
fn fold<T: Copy>(
    parts: &mut [T],
    present: &mut [bool],
    count: u32,
    op: &impl Operator<T>,
    note: impl Fn(&mut T, T),
) -> Option<T> {
    let mut total = None;
    for index in 0..count {
        if *entry(present, index) {
            total = Some(after(total, *entry(parts, index), op));
        }
        if let Some(total) = total {
            note(entry(parts, index), total);
        }
    }
    total
}

#[library]
fn after<T>(earlier: Option<T>, x: T, op: &impl Operator<T>) -> T {
    match earlier {
        Some(earlier) => op.combine(earlier, x),
        None => x,
    }
}
