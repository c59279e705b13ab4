//! The table through which the shared code calls a vendor's driver.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use super::Function;
use crate::base::{Error, ErrorKind, Result};

/// What a driver's function returns. Both vendors have the same numbers for these outcomes.
pub(in crate::backends) type Status = u32;
pub(in crate::backends) const SUCCESS: Status = 0;
pub(in crate::backends) const OUT_OF_MEMORY: Status = 2;
pub(in crate::backends) const NOT_READY: Status = 600;

/// Where the device sees some memory.
pub(in crate::backends) type Address = u64;

/// The driver's objects.
pub(in crate::backends) mod handle {
    macro_rules! handles {
        ($($name:ident)*) => {
            $(pub(in crate::backends) type $name = *mut opaque::$name;)*

            mod opaque {
                $(#[repr(C)] pub(in crate::backends) struct $name([u8; 0]);)*
            }
        };
    }

    handles!(Context Event Function Graph GraphExec GraphNode Module Stream);
}

/// A launch in the driver's terms.
pub(in crate::backends) struct LaunchConfig<'a> {
    pub function: &'a Function,
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    pub threads: u32,
    pub local_memory: u32,
    /// The address of each parameter's value. The driver copies the values before it returns.
    pub params: *mut *mut c_void,
}

/// Each function has the contract of CUDA's for that job. Those that may fail as a matter of course give a [`Status`].
pub(in crate::backends) struct Api {
    /// Whether the context's handle means anything to the driver.
    pub has_contexts: bool,
    pub current_context: unsafe fn(&mut handle::Context) -> Result<()>,
    pub set_context: unsafe fn(handle::Context) -> Result<()>,
    pub restore_context: unsafe fn(handle::Context) -> Status,

    pub allocate: unsafe fn(*mut Address, usize) -> Result<()>,
    pub allocate_managed: unsafe fn(*mut Address, usize) -> Result<()>,
    pub free: unsafe fn(Address) -> Status,
    /// Every device can reach this memory, and the host sees a kernel's stores while it runs.
    pub allocate_pinned: unsafe fn(*mut *mut c_void, usize) -> Result<()>,
    pub map_pinned: unsafe fn(*mut Address, *mut c_void) -> Result<()>,
    pub free_pinned: unsafe fn(*mut c_void) -> Status,
    /// The target comes first.
    pub copy: unsafe fn(Address, Address, usize, handle::Stream) -> Result<()>,
    pub zero: unsafe fn(Address, usize, handle::Stream) -> Result<()>,

    /// The stream does not wait for the default stream.
    pub create_stream: unsafe fn(*mut handle::Stream) -> Result<()>,
    pub destroy_stream: unsafe fn(handle::Stream) -> Status,
    pub finish_stream: unsafe fn(handle::Stream) -> Result<()>,
    pub wait_in_stream: unsafe fn(handle::Stream, handle::Event) -> Result<()>,
    pub launch: unsafe fn(&LaunchConfig, handle::Stream) -> Result<()>,

    /// The flag says whether the event is timed.
    pub create_event: unsafe fn(*mut handle::Event, bool) -> Result<()>,
    pub destroy_event: unsafe fn(handle::Event) -> Status,
    pub record_event: unsafe fn(handle::Event, handle::Stream) -> Result<()>,
    pub query_event: unsafe fn(handle::Event) -> Status,
    pub wait_for_event: unsafe fn(handle::Event) -> Result<()>,
    pub milliseconds_between: unsafe fn(*mut f32, handle::Event, handle::Event) -> Result<()>,

    pub create_graph: unsafe fn(*mut handle::Graph) -> Result<()>,
    pub destroy_graph: unsafe fn(handle::Graph) -> Status,
    /// The new node comes after the given one, if there is one.
    pub add_node: unsafe fn(handle::Graph, Option<&handle::GraphNode>, &LaunchConfig) -> Result<handle::GraphNode>,
    pub instantiate: unsafe fn(*mut handle::GraphExec, handle::Graph) -> Result<()>,
    pub destroy_executable: unsafe fn(handle::GraphExec) -> Status,
    pub set_node: unsafe fn(handle::GraphExec, handle::GraphNode, &LaunchConfig) -> Result<()>,
    pub launch_graph: unsafe fn(handle::GraphExec, handle::Stream) -> Result<()>,
    /// The number of calls of `set_node` after which an executable is made anew, since each keeps some memory.
    pub most_updates: usize,
}

/// How a driver puts a status into words.
pub(in crate::backends) struct Wording {
    pub driver: &'static str,
    pub text: unsafe fn(Status, *mut *const c_char) -> Status,
    pub name: unsafe fn(Status, *mut *const c_char) -> Status,
}

impl Wording {
    #[inline]
    pub(in crate::backends) fn check(&self, function: &str, status: Status) -> Result<()> {
        if status == SUCCESS { Ok(()) } else { Err(self.failure(function, status)) }
    }

    #[cold]
    fn failure(&self, function: &str, status: Status) -> Error {
        let kind = if status == OUT_OF_MEMORY { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
        Error::new(kind, format!("the {} driver failed in {function}: {}", self.driver, self.describe(status)))
    }

    pub(in crate::backends) fn describe(&self, status: Status) -> String {
        let ask = |function: unsafe fn(Status, *mut *const c_char) -> Status| {
            let mut text = ptr::null();
            // SAFETY: the driver writes a pointer to a static string, or leaves it null.
            unsafe {
                function(status, &raw mut text);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match (ask(self.text), ask(self.name)) {
            (Some(text), Some(name)) => format!("{text} ({name})"),
            _ => format!("error {status}"),
        }
    }
}
