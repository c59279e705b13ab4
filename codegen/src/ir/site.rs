//! The places in a kernel that can panic or print. The device records only a site's number and operands.

use nanoserde::{DeBin, SerBin};

use super::Location;

/// Writes a message from the leaves of the values in it.
pub type Message = fn(&[u64]) -> String;

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Outlet {
    /// Into the error of a panic.
    Panic,
    /// To standard output.
    Stdout,
    /// To standard error.
    Stderr,
}

/// A place that can panic or print.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) message: Message,
    /// The number of leaves in the message.
    pub(crate) operands: usize,
    pub(crate) outlet: Outlet,
    pub(crate) at: Location,
    /// In a fused kernel, the number of the stage that the site came from.
    pub(crate) stage: usize,
}

#[cfg(test)]
impl Site {
    /// A panic with no message.
    pub(crate) const BLANK: Self = Self {
        message: |_| String::new(),
        operands: 0,
        outlet: Outlet::Panic,
        at: Location { file: "", line: 0, column: 0 },
        stage: 0,
    };
}
