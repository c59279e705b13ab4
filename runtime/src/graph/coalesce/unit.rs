//! What goes to the driver for one launch, or for several that have been fused.

use std::sync::Arc;

use crate::base::Result;
use crate::driver::Stream;
use crate::graph::fusion::is_reset;
use crate::launch::Call;
use crate::memory::Fresh;

pub(super) struct Unit<'a> {
    pub call: Arc<Call>,
    /// The launches that the unit stands for, in the program's order. The call does the work of all but the resets.
    pub members: &'a [Arc<Call>],
    /// The new buffers that have to be zeroed first.
    pub unzeroed: Vec<&'a Fresh>,
}

impl<'a> Unit<'a> {
    pub(super) fn alone(members: &'a [Arc<Call>]) -> Self {
        let unzeroed = members[0].fresh.iter().filter(|buffer| buffer.owes_zeros()).collect();
        Self { call: members[0].clone(), members, unzeroed }
    }

    pub(super) fn is_fused(&self) -> bool {
        self.members.len() > 1
    }

    fn goes_ahead(&self, member: &Call) -> bool {
        self.is_fused() && is_reset(&member.plan)
    }

    fn resets(&self) -> impl Iterator<Item = &Arc<Call>> {
        self.members.iter().filter(|member| self.goes_ahead(member))
    }

    /// The calls to the driver, in their order.
    pub(super) fn calls(&self) -> impl Iterator<Item = &Arc<Call>> {
        self.resets().chain([&self.call])
    }

    /// Whether the tuner wants to time any of the calls.
    pub(super) fn is_trial(&self) -> bool {
        self.calls().any(|call| call.search.is_some())
    }

    pub(super) fn write_zeros(&self, stream: &dyn Stream) -> Result<()> {
        self.unzeroed.iter().try_for_each(|buffer| buffer.write_zeros(stream))
    }

    /// Adds the calls to a stream, with the fault slots from `slot` on.
    pub(super) fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()> {
        self.calls().zip(slot..).try_for_each(|(call, slot)| call.issue(stream, slot))
    }

    /// Once the unit has been issued, appends the place of each member's fault slot to those of the earlier launches,
    /// and tells the members of a fused kernel which kernel will write their records.
    pub(super) fn account(&self, places: &mut Vec<usize>) {
        let mut next = [places.len() + self.resets().count(), places.len()];
        for member in self.members {
            let next = &mut next[usize::from(self.goes_ahead(member))];
            places.push(std::mem::replace(next, *next + 1));
        }
        if self.is_fused() {
            let version = self.call.substitute.get().unwrap_or(&self.call.compiled);
            self.members.iter().for_each(|member| _ = member.substitute.set(version.clone()));
        }
    }
}
