//! Immediate command lists, which run what is appended to them at once, and the engines that they run on.

use std::sync::atomic::Ordering;

use level_zero_sys::{self as ze, Tagged};

use super::Context;
use super::api::{Owned, call};
use crate::base::Result;
use crate::driver::{MemoryKind, MemoryRange};

/// A smaller copy is over in about the time that it takes to change engines.
const LARGE_COPY: usize = 1 << 20;

pub(super) type List = Owned<ze::_ze_command_list_handle_t>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Engine {
    Compute,
    /// A copy engine only copies and fills, and can do so while kernels run.
    Copy,
}

/// A device's engines of one kind.
#[derive(Clone, Copy)]
pub(super) struct QueueGroup {
    pub ordinal: u32,
    pub engines: u32,
}

/// A list for each kind of engine, which is made when it is first needed.
pub(super) struct Lists {
    mode: ze::ze_command_queue_mode_t,
    made: [Option<List>; 2],
}

impl Lists {
    pub(super) fn new(mode: ze::ze_command_queue_mode_t) -> Self {
        Self { mode, made: [None, None] }
    }

    pub(super) fn on(&mut self, context: &Context, engine: Engine) -> Result<&List> {
        match &mut self.made[engine as usize] {
            Some(list) => Ok(list),
            none => Ok(none.insert(context.new_list(engine, self.mode)?)),
        }
    }
}

impl Context {
    /// The engines of a group take turns, so that queues can overlap.
    fn new_list(&self, engine: Engine, mode: ze::ze_command_queue_mode_t) -> Result<List> {
        let group = self.gpu.copy.filter(|_| engine == Engine::Copy).unwrap_or(self.gpu.compute);
        let index = self.lists_made[engine as usize].fetch_add(1, Ordering::Relaxed) % group.engines;
        let flags = if self.gpu.has_ordered_lists { ze::ZE_COMMAND_QUEUE_FLAG_IN_ORDER } else { 0 };
        let queue = ze::ze_command_queue_desc_t { ordinal: group.ordinal, index, flags, mode, ..Tagged::tagged() };
        // SAFETY: these are a matching pair, and the context is the device's.
        unsafe {
            let create = |list| call!(zeCommandListCreateImmediate(self.handle.get(), self.gpu.device.0, &queue, list));
            Owned::new(create, ze::Loader::zeCommandListDestroy)
        }
    }

    /// The engine for a copy between two ends, or for the zeroing of one.
    ///
    /// On a compute engine, Intel's driver does these with kernels. It picks those with 64-bit offsets by the size of
    /// the transfer, and so would cut the offset of a small part of a huge allocation to 32 bits.
    pub(super) fn engine_for(&self, ends: &[MemoryRange]) -> Engine {
        let has = |kinds: [MemoryKind; 2]| ends.iter().any(|end| kinds.contains(&end.kind));
        let crosses_bus =
            has([MemoryKind::Pageable, MemoryKind::Pinned]) && has([MemoryKind::Device, MemoryKind::Buffer]);
        let is_better = crosses_bus && ends[0].size >= LARGE_COPY || self.any_is_huge(ends.iter().copied());
        if is_better && self.gpu.copy.is_some() { Engine::Copy } else { Engine::Compute }
    }
}
