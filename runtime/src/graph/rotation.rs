//! Finds how the recorded code permutes its buffers, as a time loop does with `mem::swap(&mut old, &mut new)`.
//!
//! A replay cannot reach the program's variables. It exchanges the contents of the buffers instead, which looks the
//! same to the program. That is right only if the code has moved the buffers themselves, and has not just picked others
//! by an index or through swapped references. So a buffer counts as moved only if its successor is reached through the
//! same variable, and that variable outlives the call.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::command::Command;
use crate::memory::Region;

/// Which buffer takes each one's place from one call of the recorded code to the next, as far as that has been seen.
pub(super) struct Rotation {
    /// Buffers that existed before the recording have serial numbers below this.
    start: u64,
    /// Each buffer's successor, by serial numbers. A buffer that stays where it is follows itself.
    successors: BTreeMap<u64, u64>,
    /// The buffers that do not stay.
    moved: BTreeMap<u64, Region>,
}

impl Rotation {
    pub(super) fn new(start: u64) -> Self {
        Self { start, successors: BTreeMap::new(), moved: BTreeMap::new() }
    }

    /// Notes that a call has used `new` where the call before used `old`. Returns whether a rotation can explain that.
    /// `locals` are the addresses of the call's own variables.
    pub(super) fn observe(&mut self, old: &Region, new: &Region, locals: &Range<usize>) -> bool {
        if old.serial() != new.serial() {
            let is_moved = old.common_variable(new).is_some_and(|variable| !locals.contains(&variable));
            if !is_moved || old.serial().max(new.serial()) > self.start {
                return false;
            }
            self.moved.extend([old, new].map(|region| (region.serial(), region.whole())));
        }
        *self.successors.entry(old.serial()).or_insert(new.serial()) == new.serial()
    }

    /// The cycles in which the buffers move, if each of them has been seen to come back, and if after this many calls
    /// all are where they began.
    pub(super) fn closed_after(&self, calls: usize) -> Option<Vec<Command>> {
        let (mut left, mut cycles) = (BTreeMap::from_iter(&self.moved), Vec::new());
        while let Some((&first, buffer)) = left.pop_first() {
            let (mut cycle, mut next) = (vec![buffer.recorded()], self.successors.get(&first)?);
            while *next != first {
                cycle.push(left.remove(next)?.recorded());
                next = self.successors.get(next)?;
            }
            calls.is_multiple_of(cycle.len()).then(|| cycles.push(Command::Rotate(cycle)))?;
        }
        Some(cycles)
    }
}
