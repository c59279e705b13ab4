//! Which accesses happen before which: the memory model.
//!
//! An item's own accesses are in order. A barrier orders those of its group, which takes only the time of the last one.
//! Everything else goes by Rust's rule for fences: a fence, then an atomic write, an atomic read of that value or of an
//! update to it, and another fence. Both fences must have a scope that holds both items.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::clock::{Clock, Time};
use crate::ir::{Fence, Scope};

/// An item of the launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Actor {
    /// The linear position of the item's work-group.
    pub group: u32,
    /// The item's linear local id.
    pub item: u16,
}

impl Actor {
    /// The keys, in a clock, of the item's work-group, its sub-group and the item itself. What one of those did before its time there
    /// has happened before.
    pub(super) fn parties(self, width: u16) -> [u64; 3] {
        let key = |level: u64, index: u16| u64::from(self.group) << 32 | level << 16 | u64::from(index);
        [key(0, 0), key(1, self.item / width), key(2, self.item)]
    }
}

/// What the value of an atomic passes on to those who read it.
#[derive(Default)]
pub(super) struct Message {
    to_device: Clock,
    to_groups: FxHashMap<u32, Clock>,
}

/// A clock for fences of any scope, and one for those of the whole device.
#[derive(Clone, Default)]
struct ByScope {
    group: Clock,
    device: Clock,
}

/// One item's part in the order that fences make.
#[derive(Clone, Default)]
struct View {
    /// What happens before the item's next access.
    acquired: Clock,
    /// What the item's next fence will acquire.
    received: ByScope,
    /// What happened before the item's last fence.
    released: ByScope,
    /// The time just before that fence, until an atomic write or a barrier has followed it.
    fenced: Option<Time>,
}

/// What the items of one work-group are ordered after.
pub(super) struct Order {
    group: u32,
    width: u16,
    now: Time,
    /// The time of the work-group's last barrier.
    barrier: Time,
    /// The time of each sub-group's last barrier.
    sub_group_barriers: Vec<Time>,
    views: Vec<View>,
}

impl Order {
    pub(super) fn new(group: u32, items: usize, width: u16) -> Self {
        let (sub_group_barriers, views) = (vec![0; items.div_ceil(width.into())], vec![View::default(); items]);
        Self { group, width, now: 0, barrier: 0, sub_group_barriers, views }
    }

    pub(super) fn actor(&self, item: usize) -> Actor {
        Actor { group: self.group, item: item as u16 }
    }

    pub(super) fn now(&self) -> Time {
        self.now
    }

    /// The time of an atomic write. Straight after a fence it is an ordered atomic, which releases itself too.
    pub(super) fn time_of_atomic_write(&mut self, item: usize) -> Time {
        self.views[item].fenced.take().unwrap_or(self.now)
    }

    /// Whether what `earlier` did at `time` happens before what `item` does now.
    pub(super) fn follows(&self, item: usize, earlier: Actor, time: Time) -> bool {
        let (other, width) = (usize::from(earlier.item), usize::from(self.width));
        let by_sub_group = || other / width == item / width && time < self.sub_group_barriers[item / width];
        earlier.group == self.group && (other == item || time < self.barrier || by_sub_group())
            || earlier.parties(self.width).iter().any(|&party| time < self.views[item].acquired.get(party))
    }

    pub(super) fn barrier(&mut self, members: Range<usize>, scope: Scope) {
        self.now += 1;
        match scope {
            Scope::WorkGroup => self.barrier = self.now,
            Scope::SubGroup => self.sub_group_barriers[members.start / usize::from(self.width)] = self.now,
        }
        let (views, mut pooled) = (&mut self.views[members], Clock::default());
        views.iter().for_each(|view| pooled.join(&view.acquired));
        views.iter_mut().for_each(|view| (view.acquired, view.fenced) = (pooled.clone(), None));
    }

    pub(super) fn fence(&mut self, item: usize, Fence { is_device_wide, .. }: Fence) {
        let (parties, view) = (self.actor(item).parties(self.width), &mut self.views[item]);
        view.acquired.join(&view.received.group);
        if is_device_wide {
            view.acquired.join(&view.received.device);
        }

        view.fenced = Some(self.now);
        self.now += 1;
        let times = [self.barrier, self.sub_group_barriers[item / usize::from(self.width)], self.now];
        view.released.group = view.acquired.clone();
        parties.into_iter().zip(times).for_each(|(party, time)| view.released.group.join(&Clock::of(party, time)));
        if is_device_wide {
            view.released.device = view.released.group.clone();
        }
    }

    /// Follows an atomic read.
    pub(super) fn receive(&mut self, item: usize, message: &Message) {
        let received = &mut self.views[item].received;
        received.device.join(&message.to_device);
        if let Some(clock) = message.to_groups.get(&self.group) {
            received.group.join(clock);
        }
    }

    /// Whether the item's atomic writes pass anything on.
    pub(super) fn has_released(&self, item: usize) -> bool {
        !self.views[item].released.group.is_zero()
    }

    /// Follows an atomic write.
    pub(super) fn send(&self, item: usize, message: &mut Message) {
        let released = &self.views[item].released;
        message.to_device.join(&released.device);
        message.to_groups.entry(self.group).or_default().join(&released.group);
    }
}
