//! Chooses the work-groups and the kernel with which a device runs a command.

use std::sync::Arc;

use smallvec::SmallVec;
use sycl_rs_codegen::Specialisation;
use sycl_rs_codegen::ir::Source;

use crate::command::{Arguments, Bound};
use crate::device::Description;
use crate::geometry::Geometry;
use crate::program::{Families, Family, Program};
use crate::reduction::Plan;
use crate::{Access, Backing, Borrow, Command, Device, Error, Range, Region, Result};

/// What a driver may add to the local memory that a kernel declares.
const ADDED_LOCAL_MEMORY: usize = 16;

/// It suits any arguments that differ from those of its command only in leaves that are not specialised.
#[derive(Clone)]
pub(crate) struct Fit {
    pub range: Range,
    pub geometry: Geometry,
    pub family: Arc<Family>,
}

impl Fit {
    pub(crate) fn new(device: &Device, range: &Range, command: &Command) -> Result<Self> {
        Self::in_groups_of(device, range, command, command.options.work_group())
    }

    /// The same, where a plain range may be given its work-group.
    pub(crate) fn in_groups_of(
        device: &Device,
        range: &Range,
        command: &Command,
        group: Option<[usize; 3]>,
    ) -> Result<Self> {
        let items = range.global.into_iter().fold(1, usize::saturating_mul);
        let fit = |plan: Plan| {
            let mut geometry = range.divide(&command.options, device, group, plan.group_size(device, items))?;
            if let Some(most) = plan.launched_groups(device, items, geometry.shape.items() as usize) {
                geometry.coarsen(most);
            }
            let constants = command.specialized.iter().map(|&leaf| (leaf, command.leaves[leaf])).collect();
            let specialisation = Specialisation { shape: geometry.shape, placements: plan.placements, constants };
            Ok(Self {
                range: *range,
                geometry,
                family: Families::get(device, command, range.indexing, specialisation)?,
            })
        };
        let plan = Plan::new(device, command, items, true)?;
        let is_coarse = plan.is_coarse();
        match fit(plan)? {
            // The kernel's own local memory comes first.
            crowded
                if is_coarse && crowded.confirm(device, command, crowded.declared() + ADDED_LOCAL_MEMORY).is_err() =>
            {
                fit(Plan::new(device, command, items, false)?)
            }
            fit => Ok(fit),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.family.prepared.kernel().title()
    }

    fn declared(&self) -> usize {
        self.family.prepared.kernel().local_memory() as usize
    }

    fn confirm(&self, device: &Device, command: &Command, declared: usize) -> Result<()> {
        self.place(device, &SmallVec::<[_; 8]>::from_iter(command.slices()), declared).map(drop)
    }

    /// Fails if the device has too little local memory, or the slices clash.
    pub(crate) fn confirm_room(&self, device: &Device, command: &Command) -> Result<()> {
        self.confirm(device, command, self.declared())
    }

    /// Has the driver compile the kernel, and returns its sub-group size.
    pub(crate) fn build(&self, device: &Device, command: &Command) -> Result<u32> {
        let program = self.family.checked(device.physical, false)?;
        self.confirm(device, command, program.local_memory).map(|()| self.geometry.shape.width)
    }

    /// Gives each slice its number among the buffers, or its offset in local memory after the `declared` bytes.
    /// Also returns the size of that memory.
    pub(crate) fn place(
        &self,
        device: &Device,
        slices: &[Bound<&Region>],
        declared: usize,
    ) -> Result<(SmallVec<[usize; 8]>, usize)> {
        let (mut places, mut buffers, mut local_memory) = (SmallVec::new(), 0.., declared as u128);
        for (slice, &(size, align)) in slices.iter().zip(&self.family.elements) {
            // Borrows rule this out, except for a closure that captures one atomic view or `Local` under two names.
            if !matches!(slice.memory, Backing::Read(_)) && slices.iter().filter(|it| it.overlaps(slice)).count() > 1 {
                let what = if slice.buffer().is_some() { "buffer" } else { "`Local`" };
                let text = format!("`{}` is given the same {what} twice, and may write it", self.name());
                return Err(Error::launch(text));
            }
            if slice.buffer().is_some() {
                places.extend(buffers.next());
            } else {
                let offset = local_memory.next_multiple_of(align.into());
                local_memory = offset + slice.len as u128 * u128::from(size);
                places.push(offset as usize);
            }
        }
        let most = device.local_memory_size();
        if local_memory > most as u128 {
            let text = format!("`{}` needs {local_memory} bytes of local memory, and {device} has {most}", self.name());
            return Err(Error::launch(text));
        }
        Ok((places, local_memory as usize))
    }

    /// What the kernel does with each of its buffers, by what its code shows and by whether that `can_fail`.
    pub(crate) fn borrows<'r>(
        &self,
        slices: impl Iterator<Item = Bound<&'r Region>> + Clone,
        can_fail: bool,
    ) -> impl Iterator<Item = Borrow<'r>> + Clone {
        slices.enumerate().filter_map(move |(number, slice)| {
            let (region, declared) = slice.buffer()?;
            let access = match slice.memory {
                Backing::Write(_) if !self.family.exposed.contains(&number) => Access::Store,
                Backing::Overwrite(_) if can_fail => Access::TryOverwrite,
                _ => declared,
            };
            Some((region, access))
        })
    }

    /// The bits of a parameter that is no address.
    pub(crate) fn number(&self, arguments: Arguments, source: Source) -> u64 {
        let Geometry { groups, launched, .. } = &self.geometry;
        (match source {
            Source::Leaf(leaf) => return arguments.leaves[leaf],
            Source::Length(slice) | Source::LengthAgain(slice) => arguments.slices[slice].len,
            Source::Range(axis) => self.range.global[axis],
            // That is for the first part of a launch.
            Source::FirstGroup(_) => 0,
            Source::Groups(axis) => groups[axis],
            Source::GroupsEach(axis) => groups[axis].div_ceil(launched[axis]),
            Source::Launched(axis) => launched[axis],
            _ => unreachable!("an address is no number"),
        }) as u64
    }

    /// The version of the kernel for these very arguments.
    pub(crate) fn program(&self, device: &Device, arguments: Arguments) -> Result<Arc<Program>> {
        let Description { limits, settle_from, .. } = device.description();
        match self.geometry.whole(limits.groups) {
            Some(groups) if self.range.global.iter().product::<usize>() >= *settle_from => {
                let is_huge = self.geometry.is_huge(device);
                self.family.fitted(device.physical, groups, is_huge, |source| self.number(arguments, source))
            }
            whole => self.family.checked(device.physical, whole.is_none()),
        }
    }
}
