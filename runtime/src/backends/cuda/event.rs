//! Events.

use std::sync::{Arc, Mutex};

use super::api::{Entered, Owned, call};
use super::sys;
use crate::base::{Result, lock};
use crate::driver::{DriverEvent, own};

/// The events of a stream that are not in use. Recording one again costs less than making one.
#[derive(Clone)]
pub(super) struct Events {
    spare: Arc<Mutex<Vec<Owned<sys::CUevent>>>>,
    flags: u32,
}

impl Events {
    pub(super) fn new(are_timed: bool) -> Self {
        let flags = if are_timed { sys::CU_EVENT_DEFAULT } else { sys::CU_EVENT_DISABLE_TIMING };
        Self { spare: Arc::default(), flags }
    }

    pub(super) fn record(&self, stream: &Owned<sys::CUstream>) -> Result<CudaEvent> {
        let spare = lock(&self.spare).pop();
        // SAFETY: the event is destroyed by its own function, and both handles are of one context. A stream that is
        // waiting for an earlier recording is not affected.
        unsafe {
            let create = |event| call!(cuEventCreate(event, self.flags));
            let event = spare.map_or_else(|| Owned::new(stream.context, create, sys::cuEventDestroy_v2), Ok)?;
            call!(cuEventRecord(event.handle, *stream.enter()?))?;
            Ok(CudaEvent { event: Some(event), home: self.clone() })
        }
    }
}

pub(super) struct CudaEvent {
    event: Option<Owned<sys::CUevent>>,
    home: Events,
}

impl CudaEvent {
    pub(super) fn enter(&self) -> Result<Entered<sys::CUevent>> {
        self.event.as_ref().expect("it has one until it is dropped").enter()
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        lock(&self.home.spare).extend(self.event.take());
    }
}

impl DriverEvent for CudaEvent {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(*self.enter()?)) }
    }

    fn is_reached(&self) -> bool {
        // SAFETY: the event is alive.
        !self.enter().is_ok_and(|event| unsafe { sys::cuEventQuery(*event) } == sys::CUDA_ERROR_NOT_READY)
    }

    fn since(&self, other: &dyn DriverEvent) -> Result<f64> {
        let (mut milliseconds, start) = (0.0, own::<Self>(other).enter()?);
        // SAFETY: both events are alive, and the driver writes one number.
        unsafe { call!(cuEventElapsedTime(&raw mut milliseconds, *start, *self.enter()?)) }?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}
