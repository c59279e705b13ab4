//! When a device may give up on the rest of a launch in which an item has panicked.
//!
//! Only groups that have not started are left out. A loop that waits for one of them sees the fault flag, and ends.

use crate::ir::{Kernel, Source};

/// So many items at the start of a launch run whether or not one panics.
const ASSURED_ITEMS: u64 = 1 << 15;

/// What a device has to know of a kernel to give up on its launches.
#[derive(Clone, Debug)]
pub struct Cancellation {
    /// The index of the parameter that leads to the fault flag.
    pub flag: usize,
    items: u64,
    /// The indices of the parameters that say for how many groups a launched one stands in.
    merged: Vec<usize>,
}

impl Cancellation {
    /// Returns `None` for a kernel that cannot panic, and for a fused one, whose other stages have to finish.
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let sources = || kernel.params.iter().map(|param| param.source).enumerate();
        let (flag, _) = sources().find(|&(_, source)| source == Source::FaultFlag && kernel.stages.is_empty())?;
        let merged = sources().filter(|(_, source)| matches!(source, Source::GroupsEach(_))).map(|(index, _)| index);
        Some(Self { flag, items: kernel.shape.items().into(), merged: merged.collect() })
    }

    /// The number of groups at the start of a launch that have to run. It is also how many are worth running between
    /// two looks at the flag. `param` gives the bits of a parameter by its index.
    pub fn assured_groups(&self, param: impl Fn(usize) -> u64) -> u64 {
        ASSURED_ITEMS.div_ceil(self.merged.iter().fold(self.items, |items, &index| items.saturating_mul(param(index))))
    }
}
