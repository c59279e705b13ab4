//! A stream for the devices that run on the host, whose work has finished by the time that it has been added.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use sycl_rs_codegen::fault::{MAX_STAGES, RECORD_WORDS, Record};

use crate::base::{Aspect, Error, Result, lock};
use crate::driver::{Dispatch, DriverEvent, MemoryRange, Native, Stream, own};

/// What any such device has, since all memory is the host's.
pub(crate) const ASPECTS: [Aspect; 5] = [
    Aspect::QueueProfiling,
    Aspect::UsmDeviceAllocations,
    Aspect::UsmHostAllocations,
    Aspect::UsmSharedAllocations,
    Aspect::UsmSystemAllocations,
];

/// The fault slots of the latest launch. Its faults are taken before the next launch begins.
pub(crate) struct FaultSlots {
    first_slot: usize,
    pub records: [Record; MAX_STAGES],
    pub flags: [u32; MAX_STAGES],
    /// The hazard that the sanitizer has found. A hazard is reported before any panic.
    pub hazard: Option<Error>,
}

pub(crate) struct Immediate<F> {
    run: F,
    faults: Mutex<FaultSlots>,
}

impl<F: Fn(&Dispatch, &mut FaultSlots) -> Result<()>> Immediate<F> {
    pub(crate) fn new(run: F) -> Self {
        let (records, flags) = ([[0; RECORD_WORDS]; MAX_STAGES], [0; MAX_STAGES]);
        Self { run, faults: Mutex::new(FaultSlots { first_slot: 0, records, flags, hazard: None }) }
    }
}

impl<F: Fn(&Dispatch, &mut FaultSlots) -> Result<()> + Send + Sync + 'static> Stream for Immediate<F> {
    fn launch(&self, launch: &Dispatch) -> Result<()> {
        let faults = &mut *lock(&self.faults);
        faults.first_slot = launch.slot;
        (self.run)(launch, faults)
    }

    fn copy(&self, _: MemoryRange, _: MemoryRange) -> Result<()> {
        unreachable!("the host copies its own memory")
    }

    fn zero(&self, _: MemoryRange) -> Result<()> {
        unreachable!("the host zeroes its own memory")
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        work(Native::default());
        Ok(())
    }

    fn record_event(&self) -> Result<Arc<dyn DriverEvent>> {
        Ok(Arc::new(Instant::now()))
    }

    fn wait_event(&self, _: &Arc<dyn DriverEvent>) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn has_fault(&self, _slot: usize) -> bool {
        let faults = lock(&self.faults);
        faults.flags.iter().any(|&flag| flag != 0) || faults.hazard.is_some()
    }

    fn take_fault(&self, slot: usize) -> Result<Option<Record>> {
        let FaultSlots { first_slot, records, flags, hazard } = &mut *lock(&self.faults);
        let stage = slot.wrapping_sub(*first_slot);
        let is_raised = flags.get_mut(stage).is_some_and(|flag| std::mem::take(flag) != 0);
        hazard.take().map_or(Ok(is_raised.then(|| records[stage])), Err)
    }
}

impl DriverEvent for Instant {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_reached(&self) -> bool {
        true
    }

    fn since(&self, other: &dyn DriverEvent) -> Result<f64> {
        let other = *own::<Self>(other);
        Ok((*self - other).as_secs_f64() - (other - *self).as_secs_f64())
    }
}
