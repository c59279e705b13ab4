//! Keeps atomics off the host's memory, on a GPU that has none there. One would end the process on a Data Center GPU
//! Max, and may do nothing on AMD's GPUs. The kernel gets a copy in the device's memory, which goes back afterwards.

use std::sync::{Arc, Mutex};

use crate::base::{Result, lock};
use crate::driver::{Dispatch, DriverEvent, Memory, MemoryKind, MemoryRange, Param, Stream};

/// A launch's copies, and the event after their last use.
type Copies = (Arc<dyn DriverEvent>, Vec<Memory>);

pub(crate) struct Staging {
    /// The kinds of memory that have no atomics.
    kinds: &'static [MemoryKind],
    /// The copies that a stream may still use. It has to finish before they are dropped.
    in_use: Mutex<Vec<Copies>>,
}

impl Staging {
    pub(crate) fn new(kinds: &'static [MemoryKind]) -> Self {
        Self { kinds, in_use: Mutex::default() }
    }

    /// Gives a launch to `issue`, with a copy for each of the `staged` parameters that is in the host's memory.
    pub(crate) fn launch(
        &self,
        stream: &dyn Stream,
        launch: &Dispatch,
        staged: &[usize],
        allocate: impl Fn(usize) -> Result<Memory>,
        issue: impl FnOnce(&Dispatch) -> Result<()>,
    ) -> Result<()> {
        lock(&self.in_use).retain(|(last_use, _)| !last_use.is_reached());
        let on_host = on_host(self.kinds, launch.params, staged);
        if on_host.is_empty() {
            return issue(launch);
        }
        // An atomic of 16 bits reaches the whole word around it.
        let copies = on_host.iter().map(|(_, home)| allocate(home.size.next_multiple_of(4)));
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let pairs =
            || on_host.iter().zip(&copies).map(|(&(index, home), copy)| (index, home, copy.whole.part(0, home.size)));
        let run = || {
            let mut params = launch.params.to_vec();
            for (index, home, copy) in pairs() {
                stream.copy(copy, home)?;
                params[index] = Param::Write(copy);
            }
            issue(&Dispatch { params: &params, ..*launch })?;
            pairs().try_for_each(|(_, home, copy)| stream.copy(home, copy))?;
            stream.record_event()
        };
        // If the wait fails too, the device is lost, and so uses nothing.
        let last_use = run().inspect_err(|_| _ = stream.finish())?;
        lock(&self.in_use).push((last_use, copies));
        Ok(())
    }
}

/// Those of the `staged` parameters whose memory is of one of these kinds, each with its number.
pub(crate) fn on_host(kinds: &[MemoryKind], params: &[Param], staged: &[usize]) -> Vec<(usize, MemoryRange)> {
    Vec::from_iter(staged.iter().filter_map(|&index| match params[index] {
        Param::Write(home) if home.size > 0 && kinds.contains(&home.kind) => Some((index, home)),
        _ => None,
    }))
}
