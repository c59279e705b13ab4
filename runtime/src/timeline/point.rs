//! Points on timelines, and the order between timelines that they make.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::{ptr, slice};

use super::back_pressure::Owner;
use super::task::Waiting;
use super::{Lineage, Timeline};
use crate::base::{Result, lock};
use crate::device::PhysicalDevice;
use crate::driver::{DriverEvent, MemoryRange};

/// The moment when so many steps of a timeline have finished.
#[derive(Clone)]
pub(crate) struct Point {
    /// A timeline outlives its operations, so a point whose timeline is gone has been passed.
    pub(super) timeline: Weak<Timeline>,
    pub(super) count: u64,
}

impl Point {
    pub(crate) fn is_on(&self, timeline: &Timeline) -> bool {
        ptr::eq(self.timeline.as_ptr(), timeline)
    }

    /// Moves up to a later point, if that is on the same timeline.
    pub(crate) fn advance_to(&mut self, other: &Self) -> bool {
        let is_same = self.timeline.ptr_eq(&other.timeline);
        if is_same {
            self.count = self.count.max(other.count);
        }
        is_same
    }

    /// The point's timeline, unless the point is known to have been passed.
    pub(super) fn ahead(&self) -> Option<Arc<Timeline>> {
        self.timeline.upgrade().filter(|timeline| timeline.finished.load(Ordering::Acquire) < self.count)
    }

    /// Whether the point is known to have been passed. This does not ask the driver.
    pub(crate) fn is_passed(&self) -> bool {
        self.ahead().is_none()
    }

    /// Whether the point has been passed, after asking the driver. In a child of `fork`, the parent's work counts as
    /// over.
    pub(crate) fn poll(&self) -> bool {
        self.ahead().is_none_or(|timeline| timeline.process.is_ancestor() || timeline.poll(self.count))
    }

    /// Blocks on the program's behalf, or fails if that would be for good.
    pub(crate) fn wait(&self) -> Result<()> {
        Waiting::start(slice::from_ref(self)).map(|_waiting| self.block())
    }

    /// Blocks for the sake of a later operation, which cannot be in the way.
    pub(super) fn block(&self) {
        if let Some(timeline) = self.ahead() {
            timeline.wait(self.count);
        }
    }

    /// Fails if the point is yet to come, and in the parent of this process.
    pub(super) fn confirm_reachable(&self) -> Result<()> {
        self.ahead().map_or(Ok(()), |timeline| timeline.confirm_usable())
    }

    /// Keeps an allocation until the point has been passed.
    pub(crate) fn keep(&self, size: usize, owner: &Owner) {
        if let Some(timeline) = self.ahead().filter(|timeline| !timeline.process.is_ancestor()) {
            timeline.keep(self.count, size, owner);
        }
    }
}

/// The points that an operation, or an access by the host, has to come after.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub(super) points: Vec<Point>,
    /// Where an operation's data comes from. Each source ends at or before one of the points, or on the same timeline.
    pub lineage: Lineage,
}

impl Dependencies {
    /// Adds a point, unless it is on the `timeline` of the waiting operation, which is in order anyway.
    #[inline]
    pub(crate) fn add(&mut self, point: &Point, timeline: Option<&Timeline>) {
        if !timeline.is_some_and(|timeline| point.is_on(timeline)) {
            self.add_foreign(point);
        }
    }

    fn add_foreign(&mut self, point: &Point) {
        if !point.is_passed() && !self.points.iter_mut().any(|known| known.advance_to(point)) {
            self.points.push(point.clone());
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// Whether all points have been passed. This asks the drivers, and does not wait.
    pub(crate) fn poll(&self) -> bool {
        self.points.iter().all(Point::poll)
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.points.iter().try_for_each(Point::wait)
    }

    /// Waits for the points and copies from a device's memory, if its driver can do both in one round trip. Returns
    /// whether it has done so.
    pub(crate) fn wait_and_download(&self, device: &PhysicalDevice, to: MemoryRange, from: MemoryRange) -> bool {
        let [point] = &self.points[..] else { return false };
        let timeline = point.ahead().filter(|timeline| ptr::eq(timeline.device, device) && !timeline.is_inherited());
        timeline.is_some_and(|timeline| timeline.download(point.count, to, from))
    }

    /// The driver events that the stream of `follower` can wait for, if all points have been issued to its device.
    pub(super) fn events(&self, follower: &Timeline) -> Option<Vec<Arc<dyn DriverEvent>>> {
        let mut events = Vec::new();
        for (point, timeline) in self.points.iter().filter_map(|point| Some((point, point.ahead()?))) {
            let mut state = lock(&timeline.state);
            if state.issued < point.count {
                state = timeline.release(state);
            }
            if !ptr::eq(timeline.device, follower.device) || state.issued < point.count {
                return None;
            }
            events.push(timeline.driver_event(&mut state, point.count)?);
        }
        Some(events)
    }
}
