//! The conformance suite. Every test runs on every device, or on the one that `SYCL_RS_DEVICE` names.

mod absent;
mod addressing;
mod algorithms;
mod arithmetic;
mod atomics;
mod buffers;
mod bundles;
mod closures;
mod coalescing;
mod collectives;
mod complex;
mod control_flow;
mod data;
mod events;
mod exchanges;
mod failures;
mod functions;
mod fusion;
mod generic_floats;
mod graphs;
mod halves;
mod hiding;
mod hints;
mod histograms;
mod host_tasks;
mod huge_launches;
mod int128;
mod integers;
mod iterators;
mod joint;
mod lambdas;
mod launches;
mod limits;
mod local_memory;
mod locks;
mod long_chains;
mod masks;
mod math;
mod moves;
mod nested_loops;
mod operators;
mod options;
mod ordering;
mod pairwise;
mod panics;
mod patterns;
mod printing;
mod programs;
mod queues;
mod random;
mod raw_values;
mod reading_loops;
mod reducers;
mod selection;
mod settled_checks;
mod shuffles;
mod slices;
mod sorting;
mod stress;
mod striding_loops;
mod this_device;
mod usm;
mod vectors;
mod views;

use sycl_rs::{Error, ErrorKind, Result};

/// All pairs of a value from each.
fn pairs<A: Copy, B: Copy>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).collect()
}

/// Checks that something fails with an error of this kind that mentions all of `words`.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    words.iter().for_each(|word| assert!(error.to_string().contains(word), "`{word}` is not in: {error}"));
    error
}
