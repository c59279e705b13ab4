//! Compiles a kernel when a device is first asked to run it.
//!
//! The `table` of a device has one [`KernelVariants`] for each kernel, work-group shape and set of specialised
//! arguments. That holds the lowered IR, and a [`CompiledKernel`] for each set of checks that its launches have been
//! found not to need. Threads that want the same thing share one compilation, through a `cell`.

mod cell;
mod kernel;
mod table;
mod variants;

use std::sync::LazyLock;
use std::thread;

pub(crate) use kernel::CompiledKernel;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
pub use table::Ablation;
pub(crate) use table::{FusedPart, KernelTable, Request};
use tracing::{Dispatch, Span, dispatcher};
pub(crate) use variants::KernelVariants;

use crate::base::{Error, ErrorKind, Process, Result, exit};

/// The compiler recurses once for each level of nesting and inlining, and a caller's stack may be small.
const COMPILER_STACK: usize = 256 << 20;

/// The threads that compile while the program goes on, unless they cannot be started or a `fork` has left them behind.
pub(crate) fn background_pool() -> Option<&'static ThreadPool> {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let threads = (thread::available_parallelism().map_or(1, usize::from) / 2).clamp(1, 8);
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "sycl-rs tuner".into()).build().ok()
    });
    if Process::FIRST.is_ancestor() { None } else { POOL.as_ref() }
}

/// Runs the compiler on a thread of its own.
fn run_compiler<T: Send>(span: &Span, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // The caller may have a subscriber for its thread alone.
    let subscriber = dispatcher::get_default(Dispatch::clone);
    let work = || exit::on_behalf(|| dispatcher::with_default(&subscriber, || span.in_scope(work)));
    let failed = |why: &str| Error::new(ErrorKind::Compile, why);
    exit::postpone(|| {
        thread::scope(|scope| {
            let compiler = thread::Builder::new().name("sycl-rs compiler".into()).stack_size(COMPILER_STACK);
            let compiler = compiler.spawn_scoped(scope, work);
            let compiler = compiler.map_err(|why| failed(&format!("cannot start the compiler's thread: {why}")))?;
            compiler.join().map_err(|_| failed("internal compiler error, please report it: the compiler panicked"))?
        })
    })
}
