//! What is known of one operation.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use sycl_rs_codegen::fault::Record;

use super::{Cause, Damage, Extent, Failure, Lineage, Point, Profile, Timeline};
use crate::base::{Error, ErrorKind, Result};
use crate::driver::fault_slots::RING;

/// The fault records of the steps that have panicked, in order.
pub(super) type Faults = Vec<(usize, Record)>;

pub(crate) struct Operation {
    /// The number of steps before the operation on its timeline.
    pub(super) start: u64,
    /// The point at which the operation ends.
    pub point: Point,
    pub(super) subject: Subject,
    outcome: OnceLock<Outcome>,
    /// How many of the program's events stand for the operation.
    pub(super) events: AtomicUsize,
}

/// The kernels of an operation, as far as the timeline has to know them.
pub(crate) trait Kernels: Any + Send + Sync {
    fn name(&self) -> &str;

    /// Decodes the fault record that the kernel with this number has left.
    fn panic(&self, step: usize, record: &Record) -> Option<Cause>;
}

/// What an operation runs.
pub(crate) enum Subject {
    Kernels(Arc<dyn Kernels>),
    /// The program's own code.
    Task,
    Other(&'static str),
}

struct Outcome {
    profile: Option<Profile>,
    trouble: Option<Box<Trouble>>,
}

struct Trouble {
    /// The failures of the operation's own steps.
    failures: Vec<Arc<Failure>>,
    damage: Damage,
}

impl Operation {
    pub(super) fn new(timeline: &Arc<Timeline>, start: u64, steps: usize, subject: Subject) -> Arc<Self> {
        let point = Point { timeline: Arc::downgrade(timeline), count: start + steps as u64 };
        Arc::new(Self { start, point, subject, outcome: OnceLock::new(), events: 0.into() })
    }

    pub(super) fn name(&self) -> &str {
        match &self.subject {
            Subject::Kernels(kernels) => kernels.name(),
            Subject::Task => "host task",
            Subject::Other(name) => name,
        }
    }

    pub(super) fn steps(&self) -> usize {
        (self.point.count - self.start) as usize
    }

    /// The fault slot of the first step, if the operation is issued by itself or at the head of a run.
    pub(super) fn first_slot(&self) -> usize {
        (self.start % RING as u64) as usize
    }

    pub(super) fn has_event(&self) -> bool {
        self.events.load(Ordering::Relaxed) > 0
    }

    /// The error for a panic on the host, in the operation's work.
    pub(super) fn panicked(&self, payload: &(dyn Any + Send)) -> Error {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        let message = message.unwrap_or("its payload is no text");
        match self.subject {
            Subject::Task => Error::new(ErrorKind::HostTask, format!("a host task panicked: {message}")),
            _ => Error::new(
                ErrorKind::Driver,
                format!("internal error in `{}`, please report it: {message}", self.name()),
            ),
        }
    }

    /// Records the operation's outcome. All the sources of its lineage have finished.
    pub(super) fn conclude(&self, ended: Result<(Option<Profile>, Faults)>, lineage: &Lineage) {
        let (profile, causes) = match ended {
            Ok((profile, records)) => {
                let causes = records.iter().filter_map(|(step, record)| Some((*step, self.read(*step, record)?)));
                (profile, causes.collect())
            }
            Err(error) => (None, Vec::from_iter((0..lineage.steps()).map(|step| (step, Cause::Other(error.clone()))))),
        };
        let trouble = (!causes.is_empty() || !lineage.is_sound()).then(|| lineage.conclude(causes));
        let trouble = trouble.filter(|(failures, damage)| !failures.is_empty() || !damage.is_empty());
        let trouble = trouble.map(|(failures, damage)| Box::new(Trouble { failures, damage }));
        let _ = self.outcome.set(Outcome { profile, trouble });
    }

    fn read(&self, step: usize, record: &Record) -> Option<Cause> {
        if let Subject::Kernels(kernels) = &self.subject { kernels.panic(step, record) } else { None }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Whether the operation has finished, and has neither failed nor passed a failure on.
    pub(crate) fn is_sound(&self) -> bool {
        self.outcome.get().is_some_and(|outcome| outcome.trouble.is_none())
    }

    fn trouble(&self) -> Option<&Trouble> {
        self.outcome.get()?.trouble.as_deref()
    }

    pub(super) fn failures(&self) -> &[Arc<Failure>] {
        self.trouble().map_or(&[], |trouble| &trouble.failures)
    }

    /// The parts of an extent that the operation has written and left spoiled, each with its failure.
    pub(crate) fn damage<'a>(&'a self, extent: &'a Extent) -> impl Iterator<Item = (Extent, &'a Arc<Failure>)> {
        self.trouble().into_iter().flat_map(|trouble| trouble.damage.within(extent))
    }

    pub(super) fn profile(&self) -> Option<Profile> {
        self.outcome.get()?.profile
    }
}
