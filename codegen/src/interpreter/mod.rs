//! Runs IR on the host, one item at a time, with real work-groups, barriers and sub-groups.
//!
//! The interpreter runs the same IR that other targets compile, and is as strict as the strictest of them: an access outside its
//! allocation, or a collective that an item of the group misses, is reported as a compiler bug. The kernel's own
//! mistakes are for the `sanitizer` to find.

mod bytecode;
mod deadlock;
mod group;
mod memory;
mod sanitizer;

use std::collections::VecDeque;

pub use bytecode::Bytecode;
use group::{Group, Progress, Stop};
pub use memory::Buffer;
use sanitizer::Sanitizer;
pub use sanitizer::{Action, Array, Element, Hazard, Occurrence};

use crate::Error;

/// The most work-groups that can wait for each other at once, in a kernel that is not sanitized.
const MAX_RESIDENT: usize = 64;

/// The value of a kernel parameter.
#[derive(Clone, Copy)]
pub enum Argument {
    /// A scalar, or an offset into local memory.
    Bits(u64),
    /// The address of one of the launch's buffers.
    Buffer(usize),
}

/// One launch.
pub struct Invocation<'a, 'b> {
    /// The number of work-groups along each axis.
    pub groups: [u32; 3],
    /// The bytes of local memory for each group, those that the kernel declares included.
    pub local_memory: usize,
    /// The value of each of the kernel's parameters.
    pub arguments: &'a [Argument],
    /// What the arguments refer to.
    pub buffers: &'a mut [Buffer<'b>],
}

impl Bytecode {
    /// The name of the kernel.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs all work-groups to their end or, if the kernel is to be sanitized, to the first hazard. After a panic it
    /// may [give up](crate::Cancellation).
    pub fn run(&self, launch: Invocation) -> Result<Option<Hazard>, Error> {
        let registers = self.registers(launch.arguments);
        let sanitizer = self.sanitizer_info.as_ref().map(|info| Sanitizer::new(self, info, launch.groups, &registers));
        let [a, b, c] = launch.groups;
        let mut ids = (0..a).flat_map(|x| (0..b).flat_map(move |y| (0..c).map(move |z| [x, y, z]))).zip(0..=u32::MAX);

        let may_start = |position: u32, buffers: &[Buffer]| {
            let Some(cancellation) = &self.cancellation else { return true };
            let Argument::Buffer(flag) = launch.arguments[cancellation.flag] else { return true };
            buffers[flag].bytes().iter().all(|&byte| byte == 0)
                || u64::from(position) < cancellation.assured_groups(|index| registers[self.params[index].0 as usize])
        };

        // While a group waits on an atomic, others are let in, as on a GPU. The sanitizer is as strict as a CPU.
        let most_resident = if sanitizer.is_some() { 1 } else { MAX_RESIDENT };
        let mut resident = VecDeque::new();
        let mut spare: Option<Group> = None;
        loop {
            if resident.len() < most_resident
                && let Some((id, position)) = ids.next()
                && may_start(position, launch.buffers)
            {
                let group = spare.take().unwrap_or_else(|| Group::new(self, &registers, launch.local_memory));
                resident.push_back(group.started(id, sanitizer.as_ref().map(|sanitizer| sanitizer.watch(position))));
            }
            let Some(mut group) = resident.pop_front() else { return Ok(None) };
            match group.advance(launch.buffers) {
                Ok(Progress::Finished) => spare = Some(group),
                Ok(Progress::Paused) => resident.push_back(group),
                Err(Stop::Hazard(hazard)) => return Ok(Some(*hazard)),
                Err(Stop::Bug(why)) => return Err(Error::Bug(format!("in `{}`, {why}", self.name))),
            }
        }
    }
}
