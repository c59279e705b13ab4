//! Finds barrier divergence: a barrier that some live items of a work-group skip.
//!
//! After the `converge` pass all items run every barrier, and those that are switched on leave a note first. One that
//! misses a barrier may be on its way to a `return`, so it is blamed only when it shows that it is still live.

use std::ops::Range;

use crate::ir::{Location, Note};

/// A barrier that an item has missed.
#[derive(Clone, Copy)]
pub(super) struct Missed {
    pub at: Location,
    /// An item that was at the barrier.
    pub witness: usize,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    has_arrived: bool,
    has_returned: bool,
    /// The first barrier that the item has missed.
    missed: Option<Missed>,
}

pub(super) struct Attendance {
    entries: Vec<Entry>,
    /// The coming barrier, if all items have to be at it.
    expected: Option<Missed>,
}

impl Attendance {
    pub(super) fn new(items: usize) -> Self {
        Self { entries: vec![Entry::default(); items], expected: None }
    }

    /// Returns the barrier that the item turns out to have skipped.
    pub(super) fn note(&mut self, item: usize, note: Note, at: Location) -> Option<Missed> {
        let entry = &mut self.entries[item];
        match note {
            Note::Arrive => entry.has_arrived = true,
            Note::Return => entry.has_returned = true,
            Note::ExpectAll => _ = self.expected.get_or_insert(Missed { at, witness: item }),
            Note::Live | Note::NextGroup => {}
        }
        entry.missed.filter(|_| matches!(note, Note::ExpectAll | Note::Live) && !entry.has_returned)
    }

    /// Returns whether any of the members has really come to the barrier that they all wait at.
    pub(super) fn release(&mut self, members: Range<usize>, is_whole_group: bool) -> bool {
        let (expected, mut is_attended) = (self.expected.take_if(|_| is_whole_group), false);
        for entry in &mut self.entries[members] {
            if std::mem::take(&mut entry.has_arrived) {
                is_attended = true;
            } else {
                entry.missed = entry.missed.or(expected);
            }
        }
        is_attended
    }
}
