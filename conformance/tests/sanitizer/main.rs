//! The `check` device as a sanitizer: planted faults, their correct twins, and posing as other devices.

mod barriers;
mod deadlocks;
mod fences;
mod model;
mod posing;
mod races;
mod reports;
mod unwritten;

use std::fs;

use sycl_rs::{CheckOptions, Device, Error, ErrorKind, Event, Hazard, Occurrence, Queue, Result};

/// The queue is never dropped, so that a test can ask an event for a failure after the statement that has launched.
fn queue_with(options: CheckOptions) -> &'static Queue {
    Box::leak(Box::new(Queue::on(&Device::check(&options).unwrap()).unwrap()))
}

/// A queue whose sub-groups have 4 lanes.
fn queue() -> &'static Queue {
    queue_with(CheckOptions::new().sub_group_sizes(&[4]))
}

fn outcome(launch: Result<Event>) -> Result<()> {
    launch.and_then(|event| event.wait())
}

#[track_caller]
fn passes(launch: Result<Event>) {
    outcome(launch).unwrap();
}

/// Checks that a launch fails with an error of this kind that mentions all of `words`.
#[track_caller]
fn fails(launch: Result<Event>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = outcome(launch).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    words.iter().for_each(|word| assert!(error.to_string().contains(word), "`{word}` is not in: {error}"));
    error
}

#[track_caller]
fn hazard(launch: Result<Event>, words: &[&str]) -> Hazard {
    fails(launch, ErrorKind::Hazard, words).hazard().unwrap().clone()
}

/// Checks the text of the line, and the item.
#[track_caller]
fn is_at(occurrence: &Occurrence, (code, item): (&str, usize)) {
    let source = fs::read_to_string(format!("{}/../{}", env!("CARGO_MANIFEST_DIR"), occurrence.file)).unwrap();
    let line = source.lines().nth(occurrence.line as usize - 1).unwrap();
    assert_eq!((line.trim(), &occurrence.item[..]), (code, &[item][..]));
}

#[track_caller]
fn races(launch: Result<Event>, expected: [(&str, usize); 2], words: &[&str]) {
    let found = hazard(launch, words);
    let Hazard::DataRace { first, second, .. } = &found else { panic!("{found:?}") };
    is_at(first, expected[0]);
    is_at(second, expected[1]);
}
