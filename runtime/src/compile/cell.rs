//! Lets threads that want the same thing share one compilation.

use std::sync::{Arc, Mutex, OnceLock};

use crate::base::{Process, Result, exit, lock};

/// The result of a compilation, once there is one. A failure is not kept, since its cause may pass.
pub(super) struct CompileCell<T> {
    result: OnceLock<Arc<T>>,
    /// The thread that compiles holds this lock, and the others wait for it.
    turn: Mutex<()>,
    process: Process,
}

impl<T> Default for CompileCell<T> {
    fn default() -> Self {
        Self { result: OnceLock::new(), turn: Mutex::new(()), process: Process::current() }
    }
}

impl<T> CompileCell<T> {
    pub(super) fn get_or_compile(&self, compile: impl FnOnce() -> Result<Arc<T>>) -> Result<Arc<T>> {
        if let Some(result) = self.result.get() {
            return Ok(result.clone());
        }
        // A thread that an exit has stopped must not hold the turn, which the exiting thread may still want.
        exit::postpone(|| {
            // After a `fork`, the lock may belong to a thread that has stayed behind in the parent.
            let _turn = (!self.process.is_ancestor()).then(|| lock(&self.turn));
            let result = self.result.get().cloned().map_or_else(compile, Ok)?;
            Ok(self.result.get_or_init(|| result).clone())
        })
    }
}
