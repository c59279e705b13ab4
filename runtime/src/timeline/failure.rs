//! The failures of commands, and who has been told of them.
//!
//! A failure is found after its command was submitted, when later commands may have used the output already. `lineage`
//! works out which bytes those have spoiled in turn, so that the error comes back from wherever the data has gone.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use sycl_rs_codegen::fault::Fault;

use crate::base::{Error, Result, contain};

/// A logical clock, which ticks when a failure is found or first told.
pub(super) static CLOCK: AtomicU64 = AtomicU64::new(0);

pub(crate) enum Cause {
    /// A kernel's panic, with the dimensions of its range. The message is written when it is asked for, since that
    /// runs the program's code.
    Panic(Box<Fault>, usize),
    Other(Error),
}

pub(crate) struct Failure {
    cause: Cause,
    /// The earlier failure, untold at the time, that had spoiled the command's data. It stands for this one in all
    /// that the command wrote, and has no root itself.
    root: Option<Arc<Failure>>,
    pub(super) found_at: u64,
    /// The time at which the program was told, or `u64::MAX` until then.
    told_at: AtomicU64,
    /// The greatest [`ToldBy`] so far, or 0.
    told: AtomicU8,
}

/// The ways in which the program learns of a failure. Each settles more than the one before.
#[derive(Clone, Copy)]
pub(crate) enum ToldBy {
    /// The queue's `wait` still returns the failure.
    Event = 1,
    /// The `wait` of another queue still returns the failures that follow from it.
    Queue,
    Read,
}

impl Failure {
    pub(super) fn new(cause: Cause, root: Option<Arc<Self>>) -> Arc<Self> {
        let found_at = CLOCK.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { cause, root, found_at, told_at: u64::MAX.into(), told: 0.into() })
    }

    pub(crate) fn error(&self) -> Error {
        match &self.cause {
            Cause::Panic(fault, dimensions) => Error::from_fault(*dimensions, fault),
            Cause::Other(error) => error.clone(),
        }
    }

    pub(crate) fn tell(&self, how: ToldBy) {
        if self.told.fetch_max(how as u8, Ordering::Relaxed) == 0 {
            self.told_at.store(CLOCK.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
        }
    }

    fn is_told(&self, how: ToldBy) -> bool {
        self.told.load(Ordering::Relaxed) >= how as u8
    }

    pub(super) fn was_told_before(&self, time: u64) -> bool {
        self.told_at.load(Ordering::Relaxed) < time
    }

    /// Whether a queue's `wait` has no more to say of the failure.
    fn is_reported(&self) -> bool {
        self.is_told(ToldBy::Queue) || self.root.as_ref().is_some_and(|root| root.is_told(ToldBy::Read))
    }

    /// Whether the queue can be dropped in silence.
    fn is_noticed(&self) -> bool {
        self.is_told(ToldBy::Event) || self.root.as_ref().is_some_and(|root| root.is_told(ToldBy::Queue))
    }
}

/// Returns the oldest of the failures that have spoiled what the program is reading.
pub(crate) fn report_to_reader(mut failures: Vec<Arc<Failure>>) -> Result<()> {
    failures.sort_by_key(|failure| failure.found_at);
    failures.dedup_by_key(|failure| failure.found_at);
    failures.iter().for_each(|failure| failure.tell(ToldBy::Read));
    first_of(failures.iter().map(|failure| (failure, 1)))
}

/// The failures of a queue's commands, oldest first, each with the number of commands that it stands for.
#[derive(Default)]
pub(crate) struct Failures(Vec<(Arc<Failure>, usize)>);

impl Failures {
    pub(crate) fn add(&mut self, failure: Arc<Failure>) {
        if self.0.len() == self.0.capacity() {
            self.compact();
            self.0.reserve(self.0.len());
        }
        self.0.push((failure, 1));
    }

    /// Merges neighbouring failures into a count, where no event or buffer refers to them and nothing sets them apart.
    fn compact(&mut self) {
        self.0.retain(|(failure, _)| !failure.is_reported());
        let fate = |failure: &Arc<Failure>| {
            (Arc::strong_count(failure) == 1).then(|| (failure.is_noticed(), failure.root.as_ref().map(Arc::as_ptr)))
        };
        self.0.dedup_by(|(later, count), (earlier, total)| {
            let is_alike = fate(later).is_some() && fate(later) == fate(earlier);
            *total += if is_alike { *count } else { 0 };
            is_alike
        });
    }

    /// Returns the first failure that no `wait` and no read has returned, with a count of the others.
    pub(crate) fn report(mut self) -> Result<()> {
        self.0.retain(|(failure, _)| !failure.is_reported());
        self.0.iter().for_each(|(failure, _)| failure.tell(ToldBy::Queue));
        first_of(self.0.iter().map(|(failure, count)| (failure, *count)))
    }

    /// As [`report`](Self::report), for the failures that the program has in no way been told of.
    pub(crate) fn unnoticed(mut self) -> Result<()> {
        self.0.retain(|(failure, _)| !failure.is_noticed());
        self.report()
    }

    /// Prints the unnoticed failures, in places where no call can return them and a panic would end the process.
    pub(crate) fn print_unnoticed(self) {
        if let Some(Err(error)) = contain(|| self.unnoticed()) {
            let _ = writeln!(std::io::stderr(), "sycl-rs: {UNNOTICED}: {error}");
        }
    }
}

/// How a message about an [unnoticed](Failures::unnoticed) failure starts.
pub(crate) const UNNOTICED: &str = "a command has failed, and no call has returned its error";

fn first_of<'a>(mut failures: impl Iterator<Item = (&'a Arc<Failure>, usize)>) -> Result<()> {
    let Some((first, count)) = failures.next() else { return Ok(()) };
    Err(match failures.fold(count - 1, |others, (_, count)| others + count) {
        0 => first.error(),
        1 => first.error().noting("a later command failed too"),
        more => first.error().noting(&format!("{more} later commands failed too")),
    })
}
