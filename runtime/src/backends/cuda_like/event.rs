//! Events.

use std::sync::{Arc, Mutex};

use super::{Entered, NOT_READY, Owned, handle};
use crate::base::{Result, lock};
use crate::driver::{DriverEvent, own};

/// The events of a stream that are not in use. Recording one again costs less than making one.
#[derive(Clone)]
pub(super) struct Events {
    spare: Arc<Mutex<Vec<Owned<handle::Event>>>>,
    are_timed: bool,
}

impl Events {
    pub(super) fn new(are_timed: bool) -> Self {
        Self { spare: Arc::default(), are_timed }
    }

    pub(super) fn record(&self, stream: &Owned<handle::Stream>) -> Result<GpuEvent> {
        let (api, spare) = (stream.api(), lock(&self.spare).pop());
        // SAFETY: the event is destroyed by its own function, and both handles are of one context. A stream that is
        // waiting for an earlier recording is not affected.
        unsafe {
            let create = |event| (api.create_event)(event, self.are_timed);
            let event = spare.map_or_else(|| Owned::new(stream.context, create, api.destroy_event), Ok)?;
            (api.record_event)(event.handle, *stream.enter()?)?;
            Ok(GpuEvent { event: Some(event), home: self.clone() })
        }
    }
}

pub(super) struct GpuEvent {
    event: Option<Owned<handle::Event>>,
    home: Events,
}

impl GpuEvent {
    fn owned(&self) -> &Owned<handle::Event> {
        self.event.as_ref().expect("it has one until it is dropped")
    }

    pub(super) fn enter(&self) -> Result<Entered<handle::Event>> {
        self.owned().enter()
    }
}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        lock(&self.home.spare).extend(self.event.take());
    }
}

impl DriverEvent for GpuEvent {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { (self.owned().api().wait_for_event)(*self.enter()?) }
    }

    fn is_reached(&self) -> bool {
        // SAFETY: the event is alive.
        !self.enter().is_ok_and(|event| unsafe { (self.owned().api().query_event)(*event) } == NOT_READY)
    }

    fn since(&self, other: &dyn DriverEvent) -> Result<f64> {
        let (mut milliseconds, start) = (0.0, own::<Self>(other).enter()?);
        // SAFETY: both events are alive, and the driver writes one number.
        unsafe { (self.owned().api().milliseconds_between)(&raw mut milliseconds, *start, *self.enter()?) }?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}
