//! Launches that own their arguments.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use crate::command::{Arguments, Bound};
use crate::fit::Fit;
use crate::memory::next_serial;
use crate::{Borrow, Command, Event, Queue, Region, Result, lock};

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
}

impl Launch {
    pub(crate) fn new(fit: Fit, command: &Command) -> Self {
        Self {
            fit,
            slices: command.slices().map(|slice| slice.map(|region| region.recorded())).collect(),
            leaves: command.leaves.clone(),
            variables: command.variables.iter().map(|(leaves, it)| (leaves.clone(), Variable::clone(it))).collect(),
        }
    }

    pub(super) fn duplicate(&self) -> Self {
        let slices = self.slices.iter().map(|slice| slice.map(Region::recorded)).collect();
        let leaves = self.with_arguments(|arguments| arguments.leaves.to_vec());
        Self { fit: self.fit.clone(), slices, leaves, variables: self.variables.clone() }
    }

    /// Whether a variable has been set since it was recorded.
    pub(super) fn is_outdated(&self) -> bool {
        self.with_arguments(|arguments| arguments.leaves != self.leaves)
    }

    pub(super) fn borrows(&self) -> impl Iterator<Item = Borrow<'_>> {
        self.slices.iter().filter_map(|slice| slice.borrowed().buffer())
    }

    pub(super) fn submit<'a>(&'a self, queue: &Queue, moment: &mut Snapshot<'a>) -> Result<Event> {
        self.with_arguments_at(moment, |arguments| queue.launch_fit(&self.fit, arguments))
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
