//! What goes to the driver for one launch, or for several that have been fused.

use std::sync::Arc;

use crate::base::Result;
use crate::driver::Stream;
use crate::graph::fusion::is_reset;
use crate::launch::Call;
use crate::memory::Fresh;

pub(super) struct Unit<'a> {
    /// The launches that the unit stands for, in the program's order.
    members: &'a [Arc<Call>],
    /// What goes to the driver in their place, if they are several.
    fused: Option<Box<Fused<'a>>>,
}

struct Fused<'a> {
    /// The members that are resets, and last the call that does the work of the others.
    calls: Vec<Arc<Call>>,
    fresh: Vec<&'a Fresh>,
}

impl<'a> Unit<'a> {
    pub(super) fn alone(call: &'a Arc<Call>) -> Self {
        Self { members: std::slice::from_ref(call), fused: None }
    }

    /// `call` does the work of the members that are not resets, and uses the memory of these new buffers.
    pub(super) fn fused(members: &'a [Arc<Call>], call: Call, fresh: Vec<&'a Fresh>) -> Self {
        let resets = members.iter().filter(|member| is_reset(&member.plan)).cloned();
        let calls = resets.chain([Arc::new(call)]).collect();
        Self { members, fused: Some(Box::new(Fused { calls, fresh })) }
    }

    pub(super) fn is_fused(&self) -> bool {
        self.fused.is_some()
    }

    /// The calls to the driver, in their order.
    pub(super) fn calls(&self) -> &[Arc<Call>] {
        self.fused.as_ref().map_or(self.members, |fused| &fused.calls)
    }

    /// Whether the tuner wants to time any of the calls.
    pub(super) fn is_trial(&self) -> bool {
        self.calls().iter().any(|call| call.search.is_some())
    }

    /// The new buffers that the calls keep in memory.
    pub(super) fn fresh(&self) -> impl Iterator<Item = &Fresh> {
        let (own, kept) = match &self.fused {
            None => (&self.members[0].fresh[..], &[][..]),
            Some(fused) => (&[][..], &fused.fresh[..]),
        };
        own.iter().chain(kept.iter().copied())
    }

    /// Adds the calls to a stream, with the fault slots from `slot` on.
    pub(super) fn issue(&self, stream: &dyn Stream, slot: usize) -> Result<()> {
        self.calls().iter().zip(slot..).try_for_each(|(call, slot)| call.issue(stream, slot))
    }

    /// Once the unit has been issued, appends the place of each member's fault slot to those of the earlier launches,
    /// and tells the stages of a fused kernel which kernel will write their records.
    #[inline]
    pub(super) fn account(&self, places: &mut Vec<usize>) {
        let first = places.len();
        let Some((call, resets)) = self.fused.as_ref().and_then(|fused| fused.calls.split_last()) else {
            return places.push(first);
        };
        let (version, mut next_stage) = (call.substitute.get().unwrap_or(&call.compiled), first + resets.len());
        for member in self.members {
            if let Some(reset) = resets.iter().position(|reset| Arc::ptr_eq(reset, member)) {
                places.push(first + reset);
            } else {
                _ = member.substitute.set(version.clone());
                places.push(next_stage);
                next_stage += 1;
            }
        }
    }
}
