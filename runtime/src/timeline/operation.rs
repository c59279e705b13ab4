//! What is known of one operation, and who has been told of its failure.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use sycl_rs_codegen::fault::{Fault, Record};

use super::{Point, Profile, Timeline};
use crate::call::Call;
use crate::program::Program;
use crate::slots::SLOTS;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Operation {
    /// Where it ends.
    pub point: Point,
    subject: Subject,
    outcome: OnceLock<Outcome>,
    /// How many of the program's events stand for it.
    pub(super) events: AtomicUsize,
    /// Whether one of them has returned its outcome.
    pub(super) is_seen: AtomicBool,
    /// Whether a queue's `wait` or a buffer's read has returned its failure.
    is_reported: AtomicBool,
}

pub(crate) enum Subject {
    /// With the dimensions of its range.
    Launch(Arc<Program>, usize),
    /// See [`Batch`](crate::driver::Batch).
    Batch(Arc<[Call]>),
    /// The program's own code.
    Task,
    Other(&'static str),
}

#[derive(Default)]
struct Outcome {
    profile: Option<Profile>,
    failure: Option<Failure>,
}

enum Failure {
    /// With the dimensions of its range.
    /// Its message is written when it is asked for, since that runs the program's code.
    Panic(Box<Fault>, usize),
    Other(Error),
}

impl Operation {
    pub(super) fn new(timeline: &Arc<Timeline>, number: u64, subject: Subject) -> Arc<Self> {
        let point = Point { timeline: Arc::downgrade(timeline), count: number + 1 };
        let (outcome, events, is_seen, is_reported) = Default::default();
        Arc::new(Self { point, subject, outcome, events, is_seen, is_reported })
    }

    pub(super) fn name(&self) -> &str {
        match &self.subject {
            Subject::Launch(program, _) => &program.kernel.name,
            Subject::Batch(_) => "graph",
            Subject::Task => "host task",
            Subject::Other(name) => name,
        }
    }

    pub(super) fn slot(&self) -> usize {
        (self.point.count - 1) as usize % SLOTS
    }

    pub(super) fn has_event(&self) -> bool {
        self.events.load(Ordering::Relaxed) > 0
    }

    /// The error for a panic on the host, in its work.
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

    pub(super) fn conclude(&self, outcome: Result<(Option<Profile>, Option<Record>)>) {
        let _ = self.outcome.set(match outcome {
            Ok((profile, record)) => Outcome { profile, failure: record.and_then(|record| self.read(record)) },
            Err(error) => Outcome { profile: None, failure: Some(Failure::Other(error)) },
        });
    }

    fn read(&self, mut record: Record) -> Option<Failure> {
        let (program, dimensions) = match &self.subject {
            Subject::Launch(program, dimensions) => (program, dimensions),
            Subject::Batch(calls) => {
                let Call { program, dimensions, .. } = calls.get((record[0] >> 32) as usize)?;
                record[0] &= u64::from(u32::MAX);
                (program, dimensions)
            }
            Subject::Task | Subject::Other(_) => return None,
        };
        Fault::read(&program.kernel, &record).map(|fault| Failure::Panic(Box::new(fault), *dimensions))
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Whether it has failed, and no queue's `wait` and no read has said so.
    pub(crate) fn is_unreported(&self) -> bool {
        self.outcome.get().is_some_and(|outcome| outcome.failure.is_some()) && !self.is_reported.load(Ordering::Relaxed)
    }

    pub(super) fn failure(&self) -> Option<Error> {
        Some(match self.outcome.get()?.failure.as_ref()? {
            Failure::Panic(fault, dimensions) => Error::from_fault(*dimensions, fault),
            Failure::Other(error) => error.clone(),
        })
    }

    pub(super) fn profile(&self) -> Option<Profile> {
        self.outcome.get()?.profile
    }
}

/// Operations that have failed, oldest first. A queue and each buffer that an operation writes may all hold it.
#[derive(Default)]
pub(crate) struct Failures(Vec<Arc<Operation>>);

impl Failures {
    /// Keeps a finished operation if it has failed.
    pub(crate) fn note(&mut self, operation: Arc<Operation>) {
        if operation.is_unreported() {
            if self.0.len() == self.0.capacity() {
                self.0.retain(|earlier| earlier.is_unreported());
            }
            self.0.push(operation);
        }
    }

    /// Returns the first failure that no other holder has. That reports the later ones too, which often follow from it.
    pub(crate) fn report(self) -> Result<()> {
        let news = self.0.iter().filter(|operation| !operation.is_reported.swap(true, Ordering::Relaxed));
        first_of(news).map_or(Ok(()), Err)
    }

    /// Prints those that the program has in no way been told of.
    pub(crate) fn print_unnoticed(self) {
        let is_unnoticed = |it: &&Arc<Operation>| it.is_unreported() && !it.is_seen.load(Ordering::Relaxed);
        if let Some(error) = first_of(self.0.iter().filter(is_unnoticed)) {
            eprintln!("sycl-rs: a queue was dropped with a failure that nothing had waited for: {error}");
        }
    }
}

fn first_of<'a>(mut failed: impl Iterator<Item = &'a Arc<Operation>>) -> Option<Error> {
    let first = failed.next()?.failure()?;
    Some(match failed.count() {
        0 => first,
        1 => first.noting("a later command failed too"),
        more => first.noting(&format!("{more} later commands failed too")),
    })
}
