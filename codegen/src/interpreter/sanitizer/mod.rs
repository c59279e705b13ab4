//! Watches a launch for data races, reads of unwritten local memory, skipped barriers and deadlocks.
//!
//! A race is two accesses that [`order`] does not relate, so it is found whichever of them the interpreter runs first,
//! and whether or not it does any harm. The first hazard ends the launch. After a panic nothing is reported, since what
//! the absent item leaves undone can cause any of the first three.

mod barrier_divergence;
mod clock;
mod hazard;
mod order;
mod shadow;

use std::cell::{Cell, RefCell};
use std::ops::Range;

use barrier_divergence::Attendance;
pub use hazard::{Action, Array, Element, Hazard, Occurrence};
use order::{Actor, Order};
use shadow::{Access, Shadow, Thinning};

use super::bytecode::{Bytecode, Step};
use super::memory::{LOCAL, segment};
use crate::ir::{Location, Note, Op, SanitizerInfo, Scalar, Scope, Source, Value};

pub(super) type Verdict = Result<(), Box<Hazard>>;

/// Where an array is.
struct Extent {
    start: u64,
    array: Array,
    element_size: u64,
}

/// What all work-groups of a launch share.
pub(super) struct Sanitizer<'p> {
    bytecode: &'p Bytecode,
    dimensions: usize,
    groups: [u32; 3],
    first_group: [u64; 3],
    /// The arrays that items can race on, in the order of their addresses.
    extents: Vec<Extent>,
    thinning: Thinning,
    buffers: RefCell<Shadow>,
    fault_flag: Option<u64>,
    has_panicked: Cell<bool>,
}

impl<'p> Sanitizer<'p> {
    /// `registers` has the values with which each item starts.
    pub(super) fn new(bytecode: &'p Bytecode, info: &SanitizerInfo, mut groups: [u32; 3], registers: &[u64]) -> Self {
        let (mut extents, mut first_group, mut fault_flag) = (Vec::new(), [0; 3], None);
        for &(id, start) in &bytecode.local_arrays {
            extents.push(match info.arrays.get(&Value::Address(id, 0)) {
                Some(&(element_size, at)) => Extent { start, array: Array::Declared(at), element_size },
                None => Extent { start, array: Array::Library, element_size: 1 },
            });
        }
        for &(register, param) in &bytecode.params {
            let bits = registers[register as usize];
            let extent = |array| Extent { start: bits, array, element_size: info.arrays[&param.var.into()].0 };
            match param.source {
                Source::WriteBuffer(slice) | Source::Partials(slice) => extents.push(extent(Array::Buffer(slice))),
                Source::Local(slice) => extents.push(extent(Array::Local(slice))),
                Source::FirstGroup(axis) => first_group[axis] = bits,
                Source::Groups(axis) => groups[axis] = bits as u32,
                Source::FaultFlag => fault_flag = Some(bits),
                _ => {}
            }
        }
        extents.sort_by_key(|extent| extent.start);

        let has_fences = bytecode.steps.iter().any(|step| matches!(step, Step::Inst { op: Op::Fence(_), .. }));
        let thinning = if has_fences { Thinning::ByItem } else { Thinning::ByDistance(bytecode.shape.width as u16) };
        let (dimensions, buffers, has_panicked) = (info.dimensions, RefCell::default(), Cell::new(false));
        Self { bytecode, dimensions, groups, first_group, extents, thinning, buffers, fault_flag, has_panicked }
    }

    /// Starts to follow the work-group at this linear position.
    pub(super) fn watch(&self, group: u32) -> Watch<'_> {
        let (items, width) = (self.bytecode.shape.items() as usize, self.bytecode.shape.width as u16);
        let (order, attendance) = (Order::new(group, items, width), Attendance::new(items));
        Watch { launch: self, order, attendance, local: Shadow::default(), unwritten: None, last_read: None }
    }

    fn extent(&self, address: u64) -> Option<&Extent> {
        self.extents.iter().rfind(|extent| extent.start <= address).filter(|e| segment(e.start) == segment(address))
    }

    fn global_id(&self, Actor { group, item }: Actor) -> Vec<usize> {
        let unravel = |index: u32, [_, b, c]: [u32; 3]| [index / c / b, index / c % b, index % c].map(u64::from);
        let size = self.bytecode.shape.local;
        let (group, local) = (unravel(group, self.groups), unravel(item.into(), size));
        let along = |axis: usize| (self.first_group[axis] + group[axis]) * u64::from(size[axis]) + local[axis];
        (3 - self.dimensions..3).map(|axis| along(axis) as usize).collect()
    }

    fn occurrence(&self, actor: Actor, step: usize) -> Occurrence {
        let Step::Inst { at, .. } = self.bytecode.steps[step] else { unreachable!("it is an access") };
        Occurrence { at, item: self.global_id(actor) }
    }
}

/// Follows one work-group.
pub(super) struct Watch<'s> {
    launch: &'s Sanitizer<'s>,
    order: Order,
    attendance: Attendance,
    local: Shadow,
    /// A read of an unwritten element. Its report waits while another item may yet write the element, since a race says more.
    unwritten: Option<Box<Hazard>>,
    /// The item and the step of the latest read of what items share.
    last_read: Option<(usize, usize)>,
}

impl Watch<'_> {
    /// Follows an instruction that involves no other item, once that has run.
    #[inline]
    pub(super) fn step(&mut self, item: usize, step: usize, [address, operand, _]: [u64; 3], result: u64) -> Verdict {
        let Step::Inst { op, ty, ref at, .. } = self.launch.bytecode.steps[step] else { return Ok(()) };
        let (action, reads) = match op {
            Op::Load(_) => (Action::Read, true),
            Op::Store => (Action::Write, false),
            Op::AtomicLoad(_) => (Action::AtomicRead, true),
            Op::AtomicStore => (Action::AtomicWrite, false),
            Op::CompareExchange if result != operand => (Action::AtomicRead, true),
            Op::CompareExchange | Op::Atomic(_) => (Action::AtomicWrite, true),
            Op::Fence(fence) => {
                self.order.fence(item, fence);
                return Ok(());
            }
            Op::Note(Note::NextGroup) => return self.next_group(address as u32),
            Op::Note(note) => return self.note(item, note, *at),
            _ => return Ok(()),
        };
        if self.launch.fault_flag == Some(address) && action == Action::AtomicWrite {
            self.launch.has_panicked.set(true);
        }
        let extent = self.launch.extent(address);
        if reads && extent.is_some() {
            self.last_read = Some((item, step));
        }
        match extent {
            Some(extent) if self.is_alert() => self.access(item, step, (action, reads), (extent, address, ty)),
            _ => Ok(()),
        }
    }

    /// Follows a collective at which all of `members` wait.
    pub(super) fn meet(&mut self, members: Range<usize>, op: Op) -> Verdict {
        let (Op::Barrier(scope) | Op::Any(scope @ Scope::WorkGroup)) = op else { return Ok(()) };
        // One that only a pass has brought the items to would hide a race.
        if !self.attendance.release(members.clone(), scope == Scope::WorkGroup) {
            return Ok(());
        }
        self.order.barrier(members, scope);
        if scope == Scope::WorkGroup { self.conclude() } else { Ok(()) }
    }

    /// Reports what has been held back.
    pub(super) fn conclude(&mut self) -> Verdict {
        self.unwritten.take().map_or(Ok(()), Err)
    }

    /// Reports that the group goes round in circles.
    pub(super) fn deadlock(&self) -> Verdict {
        let Some((item, step)) = self.last_read else { return Ok(()) };
        Err(Box::new(Hazard::Deadlock(self.launch.occurrence(self.order.actor(item), step))))
    }

    /// The first item to get here starts the group afresh. A barrier has seen to it that all have finished the last.
    fn next_group(&mut self, position: u32) -> Verdict {
        if self.order.actor(0).group != position {
            self.conclude()?;
            *self = self.launch.watch(position);
        }
        Ok(())
    }

    /// Whether hazards are still reported. A panic that follows an unwritten read may well come from that read.
    fn is_alert(&self) -> bool {
        !self.launch.has_panicked.get() || self.unwritten.is_some()
    }

    fn note(&mut self, item: usize, note: Note, at: Location) -> Verdict {
        let Some(missed) = self.attendance.note(item, note, at).filter(|_| self.is_alert()) else { return Ok(()) };
        let [witness, item] = [missed.witness, item].map(|item| self.launch.global_id(self.order.actor(item)));
        Err(Box::new(Hazard::SkippedBarrier(Occurrence { at: missed.at, item: witness }, item)))
    }

    fn access(
        &mut self,
        item: usize,
        step: usize,
        (action, reads): (Action, bool),
        (extent, address, ty): (&Extent, u64, Scalar),
    ) -> Verdict {
        let Self { launch, order, local, unwritten, .. } = self;
        let element = || Element { array: extent.array, index: (address - extent.start) / extent.element_size };
        let time = if action == Action::AtomicWrite { order.time_of_atomic_write(item) } else { order.now() };
        let access = Access { action, actor: order.actor(item), time, step: step as u32 };
        let mut buffers = launch.buffers.borrow_mut();
        let shadow = if segment(address) == LOCAL { local } else { &mut buffers };

        let cell = shadow.cell(address, ty.size());
        if let Some(rival) = cell.rivals(action).find(|rival| !order.follows(item, rival.actor, rival.time)) {
            let accesses =
                [rival, &access].map(|access| (access.action, launch.occurrence(access.actor, access.step as usize)));
            return Err(Box::new(Hazard::DataRace(element(), accesses)));
        }
        // A broadcast from an absent item reads its memory, and then drops the value.
        if reads && !cell.is_written() && matches!(extent.array, Array::Local(_) | Array::Declared(_)) {
            unwritten.get_or_insert_with(|| {
                Box::new(Hazard::UnwrittenRead(element(), launch.occurrence(access.actor, step)))
            });
        }
        cell.record(access, launch.thinning);

        if !reads {
            shadow.messages.remove(&address);
        } else if let Some(message) = shadow.messages.get(&address).filter(|_| action != Action::Read) {
            order.receive(item, message);
        }
        if action == Action::AtomicWrite && order.has_released(item) {
            order.send(item, shadow.messages.entry(address).or_default());
        }
        Ok(())
    }
}
