//! Launches that own their arguments.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::premises;
use crate::command::{Arguments, Bound};
use crate::failure::Dataflow;
use crate::fit::Fit;
use crate::memory::{Extent, next_serial};
use crate::{Access, Borrow, Command, Device, Event, Queue, Region, Result, lock};

/// Leaves that the program can change between replays. Their number stays the same.
#[derive(Clone)]
pub struct Variable {
    /// It is counted with the buffers.
    pub(super) serial: u64,
    leaves: Arc<Mutex<Vec<u64>>>,
}

impl Variable {
    /// One that starts with these leaves.
    pub fn new(leaves: Vec<u64>) -> Self {
        Self { serial: next_serial(), leaves: Arc::new(Mutex::new(leaves)) }
    }

    /// Lends them.
    pub fn with<T>(&self, access: impl FnOnce(&mut [u64]) -> T) -> T {
        access(&mut lock(&self.leaves))
    }

    /// Lends them to code that may decide by them what to submit.
    pub fn read<T>(&self, access: impl FnOnce(&[u64]) -> T) -> T {
        self.with(|leaves| {
            premises::note_value(self, leaves);
            access(leaves)
        })
    }
}

/// The values of variables, each as it was when it was first asked for.
#[derive(Default)]
pub(super) struct Snapshot<'a>(Vec<(&'a Variable, SmallVec<[u64; 4]>)>);

impl<'a> Snapshot<'a> {
    pub(super) fn value(&mut self, variable: &'a Variable) -> &[u64] {
        match self.0.iter().position(|(known, _)| known.serial == variable.serial) {
            Some(index) => &self.0[index].1,
            None => &self.0.push_mut((variable, variable.with(|value| SmallVec::from_slice(value)))).1,
        }
    }
}

pub(crate) struct Launch {
    pub fit: Fit,
    pub slices: Vec<Bound<Region>>,
    pub leaves: Vec<u64>,
    /// Each takes the place of some of the leaves.
    pub variables: Vec<(Range<usize>, Variable)>,
    /// If it is fused, what each of its stages uses.
    pub stages: Option<Dataflow>,
}

impl Launch {
    pub(crate) fn new(fit: Fit, command: &Command) -> Self {
        Self {
            fit,
            slices: command.slices().map(|slice| slice.map(|region| region.recorded())).collect(),
            leaves: command.leaves.clone(),
            variables: command.variables.iter().map(|(leaves, it)| (leaves.clone(), Variable::clone(it))).collect(),
            stages: None,
        }
    }

    pub(super) fn duplicate(&self) -> Self {
        let slices = self.slices.iter().map(|slice| slice.map(Region::recorded)).collect();
        let leaves = self.with_arguments(|arguments| arguments.leaves.to_vec());
        Self { fit: self.fit.clone(), slices, leaves, variables: self.variables.clone(), stages: self.stages.clone() }
    }

    /// Whether a variable has been set since it was recorded.
    pub(super) fn is_outdated(&self) -> bool {
        self.with_arguments(|arguments| arguments.leaves != self.leaves)
    }

    pub(super) fn borrows(&self) -> impl Iterator<Item = Borrow<'_>> {
        self.slices.iter().filter_map(|slice| slice.borrowed().buffer())
    }

    /// The same in more detail. See [`Fit::borrows`].
    pub(super) fn accesses(&self, can_fail: bool) -> impl Iterator<Item = Borrow<'_>> {
        self.fit.borrows(self.slices.iter().map(Bound::borrowed), can_fail)
    }

    /// What each of its stages uses, whether it has one or several.
    pub(super) fn dataflow(&self) -> Vec<Vec<(Extent, Access)>> {
        let own = || vec![self.accesses(true).map(|(region, access)| (region.extent(), access)).collect()];
        self.stages.as_deref().map_or_else(own, <[_]>::to_vec)
    }

    /// Whether any replay of it may end early.
    pub(super) fn can_fail(&self, device: &Device) -> Result<bool> {
        let program = self.with_arguments(|arguments| self.fit.program(device, arguments))?;
        Ok(program.can_fail || !self.variables.is_empty())
    }

    pub(super) fn submit<'a>(&'a self, queue: &Queue, moment: &mut Snapshot<'a>) -> Result<Event> {
        self.with_arguments_at(moment, |arguments| queue.launch_fit(&self.fit, arguments, self.stages.as_ref()))
    }

    /// Lends the arguments, with the variables as they are now.
    pub(super) fn with_arguments<T>(&self, work: impl FnOnce(Arguments) -> T) -> T {
        self.with_arguments_at(&mut Snapshot::default(), work)
    }

    pub(super) fn with_arguments_at<'a, T>(
        &'a self,
        moment: &mut Snapshot<'a>,
        work: impl FnOnce(Arguments) -> T,
    ) -> T {
        let (mut slices, mut leaves) = (SmallVec::<[_; 8]>::new(), SmallVec::<[u64; 16]>::new());
        slices.extend(self.slices.iter().map(Bound::borrowed));
        leaves.extend_from_slice(&self.leaves);
        for (place, variable) in &self.variables {
            leaves[place.clone()].copy_from_slice(moment.value(variable));
        }
        work(Arguments { slices: &slices, leaves: &leaves })
    }
}
