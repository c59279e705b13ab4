//! A launch with all its parameters worked out.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use sycl_rs_codegen::Cancellation;
use sycl_rs_codegen::ir::Source;

use crate::command::Arguments;
use crate::driver::{Launch, Param, Stream};
use crate::fit::Fit;
use crate::geometry::Geometry;
use crate::memory::End;
use crate::program::Program;
use crate::tuning::{Choice, Search};
use crate::{Device, Result};

pub(crate) struct Call {
    pub program: Arc<Program>,
    /// Those of its range.
    pub dimensions: usize,
    geometry: Geometry,
    local_memory: usize,
    params: Vec<Param>,
}

/// A call that waits for its memory.
pub(crate) struct Draft<'a> {
    pub program: Arc<Program>,
    /// The search that would like to pick the version, and to time it.
    pub search: Option<Arc<Search>>,
    fit: &'a Fit,
    arguments: Arguments<'a>,
    /// See [`Fit::place`].
    places: SmallVec<[usize; 8]>,
    local_memory: usize,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(device: &Device, fit: &'a Fit, arguments: Arguments<'a>) -> Result<Self> {
        let (program, search) = match fit.choose(device, arguments)? {
            Choice::First => (fit.program(device, arguments)?, None),
            Choice::Tuned(program) => (program, None),
            Choice::Trial(search) => (fit.program(device, arguments)?, Some(search)),
        };
        let (places, local_memory) = fit.place(device, arguments.slices, program.local_memory)?;
        Ok(Self { program, search, fit, arguments, places, local_memory })
    }

    /// The most groups along each axis that the driver is given at once.
    pub(crate) fn largest_part(&self, device: &Device) -> [u32; 3] {
        if self.program.kernel.split { self.fit.geometry.slice(device) } else { device.description().limits.groups }
    }

    /// Its memory is its buffers, then the partial totals of the slices `with_partials`,
    /// and last its log if it has one.
    pub(crate) fn complete(&self, memory: &[End], with_partials: &[usize]) -> Call {
        let Self { ref program, fit, local_memory, .. } = *self;
        let params =
            program.kernel.params.iter().map(|param| self.param(param.source, memory, with_partials)).collect();
        let (dimensions, geometry) = (fit.range.dimensions(), fit.geometry.of(program));
        Call { program: program.clone(), dimensions, geometry, local_memory, params }
    }

    /// The parameters that any version of the kernel may have, given the same memory.
    pub(crate) fn all_params(&self, memory: &[End], with_partials: &[usize]) -> Vec<(Source, Param)> {
        let own = self.fit.family.prepared.kernel().params.iter().map(|param| param.source);
        let lengths =
            (0..self.arguments.slices.len()).flat_map(|slice| [Source::Length(slice), Source::LengthAgain(slice)]);
        let sources =
            own.chain(lengths).chain((0..3).map(Source::Range)).chain([Source::FaultFlag, Source::FaultRecord]);
        sources.map(|source| (source, self.param(source, memory, with_partials))).collect()
    }

    fn param(&self, source: Source, memory: &[End], with_partials: &[usize]) -> Param {
        let buffers = || self.arguments.slices.iter().filter_map(|slice| slice.buffer()).count();
        match source {
            Source::ReadBuffer(slice) => Param::Read(memory[self.places[slice]].stretch),
            Source::WriteBuffer(slice) => Param::Write(memory[self.places[slice]].stretch),
            Source::Local(slice) => Param::Bits(self.places[slice] as u64),
            Source::Partials(slice) => {
                Param::Write(memory[buffers() + with_partials.partition_point(|&other| other < slice)].stretch)
            }
            Source::FaultFlag => Param::FaultFlag,
            Source::FaultRecord => Param::FaultRecord,
            Source::Log => Param::Write(memory[memory.len() - 1].stretch),
            source => Param::Bits(self.fit.number(self.arguments, source)),
        }
    }
}

impl Call {
    /// It takes several launches if it has more than the `most` groups, and then gives up after a panic. For that it
    /// stays only one launch ahead of the device, and so may take long.
    pub(crate) fn issue(mut self, stream: &dyn Stream, slot: usize, most: [u32; 3]) -> Result<()> {
        let mut previous = None;
        for (first_group, groups) in self.geometry.parts(most) {
            if first_group != [0; 3] {
                if Cancellation::of(&self.program.kernel).is_some() {
                    previous.replace(stream.mark()?).map(|mark| mark.wait()).transpose()?;
                    if stream.has_fault(slot) {
                        break;
                    }
                }
                self.move_to(first_group);
            }
            stream.launch(&Launch { groups, ..self.whole(slot) })?;
        }
        Ok(())
    }

    /// Makes it a call of another version of its kernel.
    pub(crate) fn switch_to(&mut self, program: &Arc<Program>, param: impl Fn(Source) -> Param) {
        self.params = program.kernel.params.iter().map(|declared| param(declared.source)).collect();
        (self.program, self.geometry) = (program.clone(), self.geometry.of(program));
    }

    /// The launch, if one is enough.
    pub(crate) fn whole(&self, slot: usize) -> Launch<'_> {
        let Self { program, geometry, local_memory, params, .. } = self;
        let (groups, slots) = (geometry.launched.map(|count| count as u32), program.kernel.fault_slots());
        Launch { executable: &**program.executable, groups, local_memory: *local_memory, params, slot, slots }
    }

    /// The calls of a batch, each with its fault slots among theirs.
    pub(crate) fn rows(calls: &[Self]) -> impl Iterator<Item = (&Self, Range<usize>)> {
        calls.iter().scan(0, |end, call| {
            let start = std::mem::replace(end, *end + call.program.kernel.fault_slots());
            Some((call, start..*end))
        })
    }

    fn move_to(&mut self, first_group: [usize; 3]) {
        for (param, declared) in self.params.iter_mut().zip(&self.program.kernel.params) {
            if let Source::FirstGroup(axis) = declared.source {
                *param = Param::Bits(first_group[axis] as u64);
            }
        }
    }
}
