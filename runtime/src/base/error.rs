//! The one error type.

use std::fmt;
use std::sync::Arc;

use sycl_rs_codegen::fault::Fault;

use super::{Aspect, Hazard};

/// The result of anything that can fail in sycl-rs.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where there is one, the remedy.
///
/// `Debug` prints the same text as `Display`, so that it reads well from `main` and from `unwrap`.
#[doc(alias = "exception", alias = "cudaError_t")]
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    text: String,
    cause: Option<Cause>,
}

/// What a program can ask about an error of some kinds.
#[derive(Clone)]
enum Cause {
    Panic(Panic),
    Hazard(Hazard),
    Missing(Aspect),
}

/// The classes of [`Error`].
#[doc(alias = "errc")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A kernel panicked. See [`Error::panic`].
    Panic,
    /// The `check` device found a data race or another mistake in a kernel. See [`Error::hazard`].
    Hazard,
    /// The device that was asked for is not there.
    NoDevice,
    /// A range, an option, a length or another argument does not suit the call, the kernel or the device.
    InvalidLaunch,
    /// Something was done while a graph was being recorded that a replay could not repeat.
    Recording,
    /// A graph and the rest of the program want one buffer at the same time. The call can be made again later.
    Busy,
    /// The device or the queue lacks something, such as an aspect or a sub-group size. See [`Error::missing_aspect`].
    #[doc(alias = "kernel_not_supported", alias = "feature_not_supported")]
    Unsupported,
    /// A buffer does not fit in the device's or the host's memory.
    OutOfMemory,
    /// A kernel could not be compiled.
    Compile,
    /// The device's driver reported a failure.
    Driver,
    /// A host task panicked, or the function given to `Queue::native` did.
    HostTask,
    /// The call would never return, since it waits for a host task that is waiting for it.
    Deadlock,
}

/// A panic in a kernel. If several items of a launch panic, this is one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The kernel's name.
    pub kernel: String,
    /// What Rust would have printed on the host.
    pub message: String,
    /// The source file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The global id of the work-item, with one number for each dimension of the range.
    pub item: Vec<usize>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, text: text.into(), cause: None }))
    }

    pub(crate) fn lacking(aspect: Aspect, text: String) -> Self {
        Self(Arc::new(Details { kind: ErrorKind::Unsupported, text, cause: Some(Cause::Missing(aspect)) }))
    }

    pub(crate) fn from_hazard(hazard: Hazard, text: String) -> Self {
        Self(Arc::new(Details { kind: ErrorKind::Hazard, text, cause: Some(Cause::Hazard(hazard)) }))
    }

    pub(crate) fn launch(text: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidLaunch, text)
    }

    pub(crate) fn recording(text: impl Into<String>) -> Self {
        Self::new(ErrorKind::Recording, text)
    }

    pub(crate) fn from_fault(dimensions: usize, fault: &Fault) -> Self {
        let (kernel, at, message) = (&fault.kernel, fault.location(), fault.message());
        let item: Vec<_> = fault.item[3 - dimensions..].iter().map(|&id| id as usize).collect();
        let text = format!("kernel `{kernel}` panicked at {at} in {}: {message}", work_item(&item));
        let panic = Panic { kernel: kernel.into(), message, file: at.file, line: at.line, column: at.column, item };
        Self(Arc::new(Details { kind: ErrorKind::Panic, text, cause: Some(Cause::Panic(panic)) }))
    }

    /// A copy of the error, with a remark in parentheses.
    pub(crate) fn noting(&self, note: &str) -> Self {
        Self(Arc::new(Details { text: format!("{} ({note})", self.0.text), ..(*self.0).clone() }))
    }

    /// The error's class.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The panic, if a kernel panicked.
    pub fn panic(&self) -> Option<&Panic> {
        if let Some(Cause::Panic(panic)) = &self.0.cause { Some(panic) } else { None }
    }

    /// The hazard, if the `check` device found one.
    pub fn hazard(&self) -> Option<&Hazard> {
        if let Some(Cause::Hazard(hazard)) = &self.0.cause { Some(hazard) } else { None }
    }

    /// The aspect for lack of which a kernel was refused.
    pub fn missing_aspect(&self) -> Option<Aspect> {
        if let Some(Cause::Missing(aspect)) = self.0.cause { Some(aspect) } else { None }
    }
}

/// How a message names the item with this global id.
pub(crate) fn work_item(id: &[usize]) -> String {
    if let [id] = id { format!("work-item {id}") } else { format!("work-item {id:?}") }
}

/// An error in the arguments of an algorithm.
pub fn invalid_launch(text: String) -> Error {
    Error::launch(text)
}

/// An error that another library has had from a device's driver.
pub fn driver_failure(text: String) -> Error {
    Error::new(ErrorKind::Driver, text)
}

pub(crate) fn compile_error(error: sycl_rs_codegen::Error) -> Error {
    Error::new(ErrorKind::Compile, error.to_string())
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub(crate) fn out_of_host_memory(size: u128) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("the host has no memory for {size} bytes"))
}
