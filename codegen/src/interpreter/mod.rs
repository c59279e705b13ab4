//! Runs IR on the host, one item at a time, with real work-groups, barriers and sub-groups.
//!
//! It runs the same IR that other targets compile, and is as strict as the strictest of them: an access outside its
//! allocation, or a collective that an item of the group misses, is reported as a compiler bug.

mod group;
mod memory;
mod program;

use std::collections::VecDeque;

use group::{Group, Progress};
pub use memory::Buffer;
pub use program::Program;

use crate::Error;

/// The most work-groups that can wait for each other at once.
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
pub struct Launch<'a, 'b> {
    /// The number of work-groups along each axis.
    pub groups: [u32; 3],
    /// The bytes of local memory for each group, those that the kernel declares included.
    pub local_memory: usize,
    /// One for each of the kernel's parameters.
    pub arguments: &'a [Argument],
    /// What the arguments refer to.
    pub buffers: &'a mut [Buffer<'b>],
}

impl Program {
    /// Runs all work-groups to their end.
    pub fn run(&self, launch: Launch) -> Result<(), Error> {
        let registers = self.registers(launch.arguments);
        let [a, b, c] = launch.groups;
        let mut ids = (0..a).flat_map(|x| (0..b).flat_map(move |y| (0..c).map(move |z| [x, y, z])));

        // A group normally runs alone. While one waits on an atomic, others are let in, as on a GPU.
        let mut resident = VecDeque::new();
        let mut spare: Option<Group> = None;
        loop {
            if resident.len() < MAX_RESIDENT
                && let Some(id) = ids.next()
            {
                let group = spare.take().unwrap_or_else(|| Group::new(self, &registers, launch.local_memory));
                resident.push_back(group.started(id));
            }
            let Some(mut group) = resident.pop_front() else { return Ok(()) };
            match group.advance(launch.buffers).map_err(|why| Error::Bug(format!("in `{}`, {why}", self.name)))? {
                Progress::Finished => spare = Some(group),
                Progress::Paused => resident.push_back(group),
            }
        }
    }
}
