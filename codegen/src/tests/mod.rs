//! Tests of the passes: `files` holds each against IR that is written by hand, and `random` holds the whole pipeline
//! against a model.

mod files;
mod generator;
mod model;
mod random;
mod run;

use crate::passes::{CANONICALISE, FINISH, OPTIMISE, PARTS, Pass, SPECIALISE};

/// Every pass of the pipeline.
fn pipeline() -> impl Iterator<Item = &'static Pass> {
    [CANONICALISE, OPTIMISE, SPECIALISE, FINISH].into_iter().flatten()
}

/// The pass with this name, as a list to run.
fn pass(name: &str) -> &'static [Pass] {
    let found = pipeline().chain(PARTS).find(|pass| pass.name == name);
    std::slice::from_ref(found.unwrap_or_else(|| panic!("no pass is called `{name}`")))
}
