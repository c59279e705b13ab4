//! Checks that a name means the same to the host and to device code.
//!
//! Device code sees only what has a twin. If something without one takes precedence on the host, the two would quietly
//! run different code. Each way for that to happen has a check:
//!
//! | what the host would take | is found by |
//! |---|---|
//! | another function for a path | comparing the two functions' names, in `body/callee.rs` |
//! | a method at an earlier step of rustc's search | [`calls`] |
//! | an inherent method at the same step as a trait's | [`inherent`] at each impl, and [`lints`] at each call |
//! | another impl of a standard trait, for a literal | [`overloads`] |
//! | another macro, or what an attribute macro makes of an item | [`macros`] |

pub(crate) mod calls;
pub(crate) mod inherent;
pub(crate) mod lints;
pub(crate) mod macros;
pub(crate) mod overloads;
