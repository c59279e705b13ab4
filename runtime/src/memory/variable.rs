//! Kernel arguments that can change between the replays of a graph.

use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::{next_serial, premises};
use crate::base::lock;

/// Leaves that the program can change between replays. Their number stays the same.
#[derive(Clone)]
pub struct Variable {
    /// The variable's serial number, from the same sequence as those of buffers.
    pub(crate) serial: u64,
    leaves: Arc<Mutex<Vec<u64>>>,
}

impl Variable {
    /// A variable that starts with these leaves.
    pub fn new(leaves: Vec<u64>) -> Self {
        Self { serial: next_serial(), leaves: Arc::new(Mutex::new(leaves)) }
    }

    /// Lends the leaves, to be read or changed.
    pub fn with<T>(&self, access: impl FnOnce(&mut [u64]) -> T) -> T {
        access(&mut lock(&self.leaves))
    }

    /// Lends the leaves to code that may decide by them what to submit. A recording notes that as a premise.
    pub fn read<T>(&self, access: impl FnOnce(&[u64]) -> T) -> T {
        self.with(|leaves| {
            premises::note_value(self, leaves);
            access(leaves)
        })
    }
}

/// The values that one submission sees of variables. Each is fixed when it is first asked for.
#[derive(Default)]
pub(crate) struct Snapshot(Vec<(u64, SmallVec<[u64; 4]>)>);

impl Snapshot {
    pub(crate) fn value(&mut self, variable: &Variable) -> &[u64] {
        match self.0.iter().position(|&(serial, _)| serial == variable.serial) {
            Some(index) => &self.0[index].1,
            None => &self.0.push_mut((variable.serial, variable.with(|value| SmallVec::from_slice(value)))).1,
        }
    }
}
