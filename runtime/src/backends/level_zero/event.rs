//! Events, and the times that they record.

use std::time::{Duration, Instant};

use level_zero_sys::{self as ze, Tagged};

use super::api::{Owned, call, loader};
use super::{Context, Gpu};
use crate::base::Result;
use crate::driver::{DriverEvent, own};

/// How long an event may be pending before the device is asked whether it has hung, which takes system calls.
const PATIENCE: Duration = Duration::from_millis(100);

/// How a device counts time.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    /// The length of a tick, in seconds.
    pub tick: f64,
    /// The count wraps at this width, which can be after a few minutes.
    pub bits: u32,
}

pub(super) struct Event {
    handle: Owned<ze::_ze_event_handle_t>,
    _pool: Owned<ze::_ze_event_pool_handle_t>,
    gpu: Gpu,
    /// When the event was appended to a command list.
    appended: Instant,
}

impl Event {
    /// Makes an event that lets the host see the device's writes once it is signalled.
    pub(super) fn new(context: &Context, is_timed: bool) -> Result<Self> {
        let flags =
            ze::ZE_EVENT_POOL_FLAG_HOST_VISIBLE | if is_timed { ze::ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP } else { 0 };
        let pool = ze::ze_event_pool_desc_t { flags, count: 1, ..Tagged::tagged() };
        let (signal, wait) = (ze::ZE_EVENT_SCOPE_FLAG_HOST, ze::ZE_EVENT_SCOPE_FLAG_HOST);
        let (event, mut device) = (ze::ze_event_desc_t { signal, wait, ..Tagged::tagged() }, context.gpu.device.0);
        // SAFETY: each handle is destroyed by its own function, the event before its pool.
        unsafe {
            let create = |new| call!(zeEventPoolCreate(context.handle.get(), &pool, 1, &raw mut device, new));
            let pool = Owned::new(create, ze::Loader::zeEventPoolDestroy)?;
            let handle = Owned::new(|new| call!(zeEventCreate(pool.get(), &event, new)), ze::Loader::zeEventDestroy)?;
            Ok(Self { handle, _pool: pool, gpu: context.gpu, appended: Instant::now() })
        }
    }

    /// Resets an event that no command list is using.
    pub(super) fn reset(self) -> Result<Self> {
        // SAFETY: the event is alive.
        unsafe { call!(zeEventHostReset(self.get())) }.map(|()| Self { appended: Instant::now(), ..self })
    }

    pub(super) fn get(&self) -> ze::ze_event_handle_t {
        self.handle.get()
    }

    pub(super) fn is_signalled(&self) -> bool {
        self.status() == ze::ZE_RESULT_SUCCESS
    }

    fn status(&self) -> ze::ze_result_t {
        // SAFETY: the event is alive.
        unsafe { loader().zeEventQueryStatus(self.get()) }
    }

    fn ticks(&self) -> Result<u64> {
        let mut times = ze::ze_kernel_timestamp_result_t::default();
        // SAFETY: the event is alive, and the driver writes one structure.
        unsafe { call!(zeEventQueryKernelTimestamp(self.get(), &raw mut times)) }.map(|()| times.global.kernelEnd)
    }
}

impl Timer {
    /// Of the times that a difference of counts can stand for, the one that is nearest to `roughly`.
    fn seconds(self, ticks: i64, roughly: f64) -> f64 {
        let (seconds, period) = (ticks as f64 * self.tick, f64::from(self.bits).exp2() * self.tick);
        seconds + ((roughly - seconds) / period).round() * period
    }
}

impl DriverEvent for Event {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(zeEventHostSynchronize(self.get(), u64::MAX)) }
    }

    fn is_reached(&self) -> bool {
        // SAFETY: the device is the loader's.
        let has_hung = || unsafe { loader().zeDeviceGetStatus(self.gpu.device.0) } == ze::ZE_RESULT_ERROR_DEVICE_LOST;
        // After a hang an event stays pending, and only a wait says why.
        self.status() != ze::ZE_RESULT_NOT_READY || self.appended.elapsed() > PATIENCE && has_hung()
    }

    fn since(&self, other: &dyn DriverEvent) -> Result<f64> {
        let other = own::<Self>(other);
        let ticks = self.ticks()?.wrapping_sub(other.ticks()?).cast_signed();
        Ok(self.gpu.timer.seconds(ticks, self.appended.since(&other.appended)?))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hosts_clock_tells_how_often_the_count_has_wrapped() {
        let timer = super::Timer { tick: 1.0, bits: 8 };
        let cases = [(10, 0.0), (-10, 0.0), (-250, 1.0), (10, 500.0)];
        assert_eq!(cases.map(|(ticks, roughly)| timer.seconds(ticks, roughly)), [10.0, -10.0, 6.0, 522.0]);
    }
}
