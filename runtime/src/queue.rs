//! Turns commands into a driver's launches.

use std::sync::Arc;

use sycl_rs_codegen::ir::Source;

use crate::driver::{Launch, Memory, Param};
use crate::program::Program;
use crate::timeline::Timeline;
use crate::{Command, Device, Error, Event, Range, Result, Slice, discovery};

/// Runs commands on a device, in order.
pub struct Queue {
    device: Device,
    timeline: Arc<Timeline>,
}

/// A slice argument, once it has been given memory.
struct Placed {
    len: usize,
    /// An index into the launch's buffers, or an offset into local memory.
    at: usize,
}

impl Queue {
    /// A queue on `device`, or else on the default device.
    pub fn new(device: Option<&Device>) -> Result<Self> {
        let device = device.cloned().map_or_else(discovery::default_device, Ok)?;
        Ok(Self { timeline: Timeline::new(device.physical)?, device })
    }

    /// The queue's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts a command, or queues it behind those it depends on.
    pub fn launch(&self, range: &Range, command: &Command) -> Result<Event> {
        let physical = self.device.physical;
        let geometry = range.divide(&command.options, &self.device)?;
        let program = physical.programs.get(&*physical.driver, command, range.indexing, geometry.shape)?;
        let (slices, local_memory) = self.place(command, &program)?;
        if geometry.groups.contains(&0) {
            return Ok(Event::default());
        }

        let buffers = command.slices().filter_map(|(_, slice)| slice.buffer());
        let memory = buffers.clone().map(|(storage, writes)| storage.prepare(&self.timeline, writes));
        let memory = memory.collect::<Result<_>>()?;
        let launch = self.timeline.submit(program, range.dimensions(), memory, |stream, program, memory, slot| {
            geometry.parts(physical.description.max_groups).try_for_each(|(first_group, groups)| {
                let buffer = |slice: usize| -> &dyn Memory { &*memory[slices[slice].at] };
                let params = program.kernel.params.iter().map(|param| match param.source {
                    Source::Leaf(leaf) => Param::Bits(command.leaves[leaf]),
                    Source::ReadBuffer(slice) => Param::Read(buffer(slice)),
                    Source::WriteBuffer(slice) => Param::Write(buffer(slice)),
                    Source::Local(slice) => Param::Bits(slices[slice].at as u64),
                    Source::Length(slice) => Param::Bits(slices[slice].len as u64),
                    Source::Range(axis) => Param::Bits(range.global[axis] as u64),
                    Source::FirstGroup(axis) => Param::Bits(first_group[axis] as u64),
                    Source::FaultFlag => Param::FaultFlag,
                    Source::FaultRecord => Param::FaultRecord,
                });
                let params = &params.collect::<Vec<_>>();
                stream.launch(&Launch { executable: &*program.executable, groups, local_memory, params, slot })
            })
        })?;
        buffers.for_each(|(storage, writes)| storage.record(physical, &launch, writes));
        Ok(Event(Some(launch)))
    }

    /// Numbers the buffers and lays out local memory, of which it returns the total size.
    fn place(&self, command: &Command, program: &Program) -> Result<(Vec<Placed>, usize)> {
        let name = &program.kernel.name;
        let (mut placed, mut buffers, mut local_memory) = (Vec::new(), 0, program.local_memory as u128);
        for ((len, slice), &(size, align)) in command.slices().zip(&program.elements) {
            let at = if let Slice::Local = slice {
                let offset = local_memory.next_multiple_of(align as u128);
                local_memory = offset + len as u128 * size as u128;
                offset as usize
            } else {
                buffers += 1;
                buffers - 1
            };
            placed.push(Placed { len, at });

            // Borrows rule this out, except for a closure that captures one atomic view under two names.
            if let Slice::Write(storage) = slice
                && command
                    .slices()
                    .filter_map(|(_, other)| other.buffer())
                    .filter(|(other, _)| std::ptr::eq(*other, storage))
                    .count()
                    > 1
            {
                return Err(Error::launch(format!("`{name}` is given the same buffer twice, and may write it")));
            }
        }
        let (device, most) = (&self.device, self.device.local_memory_size());
        if local_memory > most as u128 {
            return Err(Error::launch(format!(
                "`{name}` needs {local_memory} bytes of local memory, and {device} has {most}"
            )));
        }
        Ok((placed, local_memory as usize))
    }

    /// Blocks until all commands so far have finished, and returns the first failure not yet reported.
    pub fn wait(&self) -> Result<()> {
        self.timeline.drain().report()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some(error) = self.timeline.drain().unnoticed() {
            eprintln!("sycl-rs: a queue was dropped with a failure that nothing had waited for: {error}");
        }
    }
}
