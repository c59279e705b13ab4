//! Contexts, and the handles that are made in one.

use std::ops::Deref;
use std::ptr;

use super::{Api, Status, handle};
use crate::base::Result;

/// What has to be current on a thread for its calls to go to one device. Other libraries in the process share it, and
/// it is never released.
#[derive(Clone, Copy)]
pub(in crate::backends) struct Context {
    pub api: &'static Api,
    pub handle: handle::Context,
}

// SAFETY: the driver's handles can be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above, and the driver does its own locking.
unsafe impl Sync for Context {}

impl Context {
    /// Makes the context current on this thread, as most calls need, for as long as the result lives.
    pub(in crate::backends) fn enter(self) -> Result<Entered<()>> {
        let mut current = ptr::null_mut();
        // SAFETY: the context is alive for good. Asking is cheaper than setting, and is mostly enough.
        unsafe {
            (self.api.current_context)(&mut current)?;
            if current == self.handle {
                return Ok(Entered { handle: (), _displaced: None });
            }
            (self.api.set_context)(self.handle)?;
        }
        let displaced = (!current.is_null()).then(|| Displaced(Self { handle: current, ..self }));
        Ok(Entered { handle: (), _displaced: displaced })
    }
}

/// A handle whose context is current. On a thread that had no context, ours stays, which makes later calls cheaper.
#[must_use]
pub(in crate::backends) struct Entered<H> {
    handle: H,
    _displaced: Option<Displaced>,
}

impl<H> Deref for Entered<H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.handle
    }
}

/// The context that a thread had. Dropping this makes it current again, since other libraries go by it.
struct Displaced(Context);

impl Drop for Displaced {
    fn drop(&mut self) {
        // SAFETY: the context was current on this thread. A failure means that its owner has destroyed it since.
        unsafe { (self.0.api.restore_context)(self.0.handle) };
    }
}

/// A handle that one of our objects owns, in the context that made it.
pub(in crate::backends) struct Owned<H: Copy> {
    pub context: Context,
    pub handle: H,
    destroy: unsafe fn(H) -> Status,
}

// SAFETY: as for `Context`.
unsafe impl<H: Copy> Send for Owned<H> {}
// SAFETY: as for `Context`.
unsafe impl<H: Copy> Sync for Owned<H> {}

impl<H: Copy + Default> Owned<H> {
    /// # Safety
    /// If `create` succeeds, it must have written a handle that `destroy` can be called with once.
    pub(in crate::backends) unsafe fn new(
        context: Context,
        create: impl FnOnce(*mut H) -> Result<()>,
        destroy: unsafe fn(H) -> Status,
    ) -> Result<Self> {
        let mut handle = H::default();
        let _entered = context.enter()?;
        create(&raw mut handle)?;
        Ok(Self { context, handle, destroy })
    }
}

impl<H: Copy> Owned<H> {
    pub(super) fn api(&self) -> &'static Api {
        self.context.api
    }

    /// The handle, with its context made current.
    pub(in crate::backends) fn enter(&self) -> Result<Entered<H>> {
        self.context.enter().map(|Entered { _displaced, .. }| Entered { handle: self.handle, _displaced })
    }
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        // A failure means that the context is lost or the process is ending, and either frees the handle.
        if let Ok(handle) = self.enter() {
            // SAFETY: by the contract of `new`.
            unsafe { (self.destroy)(*handle) };
        }
    }
}
