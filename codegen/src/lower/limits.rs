//! Stops lowering before it runs out of time or memory. What is left after optimising has a limit of its own.

use super::{Flow, Lowerer};
use crate::Error;
use crate::types::Ty;

/// Inlining can grow a kernel exponentially. This counts its variables and labels.
const MAX_NAMES: u32 = 1_000_000;
/// The most leaves of a value that is handled leaf by leaf, without a loop. No device takes a larger argument.
const MAX_LOOSE_LEAVES: usize = 8192;

impl Lowerer<'_> {
    pub(super) fn limit_inlining(&self) -> Flow<()> {
        if self.ir.kernel.names <= MAX_NAMES {
            return Ok(());
        }
        let depth = self.frames.len();
        self.too_large(format!("it has more than {MAX_NAMES} instructions once inlined, {depth} calls deep"), "")
    }

    /// `verb` says what the kernel does with the value.
    pub(super) fn limit_leaves(&self, ty: &Ty, verb: &str) -> Flow<()> {
        if ty.leaves <= MAX_LOOSE_LEAVES {
            return Ok(());
        }
        let most = format!(", and the most is {MAX_LOOSE_LEAVES}; use a buffer or local memory");
        self.too_large(format!("it {verb} a value of {} numbers", ty.leaves), &most)
    }

    fn too_large(&self, what: String, rest: &str) -> Flow<()> {
        let at = if self.ir.at.line == 0 { self.ir.kernel.at } else { self.ir.at };
        Err(Error::too_large(self.ir.kernel, format!("{what} at {at}{rest}")).into())
    }
}
